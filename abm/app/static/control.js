// One parameter's control, made from its declaration: a list, a field, or a slider with a field.

import { h, labelled, select, setChoices, setText, textField } from "./dom.js";
import { rounded, roundStep, scaleText } from "./format.js";
import { rangeInput } from "./slider.js";

let gestures = 0;

/**
 * `send(values, gesture, stops)` resolves once Python has answered. The steps of one drag, or of
 * one held key, have the same gesture, and `stops` are those that the slider passed. `show` gives
 * the control the value that holds, and `update` a new wording. Neither disturbs what is being
 * typed or dragged.
 */
export function control(spec, send) {
  let value;
  let awaited = 0;
  let isEditing = false;
  let gesture;
  async function commit(chosen, others, stops) {
    isEditing = false;
    awaited += 1;
    const reply = await send({ [spec.name]: chosen, ...others }, gesture, stops);
    setText(limit, reply?.limit ? `It goes no further: ${reply.limit}.` : "");
    awaited -= 1;
    value = undefined; // so that a refused value gives way to the one that holds
  }
  const { inputs, display, update } = kindOf(spec)(spec, commit, () => (isEditing = true));
  // An error may name the keyword, so it stands under a label that uses other words.
  const keyword = spec.label && h("code", {}, `${spec.name}=`);
  const help = h("small");
  const limit = h("span", { class: "abm-limit", role: "status" });
  const element = h(
    "div",
    { class: "abm-control", "data-control": spec.name },
    h("span", { class: "abm-name" }, labelOf(spec), keyword),
    inputs,
    help,
    limit,
  );
  // These come before the input's own listeners, which may send at once.
  const listen = (name, listener) => element.addEventListener(name, listener, { capture: true });
  listen("pointerdown", () => (gesture = ++gestures));
  listen("keydown", ({ repeat }) => repeat || (gesture = ++gestures));
  listen("input", ({ target }) => target.type === "range" || (isEditing = true));
  listen("blur", () => (isEditing = false));
  listen("pointerup", ({ target }) => target.type === "range" && (isEditing = false));
  const fields = element.querySelectorAll("input, select");

  function reword(latest) {
    setText(help, latest.help);
    setText(limit, "");
    for (const field of fields) field.setAttribute("aria-description", latest.help);
    update?.(latest);
    value = undefined;
  }

  function show(latest, locked) {
    if (!awaited && !isEditing && latest !== value) {
      value = latest;
      display(value);
    }
    element.classList.toggle("abm-locked", locked);
    for (const field of fields) field.toggleAttribute("disabled", locked);
  }
  reword(spec);
  return { element, show, update: reword };
}

/** Controls whose specs have the same shape can be updated in place. */
export const shapeOf = (spec) =>
  JSON.stringify([kindOf(spec).name, spec.live, spec.range, spec.stops, Boolean(spec.columns)]);

const labelOf = (spec) => spec.label ?? spec.name;

function kindOf(spec) {
  if (spec.choices) return spec.typed ? listOrText : list;
  if (spec.columns) return sliderOrColumn;
  return spec.range ? slider : text;
}

function text(spec, send) {
  const field = textField(labelOf(spec), { class: "abm-wide", onchange: () => send(field.value) });
  return { inputs: [field], display: (value) => (field.value = value ?? "") };
}

function list(spec, send) {
  const element = select(labelOf(spec), [], send);
  let choices = [];
  let listed; // the choices in the element, as JSON

  function update({ optional, unset = "default", choices: given }) {
    choices = optional ? [["", unset], ...given] : given;
    display(element.value);
  }

  /** A link may hold a value that is not on the list, such as a distribution. */
  function display(value) {
    const chosen = String(value ?? "");
    const isListed = !chosen || choices.some(([choice]) => choice === chosen);
    const shown = isListed ? choices : [...choices, chosen];
    const latest = JSON.stringify(shown);
    if (latest !== listed) setChoices(element, shown);
    listed = latest;
    element.value = chosen;
  }
  return { inputs: [element], display, update };
}

/** Activity: one of a list, or any distribution that she types. */
function listOrText(spec, send) {
  const chosen = list(spec, send);
  const field = textField(`${spec.name} distribution`, {
    class: "abm-wide",
    placeholder: "a distribution",
    onchange: () => send(field.value),
  });

  function display(value) {
    chosen.display(value);
    field.value = typeof value === "string" ? value : "";
  }
  return { inputs: [...chosen.inputs, labelled("or type", field)], display, update: chosen.update };
}

function slider(spec, send, hold) {
  const stops = spec.stops ?? evenStops(spec.range, spec.whole);
  const field = textField(spec.name, {
    placeholder: "unset",
    onchange: () => send(field.value),
  });
  let from = 0; // the stop of the value that holds

  /** Python goes along the stops that were passed, and ends on the last that it can take. */
  function slide() {
    const to = Number(range.value);
    const passed = to < from ? stops.slice(to, from).reverse() : stops.slice(from + 1, to + 1);
    send(stops[to], {}, passed.length ? passed : [stops[to]]);
  }

  function onmove() {
    field.value = stops[range.value];
    if (spec.live) slide();
    else hold();
  }
  const attributes = { "aria-label": `${spec.name} slider`, max: stops.length - 1 };
  const range = rangeInput(attributes, onmove, () => spec.live || slide());

  function display(value) {
    const numeric = typeof value === "number";
    const distances = stops.map((stop) => Math.abs(stop - (numeric ? value : stops[0])));
    range.value = from = distances.indexOf(Math.min(...distances));
    range.classList.toggle("abm-unset", !numeric);
    range.setAttribute("aria-valuetext", value ?? "unset");
    // A ramp's values have many digits; a typed one is shown as typed.
    const long = numeric && !spec.whole && String(value).length > 12;
    field.value = long ? rounded(value) : (value ?? "");
  }
  return { inputs: [range, field], display };
}

/** The first opinions: a number, or a column of the node table, which brings its own scale. */
function sliderOrColumn(spec, send, hold) {
  const number = slider(spec, (value, _, stops) => send(value, { scale: "" }, stops), hold);
  let columns = [];
  const list = select(`${spec.name} column`, [], (name) =>
    send(name, { scale: scaleText(columns.find(([each]) => each === name)) }),
  );

  function update(latest) {
    columns = latest.columns;
    setChoices(list, [["", "no column"], ...columns.map(([name]) => name)]);
  }

  function display(value) {
    number.display(value);
    list.value = columns.some(([name]) => name === value) ? value : "";
  }
  return { inputs: [...number.inputs, labelled("or from", list)], display, update };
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
