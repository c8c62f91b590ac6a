// The key above a chart. It is drawn on the canvas, so a saved figure has it too.

import { INK } from "./colours.js";

/** An item has a `label` and one of: a `ramp` with `ends`, a `line` dash, a `swatch` or a marker. */
export function legend(chart, items) {
  const { box, em } = chart;
  let [x, y] = [box.left, box.top + 0.7 * em];
  for (const item of items) {
    const key = keyWidth(chart, item);
    const width = key + chart.widthOf(item.label);
    if (x > box.left && x + width > box.right + 0.5 * em) [x, y] = [box.left, y + 1.35 * em];
    if (item.ramp) drawRamp(chart, item, x, y);
    else {
      drawKey(chart, item, x, y, key - 0.4 * em);
      chart.text(item.label, x + key, y, { align: "left", colour: INK });
    }
    x += width + 0.85 * em;
  }
  box.top = y + 0.9 * em;
}

function keyWidth(chart, { ramp, ends, line, colour }) {
  if (ramp) return 5.9 * chart.em + chart.widthOf(ends.join(""));
  return colour ? (line ? 1.7 : 1.2) * chart.em : 0;
}

function drawKey(chart, item, x, y, width) {
  if (!item.colour) return;
  if (item.line) {
    chart.ctx.beginPath();
    chart.ctx.moveTo(x, y);
    chart.ctx.lineTo(x + width, y);
    chart.stroke(item.colour, item.width ?? 2, item.line);
  } else if (item.swatch) chart.rectangle(x, y - width / 2, width, width, item.colour);
  else chart.marker(x + width / 2, y, item);
}

function drawRamp(chart, { label, ramp, ends }, x, y) {
  const { em } = chart;
  chart.text(label, x, y, { align: "left", colour: INK });
  const left = x + chart.widthOf(label + ends[0]) + 0.9 * em;
  const gradient = chart.ctx.createLinearGradient(left, 0, left + 4.7 * em, 0);
  for (let k = 0; k <= 8; k++)
    gradient.addColorStop(k / 8, ramp[Math.round((k / 8) * (ramp.length - 1))]);
  chart.rectangle(left, y - 0.35 * em, 4.7 * em, 0.7 * em, gradient);
  chart.text(ends[0], left - 0.3 * em, y, { align: "right" });
  chart.text(ends[1], left + 5 * em, y, { align: "left" });
}
