// The present histogram of an agents' value, with its clusters and with what is voiced.

import { INK, categoryColour, opinionColour } from "../colours.js";
import { brief, count, percent, roundStep } from "../format.js";
import { legend } from "../legend.js";
import { density } from "./density.js";

const PEAK = { colour: INK, shape: "ss", size: 0.22 };

export function histogram(lab, spec, data) {
  if (spec.over_time) return density(lab, spec, data);

  function draw(chart) {
    if (data().categories) return categoryBars(chart, lab, data());
    const { shares, voiced, clusters, span } = data();
    const heard = { label: "Voiced", colour: lab.catalogue.palette[2], swatch: true };
    if (clusters) {
      const { length } = clusters[0];
      const label =
        length === 1 ? "1 cluster, with its share" : `${length} clusters, with their shares`;
      const key = length ? { ...PEAK, label } : { label: "Spread out, with no cluster" };
      legend(chart, [key, ...(voiced ? [heard] : [])]);
      chart.box.top += 1.3 * chart.em;
    } else if (voiced) legend(chart, [heard]);
    // What is voiced hangs below what is held, like its reflection.
    const top = Math.min(1, roundStep(Math.max(0.02, ...shares, ...(voiced ?? []))));
    chart.axes(
      { label: spec.words[spec.value], range: span },
      {
        label: voiced ? "Share of voice ← → of agents" : "Share of agents",
        range: [voiced ? -top : 0, top],
        format: (share) => `${brief(Math.abs(100 * share))}%`,
      },
    );
    bars(chart, shares, 1, (bin) => opinionColour((bin + 0.5) / shares.length));
    if (voiced) bars(chart, voiced, -1, () => heard.colour);
    if (clusters) markClusters(chart, clusters);
  }
  return { title: `${spec.words[spec.value]} now`, draw };
}

/** A bar for each value of an Enum, a text or a vector, or for the commonest if there are many. */
function categoryBars(chart, lab, { categories, count: kinds }) {
  const { box, em } = chart;
  if (kinds > categories.length) {
    legend(chart, [{ label: `The ${categories.length} commonest of ${count(kinds)} kinds` }]);
  }
  const names = Math.max(...categories.map(({ label }) => chart.widthOf(label)));
  const left = box.left + Math.min(names, 0.4 * chart.width) + em;
  const room = box.right - left - 3.5 * em;
  const pitch = Math.min(4 * em, (box.bottom - box.top) / categories.length);
  categories.forEach(({ label, share, colour }, k) => {
    const y = box.top + (k + 0.5) * pitch;
    const maxWidth = left - box.left - 0.5 * em;
    chart.text(label, left - 0.5 * em, y, { align: "right", colour: INK, maxWidth });
    const height = 0.72 * pitch;
    chart.rectangle(left, y - height / 2, share * room, height, categoryColour(lab, colour));
    const text = share > 0 && share < 0.01 ? "under 1%" : percent(share);
    chart.text(text, left + share * room + 0.4 * em, y, { align: "left" });
  });
}

function bars(chart, shares, sign, colourOf) {
  const { left, right } = chart.box;
  const width = (right - left) / shares.length;
  shares.forEach((share, bin) => {
    const height = chart.y(sign * share) - chart.y(0);
    chart.rectangle(left + bin * width, chart.y(0), width + 0.3, height, colourOf(bin));
  });
}

function markClusters(chart, [places, shares]) {
  const { box, em } = chart;
  let free = box.left - em;
  places.forEach((place, k) => {
    const x = chart.x.clamped(place);
    chart.marker(x, box.top - 0.45 * em, PEAK);
    const half = chart.widthOf(percent(shares[k])) / 2;
    const middle = Math.min(box.right - half + em, Math.max(x, box.left + half));
    if (middle - half < free) return;
    chart.text(percent(shares[k]), middle, box.top - 1.3 * em, { colour: INK });
    free = middle + half + 0.2 * em;
  });
}
