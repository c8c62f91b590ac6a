"""A table with a row for each node, which adds attributes and isolated nodes to a network."""

import numpy as np
import pandas as pd

from abm.networks.files.columns import has_row_names
from abm.networks.files.contents import Contents, to_ids, to_labels
from abm.reading import InputFile, Table, fold, to_values
from abm.reading.cells import column, refuse

_ID_NAMES = ("id", "nodeid", "node", "vertex", "index", "name", "label")


def add_node_table(
    contents: Contents, file: InputFile, edges: InputFile, group: str | None
) -> None:
    """Put the nodes in the table's order. It must list every node that the network has."""
    if file.suffix in (".clu", ".vec"):
        _add_pajek_values(contents, file)
        return
    known = contents.nodes.index.astype(str)
    frame = _read(Table(file, [*_ID_NAMES, group or "group"]), known)

    def as_labels(name: str) -> pd.Index:
        numbered = contents.nodes.index.dtype.kind == "i"
        return (to_ids(frame[name]) if numbered else pd.Index(frame[name])).astype(str)

    def rank(name: str) -> tuple[int, int]:
        """The ids are in the column that lists most of the nodes, and then in the best named."""
        usual = _ID_NAMES.index(fold(name)) if fold(name) in _ID_NAMES else len(_ID_NAMES)
        return -int((as_labels(name).unique().get_indexer(known) >= 0).sum()), usual

    ids = frame[min(frame.columns, key=rank)]
    listed = as_labels(ids.name)
    refuse(ids, ids == "", "")
    refuse(ids, listed.duplicated(), "is listed twice")
    rows = listed.get_indexer(known).astype(np.int32)
    if (missing := np.flatnonzero(rows < 0)).size:
        raise file.error(
            f'column "{ids.name}" lacks {missing.size:,} node(s) of {edges.path.name}, '
            f'such as "{known[missing[0]]}"'
        )
    own = contents.nodes.set_axis(rows).reindex(range(len(frame)))
    added = {name: to_values(frame[name]).array for name in frame.columns.drop(ids.name)}
    contents.nodes = pd.DataFrame(dict(own) | added, own.index).set_axis(to_labels(listed))
    contents.source, contents.target = rows[contents.source], rows[contents.target]


def _read(table: Table, known: pd.Index) -> pd.DataFrame:
    first = table.rows[0].cells
    starts_with_node = first[0] in known or first[0].isdecimal()
    if set(_ID_NAMES) & set(map(fold, first)) or not starts_with_node:
        return table.read(["", *first] if has_row_names(table) else first, skip_first=True)
    width = max(len(row.cells) for row in table.rows)
    return table.read(table.commented_header() or [""] * width, skip_first=False)


def _add_pajek_values(contents: Contents, file: InputFile) -> None:
    """A Pajek partition or vector has a value for each node in turn, and takes its file's name."""
    lines = map(str.strip, file.read_text().split("\n"))
    values = {line: text for line, text in enumerate(lines, 1) if text and text[0] not in "*%"}
    if len(values) != len(contents.nodes):
        raise file.error(f"has {len(values):,} values for {len(contents.nodes):,} nodes")
    name = file.path.name.partition(".")[0]
    contents.nodes[name] = to_values(column(list(values.values()), list(values), name, file)).array
