// The phase plane: basins, nullclines and fixed points, under the run's own path.

import { INK, MUTED, PAPER, groupColour, pale, pixel, regimeLegend } from "../colours.js";
import { rounded } from "../format.js";
import { withGroupNames } from "../groups.js";
import { legend } from "../legend.js";
import { DASHED, hasTheory } from "./common.js";

const UNSTABLE = { label: "Unstable", colour: PAPER, edge: MUTED, size: 0.24 };

export function phase(lab) {
  function draw(chart) {
    if (!hasTheory(chart, lab)) return;
    const { history, frame, theory } = lab;
    chart.backdrop([theory], (back) => drawTheory(back, lab));
    const [q1, q2] = ["q1", "q2"].map((name) => history.values(name, frame));
    chart.clipped(() => chart.line(q1, q2, { colour: INK, width: chart.em / 6 }));
    const now = { colour: INK, size: 0.3 };
    chart.clipped(() => chart.marker(chart.x(q1.at(-1)), chart.y(q2.at(-1)), now));
  }

  function attach(chart) {
    const inside = ({ offsetX: x, offsetY: y }) => {
      const { left, right, top, bottom } = chart.box;
      return lab.theory?.points && left <= x && x <= right && top <= y && y <= bottom;
    };
    const { canvas } = chart;
    canvas.addEventListener(
      "pointermove",
      (e) => (canvas.style.cursor = inside(e) ? "crosshair" : ""),
    );
    canvas.addEventListener("click", async (event) => {
      if (!inside(event)) return;
      const [q1, q2] = [chart.x.invert(event.offsetX), chart.y.invert(event.offsetY)];
      const values = { initial_q1: rounded(q1, 2), initial_q2: rounded(q2, 2) };
      const { error } = await lab.ask("set", { values });
      if (!error) lab.play(true);
    });
  }
  return { title: "Phase plane", hint: "Click to start there", draw, attach };
}

function drawTheory(chart, lab) {
  const { bounds, basins, points, nullclines, path } = lab.theory;
  const { regimeColours } = lab.catalogue;
  legend(chart, [
    ...regimeLegend(lab),
    UNSTABLE,
    { label: "Nullclines", colour: groupColour(lab, 0), line: [], width: 1.2 },
    { label: "Theory", colour: INK, line: DASHED, width: 1.2 },
    { label: "Run", colour: INK, line: [] },
  ]);
  chart.axes(
    { label: withGroupNames(lab, "Q₁, group 1’s value of speaking"), range: bounds },
    { label: withGroupNames(lab, "Q₂, group 2’s value"), range: bounds },
  );
  const side = Math.sqrt(basins.length);
  const tints = points.map(({ regime }) => pixel(pale(regimeColours[regime], 0.16)));
  chart.cells(side, side, (column, row) => tints[basins[row * side + column]]);
  chart.clipped(() => {
    for (const { x, y, group } of nullclines) {
      chart.line(x, y, { colour: groupColour(lab, group - 1), width: 1.2 });
    }
    chart.line(...path.q, { colour: INK, width: 1.2, dash: DASHED });
  });
  for (const { q1, q2, stable, regime } of points) {
    const look = stable ? { colour: regimeColours[regime], shape: regime, size: 0.5 } : UNSTABLE;
    chart.marker(chart.x(q1), chart.y(q2), look);
  }
}
