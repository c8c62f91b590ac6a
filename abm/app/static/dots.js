// Draws very many agents. Writing their pixels directly is many times faster than canvas arcs.

import { OPINION, categoryColour, groupColour, pale, pixel } from "./colours.js";
import { withTies } from "./ties.js";

const SHADES = 8; // from silent to speaking
const PHASES = 4; // places within a pixel, each way, so that a regular layout stays regular
const OUTLINE = pixel("#000000");

/** The pixels that a disc covers, as offsets into an image, and how much of each, out of 256. */
function stamp(radius, shiftX, shiftY, width) {
  const [offsets, covers] = [[], []];
  const reach = Math.ceil(radius + 1);
  for (let dy = -reach; dy <= reach; dy++) {
    for (let dx = -reach; dx <= reach; dx++) {
      const cover = Math.min(1, radius + 0.5 - Math.hypot(dx + 0.5 - shiftX, dy + 0.5 - shiftY));
      if (cover > 0.1) {
        offsets.push(dy * width + dx);
        covers.push(Math.round(256 * cover));
      }
    }
  }
  return { offsets: Int32Array.from(offsets), covers: Int32Array.from(covers) };
}

function stamps(radius, width) {
  const shift = (phase) => ((phase % PHASES) + 0.5) / PHASES;
  return Array.from({ length: PHASES ** 2 }, (_, k) =>
    stamp(radius, shift(k), shift(Math.floor(k / PHASES)), width),
  );
}

function press(words, at, { offsets, covers }, colour) {
  const [even, odd] = [colour & 0xff00ff, colour & 0xff00];
  for (let k = 0; k < offsets.length; k++) {
    const under = words[at + offsets[k]];
    const cover = covers[k];
    // Two of the three channels are blended in one multiplication.
    const outer = (Math.imul(even, cover) + Math.imul(under & 0xff00ff, 256 - cover)) >>> 8;
    const middle = (odd * cover + (under & 0xff00) * (256 - cover)) >>> 8;
    words[at + offsets[k]] = 0xff000000 | (outer & 0xff00ff) | (middle & 0xff00);
  }
}

export const shade = (colour, speaking) => pale(colour, 0.27 + 0.73 * speaking);
export const SILENT_SIZE = 0.7;

/**
 * Draw every agent over the chart's backdrop and any `ties`, at `xs` and `ys` in CSS pixels. Her
 * colour is her group's or that of her value `colour`. She is paler and smaller the less she speaks.
 */
export function drawAgents(chart, lab, look, { xs, ys, radius }, ties = []) {
  const { scene, frame } = lab;
  const groups = look.colour === "group" && scene.groups;
  const { width, height } = chart.canvas;
  const { ratio } = chart;
  // Each new backdrop brings a new box.
  const blank = chart.memo("blank", [chart.box], () => chart.ctx.getImageData(0, 0, width, height));
  const paper = ties.length
    ? chart.memo("paper", [blank, xs, ties], () => withTies(chart, blank, xs, ys, ties))
    : blank;
  const image = chart.memo("image", [], () => new ImageData(width, height));
  const sizes = chart.memo("stamps", [radius], () =>
    Array.from({ length: SHADES + 1 }, (_, k) => {
      const size = k === SHADES ? 1.15 : SILENT_SIZE + ((1 - SILENT_SIZE) * k) / (SHADES - 1);
      return stamps(ratio * (radius * size + (k === SHADES) * 0.6), width);
    }),
  );
  const areCategories = Boolean(frame.values[look.colour]?.categories);
  const colours = chart.memo("colours", [scene, areCategories], () => {
    const scale = areCategories ? OPINION.map((_, code) => categoryColour(lab, code)) : OPINION;
    const hues = groups ? groups.labels.map((_, code) => groupColour(lab, code)) : scale;
    const shades = (hue) => Array.from({ length: SHADES }, (_, k) => shade(hue, k / (SHADES - 1)));
    return Uint32Array.from(hues.flatMap(shades), pixel);
  });

  image.data.set(paper.data);
  const words = new Uint32Array(image.data.buffer);
  const { committed } = frame;
  const [levels, speaking] = [frame.values[look.colour]?.levels, frame.speaking[look.speaking]];
  for (let i = 0; i < scene.n; i++) {
    const x = (xs[i] * ratio * PHASES) | 0;
    const y = (ys[i] * ratio * PHASES) | 0;
    const at = (y >> 2) * width + (x >> 2);
    const phase = (y & 3) * PHASES + (x & 3);
    const loudness = speaking ? speaking[i] >> 5 : SHADES - 1;
    const hue = groups ? groups.codes[i] : levels[i] >> 10;
    if (committed?.[i]) press(words, at, sizes[SHADES][phase], OUTLINE);
    press(words, at, sizes[loudness][phase], colours[hue * SHADES + loudness]);
  }
  chart.ctx.putImageData(image, 0, 0);
}
