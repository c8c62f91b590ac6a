// The settings, sorted by whether they act on the running model or restart it.

import { control, shapeOf } from "./control.js";
import { button, h, icon, labelled, select, setChoices } from "./dom.js";
import { schedule } from "./schedule.js";
import { upload } from "./upload.js";

export function sidebar(lab) {
  const [live, restarting] = [h("div"), h("div")];
  let controls = [];
  let layout;

  // A restart updates the controls in place, so that typing, a drag or a held key goes on.
  lab.on("scene", () => {
    const { scene } = lab;
    const shapes = scene.controls.map((spec) => [spec.name, shapeOf(spec)]);
    const latest = JSON.stringify([shapes, scene.model, scene.preset]);
    if (latest !== layout) build();
    layout = latest;
    scene.controls.forEach((spec, k) => controls[k].update(spec));
    // A click on the phase plane, or a column of opinions, sets values that were folded away.
    const set = controls.filter((c) => c.folded && scene.values[c.name] !== c.default);
    for (const { element } of set) element.closest("details").open = true;
  });

  function build() {
    const { scene } = lab;
    const focused = controls.find((c) => c.element.contains(document.activeElement))?.name;
    controls = scene.controls.map((spec) => {
      const { name } = spec;
      const send = (values, gesture, stops) => {
        const slid = stops && { name, stops };
        return lab.ask("set", { values, gesture, slid }, { key: name });
      };
      const folded = spec.minor && scene.values[spec.name] === spec.default;
      return { ...spec, ...control(spec, send), folded };
    });
    // The rule's own parameters come first among the live ones, and the network's among the others.
    const acting = controls.filter((c) => c.live).sort((a, b) => a.ofNetwork - b.ofNetwork);
    live.replaceChildren(...withMinorFolded(acting));
    restarting.replaceChildren(...withMinorFolded(controls.filter((c) => !c.live)));
    const again = controls.find((c) => c.name === focused);
    again?.element.querySelector("select, input").focus();
  }

  lab.on("frame", () => {
    const values = { ...lab.scene.values, ...lab.frame.live };
    for (const { name, show } of controls) show(values[name], lab.frame.locked.includes(name));
  });

  return h(
    "aside",
    { "aria-label": "Settings" },
    choices(lab),
    section("abm-live", "live", "Acts on the running model", live),
    section("abm-restarts", "reset", "Restarts the run", restarting),
    section("abm-restarts", "step", "Schedule", schedule(lab)),
  );
}

function section(kind, symbol, title, body) {
  return h("section", { class: kind }, h("h2", {}, icon(symbol), title), body);
}

function withMinorFolded(controls) {
  const elements = (folded) => controls.filter((c) => c.folded === folded).map((c) => c.element);
  const names = controls.filter((c) => c.folded).map((c) => c.name);
  const more = h("details", {}, h("summary", {}, `More: ${names.join(", ")}`), elements(true));
  return names.length ? [...elements(false), more] : elements(false);
}

function choices(lab) {
  const { models, networks } = lab.catalogue;
  const choose = (command) => async (name) => {
    await lab.ask(command, { name });
    show();
  };
  const model = select("Model", Object.entries(models), choose("model"));
  const network = select("Network", [], choose("network"));
  const agents = select("Agents", [], choose("agent_class"));
  const agentsRow = labelled("Agents", agents);
  const files = upload(lab);

  function show() {
    const { scene } = lab;
    const names = Object.keys(networks);
    if (scene.hasOwnNetwork) names.unshift(["own", "the model’s own"]);
    setChoices(agents, scene.agentClasses, scene.agentClass);
    agentsRow.hidden = scene.agentClasses.length < 2;
    setChoices(network, scene.upload ? [...names, ["upload", scene.upload]] : names, scene.network);
    network.title = networks[scene.network] ?? "";
    model.value = scene.model;
  }
  lab.on("scene", show);
  return h(
    "section",
    { class: "abm-choices" },
    labelled("Model", model),
    agentsRow,
    h("div", {}, labelled("Network", network), button("Upload", files.open)),
    files.element,
  );
}
