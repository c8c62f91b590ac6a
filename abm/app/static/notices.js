// What stands above the story: errors, notices, and signs that Python is busy or out of reach.

import { button, h, iconButton, setText } from "./dom.js";
import { isOffline } from "./server.js";

const BUSY_MS = 400;

export function notices(lab) {
  const words = h("span");
  const dismiss = iconButton("close", "Dismiss", () => lab.tell());
  const message = h("div", { class: "abm-message", role: "alert", hidden: true }, words, dismiss);
  lab.on("message", ({ text, notice }) => {
    message.hidden = !text;
    message.classList.toggle("abm-notice", notice);
    setText(words, text ?? "");
  });

  const busy = h("div", { class: "abm-busy", role: "status", hidden: true }, "Working…");
  const offline = h(
    "div",
    { class: "abm-offline", role: "alert", hidden: true },
    h("span", {}, "The connection is lost. If that lasts, a reload opens these settings again."),
    button("Reload", () => location.reload()),
  );
  const element = h("div", { class: "abm-notices" }, offline, message, busy);

  lab.on("waiting", (time) => {
    const isLost = isOffline();
    busy.toggleAttribute("hidden", isLost || time < BUSY_MS);
    offline.toggleAttribute("hidden", !isLost);
    if (!isLost) return;
    // An open dialog covers the page, and nothing behind it can be pressed.
    const place = element.parentElement.querySelector("dialog[open]") ?? element;
    if (offline.parentElement !== place) place.prepend(offline);
  });
  return element;
}
