// The dialog that sweeps one or two parameters around the present settings.

import {
  button,
  dialog,
  h,
  labelled,
  save,
  select,
  setChoices,
  setText,
  textField,
} from "./dom.js";
import { count } from "./format.js";

export function experiment(lab) {
  const axes = [axis(lab, "first"), axis(lab, "second")];
  const replicates = textField("Replicates", { value: 5 });
  const rounds = textField("Rounds");
  const start = h("button", { class: "abm-main" }, "Run");
  const cancel = button("Cancel", () => lab.ask("cancel_sweep"), { disabled: true });
  const progress = h("progress", { value: 0, "aria-label": "Progress" });
  const status = h("span", { role: "status" });
  const problem = h("p", { class: "abm-problem", role: "alert" });
  const outcome = result(lab, problem);
  let awaited = false;

  async function run(event) {
    event.preventDefault();
    const chosen = axes.map(({ read }) => read()).filter(({ name }) => name);
    const design = { axes: chosen, replicates: replicates.value, rounds: rounds.value };
    const { error } = await lab.ask("sweep", design, { quiet: true });
    setText(problem, error ?? "");
    if (error) return;
    outcome.show([]);
    awaited = true;
    lab.refresh();
  }

  lab.on("experiment", ({ running, done, total, measures = [], problem: fault }) => {
    if (!awaited) return;
    Object.assign(progress, { max: total, value: done });
    [start.disabled, cancel.disabled] = [running, !running];
    const ending = running || done === total || fault ? "" : ", cancelled";
    setText(status, `${count(done)} of ${count(total)} runs${ending}`);
    if (running) return;
    awaited = false;
    setText(problem, fault ?? "");
    outcome.show(measures);
  });

  const element = dialog(
    "Experiment",
    h("p", {}, "Runs the present settings many times over, and shows how the runs end."),
    h(
      "form",
      { class: "abm-design", onsubmit: run },
      axes.map((each) => each.element),
      h("div", {}, labelled("Replicates", replicates), labelled("Rounds", rounds)),
      h("div", { class: "abm-running" }, start, cancel, progress, status),
    ),
    problem,
    outcome.element,
  );
  element.classList.add("abm-experiment");

  let filledFor;
  function open() {
    const { model, network, preset, horizon, schedule } = lab.scene;
    if (filledFor !== String([model, network, preset])) {
      filledFor = String([model, network, preset]);
      axes.forEach(({ fill }) => fill());
      if (!awaited) {
        outcome.show([]); // it was of another scenario
        progress.value = 0;
        for (const line of [status, problem]) setText(line, "");
      }
      rounds.value = Math.max(Math.ceil(horizon), ...schedule.map(({ at, until }) => until ?? at));
    }
    element.showModal();
  }
  return { element, open };
}

/** The fields for one swept parameter. The second may be left out. */
function axis(lab, which) {
  const numeric = () => lab.scene.controls.filter(({ range }) => range);
  const name = select(`The ${which} parameter`, [], suggest);
  const [start, stop, num] = ["from", "to", "values"].map((word) => textField(`${which} ${word}`));

  function suggest() {
    const spec = numeric().find((each) => each.name === name.value);
    [start.value, stop.value, num.value] = spec ? [...spec.range, 11] : ["", "", ""];
    for (const field of [start, stop, num]) field.disabled = !spec;
  }

  function fill() {
    const names = numeric().map((spec) => [spec.name, spec.name]);
    const likely = numeric().find((spec) => spec.live && !spec.ofNetwork && !spec.minor);
    if (which === "first") setChoices(name, names, likely?.name);
    else setChoices(name, [["", "nothing else"], ...names]);
    suggest();
  }

  const fields = [labelled("from", start), labelled("to", stop), labelled("values", num)];
  return {
    element: h("div", {}, labelled(which === "first" ? "Vary" : "and", name), fields),
    fill,
    read: () => ({ name: name.value, start: start.value, stop: stop.value, num: num.value }),
  };
}

/** The plot of a chosen measure, and the downloads. */
function result(lab, problem) {
  const measure = select("Plotted measure", [], plot);
  const picture = h("img");
  let png;

  async function plot() {
    const { file, error } = await lab.ask(
      "plot_sweep",
      { measure: measure.value },
      { quiet: true },
    );
    if (error) setText(problem, error);
    picture.hidden = !file;
    if (!file) return;
    URL.revokeObjectURL(picture.src);
    picture.src = URL.createObjectURL(new Blob([(png = file)], { type: "image/png" }));
    picture.alt = `${measure.value} at the end of the runs, by the varied parameters`;
  }

  const buttons = [
    button("Runs (CSV)", () => lab.download("experiment.csv")),
    button("Plot (PNG)", () => save("experiment.png", png)),
  ];
  const footer = h("footer", {}, labelled("Measure", measure), buttons);
  const element = h("div", { class: "abm-outcome", hidden: true }, picture, footer);

  function show(measures) {
    element.hidden = !measures.length;
    picture.hidden = true;
    const kept = [measure.value, "voice_share1", "voice_share_high", "clusters"];
    setChoices(
      measure,
      measures.map((name) => [name, name]),
      kept.find((n) => measures.includes(n)),
    );
    if (measures.length) plot();
  }
  return { element, show };
}
