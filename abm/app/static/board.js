// The panels on the page, and saving them as a picture.

import { Chart, FONT } from "./chart.js";
import { INK } from "./colours.js";
import { h, iconButton, save, select, setChoices } from "./dom.js";
import { PANELS } from "./panels/index.js";

const PICTURE_RATIO = 2;

export function board(lab) {
  const element = h("div", { class: "abm-board" });
  let cards = [];
  let layout;
  const refit = () => cards.forEach((each) => each.fit());
  const sizes = new ResizeObserver(refit);
  document.fonts.addEventListener("loadingdone", refit, { signal: lab.closed });

  // Cards stay while their rows do, and with them an enlarged one and the keyboard's focus.
  lab.on("cards", () => {
    const latest = String([lab.scene.model, lab.cards.map((row) => row.length)]);
    if (latest !== layout) {
      layout = latest;
      let index = 0;
      const rows = lab.cards.map((row) => row.map(() => card(lab, index++)));
      const elements = (row) => row.map((each) => each.element);
      element.replaceChildren(...rows.map((row) => h("div", {}, elements(row))));
      cards = rows.flat();
      sizes.disconnect();
      cards.forEach(({ element: each }) => sizes.observe(each));
    }
    lab.cards.flat().forEach((spec, index) => cards[index].show(spec));
  });
  lab.on("frame", () => cards.forEach((each) => each.draw()));
  const visibleCards = () => cards.filter((each) => each.visible());
  lab.on("photograph", () => photograph(visibleCards(), "figure.png"));
  return element;
}

/** A place on the board. `show(spec)` gives it a panel, as cards.py describes one. */
function card(lab, index) {
  let panel;
  let chart;
  let shownSpec; // as JSON
  const stage = h("div", { class: "abm-stage" });
  const title = h("h3");
  const chooser = select("", [], (value) => lab.ask("choose", { label: chooser.ariaLabel, value }));
  const saver = iconButton("download", "", () =>
    photograph([parts], `${element.dataset.panel}.png`),
  );
  const enlarger = iconButton("enlarge", "", () => element.classList.toggle("abm-large"));
  const heading = h("header", {}, title, chooser, saver, enlarger);
  const element = h("figure", { class: "abm-card" }, heading, stage);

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

  function show(spec) {
    if (JSON.stringify(spec) === shownSpec) return;
    shownSpec = JSON.stringify(spec);
    element.dataset.panel = spec.chart ?? spec.kind;
    element.style.flexGrow = 100 * spec.width; // below 1, a lone card would not fill its row
    panel = PANELS[element.dataset.panel](lab, spec, () => lab.frame.charts[index]);
    const name = spec.title ?? panel.title;
    parts.title = title.title = name;
    title.replaceChildren(name, panel.hint ? h("small", {}, panel.hint) : "");
    saver.ariaLabel = saver.title = `Save as PNG: ${name}`;
    enlarger.ariaLabel = enlarger.title = `Enlarge or restore: ${name}`;
    const { label = null, values = [], value } = spec.choice ?? {};
    Object.assign(chooser, { hidden: !label, ariaLabel: label });
    setChoices(chooser, values, value);
    chart = parts.chart = new Chart(h("canvas", { role: "img", "aria-label": name }));
    stage.replaceChildren(chart.canvas);
    panel.attach?.(chart);
    fit();
  }

  const parts = { element, show, fit, draw, paint, visible };
  return parts;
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
