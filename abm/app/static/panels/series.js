// Measures over time.

import { INK, MUTED, pale } from "../colours.js";
import { percent } from "../format.js";
import { legend } from "../legend.js";
import { DASHED, MOST_GROUPS, capitalised, groupKeys, overTime, rangeOf } from "./common.js";

/** Draw columns of the history. Each line has a `name` and a `colour`. */
function plot(chart, lab, lines, up, underneath = () => {}) {
  const { history, frame } = lab;
  const rounds = history.rounds(frame);
  const columns = lines.map(({ name }) => history.values(name, frame));
  overTime(chart, lab, { range: up.range ?? rangeOf(...columns), ...up }, () => {
    chart.clipped(() => {
      underneath();
      lines.forEach(({ colour }, k) =>
        chart.line(rounds, columns[k], { colour, width: chart.em / 5.5 }),
      );
    });
    lines.forEach(({ colour }, k) => {
      const now = columns[k].at(-1);
      if (now !== null) chart.marker(chart.x(frame.round), chart.y(now), { colour, size: 0.3 });
    });
  });
}

/** The key and the lines of a measure that each group has. */
function byGroup(lab, measure) {
  const keys = groupKeys(lab).map((key) => ({ ...key, line: [] }));
  const lines = keys
    .slice(0, MOST_GROUPS)
    .map((key, code) => ({ ...key, name: measure + (code + 1) }));
  return { keys, lines };
}

export function expression(lab) {
  function draw(chart) {
    const { keys, lines } = byGroup(lab, "expressing");
    const theory = { label: "Theory", colour: MUTED, line: DASHED, width: 1.5 };
    const path = lab.theory?.path;
    legend(chart, lab.scene.panels[1].includes("phase") ? [...keys, theory] : keys);
    plot(chart, lab, lines, { label: "Share who speak", range: [0, 1], format: percent }, () =>
      path?.expressing.forEach((shares, code) => {
        const colour = pale(lines[code].colour, 0.6);
        chart.line(path.round, shares, { colour, width: 1.5, dash: DASHED });
      }),
    );
  }
  return { title: "Expression over time", weight: 1.25, draw };
}

/** In place of the phase plane, where there are committed agents or more than two groups. */
export function values(lab) {
  function draw(chart) {
    const { keys, lines } = byGroup(lab, "q");
    legend(chart, keys);
    plot(chart, lab, lines, { label: "Mean Q" });
  }
  return { title: "Value of speaking over time", draw };
}

/** Private against voiced opinion, in the coupled model. */
export function voiced(lab) {
  const views = {
    side: [
      "share_high",
      "voice_share_high",
      { label: "Share above 0.5", range: [0, 1], format: percent },
    ],
    mean: ["opinion_mean", "voiced_mean", { label: "Mean opinion" }],
    spread: ["opinion_sd", "voiced_sd", { label: "Spread of opinion (s.d.)" }],
  };
  const choice = { label: "Compare by", values: Object.keys(views), value: "side" };
  choice.choose = (value) => (choice.value = value);

  function draw(chart) {
    const [held, said, up] = views[choice.value];
    const lines = [
      { label: "Private", name: held, colour: INK, line: [] },
      { label: "Voiced", name: said, colour: lab.catalogue.palette[2], line: [] },
    ];
    legend(chart, lines);
    plot(chart, lab, lines, up);
  }
  return { title: "Private and voiced", choice, draw };
}

/** Any one measure, for any model. */
export function measures(lab) {
  const names = Object.keys(lab.history.columns);
  const value = names.includes("opinion_sd") ? "opinion_sd" : names[0];
  const choice = { label: "Measure", values: names, value };
  choice.choose = (name) => (choice.value = name);

  function draw(chart) {
    if (!names.length) return chart.notice("This model has no measures.");
    const lines = [{ name: choice.value, colour: lab.catalogue.palette[0] }];
    plot(chart, lab, lines, { label: capitalised(choice.value) });
  }
  return { title: "Measures over time", weight: 2.03, choice: names.length > 1 && choice, draw };
}
