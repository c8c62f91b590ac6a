"""How far a fit's answer depends on a pace that the user has fixed, or has left at 1."""

from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from abm.errors import InputError, listed
from abm.fitting.priors import settings_at
from abm.fitting.surveys.observed import Survey
from abm.fitting.surveys.posterior import PosteriorSearch
from abm.fitting.surveys.problem import PACE, Problem
from abm.fitting.surveys.simulator import Simulator

_FEWEST_RUNS, _MOST_RUNS = 1000, 4000


class OtherPaces(NamedTuple):
    """Each parameter's mean at three paces, and what the report says of them."""

    means: pd.DataFrame
    sentences: list[str]


def fit_other_paces(
    problem: Problem, survey: Survey, summary: pd.DataFrame, runs: int, seed: int, jobs: int | None
) -> OtherPaces:
    """Fit again at half and at twice the pace, roughly, with a fraction of the fit's `runs`."""
    means = pd.DataFrame({"half": np.nan, "given": summary["mean"], "twice": np.nan})
    pace, failures = problem.value_of(PACE, {}), []
    max_runs = int(np.clip(runs // 8, _FEWEST_RUNS, _MOST_RUNS))
    for name, other in (("half", pace / 2), ("twice", pace * 2)):
        at_other = replace(problem, fixed=problem.fixed | {PACE.name: other})
        try:
            with closing(Simulator(at_other, survey.needs, survey.answers, jobs)) as simulator:
                positions = PosteriorSearch(simulator, survey, seed).roughly(max_runs)
            means[name] = pd.DataFrame(settings_at(problem.ranges, positions)).mean()
        except InputError as error:  # which should not cost the user the fit that did work
            failures.append(f"There is no fit at {name} the pace, since {error}.")
    return OtherPaces(means, [_describe(means, summary, pace), *failures])


def _describe(means: pd.DataFrame, summary: pd.DataFrame, pace: float) -> str:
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
