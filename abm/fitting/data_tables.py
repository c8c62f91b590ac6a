"""Opens tables as they were published: picks their rows, and gives their columns our names."""

import os
import re
import struct
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from abm.errors import InputError, suggest
from abm.files.reading import fold, read_table, to_values
from abm.fitting.data_columns import as_label, find_column

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Mapping[str, object]
"""A file, a DataFrame or a dict of columns."""
_WITH_WAVE = re.compile(r"(.*?)[\W_]*(\d+)")


@dataclass(frozen=True)
class TableOptions:
    """The keywords of `abm.fit` and `abm.fit_updates` that say how to open a table."""

    columns: Mapping[str, str] | None = None
    where: Mapping[str, object] | None = None
    encoding: str = "utf-8"
    sheet: str | None = None


def open_tables(
    sources: Sequence[Source], known: Collection[str], options: TableOptions
) -> list[pd.DataFrame]:
    """Read tables as text. `known` are the names of the columns that the caller can use."""
    columns = _checked_names(options.columns, known)
    if not isinstance(where := {} if options.where is None else options.where, Mapping):
        raise InputError('where must give columns and values, as in {"Category": "impeach"}')
    tables = [_read(source, [*known, *columns, *map(str, where)], options) for source in sources]
    for name, wanted in where.items():
        _require_somewhere(tables, str(name), "where")
        tables = [_rows_with(table, str(name), wanted) for table in tables]
    tables = [_stacked(table, columns) for table in tables]
    for name in columns:
        _require_somewhere(tables, name, "columns")
    return [_renamed(table, columns) for table in tables]


def _checked_names(given: object, known: Collection[str]) -> dict[str, str]:
    given = {} if given is None else given
    if not isinstance(given, Mapping):
        raise InputError('columns must give our name for each of yours, as in {"Yes": "share"}')
    folded, names = set(map(fold, known)), {}
    for theirs, ours in ((str(theirs), str(ours or "")) for theirs, ours in given.items()):
        # A column such as "weight" may be given any other name, to keep it out of the fit.
        if ours and folded.isdisjoint([fold(ours), fold(theirs)]):
            advice = suggest(ours, known)
            raise InputError(f'columns renames "{theirs}" to "{ours}", which has no use; {advice}')
        names[theirs] = ours if fold(ours) in folded else ""
    return names


def _require_somewhere(tables: list[pd.DataFrame], name: str, keyword: str) -> None:
    if all(find_column(table, name) is None for table in tables):
        advice = suggest(name, [column for table in tables for column in table.columns])
        raise (
            tables[0]
            .attrs["file"]
            .error(
                f'has no "{name}", which {keyword} names; put the table\'s own name first; {advice}'
            )
        )


def _read(source: Source, expected: list[str], options: TableOptions) -> pd.DataFrame:
    stata_file = None
    if isinstance(source, Mapping):
        try:
            source = pd.DataFrame(dict(source))
        except ValueError as error:
            raise InputError(f"the data must have a list for each column: {error}") from None
    elif isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".dta":
        stata_file = Path(source)
        try:
            source = pd.read_stata(stata_file, convert_categoricals=False)
        except (OSError, ValueError, struct.error) as error:
            raise InputError(f"{stata_file}: cannot be read as a Stata file: {error}") from None
    table = read_table(source, expect=expected, encoding=options.encoding, sheet=options.sheet)
    if stata_file:
        table.attrs["file"].path = stata_file
    return table


def _rows_with(table: pd.DataFrame, name: str, wanted: object) -> pd.DataFrame:
    """The rows that have a value, or one of several, in a column."""
    if (cells := find_column(table, name)) is None:
        return table
    texts, numbers, is_kept = cells.map(as_label), to_values(cells), np.zeros(len(table), bool)
    for value in wanted if isinstance(wanted, list | tuple | set | range) else [wanted]:
        matches = ((texts == as_label(str(value))) | numbers.isin([value])).to_numpy(bool)
        if not matches.any():
            advice = suggest(str(value), cells.unique()[:20])
            raise table.attrs["file"].error(f'has no row with {cells.name} "{value}"; {advice}')
        is_kept |= matches
    return table[is_kept]


def _stacked(table: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """Give each wave its own rows, if `names` has "vote" and the table "vote_1" and "vote_2"."""
    stems = {fold(name): name for name in names if find_column(table, name) is None}
    waves: dict[int, dict[str, str]] = {}
    for column in table.columns:
        if (parts := _WITH_WAVE.fullmatch(column)) and fold(parts[1]) in stems:
            waves.setdefault(int(parts[2]), {})[column] = stems[fold(parts[1])]
    if not waves:
        return table
    shared = [column for column in table.columns if all(column not in w for w in waves.values())]
    each = [table[[*shared, *waves[wave]]].rename(columns=waves[wave]) for wave in sorted(waves)]
    stacked = pd.concat(each).fillna("")
    stacked.attrs = table.attrs
    return stacked


def _renamed(table: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    """Rename columns, or drop those whose new name is empty. `attrs["renamed"]` has the old."""
    found = ((find_column(table, theirs), ours) for theirs, ours in columns.items())
    new_names = {str(cells.name): ours for cells, ours in found if cells is not None}
    old_names: dict[str, str] = {}
    for theirs, ours in new_names.items():
        if ours and (other := old_names.setdefault(ours, theirs)) != theirs:
            raise InputError(f'columns renames both "{other}" and "{theirs}" to "{ours}"')
    # The user's choice of a column goes before one that happens to have our name.
    taken = set(map(fold, old_names))
    kept = [name for name in table.columns if new_names.get(name, fold(name) not in taken)]
    table = table[kept].rename(columns=new_names)
    table.attrs["renamed"] = old_names
    return table
