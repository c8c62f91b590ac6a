from typing import Annotated

import numpy as np
import pytest

import abm


class Still(abm.PairAgent):
    level = abm.State()

    def interact(self, other):
        self.level += self.drift


class SumModel(abm.PairModel):
    """Its mean level starts at a + b plus normal noise, and gains `drift` in each round.

    So its posterior, its evidence and its forecast can be worked out by hand.
    """

    agent_class = Still
    a: Annotated[float, abm.Param("One term.")] = 0.0
    b: Annotated[float, abm.Param("Another term.")] = 0.0
    chance: Annotated[float, abm.Param("The s.d. of the noise.", 0)] = 0.0
    drift: Annotated[float, abm.Param("The gain in a turn.", live=True)] = 0.0

    def setup(self):
        if self.a > 100:
            raise abm.InputError("a is too large")
        self.state["level"] = self.a + self.b + self.chance * self.rng.normal()

    def measure(self, states):
        return {"level": np.mean(states["level"], axis=1)}


@pytest.fixture(scope="session")
def fit_sum():
    """Fit `SumModel` to one or more observed levels, by default at round 0."""

    def fit(level, se, ranges, *, fixed=None, at=0, **options):
        time = "date" if np.asarray(at).dtype.kind == "U" else "round"
        data = {time: at, "level": np.atleast_1d(level), "level_se": se}
        options = {"effective_draws": 100, "jobs": 1, "progress": False} | options
        return abm.fit(SumModel, data, ranges, fixed={"n": 2} | (fixed or {}), **options)

    return fit
