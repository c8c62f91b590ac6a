"""Adjacency matrices in a table: the cell in row u and column v is the weight of the arc u→v."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from abm.networks.files.columns import KONECT, named_ends
from abm.networks.files.contents import Contents, Request, to_labels, to_weights
from abm.networks.files.matrix_market import from_entries
from abm.reading import Table, is_number, to_numbers
from abm.reading.cells import TEXT

_BLANKS = ["", "-", "NA"]  # as people mark the diagonal
_ZERO = re.compile(r"[-0.,]*(e.00)?|NA")


def is_adjacency(table: Table) -> bool:
    return _shape(table) is not None


def _shape(table: Table) -> tuple[list[str] | None, bool] | None:
    """The columns' labels, if any, and whether rows start with a label. None for an edge list."""
    first, *rest = (row.cells for row in table.rows)
    if not rest or named_ends(first) or any(map(KONECT.match, table.comments)):
        return None
    inner = [cell for row in rest[:10] for cell in row[1:50]]
    if 2 * sum(is_number(cell) or cell in _BLANKS for cell in inner) <= len(inner):
        return None
    if heads := _labelled(first, rest):
        return heads, True
    if not all(is_number(row[0]) or row[0] in _BLANKS for row in rest):
        return None
    # With no labels down the side, only its shape tells a matrix from an edge list.
    size = len(first)
    numbers = all(is_number(cell) or cell in _BLANKS for cell in first)
    headed = not numbers or (len(set(first)) == size and len(rest) != size - 1)
    rows = rest if headed else [first, *rest]
    square = len(rows) < size if table.sampled else len(rows) == size
    hollow = all(_ZERO.fullmatch("".join(row[k : k + 1])) for k, row in enumerate(rows))
    if (square and size > 2 and (hollow or size > 5)) or (numbers and hollow and size > 5):
        return (first if headed else None), False
    return None


def _labelled(first: list[str], rest: list[list[str]]) -> list[str] | None:
    """The labels along the top, if the rows start with the same ones."""
    starts = [row[0] for row in rest]
    cornerless = max(map(len, rest)) == len(first) + 1  # as R's write.table leaves it
    heads = first if cornerless else first[1:]
    if len(heads) < 2:
        return None
    if not cornerless and (is_number(first[0]) or first[0] in starts):  # this could be an edge
        return heads if len(heads) > 3 and heads[: len(starts)] == starts else None
    # R and pandas number an edge list's rows, too, and leave the corner blank.
    numbered = starts[0] in "01" and all(map(str.isdecimal, starts))
    if numbered and len(heads) <= 4 and len(starts) != len(heads):
        return None
    shared = set(map(_loosely, heads)) & set(map(_loosely, starts))
    return (
        heads if len(shared) > max(1, len(starts) // 2) or (not first[0] and not numbered) else None
    )


def _loosely(name: str) -> str:
    """R turns the column names `1` and `a b` into `X1` or `V1` and `a.b`, but leaves row names."""
    return re.sub(r"\W", ".", re.sub(r"^[xv](?=\d)", "", name.casefold()))


def read_adjacency(table: Table, request: Request) -> Contents:
    heads, row_labels = _shape(table) or (None, False)
    size = len(heads or table.rows[0].cells)
    names = ["row"] * row_labels + ["weight"] * size
    starts: list[tuple[int, str]] = []
    parts = []
    count = 0
    sides: set[int] = set()  # of the diagonal, on which some cell is filled
    for block in table.blocks(names, skip_first=heads is not None):
        if row_labels:
            starts += block.iloc[:, 0].items()
        columns = [pa.array(cells) for _, cells in block.iloc[:, int(row_labels) :].items()]
        cells = pd.Series(pa.chunked_array(columns), dtype=TEXT, name="weight")
        cells.index, cells.attrs = np.tile(block.index, size), block.attrs
        filled = ~np.asarray(cells.isin(_BLANKS), dtype=bool)
        column, row = np.divmod(np.flatnonzero(filled), len(block))
        weight = to_weights(cells[filled]) if request.weighted else to_numbers(cells[filled])
        sides |= set(np.unique(np.sign(row + count - column)))
        tie = weight != 0
        parts.append((row[tie] + count, column[tie], weight[tie]))
        count += len(block)
    if count != size:
        raise table.file.error(
            f"looks like an adjacency matrix, but has {count:,} rows and {size:,} columns; "
            "it needs one of each for every node"
        )
    source, target, weight = map(np.concatenate, zip(*parts, strict=True))
    if row_labels:
        target = _rows_of_columns(heads or [], starts, table)[target]
        heads = [name for _, name in starts]
    elif heads and len(set(heads)) < size:
        raise table.file.error("two columns have the same label", table.rows[0].line)
    labels = to_labels(heads) if heads else pd.RangeIndex(1, size + 1)
    contents = from_entries(labels, source, target, weight, request, "adjacency matrix")
    if len(sides - {0}) == 1:  # one triangle is left blank because it mirrors the other
        contents.directed, contents.two_way = False, np.ones(len(contents.source), bool)
    return contents


def _rows_of_columns(heads: list[str], starts: list[tuple[int, str]], table: Table) -> np.ndarray:
    """The row that each column's node has, since a sheet may be sorted by rows alone."""
    labels = [name for _, name in starts]
    if set(heads) != set(labels):
        heads, labels = ([_loosely(name) for name in names] for names in (heads, labels))
    columns = {name: k for k, name in enumerate(heads)}
    rows = np.full(len(heads), -1)
    for row, (name, (line, label)) in enumerate(zip(labels, starts, strict=True)):
        if name not in columns:
            raise table.file.error(f'row "{label}" has no column of the same name', line)
        if rows[columns[name]] >= 0:
            raise table.file.error(f'a second row is called "{label}"', line)
        rows[columns[name]] = row
    return rows
