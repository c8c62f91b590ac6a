"""One model's own ties, in a form that its agents can read and change.

Each agent's neighbours stand in a row of one large pool, with spare room at the end. A row that is
full moves to the pool's free end, and when that runs out all rows are packed again. If ties are
added, Python enlarges the pool between two turns. In a directed network, agent i's followers may
stand in row n + i, in the order of their indexes.

The functions here are the only statement of these operations: Python and compiled agents call them.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from scipy import sparse

from abm.errors import InputError
from abm.networks.blocks import BlockNetwork
from abm.networks.network import Network, below
from abm.networks.sparse import SparseNetwork
from abm.support.intrinsics import NO_REFERENCE_COUNTS, opaque, prefetch, prefetch_bytes
from abm.support.numba_cache import helper, njit
from abm.support.raw_memory import load_index
from abm.support.splitmix import chance

MAX_BLOCK_NODES = 5000
"""A network of blocks ties everyone to everyone, so its rows take memory and time as N²."""
CANNOT_MOVE = "a tie can only be moved from a neighbour, and to somebody else who is not one"
_WITH_HERSELF, _BAD_WEIGHT, _NO_ROOM = 1, 2, 3
REFUSALS = {
    _WITH_HERSELF: "an agent cannot have a tie to herself",
    _BAD_WEIGHT: "a tie's weight must be a finite number from 0 up, not {}",
    _NO_ROOM: "one turn added more ties than compiled code has room for; give compiled=False",
}
"""The message for each outcome of `set_weight` above 0."""

_ROW = np.dtype([("start", "u4"), ("size", "u4"), ("room", "u4"), ("changed_after", "u4")])
# What `counts` holds: the key and the position of the random stream, the start of the pool's free
# end, the number of changes so far, whether ties are arcs, how often partners were picked ahead,
# the number of agents, the first row of followers, and how many more entries the pool can hold.
_KEY, _DRAWS, _FREE, _CHANGES, _DIRECTED, _PICKS, _AGENTS, _FOLLOWERS, _ROOM = range(9)
_MORE_FOR_A_TURN = 10_000
"""In one compiled turn, agents may add half as many ties as this beyond one for each agent."""
Rows = Any
"""An array of `_ROW`, whose fields numba reads as attributes."""
_SPARE = 4
_TRIES = 20
_FEW_ROWS = 20_000
_MOST_ENTRIES = 2**31
_PAST_THE_END = 64  # entries that a loop may read ahead


class _Bound(dict[Callable[..., Any], Callable[..., Any]]):
    """For each function below, one that has the arrays already and checks no argument's type.

    Those checks would take longer than a whole turn of a simple agent in Python.
    """

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self._arrays = arrays

    def __missing__(self, function: Any) -> Callable[..., Any]:
        names = inspect.signature(function.py_func).parameters
        given = [self._arrays[name] for name in names if name in self._arrays]
        others = [0.0 if p.annotation is float else 0 for p in names.values()][len(given) :]
        self[function] = partial(function.compile(tuple(map(numba.typeof, given + others))), *given)
        return self[function]

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._arrays,)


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
        self.counts = np.array(
            [key, 0, matrix.nnz, 0, network.directed, 1, network.n, 0, 0], np.uint64
        )
        if movable:
            _pack(self.rows, self.pool, self.weights, self.counts)
        self._present = 0, network
        self._list_arrays()

    def _list_arrays(self) -> None:
        self.arrays = {
            "rows": self.rows,
            "pool": self.pool,
            "weights": self.weights,
            "counts": self.counts,
        }
        """The arguments of the functions below. The dict is replaced whenever one of them is."""
        self.bound = _Bound(self.arrays)

    @property
    def changes(self) -> int:
        return self.counts.item(_CHANGES)

    @property
    def arcs(self) -> int:
        """The number of neighbours that all agents have together."""
        return int(self.rows["size"][: self.network.n].sum())

    @property
    def present(self) -> Network:
        """The ties as they are now."""
        if self.changes != self._present[0]:
            old, rows = self.network, self.rows[: self.network.n]
            sizes = rows["size"].astype(np.int64)
            ends = np.append(0, sizes.cumsum())
            places = np.arange(ends[-1]) + np.repeat(rows["start"] - ends[:-1], sizes)
            weights = np.broadcast_to(self.weights, self.pool.shape)[places]
            matrix = sparse.csr_array(
                (weights, self.pool[places].view(np.int32), ends), (old.n,) * 2
            )
            matrix.sort_indices()
            self._present = (
                self.changes,
                SparseNetwork(matrix, old.attributes, old.directed, old.group),
            )
        return self._present[1]

    @property
    def followers_row(self) -> int:
        """The row of the first agent's followers, once they are kept."""
        return self.counts.item(_FOLLOWERS)

    def row(self, row: int) -> list[int]:
        start, size, _, _ = self.rows.item(row)
        return self.pool[start : start + size].tolist()

    def weights_of(self, i: int) -> list[float]:
        start, size, _, _ = self.rows.item(i)
        return (
            self.weights[start : start + size].tolist()
            if len(self.weights) > 1
            else self.weights.tolist() * size
        )

    def set_weight(self, i: int, j: int, value: float) -> bool:
        """Make, reweigh or cut a tie. Return whether that has changed anyone's neighbours."""
        outcome = self.bound[set_weight](i, j, value)
        if outcome == _NO_ROOM:
            self.make_room()
            outcome = self.bound[set_weight](i, j, value)
        if outcome > 0:
            raise InputError(REFUSALS[outcome].format(value))
        return outcome < 0

    def keep_followers(self) -> None:
        """Add the rows of followers to a directed network, unless it has them."""
        if not self.network.directed or self.counts[_FOLLOWERS]:
            return
        matrix, end = self.present.matrix.T.tocsr().sorted_indices(), len(self.pool)
        rows = np.zeros(self.network.n, _ROW)
        rows["start"], rows["size"] = end + matrix.indptr[:-1], np.diff(matrix.indptr)
        self.rows, self.counts[_FOLLOWERS] = np.concatenate([self.rows, rows]), len(rows)
        self._enlarge(end + 2 * _packed_length(matrix.nnz, len(rows)) + _PAST_THE_END)
        self.pool[end : end + matrix.nnz] = matrix.indices
        if self.movable:
            _pack(self.rows, self.pool, self.weights, self.counts)

    def make_room(self) -> None:
        """See to it that a turn can add ties and give them weights of their own."""
        if self.counts.item(_ROOM) >= (for_a_turn := 2 * self.network.n + _MORE_FOR_A_TURN):
            return
        entries = int(self.rows["size"].sum())
        room = entries // 2 + 2 * for_a_turn
        length = _packed_length(entries + room, len(self.rows)) + entries + _PAST_THE_END
        if length > _MOST_ENTRIES:
            raise InputError(f"the agents have made too many ties: {entries:,}")
        if len(self.weights) == 1:
            self.weights = np.full(len(self.pool), self.weights[0])
        self._enlarge(max(length, len(self.pool)))
        self.counts[_ROOM] = room

    def _enlarge(self, length: int) -> None:
        self.pool = np.pad(self.pool, (0, length - len(self.pool)))
        if len(self.weights) > 1:
            self.weights = np.pad(self.weights, (0, length - len(self.weights)))
        self._list_arrays()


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


