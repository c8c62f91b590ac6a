"""Adjacency matrices in a table: the cell in row u and column v is the weight of the arc u→v."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from abm.networks.files.columns import named_ends
from abm.networks.files.contents import Contents, Request, to_labels, to_weights
from abm.networks.files.matrix_market import from_entries
from abm.reading import Table, is_number, to_numbers
from abm.reading.cells import TEXT

_BLANKS = ["", "-", "NA"]  # as people mark the diagonal


def is_adjacency(table: Table) -> bool:
    return _shape(table) is not None


def _shape(table: Table) -> tuple[list[str] | None, bool] | None:
    """The columns' labels, if any, and whether rows start with a label. None for an edge list."""
    first, *rest = (row.cells for row in table.rows)
    if not rest or named_ends(first) or re.search(r"sym\b|% *bip", "".join(table.comments[:1])):
        return None
    starts = [row[0] for row in rest]
    width = max(map(len, rest))
    distinct = len(set(starts)) == len(starts)
    numeric = all(is_number(cell) or cell in _BLANKS for row in rest[:5] for cell in row[1:50])
    whole = not table.sampled  # whether `rest` is every row
    for heads in (first[1:], first):  # R's write.table leaves out the corner cell
        labelled = distinct and len(heads) > 1 and width <= len(heads) + 1
        shared = len({_as_r_names(head) for head in heads} & {_as_r_names(s) for s in starts})
        if heads is first:
            labelled = labelled and width == len(first) + 1
        elif is_number(first[0]) or first[0] in starts:
            labelled = labelled and len(heads) > 3 and heads[: len(starts)] == starts
        # A blank corner also suits a numbered edge list from R or pandas, but that is narrow.
        blank_corner = not first[0] and (len(heads) > 4 or heads[0] == "V1")
        if labelled and numeric and (shared > max(1, len(starts) // 2) or blank_corner):
            return heads, True
    if not numeric or not all(is_number(cell) or not cell for cell in starts):
        return None
    headed = not all(map(is_number, first)) or (
        len(rest) == len(first) and len(set(first)) == len(first)
    )
    rows = rest if headed else [first, *rest]
    square = len(rows) == len(first) if whole else len(first) > max(len(rows) - 1, 20)
    hollow = all(
        row[k : k + 1] in ([], ["0"], ["0.0"], [""], ["-"])
        or (is_number(row[k]) and not float(row[k].replace(",", ".")))
        for k, row in enumerate(rows)
    )
    if square and len(first) > 2 and (hollow or len(first) > 5):
        return (first if headed else None), False
    return None


def _as_r_names(name: str) -> str:
    """R turns the column names `1` and `a b` into `X1` or `V1` and `a.b`, but leaves row names."""
    return re.sub(r"\W", ".", re.sub(r"^[XV](?=\d)", "", name))


def read_adjacency(table: Table, request: Request) -> Contents:
    heads, row_labels = _shape(table) or (None, False)
    size = len(heads or table.rows[0].cells)
    names = ["row"] * row_labels + ["weight"] * size
    starts: list[tuple[int, str]] = []
    parts = []
    count = 0
    for block in table.blocks(names, skip_first=heads is not None):
        if row_labels:
            starts += block.iloc[:, 0].items()
        columns = [pa.array(cells) for _, cells in block.iloc[:, int(row_labels) :].items()]
        cells = pd.Series(pa.chunked_array(columns), dtype=TEXT, name="weight")
        cells.index, cells.attrs = np.tile(block.index, size), block.attrs
        filled = ~np.asarray(cells.isin(_BLANKS), dtype=bool)
        column, row = np.divmod(np.flatnonzero(filled), len(block))
        weight = to_weights(cells[filled]) if request.weighted else to_numbers(cells[filled])
        above, below = (row + count < column).any(), (row + count > column).any()
        tie = weight != 0
        parts.append((row[tie] + count, column[tie], weight[tie], [above], [below]))
        count += len(block)
    if count != size:
        raise table.file.error(
            f"looks like an adjacency matrix, but has {count:,} rows and {size:,} columns; "
            "it needs one of each for every node"
        )
    source, target, weight, above, below = map(np.concatenate, zip(*parts, strict=True))
    if row_labels:
        target = _rows_of_columns(heads or [], starts, table)[target]
        heads = [name for _, name in starts]
    elif heads and len(set(heads)) < size:
        raise table.file.error("two columns have the same label", table.rows[0].line)
    labels = to_labels(heads) if heads else pd.RangeIndex(1, size + 1)
    contents = from_entries(labels, source, target, weight, request, "adjacency matrix")
    if above.any() != below.any():  # one triangle is left blank because it mirrors the other
        contents.directed, contents.two_way = False, np.ones(len(contents.source), bool)
    return contents


def _rows_of_columns(heads: list[str], starts: list[tuple[int, str]], table: Table) -> np.ndarray:
    """The row that each column's node has, since a sheet may be sorted by rows alone."""
    labels = [name for _, name in starts]
    if set(heads) != set(labels):
        heads, labels = ([_as_r_names(name) for name in names] for names in (heads, labels))
    columns = {name: k for k, name in enumerate(heads)}
    rows = np.full(len(heads), -1)
    for row, (name, (line, label)) in enumerate(zip(labels, starts, strict=True)):
        if name not in columns:
            raise table.file.error(f'row "{label}" has no column of the same name', line)
        if rows[columns[name]] >= 0:
            raise table.file.error(f'a second row is called "{label}"', line)
        rows[columns[name]] = row
    return rows
