"""How far a fit's answer depends on a pace that the user has fixed, or has left at 1."""

from dataclasses import replace

import numpy as np
import pandas as pd

from abm.fitting.priors import settings_at
from abm.fitting.surveys.observed import Survey
from abm.fitting.surveys.posterior import PosteriorSearch
from abm.fitting.surveys.problem import PACE, Problem
from abm.fitting.surveys.simulator import open_simulator
from abm.fitting.wording import listed

_FEWEST_RUNS, _MOST_RUNS = 1000, 4000


def means_at(
    factor: float, problem: Problem, survey: Survey, runs: int, seed: int, jobs: int | None
) -> pd.Series:
    """Fit again at a multiple of the pace, with a fraction of the fit's `runs`, for rough means."""

    pace = factor * problem.value_of(PACE, {})
    problem = replace(problem, fixed=problem.fixed | {PACE.name: pace})
    with open_simulator(problem, survey.needs, survey.answers, jobs) as simulator:
        search = PosteriorSearch(
            simulator, survey, len(problem.ranges), problem.can_use_lanes, seed
        )
        positions = search.roughly(int(np.clip(runs // 8, _FEWEST_RUNS, _MOST_RUNS)))
    return pd.DataFrame(settings_at(problem.ranges, positions)).mean()


def describe_paces(means: pd.DataFrame, summary: pd.DataFrame, pace: float) -> str:
    """Say how far each mean moves, and which of them leave their intervals."""
    moves = [
        f"{name} is about {half:.2g} and {twice:.2g}" for name, half, _, twice in means.itertuples()
    ]
    stays = means.ge(summary["low"], axis=0) & means.le(summary["high"], axis=0)
    moved = list(means.index[~stays.all(axis=1)])
    verdict = "Each stays within its interval."
    if moved:
        verdict = (
            f"So the pace decides {listed(moved)}. Unless you know the pace, give it a range and "
            "see what the data can still tell."
        )
    return (
        f"All this holds only if the pace is {pace:g}. At half and at twice that pace, "
        f"{'; '.join(moves)}. {verdict}"
    )
