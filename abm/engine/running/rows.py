"""A growing table, which Mesa wants as lists and pandas as arrays."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd

Columns = Mapping[str, np.ndarray | Sequence[object]]
"""Some rows: for each name, an entry for each row. "round" is always among the names."""

_FEWEST_FOR_ARRAYS = 8


class Rows:
    """The rows of a history. Those that came many at once stay in arrays until lists are needed."""

    def __init__(self) -> None:
        self._lists: dict[str, list[object]] = {"round": []}
        self._later: list[Columns] = []
        self._floats: set[str] = set()
        """The columns that hold nothing but floats. pandas is slow to find that out in a list."""

    def append(self, columns: Columns) -> None:
        self._later.append(columns)
        if len(self._later) == 1 and len(columns["round"]) < _FEWEST_FOR_ARRAYS:
            self.lists()

    def lists(self) -> dict[str, list[object]]:
        """Return the columns as lists. A measure that a row lacks, as `tie_gap` may, is NaN."""
        lists = self._lists
        for columns in self._later:
            before = len(lists["round"])
            for name, values in columns.items():
                is_array = isinstance(values, np.ndarray)
                if name not in lists:
                    lists[name] = [np.nan] * before
                    self._floats.add(name)
                if not (is_array and values.dtype == float):  # type: ignore[union-attr]
                    self._floats.discard(name)
                lists[name] += values.tolist() if is_array else values  # type: ignore[union-attr]
            for name in lists.keys() - columns.keys() if len(lists) > len(columns) else ():
                lists[name] += [np.nan] * len(columns["round"])
        self._later = []
        return lists

    def frame(self) -> pd.DataFrame:
        lists, later = self._lists, self._later
        if any(columns.keys() != lists.keys() for columns in later) or not self._are_arrays():
            lists, later = self.lists(), []
        table = {n: np.array(v, float) if n in self._floats else v for n, v in lists.items()}
        if later:
            table = {n: np.concatenate([v, *(part[n] for part in later)]) for n, v in table.items()}
        return pd.DataFrame(table, copy=False)

    def _are_arrays(self) -> bool:
        """Whether joining the later rows as arrays gives each column the type that a list would."""
        parts = (values for columns in self._later for values in columns.values())
        is_filled = bool(self._lists["round"])
        return is_filled and all(isinstance(v, np.ndarray) and _is_usual(v.dtype) for v in parts)

    def copy(self) -> Self:
        twin = type(self)()
        twin._lists = {name: list(values) for name, values in self.lists().items()}
        twin._floats = set(self._floats)
        return twin


def _is_usual(kind: np.dtype) -> bool:
    return kind in (np.float64, np.int64, np.bool_) or kind.kind == "U"
