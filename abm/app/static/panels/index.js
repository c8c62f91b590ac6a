// The panels, by the names that view.py gives them.

import { bifurcation } from "./bifurcation.js";
import { density } from "./density.js";
import { histogram } from "./histogram.js";
import { influence } from "./influence.js";
import { network } from "./network.js";
import { phase } from "./phase.js";
import { regimes } from "./regimes.js";
import { expression, measures, values, voiced } from "./series.js";
import { uncertainty } from "./uncertainty.js";
import { voice } from "./voice.js";

export const PANELS = {
  bifurcation,
  density,
  expression,
  histogram,
  influence,
  measures,
  network,
  phase,
  regimes,
  uncertainty,
  values,
  voice,
  voiced,
};
