// Draws very many ties. Adding up their ink pixel by pixel is many times faster than canvas lines,
// and fast enough for every frame while they move.

const INK = [70, 85, 100];
const FULL = 16; // the ink that one tie leaves in a pixel that it covers
const MOST = 4095;

/** A copy of the image `blank` with these ties on it. They are pairs of indices into `xs`, `ys`. */
export function withTies(chart, blank, xs, ys, ties) {
  const { width, height } = blank;
  const { ratio } = chart;
  const ink = chart.memo("ink", [], () => new Uint32Array(width * height)).fill(0);
  for (let k = 0; k < ties.length; k += 2) {
    const from = ties[k];
    const to = ties[k + 1];
    addLine(ink, width, xs[from] * ratio, ys[from] * ratio, xs[to] * ratio, ys[to] * ratio);
  }
  const image = chart.memo("with ties", [], () => new ImageData(width, height));
  image.data.set(blank.data);
  const words = new Uint32Array(image.data.buffer);
  const shades = chart.memo("shades", [ties.length], () => shadesFor(ties.length));
  for (let k = 0; k < ink.length; k++) {
    if (ink[k]) words[k] = shades[Math.min(ink[k], MOST)];
  }
  return image;
}

/** The colour of white paper under each amount of ink. Ties are fainter the more there are. */
function shadesFor(count) {
  const opacity = Math.min(0.35, Math.max(0.04, 5 / Math.sqrt(count)));
  const bytes = new Uint8ClampedArray(4 * (MOST + 1)).fill(255);
  for (let ink = 0; ink <= MOST; ink++) {
    const paper = (1 - opacity) ** (ink / FULL);
    INK.forEach((channel, k) => (bytes[4 * ink + k] = channel + (255 - channel) * paper));
  }
  return new Uint32Array(bytes.buffer);
}

/** Wu's line: step along the longer axis, and share the ink between the two pixels across it. */
function addLine(ink, width, x1, y1, x2, y2) {
  if (Math.abs(x2 - x1) >= Math.abs(y2 - y1)) walk(ink, x1, y1, x2, y2, 1, width);
  else walk(ink, y1, x1, y2, x2, width, 1);
}

function walk(ink, along1, across1, along2, across2, alongStep, acrossStep) {
  const slope = (across2 - across1) / (along2 - along1 || 1);
  const first = Math.round(Math.min(along1, along2));
  const end = Math.round(Math.max(along1, along2));
  // In whole numbers, with 16 bits after the point.
  let across = ((across1 - 0.5 + slope * (first + 0.5 - along1)) * 65536) | 0;
  const rise = (slope * 65536) | 0;
  for (let along = first; along < end; along++, across += rise) {
    const at = along * alongStep + (across >> 16) * acrossStep;
    const share = (across >> 12) & (FULL - 1);
    ink[at] += FULL - share;
    ink[at + acrossStep] += share;
  }
}
