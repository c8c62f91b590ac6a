"""Excel sheets and DataFrames. Both become CSV in memory, so that one set of rules reads all."""

import csv
import io
import os
from pathlib import Path
from typing import IO, TypeAlias

import pandas as pd

from abm.files.reading.input_file import WORKBOOK_MAGIC, InputFile

TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame


class MemoryTable(InputFile):
    """CSV text that stands in for a file."""

    separator, encoding = ",", "utf-8"

    def __init__(self, name: str, text: str, prefix: str = "", header: bool | None = None) -> None:
        self.path, self.keyword_prefix, self.header = Path(name), prefix, header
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
    if not is_frame and file.magic in WORKBOOK_MAGIC:
        from abm.files.reading.workbook import sheet_as_csv  # openpyxl is slow to import

        title, text = sheet_as_csv(file, sheet)
        return MemoryTable(f'{file.path}, sheet "{title}"', text, prefix)
    if sheet is not None:
        raise file.error(f"is not a workbook, so {prefix}sheet= does not apply")
    return file


def _from_frame(frame: pd.DataFrame, of_nodes: bool) -> MemoryTable:
    """Write a DataFrame as CSV. Its index is the first column, unless it only numbers rows."""
    rows, named = frame.index, not isinstance(frame.columns, pd.RangeIndex)
    labelled = any(rows.names) or rows.dtype.kind != "i" or (named and rows.equals(frame.columns))
    labelled |= of_nodes and not rows.equals(pd.RangeIndex(len(rows)))
    text = frame.to_csv(index=labelled, header=named or labelled, quoting=csv.QUOTE_NONNUMERIC)
    return MemoryTable(
        "node DataFrame" if of_nodes else "DataFrame", text, header=named or labelled
    )
