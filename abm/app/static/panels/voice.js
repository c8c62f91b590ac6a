// Each group's share of the people, beside its share of all that is said.

import { INK, PAPER, groupColour, pale } from "../colours.js";
import { percent } from "../format.js";
import { legend } from "../legend.js";
import { groupKeys } from "./common.js";

export function voice(lab, spec, data) {
  function draw(chart) {
    const shares = [...data().people];
    const { measures } = lab.frame;
    const heard = shares.map((_, code) => {
      const name = `voice_share${code + 1}`;
      return name in measures ? measures[name] : 1 - measures.voice_share1;
    });
    legend(
      chart,
      groupKeys(lab).map((key) => ({ ...key, swatch: true })),
    );
    const format = (at) => (at < 0.5 ? "People" : "Voice");
    chart.axes(
      { label: "", range: [0, 1], ticks: [0.22, 0.78], format },
      { label: "Share", range: [0, 1], format: percent },
    );
    if (measures.voice_share1 === null) return chart.notice("Nobody speaks.");

    let [people, voices] = [0, 0];
    shares.forEach((share, code) => {
      const colour = groupColour(lab, code);
      band(chart, [0.4, 0.6], [people, share], [voices, heard[code]], pale(colour, 0.22));
      bar(chart, [0.04, 0.4], [people, share], colour);
      bar(chart, [0.6, 0.96], [voices, heard[code]], colour);
      people += share;
      voices += heard[code];
    });
  }
  return { title: "People and voice", draw };
}

/** A shape from one stretch of the vertical axis to another, each given as a start and a length. */
function band(chart, [left, right], [from, first], [to, second], colour) {
  const { ctx } = chart;
  const corners = [
    [left, from],
    [left, from + first],
    [right, to + second],
    [right, to],
  ];
  ctx.beginPath();
  corners.forEach(([x, y]) => ctx.lineTo(chart.x(x), chart.y(y)));
  ctx.fillStyle = colour;
  ctx.fill();
}

function bar(chart, [left, right], [start, share], colour) {
  band(chart, [left, right], [start, share], [start, share], colour);
  if (chart.y(0) - chart.y(share) < 1.1 * chart.em) return;
  const [x, y] = [chart.x((left + right) / 2), chart.y(start + share / 2)];
  chart.text(percent(share), x, y, { colour: isLight(colour) ? INK : PAPER });
}

const isLight = (colour) => parseInt(colour.slice(3, 5), 16) > 0x9e;
