"""Random and structured graphs, each built in time that grows with its number of edges."""

import math
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Annotated

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.networks import random_edges
from abm.networks.blocks import MAX_BLOCKS
from abm.networks.generators import k_block
from abm.networks.limits import MAX_GRAPH_EDGES, check_size
from abm.networks.registry import built_in_network
from abm.networks.sparse import SparseNetwork
from abm.parameters import Param

MAX_GRAPH_NODES = 5_000_000
_EVEN = tuple(range(2, 20, 2))
_SQUARES = tuple(side**2 for side in range(3, 101))

Size = Annotated[int, Param("Number of agents.", 2, MAX_GRAPH_NODES, slider=(20, 2000))]
MeanDegree = Annotated[float, Param("Mean number of neighbours.", 0, slider=(1, 19))]
NewLinks = Annotated[int, Param("Links that each newcomer makes.", 1, slider=(1, 10))]
Seed = Annotated[int | None, Param("The seed. A model gives one that follows from its own.")]


@built_in_network
def stochastic_block(
    n: Size = 200,
    blocks: Annotated[int, Param("Number of groups.", 2, MAX_BLOCKS, slider=(2, 8))] = 2,
    within: Annotated[float, Param("Chance of a tie within a group.", 0, 1)] = 0.1,
    between: Annotated[float, Param("Chance of a tie between groups.", 0, 1)] = 0.02,
    minority: Annotated[
        float | None, Param("Share of agents in group 1; if not given, groups are equal.", 0, 1)
    ] = None,
    sizes: Annotated[
        Sequence[int] | None,
        Param(
            "Each group's size, in place of n, blocks and minority.",
            replaces=("n", "blocks", "minority"),
        ),
    ] = None,
    chances: Annotated[
        Sequence[Sequence[float]] | None,
        Param(
            "A symmetric table of chances, in place of within and between.",
            replaces=("within", "between"),
        ),
    ] = None,
    seed: Seed = None,
) -> SparseNetwork:
    """Groups whose ties are drawn once, each with the chance that `k_block` uses as its weight."""
    if sizes is None and minority is not None:
        first = round(minority * n)
        if not 0 < first <= n - (blocks - 1):
            raise InputError(f"minority = {minority:g} of {n:,} agents leaves a group empty")
        sizes = [first, *k_block(n - first, blocks - 1).sizes]
    expected = k_block(n, blocks, within=within, between=between, sizes=sizes, weights=chances)
    if expected.directed or expected.weights.max() > 1:
        raise InputError("chances must be a symmetric table of numbers from 0 to 1")
    check_size(expected.n, MAX_GRAPH_NODES, "nodes")
    _check_edges(expected.strength.sum() / 2)

    rng, counts = random_edges.seeded_generator(seed), expected.sizes.tolist()
    starts = np.cumsum([0, *counts])
    sources, targets = [], []
    for g, h in combinations_with_replacement(range(len(counts)), 2):
        chance = expected.weights[g, h]
        if g == h:
            source, target = random_edges.edges_within(counts[g], chance, rng)
        else:
            source, target = random_edges.edges_between(counts[g], counts[h], chance, rng)
        sources.append(starts[g] + source)
        targets.append(starts[h] + target)
    edges = np.concatenate(sources), np.concatenate(targets)
    return _undirected(expected.n, edges, expected.attributes, expected.group)


@built_in_network
def erdos_renyi(
    n: Size = 200,
    k: MeanDegree = 10,
    p: Annotated[
        float | None, Param("Chance of each tie, in place of k.", 0, 1, replaces=("k",))
    ] = None,
    seed: Seed = None,
) -> SparseNetwork:
    """Every pair is tied with the same chance."""
    if p is None:
        _check_below_n("k", k, n)
        p = k / (n - 1)
    _check_edges(p * n * (n - 1) / 2)
    return _undirected(n, random_edges.edges_within(n, p, random_edges.seeded_generator(seed)))


