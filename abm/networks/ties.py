"""One model's own ties, in a form that its agents can read and move.

Each agent's neighbours stand in a row of one large pool, with spare room at the end. A row that is
full moves to the pool's free end, and when that runs out all rows are packed again. Ties are only
ever moved, so the pool never has to grow.

The functions here are the only statement of these operations: Python and compiled agents call them.
"""

from typing import Any

import numpy as np
from scipy import sparse

from abm.errors import InputError
from abm.networks.blocks import BlockNetwork
from abm.networks.network import Network, below
from abm.networks.sparse import SparseNetwork
from abm.support.intrinsics import NO_REFERENCE_COUNTS, opaque, prefetch
from abm.support.numba_cache import njit
from abm.support.splitmix import chance

MAX_BLOCK_NODES = 5000
"""A network of blocks ties everyone to everyone, so its rows take memory and time as N²."""
CANNOT_MOVE = "a tie can only be moved from a neighbour, and to somebody else who is not one"

_ROW = np.dtype([("start", "u4"), ("size", "u4"), ("room", "u4"), ("changed_after", "u4")])
# What `counts` holds: the key and the position of the random stream, the start of the pool's free
# end, the number of moves so far, whether ties are arcs, and how often partners were picked ahead.
_KEY, _DRAWS, _FREE, _MOVES, _DIRECTED, _PICKS = range(6)
_SPARE = 4
_TRIES = 20
_FEW_ROWS = 20_000
_PAST_THE_END = 64  # entries that a loop may read ahead

_inlined = njit(cache=True, forceinline=True, **NO_REFERENCE_COUNTS)


class Ties:
    """A copy of a network's ties. The network itself never changes."""

    def __init__(self, network: Network, key: np.uint64, *, movable: bool) -> None:
        if isinstance(network, BlockNetwork):
            check_blocks(network, movable)
        self.network, self.movable = network, movable
        matrix = network.matrix
        self.rows = np.zeros(network.n, _ROW)
        self.rows["start"], self.rows["size"] = matrix.indptr[:-1], np.diff(matrix.indptr)
        self.rows["room"] = self.rows["size"]
        length = _packed_length(matrix.nnz, network.n) + matrix.nnz if movable else matrix.nnz
        self.pool = np.zeros(length + _PAST_THE_END, np.uint32)
        self.pool[: matrix.nnz] = matrix.indices
        # If all ties weigh the same, one weight stands for them all.
        is_even = not matrix.nnz or matrix.data.min() == matrix.data.max()
        self.weights = np.full(1 if is_even else len(self.pool), matrix.data.max(initial=0), float)
        self.weights[: matrix.nnz * (not is_even)] = matrix.data[: matrix.nnz * (not is_even)]
        self.counts = np.array([key, 0, matrix.nnz, 0, network.directed, 1], np.uint64)
        if movable:
            _pack(self.rows, self.pool, self.weights, self.counts)
        self._present = 0, network

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "rows": self.rows,
            "pool": self.pool,
            "weights": self.weights,
            "counts": self.counts,
        }

    @property
    def present(self) -> Network:
        """The ties as they are now."""
        if (moves := int(self.counts[_MOVES])) != self._present[0]:
            old, sizes = self.network, self.rows["size"].astype(np.int64)
            ends = np.append(0, sizes.cumsum())
            places = np.arange(ends[-1]) + np.repeat(self.rows["start"] - ends[:-1], sizes)
            weights = np.broadcast_to(self.weights, self.pool.shape)[places]
            matrix = sparse.csr_array(
                (weights, self.pool[places].view(np.int32), ends), (old.n,) * 2
            )
            matrix.sort_indices()
            self._present = moves, SparseNetwork(matrix, old.attributes, old.directed, old.group)
        return self._present[1]


def check_blocks(network: BlockNetwork, movable: bool) -> None:
    """Refuse what cannot be done where everyone is tied to everyone."""
    if movable:
        raise InputError(
            "ties cannot move on a network of weights alone, where everyone is tied to everyone; "
            'use network="stochastic_block", or another with ties of its own'
        )
    if network.n > MAX_BLOCK_NODES:
        raise InputError(
            f"where everyone is tied to everyone, up to {MAX_BLOCK_NODES:,} agents can go through "
            f'their neighbours, not {network.n:,}; use a sparse network such as "erdos_renyi"'
        )


def _packed_length(arcs: int, n: int) -> int:
    return arcs + arcs // 4 + _SPARE * (n + 1)


# Reading.


@_inlined
def neighbour(rows: Any, pool: Any, i: Any, position: Any) -> Any:
    return pool[np.uint64(rows[i].start) + np.uint64(position)]


@_inlined
def weight(rows: Any, weights: Any, i: Any, position: Any) -> float:
    return weights[(np.uint64(rows[i].start) + np.uint64(position)) * np.uint64(len(weights) > 1)]


@_inlined
def pick(rows: Any, pool: Any, weights: Any, i: Any, word: Any) -> Any:
    """The neighbour that a random word picks, by weight. Agent i herself if she has none."""
    position = below(rows[i].size, word)
    if len(weights) > 1:
        start, total = np.uint64(rows[i].start), 0.0
        for k in range(np.uint64(rows[i].size)):
            total += weights[start + k]
        left, position = total * np.float64(np.uint32(word)) * 2.0**-32, np.uint64(0)
        for k in range(np.uint64(1), np.uint64(rows[i].size)):
            left -= weights[start + k - np.uint64(1)]
            position += np.uint64(left >= 0)
    found = neighbour(rows, pool, i, position)
    return found if rows[i].size else np.uint32(i)


