// Each agent's opinion against her uncertainty, which shrinks by whole powers of ten.

import { drawAgents } from "../dots.js";
import { powerOfTen } from "../format.js";
import { legend } from "../legend.js";
import { agentKeys } from "./common.js";

const DEPTHS = [2, 4, 8, 16, 40, 100]; // powers of ten below 1
const PER_DECADE = 256;

export function uncertainty(lab) {
  function draw(chart) {
    const { scene, frame } = lab;
    const { decades, levels, span } = frame;
    let [least, most] = [0, 0];
    for (let i = 0; i < scene.n; i++) {
      if (decades[i] < least) least = decades[i];
      if (decades[i] > most) most = decades[i];
    }
    const depth = DEPTHS.find((powers) => -powers * PER_DECADE <= least);
    const top = Math.ceil(most / PER_DECADE);
    chart.backdrop([scene, depth, top], (back) => {
      legend(back, agentKeys(lab));
      back.axes(
        { label: "Opinion", range: span },
        {
          label: "Uncertainty (s.d.)",
          range: [-1.03 * depth, top],
          format: powerOfTen,
          whole: true,
        },
      );
    });

    const [xs, ys] = chart.memo("places", [scene], () =>
      [0, 1].map(() => new Float32Array(scene.n)),
    );
    const { left, right } = chart.box;
    const [zero, slope] = [chart.y(0), (chart.y(1) - chart.y(0)) / PER_DECADE];
    for (let i = 0; i < scene.n; i++) {
      xs[i] = left + (levels[i] * (right - left)) / 65535;
      ys[i] = zero + slope * decades[i];
    }
    drawAgents(
      chart,
      lab,
      xs,
      ys,
      Math.min(3.5, Math.max(0.7, (8 * chart.em) / Math.sqrt(scene.n))),
    );
  }
  return { title: "Opinion and uncertainty", draw };
}
