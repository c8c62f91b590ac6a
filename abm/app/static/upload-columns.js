// The part of the upload dialog that asks which columns hold the groups and the first opinions.

import { h, labelled, select, setChoices, setText, textField } from "./dom.js";
import { scaleText } from "./format.js";

export function columnChoices() {
  let picked = {}; // what she has picked here, which outlasts a new reading of the files
  let columns = [];
  const group = select("Groups from", [], (name) => (picked.group = name));
  const opinion = select("Opinions from", [], (name) => {
    picked = { ...picked, opinion: name, scale: undefined };
    showScale();
  });
  const scale = textField("Scale", { oninput: () => (picked.scale = scale.value) });
  const scaleRow = labelled("Scale", scale);
  const [hint, leftOut] = [h("small"), h("small", { class: "abm-problem" })];
  const element = h(
    "div",
    { class: "abm-columns", hidden: true },
    labelled("Groups from", group),
    labelled("Opinions from", opinion),
    scaleRow,
    hint,
    leftOut,
  );

  function showScale(typed) {
    const column = columns.find(([name]) => name === opinion.value);
    scaleRow.hidden = !column;
    scale.value = column ? (typed ?? scaleText(column)) : "";
    scale.placeholder = "0,1";
    if (column) setText(hint, "The scale is the lowest and the highest possible answer.");
    else if (columns.length) setText(hint, "In a model of opinions, they can start from a column.");
    else setText(hint, "With a column of numbers in a node table, opinions can start from that.");
  }

  /** Offer the columns of a preview. `chosen` has those of the network that is in use. */
  function show({ groups, columns: numeric = [], likeNumbers, chosen }) {
    element.hidden = !groups;
    if (!groups) return;
    const advice =
      `Opinions cannot come from “${likeNumbers.join("” or “")}”, since a model would read such ` +
      `a name as a number. Rename the column in your file, as in “wave ${likeNumbers[0]}”.`;
    setText(leftOut, likeNumbers.length ? advice : "");
    const wanted = { ...chosen, ...picked };
    columns = numeric;
    const opinions = [["", "chance"], ...columns.map(([name]) => name)];
    setChoices(group, groups, wanted.group);
    setChoices(opinion, opinions, wanted.opinion);
    showScale(wanted.scale);
  }

  return {
    element,
    show,
    forget: () => (picked = {}),
    read: () => ({ group: group.value, opinion: opinion.value, scale: scale.value }),
  };
}
