// A dot for each agent, placed by two of her values.

import { drawAgents } from "../dots.js";
import { powerOfTen } from "../format.js";
import { legend } from "../legend.js";
import { agentKeys } from "./common.js";

const TOP_LEVEL = 65535;

export function scatter(lab, spec) {
  const { words, speaking } = spec;
  const look = { colour: spec.colour ?? spec.x, speaking, words };

  function draw(chart) {
    const { scene, frame } = lab;
    const [across, up] = [frame.values[spec.x], frame.values[(spec.log_y ? "log " : "") + spec.y]];
    const keys = agentKeys(lab, look);
    chart.backdrop([scene, JSON.stringify([keys, across.span, up.span])], (back) => {
      legend(back, keys);
      const logarithmic = spec.log_y && { format: powerOfTen, whole: true };
      back.axes(
        { label: words[spec.x], range: across.span },
        { label: words[spec.y], range: up.span, ...logarithmic },
      );
    });

    const [xs, ys] = chart.memo("places", [scene], () =>
      [0, 1].map(() => new Float32Array(scene.n)),
    );
    const { left, right, top, bottom } = chart.box;
    const [xLevels, yLevels] = [across.levels, up.levels];
    for (let i = 0; i < scene.n; i++) {
      xs[i] = left + (xLevels[i] * (right - left)) / TOP_LEVEL;
      ys[i] = bottom + (yLevels[i] * (top - bottom)) / TOP_LEVEL;
    }
    const radius = Math.min(3.5, Math.max(0.7, (8 * chart.em) / Math.sqrt(scene.n)));
    drawAgents(chart, lab, look, { xs, ys, radius });
  }
  const inSentence = words[spec.x].replace(/^\p{Lu}(?=\p{Ll})/u, (first) => first.toLowerCase());
  return { title: `${words[spec.y]} against ${inSentence}`, draw };
}
