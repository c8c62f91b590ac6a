// What the charts call the groups. Python decides the names.

const shortened = (text) => (text.length > 14 ? `${text.slice(0, 13)}…` : text);

/** Put the groups' own names, if they have any, in the place of "group 1" and "Group 2". */
export function withGroupNames(lab, text) {
  return text.replace(/\b[Gg]roup (\d+)\b/g, (numbered, number) => {
    const name = lab.scene.groups.names[number - 1];
    return name === numbered.toLowerCase() ? numbered : shortened(name);
  });
}
