import gc
import weakref

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from abm.networks import BlockNetwork, SparseNetwork, assign_groups
from abm.networks.layout import layout
from abm.networks.random_graphs import homophilic


def placed(x, y):
    graph = nx.path_graph(len(x))
    nx.set_node_attributes(graph, {k: {"x": x[k], "y": y[k]} for k in graph})
    return layout(SparseNetwork.from_graph(graph))


def share_beside_own_group(places, codes):
    nearest = KDTree(places).query(places, 2)[1][:, 1]
    return (codes[nearest] == codes).mean()


def test_own_positions_keep_their_shape():
    expected = [[-1, -0.5], [1, -0.5], [0, 0.5]]
    np.testing.assert_allclose(placed([10, 14, 12], [5, 5, 7]), expected)
    np.testing.assert_allclose(placed(["10", "14", "12"], ["5", "5", "7"]), expected)


@pytest.mark.parametrize("x", [[1, None, 3], ["left", "middle", "right"], [0, 0, 0]])
def test_unusable_positions_are_passed_over(x):
    np.testing.assert_array_equal(
        placed(x, [0, 0, 0]), layout(SparseNetwork.from_graph(nx.path_graph(3)))
    )


@pytest.mark.parametrize("sizes", [[300, 700], [2, 500], [40, 40, 90, 10, 200]])
def test_blocks_are_separate_discs_of_even_density(sizes):
    network = BlockNetwork(sizes, np.ones((len(sizes), len(sizes))))
    places = layout(network)
    assert share_beside_own_group(places, network.blocks) == 1
    gaps = KDTree(places).query(places, 2)[0][:, 1]
    assert gaps.min() > 0.8 * np.median(gaps)


def test_tied_nodes_end_up_near_each_other():
    network = SparseNetwork.from_graph(nx.grid_2d_graph(15, 15))
    places, ties = layout(network), network.matrix.tocoo()
    lengths = np.linalg.norm(places[ties.row] - places[ties.col], axis=1)
    assert lengths.mean() < 1.5 * 2 / 14  # the spacing of a perfect grid


@pytest.mark.slow
def test_groups_that_keep_to_themselves_are_apart_with_group_one_on_the_left():
    network = homophilic(n=5000, minority=0.4, homophily=0.85, seed=1)
    codes = assign_groups(network).codes
    places = layout(network, codes)
    assert share_beside_own_group(places, codes) > 0.9
    assert places[codes == 0, 0].mean() < places[codes == 1, 0].mean()


def test_it_is_remembered_for_the_same_groups_and_goes_with_the_network():
    network = SparseNetwork.from_graph(nx.karate_club_graph())
    codes = assign_groups(network, "club").codes
    first = layout(network, codes)
    assert layout(network, codes.copy()) is first
    other = layout(network, 1 - codes)
    assert not np.array_equal(other, first)
    kept = weakref.ref(other)
    del network, other
    gc.collect()
    assert kept() is None


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 25), st.floats(0, 1), st.booleans(), st.integers(1, 4), st.integers(0, 99))
def test_any_graph_gets_distinct_places_within_the_square(n, chance, directed, groups, seed):
    network = SparseNetwork.from_graph(nx.gnp_random_graph(n, chance**2, seed, directed))
    places = layout(network, np.arange(n) % groups)
    assert places.shape == (n, 2)
    assert (abs(places) <= 1).all()
    assert len(np.unique(places.round(6), axis=0)) == n
