"""Whether any setting fits the data, allowing for the model's chance and the survey's."""

import numpy as np
from scipy.special import chdtrc, logsumexp

from abm.fitting.surveys.observations import Runs
from abm.fitting.surveys.observed import Survey, by_wave

CHECKED_RUNS = 400
_SIMULATED_SURVEYS = 2000


def closeness(survey: Survey, run: Runs) -> float:
    """The chance that surveys of one run would lie as far from it as the data do: a p-value."""
    copies = run.take(np.zeros(_SIMULATED_SURVEYS, int))
    simulated = survey.simulated_deviance(run, copies, np.random.default_rng(0))
    chance = float((simulated >= survey.deviance(run) - 1e-9).mean())
    waves = by_wave(survey.compared_with(run))
    if (waves := waves[waves["polls"] > 1]).empty:
        return chance
    # Among many polls, a run that misses whole waves hides in the scatter that `extra_sd` allows.
    squares = (((waves["observed"] - waves["mean"]) / waves["se"]) ** 2).sum()
    return min(chance, float(chdtrc(len(waves), squares)))


def misfit(survey: Survey, runs: Runs, rng: np.random.Generator) -> float:
    """Test the model on new runs at the best settings. A result above 1 is a misfit.

    This is a posterior predictive check. A survey of each run is simulated, and its distance from
    the other runs is measured. The result is the real data's distance over the largest of those.
    This assumes no shape for the model's outcomes, which may fall into several regimes.
    """
    deviances = survey.deviance(runs)
    if (finished := np.isfinite(deviances)).sum() < 2:
        return np.inf
    runs = runs.take(finished)
    simulated = survey.simulated_deviance(runs, runs, rng)
    distances = [_distance(np.delete(row, own)) for own, row in enumerate(simulated)]
    return _distance(deviances[finished]) / max(*distances, 1e-9)


def _distance(deviances: np.ndarray) -> float:
    """A soft minimum, which is the deviance of the runs' mean likelihood."""
    return float(-2 * (logsumexp(-deviances / 2) - np.log(len(deviances))))
