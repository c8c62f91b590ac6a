"""Means of groups of runs, with Student's 95% intervals."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit


def margin_of_mean(sd: Any, count: Any) -> Any:
    """Return half the width of Student's 95% interval for a mean."""
    return stdtrit(count - 1, 0.975) * sd / np.sqrt(count)


def means_with_margins(
    values: pd.DataFrame, groups: np.ndarray, seeds: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each column's mean in each group, and half the width of its 95% interval.

    NaNs are left out. Runs that share a seed are not independent, so within a group their mean
    counts as a single run.
    """
    if pd.DataFrame({"group": groups, "seed": seeds}).duplicated().any():
        independent = values.groupby([groups, seeds]).mean().groupby(level=0)
    else:
        independent = values.groupby(groups)
    with np.errstate(invalid="ignore", divide="ignore"):
        return values.groupby(groups).mean(), margin_of_mean(independent.std(), independent.count())


def numbers_in(runs: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Return the numeric columns of a table as floats, with the rows numbered from 0."""
    return pd.DataFrame(
        {
            name: runs[name].to_numpy(float, na_value=np.nan)
            for name in names
            if pd.api.types.is_numeric_dtype(runs[name])
        },
        index=range(len(runs)),
    )
