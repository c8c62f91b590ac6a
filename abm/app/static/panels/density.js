// The histogram of an agents' value at every round so far, as a heat map.

import { DENSITY, pixel } from "../colours.js";
import { legend } from "../legend.js";
import { overTime } from "./common.js";

const PIXELS = Uint32Array.from(DENSITY, pixel).fill(0, 0, 1); // the grid shows where nobody is

export function density(lab, { value, words }, data) {
  function draw(chart) {
    const { history, frame } = lab;
    const [rows, { span }] = [history.densities[value] ?? [], data()];
    legend(chart, [{ label: "Agents there", ramp: DENSITY, ends: ["none", "all"] }]);
    overTime(chart, lab, { label: words[value], range: span }, () => {
      if (!rows.length) return;
      const right = chart.x.clamped(Math.max(frame.round, history.stride / 2));
      const columns = Math.max(1, Math.min(rows.length, Math.ceil(right - chart.box.left)));
      const rowAt = (column) => rows[Math.floor((column * rows.length) / columns)];
      const shown = Array.from({ length: columns }, (_, column) => onAxis(rowAt(column), span));
      chart.cells(columns, shown[0].length, (column, bin) => PIXELS[shown[column][bin]], right);
    });
  }
  return { title: `${words[value]} over time`, draw };
}

/** A row's heights on the present axis, which may have widened since the row was recorded. */
function onAxis({ heights, span }, [low, high]) {
  if (span[0] === low && span[1] === high) return heights;
  const bins = heights.length;
  const moved = new Uint8Array(bins);
  heights.forEach((height, bin) => {
    const value = span[0] + ((bin + 0.5) / bins) * (span[1] - span[0]);
    const to = Math.floor((bins * (value - low)) / (high - low));
    // Heights are fourth roots of shares, and it is the shares that add up.
    if (height) moved[to] = Math.min(255, (moved[to] ** 4 + height ** 4) ** 0.25);
  });
  return moved;
}
