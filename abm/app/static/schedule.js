// Changes planned for given rounds, as steps or ramps.

import { button, h, iconButton, labelled, select, setChoices, textField } from "./dom.js";
import { brief, count } from "./format.js";

/** A change for each parameter of each entry. */
export function changesOf(entries) {
  return entries.flatMap(({ at, until = at, every, ...values }) =>
    Object.entries(values).map(([name, value]) => ({ at, until, name, value })),
  );
}

export function schedule(lab) {
  const list = h("ul");
  const name = select("Scheduled parameter", []);
  const value = textField("Scheduled value", { required: true });
  const at = textField("From round", { required: true });
  const until = textField("Until round", { placeholder: "at once" });
  const send = (entries) => lab.ask("schedule", { entries });

  const form = h(
    "form",
    {
      onsubmit: (event) => {
        event.preventDefault();
        const ramp = until.value.trim() && { until: until.value };
        send([...lab.scene.schedule, { at: at.value, ...ramp, [name.value]: value.value }]);
      },
    },
    labelled("Move", name),
    labelled("to", value),
    labelled("from round", at),
    labelled("until round", until),
    h("button", {}, "Add"),
    button("Replay my changes", () => lab.ask("replay"), {
      title: "Restart, with the changes that you made by hand as the schedule",
    }),
  );

  lab.on("scene", () => {
    const { schedule: entries, controls } = lab.scene;
    // The likeliest come first.
    const live = controls
      .filter((spec) => spec.live)
      .sort((a, b) => a.minor - b.minor || a.ofNetwork - b.ofNetwork)
      .map((spec) => spec.name);
    setChoices(
      name,
      live.map((n) => [n, n]),
      live.find((n) => n === name.value),
    );
    const rows = entries.map((entry, index) => {
      const text = changesOf([entry]).map(inWords).join("; ");
      const remove = () => send(entries.toSpliced(index, 1));
      return h("li", {}, h("span", {}, text), iconButton("close", `Remove ${text}`, remove));
    });
    list.replaceChildren(...rows);
  });
  return h("div", { class: "abm-schedule" }, list, form);
}

function inWords({ at, until, name, value }) {
  const when = until > at ? `over ${count(at)}–${count(until)}` : `at round ${count(at)}`;
  return `${name} to ${brief(value)} ${when}`;
}
