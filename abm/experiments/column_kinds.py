"""The columns of a result table and their types, which must be known before its first row.

A cell holds a number, a truth value, text or an array. An array is stored as JSON, which keeps
every digit, and becomes a NumPy array again in a DataFrame.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

TYPES = {
    "empty": pa.string(),
    "bool": pa.bool_(),
    "int": pa.int64(),
    "float": pa.float64(),
    "text": pa.string(),
    "array": pa.large_string(),
}
"""The Arrow type of each kind of column. The manifest of a folder lists these kinds by name."""
_KIND_OF_TYPE = {type_: kind for kind, type_ in TYPES.items()}
_KIND_OF_VALUE = {
    type(None): "empty",
    bool: "bool",
    int: "int",
    float: "float",
    list: "array",
    dict: "array",
}
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
_LARGEST_INT = 2**53
"""A column may widen to float, so only text keeps every digit of a larger whole number."""


class ColumnKinds(dict[str, str]):
    """The kind of each column. A column widens to hold what is added: to float, and then text."""

    def add(self, row: Mapping[str, Any]) -> None:
        """Add any new columns of this row, and widen those that cannot hold its values."""
        for name, value in row.items():
            kind = _KIND_OF_VALUE.get(type(value), "text")
            if kind == "int" and abs(value) > _LARGEST_INT:
                kind = "text"
            if kind != self.get(name):
                self._widen(name, kind)

    def add_schema(self, schema: pa.Schema) -> None:
        """Add any new columns of an Arrow table, and widen those that cannot hold its values."""
        for field in schema:
            self._widen(field.name, _KIND_OF_TYPE[field.type])

    def _widen(self, name: str, kind: str) -> None:
        before = self.get(name, "empty")
        if before == "empty":
            self[name] = kind
        elif kind not in ("empty", before):
            self[name] = "float" if {before, kind} == {"int", "float"} else "text"

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(name, TYPES[kind]) for name, kind in self.items()])

    def table(self, rows: list[dict[str, Any]]) -> pa.Table:
        """Build an Arrow table of these rows. A cell is empty where a row lacks the column."""
        arrays = [of_kind([row.get(name) for row in rows], kind) for name, kind in self.items()]
        return pa.table(arrays, schema=self.schema)

    def conform(self, table: pa.Table) -> pa.Table:
        """Give a table these columns, with empty ones for those that it lacks."""
        have = set(table.column_names)
        arrays = [
            table[name].cast(TYPES[kind]) if name in have else pa.nulls(len(table), TYPES[kind])
            for name, kind in self.items()
        ]
        return pa.table(arrays, schema=self.schema)


def to_column(values: Any) -> pa.Array:
    """Turn values into an Arrow array with one of the `TYPES`.

    Values of mixed types become text.
    """
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        return _of_any_values(values)
    if array.type in (pa.float64(), pa.int64(), pa.string(), pa.bool_()):
        return array
    if pa.types.is_integer(array.type):
        return array.cast(pa.int64())
    if pa.types.is_floating(array.type):
        return array.cast(pa.float64())
    if pa.types.is_large_string(array.type) or pa.types.is_null(array.type):
        return array.cast(pa.string())
    return _of_any_values(values)


def _of_any_values(values: Iterable[Any]) -> pa.Array:
    """The slow way, for arrays and for columns of mixed or unusual values."""
    plain, columns = json.loads(to_json(list(values))), ColumnKinds(column="empty")
    for value in plain:
        columns.add({"column": value})
    return of_kind(plain, columns["column"])


def of_kind(values: Iterable[Any], kind: str) -> pa.Array:
    """Turn plain Python values into an Arrow array of a given kind.

    The kind is a key of `TYPES`, and None is an empty cell.
    """
    if kind in ("text", "array"):
        values = [None if value is None else _as_text(value) for value in values]
    return pa.array(values, TYPES[kind])


def _as_text(value: Any) -> str:
    return to_json(value) if isinstance(value, list | dict) else str(value)


def _plain(value: Any) -> Any:
    """What JSON stores for a value that it does not know."""
    if isinstance(value, pd.DataFrame):
        return {str(name): column for name, column in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    return list(value) if isinstance(value, range) else str(value)


_ENCODER = json.JSONEncoder(default=_plain, separators=(",", ":"))


def to_json(value: Any) -> str:
    """Write any value as JSON. An array keeps all its entries, however long it is.

    A value that JSON has no type for becomes its text.
    """
    try:
        return _ENCODER.encode(value)
    except TypeError:  # JSON's keys are text, and it converts only Python's own numbers
        return _ENCODER.encode(_with_text_keys(value))


def _with_text_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _with_text_keys(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_with_text_keys(entry) for entry in value]
    return value


def from_frame(frame: pd.DataFrame) -> pa.Table:
    """Turn a DataFrame into an Arrow table whose columns all have one of the `TYPES`.

    Its index is left out.
    """
    return pa.table({name: to_column(column) for name, column in frame.items()})


def to_nullable_frame(table: pa.Table) -> pd.DataFrame:
    """Turn an Arrow table into a DataFrame for writing or summarising.

    Whole numbers stay whole beside empty cells, and arrays stay JSON text.
    """
    return table.to_pandas(types_mapper=_NULLABLE.get)


def to_frame(table: pa.Table) -> pd.DataFrame:
    """Turn an Arrow table into a DataFrame for the user, in which arrays are NumPy arrays again."""
    frame = table.to_pandas(use_threads=False)
    for field in table.schema:
        if field.type == TYPES["array"]:
            cells = map(_from_json, table[field.name].to_pylist())
            frame[field.name] = np.fromiter(cells, object, len(table))
    return frame


def _from_json(text: str | None) -> Any:
    value = json.loads(text or "null")
    if not isinstance(value, list):
        return value
    try:
        array = np.array(value)
    except ValueError:  # its rows differ in length
        return np.fromiter(value, object, len(value))
    # NumPy would turn any numbers that stand among words into words too.
    return np.array(value, object) if array.dtype.kind == "U" else array
