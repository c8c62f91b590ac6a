"""Excel sheets and DataFrames. Both become CSV in memory, so that one set of rules reads all."""

import csv
import io
import os
import warnings
from pathlib import Path
from typing import IO, Any, TypeAlias

import pandas as pd

from abm.files.reading.cells import fold
from abm.files.reading.input_file import InputFile

TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame
MAX_SHEET_CELLS = 100_000_000
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .xls


class MemoryTable(InputFile):
    """CSV text that stands in for a file."""

    separator, encoding = ",", "utf-8"

    def __init__(self, name: str, text: str, header: bool | None = None) -> None:
        self.path, self.header = Path(name), header
        self._bytes = text.encode(errors="replace")
        self.size = len(self._bytes)

    def open_bytes(self) -> IO[bytes]:
        return io.BytesIO(self._bytes)


def open_input(
    source: TableSource, encoding: str = "utf-8", sheet: str | None = None, prefix: str = ""
) -> InputFile:
    """Open a file, a workbook's sheet or a DataFrame. `prefix` is "node_" for a node table."""
    is_frame = isinstance(source, pd.DataFrame)
    file = _from_frame(source, bool(prefix)) if is_frame else InputFile(source, encoding)
    file.keyword_prefix = prefix
    if not is_frame and file.magic in _WORKBOOK_MAGIC:
        return _from_workbook(file, sheet)
    if sheet is not None:
        raise file.error(f"is not a workbook, so {prefix}sheet= does not apply")
    return file


def _from_frame(frame: pd.DataFrame, of_nodes: bool) -> MemoryTable:
    """Write a DataFrame as CSV. Its index is the first column, unless it only numbers rows."""
    rows, named = frame.index, not isinstance(frame.columns, pd.RangeIndex)
    labelled = any(rows.names) or rows.dtype.kind != "i" or (named and rows.equals(frame.columns))
    labelled |= of_nodes and not rows.equals(pd.RangeIndex(len(rows)))
    text = frame.to_csv(index=labelled, header=named or labelled, quoting=csv.QUOTE_NONNUMERIC)
    return MemoryTable("node DataFrame" if of_nodes else "DataFrame", text, named or labelled)


def _from_workbook(file: InputFile, wanted: str | None) -> MemoryTable:
    """Write a sheet as CSV: the one asked for, the one with the usual name, or the only one."""
    try:
        with warnings.catch_warnings(action="ignore"), pd.ExcelFile(file.path, "openpyxl") as book:
            sheets = {sheet.title: sheet for sheet in book.book.worksheets}
            usual = ("nodes", "vertices") if file.keyword_prefix else ("edges",)
            names = [name for name in sheets if fold(name) in ([fold(wanted)] if wanted else usual)]
            names = names or [name for name in sheets if not wanted and _count_cells(sheets[name])]
            readable = len(names) == 1 and _count_cells(sheets[names[0]]) <= MAX_SHEET_CELLS
            frame = book.parse(names[0], None, dtype=object, na_filter=False) if readable else None
    except Exception as problem:  # openpyxl has no common class for the faults of a file
        cause = f"is not an .xlsx workbook ({problem}); save it as .xlsx or CSV, or unpack it"
        raise file.error(cause) from None
    if len(names) != 1:
        choices = {f'you mean "{name}"': {f"{file.keyword_prefix}sheet": name} for name in sheets}
        raise file.question(f'has no sheet "{wanted}"' if wanted else "needs a sheet", choices)
    if frame is None:
        raise file.error(f"has a sheet of more than {MAX_SHEET_CELLS:,} cells; save it as CSV")
    text = frame.map(_as_stored).to_csv(index=False, header=False)
    return MemoryTable(f'{file.path}, sheet "{names[0]}"', text)


def _count_cells(sheet: Any) -> int:
    if (sheet.max_row or 1) > 1:
        return sheet.max_row * sheet.max_column
    sheet.reset_dimensions()  # some programs do not record a sheet's size
    widths = list(map(len, sheet.values))
    return len(widths) * max(widths, default=0)


def _as_stored(cell: Any) -> Any:
    """Excel keeps 15 digits of a number, so a longer one must not pass for an exact id."""
    return f"{cell:.14E}" if isinstance(cell, int) and abs(cell) >= 10**15 else cell
