"""Partners are picked in proportion to the weights of the explicit networkx graph."""

import networkx as nx
import numpy as np
import pytest

from abm.networks import BlockNetwork, SparseNetwork
from abm.networks.generators import complete, two_block

STEPS = 20_000


def random_graph(seed, directed):
    rng = np.random.default_rng(seed)
    graph = nx.gnp_random_graph(12, 0.3, seed=seed, directed=directed)
    graph.add_node("alone")
    for *_, data in graph.edges(data=True):
        data["weight"] = rng.choice([0, 1e-3, 1, 1, 7.5, 300])
    return graph


def random_blocks(seed, count):
    rng = np.random.default_rng(seed)
    return BlockNetwork(rng.integers(1, 5, count), rng.choice([0, 0, 0.01, 0.5, 1], (count, count)))


def frequencies(network, word):
    """Feed every node evenly spaced random words, so that frequencies are exact to 1 / STEPS."""
    bits = ((np.arange(STEPS) + 0.5) / STEPS * 2.0 ** (8 * word().itemsize)).astype(word)
    second = np.empty(STEPS, np.uint32)
    for i in range(network.n):
        network.pick(np.full(STEPS, i, np.uint32), bits, second)
        yield np.bincount(second, minlength=network.n) / STEPS


def check(network, graph):
    weights = nx.to_numpy_array(graph)
    weights[np.diag_indices_from(weights)] = weights.sum(axis=1) == 0  # she stays with herself
    for word in (np.uint32, np.uint64):
        found = np.array(list(frequencies(network, word)))
        assert found == pytest.approx(weights / weights.sum(axis=1, keepdims=True), abs=12 / STEPS)
        assert not found[weights == 0].any()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_weighted_graphs(seed, directed):
    graph = random_graph(seed, directed)
    check(SparseNetwork.from_graph(graph), graph)


def test_unweighted_graphs_and_parallel_edges():
    for graph in (nx.star_graph(5), nx.MultiGraph([(0, 1), (1, 0), (0, 2)]), nx.empty_graph(3)):
        check(SparseNetwork.from_graph(graph), graph)


@pytest.mark.parametrize("count", [1, 2, 3, 7])
@pytest.mark.parametrize("seed", range(5))
def test_blocks_match_their_explicit_graph(seed, count):
    network = random_blocks(seed, count)
    check(network, network.graph)
    explicit = SparseNetwork.from_graph(network.graph)
    groups = np.arange(network.n) % 2
    assert network.mixing(groups) == pytest.approx(explicit.mixing(groups))
    assert network.strength == pytest.approx(explicit.strength)
    assert network.edges == network.graph.number_of_edges()


def test_the_two_block_graph_is_equation_1():
    graph = two_block(2, 3, 0.1, 0.2, 0.3).graph
    a, b, c = 0.1, 0.2, 0.3
    expected = [[0, a, b, b, b], [a, 0, b, b, b], [b, b, 0, c, c], [b, b, c, 0, c], [b, b, c, c, 0]]
    assert nx.to_numpy_array(graph).tolist() == expected
    assert [group for _, group in graph.nodes(data="group")] == [1, 1, 2, 2, 2]


@pytest.mark.parametrize("word", [np.uint32, np.uint64])
def test_the_extreme_words_stay_in_range(word):
    bits = np.array([0, np.iinfo(word).max] * 2, word)
    for network in (complete(3_000_000), two_block(7, 3), random_blocks(1, 7)):
        first = np.array([0, 0, network.n - 1, network.n - 1], np.uint32)
        second = np.empty(4, np.uint32)
        network.pick(first, bits, second)
        assert second.max() < network.n
