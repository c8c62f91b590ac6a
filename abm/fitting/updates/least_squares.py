"""Fits one rule to some trials: its best setting, its held-out errors and its intervals."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import stdtrit
from scipy.stats import qmc

from abm.fitting.updates.predictor import Predictor

_STARTS_PER_PARAMETER = 64
_MOST_HALVINGS = 14
_LEAST_ERROR = 1e-4
"""Trials are taken to err by at least this share of the scale, even if a rule is exact."""

Loss = Callable[[np.ndarray], float]


class RuleFit(NamedTuple):
    """Errors are on the scale of 0 to 1, and positions are in the rule's ranges."""

    best: np.ndarray
    predicted: np.ndarray
    held_out_errors: np.ndarray
    intervals: np.ndarray
    """For each parameter, the positions of the two ends of its 95% interval."""


def fit_rule(predictor: Predictor, trials: pd.DataFrame, folds: np.ndarray, seed: int) -> RuleFit:
    """Fit a rule to all the trials, and then again without each fold of them."""
    after, dimensions = trials["after"].to_numpy(), len(predictor.ranges)

    def squares_by_fold(position: np.ndarray) -> np.ndarray:
        return np.bincount(folds, (predictor.after(position) - after) ** 2)

    def loss(position: np.ndarray) -> float:
        return float(((predictor.after(position) - after) ** 2).sum())

    # A rule may have jumps and flat stretches, so the search starts all over the ranges.
    count = _STARTS_PER_PARAMETER * dimensions
    starts = qmc.Sobol(dimensions, seed=seed).random_base2((count - 1).bit_length())
    at_starts = np.array([squares_by_fold(start) for start in starts])
    unit = _unit_of_loss(trials)

    held_out = np.empty(len(trials))
    for fold in range(folds.max() + 1):
        kept = np.arange(folds.max() + 1) != fold
        nearest = starts[np.argsort(at_starts[:, kept].sum(axis=1))[:2]]
        found = _best_from(nearest, lambda p, kept=kept: squares_by_fold(p)[kept].sum(), unit)  # type: ignore[misc]
        held_out[folds == fold] = (predictor.after(found) - after)[folds == fold]

    best = _best_from(starts[np.argsort(at_starts.sum(axis=1))[:4]], loss, unit)
    predicted = predictor.after(best)
    limit = loss(best) + allowance(trials, predicted - after)
    intervals = [
        [_end_of_interval(loss, best, k, end, limit, starts, unit) for end in (0.0, 1.0)]
        for k in range(dimensions)
    ]
    return RuleFit(best, predicted, held_out, np.array(intervals))


def allowance(trials: pd.DataFrame, errors: np.ndarray) -> float:
    """Return how far the sum of squares may rise above its least within a 95% interval.

    For independent trials it would be 3.84 times the errors' variance. One person's trials are
    alike, and errors grow with the gap, so the variance is the cluster-robust one of a slope on
    the gap. For the constant share, this gives exactly the usual cluster-robust interval.
    """
    gaps, people = (trials["heard"] - trials["before"]).to_numpy(), trials["participant"]
    scores = pd.Series(gaps * errors).groupby(people.to_numpy()).sum()
    variance = scores.var() * len(scores) / (gaps**2).sum()
    return float(stdtrit(len(scores) - 1, 0.975) ** 2 * max(variance, _LEAST_ERROR**2))


def _unit_of_loss(trials: pd.DataFrame) -> float:
    """A change in the sum of squares that is too small to matter."""
    return 1e-3 * max(((trials["after"] - trials["before"]) ** 2).mean(), _LEAST_ERROR**2)


def _best_from(starts: np.ndarray, loss: Loss, unit: float) -> np.ndarray:
    """Descend from each start, and once more from the best result, as a simplex may collapse."""
    best = min((_descend(loss, start, unit) for start in starts), key=loss)
    best = _descend(loss, best, unit)
    # A threshold above every gap should not come to rest just above the widest that was seen.
    for k in range(len(best)):
        if loss(highest := np.where(np.arange(len(best)) == k, 1.0, best)) <= loss(best):
            best = highest
    return best


def _descend(loss: Loss, start: np.ndarray, unit: float, enough: float = -np.inf) -> np.ndarray:
    """Nelder and Mead's search, which needs no derivatives. It stops at a loss below `enough`."""

    def stop_early(intermediate_result: Any) -> None:
        if intermediate_result.fun <= enough:
            raise StopIteration

    steps = np.diag(np.where(start < 0.5, 0.08, -0.08))
    options = {"initial_simplex": [start, *(start + steps)], "fatol": unit, "xatol": 0.01}
    # Folding the space at the ends of the ranges keeps the simplex whole, as clipping would not.
    found = minimize(
        lambda x: loss(_folded(x)),
        start,
        method="Nelder-Mead",
        options=options,
        callback=stop_early,
    )
    return _folded(found.x)


def _folded(position: np.ndarray) -> np.ndarray:
    return 1 - np.abs(1 - position % 2)


def _end_of_interval(
    loss: Loss, best: np.ndarray, k: int, end: float, limit: float, starts: np.ndarray, unit: float
) -> float:
    """How far parameter k can go towards an end, with the others refitted, within a limit."""

    def refitted(value: float, near: np.ndarray) -> np.ndarray | None:
        def profile(others: np.ndarray) -> float:
            return loss(np.insert(others, k, value))

        others = np.delete(near, k)
        if len(others) and profile(others) > limit:
            elsewhere = min(np.delete(starts[:16], k, axis=1), key=profile)
            for start in (others, elsewhere):
                if profile(others := _descend(profile, start, unit, limit)) <= limit:
                    break
        return np.insert(others, k, value) if profile(others) <= limit else None

    if refitted(end, best) is not None:
        return end
    inside, outside = best, end
    for _ in range(_MOST_HALVINGS):
        middle = (inside[k] + outside) / 2
        if (found := refitted(middle, inside)) is None:
            outside = middle
        else:
            inside = found
        if abs(outside - inside[k]) < 0.02 * abs(inside[k] - best[k]):
            break
    # The end may be out of reach only because the first leap to it was too long.
    return end if outside == end and refitted(end, inside) is not None else outside
