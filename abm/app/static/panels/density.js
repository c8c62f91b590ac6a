// The histogram of opinions at every round so far, as a picture.

import { DENSITY, pixel } from "../colours.js";
import { legend } from "../legend.js";
import { overTime } from "./common.js";

const PIXELS = Uint32Array.from(DENSITY, pixel).fill(0, 0, 1); // the grid shows where nobody is

export function density(lab) {
  function draw(chart) {
    const { history, frame } = lab;
    const { densities, stride } = history;
    legend(chart, [{ label: "Agents with that opinion", ramp: DENSITY, ends: ["none", "all"] }]);
    overTime(chart, lab, { label: "Opinion", range: frame.span }, () => {
      const right = chart.x.clamped(Math.max(frame.round, stride / 2));
      const columns = Math.min(densities.length, Math.ceil(right - chart.box.left));
      const rowAt = (column) => densities[Math.floor((column * densities.length) / columns)];
      const shown = Array.from({ length: columns }, (_, column) => rowAt(column));
      chart.cells(columns, shown[0].length, (column, bin) => PIXELS[shown[column][bin]], right);
    });
  }
  return { title: "Opinions over time", weight: lab.frame.voiced ? 1 : 2.03, draw };
}