@built_in_network
def watts_strogatz(
    n: Size = 200,
    k: Annotated[int, Param("Neighbours on the ring, an even number.", 2, slider=_EVEN)] = 10,
    rewiring: Annotated[float, Param("Chance that a tie is moved at random.", 0, 1)] = 0.1,
    seed: Seed = None,
) -> SparseNetwork:
    """A small world: a ring of near neighbours, with some ties moved (Watts and Strogatz 1998)."""
    if k % 2:
        raise InputError(f"k must be even, half on each side of the ring; try {k - 1} or {k + 1}")
    _check_below_n("k", k, n)
    _check_edges(n * k / 2)
    rng = random_edges.seeded_generator(seed)
    return _undirected(n, random_edges.small_world_edges(n, k // 2, rewiring, rng))


@built_in_network
def barabasi_albert(n: Size = 200, m: NewLinks = 3, seed: Seed = None) -> SparseNetwork:
    """Newcomers link to nodes in proportion to their degree (Barabási and Albert 1999)."""
    _check_below_n("m", m, n)
    _check_edges((n - m) * m)
    rng = random_edges.seeded_generator(seed)
    return _undirected(n, random_edges.preferential_edges(n, m, rng))


@built_in_network
def homophilic(
    n: Size = 200,
    m: NewLinks = 3,
    minority: Annotated[float, Param("Share of agents in the minority.", 0, 0.5)] = 0.2,
    homophily: Annotated[float, Param("Pull of one's own group; 0.5 is neutral.", 0, 1)] = 0.8,
    seed: Seed = None,
) -> SparseNetwork:
    """Preferential attachment with a minority and homophily (Karimi et al. 2018).

    A newcomer links to a node in proportion to its degree, times `homophily` if they share a group
    and `1 - homophily` if not. The earliest nodes link to as many as they can.
    """
    _check_below_n("m", m, n)
    _check_edges(n * m)
    rng = random_edges.seeded_generator(seed)
    in_minority = (np.arange(n) < round(minority * n)).astype(np.int8)
    random_edges.shuffle(in_minority, rng)
    edges = random_edges.homophilic_edges(in_minority, m, homophily, rng)
    nodes = pd.DataFrame({"group": pd.Index(["majority", "minority"])[in_minority]})
    return _undirected(n, edges, nodes, group="group")


@built_in_network
def lattice(
    n: Annotated[
        int, Param("Number of agents, a square number.", 9, MAX_GRAPH_NODES, slider=_SQUARES)
    ] = 400,
) -> SparseNetwork:
    """A square grid that wraps round, so that everyone has four neighbours."""
    side = math.isqrt(n)
    if side * side != n:
        raise InputError(
            f"a lattice needs a square n, such as {side**2} or {(side + 1) ** 2}, not {n}"
        )
    # The same graph as nx.grid_2d_graph(periodic=True), whose labels are tuples.
    y, x = np.divmod(np.arange(n), side)
    right, below = y * side + (x + 1) % side, (y + 1) % side * side + x
    edges = np.tile(np.arange(n), 2), np.append(right, below)
    return _undirected(n, edges, pd.DataFrame({"x": x, "y": y}))


@built_in_network
def random_geometric(
    n: Size = 200,
    k: Annotated[
        float, Param("Mean number of neighbours, away from the border.", 0, slider=(1, 19))
    ] = 10,
    radius: Annotated[
        float | None, Param("Reach of a tie, in place of k.", 0, 1.5, replaces=("k",))
    ] = None,
    seed: Seed = None,
) -> SparseNetwork:
    """Agents scattered on the unit square, each tied to all within a radius."""
    if radius is None:
        _check_below_n("k", k, n)
        radius = math.sqrt(k / (math.pi * (n - 1)))
    _check_edges(min(1, math.pi * radius**2) * n * (n - 1) / 2)
    points = random_edges.seeded_generator(seed).random((n, 2))
    edges = random_edges.edges_within_reach(points, radius)
    return _undirected(n, edges, pd.DataFrame(points, columns=["x", "y"]))


def _undirected(
    n: int, edges: random_edges.Edges, nodes: pd.DataFrame | None = None, group: str | None = None
) -> SparseNetwork:
    labels = pd.RangeIndex(n) if nodes is None else nodes.index
    return SparseNetwork.from_edges(labels, *edges, directed=False, attributes=nodes, group=group)


def _check_edges(count: float) -> None:
    check_size(count, MAX_GRAPH_EDGES, "edges")


def _check_below_n(name: str, value: float, n: int) -> None:
    if value > n - 1:
        raise InputError(f"{name} = {value:g} is more than the {n - 1:,} others that an agent has")
