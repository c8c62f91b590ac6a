// The browser's copy of run_recording.py: a row every `stride` rounds, and never too many rows.

export class History {
  stride = 1;
  length = 0;
  columns = {};
  /** For each value with a heat map, a `{ heights, span }` for each row. */
  densities = {};

  add({ start, stride, length, columns, densities }) {
    if (start === 0) [this.columns, this.densities] = [{}, {}];
    this.stride = stride;
    this.length = length;
    for (const [name, values] of Object.entries(columns)) {
      (this.columns[name] ??= []).splice(start, Infinity, ...values);
    }
    for (const [name, { heights, spans }] of Object.entries(densities)) {
      const bins = heights.length / (length - start);
      const rows = Array.from({ length: length - start }, (_, k) => ({
        heights: heights.subarray(k * bins, (k + 1) * bins),
        span: spans.subarray(2 * k, 2 * k + 2),
      }));
      (this.densities[name] ??= []).splice(start, Infinity, ...rows);
    }
  }

  /** A measure's values up to the present frame. */
  values(name, frame) {
    // A measure that has only just begun is in no row yet.
    return [...(this.columns[name] ?? Array(this.length).fill(null)), frame.measures[name]];
  }

  /** The rounds that go with `values`. */
  rounds(frame) {
    return [...Array.from({ length: this.length }, (_, row) => row * this.stride), frame.round];
  }
}
