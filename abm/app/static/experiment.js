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
import { changesOf } from "./schedule.js";

export function experiment(lab) {
  const showProblem = (text) => setText(problem, text ?? "");
  const axes = [axis(lab, "first", showProblem), axis(lab, "second", showProblem)];
  const replicates = textField("Replicates", { value: 5 });
  const rounds = textField("Rounds");
  const start = h("button", { class: "abm-main" }, "Run");
  const cancel = button("Cancel", () => lab.ask("cancel_sweep"), { disabled: true });
  const progress = h("progress", { value: 0, "aria-label": "Progress" });
  const status = h("span", { role: "status" });
  const problem = h("p", { class: "abm-problem", role: "alert" });
  const outdated = h("p", { class: "abm-outdated", role: "status", hidden: true });
  const outcome = result(lab, problem);
  let awaited = false;

  async function run(event) {
    event.preventDefault();
    await Promise.all(axes.map(({ suggested }) => suggested()));
    const chosen = axes.map(({ read }) => read()).filter(({ name }) => name);
    const design = { axes: chosen, replicates: replicates.value, rounds: rounds.value };
    const { error } = await lab.ask("sweep", design, { quiet: true });
    showProblem(error);
    if (error) return;
    outcome.markOutdated(true); // they stay until there are new ones
    awaited = true;
    lab.refresh();
  }

  lab.on("experiment", (news) => {
    const { running, done, total, measures, problem: fault } = news;
    if (!awaited) return;
    Object.assign(progress, { max: total, value: done });
    [start.disabled, cancel.disabled] = [running, !running];
    const ending = running || done === total || fault ? "" : ", cancelled";
    setText(status, `${count(done)} of ${count(total)} runs${ending}`);
    if (running) return;
    awaited = false;
    showProblem(fault);
    outcome.show(measures, news.reached);
    if (!news.areEarlier) showChanges([]);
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
    outdated,
    outcome.element,
  );
  element.classList.add("abm-experiment");

  /** Results stay when the settings change, since they may have taken long, but are marked. */
  function showChanges(names) {
    outdated.hidden = !names.length;
    const since = `Since then you changed: ${names.join(", ")}.`;
    setText(outdated, `These results are of earlier settings. ${since} Run it again.`);
    outcome.markOutdated(names.length > 0);
  }

  let filledFor;
  async function open() {
    const { changed = [] } = await lab.ask("compare_sweep", {}, { quiet: true });
    showChanges(changed);
    const { model, network, preset, horizon } = lab.scene;
    if (filledFor !== String([model, network, preset])) {
      filledFor = String([model, network, preset]);
      axes.forEach(({ fill }) => fill());
      const planned = lab.plan.schedule.slice(0, lab.plan.schedule.length - lab.plan.byHand);
      rounds.value = Math.max(Math.ceil(horizon), ...changesOf(planned).map(({ until }) => until));
    } else axes.forEach(({ refresh }) => refresh());
    element.showModal();
  }
  return { element, open };
}

/** The fields for one swept parameter. The second may be left out. */
function axis(lab, which, showProblem) {
  const numeric = () => lab.scene.controls.filter(({ range }) => range);
  const name = select(`The ${which} parameter`, [], suggest);
  const [start, stop, num] = ["from", "to", "values"].map((word) => textField(`${which} ${word}`));

  const typed = new Set();
  for (const field of [start, stop]) field.addEventListener("input", () => typed.add(field));
  let request;

  function suggest() {
    typed.clear();
    [start.value, stop.value, num.value] = ["", "", name.value && 11];
    for (const field of [start, stop, num]) field.disabled = !name.value;
    refresh();
  }

  /** Python finds the range that the present settings allow. An end that she typed stays. */
  function refresh() {
    const asked = name.value;
    if (!asked) return;
    request = lab.ask("suggest_range", { name: asked }, { quiet: true }).then((reply) => {
      if (name.value !== asked) return;
      showProblem(reply.error);
      [start, stop].forEach((field, k) => {
        if (!typed.has(field)) field.value = reply.range?.[k] ?? "";
      });
    });
  }

  function fill() {
    const names = numeric().map((spec) => spec.name);
    const likely = numeric().find((spec) => spec.live && !spec.ofNetwork && !spec.minor);
    if (which === "first") setChoices(name, names, likely?.name);
    else setChoices(name, [["", "nothing else"], ...names]);
    suggest();
  }

  const fields = [labelled("from", start), labelled("to", stop), labelled("values", num)];
  return {
    element: h("div", {}, labelled(which === "first" ? "Vary" : "and", name), fields),
    fill,
    refresh,
    suggested: () => request,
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
    button("", () => lab.download("experiment.csv")),
    button("", () => save("experiment.png", png)),
  ];
  const footer = h("footer", {}, labelled("Measure", measure), buttons);
  const reach = h("p", { role: "status" });
  const element = h("div", { class: "abm-outcome", hidden: true }, reach, picture, footer);

  function show(measures, reached) {
    setText(reach, reached);
    element.hidden = !measures.length;
    picture.hidden = true;
    const kept = [measure.value, "voice_share1", "voice_share_high", "clusters"];
    const first = kept.find((name) => measures.includes(name));
    setChoices(measure, measures, first);
    if (measures.length) plot();
  }

  function markOutdated(isOutdated) {
    element.classList.toggle("abm-faded", isOutdated);
    const labels = isOutdated ? ["Earlier runs", "Earlier plot"] : ["Runs", "Plot"];
    setText(buttons[0], `${labels[0]} (CSV)`);
    setText(buttons[1], `${labels[1]} (PNG)`);
  }
  return { element, show, markOutdated };
}
