// The changes during a run: those that are planned, as steps or ramps, and those made by hand.

import { button, h, iconButton, labelled, select, setChoices, setText, textField } from "./dom.js";
import { brief, count } from "./format.js";

/** A change for each parameter of each entry. A drag, which lists its steps, is one change. */
export function changesOf(entries) {
  const last = (steps) => (Array.isArray(steps) ? steps.at(-1) : steps);
  return entries.flatMap(({ at, until = last(at), every, ...values }) =>
    Object.entries(values).map(([name, value]) => ({
      at: at[0] ?? at,
      until: last(until),
      name,
      value: last(value),
    })),
  );
}

export function schedule(lab) {
  const list = h("ul");
  const name = select("Scheduled parameter", []);
  const value = textField("Scheduled value", { required: true });
  const at = textField("From round", { required: true });
  const until = textField("Until round", { placeholder: "at once" });
  const kept = h("small");

  async function replay() {
    const { error } = await lab.ask("replay");
    if (!error) lab.play(true);
  }

  const form = h(
    "form",
    {
      onsubmit: (event) => {
        event.preventDefault();
        const ramp = until.value.trim() && { until: until.value };
        lab.ask("add_change", { entry: { at: at.value, ...ramp, [name.value]: value.value } });
      },
    },
    labelled("Move", name),
    labelled("to", value),
    labelled("from round", at),
    labelled("until round", until),
    h("button", {}, "Add"),
    button("Replay my changes", replay, {
      title: "Play your last run again from round 0, with its changes, up to where you stopped",
    }),
  );

  lab.on("scene", () => {
    // The likeliest come first.
    const live = lab.scene.controls
      .filter((spec) => spec.live)
      .sort((a, b) => a.minor - b.minor || a.ofNetwork - b.ofNetwork)
      .map((spec) => spec.name);
    setChoices(name, live, name.value);
  });

  lab.on("frame", () => lab.frame.round && setText(kept, ""));

  let listed;
  lab.on("plan", () => {
    const { schedule: entries, byHand, earlierMoves } = lab.plan;
    const moves = earlierMoves === 1 ? "move" : `${earlierMoves} moves`;
    const isKept = earlierMoves && !lab.frame.round;
    setText(kept, isKept ? `Replay still has your ${moves} from before the restart.` : "");
    const texts = entries.map((entry, index) => {
      const words = changesOf([entry]).map(inWords).join("; ");
      return index < entries.length - byHand ? words : `${words}, by hand`;
    });
    if (listed === JSON.stringify([texts, entries])) return;
    listed = JSON.stringify([texts, entries]);
    const rows = texts.map((text, index) => {
      const remove = () => lab.ask("remove_change", { entry: entries[index] });
      return h("li", {}, h("span", {}, text), iconButton("close", `Remove ${text}`, remove));
    });
    list.replaceChildren(...rows);
  });
  const warning = h("small", {}, "Changing a round that has been played restarts the run.");
  return h("div", { class: "abm-schedule" }, list, kept, form, warning);
}

function inWords({ at, until, name, value }) {
  const when = until > at ? `over ${count(at)}–${count(until)}` : `at round ${count(at)}`;
  // `brief` would write 20K, which the form does not read.
  return `${name} to ${Math.abs(value) >= 1e4 ? value : brief(value)} ${when}`;
}
