"""Differences between settings whose runs share their seeds.

Chance moves two runs with one seed in much the same way, so it mostly cancels in their difference.
The interval is that of Student's paired test.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from abm.stats.intervals import means_with_margins, numbers_in

DIFFERENCE = re.compile(r"(.+)_diff")


def runs_at(runs: pd.DataFrame, baseline: Mapping[str, Any]) -> pd.DataFrame:
    """Select the runs that have some values.

    In the baseline, None stands for an empty cell.
    """
    for name, value in baseline.items():
        # A column of mixed values is text, so 0.1 may stand there as "0.1".
        runs = runs[runs[name].isna() if pd.isna(value) else runs[name].isin([value, str(value)])]
    return runs


def paired_differences(
    runs: pd.DataFrame,
    groups: np.ndarray,
    baseline: pd.DataFrame,
    same: Sequence[str],
    measures: Sequence[str],
) -> pd.DataFrame:
    """For each group of runs, each measure's mean difference from the baseline, with its interval.

    A run is compared with the baseline's run that has its seed and its values in the columns
    `same`. The result has the groups in rising order, and the columns `_diff`, `_diff_low` and
    `_diff_high` for each measure that is a number.
    """
    # A parameter that the baseline's model or network does not take cannot tell its runs apart.
    keys = ["seed", *(name for name in same if baseline[name].notna().any())]
    partners = runs[keys].merge(baseline.drop_duplicates(keys), how="left", on=keys)
    own = numbers_in(runs, list(measures))
    differences = own - numbers_in(partners, list(own))
    means, margins = means_with_margins(differences, groups, runs["seed"].to_numpy())
    columns: dict[str, np.ndarray] = {}
    for name in own:
        mean, margin = means[name].to_numpy(), margins[name].to_numpy()
        parts = {"diff": mean, "diff_low": mean - margin, "diff_high": mean + margin}
        columns |= {f"{name}_{part}": column for part, column in parts.items()}
    return pd.DataFrame(columns, index=range(len(means)))
