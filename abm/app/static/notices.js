// What lies over the charts: errors, notices, and signs that Python is busy or out of reach.

import { button, h, iconButton, setText } from "./dom.js";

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
  lab.on("waiting", (time) => busy.toggleAttribute("hidden", time < BUSY_MS));

  // The style sheet shows this in place of Solara's overlay.
  const offline = h(
    "div",
    { class: "abm-offline", role: "alert" },
    h(
      "span",
      {},
      "The server is out of reach. If that lasts, a reload opens these settings again.",
    ),
    button("Reload", () => location.reload()),
  );
  return h("div", { class: "abm-notices" }, offline, message, busy);
}
