"""Finding a table's columns by name, and reading numbers that may be blank."""

import unicodedata

import numpy as np
import pandas as pd

from abm.errors import listed, suggest
from abm.files.reading import fold, to_numbers
from abm.files.reading.cells import MISSING, refuse
from abm.models.opinion import scale_ends

_MOST_NAMED = 15


def find_column(table: pd.DataFrame, *names: str) -> pd.Series | None:
    """Return the column with one of some names, whatever its case, spaces and punctuation.

    A column that the user has renamed comes back under the file's own name, for messages.
    """
    found = [column for column in table.columns if fold(column) in map(fold, names)]
    if len(found) > 1:
        raise table.attrs["file"].error(f'has both "{found[0]}" and "{found[1]}"; keep only one')
    if not found:
        return None
    return table[found[0]].rename(table.attrs.get("renamed", {}).get(found[0], found[0]))


def required_column(table: pd.DataFrame, name: str) -> pd.Series:
    """Return a column as `find_column` does, but raise an error if it is missing."""
    if (cells := find_column(table, name)) is None:
        raise table.attrs["file"].error(
            f'has no column "{name}"; if it has another name, say so as in '
            f'columns={{"Its name": "{name}"}}; {suggest(name, table.columns)}'
        )
    return cells


def is_filled(cells: pd.Series) -> np.ndarray:
    """Say for each cell whether it holds a value."""
    return ~cells.isin(MISSING).to_numpy(bool)


def as_label(text: str) -> str:
    """Spell a name or a category in one way, without case, wide letters or a full stop."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def numbers_or_blanks(cells: pd.Series, whole: bool = False) -> np.ndarray:
    """Read a column's numbers, with NaN for each blank. With `whole` they must be counts."""
    numbers, filled = np.full(len(cells), np.nan), is_filled(cells)
    if filled.any():
        numbers[filled] = to_numbers(cells[filled], whole)
    if whole:
        refuse(cells, (numbers < 0) | (numbers % 1 > 0), "is not a whole number from 0 up")
    return numbers


def on_scale(cells: pd.Series, scale: tuple[float, float]) -> np.ndarray:
    """Read a column of opinions, and map them onto 0 to 1. A blank cell gives NaN."""
    refuse(
        cells,
        is_filled(cells) & cells.str.contains("[A-Za-z]{2}").to_numpy(bool),
        "is not a number; give each answer's code and not its label, as "
        "pandas.read_stata(..., convert_categoricals=False) does, and leave a missing answer blank",
    )
    numbers, (low, high) = numbers_or_blanks(cells), scale
    refuse(
        cells,
        (numbers < low) | (numbers > high),
        f"is outside the scale of {low:g} to {high:g}; give the lowest and the highest possible "
        "answer as scale, and leave a missing answer blank",
    )
    return (numbers - low) / (high - low)


def unused_note(table: pd.DataFrame, unused: list[str]) -> list[str]:
    """A sentence that lists the columns which a fit has no use for, if there are any."""
    path = table.attrs["file"].path
    return [f"Not used from {path}: {listed(unused, _MOST_NAMED)}."] if unused else []


def check_scale(given: object) -> tuple[float, float] | None:
    """Check the lowest and the highest possible answer, if they are given."""
    return None if given is None else scale_ends(given)
