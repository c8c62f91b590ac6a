"""The data's own clock, which counts days after a start or else the data's rounds.

A `time` is always on this clock. The pace turns it into rounds of the model.
"""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from abm.engine.parameters.schedule import TIMING
from abm.engine.running.clock import ROUNDS
from abm.errors import InputError

Moment = int | str | datetime.date
"""A time as users give it: one of the data's rounds, a date, or the days after the start."""
Schedule = list[Mapping[str, object]]
_TIMES_IN_A_BAND = 50
_MOST_FORECAST_TIMES = 2000


@dataclass(frozen=True)
class Timeline:
    """Converts between times and what users write and read."""

    start: pd.Timestamp | None = None
    """The date of time 0, or None for data with a column `round`."""
    date_format: str | None = None

    def time_of(self, given: object) -> int:
        """Read a round, a date or a number of days."""
        if not isinstance(given, str | datetime.date) or str(given).isdecimal():
            return ROUNDS.check(given)
        if self.start is None:
            raise InputError(f'the data have rounds and no dates, so give a round, not "{given}"')
        if (days := (read_date(given, self.date_format) - self.start).days) < 0:
            raise InputError(f"{given} is before the start, {self.start:%Y-%m-%d}")
        return days

    def on_axis(self, time: object) -> object:
        """A time as plots have it, which is a date or the data's round."""
        return time if self.start is None else self.start + pd.Timedelta(time, unit="D")

    def in_words(self, time: int) -> str:
        """As in "at round 20" or "on 2019-10-04"."""
        return f"at round {time}" if self.start is None else f"on {self.on_axis(time):%Y-%m-%d}"

    def labelled(self, table: pd.DataFrame, pace: float) -> pd.DataFrame:
        """Replace a table's `time` by the data's `round`, or by a `date` and the model's round."""
        if self.start is None:
            return table.rename(columns={"time": "round"})
        dates = {
            name: self.start + pd.to_timedelta(table[name], unit="D")
            for name in table.columns.intersection(["time", "since"])
        }
        dated = table.assign(**dates).rename(columns={"time": "date"})
        dated.insert(1, "round", table["time"] * pace)
        return dated

    def read_schedule(self, given: object) -> Schedule:
        """List a schedule's entries, with times in place of dates. The model checks the rest."""
        entries: Iterable[Any]
        entries = given if isinstance(given, list | tuple) else [] if given is None else [given]
        return [
            {key: self.time_of(v) if key in ("at", "until") else v for key, v in entry.items()}
            if isinstance(entry, Mapping)
            else entry
            for entry in entries
        ]

    def interventions(self, schedule: Schedule) -> list[tuple[object, object, str]]:
        """When each change begins and ends, as a plot's axis has it, and what it changes."""
        return [
            (
                self.on_axis(entry["at"]),
                self.on_axis(entry.get("until", entry["at"])),
                ", ".join(name for name in entry if name not in TIMING),
            )
            for entry in schedule
        ]

    def forecast_times(self, given: object, waves: Iterable[int] = ()) -> list[int]:
        """The times that a forecast reports: those listed, or some up to one, with the waves."""
        if isinstance(given, Iterable) and not isinstance(given, str):
            listed = sorted(set(map(self.time_of, given)))
            if not 0 < len(listed) <= _MOST_FORECAST_TIMES:
                raise InputError(
                    f"a forecast takes from 1 to {_MOST_FORECAST_TIMES:,} rounds in a list"
                )
            return listed
        last = self.time_of(given)
        spacing = max(1, -(-last // _TIMES_IN_A_BAND))
        return sorted({*range(0, last, spacing), *(wave for wave in waves if wave < last), last})


def at_pace(schedule: Schedule, pace: float) -> Schedule:
    """Move a checked schedule from the data's clock to the nearest rounds of the model."""
    # A slow pace may bring two changes of a parameter to one round. The later then holds.
    changes: dict[tuple[str, int], Mapping[str, object]] = {}
    for entry in sorted(schedule, key=lambda entry: ROUNDS.check(entry["at"])):
        rounds = {key: round(ROUNDS.check(entry[key]) * pace) for key in TIMING & entry.keys()}
        if rounds.get("every") == 0:
            rounds["every"] = 1
        for name in (name for name in entry if name not in TIMING):
            changes[name, rounds.get("until", rounds["at"])] = rounds | {name: entry[name]}
    return list(changes.values())


def read_dates(texts: pd.Series, date_format: str | None) -> pd.Series:
    """The day of each text, or NaT. Year-month-day is always understood, as it is unambiguous."""
    texts = texts.astype(object).str.removesuffix(".0")  # as a year may be stored
    year_first = texts.str.extract(r"^(\d{4}-\d\d?-\d\d?)(?:$|[ T])", expand=False)
    dates = pd.to_datetime(year_first, format="%Y-%m-%d", errors="coerce")
    if date_format is None:
        return dates
    try:
        if "%" not in date_format:  # pandas takes "mixed" as leave to guess
            raise ValueError(f'"{date_format}" has no % codes')
        stated = pd.to_datetime(texts, format=date_format, errors="coerce", utc=True)
    except (ValueError, TypeError) as error:
        raise InputError(f'date_format must be such as "%m/%d/%Y": {error}') from None
    return stated.dt.tz_localize(None).dt.normalize().fillna(dates)


def read_date(given: object, date_format: str | None) -> pd.Timestamp:
    """Read one date that a user has given as a keyword."""
    is_text = not isinstance(given, datetime.date)  # whose text is always year-month-day
    date = read_dates(pd.Series([str(given)]), date_format if is_text else None)[0]
    if pd.isna(date):
        raise InputError(f'"{given!s:.60}" is not a date; write it as in "2017-01-20"')
    return date
