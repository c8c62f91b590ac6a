// At a few rounds a second, agents glide from one round to the next, so the eye can follow them.

const FASTEST = 25; // rounds a second
const MOST_AGENTS = 30_000;

/** A function from the time to the frame to draw, or null if there is nothing to glide. */
export function glide(from, to, { speed, scene }) {
  if (to.round <= from.round || speed > FASTEST || scene.n > MOST_AGENTS) return null;
  const start = performance.now();
  const tracks = [];

  /** A copy of `after`, in which the arrays with these names move there from `before`. */
  function gliding(before, after, names) {
    // Nothing lies between two votes, or between values on different axes.
    if (!before || after.whole || String(before.span) !== String(after.span)) return after;
    const shown = { ...after };
    for (const name of names.filter((each) => each in after)) {
      shown[name] = after[name].slice();
      tracks.push([before[name], after[name], shown[name]]);
    }
    return shown;
  }

  const values = Object.entries(to.values).map(([name, value]) => [
    name,
    gliding(from.values[name], value, ["levels"]),
  ]);
  const between = {
    ...to,
    values: Object.fromEntries(values),
    speaking: gliding(from.speaking, to.speaking, Object.keys(to.speaking)),
    charts: to.charts.map((chart, k) => gliding(from.charts[k], chart, ["shares", "voiced"])),
  };

  return (now) => {
    const share = (Math.max(0, now - start) * speed) / 1000;
    if (share >= 1) return to;
    for (const [before, after, shown] of tracks) {
      for (let i = 0; i < shown.length; i++) shown[i] = before[i] + share * (after[i] - before[i]);
    }
    return between;
  };
}
