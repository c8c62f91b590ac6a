// One parameter's control, made from its declaration: a list, a field, or a slider with a field.

import { h, select, textField } from "./dom.js";
import { rounded, roundStep } from "./format.js";

/** `send(value)` resolves once Python has answered. `show` gives it the value that then holds. */
export function control(spec, send) {
  let value;
  let awaited = 0;
  const { inputs, display } = kindOf(spec)(spec, async (chosen) => {
    awaited += 1;
    await send(chosen);
    awaited -= 1;
    value = undefined; // so that a refused value gives way to the one that holds
  });
  const element = h(
    "div",
    { class: "abm-control" },
    h("span", { class: "abm-name" }, spec.name),
    inputs,
    h("small", {}, spec.help),
  );
  for (const input of inputs) input.setAttribute("aria-description", spec.help);

  function show(latest, locked) {
    if (!awaited && latest !== value) display((value = latest));
    element.classList.toggle("abm-locked", locked);
    for (const input of inputs) input.toggleAttribute("disabled", locked);
  }
  return { element, show };
}

function kindOf(spec) {
  if (spec.choices) return list;
  return spec.range ? slider : text;
}

function text(spec, send) {
  const field = textField(spec.name, { class: "abm-wide", onchange: () => send(field.value) });
  return { inputs: [field], display: (value) => (field.value = value ?? "") };
}

function list(spec, send) {
  const choices = spec.optional ? [["", spec.unset ?? "default"], ...spec.choices] : spec.choices;
  const element = select(spec.name, choices, send);
  return { inputs: [element], display: (value) => (element.value = String(value ?? "")) };
}

function slider(spec, send) {
  const stops = spec.stops ?? evenStops(spec.range, spec.whole);
  const field = textField(spec.name, {
    placeholder: "unset",
    onchange: () => send(field.value.replace("−", "-")),
  });
  const range = h("input", {
    type: "range",
    "aria-label": `${spec.name} slider`,
    max: stops.length - 1,
    oninput: () => {
      field.value = stops[range.value];
      if (spec.live) send(stops[range.value]);
    },
    onchange: () => spec.live || send(stops[range.value]),
  });

  function display(value) {
    const numeric = typeof value === "number";
    const distances = stops.map((stop) => Math.abs(stop - (numeric ? value : stops[0])));
    range.value = distances.indexOf(Math.min(...distances));
    range.classList.toggle("abm-unset", !numeric);
    range.setAttribute("aria-valuetext", value ?? "unset");
    // A ramp's values have many digits; a typed one is shown as typed.
    const long = numeric && !spec.whole && String(value).length > 12;
    field.value = long ? rounded(value) : (value ?? "");
  }
  return { inputs: [range, field], display };
}

/** About a hundred round values, and both ends. */
function evenStops([low, high], whole) {
  const step = Math.max(whole ? 1 : 0, roundStep((high - low || 1) / 200));
  const stops = [low];
  for (let k = Math.floor(low / step + 1e-9) + 1; k * step < high - step / 1e6; k++) {
    stops.push(rounded(k * step, 10));
  }
  return [...stops, high];
}
