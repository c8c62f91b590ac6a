"""A table with a row for each node, which adds attributes and isolated nodes to a network."""

import numpy as np
import pandas as pd

from abm.networks.files.contents import Contents, to_labels
from abm.reading import InputFile, Table, fold, to_values
from abm.reading.cells import refuse

_ID_NAMES = ("id", "nodeid", "node", "vertex", "index", "name", "label")


def add_node_table(contents: Contents, file: InputFile, edges: InputFile) -> None:
    """Put the nodes in the table's order. It must list every node that the network has."""
    known = contents.nodes.index.astype(str)
    table = Table(file, [*_ID_NAMES, "group"])
    first = table.rows[0].cells
    header = table.commented_header()
    if (
        header is None
        and (first[0] in known or first[0].isdecimal())
        and not set(_ID_NAMES) & set(map(fold, first))
    ):
        header = [f"column {number}" for number in range(1, len(first) + 1)]
    frame = table.read(header or first, skip_first=header is None)

    def rank(name: str) -> tuple[int, int]:
        usual = _ID_NAMES.index(fold(name)) if fold(name) in _ID_NAMES else len(_ID_NAMES)
        return -int(known.isin(frame[name].astype(str)).sum()), usual

    ids = frame[min(frame.columns, key=rank)]
    refuse(ids, ids == "", "")
    refuse(ids, ids.duplicated(), "is listed twice")
    rows = pd.Index(ids.astype(str)).get_indexer(known).astype(np.int32)
    if (missing := np.flatnonzero(rows < 0)).size:
        raise file.error(
            f'column "{ids.name}" lacks {missing.size:,} node(s) of {edges.path.name}, '
            f'such as "{known[missing[0]]}"'
        )
    nodes = contents.nodes.set_axis(rows).reindex(range(len(frame)))
    for name in frame.columns.drop(ids.name):
        nodes[name] = to_values(frame[name]).array
    contents.nodes = nodes.set_axis(to_labels(ids))
    contents.source, contents.target = rows[contents.source], rows[contents.target]
