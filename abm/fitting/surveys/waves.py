"""Reads the time of each row of the data, and pools rows that are close in time into waves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from abm.engine.parameters.declarations import MAX_ROUNDS
from abm.errors import InputError
from abm.files.reading.cells import refuse
from abm.fitting.data_columns import find_column, numbers_or_blanks, required_column
from abm.fitting.surveys.timeline import Timeline, read_date, read_dates

MOST_DATED_WAVES = 24
_FINEST_POOLING = 2000
"""Times are first rounded to so many steps, since clustering takes memory for each pair."""
_USUAL_FORMATS = {
    "the month comes first": ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%B %d, %Y", "%b %d, %Y"),
    "the day comes first": ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d.%m.%Y", "%d %B %Y", "%d %b %Y"),
    "the year comes first": ("%Y/%m/%d", "%Y%m%d", "%Y-%m", "%Y"),
}


class Times(NamedTuple):
    """When each row of some tables was observed."""

    timeline: Timeline
    of_rows: list[np.ndarray]
    """For each table, the time of each row."""
    column: str
    """Whether they come from "round" or from "date"."""


def read_times(tables: Sequence[pd.DataFrame], date_format: str | None, start: object) -> Times:
    """Read the tables' rounds, or else their dates."""
    wants_dates = date_format is not None or start is not None
    if not (wants_dates or any(map(is_dated, tables))):
        rounds = []
        for cells in (required_column(table, "round") for table in tables):
            rounds.append(numbers_or_blanks(cells, whole=True))
            refuse(cells, np.isnan(rounds[-1]), "is missing; every observation needs its round")
            refuse(cells, rounds[-1] > MAX_ROUNDS, f"is over {MAX_ROUNDS:,}, the longest run")
        return Times(Timeline(), [each.astype(int) for each in rounds], "round")

    columns = [required_column(table, "date") for table in tables]
    dates = [_dates_in(cells, date_format) for cells in columns]
    first = min(each.min() for each in dates) if start is None else read_date(start, date_format)
    days = [(each - first).dt.days.to_numpy(int) for each in dates]
    for cells, each in zip(columns, days, strict=True):
        refuse(cells, each < 0, f"is before the start, {first:%Y-%m-%d}")
    return Times(Timeline(first, date_format), days, "date")


def is_dated(table: pd.DataFrame) -> bool:
    """A table with both columns goes by its rounds, unless the user has named its dates."""
    if find_column(table, "date") is None:
        return False
    return find_column(table, "round") is None or "date" in table.attrs["renamed"]


def _dates_in(cells: pd.Series, date_format: str | None) -> pd.Series:
    dates = read_dates(cells, date_format)
    if date_format is None and dates.isna().any():
        choices = {
            order: {"date_format": spelling}
            for order, spellings in _USUAL_FORMATS.items()
            for spelling in reversed(spellings)
            if read_dates(cells, spelling).notna().all()
        }
        if choices:
            cause = f'the dates in "{cells.name}" are not year-month-day, so state their spelling'
            raise cells.attrs["file"].question(cause, choices)
    expected = f'as date_format="{date_format}" says' if date_format else "such as 2017-01-20"
    refuse(cells, dates.isna(), f"is not a date {expected}; correct it, or the date_format")
    return dates


def pool_times(times: np.ndarray, most: int, people: np.ndarray | None = None) -> np.ndarray:
    """Give each row the mean time of its wave, with at most so many waves.

    Ward's clustering keeps the rows as near as it can to their own times. `people` numbers each
    row's respondent in a panel, and is -1 for other rows. A panel has waves of its own, so it gets
    the fewest in which nobody answers twice.
    """
    if len(np.unique(times)) <= most:
        return times
    from scipy.cluster.hierarchy import fcluster, ward  # slow to import

    step = -(-np.ptp(times) // _FINEST_POOLING)
    distinct, of_row = np.unique(times // step, return_inverse=True)
    tree = ward(distinct[:, np.newaxis].astype(float))
    for count in [most] if people is None else range(2, most + 1):
        waves = fcluster(tree, count, "maxclust")[of_row]
        if people is None or not _answers_twice(people, waves):
            return pd.Series(times).groupby(waves).transform("mean").round().to_numpy(int)
    raise InputError(
        f"the panel's dates do not fall into {most} waves in which nobody answers twice; "
        "raise max_waves, or give the rows of each wave one date"
    )


def _answers_twice(people: np.ndarray, waves: np.ndarray) -> bool:
    return bool(pd.DataFrame({"person": people, "wave": waves})[people >= 0].duplicated().any())
