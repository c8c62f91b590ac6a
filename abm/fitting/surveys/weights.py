"""How much a weighted sample is worth, when some of its runs share a seed."""

import numpy as np


def kish_size(weights: np.ndarray) -> float:
    """Return the effective size of a weighted sample of independent points.

    Parameters
    ----------
    weights
        The points' weights, which add up to 1.

    Examples
    --------
    >>> kish_size(np.array([0.5, 0.5, 0]))
    2.0
    """
    return float(1 / (weights**2).sum())


def effective_draws(positions: np.ndarray, weights: np.ndarray, seeds: np.ndarray) -> float:
    """The number of independent draws that would give the posterior as precisely as these do.

    Runs with one seed err in the same direction, so the usual formula counts too many. This is the
    least of that formula and what a jackknife over the seeds gives for each parameter's mean and
    variance.

    Parameters
    ----------
    positions
        A row for each run, and a column for each parameter.
    weights
        Each run's weight. They add up to 1.
    seeds
        Numbers from 0 up that are equal for runs with one seed.

    Examples
    --------
    >>> effective_draws(np.array([[0.1], [0.9]]), np.array([0.5, 0.5]), seeds=np.array([0, 0]))
    1.0
    """
    of_seeds = np.bincount(seeds, weights)
    if of_seeds.max() > 1 - 1e-9:
        return 1.0
    sizes = [kish_size(weights)]
    for column in positions.T:
        gaps = column - (weights * column).sum()
        for values in (gaps, gaps**2 - (weights * gaps**2).sum()):
            changes = np.bincount(seeds, weights * values) / (1 - of_seeds)
            if error := (changes**2).sum():
                sizes.append((weights * values**2).sum() / error)
    return max(1.0, float(min(sizes)))


def relative_error_of_total(weights: np.ndarray, seeds: np.ndarray) -> float:
    """Return the standard error of the sum of the weights, as a share of that sum.

    Parameters
    ----------
    weights, seeds
        As for `effective_draws`. The seeds are the independent units.

    Examples
    --------
    >>> relative_error_of_total(np.array([0.5, 0.5]), np.array([0, 1]))
    0.0
    """
    of_seeds, even = np.bincount(seeds, weights), np.bincount(seeds) / len(seeds)
    return float(np.sqrt(((of_seeds - even) ** 2).sum()))
