// Group 1's resting states as one parameter varies, with the way that the run has taken.

import { INK, MUTED, groupColour } from "../colours.js";
import { withGroupNames } from "../groups.js";
import { legend } from "../legend.js";
import { DASHED, NOW, hasTheory, rangeOf } from "./common.js";

const TRAIL = 1000;
const LABELS = {
  gamma: "γ, group 1’s cohesion",
  delta: "δ, group 2’s cohesion",
  cost: "Cost of speaking",
  cost1: "Group 1’s cost of speaking",
  beta: "β, how sharply Q decides",
};

export function bifurcation(lab) {
  let trail = {};

  /** Extend the trail, which starts afresh with each run and each axis. */
  function follow({ parameter, now }, q1) {
    if (trail.scene !== lab.scene || trail.parameter !== parameter) {
      trail = { scene: lab.scene, parameter, x: [], y: [] };
    }
    if (trail.x.at(-1) === now && (trail.y.at(-1) - q1) ** 2 < 0.02 ** 2) return;
    // The parameter arrives with the theory, less often than Q; waiting for it avoids a staircase.
    if (trail.x.at(-1) === now && performance.now() - trail.time < 300) return;
    trail.time = performance.now();
    trail.x = [...trail.x.slice(-TRAIL), now];
    trail.y = [...trail.y.slice(-TRAIL), q1];
  }

  function draw(chart) {
    if (!hasTheory(chart, lab)) return;
    const diagram = lab.theory.bifurcation;
    const { q1 } = lab.frame.measures;
    chart.backdrop([diagram], (back) => drawBranches(back, lab, diagram));
    if (diagram.now === null) return;
    follow(diagram, q1);
    const x = chart.x(diagram.now);
    chart.rule(x, chart.box.top, x, chart.box.bottom, INK, [2, 3]);
    chart.clipped(() => chart.line(trail.x, trail.y, { colour: INK, width: 1.2 }));
    chart.clipped(() => chart.marker(x, chart.y(q1), NOW));
  }

  return { title: "Bifurcations", draw };
}

function drawBranches(chart, lab, { parameter, span, branches, events, start }) {
  const solid = { label: "Stable", colour: groupColour(lab, 0), line: [], width: chart.em / 5 };
  const dashed = { label: "Unstable", colour: MUTED, line: DASHED, width: 1.2 };
  const event = { label: "Bifurcation", colour: lab.catalogue.palette[4], size: 0.28 };
  legend(chart, [solid, dashed, event, { ...NOW, label: "Run" }]);
  chart.axes(
    { label: withGroupNames(lab, LABELS[parameter]), range: span },
    { label: "Q₁ at rest", range: rangeOf([0, start], ...branches.map(({ y }) => y)) },
  );
  chart.clipped(() => {
    for (const { x, y, stable } of branches) {
      const look = stable ? solid : dashed;
      chart.line(x, y, { ...look, dash: look.line });
    }
  });
  for (const [at, q1] of events) chart.marker(chart.x(at), chart.y(q1), event);
}
