// The game's pure Nash equilibria over both groups' cohesion, with the present setting marked.

import { INK, MUTED, pale, regimeLegend } from "../colours.js";
import { brief, rounded } from "../format.js";
import { withGroupNames } from "../groups.js";
import { legend } from "../legend.js";
import { NOW, hasTheory } from "./common.js";

const BORDER = pale(MUTED, 0.55);

export function regimes(lab) {
  function draw(chart) {
    if (hasTheory(chart, lab)) chart.backdrop([lab.theory], (back) => drawMap(back, lab));
  }
  return { title: "Nash equilibria of the game", draw };
}

function drawMap(chart, lab) {
  const { nash, setting } = lab.theory;
  const { regimes: cells, gammas, deltas } = nash;
  // A group with no ties out has an infinite ratio, which arrives as null.
  const [gamma, delta] = [setting.gamma ?? Infinity, setting.delta ?? Infinity];
  const shown = (value) => (Number.isFinite(value) ? brief(rounded(value)) : "∞");
  legend(chart, [
    ...regimeLegend(lab),
    { ...NOW, label: `Now: γ = ${shown(gamma)}, δ = ${shown(delta)}` },
  ]);
  const axis = (label) => ({
    label: withGroupNames(lab, label),
    range: [gammas[0], gammas.at(-1)],
    log: true,
    ticks: [0.1, 1, 10],
  });
  chart.axes(axis("γ, group 1’s cohesion"), axis("δ, group 2’s cohesion"));

  const { box } = chart;
  const [x, y] = [chart.x.clamped(gamma), chart.y.clamped(delta)];
  cells.forEach((row, j) => {
    row.forEach((present, i) => {
      const [left, right] = [gammas[i], gammas[i + 1]].map(chart.x);
      const [bottom, top] = [deltas[j], deltas[j + 1]].map(chart.y);
      chart.rectangle(
        left,
        top,
        right - left + 0.5,
        bottom - top,
        pale(MUTED, 0.04 * present.length),
      );
      if (i && String(row[i - 1]) !== String(present)) chart.rule(left, top, left, bottom, BORDER);
      if (j && String(cells[j - 1][i]) !== String(present))
        chart.rule(left, bottom, right, bottom, BORDER);
      drawSymbols(chart, lab, present, { left, right, top, bottom }, y);
    });
  });
  chart.rule(box.left, y, x, y, INK, [2, 3]);
  chart.rule(x, box.bottom, x, y, INK, [2, 3]);
  chart.marker(x, y, NOW);
}

/** A symbol for each equilibrium of a region, if it has room, clear of the mark at height `nowY`. */
function drawSymbols(chart, lab, present, { left, right, top, bottom }, nowY) {
  const pitch = 1.05 * chart.em;
  if (right - left < pitch * present.length || bottom - top < pitch) return;
  const middle = (top + bottom) / 2;
  const aside = Math.abs(nowY - middle) < pitch && bottom - top > 3 * pitch;
  const y = aside ? nowY + (nowY > middle ? -pitch : pitch) : middle;
  present.forEach((shape, k) => {
    const x = (left + right + pitch * (2 * k + 1 - present.length)) / 2;
    chart.marker(x, y, { colour: lab.catalogue.regimeColours[shape], shape });
  });
}
