// Building the page. Text only ever becomes text nodes, so no label can be taken for markup.

const ICONS = {
  play: "M7 4v16l13-8z",
  pause: "M6 4h4v16H6zM14 4h4v16h-4z",
  step: "M5 5v14l10-7zM16 5h3v14h-3z",
  reset: "M12 5V1L7 6l5 5V7a6 6 0 1 1-6 6H4a8 8 0 1 0 8-8z",
  download: "M5 20h14v-2H5zM19 9h-4V3H9v6H5l7 7z",
  enlarge: "M4 4h7v2H6v5H4zM20 20h-7v-2h5v-5h2z",
  close:
    "M19 6.4 17.6 5 12 10.6 6.4 5 5 6.4 10.6 12 5 17.6 6.4 19 12 13.4 17.6 19 19 17.6 13.4 12z",
  dice: "M4 4v16h16V4zm3 3h3v3H7zm7 0h3v3h-3zm-3.5 3.5h3v3h-3zM7 14h3v3H7zm7 0h3v3h-3z",
  live: "M13 2 4 14h6l-1 8 9-12h-6z",
};

/** An element. Keys that start with "on" are listeners, and the rest are attributes. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = document.createElementNS(svg.namespaceURI, "path");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

export function iconButton(name, label, onclick) {
  return button(icon(name), onclick, { class: "abm-icon", "aria-label": label, title: label });
}

/** A button that stays pressed. The style sheet shows and hides things by its `aria-expanded`. */
export function toggleButton(label, attributes, ontoggle) {
  const toggle = () => {
    const isOpen = element.getAttribute("aria-expanded") !== "true";
    element.setAttribute("aria-expanded", isOpen);
    ontoggle?.(isOpen);
  };
  const element = button(label, toggle, { "aria-expanded": "false", ...attributes });
  return element;
}

/** A drop-down list. Each choice is a [value, text] pair, or a text that is its own value. */
export function select(label, choices, onchange) {
  const element = h("select", { "aria-label": label, onchange: () => onchange?.(element.value) });
  setChoices(element, choices);
  return element;
}

/** Fill a list, and select `value` or else the first choice. */
export function setChoices(element, choices, value) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  element.replaceChildren(...pairs.map(([choice, text]) => h("option", { value: choice }, text)));
  if (pairs.some(([choice]) => choice === value)) element.value = value;
}

export function textField(label, attributes = {}) {
  const plain = { type: "text", autocomplete: "off", spellcheck: "false" };
  return h("input", { ...plain, "aria-label": label, ...attributes });
}

export function labelled(text, control) {
  return h("label", { class: "abm-labelled" }, h("span", {}, text), control);
}

export function dialog(title, ...children) {
  const close = iconButton("close", "Close", () => element.close());
  const head = h("header", {}, h("h2", {}, title), close);
  const element = h("dialog", { "aria-label": title }, head, ...children);
  return element;
}

/** Set text only if it differs, since every change makes the browser lay the page out again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function save(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