@njit(cache=True, nogil=True, **NO_REFERENCE_COUNTS)
def pick_ahead(
    rows: Any, pool: Any, weights: Any, counts: Any, who: Any, words: Any, partners: Any
) -> None:
    """Pick for many turns at once, so that the reads from memory overlap."""
    is_large = len(rows) > _FEW_ROWS
    for offer in range(len(words)):
        for k in range(np.uint64(words.shape[1])):
            if is_large:
                prefetch(rows, who[k + np.uint64(64)])
                later = min(k + np.uint64(32), np.uint64(words.shape[1] - 1))
                row = rows[who[later]]
                prefetch(pool, np.uint64(row.start) + below(row.size, words[offer, later]))
            partners[offer, k] = pick(rows, pool, weights, who[k], words[offer, k])
    counts[_PICKS] += np.uint64(1)


@_inlined
def partner(rows: Any, pool: Any, weights: Any, counts: Any, i: Any, word: Any, picked: Any) -> Any:
    """The partner that was picked ahead, unless i's ties have moved since."""
    if opaque(rows[i].changed_after == np.uint32(counts[_PICKS])):
        return pick(rows, pool, weights, i, word)
    return np.uint32(picked)


@_inlined
def _position_of(rows: Any, pool: Any, i: Any, j: Any) -> int:
    """Where j stands in i's row, or -1. It reads the whole row, which needs no branch."""
    found = -1
    for position in range(np.int64(rows[i].size)):
        found = position if neighbour(rows, pool, i, position) == j else found
    return found


# Chance.


@_inlined
def draw_neighbour(rows: Any, pool: Any, weights: Any, stream: Any, i: Any) -> Any:
    """A neighbour by weight, from the next number of a random stream, or i if she has none."""
    return pick(rows, pool, weights, i, np.uint32(chance(stream, True) * 2.0**32))


@_inlined
def random_stranger(rows: Any, pool: Any, weights: Any, counts: Any, i: Any) -> Any:
    """Anyone to whom i has no tie, or i herself if there is nobody."""
    while rows[i].size < len(rows) - 1:
        j = np.uint32(chance(counts, True) * len(rows))
        if j != i and _position_of(rows, pool, i, j) < 0:
            return j
    return np.uint32(i)


@njit(cache=True, **NO_REFERENCE_COUNTS)
def friend_of_friend(rows: Any, pool: Any, weights: Any, counts: Any, i: Any) -> Any:
    """A stranger two steps along the ties, or i herself if some tries find none."""
    for _ in range(_TRIES):
        j = np.uint32(i)
        for _ in range(2):
            j = draw_neighbour(rows, pool, weights, counts, j)
        if j != i and _position_of(rows, pool, i, j) < 0:
            return j
    return np.uint32(i)


# Moving.


@_inlined
def move(rows: Any, pool: Any, weights: Any, counts: Any, i: Any, old: Any, new: Any) -> bool:
    """Move i's tie from `old` to `new`, with its weight. Return False if that cannot be done."""
    position = _position_of(rows, pool, i, old)
    if position < 0 or new == i or _position_of(rows, pool, i, new) >= 0:
        return False
    pool[np.int64(rows[i].start) + position] = new
    counts[_MOVES] += np.uint64(1)
    for changed in (np.uint32(i), np.uint32(old), np.uint32(new)):
        rows[changed].changed_after = counts[_PICKS]
    if counts[_DIRECTED]:
        return True
    tie_weight = weight(rows, weights, i, position)
    last = np.int64(rows[old].size) - 1
    gap, filler = _position_of(rows, pool, old, i), neighbour(rows, pool, old, last)
    _put(rows, pool, weights, old, gap, filler, weight(rows, weights, old, last))
    rows[old].size = last
    if rows[new].size == rows[new].room:
        _make_room(rows, pool, weights, counts, new)
    _put(rows, pool, weights, new, rows[new].size, i, tie_weight)
    rows[new].size += 1
    return True


@_inlined
def _put(rows: Any, pool: Any, weights: Any, i: Any, position: Any, j: Any, value: float) -> None:
    place = np.uint64(rows[i].start) + np.uint64(position)
    pool[place] = j
    if len(weights) > 1:
        weights[place] = value


@njit(cache=True)
def _make_room(rows: Any, pool: Any, weights: Any, counts: Any, i: Any) -> None:
    start, size, free = np.int64(rows[i].start), np.int64(rows[i].size), np.int64(counts[_FREE])
    room = 2 * size + _SPARE
    if free + room > len(pool) - _PAST_THE_END:
        _pack(rows, pool, weights, counts)
        return
    rows[i].start, rows[i].room, counts[_FREE] = free, room, free + room
    for k in range(size):
        _put(rows, pool, weights, i, k, pool[start + k], weights[(start + k) * (len(weights) > 1)])


@njit(cache=True, nogil=True)
def _pack(rows: Any, pool: Any, weights: Any, counts: Any) -> None:
    """Lay all the rows out again, each with some spare room. Their order within stays."""
    old_pool, old_weights, free = pool.copy(), weights.copy(), np.int64(0)
    for i in range(len(rows)):
        start, size = np.int64(rows[i].start), np.int64(rows[i].size)
        rows[i].start, rows[i].room = free, size + size // 4 + _SPARE
        for k in range(size):
            value = old_weights[(start + k) * (len(weights) > 1)]
            _put(rows, pool, weights, i, k, old_pool[start + k], value)
        free += size + size // 4 + _SPARE
    counts[_FREE] = free
