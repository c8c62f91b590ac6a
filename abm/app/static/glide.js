// At a few rounds a second, agents glide from one round to the next, so the eye can follow them.

const GLIDING = ["levels", "decades", "speaking", "histogram", "voiced"];
const FASTEST = 25; // rounds a second
const MOST_AGENTS = 30_000;

/** A function from the time to the frame to draw, or null if there is nothing to glide. */
export function glide(from, to, { speed, scene }) {
  const comparable = to.round > from.round && String(from.span) === String(to.span);
  if (!comparable || speed > FASTEST || scene.n > MOST_AGENTS) return null;
  const start = performance.now();
  const names = GLIDING.filter((name) => name in to);
  const between = { ...to, ...Object.fromEntries(names.map((name) => [name, to[name].slice()])) };

  return (now) => {
    const share = (Math.max(0, now - start) * speed) / 1000;
    if (share >= 1) return to;
    for (const name of names) {
      const [before, after, shown] = [from[name], to[name], between[name]];
      for (let i = 0; i < shown.length; i++) shown[i] = before[i] + share * (after[i] - before[i]);
    }
    return between;
  };
}
