// The agents on their network, with the details of the one under the pointer.

import { INK } from "../colours.js";
import { h } from "../dom.js";
import { drawAgents } from "../dots.js";
import { count } from "../format.js";
import { legend } from "../legend.js";
import { agentKeys } from "./common.js";

const REACH = 14; // pixels from the pointer
const ARROWS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

export function network(lab) {
  const { fields, groups } = lab.scene;
  const choose = (value) => lab.ask("choose", { panel: "network", value });
  const tip = h("div", { class: "abm-tip", role: "status", hidden: true });
  let shown; // the chart on the page, as opposed to one for a picture

  function draw(chart) {
    const { scene, frame } = lab;
    chart.backdrop([scene, frame.field, String(frame.span)], (back) => {
      legend(back, agentKeys(lab));
      back.text(caption(scene), back.width / 2, back.box.bottom - 0.4 * back.em);
      back.box.top += 0.3 * back.em;
      back.box.bottom -= 1.5 * back.em;
      drawEdges(back, scene, placed(back, scene));
    });
    const { xs, ys, radius } = placed(chart, scene);
    drawAgents(chart, lab, xs, ys, radius);
    if (chart === shown) showAgent(chart, tip, frame.agent, { xs, ys, radius });
  }

  function attach(chart) {
    const { canvas } = (shown = chart);
    canvas.after(tip);
    canvas.tabIndex = 0;
    canvas.setAttribute("aria-description", "The arrow keys go from agent to agent.");
    canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
      lab.inspect(nearest(placed(chart, lab.scene), offsetX, offsetY));
    });
    canvas.addEventListener("keydown", (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      const { n } = lab.scene;
      lab.inspect(lab.frame.agent ? (lab.frame.agent.index + ARROWS[event.key] + n) % n : 0);
    });
    for (const away of ["pointerleave", "blur"])
      canvas.addEventListener(away, () => lab.inspect(null));
  }

  return {
    title: groups ? "Who speaks" : "The agents",
    weight: groups ? 1.2 : 1,
    choice: fields.length > 1 && {
      label: "Colour by",
      values: fields,
      value: lab.frame.field,
      choose,
    },
    draw,
    attach,
  };
}

function caption({ n, ties, edges, byOpinion, blocks }) {
  if (byOpinion) return `${count(n)} agents, left to right by first opinion`;
  if (blocks) return `${count(n)} agents, tied by their groups’ weights`;
  const drawn = edges.length / 2;
  const note = drawn === ties ? "" : ` (${drawn ? count(drawn) : "not"} drawn)`;
  return `${count(n)} agents, ${count(ties)} ties${note}`;
}

/** Where the agents are on this chart, and how large they can be. */
function placed(chart, { places, n, blocks }) {
  return chart.memo("places", [chart.box], () => {
    const { left, right, top, bottom } = chart.box;
    let [wide, tall] = [0.05, 0.05];
    for (let i = 0; i < n; i++) {
      wide = Math.max(wide, Math.abs(places[2 * i]));
      tall = Math.max(tall, Math.abs(places[2 * i + 1]));
    }
    const fit = (margin) =>
      Math.min((right - left - margin) / wide, (bottom - top - margin) / tall) / 2;
    const spacing = fit(0) * Math.sqrt((wide * tall) / n);
    // Dots of a pixel or two touch, or the gaps between them would shimmer.
    const radius = Math.min(
      0.6 * chart.em,
      Math.max(0.7, blocks ? 0.7 * spacing + Math.min(0.4, 0.6 / spacing) : 0.5 * spacing),
    );
    const zoom = fit(2 * radius + 6);
    const axis = (k, centre, sign) =>
      Float32Array.from({ length: n }, (_, i) => centre + sign * zoom * places[2 * i + k]);
    return { xs: axis(0, (left + right) / 2, 1), ys: axis(1, (top + bottom) / 2, -1), radius };
  });
}

function drawEdges(chart, { edges }, { xs, ys }) {
  const { ctx } = chart;
  const opacity = Math.min(0.35, Math.max(0.04, 5 / Math.sqrt(edges.length)));
  Object.assign(ctx, { strokeStyle: `rgb(70 85 100 / ${opacity})`, lineWidth: 1 / chart.ratio });
  for (let k = 0; k < edges.length; k += 2) {
    ctx.beginPath(); // one by one, so that they darken where they crowd
    ctx.moveTo(xs[edges[k]], ys[edges[k]]);
    ctx.lineTo(xs[edges[k + 1]], ys[edges[k + 1]]);
    ctx.stroke();
  }
}

function nearest({ xs, ys }, x, y) {
  let [found, least] = [null, REACH ** 2];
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
  const facts = agent.facts.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  tip.replaceChildren(h("b", {}, `Node ${agent.label}`), h("dl", {}, facts));
  // It keeps to the corner farthest from the agent, where it is neither cut off nor in the way.
  const near = (isFar) => (isFar ? "6px" : "auto");
  const [east, south] = [x > chart.width / 2, y > chart.height / 2];
  tip.style.inset = [near(south), near(!east), near(!south), near(east)].join(" ");
}
