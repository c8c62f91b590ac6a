// Puts the page together.

import { board } from "./board.js";
import { h, iconButton, setText } from "./dom.js";
import { Lab } from "./lab.js";
import { sidebar } from "./sidebar.js";
import { toolbar } from "./toolbar.js";

const BUSY_MS = 400;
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

  lab.on("busy", (busy) => root.ariaBusy === String(busy) || (root.ariaBusy = busy));
  lab.on("catalogue", () => {
    const main = h("main", {}, story(lab), board(lab), notices(lab));
    root.replaceChildren(toolbar(lab, wholePage), sidebar(lab), main);
    const signal = lab.closed;
    (wholePage ? document : root).addEventListener("keydown", (e) => onKey(lab, e), { signal });
    if (wholePage) keepInAddress(lab);
  });
  lab.ask("open", { link: wholePage ? location.search : "" });

  return () => lab.close();
}

function story(lab) {
  const element = h("p", { class: "abm-story" });
  lab.on("scene", () =>
    element.replaceChildren(`${lab.scene.story} `, h("span", {}, lab.scene.caveat)),
  );
  return element;
}

/** Errors, and a sign of life while Python takes long over a request. */
function notices(lab) {
  const text = h("span");
  const dismiss = iconButton("close", "Dismiss", () => lab.emit("message"));
  const message = h("div", { class: "abm-message", role: "alert", hidden: true }, text, dismiss);
  const busy = h("div", { class: "abm-busy", role: "status", hidden: true }, "Working…");
  lab.on("message", (error) => {
    message.hidden = !error;
    setText(text, error ?? "");
  });
  lab.on("waiting", (time) => busy.toggleAttribute("hidden", time < BUSY_MS));
  return h("div", { class: "abm-notices" }, message, busy);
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
  let timer;
  lab.on("transport", () => {
    clearTimeout(timer);
    timer = setTimeout(
      () => history.replaceState(null, "", `?${lab.link}&speed=${lab.speed}`),
      200,
    );
  });
}
