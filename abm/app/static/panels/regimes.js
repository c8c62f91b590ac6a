// The game's pure Nash equilibria over both groups' cohesion, with the present setting marked.

import { INK, MUTED, RULE, pale, pixel, regimeLegend } from "../colours.js";
import { brief, rounded } from "../format.js";
import { legend } from "../legend.js";
import { NOW, hasTheory } from "./common.js";

const BORDER = pixel(RULE);
const bitsOf = (cell) => [0, 1, 2, 3].filter((bit) => cell & (1 << bit));

export function regimes(lab) {
  function draw(chart) {
    if (hasTheory(chart, lab)) chart.backdrop([lab.theory], (back) => drawMap(back, lab));
  }
  return { title: "Nash equilibria of the game", draw };
}

function drawMap(chart, lab) {
  const { nash, setting } = lab.theory;
  const { cells, range } = nash;
  // A group with no ties out has an infinite ratio, which arrives as null.
  const [gamma, delta] = [setting.gamma ?? Infinity, setting.delta ?? Infinity];
  const shown = (value) => (Number.isFinite(value) ? brief(rounded(value)) : "∞");
  legend(chart, [...regimeLegend(lab), { ...NOW, label: `Now: γ = ${shown(gamma)}, δ = ${shown(delta)}` }]);
  const axis = (label) => ({ label, range, log: true, ticks: [0.1, 1, 10] });
  chart.axes(axis("γ, group 1’s cohesion"), axis("δ, group 2’s cohesion"));

  const side = Math.sqrt(cells.length);
  const tints = Array.from({ length: 16 }, (_, cell) => pixel(pale(MUTED, 0.035 * bitsOf(cell).length)));
  const regions = new Map();
  chart.cells(side, side, (column, row) => {
    const at = row * side + column;
    const cell = cells[at];
    const [columns, rows, size] = regions.get(cell) ?? [0, 0, 0];
    regions.set(cell, [columns + column + 0.5, rows + row + 0.5, size + 1]);
    const border = (column && cells[at - 1] !== cell) || (row && cells[at - side] !== cell);
    return border ? BORDER : tints[cell];
  });

  // Each region shows the symbols of its equilibria.
  const { box, em } = chart;
  for (const [cell, [columns, rows, size]] of regions) {
    if (size < cells.length / 100) continue;
    const x = box.left + ((box.right - box.left) * columns) / size / side;
    const y = box.bottom - ((box.bottom - box.top) * rows) / size / side;
    bitsOf(cell).forEach((bit, k, all) => {
      const shape = nash.regimes[bit];
      const colour = lab.catalogue.regimeColours[shape];
      chart.marker(x + 1.05 * em * (k - (all.length - 1) / 2), y, { colour, shape });
    });
  }
  const [x, y] = [chart.x.clamped(gamma), chart.y.clamped(delta)];
  chart.rule(box.left, y, x, y, INK, [2, 3]);
  chart.rule(x, box.bottom, x, y, INK, [2, 3]);
  chart.marker(x, y, NOW);
}
