// The functions that draw panels, by the kinds and charts of abm/engine/display/panels.py.
//
// Each takes the lab, the panel's spec, and a function that gives its own part of the present
// frame. It returns a default `title` and `draw(chart)`. It may add a `hint` for the heading, and
// `attach(chart)` to listen to the canvas.

import { h } from "../dom.js";
import { bifurcation } from "./bifurcation.js";
import { histogram } from "./histogram.js";
import { influence } from "./influence.js";
import { network } from "./network.js";
import { phase } from "./phase.js";
import { regimes } from "./regimes.js";
import { scatter } from "./scatter.js";
import { series } from "./series.js";
import { voice } from "./voice.js";

/** In place of a panel whose declaration is at fault. */
const problem = (lab, spec) => ({
  draw() {},
  attach: ({ canvas }) =>
    canvas.after(h("p", { class: "abm-problem", role: "alert" }, spec.problem)),
});

export const PANELS = {
  bifurcation,
  histogram,
  influence,
  network,
  phase,
  problem,
  regimes,
  scatter,
  series,
  voice,
};