@helper
def neighbour(rows: Rows, pool: np.ndarray, i: int, position: int) -> Any:
    return pool[np.uint64(rows[i].start) + np.uint64(position)]


@helper
def weight(rows: Rows, weights: np.ndarray, i: int, position: int) -> float:
    return weights[(np.uint64(rows[i].start) + np.uint64(position)) * np.uint64(len(weights) > 1)]


@helper
def weight_between(rows: Rows, pool: np.ndarray, weights: np.ndarray, i: int, j: int) -> float:
    position = _position_of(rows, pool, i, j)
    return weight(rows, weights, i, position) if position >= 0 else 0.0


@helper
def row_of_followers(counts: np.ndarray, i: int) -> int:
    return int(np.int64(counts[_FOLLOWERS])) + i


@helper
def read_in_order(state: Any, few_agents: int, address: int) -> int:
    """Read a neighbour. Where rows are read one after another, also prefetch a later one."""
    if len(state) > few_agents:
        prefetch(state, load_index(address + 4 * 48))
    return load_index(address)


@helper
def prefetch_neighbours(rows: Rows, pool: np.ndarray, i: int, table: int, size: int) -> None:
    """Prefetch the records of i's first few neighbours, from the table at an address."""
    for position in range(min(int(rows[i].size), 16)):
        prefetch_bytes(table + np.int64(neighbour(rows, pool, i, position)) * size, size)


