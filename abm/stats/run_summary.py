"""A row for each setting: means with 95% intervals, and the share of runs in each regime."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError, suggest
from abm.stats.differences import DIFFERENCE, paired_differences, runs_at
from abm.stats.intervals import means_with_margins, numbers_in

MOST_SHARES = 64
"""A measure with more values than this is not a set of regimes, and gets no shares."""
SHARE = re.compile(r"regime_\w+|clusters_\d+")
GROUP_LABEL = re.compile(r"group\d+_label")


def summarise(
    runs: pd.DataFrame,
    by: str | Sequence[str] | None = None,
    baseline: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Summarise a sweep's runs, with a row for each setting. Failed runs are left out.

    Each measure gets `_mean`, `_sd`, and `_low` and `_high`, the ends of Student's 95% interval for
    the mean. `regime_es` is the share of runs that end in that regime. In a paired sweep, `_diff`,
    `_diff_low` and `_diff_high` give the difference from the baseline.

    Parameters
    ----------
    runs
        What `abm.sweep` returned, or some of its rows.
    by
        The columns that tell the rows of the summary apart; by default all the swept parameters.
        Runs that differ only in the others are pooled.
    baseline
        For a paired sweep, the swept values to compare with, such as `{"cost": 0.1}`. By default
        it is the sweep's own baseline or, if it has none, the first row.

    Examples
    --------
    >>> import abm
    >>> runs = abm.sweep("silence", {"cost": [0, 1]}, replicates=5, rounds=50, paired=True)
    >>> summarise(runs)["q1_diff_high"].lt(0).tolist()
    [False, True]
    """
    if not (isinstance(runs, pd.DataFrame) and "measures" in runs.attrs):
        raise InputError(
            "summarise takes what abm.sweep returned, or abm.load_results(folder).runs"
        )
    about, pooled = runs.attrs, by is not None
    if baseline and not about.get("paired"):
        raise InputError("a baseline is for paired differences; sweep with paired=True")
    by = list(about["swept"] if by is None else [by] if isinstance(by, str) else by)
    for name in (*by, *(baseline or ()), "seed", "error"):
        if name not in runs:
            raise InputError(f'summarise needs a column "{name}"; {suggest(name, runs.columns)}')
    swept = [name for name in about["swept"] if name in runs]
    measures = [name for name in about["measures"] if name in runs and not _has_arrays(runs[name])]
    runs = runs.astype({name: "boolean" for name in measures if _has_truth_values(runs[name])})

    # A repeated setting shows the same runs again. It gets its own row, but is pooled only once.
    repeat = runs.groupby([*swept, "seed"], dropna=False).cumcount().to_numpy()
    if pooled:
        runs, repeat = runs[repeat == 0], repeat[repeat == 0]
    keys = [*(runs[name] for name in by), repeat]
    groups = runs.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    regimes = regimes_in({name: runs[name] for name in measures})
    summary = summarise_groups(runs, groups, by, measures, regimes)
    if about.get("paired") and len(runs):
        values = baseline or about["baseline"] or {n: runs[n].iloc[0] for n in by if n in swept}
        there, others = runs_at(runs, values), [name for name in swept if name not in values]
        if baseline and there.empty:
            raise InputError(f"no run has the baseline {baseline}; choose from the swept values")
        differences = paired_differences(runs, groups, there, others, measures)
        summary = pd.concat([summary, differences], axis=1)
    summary.attrs = {"swept": by, "labels": about.get("labels")}
    return summary


def summarise_groups(
    runs: pd.DataFrame,
    groups: np.ndarray,
    by: Sequence[str],
    measures: Sequence[str],
    regimes: Mapping[str, Sequence[Any]],
) -> pd.DataFrame:
    """Summarise runs that are already sorted into groups. This gives no paired differences.

    `regimes` comes from `regimes_in`. It is passed in since a large sweep is summarised in blocks,
    which must all have the same columns.
    """
    _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
    failed = runs["error"].notna().to_numpy()
    labels = [name for name in measures if GROUP_LABEL.fullmatch(name)]
    columns: dict[str, Any] = {name: runs[name].array[firsts] for name in by}
    columns |= {name: runs[name].groupby(groups).first().array for name in labels}
    columns["runs"] = np.bincount(groups, ~failed).astype(int)
    columns["failed"] = np.bincount(groups, failed).astype(int)
    with np.errstate(invalid="ignore", divide="ignore"):
        for name, values in regimes.items():
            for value in values:
                hits = np.bincount(groups, runs[name].isin([value]).to_numpy(bool))
                word = f"{value:g}" if isinstance(value, float) else value
                columns[f"{name}_{word}"] = hits / columns["runs"]
    numbers = numbers_in(runs, list(measures))
    means, margins = means_with_margins(numbers, groups, runs["seed"].to_numpy())
    sds = numbers.groupby(groups).std()
    for name in numbers:
        mean, sd, margin = (table[name].to_numpy() for table in (means, sds, margins))
        parts = {"mean": mean, "sd": sd, "low": mean - margin, "high": mean + margin}
        columns |= {f"{name}_{part}": column for part, column in parts.items()}
    return pd.DataFrame(columns)


def regimes_in(measures: Mapping[str, pd.Series]) -> dict[str, list[Any]]:
    """Find the measures that sort runs into a few kinds, and list their values.

    These are the measures that are text, such as `regime`, and the number of clusters.
    """
    return {
        name: sorted(values)
        for name, column in measures.items()
        if name == "clusters"
        or not (pd.api.types.is_numeric_dtype(column) or GROUP_LABEL.fullmatch(name))
        if len(values := column.dropna().unique()) <= MOST_SHARES
    }


def measures_in(columns: Iterable[str]) -> list[str]:
    """List the measures whose means are among a summary's columns."""
    return [name.removesuffix("_mean") for name in _results(columns) if name.endswith("_mean")]


def shares_in(columns: Iterable[str]) -> list[str]:
    """List the columns of a summary that hold the share of runs in a regime."""
    results = _results(columns)
    # A measure of the user's may be called "regime_support", and its statistics are no shares.
    of_measures = tuple(f"{measure}_" for measure in measures_in(results))
    return [n for n in results if n.startswith("regime_") and not n.startswith(of_measures)]


def _results(columns: Iterable[str]) -> list[str]:
    """Leave out the parameters, which stand before the count of runs and may have any name."""
    names = list(columns)
    return names[names.index("runs") :] if "runs" in names else names


def check_plotted(names: Iterable[str], measures: Collection[str], paired: bool) -> None:
    """Refuse a name that is not one of the measures, a share of one, or a paired difference."""
    for name in names:
        is_share = SHARE.fullmatch(name) and name.partition("_")[0] in measures
        difference = DIFFERENCE.fullmatch(name)
        if not (
            name in measures or is_share or (paired and difference and difference[1] in measures)
        ):
            raise InputError(f'there is no measure "{name}" to plot; {suggest(name, measures)}')


def _has_arrays(column: pd.Series) -> bool:
    return column.dtype == object and any(isinstance(cell, np.ndarray | dict) for cell in column)


def _has_truth_values(column: pd.Series) -> bool:
    """True and False beside the empty cells of failed runs are objects to pandas, not numbers."""
    return pd.api.types.infer_dtype(column, skipna=True) == "boolean"
