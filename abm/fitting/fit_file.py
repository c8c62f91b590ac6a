"""Fit files, in TOML."""

import datetime
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abm.errors import InputError, suggest
from abm.files.locations import in_folder
from abm.files.reading import InputFile
from abm.files.sources import files_in
from abm.files.toml_input import read_toml
from abm.fitting.surveys.fit_surveys import fit
from abm.fitting.surveys.problem import check_problem
from abm.fitting.surveys.timeline import Timeline, read_date
from abm.fitting.updates.fit_trials import fit_updates
from abm.parameters import declared

_OF_THE_COMMAND = {"jobs", "cluster", "progress", "relative_to", "table"}
"""These keywords of the two functions are not a file's to give. It calls the table "trials"."""
_SURVEY_KEYS = [key for key in (*declared(fit), "forecast") if key not in _OF_THE_COMMAND]
_TRIALS_KEYS = [key for key in ("trials", *declared(fit_updates)) if key not in _OF_THE_COMMAND]
_ALSO_OF_MODELS = dict.fromkeys(("fixed", "ranges"), ("scale", "start", "percent", "columns"))
"""A model may well have a parameter of such a name. If it has not, it refuses that itself."""
_NEEDED = {
    "model": 'add a line such as model = "silence"',
    "data": 'add a line such as data = "survey.csv"',
    "ranges": "add a table [ranges] with a line such as cost = [0, 0.5]",
}


@dataclass
class FitFile:
    """What a file asks for."""

    path: Path
    contents: dict[str, Any]
    """The file as it was read."""
    arguments: dict[str, Any]
    """Those of `abm.fit_updates` if it `has_trials`, and otherwise those of `abm.fit`."""
    has_trials: bool = False
    forecast: dict[str, Any] | None = None
    """The arguments of `Fit.forecast`."""

    @property
    def input_files(self) -> list[Path]:
        """The files that the fit reads: its data, and any network."""
        given = self.arguments["table" if self.has_trials else "data"]
        names = given if isinstance(given, list) else [given]
        if isinstance(fixed := self.arguments.get("fixed"), dict):
            names = [*names, *files_in(fixed, self.path.parent)]
        return [in_folder(self.path.parent, name) for name in names if isinstance(name, str)]


def read_fit_file(path: str | os.PathLike[str]) -> FitFile:
    """Read a file for `abm fit`."""
    file = InputFile(path)
    return check_fit_file(_dates_as_text(read_toml(file)), file.path)


def _dates_as_text(value: Any) -> Any:
    """TOML has dates without quotes, and a record, which is JSON, has not."""
    if isinstance(value, dict):
        return {key: _dates_as_text(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return list(map(_dates_as_text, value))
    return value.isoformat() if isinstance(value, datetime.date) else value


def check_fit_file(table: dict[str, Any], path: Path) -> FitFile:
    """Check the contents of a file for `abm fit`."""
    try:
        return _checked(table, path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _checked(table: dict[str, Any], path: Path) -> FitFile:
    given = dict(table)
    known = _TRIALS_KEYS if "trials" in given else _SURVEY_KEYS
    for key in given:
        if key not in known:
            hint = "" if "trials" in given else " (parameters go under [fixed] or [ranges])"
            raise InputError(f'unknown key "{key}"{hint}; {suggest(key, known)}')
    if not isinstance(given.get("encoding", ""), str):
        raise InputError('encoding must be a name in quotes, such as encoding = "cp1252"')
    given["relative_to"] = path.parent
    if "trials" in given:
        given["table"] = given.pop("trials")
        return FitFile(path, table, given, has_trials=True)
    for section in ("fixed", "ranges", "forecast"):
        if not isinstance(given.get(section), dict):
            continue
        for key in given[section]:
            if key in _SURVEY_KEYS and key not in _ALSO_OF_MODELS.get(section, ()):
                raise InputError(f"{key} stands under [{section}]; move it above the first table")
    for key, advice in _NEEDED.items():
        if key not in given:
            raise InputError(f"has no {key}; {advice}")
    if (forecast := given.pop("forecast", None)) is not None:
        _check_forecast(forecast, given)
    return FitFile(path, table, given, forecast=forecast)


def _check_forecast(forecast: Any, given: dict[str, Any]) -> None:
    """Refuse a bad forecast now, and not when the fit is done."""
    if not (isinstance(forecast, dict) and {"rounds"} <= forecast.keys() <= {"rounds", "schedule"}):
        raise InputError("[forecast] takes rounds, such as rounds = 1000, and perhaps a schedule")
    problem = check_problem(
        given["model"], given["ranges"], given.get("fixed"), given["relative_to"]
    )
    # The data are not read yet, so any start will do that is before every date.
    date_format = given.get("date_format")
    timeline = Timeline(read_date(given.get("start", "1800-01-01"), date_format), date_format)
    problem = problem.with_schedule(timeline, forecast.get("schedule"))
    problem.experiment(timeline.forecast_times(forecast["rounds"])[-1])