@helper
def pick(rows: Rows, pool: np.ndarray, weights: np.ndarray, i: int, word: int) -> Any:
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
    rows: Rows,
    pool: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    who: Any,
    words: Any,
    partners: Any,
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


@helper
def partner(
    rows: Rows,
    pool: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    i: int,
    word: int,
    picked: int,
) -> Any:
    """The partner that was picked ahead, unless i's ties have moved since."""
    if opaque(rows[i].changed_after == np.uint32(counts[_PICKS])):
        return pick(rows, pool, weights, i, word)
    return np.uint32(picked)


@helper
def _position_of(rows: Rows, pool: np.ndarray, i: int, j: int) -> int:
    """Where j stands in i's row, or -1. It reads the whole row, which needs no branch."""
    found = -1
    for position in range(np.int64(rows[i].size)):
        found = position if neighbour(rows, pool, i, position) == j else found
    return found


# Chance.


@helper
def draw_neighbour(rows: Rows, pool: np.ndarray, weights: np.ndarray, stream: Any, i: int) -> Any:
    """A neighbour by weight, from the next number of a random stream, or i if she has none."""
    return pick(rows, pool, weights, i, np.uint32(chance(stream, True) * 2.0**32))


@helper
def random_stranger(
    rows: Rows, pool: np.ndarray, weights: np.ndarray, counts: np.ndarray, i: int
) -> Any:
    """Anyone to whom i has no tie, or i herself if there is nobody."""
    n = np.int64(counts[_AGENTS])
    while rows[i].size < n - 1:
        j = np.uint32(chance(counts, True) * n)
        if j != i and _position_of(rows, pool, i, j) < 0:
            return j
    return np.uint32(i)


@helper(inline=False)
def friend_of_friend(
    rows: Rows, pool: np.ndarray, weights: np.ndarray, counts: np.ndarray, i: int
) -> Any:
    """A stranger two steps along the ties, or i herself if some tries find none."""
    for _ in range(_TRIES):
        j = np.uint32(i)
        for _ in range(2):
            j = draw_neighbour(rows, pool, weights, counts, j)
        if j != i and _position_of(rows, pool, i, j) < 0:
            return j
    return np.uint32(i)


# Changing.


@helper
def move(
    rows: Rows,
    pool: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    i: int,
    old: int,
    new: int,
) -> bool:
    """Move i's tie from `old` to `new`, with its weight. Return False if that cannot be done."""
    position = _position_of(rows, pool, i, old)
    if position < 0 or new == i or _position_of(rows, pool, i, new) >= 0:
        return False
    pool[np.int64(rows[i].start) + position] = new
    counts[_CHANGES] += np.uint64(1)
    for changed in (np.uint32(i), np.uint32(old), np.uint32(new)):
        rows[changed].changed_after = counts[_PICKS]
    if not counts[_DIRECTED]:
        _remove(rows, pool, weights, old, _position_of(rows, pool, old, i))
        _append(rows, pool, weights, counts, new, i, weight(rows, weights, i, position))
    elif counts[_FOLLOWERS]:
        _set_follower(rows, pool, weights, counts, old, i, False)
        _set_follower(rows, pool, weights, counts, new, i, True)
    return True


