// The words above the charts: what the scenario is about, and what is happening now.

import { button, h, setText } from "./dom.js";
import { slowStart } from "./slow-start.js";

const READING_MS = 300; // how long a sentence stands while the run plays
const MOST_NAMED = 4;

export function presetTitle(lab) {
  return lab.catalogue.presets.find(([name]) => name === lab.scene.preset)[1];
}

export function story(lab) {
  const [text, caveat] = [h("span"), h("small")];
  const restore = button("Restore the preset", () => lab.ask("preset", { name: lab.scene.preset }));
  lab.on("plan", () => {
    const { changed } = lab.plan;
    const names =
      changed.slice(0, MOST_NAMED).join(", ") + (changed[MOST_NAMED] ? " and more" : "");
    restore.hidden = !changed.length;
    setText(
      text,
      changed.length ? `You changed ${names} in “${presetTitle(lab)}”.` : lab.plan.story,
    );
    setText(caveat, lab.plan.caveat);
  });

  const [sentence, fault, slow] = [h("span"), h("span", { class: "abm-problem" }), slowStart(lab)];
  const now = h("p", { class: "abm-now" }, sentence, fault, slow.element);
  let writtenAt = 0;
  const write = () => {
    if (!lab.frame || (lab.playing && performance.now() - writtenAt < READING_MS)) return;
    writtenAt = performance.now();
    setText(sentence, lab.frame.fault ? "" : lab.frame.sentence);
    setText(fault, lab.frame.fault ?? "");
    slow.update();
  };
  lab.on("frame", write);
  lab.on("transport", write);

  const about = h("p", { class: "abm-story" }, text, " ", restore, " ", caveat);
  return h("div", { class: "abm-words" }, about, now);
}
