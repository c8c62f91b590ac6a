"""Adjacency matrices in a table: the cell in row u and column v is the weight of the arc u→v."""

import re
from functools import cache

import numpy as np
import pandas as pd

from abm.files.networks.column_names import meaning, named_ends
from abm.files.networks.edge_attributes import cell_value, to_weights
from abm.files.networks.labels import to_labels
from abm.files.networks.matrix_codes import USUAL_CODES
from abm.files.networks.parsed import ParsedNetwork, ReadOptions
from abm.files.reading import Table, fold, is_number
from abm.files.reading.cells import is_word, refuse

_BLANKS = ["", "-", "NA"]  # as people mark the diagonal
_EXAMINED = 200  # columns, to match the rows that a `Table` looks at


def read_adjacency(table: Table, options: ReadOptions) -> ParsedNetwork | None:
    """Read a table as a matrix if its labels or its entries show that it is one."""
    first, *rest = table.rows
    size = min(table.width, _EXAMINED)
    # Marks that are numbers stay for `drop_codes`, which compares them as numbers.
    blanks = _BLANKS + [mark for mark in options.missing if not is_number(mark)]
    value = cache(lambda cell: 0 if cell in blanks else cell_value(cell))
    values = np.array([list(map(value, (row + [""] * size)[:size])) for row in table.rows])
    is_text = np.isnan(values)
    is_list = named_ends(first) or "weight" in map(meaning, first[2:3])
    if not options.matrix and (is_list or 2 * is_text[1:, 1:].sum() >= is_text[1:, 1:].size):
        return None

    top = first if first[0] and table.width > len(first) else first[1:]  # R leaves out the corner
    shared = set(map(_r_spelling, top)) & {_r_spelling(row[0]) for row in rest}
    # It is labelled if most rows start with a column's name, or if all such names start a row.
    labelled = max(1, len(rest) // 2) < len(shared) and len(rest) <= len(top)
    labelled |= len(top) > 1 and is_word(top[0]) and set(top) <= {row[0] for row in rest}
    if (header := options.header) is None:
        numbered = all(map(str.isdecimal, first)) and len(set(first)) == len(first)
        if labelled and numbered and top[2:] and top != first and len(rest[-1]) == len(first):
            ways = {"they are labels": {"header": True}, "they are weights": {"header": False}}
            raise table.file.question("the first row and column may be labels", ways)
        labelled &= not is_number(first[0]) or (numbered and top == first)
        header = labelled or is_text[0].any() or (numbered and len(rest) != table.width - 1)
    has_side = bool(header and (labelled or not first[0] or is_text[1:, 0].any()))
    entries = values[int(header) :, int(has_side) :]
    codes = [*USUAL_CODES, *map(cell_value, options.missing)]
    if (
        options.matrix
        or (labelled and header)
        or _cannot_be_edges(entries, header, has_side, codes)
    ):
        return _read_entries(table, top if has_side else first if header else [], has_side, blanks)
    return None


def _cannot_be_edges(entries: np.ndarray, header: bool, has_side: bool, codes: list[float]) -> bool:
    """Whether entries are all 0 or 1, or form a square that only a matrix would.

    Such a square is symmetric or, apart from its `codes`, has no self-loops or only 0 and 1.
    """
    rows, columns = entries.shape
    if rows < 3 - has_side or columns + has_side < 3:
        return False
    corner = entries[:, :rows]
    square = not has_side and (rows == columns or rows < columns == _EXAMINED)
    plain = np.where(np.isin(corner, codes), 0, corner)
    no_loops, yes_or_no = not plain.diagonal().any(), np.isin(plain, (0, 1)).all()
    regular = square and (no_loops or yes_or_no or np.array_equal(corner, corner.T))
    three_edges = columns == 3 and not header and (entries == entries.round()).all()
    return bool(np.isin(entries, (0, 1)).all() or (regular and not three_edges))


def _r_spelling(name: str) -> str:
    """Make a name equal to R's version of it: R writes the columns `1` and `a b` as `X1`, `a.b`."""
    return re.sub(r"\W", ".", re.sub(r"^[xv](?=\d)", "", name.casefold()))


def _read_entries(table: Table, top: list[str], has_side: bool, blanks: list[str]) -> ParsedNetwork:
    size = len(top) or table.width
    table.set_header(bool(top), ["row"] * has_side + [f"column {k + 1}" for k in range(size)])
    frame = table.read()
    if len(frame) != size or len(set(top)) < len(top):
        shape = f"is a matrix of {len(frame):,} rows and {size:,} columns, but must be square"
        raise table.file.error(f"{shape}, with one row and one column for each node")
    if top and fold(top[-1]) in ("total", "sum"):
        raise table.file.error(f'"{top[-1]}" is not a node; delete its row and its column')
    if has_side:  # a sheet may be sorted by rows alone, so each row must find its column
        labels = frame.pop("row")
        spell = str if set(top) == set(labels) else _r_spelling
        side, top = pd.Index(map(spell, labels)), list(map(spell, top))
        refuse(labels, ~side.isin(top) | side.duplicated(), "has no column of its own name")
        frame, top = frame.iloc[:, side.get_indexer(top).argsort()], list(labels)
    cells = pd.concat(column for _, column in frame.items()).rename("weight")
    filled = ~cells.isin(blanks).to_numpy(bool)
    places = np.flatnonzero(filled & (cells != "0").to_numpy(bool))
    weight = to_weights(cells.iloc[places], mixed=True)
    target, source = np.divmod(places[weight != 0], size)
    nodes = pd.DataFrame(index=to_labels(top) if top else range(1, size + 1))
    edges = pd.DataFrame({"weight": weight[weight != 0]})
    parsed = ParsedNetwork(table.file, "adjacency matrix", nodes, source, target, edges)
    parsed.may_hold_codes = True
    parsed.notes["weights"] = "the entries"
    # If one triangle is left blank, each pair is listed once, and the file states no direction.
    filled = filled.reshape(size, size)
    parsed.is_matrix = np.triu(filled, 1).any() == np.tril(filled, -1).any()
    return parsed
