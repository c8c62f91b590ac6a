"""Finding a table's columns by name, and reading numbers that may be blank."""

from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError, suggest
from abm.files.reading import fold, to_numbers
from abm.files.reading.cells import MISSING, refuse
from abm.models.opinion import scale_ends


def find_column(table: pd.DataFrame, *names: str) -> pd.Series | None:
    """Return the column with one of some names, whatever its case, spaces and punctuation.

    Parameters
    ----------
    table
        A table from `read_table`.
    *names
        The names that the column may have. If it has none of them, the result is None.

    Examples
    --------
    >>> find_column(pd.DataFrame({"Round ": ["20"]}), "round").tolist()
    ['20']
    """
    found = [column for column in table.columns if fold(column) in map(fold, names)]
    if len(found) > 1:
        raise table.attrs["file"].error(f'has both "{found[0]}" and "{found[1]}"; keep only one')
    return table[found[0]] if found else None


def required_column(table: pd.DataFrame, name: str) -> pd.Series:
    """Return a column as `find_column` does, but raise an error if it is missing.

    Parameters
    ----------
    table, name
        A table from `read_table`, and the column's name.

    Examples
    --------
    >>> required_column(pd.DataFrame({"ROUND": ["20"]}), "round").name
    'ROUND'
    """
    if (cells := find_column(table, name)) is None:
        raise table.attrs["file"].error(f'has no column "{name}"; {suggest(name, table.columns)}')
    return cells


def is_filled(cells: pd.Series) -> np.ndarray:
    """Say for each cell whether it holds a value.

    Parameters
    ----------
    cells
        A column of a table from `read_table`.

    Examples
    --------
    >>> is_filled(pd.Series(["0.4", ""])).tolist()
    [True, False]
    """
    return ~cells.isin(MISSING).to_numpy(bool)


def numbers_or_blanks(cells: pd.Series, whole: bool = False) -> np.ndarray:
    """Read a column's numbers, with NaN for each blank cell.

    Parameters
    ----------
    cells
        A column of a table from `read_table`.
    whole
        Whether the numbers must be whole, and 0 or more.

    Examples
    --------
    >>> numbers_or_blanks(abm.files.reading.read_table(pd.DataFrame({"n": [3], "x": 1}))["n"])
    array([3.])
    """
    numbers, filled = np.full(len(cells), np.nan), is_filled(cells)
    if filled.any():
        numbers[filled] = to_numbers(cells[filled], whole)
    if whole:
        refuse(cells, (numbers < 0) | (numbers % 1 > 0), "is not a whole number from 0 up")
    return numbers


def on_scale(cells: pd.Series, scale: tuple[float, float]) -> np.ndarray:
    """Read a column of opinions, and map them onto 0 to 1. A blank cell gives NaN.

    Parameters
    ----------
    cells
        A column of a table from `read_table`.
    scale
        The lowest and the highest possible answer.

    Examples
    --------
    >>> table = abm.files.reading.read_table(pd.DataFrame({"round": 0, "opinion": [1, 4, 7]}))
    >>> on_scale(table["opinion"], (1, 7)).tolist()
    [0.0, 0.5, 1.0]
    """
    numbers, (low, high) = numbers_or_blanks(cells), scale
    refuse(
        cells,
        (numbers < low) | (numbers > high),
        f"is outside the scale of {low:g} to {high:g}; give the lowest and the highest possible "
        "answer as scale, and leave a missing answer blank",
    )
    return (numbers - low) / (high - low)


def check_source(name: str, given: Any) -> Any:
    """Turn a dict of columns into a DataFrame, for `read_table`. Anything else stays as it is.

    Parameters
    ----------
    name
        The argument's name, for an error message.
    given
        A file, a DataFrame or a dict of columns.

    Examples
    --------
    >>> check_source("data", {"round": [20, 60]}).shape
    (2, 1)
    """
    if not isinstance(given, dict):
        return given
    try:
        return pd.DataFrame(given)
    except ValueError as error:
        raise InputError(f"{name} must have a list for each column: {error}") from None


def check_scale(given: Any) -> tuple[float, float] | None:
    """Check the ends of a survey's or an experiment's scale, and return them.

    Parameters
    ----------
    given
        The lowest and the highest possible answer, or None.

    Examples
    --------
    >>> check_scale([1, 7])
    (1.0, 7.0)
    """
    return None if given is None else scale_ends(given)
