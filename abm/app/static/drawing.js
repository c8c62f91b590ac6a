// The browser's copy of drawing.py: the agents' places, the ties, and the box that holds them.

const EASING = 0.1;

/** The drawing after some news. It is the same object if nothing has changed. */
export function updatedDrawing(old, { places, ties, tieCount }, isSettling) {
  if (!places && !ties) return old;
  const drawing = { ...old, ...(ties && { ties, tieCount }) };
  if (!places) return drawing;
  // While agents move, the box shrinks only slowly, or one stray agent would shake the picture.
  const eased = (now, before, outermost) =>
    isSettling && old ? outermost(now, before + EASING * (now - before)) : now;
  const box = [0, 1].map((axis) => {
    let [low, high] = [Infinity, -Infinity];
    for (let k = axis; k < places.length; k += 2) {
      [low, high] = [Math.min(low, places[k]), Math.max(high, places[k])];
    }
    return [eased(low, old?.box[axis][0], Math.min), eased(high, old?.box[axis][1], Math.max)];
  });
  return { ...drawing, places, box };
}
