// The present histogram, with its clusters and, where not everyone speaks, what is heard.

import { INK, opinionColour } from "../colours.js";
import { brief, percent, roundStep } from "../format.js";
import { legend } from "../legend.js";
import { capitalised } from "./common.js";

export function histogram(lab) {
  function draw(chart) {
    const { histogram: shares, voiced, clusters, span, field } = lab.frame;
    const heard = { label: "Voiced", colour: lab.catalogue.palette[2], line: [] };
    const peak = { colour: INK, shape: "ss", size: 0.22 };
    if (clusters) {
      const { length } = clusters[0];
      const label = length === 1 ? "1 cluster, with its share" : `${length} clusters, with their shares`;
      legend(chart, [{ ...peak, label }, ...(voiced ? [heard] : [])]);
    }
    const top = roundStep(1.2 * Math.max(0.02, ...shares, ...(voiced ?? [])));
    const format = (share) => (share > 1 ? "" : `${brief(100 * share)}%`);
    chart.axes(
      { label: capitalised(field), range: span },
      { label: "Share of agents", range: [0, Math.min(top, 1.15)], format },
    );
    const { box } = chart;
    const width = (box.right - box.left) / shares.length;
    shares.forEach((share, bin) => {
      const colour = opinionColour((bin + 0.5) / shares.length);
      chart.rectangle(box.left + bin * width, box.bottom, width + 0.3, chart.y(share) - box.bottom, colour);
    });
    if (voiced) {
      const edge = (k) => span[0] + ((span[1] - span[0]) * Math.ceil(k / 2)) / shares.length;
      const steps = [...voiced].flatMap((share) => [share, share]);
      chart.line(steps.map((_, k) => edge(k)), steps, { colour: heard.colour, width: 1.5 });
    }
    if (clusters) markClusters(chart, clusters, peak);
  }
  return { title: `${capitalised(lab.frame.clusters ? "opinions" : "states")} now`, draw };
}

function markClusters(chart, [places, shares], look) {
  const { box, em } = chart;
  let free = box.left - em;
  places.forEach((place, k) => {
    const x = chart.x.clamped(place);
    chart.marker(x, box.top + 1.3 * em, look);
    const half = chart.widthOf(percent(shares[k])) / 2;
    const middle = Math.min(box.right - half + em, Math.max(x, box.left + half));
    if (middle - half < free) return;
    chart.text(percent(shares[k]), middle, box.top + 0.4 * em, { colour: INK, halo: true });
    free = middle + half + 0.2 * em;
  });
}
