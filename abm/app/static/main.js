// Puts the page together.

import { keepInAddress, keepUnansweredEdits } from "./address.js";
import { board } from "./board.js";
import { h, toggleButton } from "./dom.js";
import { Lab } from "./lab.js";
import { notices } from "./notices.js";
import { keepConnected, onWidgetGone } from "./server.js";
import { sidebar } from "./sidebar.js";
import { story } from "./story.js";
import { toolbar } from "./toolbar.js";

export function mount(model, el) {
  const lab = new Lab(model);
  const wholePage = model.get("whole_page");
  const root = h("div", { class: wholePage ? "abm abm-whole" : "abm", tabindex: -1 });
  root.append(
    h("p", { class: "abm-starting" }, "Starting. The first time, the models are compiled…"),
  );
  el.append(root);
  releaseFocus(root);
  if (wholePage) {
    allowZoom();
    keepConnected(lab.closed);
  } else onWidgetGone(model, () => retire(root, lab), lab.closed);

  lab.on("busy", (busy) => root.ariaBusy === String(busy) || (root.ariaBusy = busy));
  lab.on("catalogue", () => {
    const main = h("main", {}, story(lab), board(lab));
    const parts = [toolbar(lab, wholePage), settingsButton(main), sidebar(lab), main, notices(lab)];
    root.replaceChildren(...parts);
    const signal = lab.closed;
    (wholePage ? document : root).addEventListener("keydown", (e) => onKey(lab, e), { signal });
    if (wholePage) keepInAddress(lab);
  });
  lab.ask("open", { link: wholePage ? location.search : "" });
  if (wholePage) keepUnansweredEdits(lab);

  return () => lab.close();
}

/** On a phone the settings open below the charts, one of which stays in view. */
function settingsButton(main) {
  return toggleButton("Settings", { class: "abm-settings" }, (isOpen) => {
    const { top } = main.getBoundingClientRect();
    const cards = [...main.querySelectorAll(".abm-card")];
    const first = cards.find((card) => card.getBoundingClientRect().bottom > top + 60);
    if (isOpen) first?.scrollIntoView({ block: "start" });
  });
}

/** After a click on a button or a list, the keys go back to meaning play, step and reset. */
function releaseFocus(root) {
  let byPointer = false;
  const release = (selector) => (event) => {
    const used = event.target.closest(selector);
    if (byPointer && used === document.activeElement && !used.closest("dialog")) {
      root.focus({ preventScroll: true });
    }
  };
  root.addEventListener("pointerdown", () => (byPointer = true));
  root.addEventListener("keydown", () => (byPointer = false));
  root.addEventListener("click", release("button"));
  root.addEventListener("change", release("select"));
}

function onKey(lab, event) {
  const typing = event.target.closest("input[type=text], select, dialog");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === " " && event.target.closest("button, summary")) return;
  const enlarged = event.currentTarget.querySelector(".abm-large");
  const action = {
    " ": () => lab.play(!lab.playing),
    s: () => lab.step(),
    r: () => lab.reset(),
    escape: enlarged && (() => enlarged.classList.remove("abm-large")),
  }[event.key.toLowerCase()];
  if (action) {
    event.preventDefault();
    event.stopPropagation(); // a notebook has its own uses for these keys
    action();
  }
}

/** The charts stay to be looked at, but nothing can answer a button any more. */
function retire(root, lab) {
  if (lab.scene) lab.play(false);
  lab.close();
  for (const dialog of root.querySelectorAll("dialog")) dialog.close();
  for (const part of root.children) part.inert = true;
  const words = "Python no longer has this laboratory. Run its cell again to go on.";
  root.querySelector(".abm-notices, .abm-starting")?.remove();
  const message = h("div", { class: "abm-message", role: "alert" }, words);
  root.append(h("div", { class: "abm-notices" }, message));
}

/** Solara's page forbids zooming with two fingers, which small charts need. */
function allowZoom() {
  const viewport = document.querySelector("meta[name=viewport]");
  viewport?.setAttribute("content", "width=device-width, initial-scale=1");
}
