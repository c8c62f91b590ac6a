"""How much a weighted sample is worth, when some of its runs share a seed."""

import numpy as np


def kish_size(weights: np.ndarray) -> float:
    """Return the effective size of a weighted sample of independent points."""
    return float(1 / (weights**2).sum())


def effective_draws(positions: np.ndarray, weights: np.ndarray, seeds: np.ndarray) -> float:
    """The number of independent draws that would give the posterior as precisely as these do.

    Runs with one seed err in the same direction, so the usual formula counts too many. This is the
    least of that formula and what a jackknife over the seeds gives for each parameter's mean and
    variance.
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
    """Return the standard error of the sum of the weights, as a share of that sum."""
    of_seeds, even = np.bincount(seeds, weights), np.bincount(seeds) / len(seeds)
    return float(np.sqrt(((of_seeds - even) ** 2).sum()))
