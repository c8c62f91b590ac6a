"""A network held as its edges, in CSR arrays, with alias tables where they are weighted."""

import copy
import hashlib
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from abm.errors import InputError, counted
from abm.networks.limits import MAX_NODES, check_size
from abm.networks.network import Contacts, Network, below, uniform
from abm.networks.summary import component_numbers, reach_facts, tie_facts
from abm.support.intrinsics import prefetch, select
from abm.support.numba_cache import njit

# Walker's alias method: a slot of a node's row gives its own neighbour with chance `keep`, and
# otherwise another, so a weighted pick reads one record whatever the degree.
_SLOT = np.dtype([("keep", "f4"), ("own", "u4"), ("other", "u4")], align=True)
_AHEAD = 128
_CHUNK = 256
_HALF_WORD = np.uint64(32)
_CACHED_BYTES = 2**20


class SparseNetwork(Network):
    """Any graph. `load_network` returns one, and `from_edges` and `from_graph` build one.

    Examples
    --------
    >>> import networkx as nx
    >>> SparseNetwork.from_graph(nx.path_graph(3))
    <SparseNetwork: 3 nodes, 2 edges>
    """

    records = 0
    """How many edges were given, before any was merged or dropped."""
    loops_dropped = 0
    zeros_dropped = 0
    repeats_merged = 0

    def __init__(
        self, matrix: sparse.csr_array, attributes: pd.DataFrame, directed: bool, group: str | None
    ) -> None:
        self._matrix = matrix
        self.n = matrix.shape[0]
        self.attributes = attributes
        self.directed = directed
        self.group = group
        self.notes: dict[str, str] = {}
        """How a file was understood, by topic."""

    @classmethod
    def from_edges(
        cls,
        labels: pd.Index,
        source: np.ndarray,
        target: np.ndarray,
        weight: np.ndarray | None = None,
        *,
        directed: bool,
        attributes: pd.DataFrame | None = None,
        group: str | None = None,
        both_ways: np.ndarray | None = None,
        time: np.ndarray | None = None,
    ) -> Self:
        """Build from edges given as positions in `labels`.

        Repeated edges add their weights. Edges of weight zero are dropped, and loops are kept apart
        as `own_weights`. In a directed network, `both_ways` marks the edges that are an arc each
        way. With a `time` for each edge, the network also keeps them as `contacts`.
        """
        n, records = len(labels), len(source)
        check_size(n, MAX_NODES, "nodes")
        kept = source != target
        loops = records - int(kept.sum())
        if weight is not None:
            weight = np.asarray(weight, dtype=float)
            if (bad := np.flatnonzero(~(np.isfinite(weight) & (weight >= 0)))).size:
                edge = f"{labels[source[bad[0]]]} - {labels[target[bad[0]]]}"
                raise InputError(
                    f"the weight of edge {edge} must be a number from 0 up, not {weight[bad[0]]}"
                )
            kept &= weight > 0
        matrix = _add_up(n, source, target, kept if weight is None else weight * kept)
        count = int(kept.sum())
        if not directed:
            matrix = matrix + matrix.T
        elif both_ways is not None and (back := kept & both_ways).any():
            matrix = matrix + _add_up(n, target, source, back if weight is None else weight * back)
            count += int(back.sum())
        attributes = pd.DataFrame(index=labels) if attributes is None else attributes
        network = cls(matrix, attributes.set_axis(labels), directed, group)
        network.records = records
        network.loops_dropped = loops
        if loops:
            is_loop = source == target
            of_loops = None if weight is None else weight[is_loop]
            network.own_weights = np.bincount(source[is_loop], of_loops, n).astype(float)
        network.zeros_dropped = records - loops - int(kept.sum())
        network.repeats_merged = count - network.edges
        if time is not None:
            order = np.flatnonzero(kept)[np.argsort(time[kept], kind="stable")]
            sources, targets = (np.asarray(end[order], np.int32) for end in (source, target))
            network.contacts = Contacts(sources, targets, np.asarray(time[order], float))
        return network

    @classmethod
    def from_graph(cls, graph: nx.Graph) -> Self:
        """Copy any networkx graph. An edge with no "weight" attribute has weight 1."""
        position = {label: k for k, label in enumerate(graph)}
        labels = pd.Index(list(position), tupleize_cols=False)
        if labels.dtype.kind == "f":  # or whole-number labels among floats would become floats
            labels = pd.Index(list(position), dtype=object)
        try:
            edges = np.fromiter(
                (
                    (position[u], position[v], weight)
                    for u, v, weight in graph.edges(data="weight", default=1)
                ),
                dtype=[("source", "i4"), ("target", "i4"), ("weight", "f8")],
            )
        except (ValueError, TypeError) as error:
            raise InputError(f"an edge's weight is not a number: {error}") from None
        rows: list[dict[str, Any]] = [data for _, data in graph.nodes(data=True)]
        return cls.from_edges(
            labels,
            edges["source"],
            edges["target"],
            edges["weight"],
            directed=graph.is_directed(),
            attributes=pd.DataFrame(rows) if any(rows) else None,
            group=graph.graph.get("group"),
        )

    def largest_component(self) -> Self:
        """Return the network of the most nodes that ties join, in either direction.

        Nodes keep their order. Of equally large components, the one with the first node is taken.
        """
        components = component_numbers(self._matrix)
        kept = components == np.bincount(components).argmax()
        part = copy.copy(self)
        part._matrix, part.attributes = self._matrix[kept][:, kept], self.attributes[kept]
        part.n = int(kept.sum())
        part.notes = self.notes | {"kept": f"the largest component, of {self.n:,} nodes in all"}
        if self.own_weights is not None:
            part.own_weights = self.own_weights[kept]
        if self.contacts is not None:
            position, inside = np.cumsum(kept, dtype=np.int32) - 1, kept[self.contacts.source]
            source, target, time = (values[inside] for values in self.contacts)
            part.contacts = Contacts(position[source], position[target], time)
        return part

    @cached_property
    def matrix(self) -> sparse.csr_array:
        held = self._matrix  # which may be small whole numbers
        return sparse.csr_array(
            (np.asarray(held.data, float), held.indices, held.indptr), held.shape
        )

    @property
    def edges(self) -> int:
        return self._matrix.nnz // (1 if self.directed else 2)

    @property
    def strength(self) -> np.ndarray:
        return np.asarray(sum(part.sum(axis=0) for _, part in self._slabs()))

    @property
    def is_alone(self) -> np.ndarray:
        return np.diff(self._matrix.indptr) == 0

    @cached_property
    def identity(self) -> bytes:
        digest, matrix = hashlib.sha256(), self._matrix
        for array in (matrix.indptr, matrix.indices, matrix.data):
            digest.update(np.ascontiguousarray(array).data)
        return digest.digest()

    @cached_property
    def weighted(self) -> bool:
        """Whether some edges weigh more than others."""
        return bool(self._matrix.nnz and self._matrix.data.min() < self._matrix.data.max())

    def mixing(self, groups: np.ndarray) -> np.ndarray:
        member = sparse.csr_array((np.ones(self.n), (np.arange(self.n), groups)))
        parts = [(member[rows].T @ (part @ member)).toarray() for rows, part in self._slabs()]
        return np.sum(parts, axis=0)

    def edge_facts(self) -> dict[str, str]:
        dropped = counted(self.loops_dropped, "self-loop")
        if self.zeros_dropped:
            dropped += f", {counted(self.zeros_dropped, 'edge')} of weight 0"
        counts = {
            "records": f"{self.records:,}",
            "merged": counted(self.repeats_merged, "repeated edge"),
            "dropped": dropped,
        }
        if self.own_weights is not None:
            counts["self-loops"] = (
                "no ties, but in friedkin_johnsen the weight of one's own opinion"
            )
        if self.contacts is not None and len(time := self.contacts.time):
            counts["contacts"] = f"{len(time):,}, from time {time[0]:.15g} to {time[-1]:.15g}"
        ties = tie_facts(self._matrix, self.directed, self.notes)
        return ties | counts | reach_facts(self._matrix, self.directed)

    def _slabs(self) -> Iterator[tuple[slice, sparse.csr_array]]:
        """The matrix as floats, an eighth of the rows at a time if it is large, to spare memory."""
        step = -(-self.n // 8) if self._matrix.nnz > 1_000_000 else self.n
        for start in range(0, self.n, step):
            rows = slice(start, start + step)
            yield rows, self._matrix[rows].astype(float)

    def pick(self, first: np.ndarray, bits: np.ndarray, second: np.ndarray) -> None:
        starts, slots = self._rows
        kernel = _pick_weighted if slots.dtype == _SLOT else _pick_evenly
        kernel(starts, slots, first, bits, second)

    def pick_several(self, first: np.ndarray, bits: np.ndarray, partners: np.ndarray) -> None:
        _, slots = self._rows
        if slots.dtype == _SLOT or slots.nbytes > _CACHED_BYTES or bits.itemsize > 4:
            super().pick_several(first, bits, partners)
        else:
            _pick_evenly_in_cache(self._spans, slots, first, bits, partners)

    @cached_property
    def _spans(self) -> np.ndarray:
        """Each row's start and, in the upper half of the same word, its length."""
        starts = self._rows[0].astype(np.uint64)
        return starts[:-1] | np.diff(starts) << _HALF_WORD

    @cached_property
    def _rows(self) -> tuple[np.ndarray, np.ndarray]:
        # Unsigned indices spare numba its test for negative ones.
        starts = self._matrix.indptr.astype(np.uint32)
        neighbours = self._matrix.indices.astype(np.int32, copy=False).view(np.uint32)
        if not self.weighted:  # an isolated node reads slot 0, so there must be one
            return starts, neighbours if len(neighbours) else np.zeros(1, np.uint32)
        weights = self._matrix.data
        if weights.min() == 1 and weights.sum() < 1.25 * len(weights):
            heavy = np.flatnonzero(weights > 1)
            if not (weights[heavy] % 1).any():
                # For a few repeats, listing a neighbour again is exact and smaller than a table.
                again = np.repeat(heavy, weights[heavy].astype(int) - 1)
                starts += np.searchsorted(again, starts).astype(np.uint32)
                return starts, np.insert(neighbours, again, neighbours[again])
        slots = np.empty(len(neighbours), _SLOT)
        _fill_alias_tables(starts, neighbours, np.asarray(weights, float), slots)
        return starts, slots


class WeightedChoice:
    """Picks among all nodes, each in proportion to its weight."""

    def __init__(self, weights: np.ndarray) -> None:
        self.weights = weights.copy()
        self._starts = np.array([0, len(weights)], np.uint32)
        self._slots = np.empty(len(weights), _SLOT)
        everyone = np.arange(len(weights), dtype=np.uint32)
        _fill_alias_tables(self._starts, everyone, self.weights, self._slots)

    @cached_property
    def identity(self) -> bytes:
        return hashlib.sha256(self.weights.data).digest()

    def pick(self, bits: np.ndarray, chosen: np.ndarray) -> None:
        _pick_weighted(self._starts, self._slots, np.zeros(len(bits), np.uint32), bits, chosen)


def _add_up(n: int, source: np.ndarray, target: np.ndarray, weight: np.ndarray) -> sparse.csr_array:
    """Sum the weights of each arc. Booleans give counts, in bytes if twice the largest fits."""
    ends = (np.asarray(source, np.int32), np.asarray(target, np.int32))
    if weight.dtype != bool:
        matrix = sparse.csr_array((weight, ends), (n, n))
    else:
        matrix = sparse.csr_array((weight.view(np.uint8), ends), (n, n))
        if matrix.data.sum() < weight.sum() or matrix.data.max(initial=0) > 127:
            matrix = sparse.csr_array((weight.astype(np.int32), ends), (n, n))
    matrix.eliminate_zeros()
    return matrix


@njit(cache=True, nogil=True)
def _pick_evenly_in_cache(
    spans: np.ndarray, neighbours: np.ndarray, first: np.ndarray, bits: Any, partners: np.ndarray
) -> None:
    """The picks of `_pick_evenly`, for a graph that stays in the cache.

    An agent's row is looked up once for all her picks. Reading memory and arithmetic have separate
    loops, so that the arithmetic is done in vector instructions.
    """
    last = np.uint32(len(neighbours) - 1)
    span, slot = np.empty(_CHUNK, np.uint64), np.empty(_CHUNK, np.uint32)
    for begin in range(0, len(first), _CHUNK):
        who = first[begin : begin + _CHUNK]
        for k, i in enumerate(who):
            span[k] = spans[i]
        for row in range(len(bits)):
            words, picked = bits[row, begin:], partners[row, begin:]
            for k in range(len(who)):
                start, size = np.uint32(span[k]), span[k] >> _HALF_WORD
                slot[k] = min(np.uint32(start + below(size, words[k])), last)
            for k in range(len(who)):
                picked[k] = neighbours[slot[k]]
            for k in range(len(who)):
                picked[k] = select(span[k] >> _HALF_WORD > 0, picked[k], who[k])


# On a large graph a pick takes short passes, so that many reads from memory are under way.


@njit(cache=True, nogil=True)
def _find_slots(
    starts: np.ndarray, first: np.ndarray, bits: np.ndarray, slot: np.ndarray
) -> np.ndarray:
    """Pick a slot of each agent's row. Return how far into it she fell, or -1 if she has none."""
    depth = np.empty(len(first))
    for k in range(len(first)):
        prefetch(starts, first[np.uint64(min(k + _AHEAD, len(first) - 1))])
        slot[k] = starts[first[k]]
        depth[k] = np.int32(starts[first[k] + np.uint32(1)] - slot[k])
    for k in range(len(first)):
        place = uniform(bits, k) * depth[k]
        slot[k] = slot[k] + np.int32(place) if depth[k] else 0
        depth[k] = place - np.floor(place) if depth[k] else -1
    return depth


@njit(cache=True, nogil=True)
def _pick_evenly(
    starts: np.ndarray,
    neighbours: np.ndarray,
    first: np.ndarray,
    bits: np.ndarray,
    second: np.ndarray,
) -> None:
    depth = _find_slots(starts, first, bits, second)
    for k in range(len(first)):
        prefetch(neighbours, second[np.uint64(min(k + _AHEAD, len(first) - 1))])
        second[k] = neighbours[second[k]]
    _keep_isolated(first, depth, second)


@njit(cache=True, nogil=True)
def _pick_weighted(
    starts: np.ndarray, slots: np.ndarray, first: np.ndarray, bits: np.ndarray, second: np.ndarray
) -> None:
    depth = _find_slots(starts, first, bits, second)
    for k in range(len(first)):
        prefetch(slots, second[np.uint64(min(k + _AHEAD, len(first) - 1))])
        slot = slots[second[k]]
        second[k] = slot.own + (depth[k] >= slot.keep) * (slot.other - slot.own)
    _keep_isolated(first, depth, second)


@njit(cache=True, nogil=True)
def _keep_isolated(first: np.ndarray, depth: np.ndarray, second: np.ndarray) -> None:
    for k in range(len(first)):
        second[k] = first[k] if depth[k] < 0 else second[k]


@njit(cache=True, nogil=True, error_model="numpy")
def _fill_alias_tables(
    starts: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, slots: np.ndarray
) -> None:
    """Vose's construction: each slot with less than an even share is topped up by a fuller one."""
    longest: Any = 1
    for row in range(len(starts) - 1):  # np.diff would take two seconds to compile
        longest = max(longest, np.int64(starts[row + 1] - starts[row]))
    share = np.empty(longest)
    stack = np.empty(longest, np.int64)  # short slots from the left, full ones from the right
    for row in range(len(starts) - 1):
        start, degree = np.int64(starts[row]), np.int64(starts[row + 1] - starts[row])
        mean = 0.0
        for k in range(degree):
            mean += weights[start + k] / degree
        short, full = 0, degree
        for k in range(degree):
            slot = slots[start + k]
            slot.keep = 1
            slot.own = slot.other = neighbours[start + k]
            share[k] = weights[start + k] / mean
            if share[k] < 1:
                stack[short] = k
                short += 1
            else:
                full -= 1
                stack[full] = k
        while short > 0 and full < degree:
            taker, giver = stack[short - 1], stack[full]
            slots[start + taker].keep = share[taker]
            slots[start + taker].other = neighbours[start + giver]
            share[giver] -= 1 - share[taker]
            if share[giver] < 1:
                stack[short - 1] = giver
                full += 1
            else:
                short -= 1