@helper
def needs_room(counts: np.ndarray) -> np.bool_:
    return np.int64(counts[_ROOM]) < 2 * np.int64(counts[_AGENTS]) + _MORE_FOR_A_TURN


@helper(inline=False)
def set_weight(
    rows: Rows,
    pool: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    i: int,
    j: int,
    value: float,
) -> int:
    """Make, reweigh or, with a weight of 0, cut i's tie to j.

    Return -1 if a tie was made or cut, a key of `REFUSALS` if nothing could be done, and else 0.
    """
    if i == j:
        return _WITH_HERSELF
    if not 0 <= value < np.inf:
        return _BAD_WEIGHT
    added = np.int64(value > 0) - np.int64(_position_of(rows, pool, i, j) >= 0)
    if (added > 0 and counts[_ROOM] < 2) or (value > 0 and len(weights) == 1):
        return _NO_ROOM
    counts[_ROOM] = np.int64(counts[_ROOM]) - 2 * added * np.int64(counts[_ROOM] > 0)
    counts[_CHANGES] += np.uint64(1)
    if added and counts[_FOLLOWERS]:
        _set_follower(rows, pool, weights, counts, j, i, added > 0)
    for _ in range(1 if counts[_DIRECTED] else 2):
        rows[i].changed_after, position = counts[_PICKS], _position_of(rows, pool, i, j)
        if added > 0:
            _append(rows, pool, weights, counts, i, j, value)
        elif added < 0:
            _remove(rows, pool, weights, i, position)
        elif value:
            _put(rows, pool, weights, i, position, j, value)
        i, j = j, i
    return -1 if added else 0


@helper(inline=False)
def _set_follower(
    rows: Rows,
    pool: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    i: int,
    follower: int,
    follows: bool,
) -> None:
    """Add one of i's followers or remove her, and keep the others in order."""
    row = row_of_followers(counts, i)
    if follows:
        _append(rows, pool, weights, counts, row, follower, 0.0)
    start, size = np.int64(rows[row].start), np.int64(rows[row].size)
    if follows:
        for place in range(start + size - 1, start, -1):
            if pool[place - 1] > follower:
                pool[place], pool[place - 1] = pool[place - 1], follower
    else:
        for place in range(start + _position_of(rows, pool, row, follower), start + size - 1):
            pool[place] = pool[place + 1]
        rows[row].size -= 1


@helper
def _append(
    rows: Rows,
    pool: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    i: int,
    j: int,
    value: float,
) -> None:
    if rows[i].size == rows[i].room:
        _make_room(rows, pool, weights, counts, i)
    _put(rows, pool, weights, i, rows[i].size, j, value)
    rows[i].size += 1


@helper
def _remove(rows: Rows, pool: np.ndarray, weights: np.ndarray, i: int, position: int) -> None:
    """Fill a place in i's row with its last entry."""
    last = np.int64(rows[i].size) - 1
    _put(
        rows,
        pool,
        weights,
        i,
        position,
        neighbour(rows, pool, i, last),
        weight(rows, weights, i, last),
    )
    rows[i].size = last


@helper
def _put(
    rows: Rows, pool: np.ndarray, weights: np.ndarray, i: int, position: int, j: int, value: float
) -> None:
    place = np.uint64(rows[i].start) + np.uint64(position)
    pool[place] = j
    if len(weights) > 1:
        weights[place] = value


@njit(cache=True)
def _make_room(
    rows: Rows, pool: np.ndarray, weights: np.ndarray, counts: np.ndarray, i: int
) -> None:
    start, size, free = np.int64(rows[i].start), np.int64(rows[i].size), np.int64(counts[_FREE])
    room = 2 * size + _SPARE
    if free + room > len(pool) - _PAST_THE_END:
        _pack(rows, pool, weights, counts)
        return
    rows[i].start, rows[i].room, counts[_FREE] = free, room, free + room
    for k in range(size):
        _put(rows, pool, weights, i, k, pool[start + k], weights[(start + k) * (len(weights) > 1)])


@njit(cache=True, nogil=True)
def _pack(rows: Rows, pool: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> None:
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
