// What several panels share: keys, the time axis with its marks, and waiting for the theory.

import { INK, MUTED, OPINION, PAPER, groupColour } from "../colours.js";
import { SILENT_SIZE, shade } from "../dots.js";
import { brief } from "../format.js";
import { changesOf } from "../schedule.js";

export const DASHED = [5, 4];
export const MOST_GROUPS = 8; // that have a colour of their own
export const NOW = { label: "Now", colour: INK };

const shortened = (text) => (text.length > 14 ? `${text.slice(0, 13)}…` : text);

/** "Group 1" or, where the data has its own names for groups, "1: liberal". */
export function groupName(lab, code) {
  const label = lab.scene.groups.labels[code];
  return label === String(code + 1) ? `Group ${label}` : `${code + 1}: ${shortened(label)}`;
}

export function groupKeys(lab) {
  const { labels } = lab.scene.groups;
  const keys = labels
    .slice(0, MOST_GROUPS)
    .map((_, code) => ({ label: groupName(lab, code), colour: groupColour(lab, code) }));
  const more = labels.length - MOST_GROUPS;
  return more > 0 ? [...keys, { label: `and ${more} more` }] : keys;
}

export const capitalised = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

/** The key to what `drawAgents` draws. */
export function agentKeys(lab) {
  const { scene, frame } = lab;
  const keys = scene.groups
    ? groupKeys(lab)
    : [{ label: capitalised(frame.field), ramp: OPINION, ends: frame.span.map(brief) }];
  if (frame.speaking) {
    keys.push({ label: "Speaks", colour: MUTED });
    keys.push({ label: "Silent", colour: shade(MUTED, 0), size: 0.38 * SILENT_SIZE });
  }
  if (scene.committed) keys.push({ label: "Committed", colour: PAPER, edge: "#000", size: 0.3 });
  return keys;
}

/** The rounds so far, with room ahead for the first seconds of play and for the schedule. */
export function timeAxis(lab) {
  const { scene, frame } = lab;
  const planned = changesOf(scene.schedule).map(({ until }) => until);
  const end = Math.max(scene.horizon, 1.04 * frame.round, ...planned);
  return { label: "Round", range: [0, end], whole: true };
}

/** Mark each change of a parameter on the time axis. The latest have first claim to a label. */
export function markChanges(chart, lab) {
  const { box, em } = chart;
  const changes = [...changesOf(lab.scene.schedule), ...lab.frame.marks];
  const taken = [[], []];
  for (const { at, until, name, value } of changes.reverse()) {
    const [from, to] = [chart.x(at), chart.x(until)];
    const ramp = to - from > 4;
    chart.rule(from, box.top, from, box.bottom, MUTED, [2, 3]);
    chart.rectangle(from - 1, box.bottom - 2, Math.max(3, to - from), 5, MUTED);
    const words = `${name} ${ramp ? "→" : "="} ${brief(value)}`;
    const width = chart.widthOf(words) + 0.6 * em;
    const left = Math.min(from, box.right - width);
    const row = taken.findIndex((spans) => spans.every(([a, b]) => left > b || left + width < a));
    if (row < 0) continue;
    taken[row].push([left, left + width - 2]);
    const y = box.top + (1.1 + 1.3 * row) * em;
    chart.text(words, left + 0.3 * em, y, { align: "left", colour: INK, halo: true });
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
  const room = Math.max(0.06 * (high - low), 1e-3 * Math.abs(high)) || 0.5;
  return [low - room, high + room];
}
