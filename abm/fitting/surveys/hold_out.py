"""Scores the forecast of the waves that were held out against a forecast of no change."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd


def score(waves: pd.DataFrame, last_fitted: int) -> pd.DataFrame:
    """From a table of `by_wave`, the rows after a time, with the errors of both forecasts."""
    is_later = waves["time"] > last_fitted
    last_values = waves[~is_later].groupby("measure")["observed"].last()
    later = waves[is_later].drop(columns="polls").reset_index(drop=True)
    no_change = later["measure"].map(last_values).astype(float)
    return later.assign(
        no_change=no_change,
        error=later["mean"] - later["observed"],
        no_change_error=no_change - later["observed"],
    )


def describe_scores(scores: pd.DataFrame, answers: Collection[str], waves: int) -> Iterator[str]:
    """Say for each measure which forecast was nearer. The answers of a scale count as one."""
    names = scores["measure"].mask(scores["measure"].isin(answers), "the shares of the answers")
    for name, rows in scores.groupby(names, sort=False):
        ours, theirs = np.sqrt((rows[["error", "no_change_error"]] ** 2).mean())
        start = (
            f"In the {waves} wave(s) held out, the forecast of {name} has a root mean square "
            f"error of {ours:.3g}"
        )
        if np.isnan(theirs):
            yield f'{start}. No earlier wave has it, so there is no forecast of "no change".'
            continue
        verdict = 'does not beat "no change"'
        if ours < theirs:
            # Errors in the held-out polls move the difference of the squared errors by this much.
            noise = 2 * np.sqrt((((rows["mean"] - rows["no_change"]) * rows["se"]) ** 2).sum())
            is_clear = (theirs**2 - ours**2) * len(rows) > 1.96 * noise
            verdict = 'beats "no change"' if is_clear else "is nearer, but that may be chance"
        yield f'{start}, and "no change" has {theirs:.3g}. So the model {verdict}.'
