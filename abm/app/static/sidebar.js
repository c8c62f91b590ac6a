// The settings, sorted by whether they act on the running model or restart it.

import { control } from "./control.js";
import { button, h, icon, labelled, select, setChoices } from "./dom.js";
import { schedule } from "./schedule.js";
import { upload } from "./upload.js";

export function sidebar(lab) {
  const [live, restarting] = [h("div"), h("div")];
  let controls = [];
  let signature;

  // Controls are kept from run to run where they can be, and with them the keyboard's focus.
  lab.on("scene", () => {
    const { scene } = lab;
    const latest = JSON.stringify([scene.controls, scene.preset]);
    if (latest === signature) {
      // A click on the phase plane sets values that were folded away.
      const set = controls.filter((c) => c.rare && scene.values[c.name] !== c.default);
      for (const { element } of set) element.closest("details").open = true;
      return;
    }
    signature = latest;
    const focused = controls.find((c) => c.element.contains(document.activeElement))?.name;
    controls = scene.controls.map((spec) => {
      const key = spec.live && spec.name;
      const send = (value) => lab.ask("set", { values: { [spec.name]: value } }, { key });
      const rare = spec.minor && scene.values[spec.name] === spec.default;
      return { ...spec, ...control(spec, send), rare };
    });
    // The rule's own parameters come first among the live ones, and the network's among the others.
    fill(
      live,
      controls.filter((c) => c.live).sort((a, b) => a.ofNetwork - b.ofNetwork),
    );
    fill(
      restarting,
      controls.filter((c) => !c.live),
    );
    const again = controls.find((c) => c.name === focused);
    again?.element.querySelector("select, input").focus();
  });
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

function fill(parent, controls) {
  const elements = (rare) => controls.filter((c) => c.rare === rare).map((c) => c.element);
  const names = controls.filter((c) => c.rare).map((c) => c.name);
  const more = h("details", {}, h("summary", {}, `More: ${names.join(", ")}`), elements(true));
  parent.replaceChildren(...elements(false), ...(names.length ? [more] : []));
}

function choices(lab) {
  const { models, networks } = lab.catalogue;
  const choose = (command) => async (name) => {
    await lab.ask(command, { name });
    show();
  };
  const model = select("Model", Object.entries(models), choose("model"));
  const network = select("Network", [], choose("network"));
  const files = upload(lab);

  function show() {
    const { scene } = lab;
    const names = Object.keys(networks).map((name) => [name, name]);
    setChoices(network, scene.upload ? [...names, ["upload", scene.upload]] : names, scene.network);
    network.title = networks[scene.network] ?? "";
    model.value = scene.model;
  }
  lab.on("scene", show);
  return h(
    "section",
    { class: "abm-choices" },
    labelled("Model", model),
    h("div", {}, labelled("Network", network), button("Upload", files.open)),
    files.element,
  );
}
