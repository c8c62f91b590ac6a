"""Whether any setting fits the data, allowing for the model's chance and the survey's."""

import numpy as np
from scipy.special import chdtrc, logsumexp

from abm.fitting.surveys.observations import Measured
from abm.fitting.surveys.observed import Survey

CHECKED_RUNS = 400


def is_near(survey: Survey, deviance: float) -> bool:
    """Say whether the survey's error alone explains a run's distance from the data.

    Parameters
    ----------
    survey, deviance
        The data, and the run's distance from them, as `survey.deviance` gives it.

    Examples
    --------
    >>> is_near(survey, survey.deviance(runs).min())  # doctest: +SKIP
    """
    return bool(chdtrc(survey.degrees_of_freedom, deviance) > 0.05)


def misfit(survey: Survey, runs: Measured, rng: np.random.Generator) -> float:
    """Test whether the model fits at all. A result above 1 means that it does not.

    This is a posterior predictive check. A survey of each run is simulated, and its distance from
    the other runs is measured. The result is the real data's distance over the largest of those.
    This assumes no shape for the model's outcomes, which may fall into several regimes.

    Parameters
    ----------
    survey
        The data.
    runs
        The measures of new runs at the best settings.
    rng
        The source of chance for the simulated surveys.

    Examples
    --------
    >>> fits = misfit(survey, runs, np.random.default_rng(1)) <= 1  # doctest: +SKIP
    """
    deviances = survey.deviance(runs)
    if (finished := np.isfinite(deviances)).sum() < 2:
        return np.inf
    runs = {key: values[finished] for key, values in runs.items()}
    simulated = [observation.simulate(runs, rng) for observation in survey.observations]
    distances = [
        _distance(np.delete(survey.deviance(runs, [each[run] for each in simulated]), run))
        for run in range(finished.sum())
    ]
    return _distance(deviances[finished]) / max(*distances, 1e-9)


def _distance(deviances: np.ndarray) -> float:
    """A soft minimum, which is the deviance of the runs' mean likelihood."""
    return float(-2 * (logsumexp(-deviances / 2) - np.log(len(deviances))))
