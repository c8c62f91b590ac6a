import { h } from "./dom.js";
export function experiment(lab) { return { element: h("dialog"), open() {} }; }
