// A canvas with axes. Panels draw on it in the units of their data.

import { GRID, INK, MUTED, PAPER, RULE } from "./colours.js";
import { brief, roundStep } from "./format.js";

export const FONT =
  '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, "Liberation Sans", sans-serif';

export class Chart {
  #cache = new Map();

  constructor(canvas = document.createElement("canvas")) {
    this.canvas = canvas;
    // In memory rather than on the graphics card, since dots.js reads and writes its pixels.
    this.ctx = canvas.getContext("2d", { alpha: false, willReadFrequently: true });
  }

  /** Sizes are in CSS pixels, and `em` is the height of the text. */
  resize(width, height, ratio, em) {
    Object.assign(this, { width, height, ratio, em });
    this.canvas.width = Math.round(width * ratio);
    this.canvas.height = Math.round(height * ratio);
    // Exactly as large as its pixels, since stretching by a fraction of one would blur them all.
    this.canvas.style.width = `${this.canvas.width / ratio}px`;
    this.canvas.style.height = `${this.canvas.height / ratio}px`;
    this.#cache.clear();
  }

  /** Blank it. `box` is the room that is left, which a legend and axes then take from. */
  clear() {
    const { ctx, em } = this;
    ctx.setTransform(this.ratio, 0, 0, this.ratio, 0, 0);
    ctx.fillStyle = PAPER;
    ctx.fillRect(0, 0, this.width + 1, this.height + 1);
    ctx.font = `${em}px ${FONT}`;
    ctx.lineJoin = "round";
    this.box = { left: em, top: 0.2 * em, right: this.width - em, bottom: this.height - 0.6 * em };
  }

  /** The result of `make`, made anew only when one of the keys or the size changes. */
  memo(name, keys, make) {
    const kept = this.#cache.get(name);
    if (kept?.keys.every((key, k) => key === keys[k])) return kept.value;
    const value = make();
    this.#cache.set(name, { keys, value });
    return value;
  }

  /** Begin with a picture that `draw` paints only when a key changes, and that sets the axes. */
  backdrop(keys, draw) {
    const kept = this.memo("backdrop", keys, () => {
      const copy = this.memo("copy", [], () => new Chart());
      copy.resize(this.width, this.height, this.ratio, this.em);
      copy.clear();
      draw(copy);
      return copy;
    });
    this.ctx.save();
    this.ctx.resetTransform();
    this.ctx.drawImage(kept.canvas, 0, 0);
    this.ctx.restore();
    Object.assign(this, { box: kept.box, x: kept.x, y: kept.y });
  }

  /** Each axis has a `label` and a `range`, and may have `log`, `format`, `ticks` or `whole`. */
  axes(across, up) {
    const { box, ctx, em } = this;
    box.right -= 0.3 * em;
    box.top += 0.5 * em;
    box.bottom -= 2.7 * em;
    const heights = ticks(up, (box.bottom - box.top) / (2.5 * em));
    const widest = Math.max(...heights.map((tick) => this.widthOf((up.format ?? brief)(tick))));
    const edge = box.left;
    box.left += Math.max(3.5 * em, widest + em);
    this.x = scale(across, box.left, box.right);
    this.y = scale(up, box.bottom, box.top);
    for (const tick of ticks(across, (box.right - box.left) / (4.5 * em))) {
      this.rule(this.x(tick), box.top, this.x(tick), box.bottom, GRID);
      this.text((across.format ?? brief)(tick), this.x(tick), box.bottom + 0.9 * em);
    }
    for (const tick of heights) {
      this.rule(box.left, this.y(tick), box.right, this.y(tick), GRID);
      this.text((up.format ?? brief)(tick), box.left - 0.35 * em, this.y(tick), { align: "right" });
    }
    this.rule(box.left, box.top, box.left, box.bottom, RULE);
    this.rule(box.left, box.bottom, box.right, box.bottom, RULE);
    this.text(across.label, (box.left + box.right) / 2, box.bottom + 2.2 * em, { colour: INK });
    ctx.save();
    ctx.translate(edge - 0.1 * em, (box.top + box.bottom) / 2);
    ctx.rotate(-Math.PI / 2);
    this.text(up.label, 0, 0, { colour: INK, maxWidth: box.bottom - box.top + 3 * em });
    ctx.restore();
  }

  /** Draw only within the axes. */
  clipped(draw) {
    const { box, ctx } = this;
    ctx.save();
    ctx.beginPath();
    ctx.rect(box.left, box.top - 1.5, box.right - box.left + 1, box.bottom - box.top + 3);
    ctx.clip();
    draw();
    ctx.restore();
  }

