"""Experiment files, in TOML."""

import os
from typing import Any

from abm.errors import suggest
from abm.experiments.design.experiment import DESIGN_KEYWORDS
from abm.files.reading import InputFile
from abm.files.toml_input import read_toml
from abm.parameters import Parameter

FILE_FORMAT = 1
_NEVER_IN_A_TABLE = {"replicates", "paired", "baseline", "series", "plot"}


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
