// The top of the page: the scenario, the player's buttons, and the ways out.

import { button, h, icon, iconButton, labelled, setText, textField, toggleButton } from "./dom.js";
import { experiment } from "./experiment.js";
import { count } from "./format.js";
import { rangeInput } from "./slider.js";
import { presetTitle } from "./story.js";

export function toolbar(lab, wholePage) {
  const sweep = experiment(lab);
  return h(
    "header",
    { class: "abm-toolbar" },
    presets(lab),
    moreButton(),
    transport(lab),
    speed(lab),
    seed(lab),
    round(lab),
    h(
      "div",
      { class: "abm-cluster abm-extra" },
      button("Experiment", sweep.open),
      wholePage && copyLink(lab),
      downloads(lab),
    ),
    sweep.element,
  );
}

function presets(lab) {
  const { presets, models } = lab.catalogue;
  const groups = Object.entries(Object.groupBy(presets, ([, , model]) => model));
  const own = h("option", { value: "", disabled: true, hidden: true });
  const list = h(
    "select",
    { "aria-label": "Scenario", onchange: () => lab.ask("preset", { name: list.value }) },
    own,
    groups.map(([model, members]) =>
      h(
        "optgroup",
        { label: models[model] },
        members.map(([value, title]) => h("option", { value }, title)),
      ),
    ),
  );
  lab.on("plan", () => {
    const isChanged = lab.plan.changed.length > 0;
    setText(own, isChanged ? `${presetTitle(lab)} (changed)` : "Your own scenario");
    list.value = isChanged ? "" : (lab.scene.preset ?? "");
  });
  return h("div", { class: "abm-presets" }, list);
}

/** On a phone, what is needed less often is folded away behind this. */
function moreButton() {
  return toggleButton("More", { class: "abm-more", title: "Speed, seed, experiments and results" });
}

function transport(lab) {
  const play = button("", () => lab.play(!lab.playing), { class: "abm-main", title: "Space" });
  const step = button([icon("step"), "Step"], () => lab.step());
  const title = "Back to round 0, with the same seed (R)";
  const reset = button([icon("reset"), "Reset"], () => lab.reset(), { title });
  lab.on("transport", () => {
    const label = lab.playing ? "Pause" : "Play";
    if (play.textContent !== label) play.replaceChildren(icon(label.toLowerCase()), label);
    step.title = `${count(lab.stepRounds)} round${lab.stepRounds > 1 ? "s" : ""} on (S)`;
  });
  return h("div", { class: "abm-cluster abm-transport" }, play, step, reset);
}

function speed(lab) {
  const [low, high] = lab.catalogue.speeds;
  const stops = [];
  for (let power = low; power <= high; power *= 10) stops.push(power, 2 * power, 5 * power);
  const attributes = { "aria-label": "Speed", max: stops.indexOf(high) };
  const slider = rangeInput(attributes, () => lab.setSpeed(stops[slider.value]));
  const shown = h("span");
  lab.on("transport", () => {
    slider.value = stops.findIndex((stop) => stop >= lab.speed);
    slider.setAttribute("aria-valuetext", `${lab.speed} rounds a second`);
    setText(shown, `${count(lab.speed)} rounds/s`);
  });
  return h(
    "div",
    { class: "abm-speed abm-extra" },
    h("div", {}, h("span", {}, "Speed"), shown),
    slider,
  );
}

function seed(lab) {
  let isTyping = false;
  const show = () => isTyping || (field.value = lab.scene.seed);
  const send = (value) => {
    isTyping = false;
    lab.ask("seed", { value }).then(show);
  };
  const field = textField("Seed", {
    inputmode: "numeric",
    oninput: () => (isTyping = true),
    onblur: () => (isTyping = false),
    onchange: () => send(field.value),
  });
  const draw = () => send(String(Math.floor(Math.random() * 1e6)));
  lab.on("scene", show);
  const fresh = iconButton("dice", "Another seed", draw);
  return h("div", { class: "abm-seed abm-extra" }, labelled("Seed", field), fresh);
}

function round(lab) {
  const value = h("b", { "data-round": "" });
  lab.on("frame", () => setText(value, count(lab.frame.round)));
  const title = "A round is as many meetings as there are agents";
  return h("div", { class: "abm-round", title }, "Round ", value);
}

const LACKING = {
  file: "A link cannot carry your network. This one holds the settings, and asks for the file.",
  moves:
    "Your moves are too many for a link. This one holds the settings as they now stand, and " +
    "“Python for this run” repeats the run.",
};

function copyLink(lab) {
  const element = button("Copy link", async () => {
    await lab.commandsAnswered(); // the last step of a drag belongs in the link
    try {
      await navigator.clipboard.writeText(lab.address);
    } catch {
      return lab.tell("The browser would not copy; the link is in its address bar.");
    }
    const lacks = lab.plan.linkLacks.map((what) => LACKING[what]).join(" ");
    if (lacks) return lab.tell(lacks, { notice: true });
    setText(element, "Copied");
    setTimeout(() => setText(element, "Copy link"), 1500);
  });
  element.classList.add("abm-copy");
  return element;
}

function downloads(lab) {
  const fetched = (name) => () => lab.download(name);
  const items = [
    button("History (CSV)", fetched("history.csv")),
    button("Agents (CSV)", fetched("agents.csv")),
    button("Network (GEXF)", fetched("network.gexf")),
    button("Figure (PNG)", () => lab.emit("photograph")),
    button("Python for this run", async () => {
      const needsFiles = lab.scene.network === "upload" && lab.scene.hasFiles;
      if (!(await lab.download("run.py")) || !needsFiles) return;
      const advice = `Keep run.py in one folder with ${lab.scene.upload} and any node table.`;
      lab.tell(advice, { notice: true });
    }),
  ];
  const menu = h(
    "details",
    {
      class: "abm-menu",
      onkeydown: (event) => event.key === "Escape" && (menu.open = false),
      onfocusout: (event) => menu.contains(event.relatedTarget) || (menu.open = false),
    },
    h("summary", {}, icon("download"), "Download"),
    // Safari gives a clicked button no focus, so the list itself takes it.
    h("div", { tabindex: -1, onclick: () => (menu.open = false) }, items),
  );
  return menu;
}
