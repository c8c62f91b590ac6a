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

  /** Restart with a changed schedule, of which the moves made by hand become a part. */
  async function edit(changed) {
    await lab.commandsAnswered();
    lab.ask("schedule", { entries: changed(lab.plan.schedule) });
  }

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
        edit((entries) => [...entries, { at: at.value, ...ramp, [name.value]: value.value }]);
      },
    },
    labelled("Move", name),
    labelled("to", value),
    labelled("from round", at),
    labelled("until round", until),
    h("button", {}, "Add"),
    button("Replay my changes", replay, {
      title: "Play again from round 0 with the changes that you made, up to where you stopped",
    }),
  );

  lab.on("scene", () => {
    // The likeliest come first.
    const live = lab.scene.controls
      .filter((spec) => spec.live)
      .sort((a, b) => a.minor - b.minor || a.ofNetwork - b.ofNetwork)
      .map((spec) => spec.name);
    setChoices(
      name,
      live.map((n) => [n, n]),
      live.find((n) => n === name.value),
    );
  });

  let listed;
  lab.on("plan", () => {
    const { schedule: entries, byHand, earlierMoves } = lab.plan;
    const moves = earlierMoves === 1 ? "move" : `${earlierMoves} moves`;
    setText(kept, earlierMoves ? `Replay still has your ${moves} from before the restart.` : "");
    const texts = entries.map((entry, index) => {
      const words = changesOf([entry]).map(inWords).join("; ");
      return index < entries.length - byHand ? words : `${words}, by hand`;
    });
    if (listed === JSON.stringify(texts)) return;
    listed = JSON.stringify(texts);
    const rows = texts.map((text, index) => {
      const remove = () => edit((all) => all.toSpliced(index, 1));
      return h("li", {}, h("span", {}, text), iconButton("close", `Remove ${text}`, remove));
    });
    list.replaceChildren(...rows);
  });
  return h("div", { class: "abm-schedule" }, list, kept, form);
}

function inWords({ at, until, name, value }) {
  const when = until > at ? `over ${count(at)}–${count(until)}` : `at round ${count(at)}`;
  return `${name} to ${brief(value)} ${when}`;
}
