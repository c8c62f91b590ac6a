// The dialog that takes a user's network files, asks what it must, and shows what was understood.

import { control } from "./control.js";
import { button, dialog, h, iconButton, setText } from "./dom.js";
import { columnChoices } from "./upload-columns.js";

const PIECE_BYTES = 4_000_000; // a web socket refuses much larger messages
const FORMATS =
  "An edge list or adjacency matrix as text or Excel, or GML, GraphML, GEXF, Pajek, UCINET DL " +
  "or Matrix Market";

export function upload(lab) {
  const { uploadBytes, uploadOptions } = lab.catalogue;
  const options = {};
  const controls = Object.fromEntries(
    uploadOptions.map((spec) => [spec.name, control(spec, answer)]),
  );
  const problem = h("p", { class: "abm-problem", role: "alert" });
  const rows = h("pre", { "aria-label": "The first rows" });
  const answers = h("div", { class: "abm-answers" });
  const fields = Object.values(controls).map(({ element }) => element);
  const reading = h("details", {}, h("summary", {}, "How to read it"), fields);
  const facts = h("dl");
  const columns = columnChoices();
  const use = button("Use this network", accept, { class: "abm-main", disabled: true });
  let work = Promise.resolve(); // so that the pieces of two files never mix

  async function ask(command, args, data) {
    const reply = await lab.ask(command, args, { quiet: true, data });
    if (reply.error) throw new Error(reply.error);
    return reply;
  }

  async function send(role, file) {
    await ask("receive", { role, name: "", offset: 0 });
    if (file?.size > uploadBytes) {
      throw new Error(`${file.name} holds more than ${uploadBytes / 1e6} MB, the page's limit`);
    }
    for (let offset = 0; file && offset < Math.max(1, file.size); offset += PIECE_BYTES) {
      const piece = await file.slice(offset, offset + PIECE_BYTES).arrayBuffer();
      await ask("receive", { role, name: file.name, offset }, piece);
    }
  }

  /** Read the files again, after `first`. Only the answer to the latest reading is shown. */
  function preview(first = () => {}) {
    use.disabled = true;
    const mine = work
      .then(first)
      .then(async () => (await ask("preview", { options })).preview)
      .catch((error) => ({ problem: error.message }))
      .then((reply) => mine === work && show(reply));
    work = mine;
  }

  function showQuestion(question) {
    setText(problem, question.problem ?? "");
    setText(rows, question.rows ?? "");
    answers.replaceChildren(...(question.answers ?? []).map(answerButton));
    // With no button to press, the way forward is among the options.
    if (question.problem && !answers.firstChild) reading.open = true;
  }

  function show(reply) {
    const { facts: pairs = [] } = reply;
    showQuestion(reply);
    facts.replaceChildren(...pairs.flatMap(([k, text]) => [h("dt", {}, k), h("dd", {}, text)]));
    columns.show(reply);
    use.disabled = !pairs.length;
  }

  function showOptions() {
    for (const spec of uploadOptions) {
      controls[spec.name].show(options[spec.name] ?? spec.default, false);
    }
  }

  function answer(values) {
    Object.assign(options, values);
    showOptions();
    preview();
  }

  /** A button for one way to read an ambiguous file. It fills in the options that this needs. */
  function answerButton([when, values]) {
    return button(when[0].toUpperCase() + when.slice(1), () => answer(values));
  }

  /** How one file was read must not decide how the next is, unless a link says so of that file. */
  function resetOptions(role, file) {
    const { file: linked, group, ...linkedOptions } = lab.scene.awaitedUpload;
    for (const { name } of uploadOptions) {
      if (name.startsWith("node_") !== (role === "nodes")) continue;
      delete options[name];
      const isLinked = file && (role === "nodes" || file.name === linked);
      if (isLinked && name in linkedOptions) options[name] = linkedOptions[name];
    }
    showOptions();
  }

  async function accept() {
    lab.tell();
    const args = { options, ...columns.read() };
    const { error, question } = await lab.ask("use_upload", args, { quiet: true });
    showQuestion(question ?? { problem: error });
    if (error || question) problem.scrollIntoView({ block: "nearest" });
    else element.close();
  }

  function picker(role, label, help) {
    const name = h("span");
    function take(file) {
      setText(name, file?.name ?? "No file");
      clear.hidden = !file;
      resetOptions(role, file);
      show({});
      preview(() => send(role, file));
    }
    const onchange = () => {
      if (input.files[0]) take(input.files[0]);
      input.value = ""; // or picking the same file again, once corrected, would not be a change
    };
    const input = h("input", { type: "file", hidden: true, "aria-label": label, onchange });
    const choose = button("Choose…", () => input.click(), { title: `Choose the ${label}` });
    const clear = iconButton("close", `Remove the ${label.toLowerCase()}`, () => take());
    setText(name, "No file");
    clear.hidden = true;
    const chosen = h("div", {}, input, choose, name, clear);
    return h("div", { class: "abm-file" }, h("b", {}, label), chosen, h("small", {}, help));
  }

  showOptions();
  const element = dialog(
    "Your own network",
    picker("edges", "Network file", `${FORMATS}, gzipped or not, up to ${uploadBytes / 1e6} MB.`),
    picker(
      "nodes",
      "Node table",
      "Optional: a row for each node, with its group, its first opinion, or its x and y.",
    ),
    problem,
    rows,
    answers,
    columns.element,
    facts,
    reading,
    h("footer", {}, use),
  );

  function open() {
    // She may have chosen other columns in the sidebar since.
    columns.forget();
    if (!use.disabled) preview();
    element.showModal();
  }
  return { element, open };
}
