"""Convert a table's text cells to numbers.

A column of cells is a Series indexed by line number, with its `InputFile` in `attrs["file"]`.
"""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from abm.errors import InputError, suggest
from abm.files.reading.input_file import InputFile

TEXT = pd.ArrowDtype(pa.string())
NUMBER = r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
_NUMBER = re.compile(NUMBER)
MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "NULL"]
SHEET_ERRORS = ["#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"]
"""What a spreadsheet writes to CSV for a formula that failed."""
SHEET_ERROR_CAUSE = "is a spreadsheet's error; correct the cell, or empty it"
_LIKE_THOUSANDS = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"


def fold(name: str) -> str:
    """Drop a name's case, spaces and punctuation: `fold("Node ID")` is `"nodeid"`."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_number(cell: str) -> bool:
    return len(cell) < 400 and _NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def find_name(given: str, names: list[str], file: InputFile, noun: str = "column") -> str:
    """Return the name that the user meant, in any letter case. A column may go by its number."""
    known = {str(k): name for k, name in enumerate(names, 1) if noun == "column"}
    known |= {fold(name): name for name in names} | {name: name for name in names}
    if name := known.get(given) or known.get(fold(given)):
        return name
    raise file.error(f'has no {noun} "{given}"; {suggest(given, names)}')


def refuse(cells: pd.Series, bad: np.ndarray | pd.Series, cause: str) -> None:
    """Raise an error that quotes the first cell for which `bad` is true, if there is one."""
    bad = np.asarray(bad, dtype=bool)
    if bad.any():
        row = int(bad.argmax())
        cell = cells.iloc[row]
        message = f'{cells.name} "{cell[:60]}" {cause}' if cell else f"{cells.name} is empty"
        raise cells.attrs["file"].error(message, cells.index[row])


def to_numbers(cells: pd.Series, whole: bool = False) -> np.ndarray:
    """Return a column's finite numbers, which may have a decimal point or a decimal comma.

    In `whole` numbers, `1,000` is ambiguous even beside semicolons.
    """
    # Spreadsheets separate with semicolons precisely where the comma is the decimal mark.
    semicolons = cells.attrs["file"].separator == ";"
    try:
        numbers = pa.array(cells).cast(pa.float64())
        if semicolons:
            _check_marks(cells, ".")
    except pa.ArrowInvalid:
        cells = cells.where(~cells.str.startswith("−"), cells.str.replace("−", "-"))
        grouped = cells.str.fullmatch("[-+]?[0-9]{1,3}([., \u202f'][0-9]{3})+([.,][0-9]+)?")
        bad = ~cells.str.fullmatch(NUMBER)
        refuse(cells, bad & ~grouped, "is not a number")
        refuse(cells, bad, "is not a plain number; remove the thousands separators")
        point = cells.str.contains(".", regex=False)
        refuse(cells, point, "is ambiguous: the column has both decimal points and commas")
        if whole or not semicolons:
            _check_marks(cells, ",")
        numbers = pa.array(cells.str.replace(",", ".", regex=False)).cast(pa.float64())
    refuse(cells, ~np.isfinite(numbers), "is not a finite number")
    return np.asarray(numbers)


def to_values(cells: pd.Series) -> pd.Series:
    """Return a column as integers, else as floats, else as text. `NA` and the like are missing."""
    present = ~np.asarray(cells.isin(MISSING), dtype=bool)
    filled = cells[present]
    values = pd.Series(filled.to_numpy(object))
    # pandas 2.2 needs the brackets around alternatives.
    if filled.str.fullmatch("(?:0|-?[1-9][0-9]{0,17})").all():
        values = values.astype("int64").astype("int64" if present.all() else "Int64")
    elif not filled.str.fullmatch("(?:0[0-9]+|[0-9]{16,})").any():  # codes that a float alters
        with suppress(InputError):
            values = pd.Series(to_numbers(filled))
    values = values.set_axis(np.flatnonzero(present)).reindex(range(len(cells)))
    return values.set_axis(cells.index).rename(cells.name)


def _check_marks(cells: pd.Series, mark: str) -> None:
    """Refuse a column in which `mark` could be the decimal mark or a thousands separator."""
    marked = cells.str.contains(mark, regex=False)
    if marked.any() and cells[marked].str.fullmatch(_LIKE_THOUSANDS).all():
        fix = "remove the mark if it separates thousands, or add a final 0 if it is decimal"
        refuse(cells, marked, f"is ambiguous; {fix}")
