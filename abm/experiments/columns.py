"""The columns of a result table and their types, which must be known before its first row."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

TYPES = {
    "empty": pa.string(),
    "bool": pa.bool_(),
    "int": pa.int64(),
    "float": pa.float64(),
    "text": pa.string(),
}
_KINDS = {type(None): "empty", bool: "bool", int: "int", float: "float"}
_LARGEST = 2**53
"""A column may widen to float, so only text keeps every digit of a larger whole number."""


class Columns(dict[str, str]):
    """Each column's kind. It widens to hold whatever is added: to float, and at last to text."""

    def add(self, row: Mapping[str, Any]) -> None:
        for name, value in row.items():
            kind = _KINDS.get(type(value), "text")
            if kind == "int" and abs(value) > _LARGEST:
                kind = "text"
            if kind != self.get(name):
                self._widen(name, kind)

    def add_schema(self, schema: pa.Schema) -> None:
        kinds = {type_: kind for kind, type_ in TYPES.items()}
        for field in schema:
            self._widen(field.name, kinds[field.type])

    def _widen(self, name: str, kind: str) -> None:
        kinds = {kind, self.get(name, kind)} - {"empty"} or {"empty"}
        if len(kinds) > 1:
            kinds = {"float" if kinds == {"int", "float"} else "text"}
        self[name] = kinds.pop()

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(name, TYPES[kind]) for name, kind in self.items()])

    def table(self, rows: list[dict[str, Any]]) -> pa.Table:
        arrays = [of_kind([row.get(name) for row in rows], kind) for name, kind in self.items()]
        return pa.table(arrays, schema=self.schema)

    def fit(self, table: pa.Table) -> pa.Table:
        """Give a table these columns, with empty ones for those that it lacks."""
        have = set(table.column_names)
        arrays = [
            table[name].cast(TYPES[kind]) if name in have else pa.nulls(len(table), TYPES[kind])
            for name, kind in self.items()
        ]
        return pa.table(arrays, schema=self.schema)


def to_array(values: Any) -> pa.Array:
    """Any column as one of `TYPES`."""
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return of_kind(values, "text")
    if pa.types.is_integer(array.type):
        return array.cast(pa.int64())
    if pa.types.is_floating(array.type):
        return array.cast(pa.float64())
    if pa.types.is_large_string(array.type) or pa.types.is_null(array.type):
        return array.cast(pa.string())
    return array if array.type in TYPES.values() else of_kind(values, "text")


def of_kind(values: Iterable[Any], kind: str) -> pa.Array:
    if kind == "text":
        values = [None if value is None else str(value) for value in values]
    return pa.array(values, TYPES[kind])
