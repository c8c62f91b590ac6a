"""Experiment files, in TOML."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from abm.errors import suggest
from abm.experiments.design.experiment import DESIGN_KEYWORDS
from abm.files.reading import InputFile
from abm.parameters import Parameter

FILE_FORMAT = 1
_NEVER_IN_A_TABLE = {"replicates", "paired", "baseline", "series", "plot"}
_CONTROL_CHARACTER = re.compile(r"[\b\t\n\f\r]")
_BACKSLASH = (
    "between double quotes, a backslash starts an escape such as \\n; write a path with forward "
    "slashes, as in \"data/edges.csv\", or between single quotes, as in 'data\\edges.csv'"
)


def read_experiment(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read an experiment file, and return it as the arguments of `abm.sweep`.

    Parameters
    ----------
    path
        A TOML file. The paths in it are relative to its folder.

    Examples
    --------
    >>> abm.sweep(**read_experiment("batch_runs/costs.toml"), out="results")  # doctest: +SKIP
    """
    file = InputFile(path)
    given = read_toml(file)
    version = Parameter(name="format_version", kind=int, low=1)
    if version.check(given.pop("format_version", FILE_FORMAT)) > FILE_FORMAT:
        raise file.error("was written for a newer opinion-abm; upgrade to run it")
    for key in given:
        if key not in DESIGN_KEYWORDS:
            raise file.error(
                f'unknown key "{key}" (parameters go under [fixed] or [grid]); '
                + suggest(key, DESIGN_KEYWORDS)
            )
    for table, misplaced in (("fixed", {"model", *_NEVER_IN_A_TABLE}), ("grid", _NEVER_IN_A_TABLE)):
        if isinstance(given.get(table), dict):
            for key in given[table].keys() & misplaced:
                raise file.error(f"{key} stands under [{table}]; move it above the first table")
    grid = given.get("grid")
    if not ("model" in given or "rows" in given or (isinstance(grid, dict) and "model" in grid)):
        raise file.error('names no model; add a line such as model = "silence"')
    return {**given, "relative_to": file.path.parent}


def read_toml(file: InputFile) -> dict[str, Any]:
    """Read a TOML file into a dict, and explain the usual mistake with Windows paths.

    Between double quotes a backslash starts an escape, so such a path is either invalid or silently
    read as another. Both cases are refused.

    Parameters
    ----------
    file
        The file.

    Examples
    --------
    >>> read_toml(InputFile("experiment.toml"))["model"]  # doctest: +SKIP
    'silence'
    """
    with file.open_text() as stream:
        text = stream.read()
    try:
        given = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = int(place[1]) if place else text.rstrip().count("\n") + 1
        if path := re.search(r'"[^"]*\\[^"]*"', text.split("\n")[line - 1]):
            raise file.error(f"{path[0]}: {_BACKSLASH}", line) from None
        raise file.error(f"is not TOML: {error}") from None
    for value in _texts_in(given):
        if _CONTROL_CHARACTER.search(value) and re.search(r"\.\w+\Z", value):
            raise file.error(f"{json.dumps(value, ensure_ascii=False)}: {_BACKSLASH}")
    return given


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(entry)
