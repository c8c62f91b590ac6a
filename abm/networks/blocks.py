"""A network of weighted blocks (eq. 1 of the expression paper), held as its description.

Every two nodes are joined with the weight of their blocks, so N nodes need no N² edges.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numba import njit
from scipy import sparse

from abm.errors import InputError
from abm.networks.network import MAX_NODES, Network, check_size, uniform

MAX_BLOCKS = 100
MAX_MATRIX_EDGES = 50_000_000
_FEW_BLOCKS = 4

# A stretch of [0, 1) for each block that an agent may pick from, and its map onto that block.
_STRETCH = np.dtype(
    [("begin", "f8"), ("scale", "f8"), ("first", "i4"), ("size", "i4"), ("own", "i4")], align=True
)


class BlockNetwork(Network):
    """Nodes 0 to N - 1 in consecutive blocks. With several blocks, "group" numbers them from 1."""

    def __init__(self, sizes: Sequence[int], weights: Any) -> None:
        check_size(sum(sizes), MAX_NODES, "nodes")
        self.sizes = np.array(sizes, dtype=np.int64)
        self.weights = np.array(weights, dtype=float)
        self.n = int(sum(sizes))
        self.directed = not np.array_equal(self.weights, self.weights.T)
        self.group = "group" if len(sizes) > 1 else None
        if not 1 <= len(sizes) <= MAX_BLOCKS or min(sizes) < 1:
            raise InputError(f"sizes must be 1 to {MAX_BLOCKS} whole numbers, each from 1 up")
        if self.weights.shape != (len(sizes), len(sizes)):
            raise InputError(f"weights must be a {len(sizes)} by {len(sizes)} table")
        if not (np.isfinite(self.weights) & (self.weights >= 0)).all():
            raise InputError("weights must be numbers from 0 up")
        # Row g: how many partners each block offers a member of block g. She never picks herself.
        self._others = self.sizes - np.eye(len(sizes), dtype=np.int64)

    @cached_property
    def blocks(self) -> np.ndarray:
        """Each node's block, from 0."""
        return np.repeat(np.arange(len(self.sizes), dtype=np.int8), self.sizes)

    @cached_property
    def attributes(self) -> pd.DataFrame:
        columns = {self.group: self.blocks + 1} if self.group else {}
        return pd.DataFrame(columns, index=self.labels)

    @property
    def labels(self) -> pd.Index:
        return pd.RangeIndex(self.n)

    @property
    def edges(self) -> int:
        arcs = int((self.sizes @ (self._others * (self.weights > 0))).sum())
        return arcs if self.directed else arcs // 2

    @property
    def strength(self) -> np.ndarray:
        return (self._others * self.weights.T).sum(axis=1)[self.blocks]

    @cached_property
    def matrix(self) -> sparse.csr_array:
        check_size(self.n * (self.n - 1) / 2, MAX_MATRIX_EDGES, "pairs of nodes, written out,")
        dense = self.weights[np.ix_(self.blocks, self.blocks)]
        np.fill_diagonal(dense, 0)
        return sparse.csr_array(dense)

    def mixing(self, groups: np.ndarray) -> np.ndarray:
        count = int(groups.max()) + 1
        parts = np.split(groups, np.cumsum(self.sizes)[:-1])
        members = np.array([np.bincount(part, minlength=count) for part in parts], dtype=float)
        # Pairs of different nodes are counted in whole numbers, so "none" comes out as exactly 0.
        within = np.diag(self.weights)
        mixing = members.T @ (self.weights - np.diag(within)) @ members
        for weight, inside in zip(within, members, strict=True):
            mixing += weight * (np.outer(inside, inside) - np.diag(inside))
        return mixing

    def pick(self, first: np.ndarray, bits: np.ndarray, second: np.ndarray) -> None:
        kernel = _pick_in_passes if len(self.sizes) <= _FEW_BLOCKS else _pick_by_search
        kernel(self._stretches, first, bits, second)

    @cached_property
    def _stretches(self) -> np.ndarray:
        reached = np.cumsum(self._others * self.weights, axis=1)
        total = reached[:, -1:]
        table = np.zeros(reached.shape, _STRETCH)
        with np.errstate(all="ignore"):
            # A block with nobody to pick gets NaN here, which no random number reaches.
            table["begin"] = np.hstack([0 * total, reached[:, :-1]]) / total
            table["scale"] = np.fmin(total / self.weights, 1e300)
        table["first"] = np.cumsum(self.sizes) - self.sizes
        table["size"] = self.sizes
        table["own"] = np.eye(len(self.sizes))
        return table


@njit(cache=True, inline="always")
def _partner(i: int, u: float, begin: float, scale: float, first: int, size: int, own: int) -> Any:
    """Map u from its stretch onto a block's members, stepping over i in her own block."""
    j = first + np.int32(max(0.0, min((u - begin) * scale, size - own - 1.0)))
    return j + (own & (j >= i))


@njit(cache=True, nogil=True)
def _pick_in_passes(
    table: np.ndarray, first: np.ndarray, bits: np.ndarray, second: np.ndarray
) -> None:
    """One vectorised pass for each pair of blocks. A later stretch overwrites an earlier one."""
    for k in range(len(first)):
        second[k] = first[k]
    for row in range(len(table)):
        low, high = table[row, row].first, table[row, row].first + table[row, row].size
        for s in table[row]:
            begin, scale, start, size, own = s.begin, s.scale, s.first, s.size, s.own
            for k in range(len(first)):
                i, u = first[k], uniform(bits, k)
                j = np.uint32(_partner(i, u, begin, scale, start, size, own))
                second[k] = j if (low <= i) & (i < high) & (u >= begin) else second[k]


@njit(cache=True, nogil=True)
def _pick_by_search(
    table: np.ndarray, first: np.ndarray, bits: np.ndarray, second: np.ndarray
) -> None:
    for k in range(len(first)):
        i, u = first[k], uniform(bits, k)
        row = column = 0
        for block in range(1, len(table)):
            row += i >= table[0, block].first
        for block in range(1, len(table)):
            column += u >= table[row, block].begin
        s = table[row, column]
        second[k] = _partner(i, u, s.begin, s.scale, s.first, s.size, s.own) if u >= s.begin else i