  /** A curve through data. It skips gaps, and points too close to the last one to be seen. */
  line(xs, ys, { colour, width = 2, dash = [] }) {
    const { ctx } = this;
    let [lastX, lastY] = [NaN, NaN];
    ctx.beginPath();
    for (let k = 0; k < xs.length; k++) {
      const [x, y] = [this.x(xs[k]), this.y(ys[k] ?? NaN)];
      if (Math.abs(x - lastX) + Math.abs(y - lastY) < 2 && k < xs.length - 1) continue;
      if (Number.isNaN(lastY)) ctx.moveTo(x, y);
      else ctx.lineTo(x, y);
      [lastX, lastY] = [x, y];
      if (x > 2 * this.width) break; // dashes out of sight cost as much as any
    }
    this.stroke(colour, width, dash);
  }

  /** Fill the axes with an image that has a pixel for each cell, from the bottom left. */
  cells(columns, rows, pixelAt, right = this.box.right) {
    const image = new ImageData(columns, rows);
    const words = new Uint32Array(image.data.buffer);
    for (let row = 0; row < rows; row++) {
      for (let column = 0; column < columns; column++) {
        words[(rows - 1 - row) * columns + column] = pixelAt(column, row);
      }
    }
    const sheet = this.memo("cells", [], () => document.createElement("canvas"));
    Object.assign(sheet, { width: columns, height: rows })
      .getContext("2d")
      .putImageData(image, 0, 0);
    const { box, ctx } = this;
    ctx.drawImage(sheet, box.left, box.top, right - box.left, box.bottom - box.top);
  }

  // The rest take places in pixels.

  rule(x1, y1, x2, y2, colour, dash = []) {
    const crisp = (at) => (Math.floor(at * this.ratio) + 0.5) / this.ratio;
    this.ctx.beginPath();
    this.ctx.moveTo(crisp(x1), crisp(y1));
    this.ctx.lineTo(crisp(x2), crisp(y2));
    this.stroke(colour, 1, dash);
  }

  stroke(colour, width, dash = []) {
    Object.assign(this.ctx, { strokeStyle: colour, lineWidth: width }).setLineDash(dash);
    this.ctx.stroke();
  }

  rectangle(x, y, width, height, colour) {
    this.ctx.fillStyle = colour;
    this.ctx.fillRect(x, y, width, height);
  }

  /** A marker. Each regime has its own shape, so that colour is not the only sign. */
  marker(x, y, { colour, shape = "ee", size = 0.38, edge = PAPER }) {
    const { ctx } = this;
    const r = size * this.em;
    const corners = {
      es: [
        [1.3, 0],
        [-0.9, 1.15],
        [-0.9, -1.15],
      ],
      se: [
        [0, -1.3],
        [1.15, 0.9],
        [-1.15, 0.9],
      ],
      ss: [
        [0.9, 0.9],
        [0.9, -0.9],
        [-0.9, -0.9],
        [-0.9, 0.9],
      ],
    }[shape];
    ctx.beginPath();
    if (corners) corners.forEach(([dx, dy]) => ctx.lineTo(x + r * dx, y + r * dy));
    else ctx.arc(x, y, r, 0, 2 * Math.PI);
    ctx.closePath();
    this.stroke(edge, 2.5);
    ctx.fillStyle = colour;
    ctx.fill();
  }

  text(words, x, y, { align = "center", colour = MUTED, maxWidth } = {}) {
    Object.assign(this.ctx, { textAlign: align, textBaseline: "middle", fillStyle: colour });
    this.ctx.fillText(words, x, y, maxWidth);
  }

  widthOf(words) {
    return this.ctx.measureText(words).width;
  }

  /** Words in the middle, in place of a picture. */
  notice(words) {
    const lines = words.match(/\S.{0,38}(?=\s|$)|\S+/g);
    const top = this.height / 2 - 0.7 * this.em * lines.length;
    lines.forEach((line, k) => this.text(line, this.width / 2, top + 1.4 * this.em * k));
  }
}

/** A function from data to pixels, with its inverse. */
function scale({ range, log }, from, to) {
  const warp = log ? Math.log : (value) => value;
  const [low, high] = range.map(warp);
  const toPixels = (value) => from + ((warp(value) - low) * (to - from)) / (high - low);
  toPixels.invert = (at) => low + ((at - from) * (high - low)) / (to - from);
  toPixels.clamped = (value) => toPixels(Math.min(range[1], Math.max(range[0], value)));
  return toPixels;
}

function ticks({ range: [low, high], ticks: given, whole }, most) {
  if (given) return given;
  const step = Math.max(whole ? 1 : 0, roundStep((high - low) / Math.max(2, most)));
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, k) => (first + k) * step);
}
