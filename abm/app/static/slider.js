// A slider that a finger can scroll past.
//
// Browsers move the thumb as soon as a finger lands on it, before they know that she is scrolling.
// So a touch changes nothing until it has turned out to be a tap or a drag along the slider.

import { h } from "./dom.js";

const SLACK = 8; // pixels, by which a tap may slip

/** `onmove` is called at each step of a drag, and `onrest` at its end. */
export function rangeInput(attributes, onmove, onrest = () => {}) {
  const element = h("input", { type: "range", ...attributes });
  const on = (name, listener) => element.addEventListener(name, listener);
  let touch = null; // until a touch is known to be meant for the slider

  function hold() {
    touch.wanted = element.value;
    element.value = touch.before;
  }

  function release() {
    const { wanted } = touch;
    touch = null;
    if (wanted === undefined) return false;
    element.value = wanted;
    onmove();
    return true;
  }

  on("pointerdown", ({ pointerType, clientX: x, clientY: y }) => {
    touch = pointerType === "mouse" ? null : { x, y, before: element.value };
  });
  on("pointermove", ({ clientX, clientY }) => {
    if (!touch || touch.isScroll) return;
    const [across, down] = [Math.abs(clientX - touch.x), Math.abs(clientY - touch.y)];
    if (down > SLACK && down > across) touch.isScroll = true;
    else if (across > SLACK) release();
  });
  on("pointercancel", () => touch && (touch.isScroll = true));
  on("pointerup", () => touch && !touch.isScroll && release() && onrest());
  on("keydown", () => (touch = null));
  on("input", () => (touch ? hold() : onmove()));
  on("change", () => touch || onrest());
  return element;
}
