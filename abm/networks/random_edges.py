"""Draws the edges of the random graphs, as arrays of node numbers.

networkx's generators build a dictionary for each edge, which takes ten to thirty times as long.
These functions use their random numbers in the same order, so a seed gives the same graph in both,
except for `preferential_edges`.
"""

import math
import random

import numpy as np
from scipy.spatial import KDTree

from abm.support.numba_cache import njit
from abm.support.python_random import numpy_twin

Edges = tuple[np.ndarray, np.ndarray]
"""The first and the second end of each edge."""

_MAX_DRAWS_AT_ONCE = 2**16
_FLOAT32_BITS = 24


def seeded_generator(seed: int | None) -> np.random.Generator:
    """A NumPy generator that gives the numbers of `random.Random(seed)`, as networkx draws them."""
    return numpy_twin(random.Random(seed))


def edges_within(n: int, chance: float, rng: np.random.Generator) -> Edges:
    """Tie each pair of `n` nodes with the same chance."""
    # The pairs are numbered (1, 0), (2, 0), (2, 1), (3, 0) and so on.
    pairs = _successes(n * (n - 1) // 2, chance, rng)
    later = ((1 + np.sqrt(1 + 8 * pairs)) / 2).astype(np.int64)
    return later, pairs - later * (later - 1) // 2


def edges_between(n_first: int, n_second: int, chance: float, rng: np.random.Generator) -> Edges:
    """Tie each node of one group to each node of another with the same chance."""
    return np.divmod(_successes(n_first * n_second, chance, rng), n_second)


def _successes(trials: int, chance: float, rng: np.random.Generator) -> np.ndarray:
    """The numbers of the trials that succeed, in time that grows with the successes alone.

    The gap from one success to the next is geometric (Batagelj and Brandes 2005).
    """
    if chance >= 1:
        return np.arange(trials)
    if trials == 0 or 1 - chance == 1:
        return np.arange(0)
    found, last = [], -1
    while last < trials:
        before = rng.bit_generator.state
        draws = rng.random(min(_MAX_DRAWS_AT_ONCE, int((trials - last) * chance) + 16))
        gaps = np.minimum(np.log(1 - draws) / math.log(1 - chance), trials).astype(np.int64)
        numbers = last + np.cumsum(gaps + 1)
        found.append(numbers[numbers < trials])
        last = numbers[-1]
    # The draws after the one that passed the last trial are left for the next pair of groups.
    rng.bit_generator.state = before
    rng.random(len(found[-1]) + 1)
    return np.concatenate(found)


def edges_within_reach(points: np.ndarray, radius: float) -> Edges:
    """Tie all pairs of points in the unit square that are at most `radius` apart."""
    # The tree is searched faster if points that are near each other are also near in memory.
    column, row = (points * 255).astype(np.uint16).T
    order = np.argsort(row << 8 | column, kind="stable").astype(np.int32)
    tree = KDTree(points[order], leafsize=16, balanced_tree=False, compact_nodes=False)
    first, second = order[tree.query_pairs(radius, output_type="ndarray")].T
    return first, second


@njit(cache=True)
def _whole_number_below(count: int, rng: np.random.Generator) -> int:
    """Draw as `random.randrange(count)` does: take just enough bits, and retry if too large."""
    bits = math.frexp(count)[1]
    if bits > _FLOAT32_BITS:
        return int(rng.random() * count)
    while True:
        # A float32 holds the first bits of one random word, and compiles faster than `integers`.
        number = int(rng.random(dtype=np.float32) * np.float64(1 << bits))
        if number < count:
            return number


@njit(cache=True)
def small_world_edges(n: int, each_side: int, rewiring: float, rng: np.random.Generator) -> Edges:
    """Tie each node of a ring to the next `each_side`, and move the far end of some ties."""
    first = np.empty(n * each_side, np.int32)
    second = np.empty(n * each_side, np.int32)
    degree = np.full(n, 2 * each_side, np.int32)
    is_moved = np.zeros(n * each_side, np.bool_)
    new_pairs = {-1}

    def are_tied(a: int, b: int) -> bool:
        for start, end in ((a, b), (b, a)):
            steps = (end - start) % n
            if steps <= each_side and not is_moved[(steps - 1) * n + start]:
                return True
        return min(a, b) * n + max(a, b) in new_pairs

    for steps in range(1, each_side + 1):
        for node in range(n):
            edge = (steps - 1) * n + node
            first[edge] = node
            second[edge] = node + steps if node + steps < n else node + steps - n
            if rng.random() >= rewiring:
                continue
            other = _whole_number_below(n, rng)
            if degree[node] == n - 1:  # she is tied to everyone, so the tie stays
                _whole_number_below(n, rng)  # networkx finds that out after a second draw
                continue
            while other == node or are_tied(node, other):
                other = _whole_number_below(n, rng)
            degree[second[edge]] -= 1
            degree[other] += 1
            second[edge], is_moved[edge] = other, True
            new_pairs.add(min(node, other) * n + max(node, other))
    return first, second


@njit(cache=True)
def preferential_edges(n: int, links: int, rng: np.random.Generator) -> Edges:
    """Start from a star, and let each newcomer link to `links` nodes in proportion to degree."""
    # A node stands here once for each of its edges, so an even draw is a draw by degree.
    ends = np.empty(2 * (n - links) * links, np.int32)
    for leaf in range(links):
        ends[2 * leaf], ends[2 * leaf + 1] = 0, leaf + 1
    filled = 2 * links
    last_chosen_by = np.zeros(n, np.int32)
    for node in range(links + 1, n):
        earlier = filled
        while filled < earlier + 2 * links:
            partner = ends[int(rng.random() * earlier)]
            if last_chosen_by[partner] != node:
                last_chosen_by[partner] = node
                ends[filled], ends[filled + 1] = node, partner
                filled += 2
    return ends[::2], ends[1::2]


@njit(cache=True)
def shuffle(values: np.ndarray, rng: np.random.Generator) -> None:
    """Shuffle in place, as `random.shuffle` does."""
    for last in range(len(values) - 1, 0, -1):
        other = _whole_number_below(last + 1, rng)
        values[last], values[other] = values[other], values[last]


@njit(cache=True)
def homophilic_edges(
    groups: np.ndarray, links: int, homophily: float, rng: np.random.Generator
) -> Edges:
    """Let each node link to earlier ones by degree and by group, which is 0 or 1."""
    n = len(groups)
    first, second = np.empty(n * links, np.int32), np.empty(n * links, np.int32)
    edges = 0
    # Each group has an urn, in which a node has a ticket for each of its links.
    urns, urn_sizes = np.empty((2, 2 * n * links), np.int32), np.zeros(2, np.int64)
    tickets, last_chosen_by = np.zeros(n, np.int32), np.zeros(n, np.int32)
    tickets_left = np.zeros(2, np.int64)  # of the nodes that the newcomer has not yet chosen

    def add_ticket(holder: int) -> None:
        urns[groups[holder], urn_sizes[groups[holder]]] = holder
        urn_sizes[groups[holder]] += 1
        tickets[holder] += 1

    for node in range(n):
        own, start = groups[node], edges
        tickets_left[0], tickets_left[1] = urn_sizes[0], urn_sizes[1]
        while edges < start + links:
            same, other = homophily * tickets_left[own], (1 - homophily) * tickets_left[1 - own]
            if same + other == 0:
                break
            group = own if rng.random() * (same + other) < same else 1 - own
            partner = urns[group, _whole_number_below(urn_sizes[group], rng)]
            while last_chosen_by[partner] == node:
                partner = urns[group, _whole_number_below(urn_sizes[group], rng)]
            last_chosen_by[partner] = node
            tickets_left[group] -= tickets[partner]
            first[edges], second[edges] = node, partner
            edges += 1
        for edge in range(start, edges):
            add_ticket(second[edge])
        for _ in range(max(1, edges - start)):  # or a node that found nobody could never be found
            add_ticket(node)
    return first[:edges], second[:edges]
