"""Fit files, in TOML."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abm.errors import InputError, suggest
from abm.files.locations import in_folder
from abm.files.reading import InputFile
from abm.files.sources import files_in
from abm.files.toml_input import read_toml
from abm.fitting.surveys.problem import check_problem
from abm.fitting.surveys.survey_fit import forecast_rounds

_COMMON_KEYS = ("scale", "seed", "encoding", "sheet")
_SURVEY_KEYS = (
    *("model", "data", "ranges", "fixed", "forecast"),
    *("answer_sd", "effective_draws", "max_runs", *_COMMON_KEYS),
)
_TRIALS_KEYS = (
    *("trials", "rules", "folds"),
    *("participant", "condition", "uncertainty", "heard_uncertainty", *_COMMON_KEYS),
)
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
    """Read a file for `abm fit`.

    Parameters
    ----------
    path
        A TOML file. The paths in it are relative to its folder.

    Examples
    --------
    >>> abm.fit(**read_fit_file("examples/survey.toml").arguments)  # doctest: +SKIP
    """
    file = InputFile(path)
    return check_fit_file(read_toml(file), file.path)


def check_fit_file(table: dict[str, Any], path: Path) -> FitFile:
    """Check the contents of a file for `abm fit`.

    Parameters
    ----------
    table
        What the file holds, or what a record says that it held.
    path
        The file, which need not exist any longer. The paths in it are relative to its folder.

    Examples
    --------
    >>> check_fit_file({"trials": "trials.csv"}, Path("fit.toml")).has_trials
    True
    """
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
            if key in _SURVEY_KEYS and (section, key) != ("fixed", "scale"):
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
    problem = problem.with_schedule(forecast.get("schedule"))
    problem.experiment(forecast_rounds(forecast["rounds"], []))
    problem.numeric_measures()
