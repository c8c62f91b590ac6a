"""A network of weighted blocks (eq. 1 of the expression paper), held as its description.

Every two nodes are joined with the weight of their blocks, so N nodes need no N² edges.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from abm.errors import InputError
from abm.networks.limits import MAX_NODES, check_size
from abm.networks.network import Network, uniform
from abm.support.intrinsics import NO_REFERENCE_COUNTS
from abm.support.numba_cache import njit
from abm.support.splitmix import chance

MAX_BLOCKS = 100
MAX_MATRIX_EDGES = 50_000_000

# A stretch of [0, 1) for each block that an agent may pick from, and its map onto that block.
_STRETCH = np.dtype(
    [(name, "f8") for name in ("begin", "scale", "first", "last", "own")], align=True
)


class BlockNetwork(Network):
    """Nodes 0 to N - 1 in consecutive blocks. With several blocks, "group" numbers them from 1.

    Parameters
    ----------
    sizes
        The number of nodes in each block.
    weights
        A table of the weight with which a member of each block picks a member of each.

    Examples
    --------
    >>> BlockNetwork([10, 20], [[1, 0.1], [0.1, 0.5]])
    <BlockNetwork: 30 nodes, 435 edges>
    """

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

    @property
    def degree(self) -> np.ndarray:
        out = (self._others * self.weights).sum(axis=1)[self.blocks]
        return out + self.strength if self.directed else out

    @property
    def is_alone(self) -> np.ndarray:
        return np.repeat(~(self._others * self.weights).any(axis=1), self.sizes)

    @cached_property
    def identity(self) -> bytes:
        return self.sizes.tobytes() + self.weights.tobytes()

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
        self._picker(first, bits, second)

    @cached_property
    def _picker(self) -> Callable[..., None]:
        """The fastest of the functions below that can pick partners on these blocks."""
        if len(self.sizes) == 1 and self.n > 1 and self.weights[0, 0] == 1:
            return partial(_pick_any_other, self.n)
        return partial(_pick_of_two if len(self.sizes) <= 2 else _pick_by_search, self.stretches)

    @cached_property
    def stretches(self) -> np.ndarray:
        """For each block, the stretches of [0, 1) that pick a member of each block."""
        return _stretches(tuple(self.sizes.tolist()), self.weights.tobytes())


@lru_cache(maxsize=16)  # the runs of a sweep mostly have the same blocks
def _stretches(sizes: tuple[int, ...], packed_weights: bytes) -> np.ndarray:
    own = np.eye(len(sizes), dtype=np.int64)
    others, weights = sizes - own, np.frombuffer(packed_weights).reshape(own.shape)
    reached = np.cumsum(others * weights, axis=1)
    total = reached[:, -1:]
    table = np.zeros(reached.shape, _STRETCH)
    with np.errstate(all="ignore"):
        # A block with nobody to pick gets NaN here, which no random number reaches.
        table["begin"] = np.hstack([0 * total, reached[:, :-1]]) / total
        table["scale"] = np.fmin(total / weights, 1e300)
    table["first"] = np.cumsum(sizes) - sizes
    table["last"] = others - 1
    table["own"] = own
    return table


@njit(cache=True, inline="always")
def _values(stretch: Any) -> tuple[float, float, float, float, float]:
    return stretch.begin, stretch.scale, stretch.first, stretch.last, stretch.own


@njit(cache=True, inline="always")
def _partner(i: float, u: float, stretch: tuple[float, float, float, float, float]) -> Any:
    """Map u from its stretch onto a block's members, stepping over i in her own block."""
    begin, scale, first, last, own = stretch
    j = first + np.floor(min((u - begin) * scale, last))
    return np.int32(j + own * (j >= i) if u >= begin else i)


@njit(cache=True, nogil=True)
def _pick_any_other(n: int, first: np.ndarray, bits: np.ndarray, second: np.ndarray) -> None:
    for k in range(len(first)):
        j = np.int32(min(uniform(bits, k) * (n - 1), n - 2))
        second[k] = j + (j >= np.int32(first[k]))


@njit(cache=True, nogil=True)
def _pick_of_two(
    table: np.ndarray, first: np.ndarray, bits: np.ndarray, second: np.ndarray
) -> None:
    """With one or two blocks the table fits in registers, and the loop is vectorised."""
    a, b = _values(table[0, 0]), _values(table[0, -1])
    c, d = _values(table[-1, 0]), _values(table[-1, -1])
    for k in range(len(first)):
        i, u = np.float64(first[k]), uniform(bits, k)
        low, high = (a, b) if i < d[2] else (c, d)
        second[k] = _partner(i, u, high if u >= high[0] else low)


@njit(cache=True, nogil=True)
def _pick_by_search(
    table: np.ndarray, first: np.ndarray, bits: np.ndarray, second: np.ndarray
) -> None:
    for k in range(len(first)):
        second[k] = _search(table, np.float64(first[k]), uniform(bits, k))


@njit(cache=True, forceinline=True, **NO_REFERENCE_COUNTS)
def draw_partner(table: np.ndarray, stream: np.ndarray, i: int) -> np.uint32:
    """A partner by weight, from the next number of a random stream, or i if she has none."""
    return np.uint32(_search(table, np.float64(i), chance(stream, True)))


@njit(cache=True, inline="always")
def _search(table: np.ndarray, i: float, u: float) -> Any:
    row = column = 0
    for block in range(1, len(table)):
        row += i >= table[0, block].first
    for block in range(1, len(table)):
        column += u >= table[row, block].begin
    return _partner(i, u, _values(table[row, column]))
