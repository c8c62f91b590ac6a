// What a reload opens: the address, and any edits that never reached the server.

const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">' +
    '<circle cx="6" cy="6" r="6" fill="#0072B2"/><circle cx="12" cy="12" r="4" fill="#D55E00"/></svg>',
)}`;
const EDITS = "preset model agent_class network seed set add_change remove_change".split(" ");
const STORED = "abm-unanswered";

/** Browsers limit how often the address may change, so it waits for a slider to rest. */
export function keepInAddress(lab) {
  // A browser fetches the tab's icon anew with each address, unless the icon is in the page.
  for (const link of document.querySelectorAll("link[rel*=icon]")) link.href = ICON;
  // A link that opened only in part stays until something is changed. It can then be tried again,
  // as after a restart with the plugin that it needs.
  let partlyOpened;
  lab.on("plan", ({ catalogue, error, notice }) => {
    if (catalogue && (error || notice)) partlyOpened = lab.plan.link;
    if (partlyOpened !== lab.plan.link) partlyOpened = undefined;
  });
  let timer;
  lab.on("transport", () => {
    clearTimeout(timer);
    if (!lab.plan || partlyOpened) return;
    timer = setTimeout(() => history.replaceState(null, "", lab.address), 200);
  });
}

/** Make the edits that were waiting when this address was left, and do the same next time. */
export function keepUnansweredEdits(lab) {
  addEventListener(
    "pagehide",
    () => {
      const edits = lab.unanswered.filter(([command]) => EDITS.includes(command));
      if (edits.length) sessionStorage.setItem(STORED, JSON.stringify([location.search, edits]));
    },
    { signal: lab.closed },
  );
  const [query, edits] = JSON.parse(sessionStorage.getItem(STORED)) ?? [];
  sessionStorage.removeItem(STORED);
  if (query !== location.search) return;
  // They are quiet so that what was said of the link stays, unless one of them is refused.
  for (const [command, args] of edits) {
    lab.ask(command, args, { quiet: true }).then(({ error }) => error && lab.tell(error));
  }
}
