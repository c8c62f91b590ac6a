"""Reads tables of measures, and tables of respondents' own opinions, into a `Survey`."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from abm.engine.display.glossary import Kind
from abm.errors import InputError, suggest
from abm.files.reading import fold, read_table
from abm.files.reading.cells import refuse
from abm.fitting.data_columns import (
    check_source,
    find_column,
    is_filled,
    numbers_or_blanks,
    on_scale,
    required_column,
)
from abm.fitting.surveys.extra_measures import AnswerShares, FourthMoment
from abm.fitting.surveys.observations import (
    Answers,
    NormalObservation,
    Observation,
    SampleMean,
    SampleSpread,
    YesOrNo,
)
from abm.fitting.surveys.observed import Survey
from abm.fitting.wording import listed

MAX_OBSERVATIONS = 2000
_MOST_ANSWERS = 13
_GROUPS_OF_ANSWERS = 11
_FINEST_STEPS = 1000

_RESPONDENTS = ("respondents", "n")
_ON_OPINION_SCALE = ("mean opinion", "opinion spread", "opinion distance")
_NEED_A_STANDARD_ERROR = ("opinion distance", "number")
"""The error of these kinds of measure does not follow from a number of respondents."""


def read_survey(
    sources: Sequence[Any],
    measures: Mapping[str, Kind | None],
    has_opinions: bool,
    scale: tuple[float, float] | None,
    answer_sd: float,
    **file_options: Any,
) -> Survey:
    """Read the data of a fit.

    Parameters
    ----------
    sources
        Files, DataFrames or dicts of columns.
    measures
        The model's numeric measures, each with its kind if the model's glossary has it.
    has_opinions
        Whether the model's agents have an opinion.
    scale, answer_sd
        As for `abm.fit`.
    **file_options
        Further keywords of `read_table`.

    Examples
    --------
    >>> waves = {"round": [20, 60], "share": [0.4, 0.3], "respondents": [500, 500]}
    >>> len(read_survey([waves], {"share": "share"}, False, None, 0).observations)
    2
    """
    survey = Survey()
    if scale:
        for name, kind in measures.items():
            if kind in _ON_OPINION_SCALE:
                origin = scale[0] if kind == "mean opinion" else 0
                survey.units[name] = origin, scale[1] - scale[0]
    expected = ["round", "opinion", *measures]
    tables = [read_table(check_source("data", s), expect=expected, **file_options) for s in sources]
    of_people = [table for table in tables if find_column(table, "opinion") is not None]
    if len(of_people) > 1:
        raise InputError("data has several tables of respondents; put their rows in one")
    if answer_sd and not of_people:
        raise InputError('answer_sd is for a table of respondents, with a column "opinion"')
    for table in tables:
        count = len(survey.observations)
        if find_column(table, "opinion") is None:
            _add_measures(survey, table, measures)
        elif has_opinions:
            _add_answers(survey, table, scale or (0, 1), answer_sd)
        else:
            raise table.attrs["file"].error(
                "has respondents' opinions, but this model's agents have none; give columns for "
                f"its measures instead: {', '.join(measures)}"
            )
        if len(survey.observations) == count:
            raise table.attrs["file"].error("has only blank cells where the data should be")
    if scale and not (of_people or survey.units.keys() & set(survey.needs)):
        raise InputError("scale is for opinions, and the data have none; leave it out")
    return survey


def _rounds(table: pd.DataFrame, needed: np.ndarray) -> np.ndarray:
    cells = required_column(table, "round")
    rounds = numbers_or_blanks(cells, whole=True)
    refuse(cells, np.isnan(rounds) & needed, "is missing; every observation needs its round")
    return rounds


def _check_size(table: pd.DataFrame, count: int) -> None:
    if count > MAX_OBSERVATIONS:
        raise table.attrs["file"].error(
            f"has {count:,} observations or waves, and a fit takes {MAX_OBSERVATIONS:,}; "
            "pool those of neighbouring rounds"
        )


def _note_unused(survey: Survey, table: pd.DataFrame, unused: list[str]) -> None:
    if unused:
        survey.notes.append(f"Not used from {table.attrs['file'].path}: {', '.join(unused):.200}.")


# Tables of measures.


def _add_measures(survey: Survey, table: pd.DataFrame, measures: Mapping[str, Kind | None]) -> None:
    required_column(table, "round")
    _note_unused(survey, table, _other_columns(table, measures))
    columns = {name: cells for name in measures if (cells := find_column(table, name)) is not None}
    if not columns:
        raise table.attrs["file"].error(
            f"has no column for any of the model's measures: {', '.join(measures)}"
        )
    filled = np.array([is_filled(cells) for cells in columns.values()])
    _check_size(table, int(filled.sum()))
    rounds = _rounds(table, filled.sum(axis=0) > 0)
    of_groups = [name for name in columns if name[-1].isdigit()]
    if of_groups and (shared := find_column(table, *_RESPONDENTS)) is not None:
        survey.notes.append(
            f'"{shared.name}" counts as the number of respondents in each group. If it is their '
            f'total, give each its own, as in "{of_groups[0]}_n".'
        )
    for name, cells in columns.items():
        kind, values = measures[name], numbers_or_blanks(cells)
        errors, respondents = _precision(table, name, kind, cells)
        # An estimate with a normal error may stray a little past 0 or 1.
        slack = np.where(np.isnan(errors), 0, 0.5)
        # A measure of no known kind is taken for a share only where it has no standard error.
        is_share = np.isnan(errors) if kind is None else kind == "share"
        refuse(cells, is_share & (abs(values - 0.5) > 0.5 + slack), _NOT_A_SHARE)
        origin, unit = survey.units.get(name, (0, 1))
        for row in np.flatnonzero(~np.isnan(values)):
            cell = int(rounds[row]), name, np.asarray((values[row] - origin) / unit)
            if np.isnan(errors[row]):
                survey.observations.append(_of_sample(survey, kind, *cell, respondents[row]))
            else:
                survey.observations.append(NormalObservation(*cell, se=errors[row] / unit))


_NOT_A_SHARE = (
    "is not a share from 0 to 1; write 68% as 0.68, and give any other kind of number a standard "
    "error in place of respondents"
)


def _other_columns(table: pd.DataFrame, measures: Collection[str]) -> list[str]:
    """The columns that the fit has no use for. One that looks like a mistyped name is refused."""
    endings = ("", "_se", *(f"_{word}" for word in _RESPONDENTS))
    known = [name + ending for name in measures for ending in endings]
    folded = set(map(fold, ["round", *_RESPONDENTS, *known]))
    present = set(map(fold, table.columns))
    others = [name for name in table.columns if fold(name) not in folded]
    for name in others:
        has_precision = any(fold(name + ending) in present for ending in endings[1:])
        if has_precision or difflib.get_close_matches(name.lower(), known, cutoff=0.8):
            raise table.attrs["file"].error(
                f'the model has no numeric measure "{name}"; {suggest(name, known)}'
            )
    for name in measures:
        for ending in endings[1:]:
            if fold(name + ending) in present and fold(name) not in present:
                raise table.attrs["file"].error(f'has "{name}{ending}", but no column "{name}"')
    return others


def _precision(
    table: pd.DataFrame, name: str, kind: Kind | None, cells: pd.Series
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's standard error and number of respondents for a measure. Either may be NaN."""
    errors, respondents = np.full((2, len(table)), np.nan)
    filled = is_filled(cells)
    if (given := find_column(table, f"{name}_se")) is not None:
        errors = numbers_or_blanks(given)
        refuse(given, filled & (errors <= 0), "must be above 0; no survey is exact")
    # The measure's own respondents come last, so that they take the place of the whole row's.
    for names in (_RESPONDENTS, [f"{name}_{word}" for word in _RESPONDENTS]):
        if (given := find_column(table, *names)) is not None:
            counts = numbers_or_blanks(given, whole=True)
            refuse(given, filled & (counts < 2), "is too few; a measure needs 2 respondents")
            respondents = np.where(np.isnan(counts), respondents, counts)
    without_error = filled & np.isnan(errors)
    if kind in _NEED_A_STANDARD_ERROR:
        cause = f'needs a standard error in a column "{name}_se", since it is not a share or a mean'
        refuse(cells, without_error, cause)
    cause = f'needs a standard error in a column "{name}_se", or its respondents in "{name}_n"'
    refuse(cells, without_error & np.isnan(respondents), cause)
    return errors, respondents


