"""Turn the names in a file into the nodes' labels and positions."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from abm.files.reading import InputFile, fold, is_number
from abm.files.reading.cells import SHEET_ERROR_CAUSE, SHEET_ERRORS, is_word

_WHOLE_AS_FLOAT = r"(?:(?:0|[1-9][0-9]*)(?:\.0+)?|[0-9](?:\.[0-9]+)?[eE]\+[0-9][0-9])"
# A long id in scientific notation, or with more digits than a float holds.
_ROUNDED = r"(?:\d[.,]\d{1,9}[eE]\+1[1-4]|\d(?:[.,]\d+)?[eE]\+(?:1[5-9]|2\d)|\d{17,}\.0)"
_MAX_SHORT_DIGITS = 7
_FIRST_BATCH = 100_000  # rows


def to_labels(names: Iterable[str]) -> pd.Index:
    """Return integers if every name is a plain one, and otherwise the names as they are."""
    cells = _as_integers(names)
    return pd.Index(cells.to_pandas(), dtype=None if cells.type == pa.string() else "int64")


def to_ids(names: Iterable[str], file: InputFile) -> pd.Index:
    """Return a table's labels, where R or pandas may have written 100000 as 1e+05 or 100000.0."""
    if (labels := to_labels(names)).dtype.kind == "i":
        return labels
    if len(errors := labels[labels.isin(SHEET_ERRORS)]):
        raise file.error(f'the id "{errors[0]}" {SHEET_ERROR_CAUSE}')
    if len(rounded := labels[labels.str.fullmatch(_ROUNDED)]):
        cause = f'the id "{rounded[0]}" has been rounded, as spreadsheets do to long numbers'
        raise file.error(f"{cause}, and digits were lost; export it again with its ids as text")
    if not labels.str.fullmatch(_WHOLE_AS_FLOAT).all():
        return labels
    numbers = labels.astype(float)
    return numbers.astype("int64") if ((numbers < 1e15) & (numbers % 1 == 0)).all() else labels


def number_nodes(
    frame: pd.DataFrame, ends: list[str], nobody: list[str]
) -> tuple[pd.Index, list[np.ndarray]]:
    """Return the sorted labels in some columns, and each cell's position among them.

    A cell in `nobody` has position -1. The columns are taken out of `frame`, to free their memory.
    """
    columns = [_as_integers(frame.pop(name)) for name in ends]
    pa.default_memory_pool().release_unused()
    types = {cells.type for cells in columns}
    if types == {pa.int32()} and not any(map(str.isdecimal, nobody)):
        # Short numbers can index an array, which is much faster than hashing them.
        seen = np.zeros(max(pc.max(cells).as_py() for cells in columns) + 1, bool)
        for cells in columns:
            seen[cells] = True
        labels, position = pd.Index(np.flatnonzero(seen)), np.cumsum(seen, dtype=np.int32) - 1
        return labels, [position[cells] for cells in columns]
    common = pa.string() if pa.string() in types else pa.int64()
    columns = [pa.chunked_array(columns.pop(0)).cast(common) for _ in ends]
    names, codes = _encode(columns)
    is_node = ~np.asarray(pc.is_in(names, pa.array(nobody)))
    position = np.full(len(names), -1, np.int32)
    position[is_node], labels = to_ids(names.filter(is_node), frame.attrs["file"]).factorize(True)
    return labels, list(position[codes])


def _encode(columns: list[pa.ChunkedArray]) -> tuple[pa.Array, np.ndarray]:
    """Return the distinct names, and a row for each column with its cells' positions among them.

    It empties `columns` in batches that double, so that freed text makes room for the next batch.
    """
    names = pa.array([], columns[0].type)
    codes, done = np.empty((len(columns), len(columns[0])), np.int32), 0
    while size := min(max(_FIRST_BATCH, done), len(columns[0])):
        encoded = pa.chunked_array(
            [names, *(part for cells in columns for part in cells[:size].chunks)]
        ).dictionary_encode()
        columns[:] = [cells[size:] for cells in columns]
        pa.default_memory_pool().release_unused()
        indices = pa.chunked_array(chunk.indices for chunk in encoded.chunks)[len(names) :]
        for k, row in enumerate(codes):
            row[done : done + size] = indices[k * size : (k + 1) * size]
        names, done = encoded.chunks[-1].dictionary, done + size
    return names.cast(pa.string()), codes


def refuse_note(nodes: pd.DataFrame) -> None:
    """Refuse a last row of `nodes` that is a total, words below numbers, or prose set apart."""
    *above, last = nodes.tail(100).to_numpy().tolist()
    gaps = np.diff(nodes.index[-3:])
    set_apart = len(above) > 1 and gaps[1] > gaps[0] and " " in "".join(last)
    numbered = len(above) > 1 and all(is_number(cell) for row in above for cell in row)
    if is_word(last[0]) and (set_apart or numbered or fold(last[0]) == "total"):
        cause = f'"{last[0][:60]}" looks like a note; start the line with "# ", or else move it up'
        raise nodes.attrs["file"].error(cause, nodes.index[-1])


def _as_integers(names: Iterable[str]) -> pa.Array:
    """Return names as integers if that loses nothing, as it would for `007` or `7.0`."""
    cells = pa.array(names, pa.string())
    if pc.all(pc.ascii_is_decimal(cells)).as_py():
        padded = pc.not_equal(cells.filter(pc.starts_with(cells, "0")), "0")
        digits = pc.max(pc.binary_length(cells)).as_py()
        if not pc.any(padded).as_py():
            with suppress(pa.ArrowInvalid):  # too large for an integer
                return cells.cast(pa.int32() if digits <= _MAX_SHORT_DIGITS else pa.int64())
    return cells
