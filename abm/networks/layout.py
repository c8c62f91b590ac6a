"""Where to draw each node, in time that grows linearly with the nodes and edges.

Blocks are discs. Any other graph starts from pivot MDS (Brandes and Pich 2007), which gives its
overall shape, and is then relaxed by springs against a sample of the nodes that repel it.
"""

from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from abm.errors import InputError
from abm.networks.blocks import BlockNetwork
from abm.networks.groups import Groups, assign_groups, likely_groups, named_group
from abm.networks.network import Network
from abm.support.numba_cache import njit

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_PIVOTS = 16
_GRAVITY = 0.2
"""The pull towards one's group, where the pull of all one's neighbours together is 1."""
_REPULSION = 0.1
_LEAST_ASSORTATIVITY = 0.2
"""Above this, groups start out apart, which a large graph would be slow to find by itself."""
_WORK = 30_000_000
"""Repulsions to spend on a graph that is small enough to afford more than the least."""

_CACHE: WeakKeyDictionary[Network, tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()


def layout(network: Network, groups: np.ndarray | None = None) -> np.ndarray:
    """Return a row of x and y for each node, centred on 0 and within [-1, 1].

    Nodes keep their own positions, if they all have them. The result is remembered for as long as
    the network lives.
    """
    codes = np.zeros(network.n, np.int32) if groups is None else np.asarray(groups, np.int32)
    if network not in _CACHE or not np.array_equal(_CACHE[network][0], codes):
        places = _fitted(_places(network, codes))
        places.flags.writeable = False
        _CACHE[network] = codes.copy(), places
    return _CACHE[network][1]


def given_positions(network: Network) -> np.ndarray | None:
    """Return the nodes' own x and y, as from Gephi, or None if any node lacks them."""
    if not {"x", "y"} <= set(network.attributes):
        return None
    own = network.attributes[["x", "y"]].apply(pd.to_numeric, errors="coerce").to_numpy(float)
    return own if np.isfinite(own).all() and np.ptp(own, axis=0).any() else None


def group_codes(network: Network, groups: Groups | None) -> np.ndarray | None:
    """Return the number of each node's group for `layout`, or None if there are no groups."""
    if groups is not None:
        return groups.codes
    name = named_group(network)
    if name and name in likely_groups(network):
        with suppress(InputError):  # a model that needs no groups may well have faulty ones
            return assign_groups(network, name).codes
    return None


def _places(network: Network, codes: np.ndarray) -> np.ndarray:
    if (own := given_positions(network)) is not None:
        return own
    if isinstance(network, BlockNetwork) or not network.edges:
        points = _discs(codes if codes.any() else getattr(network, "blocks", codes))
    else:
        points = _springs(sparse.csr_array(network.matrix + network.matrix.T), codes)
    return np.column_stack([points.real, points.imag])


def _fitted(places: np.ndarray) -> np.ndarray:
    centred = places - (places.min(axis=0) + places.max(axis=0)) / 2
    return centred / (abs(centred).max() or 1)


def _sunflower(count: int, hole: float = 0) -> np.ndarray:
    """Evenly spread points, as complex numbers, in a disc with an area of pi for each."""
    k = np.arange(count) + 0.5
    return np.sqrt(hole + k) * np.exp(1j * _GOLDEN_ANGLE * k)


def _discs(codes: np.ndarray) -> np.ndarray:
    """A disc for each group, in a ring, with group 1 on the left."""
    sizes = np.bincount(codes)
    radii = 1.08 * np.sqrt(sizes) + 0.5
    angles = np.pi - 2 * np.pi * (np.cumsum(radii) - (radii + radii[0]) / 2) / radii.sum()
    rays = np.exp(1j * angles)
    apart = abs(rays[:, None] - rays) + np.diag(np.full(len(sizes), np.inf))
    ring = ((radii[:, None] + radii) / apart).max()
    points = np.empty(len(codes), complex)
    points[np.argsort(codes, kind="stable")] = np.concatenate(
        [ring * ray + _sunflower(size) for ray, size in zip(rays, sizes, strict=True)]
    )
    return points


def _springs(ties: sparse.csr_array, codes: np.ndarray) -> np.ndarray:
    tied = np.diff(ties.indptr) > 0
    ties, own = ties[tied][:, tied], codes[tied]
    n, rng = len(own), np.random.default_rng(0)
    starts, neighbours = ties.indptr.astype(np.int64), ties.indices.astype(np.int32)
    core = _pivot_mds(starts, neighbours, rng)
    if (apart := _assortativity(ties, own)) > _LEAST_ASSORTATIVITY:
        discs = _discs(np.unique(own, return_inverse=True)[1])
        core = (1 - apart) * core / 2 + discs / discs.std()
    passes = int(np.clip(_WORK / (30 * n), 40, 300))
    samples = min(n, max(8, _WORK // (passes * n)))
    _relax(core, starts, neighbours, own, rng.permutation(n), passes, samples)

    core -= core.mean()
    if own.min() < own.max():
        core *= np.exp(1j * (np.pi - np.angle(core[own == own.min()].mean())))
    # A long, thin graph is widened, to make more of the room.
    core.imag *= np.clip(0.7 * core.real.std() / core.imag.std(), 1, 2)
    # Stragglers are drawn in, or a few of them would leave no room for everyone else.
    radius = abs(core) / np.quantile(abs(core), 0.9)
    radius = np.minimum(radius, 1 + 0.3 * np.tanh(abs(radius - 1) / 0.4))
    points = np.empty(len(codes), complex)
    points[tied] = radius / radius.max() * np.exp(1j * np.angle(core))
    if alone := len(codes) - n:
        hole = max(3 * n, 3 * alone)
        rim = 1.06 * _sunflower(alone, hole) / np.sqrt(hole)
        by_group = np.flatnonzero(~tied)[np.argsort(codes[~tied], kind="stable")]
        points[by_group] = rim[np.argsort(rim.real)]
    return points


def _assortativity(ties: sparse.csr_array, codes: np.ndarray) -> float:
    """How far ties keep within groups: 0 if by chance alone, and 1 if always (Newman 2003)."""
    ends = np.repeat(codes, np.diff(ties.indptr))
    by_chance = ((np.bincount(ends) / len(ends)) ** 2).sum()
    return ((ends == codes[ties.indices]).mean() - by_chance) / (1 - by_chance or 1)


def _pivot_mds(starts: np.ndarray, neighbours: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    n = len(starts) - 1
    pivots = rng.choice(n, min(n, _PIVOTS), replace=False)
    squares = np.array([_hops(starts, neighbours, pivot) for pivot in pivots], float) ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    y, x = np.linalg.eigh(squares @ squares.T)[1][:, -2:].T @ squares
    points = x + 1j * y
    # The jitter parts nodes that are equally far from every pivot.
    return points / (points.std() or 1) + 0.01 * (rng.normal(size=n) + 1j * rng.normal(size=n))


@njit(cache=True, nogil=True)
def _hops(starts: np.ndarray, neighbours: np.ndarray, pivot: int) -> np.ndarray:
    """Each node's distance from the pivot. Those out of reach are just beyond the farthest."""
    hops, queue = np.full(len(starts) - 1, -1), np.empty(len(starts) - 1, np.int64)
    hops[pivot], queue[0], done, found = 0, pivot, 0, 1
    while done < found:
        node, done = queue[done], done + 1
        for k in range(starts[node], starts[node + 1]):
            if hops[neighbours[k]] < 0:
                hops[neighbours[k]], queue[found] = hops[node] + 1, neighbours[k]
                found += 1
    for node in range(len(hops)):
        if hops[node] < 0:
            hops[node] = hops[queue[found - 1]] + 1
    return hops


@njit(cache=True, nogil=True, error_model="numpy")
def _relax(
    points: np.ndarray,
    starts: np.ndarray,
    neighbours: np.ndarray,
    codes: np.ndarray,
    shuffled: np.ndarray,
    passes: int,
    samples: int,
) -> None:
    """Move each node towards its neighbours and its group, and away from a sample of all."""
    n, cursor, softness = len(points), 0, 0.05 / len(points) + 0.02 / samples**2
    for done in range(passes):
        rate = 0.02 + 0.8 * (1 - done / passes) ** 2
        others = np.empty(n, np.complex128)
        centres, sizes = np.zeros(codes.max() + 1, np.complex128), np.zeros(codes.max() + 1)
        for i in range(n):
            others[i] = points[shuffled[i]]
            centres[codes[i]] += points[i]
            sizes[codes[i]] += 1
        for i in range(n):
            here, pull, weight, push = points[i], 0j, 0.0, 0j
            for k in range(starts[i], starts[i + 1]):
                strength = 1.0 if codes[neighbours[k]] == codes[i] else 0.5
                pull, weight = pull + strength * (points[neighbours[k]] - here), weight + strength
            for _ in range(samples):
                cursor = cursor + 1 if cursor + 1 < n else 0
                away = here - others[cursor]
                push += away * (1 / (away.real**2 + away.imag**2 + softness))
            home = centres[codes[i]] * (0.5 / sizes[codes[i]]) - here
            move = pull * (1 / weight) + _GRAVITY * home + push * (_REPULSION / samples)
            points[i] = here + rate * move
        cursor = (cursor + samples + 1) % n  # so that a node meets another sample next time
