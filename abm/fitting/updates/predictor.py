"""A rule's prediction for each trial, which comes from the agents' own code."""

from typing import Any

import numpy as np
import pandas as pd

from abm.engine.parameters.declarations import own_parameters
from abm.engine.running.staging import stage_meetings
from abm.fitting.priors import settings_at
from abm.fitting.updates.rules import Candidate
from abm.fitting.updates.trials import UNCERTAINTIES

_REPEATS = 32
"""A rule that uses chance is averaged over so many meetings for each trial."""
_MOST_MEETINGS = 2_000_000
_COLUMNS = {"opinion": ("before", "heard"), "uncertainty": UNCERTAINTIES}
"""For each part of an agent's state, the trials' columns for the listener and for the speaker."""


class Predictor:
    """One large model with a listener and a speaker for each trial, who meet once."""

    def __init__(self, candidate: Candidate, trials: pd.DataFrame, seed: int) -> None:
        self.ranges, self._candidate = candidate.ranges, candidate
        self._trials = {str(name): column.to_numpy() for name, column in trials.items()}
        self._size = len(trials)
        self._model: Any = None
        parameters = own_parameters(candidate.model)
        self._live = [n for n in self.ranges if n in parameters and parameters[n].live]
        self._rebuilds = any(n not in (*self._live, *UNCERTAINTIES) for n in self.ranges)

        # A rule may draw its chance from anywhere, so it is found out by trying two seeds.
        outcomes, middle = [], np.full(len(self.ranges), 0.5)
        for tried_seed in (seed + 1, seed):  # the user's own comes last, and stays
            self._seed, self._repeats, self._model = tried_seed, 1, None
            outcomes.append(self.after(middle))
        if not (outcomes[0] == outcomes[1]).all():
            self._repeats = int(np.clip(_MOST_MEETINGS // self._size, 1, _REPEATS))
            self._model = None

    def setting_at(self, position: np.ndarray) -> dict[str, Any]:
        return settings_at(self.ranges, position[np.newaxis])[0]

    def after(self, position: np.ndarray) -> np.ndarray:
        """Each listener's opinion after her meeting, at a position in the ranges."""
        setting = self.setting_at(position)
        if self._model is None or self._rebuilds:
            self._build(setting)
        model = self._model
        model.state.view(np.uint8)[:] = self._start
        model.set(**{name: setting[name] for name in self._live})
        self._fill_in({name: setting[name] for name in UNCERTAINTIES if name in setting})
        listeners, speakers = np.arange(len(model.state), dtype=np.uint32).reshape(2, -1)
        stage_meetings(model, listeners, speakers)
        return model.state["opinion"].reshape(2, self._repeats, -1)[0].mean(axis=0)

    def _build(self, setting: dict[str, Any]) -> None:
        keywords = self._candidate.fixed | setting
        keywords.pop("heard_uncertainty", None)
        n = 2 * self._size * self._repeats
        self._model = model = self._candidate.model(
            network="complete", n=n, rng=self._seed, **keywords
        )
        self._fill_in(self._trials)
        self._start = model.state.view(np.uint8).copy()  # bytes are copied faster than records

    def _fill_in(self, values: dict[str, Any]) -> None:
        state = self._model.state
        for part, names in _COLUMNS.items():
            for side, name in enumerate(names):
                if name in values and part in state.dtype.names:
                    state[part].reshape(2, self._repeats, -1)[side] = values[name]
