"""CSV output that is safe to open in a spreadsheet, and the way back to the original text."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

# Spreadsheets run a cell that starts with one of these, unless it is a number. A cell that already
# looks guarded gets another apostrophe, so that taking one off always restores the original.
_FORMULA = re.compile(r"'*(?:(?![+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)\s*[=+\-@]|[\t\r])")


def as_text(cell: Any) -> Any:
    """Put an apostrophe before a cell that a spreadsheet would take for a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def from_text(cell: Any) -> Any:
    """Take off the apostrophe that `as_text` put before a cell. Any other cell stays as it is."""
    guarded = isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell, 1)
    return cell[1:] if guarded else cell


def write_csv(frame: pd.DataFrame, target: Any, *, index: bool = False, **options: Any) -> int:
    """Write a table as CSV that is safe to open in a spreadsheet.

    A cell that a spreadsheet would run as a formula gets an apostrophe before it. The number of
    such cells is returned.

    Parameters
    ----------
    frame
        The table. It is not changed.
    target
        A path or an open file. A `Path` that ends in .gz gets a compressed file.
    index
        Whether to write the index as the first columns.
    **options
        Further options of `DataFrame.to_csv`.

    Examples
    --------
    >>> write_csv(pd.DataFrame({"handle": ["@ann", "bob"]}), "people.csv")  # doctest: +SKIP
    1
    """
    frame = frame.reset_index() if index else frame.copy(deep=False)
    guarded = 0

    def guard(cell: Any) -> Any:
        nonlocal guarded
        text = as_text(cell)
        guarded += text is not cell
        return text

    for place, (_, column) in enumerate(frame.items()):  # two columns may have one name
        if not pd.api.types.is_numeric_dtype(column):
            cells = map(guard, column.to_numpy(dtype=object))
            frame.isetitem(place, pd.Series(cells, index=frame.index, dtype=object))
    if options.get("header", True):
        frame = frame.rename(columns=guard)
    options = {"index": False, "lineterminator": "\n"} | options
    if isinstance(target, Path) and target.suffix.lower() == ".gz":
        # gzip would store the draft's name, and programs such as 7-Zip would unpack it as that.
        compression = {"method": "gzip", "filename": "", "mtime": 0}
        with target.open("wb") as stream:
            frame.to_csv(stream, compression=compression, **options)
    else:
        frame.to_csv(target, **options)
    return guarded


def guard_notice(count: int) -> str:
    """Return what a command tells its user after `write_csv` has guarded some cells."""
    return (
        f"An apostrophe was put before {count:,} cell(s) that start with =, +, - or @, so that a "
        "spreadsheet does not run them as formulas. abm takes it off again when it reads the file."
    )
