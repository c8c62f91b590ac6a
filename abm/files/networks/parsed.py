"""What goes into every format's parser, `ReadOptions`, and what comes out, `ParsedNetwork`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import Choices
from abm.files.reading import InputFile
from abm.files.reading.cells import find_name, is_number

MAX_UNLISTED_NODES = 1_000_000  # that a header can promise, beyond one for each byte of its file
Ties = dict[str, np.ndarray]  # each edge's "source" and "target", and what `read_attributes` gives


class ReadOptions(SimpleNamespace):
    """The keywords of `load_network`, with numbers as text, and lists where several are allowed."""

    def __init__(self, given: dict[str, Any]) -> None:
        single = ("weight", "time", "node_id")
        super().__init__(**given | {n: str(given[n]) for n in single if given[n] is not None})
        self.unweighted = given["weight"] is not None and self.weight.lower() in ("none", "false")
        self.weight: Any = None if self.unweighted else self.weight
        self.source = _as_list(given["source"], split=False)
        self.target = _as_list(given["target"], split=True)
        self.relation = _as_list(given["relation"], split=False)
        self.drop_blank = _as_list(given["drop_blank"], split=True)
        self.node_missing = _as_marks(given["node_missing"])
        self.missing = _as_marks(given["missing"])  # empty if the user says that there is none
        self.ask_about_missing = given["missing"] is None
        groups = _as_list(given["group"], split=given["nodes"] is None)
        self.group_columns = groups if groups[1:] else []
        self.group = "group" if groups[1:] else next(iter(groups), None)

    def find_columns(self, names: list[str], file: InputFile) -> None:
        """Replace each column, as the user gave it, by its name in the table."""
        if ",".join(self.target) in names:  # one name with a comma in it, and not a list
            self.target = [",".join(self.target)]
        for columns in (self.source, self.target, self.group_columns):
            columns[:] = [find_name(given, names, file) for given in columns]
        self.weight = self.weight and find_name(self.weight, names, file)
        self.time: Any = self.time and find_name(self.time, names, file)


def _as_list(value: Any, split: bool) -> list[str]:
    if isinstance(value, list | tuple):
        return [str(item) for item in value]
    return [] if value is None else str(value).split(",") if split else [str(value)]


def _as_marks(value: object) -> list[str]:
    """Read marks such as `[9, 10]` or "9,10". Words with a comma may also be a single mark."""
    if str(value).lower() == "false":
        return []
    whole = [mark for mark in _as_list(value, split=False) if not is_number(mark)]
    marks = _as_list(value, split=True) + whole
    return list(dict.fromkeys(mark.strip() for mark in marks))


@dataclass
class ParsedNetwork:
    """A file's table of nodes and table of edges, before any edge is merged or dropped."""

    file: InputFile
    format: str
    nodes: pd.DataFrame  # their attributes, indexed by label
    source: np.ndarray  # each edge's ends, as positions in `nodes`
    target: np.ndarray
    edges: pd.DataFrame  # their attributes, usually as text and indexed by line number
    directed: bool | None = None  # None if the file does not say
    is_arc: np.ndarray | None = None  # for each edge, if edges state their own direction
    lists_nodes: bool = True  # unlike an edge list, which gives its nodes no order
    is_matrix: bool = False  # a matrix is undirected if it is symmetric
    may_hold_codes: bool = False  # as a matrix's entries may, such as 9 for no answer
    weight_names: Sequence[str] = ()  # set by a format that names its weights, whose default is 1
    readings: Choices = field(default_factory=dict)  # the ways to read a table without a header
    ignored: Sequence[str] = ()  # columns that are not used
    notes: dict[str, str] = field(default_factory=dict)  # for the network's summary

    def reindex(self, labels: pd.Index) -> None:
        """Put the nodes in the order of `labels`, which may add isolated ones."""
        rows = labels.get_indexer(self.nodes.index).astype(np.int32)
        self.source, self.target = rows[self.source], rows[self.target]
        self.nodes = self.nodes.reindex(labels)


def select(ties: Ties, kept: np.ndarray) -> Ties:
    return {role: values[kept] for role, values in ties.items()}


def check_promised_nodes(count: int, file: InputFile, line: int | None = None) -> None:
    """Refuse a small file whose header would have us allocate a huge number of nodes."""
    if count > (limit := MAX_UNLISTED_NODES + file.size):
        cause = f"promises {count:,} nodes, and the limit for a file of its size is {limit:,}"
        raise file.error(cause, line)
