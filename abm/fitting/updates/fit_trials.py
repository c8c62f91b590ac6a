"""`abm.fit_updates` from start to end."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from abm.files.locations import in_folder
from abm.fitting.data_columns import check_scale
from abm.fitting.data_tables import Source, TableOptions
from abm.fitting.updates.outliers import describe_outliers, find_outliers
from abm.fitting.updates.rule_tables import compare_rules
from abm.fitting.updates.rules import read_rules
from abm.fitting.updates.trials import OPINIONS, read_trials
from abm.fitting.updates.updates_fit import UpdatesFit
from abm.parameters import SEED, Parameter
from abm.support.progress import progress_bar

_FOLDS = Parameter(name="folds", kind=int, low=2, high=100)
_KEEP = Parameter(name="keep_outliers", kind=bool)


def fit_updates(
    table: Source,
    *,
    scale: Sequence[float] | None = None,
    columns: Mapping[str, str] | None = None,
    where: Mapping[str, object] | None = None,
    rules: Sequence[str] | Mapping[str, Mapping[str, object]] | None = None,
    participant: str | None = None,
    condition: str | None = None,
    uncertainty: str | None = None,
    heard_uncertainty: str | None = None,
    keep_outliers: bool = False,
    folds: int = 5,
    seed: int = 0,
    progress: bool = True,
    encoding: str = "utf-8",
    sheet: str | None = None,
    relative_to: str | os.PathLike[str] = "",
) -> UpdatesFit:
    """Find which pairwise rule best predicts how people change an opinion on hearing another.

    Parameters
    ----------
    table
        A DataFrame, a dict of columns, a CSV or Stata file or a workbook, with a row for each
        trial and the columns `before`, `heard` and `after`.
    scale
        The lowest and the highest possible opinion, such as `(0, 100)`. By default it is 0 to 1.
    columns, where
        Our names for the table's own, as in `{"First": "before"}`, and the rows to use, as in
        `{"study": 2}`.
    rules
        Some of "constant", "deffuant" and "mistrust", which are all fitted by default. Or rules of
        your own to fit beside them, as `{"mine": {"model": MyModel, "ranges": {...}}}`, each with
        any `"fixed"` values. Their numbers are on the model's scale of 0 to 1.
    participant, condition, uncertainty, heard_uncertainty
        The names of these optional columns, if the table calls them something else. The
        uncertainties are the listener's and the speaker's standard deviations, on the scale.
    keep_outliers
        Whether to keep a few far-out trials that would decide the estimates by themselves. They
        are named either way.
    folds
        The participants are dealt in order into so many parts, each of which is held out in turn.
    seed
        The seed of the search, and of any chance in a rule.
    progress
        Whether to show a bar.
    encoding, sheet
        A text file's encoding, and the sheet to read if a workbook has several.
    relative_to
        The folder in which the file is looked for.

    Returns
    -------
    UpdatesFit
        Print it for the tables and the findings.

    Examples
    --------
    >>> trials = {"before": [20] * 12, "heard": range(30, 90, 5), "after": range(22, 34)}
    >>> result = fit_updates(trials, scale=(0, 100), rules=["constant"])
    >>> round(float(result.parameters["estimate"]["constant", "mu"]), 2)
    0.2
    """
    folds, seed, (low, high) = _FOLDS.check(folds), SEED.check(seed), check_scale(scale) or (0, 1)
    keep_outliers = _KEEP.check(keep_outliers)
    optional = {
        "participant": participant,
        "condition": condition,
        "uncertainty": uncertainty,
        "heard_uncertainty": heard_uncertainty,
    }
    source, options = (
        in_folder(Path(relative_to), table),
        TableOptions(columns, where, encoding, sheet),
    )
    trials, notes = read_trials(source, (low, high), optional, options)
    trials["is_outlier"] = find_outliers(trials)
    candidates = read_rules(rules, trials)
    parts = dict(list(trials.groupby("condition"))) if "condition" in trials else {}

    with progress_bar(len(candidates) * (1 + len(parts)), "rules", show=progress) as bar:

        def fitted(
            some: pd.DataFrame, conditions: dict[str, UpdatesFit], notes: list[str]
        ) -> UpdatesFit:
            outliers = (low + (high - low) * some[list(OPINIONS)][some["is_outlier"]]).round(9)
            cautions = list(describe_outliers(some, outliers, keep_outliers))
            some = some[keep_outliers | ~some["is_outlier"]].reset_index(drop=True)
            tables = compare_rules(candidates, some, high - low, folds, seed, bar.update)
            if some["is_outlier"].any():
                tables.parameters["identified"] = False
            return UpdatesFit(tables, some, high - low, conditions, outliers, cautions, notes)

        return fitted(trials, {str(label): fitted(p, {}, []) for label, p in parts.items()}, notes)
