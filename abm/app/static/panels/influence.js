// What one meeting does to an agent, by how far her partner's opinion is from her own.

import { MUTED, RULE } from "../colours.js";
import { brief } from "../format.js";
import { legend } from "../legend.js";
import { DASHED, hasTheory, rangeOf } from "./common.js";

export function influence(lab) {
  function draw(chart) {
    if (hasTheory(chart, lab)) chart.backdrop([lab.theory], (back) => drawCurves(back, lab));
  }
  return { title: "Influence of one meeting", draw };
}

function drawCurves(chart, lab) {
  const { gaps, opinion, uncertainty, trusting, sigma, trust } = lab.theory;
  const [blue, vermilion] = lab.catalogue.palette;
  const curves = [
    { label: `Opinion, at trust ${brief(trust)}`, values: opinion, colour: blue, line: [] },
    { label: "at trust 1", values: trusting, colour: MUTED, line: DASHED, width: 1.2 },
    { label: "Uncertainty", values: uncertainty, colour: vermilion, line: [] },
  ];
  legend(chart, curves);
  // The least range does not depend on the trust, so that the curves move and the axis stays.
  chart.axes(
    { label: `Gap between opinions, at σ = ${brief(sigma)}`, range: [0, gaps.at(-1)] },
    { label: "Change", range: rangeOf([-0.3 * sigma, 1.5 * sigma], opinion, uncertainty) },
  );
  chart.rule(chart.box.left, chart.y(0), chart.box.right, chart.y(0), RULE);
  chart.clipped(() =>
    curves.forEach((curve) => chart.line(gaps, curve.values, { ...curve, dash: curve.line })),
  );
}
