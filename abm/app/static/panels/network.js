// The agents on their network, with the details of the one that is pointed at or tapped.

import { INK } from "../colours.js";
import { h } from "../dom.js";
import { drawAgents } from "../dots.js";
import { count } from "../format.js";
import { legend } from "../legend.js";
import { agentKeys } from "./common.js";

const REACH = { mouse: 14, finger: 28 }; // pixels
const ARROWS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

export function network(lab, spec) {
  const tip = h("div", { class: "abm-tip", role: "status", hidden: true });
  let shown; // the chart on the page, as opposed to one for a picture

  function draw(chart) {
    const keys = agentKeys(lab, spec);
    const words = caption(lab);
    chart.backdrop([JSON.stringify(keys), words], (back) => {
      legend(back, keys);
      back.text(words, back.width / 2, back.box.bottom - 0.4 * back.em);
      back.box.top += 0.3 * back.em;
      back.box.bottom -= 1.5 * back.em;
    });
    const dots = placed(chart, lab);
    drawAgents(chart, lab, spec, dots, lab.drawing.ties);
    if (chart === shown) showAgent(chart, tip, lab.frame.agent, dots);
  }

  function attach(chart) {
    const { canvas } = (shown = chart);
    const on = (name, listener) => canvas.addEventListener(name, listener);
    const pick = ({ offsetX, offsetY }, reach) =>
      lab.inspect(nearest(placed(chart, lab), offsetX, offsetY, reach));
    canvas.after(tip);
    canvas.tabIndex = 0;
    canvas.setAttribute("aria-description", "The arrow keys go from agent to agent.");
    // A finger leaves as soon as it has tapped, so its agent stays until the next tap.
    const isMouse = (event) => event.pointerType === "mouse";
    on("pointermove", (event) => isMouse(event) && pick(event, REACH.mouse));
    on("pointerleave", (event) => isMouse(event) && lab.inspect(null));
    on("pointerup", (event) => isMouse(event) || pick(event, REACH.finger));
    on("blur", () => lab.inspect(null));
    on("keydown", (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      const { n } = lab.scene;
      lab.inspect(lab.frame.agent ? (lab.frame.agent.index + ARROWS[event.key] + n) % n : 0);
    });
  }

  return { title: "The agents", draw, attach };
}

function caption({ scene: { n, sortedBy, blocks }, drawing }) {
  if (sortedBy) return `${count(n)} agents, left to right by first ${sortedBy}`;
  if (blocks === 1) return `${count(n)} agents, everyone tied to everyone`;
  // Two blocks may have no weight between them.
  if (blocks) return `${count(n)} agents in ${blocks} blocks (ties not drawn)`;
  const [drawn, ties] = [drawing.ties.length / 2, drawing.tieCount];
  const note = drawn === ties ? "" : ` (${drawn ? count(drawn) : "not"} drawn)`;
  return `${count(n)} agents, ${count(ties)} ties${note}`;
}

/** Where the agents are on this chart, and how large they can be. */
function placed(chart, { scene: { n, blocks }, drawing }) {
  return chart.memo("places", [chart.box, drawing], () => {
    const { left, right, top, bottom } = chart.box;
    const { places, box } = drawing;
    const [wide, tall] = box.map(([low, high]) => Math.max(0.05, (high - low) / 2));
    const fit = (margin) =>
      Math.min((right - left - margin) / wide, (bottom - top - margin) / tall) / 2;
    const spacing = fit(0) * Math.sqrt((wide * tall) / n);
    // Dots of a pixel or two touch, or the gaps between them would shimmer.
    const ideal = blocks ? 0.7 * spacing + Math.min(0.4, 0.6 / spacing) : 0.5 * spacing;
    // In steps, since each new size has to be prepared, and the zoom changes while ties move.
    const radius = Math.round(10 * Math.min(0.6 * chart.em, Math.max(0.7, ideal))) / 10;
    const zoom = fit(2 * radius + 6);
    const axis = (k, centre, sign) => {
      const [middle, along] = [(box[k][0] + box[k][1]) / 2, new Float32Array(n)];
      for (let i = 0; i < n; i++) along[i] = centre + sign * zoom * (places[2 * i + k] - middle);
      return along;
    };
    return { xs: axis(0, (left + right) / 2, 1), ys: axis(1, (top + bottom) / 2, -1), radius };
  });
}

function nearest({ xs, ys }, x, y, reach) {
  let [found, least] = [null, reach ** 2];
  for (let i = 0; i < xs.length; i++) {
    const distance = (xs[i] - x) ** 2 + (ys[i] - y) ** 2;
    if (distance < least) [found, least] = [i, distance];
  }
  return found;
}

function showAgent(chart, tip, agent, { xs, ys, radius }) {
  tip.toggleAttribute("hidden", !agent);
  if (!agent) return;
  const [x, y] = [xs[agent.index], ys[agent.index]];
  chart.ctx.beginPath();
  chart.ctx.arc(x, y, radius + 3, 0, 2 * Math.PI);
  chart.stroke(INK, 2);
  const facts = agent.facts.map(([name, value]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, value)),
  );
  tip.replaceChildren(h("b", {}, `Node ${agent.label}`), h("dl", {}, facts));
  // Many facts flow into rows across the whole chart, since one column of them would not fit.
  tip.classList.toggle("abm-dense", (facts.length + 3) * 1.5 * chart.em > chart.height);
  // It keeps to the corner farthest from the agent, where it is neither cut off nor in the way.
  const near = (isFar) => (isFar ? "6px" : "auto");
  const [east, south] = [x > chart.width / 2, y > chart.height / 2];
  tip.style.inset = [near(south), near(!east), near(!south), near(east)].join(" ");
}
