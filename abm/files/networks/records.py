"""Collect nodes and edges one at a time, for the formats that list each with its attributes."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from abm.files.networks.labels import to_labels
from abm.files.networks.parsed import ParsedNetwork
from abm.files.reading import InputFile, to_values
from abm.files.reading.cells import TEXT, refuse

MAX_ATTRIBUTES = 1000
_BLOCK = 20_000  # edges that wait as Python objects, which take far more memory than a table
Attributes = dict[str, str]


class Records:
    """Nodes and edges as text. `finish` makes the two tables of them."""

    def __init__(self, file: InputFile) -> None:
        self.file = file
        self.nodes: dict[str, Attributes] = {}
        self._waiting: list[Any] = []  # flat, since a tuple for each edge is slow
        self._blocks: list[tuple[pd.DataFrame, pd.DataFrame]] = []
        self._names: set[str] = set()

    def add_node(self, line: int, name: str | None, values: Attributes) -> None:
        if not (name := name and name.strip()) or name in self.nodes:
            cause = f'a second node has the id "{name}"' if name else "a node has no id"
            raise self.file.error(cause, line)
        self.nodes[name] = values

    def add_edge(self, line: int, u: str, v: str, arc: bool | None, values: Attributes) -> None:
        """Add an edge from u to v. `arc` is None if it has the graph's default direction."""
        if len(self._waiting) == 5 * _BLOCK:
            self._store_edges()
        self._waiting += line, u, v, arc, values

    def finish(self, form: str, directed: bool | None, labels: Sequence[str]) -> ParsedNetwork:
        """Return the tables. The first attribute in `labels` that is unique replaces the ids."""
        self._store_edges()
        ends, edges = (pd.concat(blocks) for blocks in zip(*self._blocks, strict=True))
        texts = self._as_table(list(self.nodes.values()), range(len(self.nodes)))
        ends.attrs = edges.attrs = texts.attrs = {"file": self.file}
        ids, edges = pd.Index(list(self.nodes), dtype=TEXT), edges.fillna("")
        source, target = (ids.get_indexer(ends[end]) for end in ("source", "target"))
        refuse(ends["source"], source < 0, "is not among the nodes")
        refuse(ends["target"], target < 0, "is not among the nodes")
        first = np.c_[ends[:3][["source", "target"]], edges[:3]].tolist()
        self.file.first_rows = [["source", "target", *edges], *first]

        unique = [texts[n] for n in labels if n in texts and len({*texts[n]} - {""}) == len(ids)]
        nodes = pd.DataFrame({name: to_values(cells) for name, cells in texts.items()}, texts.index)
        nodes.index = to_labels([*unique, ids][0])
        parsed = ParsedNetwork(self.file, form, nodes, source, target, edges, directed)
        parsed.weight_names = ["weight", "value"] if form == "GML" else ["weight"]
        if ends["arc"].notna().any():
            parsed.is_arc = ends["arc"].fillna(float(bool(directed))).to_numpy(bool)
        return parsed

    def _store_edges(self) -> None:
        lines, sources, targets, arcs, values = (self._waiting[k::5] for k in range(5))
        edges, self._waiting = self._as_table(values, lines), []
        ends = {"source": _text(sources), "target": _text(targets), "arc": np.array(arcs, float)}
        self._blocks.append((pd.DataFrame(ends, edges.index), edges))

    def _as_table(self, rows: list[Attributes], lines: Sequence[int]) -> pd.DataFrame:
        self._names.update(names := dict.fromkeys(chain.from_iterable(rows)))
        if len(self._names) > MAX_ATTRIBUTES:
            raise self.file.error(f"its nodes and edges have over {MAX_ATTRIBUTES:,} attributes")
        columns = {name: _text([row.get(name, "") for row in rows]) for name in names}
        return pd.DataFrame(columns, np.array(lines, int))


def _text(cells: list[str]) -> pd.arrays.ArrowExtensionArray:
    return pd.array(pc.utf8_trim_whitespace(pa.array(cells, pa.string())), TEXT)
