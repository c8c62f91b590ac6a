// Measures over time.

import { INK, MUTED, pale } from "../colours.js";
import { percent } from "../format.js";
import { legend } from "../legend.js";
import { DASHED, MOST_GROUPS, groupKeys, overTime, rangeOf } from "./common.js";

export function series(lab, spec) {
  const [[, firstName]] = spec.measures;

  function draw(chart) {
    const { history, frame } = lab;
    const { keys, lines } = spec.by_group ? byGroup(lab, firstName) : named(lab, spec.measures);
    // The theory of two groups predicts each group's Q and its share who speak.
    const predicted = spec.by_group && lab.theory?.path?.[firstName];
    if (predicted) keys.push({ label: "Theory", colour: MUTED, line: DASHED, width: 1.5 });
    if (keys.length > 1) legend(chart, keys);

    const rounds = history.rounds(frame);
    const columns = lines.map(({ name }) => history.values(name, frame));
    const scale = spec.share ? { range: [0, 1], format: percent } : { range: rangeOf(...columns) };
    overTime(chart, lab, { label: spec.label, ...scale }, () => {
      chart.clipped(() => {
        lines.forEach(({ colour }, k) => {
          const faint = { colour: pale(colour, 0.6), width: 1.5, dash: DASHED };
          if (predicted) chart.line(lab.theory.path.round, predicted[k], faint);
          chart.line(rounds, columns[k], { colour, width: chart.em / 5.5 });
        });
      });
      lines.forEach(({ colour }, k) => {
        const now = columns[k].at(-1);
        if (now !== null) chart.marker(chart.x(frame.round), chart.y(now), { colour, size: 0.3 });
      });
    });
  }
  return { title: `${spec.label} over time`, draw };
}

/** The key and the lines of a measure that each group has. */
function byGroup(lab, measure) {
  const keys = groupKeys(lab).map((key) => ({ ...key, line: [] }));
  const lines = keys
    .slice(0, MOST_GROUPS)
    .map((key, code) => ({ ...key, name: measure + (code + 1) }));
  return { keys, lines };
}

/** The key and the lines of some measures. Their colours start after those of two groups. */
function named(lab, measures) {
  const { palette } = lab.catalogue;
  const colours = [INK, ...palette.slice(2), ...palette.slice(0, 2)];
  const lines = measures.map(([label, name], k) => ({
    label,
    name,
    colour: colours[k % colours.length],
    line: [],
  }));
  return { keys: [...lines], lines };
}
