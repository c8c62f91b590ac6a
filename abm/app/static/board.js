// The panels on the page, and saving them as a picture.

import { Chart, FONT } from "./chart.js";
import { INK } from "./colours.js";
import { h, iconButton, save, select } from "./dom.js";
import { PANELS } from "./panels/index.js";

const PICTURE_RATIO = 2;

export function board(lab) {
  const element = h("div", { class: "abm-board" });
  let cards = [];
  let signature;
  const refit = () => cards.forEach((each) => each.fit());
  const sizes = new ResizeObserver(refit);
  document.fonts.addEventListener("loadingdone", refit, { signal: lab.closed });

  lab.on("scene", () => {
    const { panels, model } = lab.scene;
    const latest = JSON.stringify([panels, model, Object.keys(lab.frame.measures)]);
    if (latest === signature) return;
    signature = latest;
    const rows = panels.map((row) => row.map((name) => card(lab, name)));
    const across = (row) =>
      h(
        "div",
        {},
        row.map((each) => each.element),
      );
    element.replaceChildren(...rows.map(across));
    cards = rows.flat();
    sizes.disconnect();
    cards.forEach(({ element: each }) => sizes.observe(each));
  });
  lab.on("frame", () => cards.forEach((each) => each.draw()));
  lab.on("photograph", () =>
    photograph(
      cards.filter((each) => each.visible()),
      "figure.png",
    ),
  );
  return element;
}

/**
 * A panel is made by a function of the lab. It gives a `title` and `draw(chart)`, and may give a
 * `weight` in its row, a `hint` or a `choice` for its heading, and `attach(chart)` to listen to the canvas.
 */
function card(lab, name) {
  const panel = PANELS[name](lab);
  const canvas = h("canvas", { role: "img", "aria-label": panel.title });
  const chart = new Chart(canvas);
  const stage = h("div", { class: "abm-stage" }, canvas);
  const paint = (target) => {
    target.clear();
    panel.draw(target);
  };
  const visible = () => chart.width > 60 && chart.height > 60;
  const draw = () => visible() && paint(chart);

  function fit() {
    const em = parseFloat(getComputedStyle(stage).fontSize);
    chart.resize(stage.clientWidth, stage.clientHeight, devicePixelRatio, em);
    draw();
  }

  const { choice } = panel;
  const chooser =
    choice &&
    select(
      choice.label,
      choice.values.map((v) => [v, v]),
      (value) => {
        choice.choose(value);
        draw();
      },
    );
  if (chooser) chooser.value = choice.value;
  const heading = h(
    "header",
    {},
    h("h3", { title: panel.title }, panel.title, panel.hint && h("small", {}, panel.hint)),
    chooser,
    iconButton("download", `Save as PNG: ${panel.title}`, () => photograph([self], `${name}.png`)),
    iconButton("enlarge", `Enlarge or restore: ${panel.title}`, () =>
      element.classList.toggle("abm-large"),
    ),
  );
  const style = `flex-grow: ${panel.weight ?? 1}`;
  const element = h("figure", { class: "abm-card", "data-panel": name, style }, heading, stage);
  panel.attach?.(chart);
  const self = { element, chart, fit, draw, paint, visible, title: panel.title };
  return self;
}

/** Draw these cards afresh at a high resolution, placed as they are on the page. */
function photograph(cards, file) {
  const places = cards.map(({ element }) => element.getBoundingClientRect());
  const [left, top] = ["left", "top"].map((side) => Math.min(...places.map((p) => p[side])));
  const [right, bottom] = ["right", "bottom"].map((side) =>
    Math.max(...places.map((p) => p[side])),
  );
  const sheet = new Chart();
  sheet.resize(right - left, bottom - top, PICTURE_RATIO, cards[0].chart.em);
  sheet.clear();
  sheet.ctx.font = `600 ${1.15 * sheet.em}px ${FONT}`;
  cards.forEach(({ chart, paint, title }, k) => {
    const copy = new Chart();
    copy.resize(chart.width, chart.height, PICTURE_RATIO, chart.em);
    paint(copy);
    const [x, y] = [
      Math.round(places[k].left - left),
      Math.round(places[k].bottom - top - chart.height),
    ];
    sheet.ctx.drawImage(copy.canvas, x, y, chart.width, chart.height);
    sheet.text(title, x + chart.em, y - chart.em, { align: "left", colour: INK });
  });
  sheet.canvas.toBlob((blob) => save(file, blob));
}
