"""A row for each setting: means with 95% intervals, and the share of runs in each regime."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from abm.errors import InputError, suggest

MOST_SHARES = 64
"""A measure with more values than this is not a set of regimes, and gets no shares."""
SHARE = re.compile(r"regime_\w+|clusters_\d+")
_LABEL = re.compile(r"group\d+_label")


def regimes_in(measures: Mapping[str, pd.Series]) -> dict[str, list[Any]]:
    """The values of each measure that sorts runs into kinds, as words and counts of clusters do."""
    return {
        name: sorted(values)
        for name, column in measures.items()
        if name == "clusters"
        or not (pd.api.types.is_numeric_dtype(column) or _LABEL.fullmatch(name))
        if len(values := column.dropna().unique()) <= MOST_SHARES
    }


def check_plotted(names: Iterable[str], known: Collection[str]) -> None:
    """Refuse a name that is neither a known measure nor a share of one, maybe of no runs."""
    for name in names:
        if not (name in known or (SHARE.fullmatch(name) and name.partition("_")[0] in known)):
            raise InputError(f'there is no measure "{name}" to plot; {suggest(name, known)}')


def summarise(runs: pd.DataFrame, by: str | Sequence[str] | None = None) -> pd.DataFrame:
    """Summarise what `abm.sweep` returns, by its swept parameters or by some others.

    Each measure gets `_mean`, `_sd`, and `_low` and `_high`, the ends of Student's 95% interval for
    the mean. `regime_es` is the share of runs that end in that regime. Failed runs are left out.
    """
    if "measures" not in runs.attrs:
        raise InputError("summarise takes the runs that abm.sweep or abm.load_results gave")
    pooled = by is not None
    by = list(runs.attrs["swept"] if by is None else [by] if isinstance(by, str) else by)
    for name in (*by, "seed", "error"):
        if name not in runs:
            raise InputError(f'summarise needs a column "{name}"; {suggest(name, runs.columns)}')
    measures = [name for name in runs.attrs["measures"] if name in runs]
    # Saltelli's design may repeat a setting, and so copy its runs. Copies must not count as more.
    copy = runs.groupby([*by, "seed"], dropna=False).cumcount().to_numpy()
    if pooled:
        runs, copy = runs[copy == 0], copy[copy == 0]
    groups = runs.groupby([*(runs[name] for name in by), copy], sort=False, dropna=False).ngroup()
    regimes = regimes_in({name: runs[name] for name in measures})
    summary = summarise_groups(runs, groups.to_numpy(), by, measures, regimes)
    summary.attrs = {"swept": by}
    return summary


def summarise_groups(
    runs: pd.DataFrame,
    groups: np.ndarray,
    by: Sequence[str],
    measures: Sequence[str],
    regimes: Mapping[str, Sequence[Any]],
) -> pd.DataFrame:
    """`groups` numbers each run's setting, rising in order of first appearance."""
    _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
    failed = runs["error"].notna().to_numpy()
    labels = [name for name in measures if _LABEL.fullmatch(name)]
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
        for name in measures:
            if pd.api.types.is_numeric_dtype(runs[name]):
                values = pd.Series(runs[name].to_numpy(float, na_value=np.nan)).groupby(groups)
                mean, sd, count = (
                    x.to_numpy() for x in (values.mean(), values.std(), values.count())
                )
                half = margin_of_mean(sd, count)
                found = {"mean": mean, "sd": sd, "low": mean - half, "high": mean + half}
                columns |= {f"{name}_{what}": column for what, column in found.items()}
    return pd.DataFrame(columns)


def margin_of_mean(sd: Any, count: Any) -> Any:
    """Half the width of Student's 95% interval for the mean of `count` runs."""
    return stdtrit(count - 1, 0.975) * sd / np.sqrt(count)
