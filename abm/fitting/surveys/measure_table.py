"""Reads a table of polls: a row has some of the model's measures, and how precise they are."""

import difflib
import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from abm.engine.display.glossary import Kind
from abm.errors import suggest
from abm.files.reading import fold
from abm.files.reading.cells import refuse
from abm.fitting.data_columns import find_column, is_filled, numbers_or_blanks, required_column
from abm.fitting.surveys.observations import (
    NormalObservation,
    Observation,
    SampleMean,
    SampleSpread,
    YesOrNo,
)
from abm.fitting.surveys.observed import Survey
from abm.fitting.surveys.readings import FOURTH_MOMENT

LARGEST_SHARE_ERROR = 0.5
"""That of a single respondent. No number between 0 and 1 can vary more."""
_RESPONDENTS = ("respondents", "n")
_PRECISION = ("_se", *(f"_{word}" for word in _RESPONDENTS))
_NOT_A_SHARE = (
    "is not a share from 0 to 1; write 68% as 0.68 or give percent=True, and give any other kind "
    "of number a standard error in place of respondents"
)
_NO_FORMULA = "it is not a share or a mean of the agents' opinions"
_TOO_LARGE = (
    "cannot be a standard error, since it is over half of the measure's whole range; write 3 "
    "points of a share as 0.03, or give both in percent with percent=True"
)


def column_names(measures: Collection[str]) -> list[str]:
    """Every column that such a table may have, apart from its times."""
    return [*(name + ending for name in measures for ending in ("", *_PRECISION)), *_RESPONDENTS]


def measure_columns(table: pd.DataFrame, measures: Collection[str]) -> dict[str, pd.Series]:
    """Find the measures' columns, and refuse one that looks like a mistyped name."""
    file, known = table.attrs["file"], column_names(measures)
    folded, present = set(map(fold, known)), set(map(fold, table.columns))
    # A user who names her columns has said which she means, and the rest are the publisher's.
    for name in [] if table.attrs["renamed"] else table.columns:
        has_precision = any(fold(name + ending) in present for ending in _PRECISION)
        is_like_ours = difflib.get_close_matches(name.lower(), known[:-2], cutoff=0.8)
        if fold(name) not in folded and (has_precision or is_like_ours):
            raise file.error(f'the model has no numeric measure "{name}"; {suggest(name, known)}')
    for name in measures:
        for ending in _PRECISION:
            if fold(name + ending) in present and fold(name) not in present:
                raise file.error(f'has "{name}{ending}", but no column "{name}"')
    columns = {name: cells for name in measures if (cells := find_column(table, name)) is not None}
    if not columns:
        raise file.error(
            f"has no column for any of the model's measures: {', '.join(measures)}; say which of "
            f'yours is one, as in columns={{"Yes": "{next(iter(measures), "share")}"}}'
        )
    return columns


def add_measures(
    survey: Survey,
    table: pd.DataFrame,
    waves: np.ndarray,
    measures: Mapping[str, Kind | None],
    percent: bool,
) -> list[str]:
    """Add an observation for each filled cell, and return the names of the columns that count."""
    columns = measure_columns(table, measures)
    of_groups = [name for name in columns if name[-1].isdigit()]
    if of_groups and (shared := find_column(table, *_RESPONDENTS)) is not None:
        survey.notes.append(
            f'"{shared.name}" counts as the number of respondents in each group. If it is their '
            f'total, give each its own, as in "{of_groups[0]}_n".'
        )
    for name, cells in columns.items():
        kind = measures[name]
        in_percent = percent and kind in ("share", None)
        origin, unit = survey.units.get(name, (0, 1))
        values = (_numbers(cells, in_percent) - origin) / unit
        errors = _errors(table, name, in_percent) / unit
        second_measure = _second_measure(name, measures)
        if kind not in ("share", None) and not second_measure:
            cause = f'needs a standard error in a column "{name}_se", since {_NO_FORMULA}'
            refuse(cells, is_filled(cells) & np.isnan(errors), cause)
        respondents = _respondents(table, name, cells, np.isnan(errors))
        # An estimate with a normal error may stray a little past 0 or 1.
        slack = np.where(np.isnan(errors), 0, 0.5)
        # A measure of no known kind is taken for a share only where it has no standard error.
        is_share = np.isnan(errors) if kind is None else kind == "share"
        cause = "is not a percentage from 0 to 100" if in_percent else _NOT_A_SHARE
        refuse(cells, is_share & (abs(values - 0.5) > 0.5 + slack), cause)
        if (kind == "share" or name in survey.units) and (errors > LARGEST_SHARE_ERROR).any():
            refuse(required_column(table, f"{name}_se"), errors > LARGEST_SHARE_ERROR, _TOO_LARGE)
        if in_percent:
            survey.notes.append(
                f'"{cells.name}" was read in percent, from {100 * np.nanmin(values):g}% to '
                f"{100 * np.nanmax(values):g}%. The results are shares from 0 to 1."
            )
        for row in np.flatnonzero(~np.isnan(values)):
            time, value, n = int(waves[row]), np.asarray(values[row]), respondents[row]
            found: Observation
            if not np.isnan(errors[row]):
                found = NormalObservation(time, name, value, se=errors[row])
            elif second_measure:
                statistic = SampleMean if kind == "mean opinion" else SampleSpread
                found = statistic(time, name, value, respondents=n, second_measure=second_measure)
            else:
                found = YesOrNo(time, name, np.array([[value * n, n - value * n]]))
            survey.observations.append(found)
    return column_names(columns)


def _numbers(cells: pd.Series, in_percent: bool) -> np.ndarray:
    if in_percent:
        return numbers_or_blanks(cells.str.replace(r"\s*%$", "", regex=True)) / 100
    refuse(cells, cells.str.endswith("%"), "is a percentage; for shares, give percent=True")
    return numbers_or_blanks(cells)


def _errors(table: pd.DataFrame, name: str, in_percent: bool) -> np.ndarray:
    """Each row's standard error for a measure, or NaN."""
    if (given := find_column(table, f"{name}_se")) is None:
        return np.full(len(table), np.nan)
    errors = np.where(is_filled(required_column(table, name)), _numbers(given, in_percent), np.nan)
    refuse(given, errors <= 0, "must be above 0; no survey is exact")
    return errors


def _respondents(
    table: pd.DataFrame, name: str, cells: pd.Series, has_no_error: np.ndarray
) -> np.ndarray:
    """Each row's number of respondents, which it must have if it has no standard error."""
    respondents, filled = np.full(len(table), np.nan), is_filled(cells)
    # The measure's own respondents come last, so that they take the place of the whole row's.
    for names in (_RESPONDENTS, [f"{name}_{word}" for word in _RESPONDENTS]):
        if (given := find_column(table, *names)) is not None:
            counts = numbers_or_blanks(given, whole=True)
            refuse(given, filled & (counts < 2), "is too few; a measure needs 2 respondents")
            respondents = np.where(np.isnan(counts), respondents, counts)
    cause = f'needs a standard error in a column "{name}_se", or its respondents in "{name}_n"'
    refuse(cells, filled & has_no_error & np.isnan(respondents), cause)
    return respondents


def _second_measure(name: str, measures: Mapping[str, Kind | None]) -> str | None:
    """Name the measure from which the sampling error of a mean or a spread follows, if any."""
    if measures[name] == "mean opinion":
        spread = name.replace("_mean", "_sd")
        return spread if spread != name and spread in measures else None
    if measures[name] == "opinion spread" and (found := re.fullmatch(r"opinion_sd(\d*)", name)):
        return FOURTH_MOMENT + found[1]  # of everybody, or of the group with this number
    return None
