// The browser's copy of recording.py: a row every `stride` rounds, of which there is a fixed most.

export class History {
  stride = 1;
  length = 0;
  columns = {};
  /** A histogram of opinions for each row. */
  densities = [];

  add({ start, stride, length, columns, density }) {
    if (start === 0) this.columns = {};
    this.stride = stride;
    this.length = length;
    for (const [name, values] of Object.entries(columns)) {
      (this.columns[name] ??= []).splice(start, Infinity, ...values);
    }
    const bins = density.length / (length - start);
    this.densities.length = Math.min(start, this.densities.length);
    for (let at = 0; at < density.length; at += bins)
      this.densities.push(density.slice(at, at + bins));
  }

  /** A measure's values up to the present frame. */
  values(name, frame) {
    return [...this.columns[name], frame.measures[name]];
  }

  /** The rounds that go with `values`. */
  rounds(frame) {
    return [...Array.from({ length: this.length }, (_, row) => row * this.stride), frame.round];
  }
}