def _of_sample(
    survey: Survey, kind: Kind | None, round_: int, name: str, value: np.ndarray, n: float
) -> Observation:
    """An observation whose error follows from its number of respondents."""
    if kind in ("share", None):
        return YesOrNo(round_, name, np.array([value * n, n - value * n]))
    if kind == "mean opinion":
        return SampleMean(round_, name, value, respondents=n)
    if (moment := FourthMoment(name.removeprefix("opinion_sd"))) not in survey.extra_measures:
        survey.extra_measures.append(moment)
    return SampleSpread(round_, name, value, respondents=n)


# Tables of respondents.


def _add_answers(
    survey: Survey, table: pd.DataFrame, scale: tuple[float, float], answer_sd: float
) -> None:
    opinions = on_scale(required_column(table, "opinion"), scale)
    given = ~np.isnan(opinions)
    opinions, rounds = opinions[given], _rounds(table, given)[given]
    _check_size(table, len(waves := np.unique(rounds)))
    _note_unused(survey, table, [n for n in table.columns if fold(n) not in ("round", "opinion")])

    low, width = scale[0], scale[1] - scale[0]
    steps = _steps_of_scale(np.unique(opinions), width)
    count = steps + 1 if steps and steps < _MOST_ANSWERS else _GROUPS_OF_ANSWERS
    edges = (np.arange(count - 1) + 0.5) / (count - 1)
    if steps:  # each edge lies halfway between two answers that can be given
        edges = (np.floor(edges * steps) + 0.5) / steps
    labels = [f"{value:g}" for value in np.linspace(low, low + width, count)]
    names = tuple(f"answer {label}" for label in labels)
    survey.extra_measures.append(AnswerShares(names, tuple(edges.tolist()), answer_sd / width))
    survey.notes.append(f"Each opinion counts as the nearest of {listed(labels)}.")
    answers = np.searchsorted(edges, opinions, side="right")
    for wave in waves:
        counts = np.bincount(answers[rounds == wave], minlength=count).astype(float)
        survey.observations.append(Answers(int(wave), "opinion", counts, names))


def _steps_of_scale(opinions: np.ndarray, width: float) -> int | None:
    """The fewest equal steps from 0 to 1 that pass through every opinion and each whole answer."""
    whole = int(width) if float(width).is_integer() else 1
    for steps in range(whole, _FINEST_STEPS + 1, whole):
        if all(abs(opinion * steps - round(opinion * steps)) < 0.01 for opinion in opinions):
            return steps
    return None
