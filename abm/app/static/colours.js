// Colours beyond the palette of abm/plots/palette.py, which arrives in the catalogue.

import { withGroupNames } from "./groups.js";

export const INK = "#1c2733";
export const MUTED = "#5b6774";
export const RULE = "#c5ccd4";
export const GRID = "#edf0f3";
export const PAPER = "#ffffff";

export const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
const toHex = (rgb) => `#${rgb.map((c) => Math.round(c).toString(16).padStart(2, "0")).join("")}`;

export function mix(from, to, share) {
  const [a, b] = [channels(from), channels(to)];
  return toHex(a.map((value, k) => value + share * (b[k] - value)));
}

export const pale = (colour, strength) => mix(PAPER, colour, strength);

/** A colour as one word of an ImageData. */
export function pixel(colour) {
  return new Uint32Array(Uint8Array.of(...channels(colour), 255).buffer)[0];
}

/** Evenly spaced colours along straight lines between these stops. */
function ramp(stops, length) {
  return Array.from({ length }, (_, k) => {
    const place = (k / (length - 1)) * (stops.length - 1);
    const stop = Math.min(stops.length - 2, Math.floor(place));
    return mix(stops[stop], stops[stop + 1], place - stop);
  });
}

// Both change steadily in lightness, so they read the same with any colour vision.
export const OPINION = ramp(["#12239e", "#7a1fa2", "#cc4778", "#f2803c", "#f7b916"], 64);
export const DENSITY = ramp([PAPER, "#e6eff7", "#8fb9dc", "#2c6fad", "#123a6b", "#071a35"], 256);

export const opinionColour = (share) => OPINION[Math.min(63, Math.max(0, Math.floor(share * 64)))];

export function groupColour(lab, code) {
  const { palette } = lab.catalogue;
  return palette[code % palette.length];
}

/** The palette, and then hues that lie as far as they can from the ones before. */
export function categoryColour(lab, code) {
  const { palette } = lab.catalogue;
  if (code < palette.length) return palette[code];
  const wave = (shift) => Math.cos(2.4 * code + shift);
  return toHex([0, 2.1, 4.2].map((shift) => 100 + 30 * (code % 3) + 90 * wave(shift)));
}

const REGIME_NAMES = { es: "Only group 1", se: "Only group 2", ee: "Both", ss: "Neither" };

export function regimeLegend(lab) {
  const { regimeColours } = lab.catalogue;
  return Object.entries(REGIME_NAMES).map(([regime, label]) => ({
    label: withGroupNames(lab, label),
    colour: regimeColours[regime],
    shape: regime,
  }));
}
