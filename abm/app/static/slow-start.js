// Offers a higher speed if the first seconds of play have hardly moved the agents.

import { button, h } from "./dom.js";

const SECONDS = 3;
const VISIBLE = 0.03; // the mean move of the agents, as a share of an axis or of a colour scale
const FASTER = 10;

/** Returns the offer, and a function that shows or hides it. */
export function slowStart(lab) {
  const top = lab.catalogue.speeds[1];
  const speedUp = () => {
    lab.setSpeed(Math.min(top, FASTER * lab.speed));
    update();
  };
  const offer = button("Play faster", speedUp);
  const element = h("span");
  let first = null; // the first frame and its drawing, until the agents have moved from them
  lab.on("scene", () => (first = { ...lab.frame, drawing: lab.drawing }));

  function update() {
    const isDue = first && lab.frame.round >= SECONDS * lab.speed;
    if (isDue && (lab.drawing !== first.drawing || !hasHardlyMoved(first, lab.frame))) first = null;
    if (!(isDue && first && lab.speed < top)) element.replaceChildren();
    else if (!element.firstChild) element.append(" Little has changed so far. ", offer);
  }
  return { element, update };
}

function hasHardlyMoved(first, now) {
  const moves = [
    ...Object.entries(first.values).map(([name, { levels, categories }]) =>
      (categories ? shareChanged : meanMove)(levels, now.values[name]?.levels),
    ),
    ...Object.entries(first.speaking).map(([name, levels]) => meanMove(levels, now.speaking[name])),
  ];
  return moves.length > 0 && Math.max(...moves) < VISIBLE;
}

/** Categories have no scale, so any change of an agent's category counts as a whole move. */
function shareChanged(before, after = before) {
  return before.filter((level, i) => level !== after[i]).length / before.length;
}

function meanMove(before, after = before) {
  let total = 0;
  for (let i = 0; i < before.length; i++) total += Math.abs(after[i] - before[i]);
  return total / before.length / 256 ** before.BYTES_PER_ELEMENT;
}
