"""Finding a table's columns by name, and reading numbers that may be blank."""

from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError, suggest
from abm.files.reading import fold, to_numbers
from abm.files.reading.cells import MISSING, refuse
from abm.models.opinion import scale_ends


def find_column(table: pd.DataFrame, *names: str) -> pd.Series | None:
    """The column with one of these names, whatever its case, spaces and punctuation."""
    found = [column for column in table.columns if fold(column) in map(fold, names)]
    if len(found) > 1:
        raise table.attrs["file"].error(f'has both "{found[0]}" and "{found[1]}"; keep only one')
    return table[found[0]] if found else None


def required_column(table: pd.DataFrame, name: str) -> pd.Series:
    if (cells := find_column(table, name)) is None:
        raise table.attrs["file"].error(f'has no column "{name}"; {suggest(name, table.columns)}')
    return cells


def is_filled(cells: pd.Series) -> np.ndarray:
    return ~cells.isin(MISSING).to_numpy(bool)


def numbers_or_blanks(cells: pd.Series, whole: bool = False) -> np.ndarray:
    """A column's numbers, with NaN for each blank cell. With `whole`, they must be counts."""
    numbers, filled = np.full(len(cells), np.nan), is_filled(cells)
    if filled.any():
        numbers[filled] = to_numbers(cells[filled], whole)
    if whole:
        refuse(cells, (numbers < 0) | (numbers % 1 > 0), "is not a whole number from 0 up")
    return numbers


def on_scale(cells: pd.Series, scale: tuple[float, float]) -> np.ndarray:
    """A column of opinions, with the ends of their scale as 0 and 1, and NaN for a blank."""
    numbers, (low, high) = numbers_or_blanks(cells), scale
    refuse(
        cells,
        (numbers < low) | (numbers > high),
        f"is outside the scale of {low:g} to {high:g}; give the lowest and the highest possible "
        "answer as scale, and leave a missing answer blank",
    )
    return (numbers - low) / (high - low)


def check_source(name: str, given: Any) -> Any:
    """What `read_table` takes. A dict of columns becomes a DataFrame."""
    if not isinstance(given, dict):
        return given
    try:
        return pd.DataFrame(given)
    except ValueError as error:
        raise InputError(f"{name} must have a list for each column: {error}") from None


def check_scale(given: Any) -> tuple[float, float] | None:
    """The two ends of a survey's or an experiment's scale."""
    return None if given is None else scale_ends(given)
