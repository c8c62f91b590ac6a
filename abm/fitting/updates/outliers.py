"""Finds the few trials that would decide an estimate by themselves, as a mistyped answer does.

Least squares weighs a trial by the square of its gap, so one far-out trial can outweigh all the
others. Several of them hide one another from any test that leaves out one at a time. So the trials
are judged against a fit from which all the largest have been left out.
"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

_FEW = 0.025
"""No more than this share of the trials, or else two of them, can be outliers."""
_FAR = 3
"""A far-out trial has a gap or an error over so many times that of all but those few.

In real experiments, honest trials come to over twice that.
"""
_DECISIVE = 2
"""Trials decide the constant share if they move it by more than so many standard errors."""
_LEAST_SHIFT = 0.01
"""And by more than this, since nearly exact trials have a standard error of nearly 0."""
_MOST_NAMED = 10


def find_outliers(trials: pd.DataFrame) -> np.ndarray:
    """Say for each trial whether it is one of a few that decide the whole or its own condition."""
    gaps, moves = _gaps_and_moves(trials)
    parts = trials.groupby("condition").indices.values() if "condition" in trials else []
    found = np.zeros(len(trials), bool)
    for rows in (np.arange(len(trials)), *parts):
        rows = rows[~found[rows]]
        found[rows[_decisive(gaps[rows], moves[rows])]] = True
    return found


def _decisive(gaps: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """The fewest far-out trials without which the others no longer decide the constant share."""
    few, none = max(2, math.ceil(_FEW * len(gaps))), np.empty(0, int)

    def beyond(values: np.ndarray, factor: float) -> np.ndarray:
        return abs(values) > factor * np.sort(abs(values))[-few - 1]

    if not gaps[usual := ~(beyond(gaps, 1) | beyond(moves, 1))].any():
        return none
    is_far = beyond(gaps, _FAR) | beyond(moves - _share(gaps[usual], moves[usual]) * gaps, _FAR)
    if not (weight := (gaps[~is_far] ** 2).sum()):
        return none
    pulls = gaps * (moves - _share(gaps[~is_far], moves[~is_far]) * gaps)
    limit = max(_DECISIVE * np.sqrt((pulls[~is_far] ** 2).sum()) / weight, _LEAST_SHIFT)
    far = np.flatnonzero(is_far)
    # A trial that outweighs all the others decides the answer even if it happens to agree.
    effects = np.maximum(abs(pulls) / (weight + gaps**2) / limit, gaps**2 / weight)[far]
    far, effects = far[np.argsort(-effects)], -np.sort(-effects)
    for count in range((effects > 1).sum(), min(len(far), few)):
        kept = far[count:]
        if abs(pulls[kept].sum()) / (weight + (gaps[kept] ** 2).sum()) <= limit:
            return far[:count]
    return far[:few]


def describe_outliers(trials: pd.DataFrame, outliers: pd.DataFrame, kept: bool) -> Iterator[str]:
    """Name the outliers, which are given on the trials' own scale, and say what they do."""
    if outliers.empty:
        return
    named = [
        f"line {line} (before {before:g}, heard {heard:g}, after {after:g})"
        for line, before, heard, after in outliers.head(_MOST_NAMED).itertuples()
    ]
    more = "; and the others in `outliers`" if len(outliers) > _MOST_NAMED else ""
    shares = (_share(*_gaps_and_moves(some)) for some in (trials, trials[~trials["is_outlier"]]))
    outcome = (
        "They were kept, so nothing counts as identified."
        if kept
        else "They were left out. Check them, and give keep_outliers=True if they belong."
    )
    yield (
        f"{len(outliers)} of the {len(trials):,} trials lie far out, and would decide the "
        f"estimates: {'; '.join(named)}{more}. The least-squares share of the gap is "
        f"{next(shares):.3f} with them and {next(shares):.3f} without. {outcome}"
    )


def _gaps_and_moves(trials: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    before = trials["before"].to_numpy()
    return trials["heard"].to_numpy() - before, trials["after"].to_numpy() - before


def _share(gaps: np.ndarray, moves: np.ndarray) -> float:
    return float(gaps @ moves / (gaps @ gaps))
