// What several panels share: keys, the time axis with its marks, and waiting for the theory.

import { INK, MUTED, OPINION, PAPER, categoryColour, groupColour } from "../colours.js";
import { SILENT_SIZE, shade } from "../dots.js";
import { brief, compact, count } from "../format.js";
import { withGroupNames } from "../groups.js";
import { changesOf } from "../schedule.js";

export const DASHED = [5, 4];
export const MOST_GROUPS = 8; // that have a colour of their own
export const NOW = { label: "Now", colour: INK };

export function groupKeys(lab) {
  const { labels } = lab.scene.groups;
  const keys = labels.slice(0, MOST_GROUPS).map((_, code) => ({
    label: withGroupNames(lab, `Group ${code + 1}`),
    colour: groupColour(lab, code),
  }));
  const more = labels.length - MOST_GROUPS;
  return more > 0 ? [...keys, { label: `and ${more} more` }] : keys;
}

function valueKeys(lab, label, { span, whole, categories, count: kinds }) {
  if (kinds > categories?.length) return [{ label: `${label}: ${count(kinds)} kinds, by colour` }];
  if (categories) {
    const keys = categories.map((each) => ({ ...each, colour: categoryColour(lab, each.colour) }));
    return [{ label: `${label}:` }, ...keys];
  }
  if (!whole || String(span) !== "0,1") return [{ label, ramp: OPINION, ends: span.map(brief) }];
  return span.map((end) => ({ label: `${label} ${end}`, colour: OPINION.at(-end) }));
}

/** The key to what `drawAgents` draws. */
export function agentKeys(lab, { colour, speaking, words }) {
  const { frame } = lab;
  const keys =
    colour === "group" ? groupKeys(lab) : valueKeys(lab, words[colour], frame.values[colour]);
  if (speaking) {
    keys.push({ label: "Speaks", colour: MUTED });
    keys.push({ label: "Silent", colour: shade(MUTED, 0), size: 0.38 * SILENT_SIZE });
  }
  if (frame.committed) keys.push({ label: "Committed", colour: PAPER, edge: "#000", size: 0.3 });
  return keys;
}

/**
 * Axes over the rounds so far, with room ahead for the first seconds of play and for the schedule.
 * `draw` fills them, and then each change of a parameter is marked.
 */
export function overTime(chart, lab, up, draw) {
  const { scene, plan, frame } = lab;
  const changes = changesOf(plan.schedule);
  const end = Math.max(scene.horizon, 1.04 * frame.round, ...changes.map(({ until }) => until));
  if (changes.length) chart.box.top += chart.em;
  chart.axes(
    { label: "Round", range: [0, end], whole: true, format: end < 1e4 ? brief : compact },
    up,
  );
  draw();
  markChanges(chart, changes);
}

/** Labels stand above the axes, and the latest changes have first claim to the room. */
function markChanges(chart, changes) {
  const { box, em } = chart;
  const taken = [];
  for (const { at, until, name, value } of changes.toReversed()) {
    const [from, to] = [chart.x(at), chart.x(until)];
    chart.rule(from, box.top - 0.3 * em, from, box.bottom, MUTED, [2, 3]);
    chart.rectangle(from - 1, box.bottom, Math.max(3, to - from), 3, MUTED);
    const words = `${name} ${to - from > 4 ? "to" : "="} ${brief(value)}`;
    const width = chart.widthOf(words) + 0.5 * em;
    const isFree = (x) => x > 0 && taken.every(([start, stop]) => x >= stop || x + width <= start);
    const left = [Math.min(from, chart.width - width), from - width + 0.5 * em].find(isFree);
    if (left === undefined) continue;
    taken.push([left, left + width]);
    chart.text(words, left, box.top - 0.85 * em, { align: "left", colour: INK });
  }
}

/** Whether the theory is there to be drawn. If not, the chart says why. */
export function hasTheory(chart, lab) {
  if (lab.theory && !lab.theory.problem) return true;
  chart.notice(lab.theory?.problem ?? "Working out the theory…");
  return false;
}

/** A range that holds these values, with a little room. */
export function rangeOf(...lists) {
  let [low, high] = [Infinity, -Infinity];
  for (const list of lists) {
    for (const value of list) {
      if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
  }
  if (low > high) return [0, 1];
  const room = Math.max(0.06 * (high - low), 0.05 * Math.abs(high)) || 0.5;
  return [low - room, high + room];
}
