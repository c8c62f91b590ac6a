"""The networks that involve no chance: weighted blocks, the complete graph and the karate club."""

from collections.abc import Sequence
from typing import Annotated

import networkx as nx
import numpy as np

from abm.errors import InputError
from abm.networks.blocks import MAX_BLOCKS, BlockNetwork
from abm.networks.cohesion import weight_ratio
from abm.networks.limits import MAX_NODES
from abm.networks.registry import built_in_network
from abm.parameters import Param


def _size(what: str, low: int = 1, most: int = 1000) -> Param:
    return Param(f"Number of agents{what}.", low, MAX_NODES, slider=(2, most))


def _weight(what: str) -> Param:
    return Param(f"Weight of a tie {what}.", 0, 1, live=True)


def _cohesion(group: int) -> Param:
    text = f"Group {group}'s ties within over its ties out, in place of q{group}{group}."
    return Param(text, 0, slider=(0, 10), live=True, replaces=(f"q{group}{group}",))


@built_in_network
def two_block(
    n1: Annotated[int, _size(" in group 1")] = 100,
    n2: Annotated[int, _size(" in group 2")] = 100,
    q11: Annotated[float, _weight("within group 1")] = 0.04,
    q12: Annotated[float, _weight("between the groups")] = 0.05,
    q22: Annotated[float, _weight("within group 2")] = 0.15,
    gamma: Annotated[float | None, _cohesion(1)] = None,
    delta: Annotated[float | None, _cohesion(2)] = None,
) -> BlockNetwork:
    """Two groups, with everyone tied to everyone by the weight of their groups (eq. 1).

    The defaults are those of the expression paper's Figure 4. Weights cannot pass 1, so a small
    group cannot reach every gamma at a given q12, and is then refused.
    """
    if gamma is not None:
        q11 = min(1, q12 * weight_ratio("gamma", gamma, n1, n2, q12))
    if delta is not None:
        q22 = min(1, q12 * weight_ratio("delta", delta, n2, n1, q12))
    network = BlockNetwork([n1, n2], [[q11, q12], [q12, q22]])
    network.implied = {"q11": q11, "q22": q22}
    return network


@built_in_network
def k_block(
    n: Annotated[int, _size("", low=2)] = 300,
    blocks: Annotated[int, Param("Number of equal groups.", 2, MAX_BLOCKS, slider=(2, 8))] = 3,
    within: Annotated[float, _weight("within a group")] = 0.2,
    between: Annotated[float, _weight("between groups")] = 0.05,
    sizes: Annotated[
        Sequence[int] | None,
        Param("Each group's size, in place of n and blocks.", replaces=("n", "blocks")),
    ] = None,
    weights: Annotated[
        Sequence[Sequence[float]] | None,
        Param(
            "A table of weights from each group to each, in place of within and between.",
            replaces=("within", "between"),
        ),
    ] = None,
) -> BlockNetwork:
    """Any number of groups, with everyone tied to everyone by the weight of their groups."""
    if sizes is None:
        if n < blocks:
            raise InputError(f"n = {n} leaves some of {blocks} blocks empty")
        sizes = [(n + blocks - 1 - block) // blocks for block in range(blocks)]
    try:
        sizes = np.asarray(sizes).astype(np.int64, casting="safe").ravel().tolist()
        table = np.where(np.eye(len(sizes)), within, between) if weights is None else weights
        table = np.array(table, dtype=float)
    except (TypeError, ValueError):
        raise InputError(
            "sizes must be a list of whole numbers, such as [50, 150], and weights a table of "
            "numbers, such as [[1, 0.1], [0.1, 0.5]]"
        ) from None
    return BlockNetwork(sizes, table)


@built_in_network
def complete(n: Annotated[int, _size("", low=2, most=10_000)] = 1000) -> BlockNetwork:
    """Everyone meets everyone equally often."""
    return BlockNetwork([n], [[1.0]])


@built_in_network
def karate() -> nx.Graph:
    """Zachary's (1977) karate club, with its weights and the two clubs that it split into."""
    graph = nx.karate_club_graph()
    graph.graph["group"] = "club"
    return graph
