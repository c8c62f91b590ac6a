"""Reads tables of measures, and tables of respondents' own opinions, into a `Survey`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from abm.engine.display.glossary import Kind
from abm.errors import InputError
from abm.files.reading import fold
from abm.fitting.data_columns import find_column, is_filled, required_column, unused_note
from abm.fitting.data_tables import Source, TableOptions, open_tables
from abm.fitting.surveys import answer_table, measure_table
from abm.fitting.surveys.observed import Survey
from abm.fitting.surveys.waves import MOST_DATED_WAVES, Times, is_dated, pool_times, read_times

MAX_OBSERVATIONS = 2000
_ON_OPINION_SCALE = ("mean opinion", "opinion spread", "opinion distance")


@dataclass(frozen=True)
class SurveyOptions(TableOptions):
    """The keywords of `abm.fit` that say how to read the data."""

    scale: tuple[float, float] | None = None
    answer_sd: float = 0
    percent: bool = False
    date_format: str | None = None
    start: object = None
    max_waves: int | None = None


def read_survey(
    sources: Sequence[Source],
    measures: Mapping[str, Kind | None],
    holds: answer_table.AgentsHold,
    options: SurveyOptions,
) -> Survey:
    """Read the data of a fit. `measures` are the model's numeric ones, each with any known kind."""
    known = ["round", "date", *answer_table.COLUMNS, *measure_table.column_names(measures)]
    notes: list[str] = []
    tables = [_with_data(table, measures, notes) for table in open_tables(sources, known, options)]
    of_people = [table for table in tables if _is_of_people(table)]
    if len(of_people) > 1:
        raise InputError("data has several tables of respondents; put their rows in one")
    if options.answer_sd and not of_people:
        raise InputError('answer_sd is for a table of respondents, with a column "opinion"')
    if of_people and holds is None:
        raise (
            of_people[0]
            .attrs["file"]
            .error(
                "has respondents' opinions, but this model's agents have none; give columns for "
                f"its measures instead: {', '.join(measures)}"
            )
        )

    times = read_times(tables, options.date_format, options.start)
    survey = Survey(timeline=times.timeline, units=_units(measures, options.scale), notes=notes)
    for table, waves in zip(tables, _waves(survey, tables, times, options), strict=True):
        if _is_of_people(table):
            scale = options.scale or (0, 1)
            used = answer_table.add_answers(survey, table, waves, scale, options.answer_sd, holds)
        else:
            used = measure_table.add_measures(survey, table, waves, measures, options.percent)
        _note_unused(survey, table, [times.column, *used])
        if (count := len(survey.observations)) > MAX_OBSERVATIONS:
            raise table.attrs["file"].error(
                f"has {count:,} observations or waves, and a fit takes {MAX_OBSERVATIONS:,}; "
                "pool those of neighbouring rounds"
            )

    observed = {observation.measure for observation in survey.observations}
    if options.scale and not (of_people or survey.units.keys() & observed):
        raise InputError("scale is for opinions, and the data have none; leave it out")
    if options.percent and not any(measures.get(name, "") in ("share", None) for name in observed):
        raise InputError("percent is for shares, and the data have none; leave it out")
    return survey


def _is_of_people(table: pd.DataFrame) -> bool:
    return find_column(table, "opinion") is not None


def _with_data(
    table: pd.DataFrame, measures: Mapping[str, Kind | None], notes: list[str]
) -> pd.DataFrame:
    """The rows in which something was observed."""
    if (opinions := find_column(table, "opinion")) is None:
        columns = list(measure_table.measure_columns(table, measures).values())
    else:
        columns = [opinions]
    has_data = np.any([is_filled(cells) for cells in columns], axis=0)
    # Some published panels fill in the answers of those who missed a wave, but give them no date.
    if find_column(table, "respondent") is not None and is_dated(table):
        is_undated = has_data & ~is_filled(required_column(table, "date"))
        has_data &= ~is_undated
        if is_undated.any():
            notes.append(f"{is_undated.sum():,} answer(s) with no date were left out.")
    if not has_data.any():
        raise table.attrs["file"].error("has only blank cells where the data should be")
    return table[has_data]


def _units(
    measures: Mapping[str, Kind | None], scale: tuple[float, float] | None
) -> dict[str, tuple[float, float]]:
    if scale is None:
        return {}
    return {
        name: (scale[0] if kind == "mean opinion" else 0, scale[1] - scale[0])
        for name, kind in measures.items()
        if kind in _ON_OPINION_SCALE
    }


def _waves(
    survey: Survey, tables: list[pd.DataFrame], times: Times, options: SurveyOptions
) -> list[np.ndarray]:
    """For each table, the time of each row's wave. Rounds are the user's own waves by default."""
    if options.max_waves is None and times.column == "round":
        return times.of_rows
    people = np.concatenate([answer_table.respondents_in(table) for table in tables])
    is_panel = len(np.unique(people[people >= 0])) < (people >= 0).sum()
    own = np.concatenate(times.of_rows)
    waves = pool_times(own, options.max_waves or MOST_DATED_WAVES, people if is_panel else None)
    if (moved := abs(waves - own).max()) > 0:
        survey.is_pooled = True
        survey.notes.append(
            f"The {len(own):,} rows were pooled into {len(np.unique(waves))} waves, which moves "
            f"none by more than {moved:,} {'day' if times.column == 'date' else 'round'}(s)."
        )
    return np.split(waves, np.cumsum([len(table) for table in tables])[:-1])


def _note_unused(survey: Survey, table: pd.DataFrame, used: list[str]) -> None:
    """List the columns that were not read, and refuse one that the user has asked for."""
    folded = set(map(fold, used))
    unused = [name for name in table.columns if fold(name) not in folded]
    for name in (name for name in unused if name in table.attrs["renamed"]):
        raise table.attrs["file"].error(
            f'has no use for "{table.attrs["renamed"][name]}" as {name}, given its other columns; '
            "leave it out of columns"
        )
    survey.notes += unused_note(table, unused)
