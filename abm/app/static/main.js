// Puts the page together.

import { board } from "./board.js";
import { h, toggleButton } from "./dom.js";
import { Lab } from "./lab.js";
import { notices } from "./notices.js";
import { keepConnected } from "./server.js";
import { sidebar } from "./sidebar.js";
import { story } from "./story.js";
import { toolbar } from "./toolbar.js";

const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">' +
    '<circle cx="6" cy="6" r="6" fill="#0072B2"/><circle cx="12" cy="12" r="4" fill="#D55E00"/></svg>',
)}`;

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
  }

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
  const action = {
    " ": () => lab.play(!lab.playing),
    s: () => lab.step(),
    r: () => lab.reset(),
  }[event.key.toLowerCase()];
  if (action) {
    event.preventDefault();
    event.stopPropagation(); // a notebook has its own uses for these keys
    action();
  }
}

/** Browsers limit how often the address may change, so it waits for a slider to rest. */
function keepInAddress(lab) {
  // A browser fetches the tab's icon anew with each address, unless the icon is in the page.
  for (const link of document.querySelectorAll("link[rel*=icon]")) link.href = ICON;
  // A link that opened only in part stays until something is changed. It can then be tried again,
  // as after a restart with the plugin that it needs.
  let partlyOpened;
  lab.on("plan", ({ catalogue, error, notice }) => {
    if (catalogue && (error || notice)) partlyOpened = lab.plan.link;
    if (partlyOpened !== lab.plan.link) partlyOpened = undefined;
  });
  let timer;
  lab.on("transport", () => {
    clearTimeout(timer);
    if (!lab.plan || partlyOpened) return;
    timer = setTimeout(() => history.replaceState(null, "", lab.address), 200);
  });
}

/** Solara's page forbids zooming with two fingers, which small charts need. */
function allowZoom() {
  const viewport = document.querySelector("meta[name=viewport]");
  viewport?.setAttribute("content", "width=device-width, initial-scale=1");
}
