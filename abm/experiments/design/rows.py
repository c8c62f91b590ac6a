"""A design given as a table, with a row for each setting and a column for each parameter."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.experiments.adapters.keywords import as_typed
from abm.files.locations import in_folder
from abm.files.reading import fold, read_table, to_numbers
from abm.parameters import Parameter


class Rows:
    """A DataFrame, a list of dicts or a CSV file. An empty cell stands for the default."""

    def __init__(
        self, given: Any, folder: Path, known: Mapping[str, Parameter], is_plain_mesa: bool
    ) -> None:
        self.path = in_folder(folder, given) if isinstance(given, str | os.PathLike) else None
        if self.path:
            self.frame = _read(self.path, known, is_plain_mesa)
        elif isinstance(given, pd.DataFrame):
            named = [name for name in given.index.names if name is not None and name not in given]
            self.frame = given.assign(**{str(n): given.index.get_level_values(n) for n in named})
        elif isinstance(given, list | tuple) and all(isinstance(row, Mapping) for row in given):
            self.frame = pd.DataFrame(list(given), dtype=object)
        else:
            raise InputError("rows must be a DataFrame, a list of dicts or the name of a CSV file")
        if self.frame.empty or not self.frame.columns.is_unique:
            raise InputError("rows must have at least one row, and one column for each parameter")
        self.names = list(self.frame.columns)

    def __len__(self) -> int:
        return len(self.frame)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for row in self.frame.itertuples(index=False, name=None):
            yield {name: v for name, v in zip(self.names, row, strict=True) if not _is_blank(v)}

    def place(self, row: int) -> str:
        """The file and line of a row, or its label, for an error message."""
        label = self.frame.index[row]
        return f"{self.path}, line {label}" if self.path else f"row {label}"


def _is_blank(value: Any) -> bool:
    return (
        value == "" if isinstance(value, str) else pd.api.types.is_scalar(value) and pd.isna(value)
    )


def _read(path: Path, known: Mapping[str, Parameter], is_plain_mesa: bool) -> pd.DataFrame:
    table = read_table(path, expect=known)
    spelling = {fold(name): name for name in known}
    columns = {}
    for header, cells in table.items():
        name = header if header in known else spelling.get(fold(header), header)
        if name in columns:
            raise InputError(f"{path}: two columns give {name}")
        values = cells.astype(object)
        lists = cells.str.match(r"[\[{]").astype(bool)
        for line, cell in cells[lists].items():
            try:
                values.at[line] = json.loads(cell)
            except json.JSONDecodeError as error:
                raise cells.attrs["file"].error(
                    f"{name} is not a list: {error.msg}", line
                ) from None
        if is_plain_mesa:
            typed = [as_typed(known.get(name), value) for value in values]
            values = pd.Series(typed, values.index, dtype=object)
        elif name in known and known[name].kind in (int, float):
            numbers = (cells != "").astype(bool) & ~lists
            if known[name].per_agent:  # a word is the name of a node attribute
                numbers &= np.array([not cell[:1].isidentifier() for cell in cells])
            values[numbers] = to_numbers(cells[numbers], whole=known[name].kind is int)
        columns[name] = values
    return pd.DataFrame(columns)
