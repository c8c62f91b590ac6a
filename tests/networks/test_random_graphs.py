import random

import networkx as nx
import numpy as np
import pytest

from abm import InputError
from abm.networks import NETWORKS
from abm.parameters import check_values

RANDOM = [
    "stochastic_block",
    "erdos_renyi",
    "watts_strogatz",
    "barabasi_albert",
    "homophilic",
    "random_geometric",
]


def build(name, seed=1, **given):
    source = NETWORKS[name]
    return source.build(check_values(source.parameters, given), seed)


def degrees(network):
    return np.diff(network.matrix.indptr)


@pytest.mark.parametrize("name", RANDOM)
def test_the_seed_alone_decides_the_graph(name):
    first = build(name).matrix
    assert (first != build(name).matrix).nnz == 0
    assert (first != build(name, seed=2).matrix).nnz > 0


def test_stochastic_block_has_the_asked_densities():
    network = build("stochastic_block", n=1000, minority=0.3, within=0.05, between=0.01)
    groups = network.attributes["group"].to_numpy() - 1
    assert np.bincount(groups).tolist() == [300, 700]
    expected = np.array([[300 * 299 * 0.05, 2100], [2100, 700 * 699 * 0.05]])
    assert (abs(network.mixing(groups) - expected) < 4 * np.sqrt(2 * expected)).all()


def test_stochastic_block_at_chances_of_zero_and_one():
    network = build("stochastic_block", sizes=[2, 3, 1], chances=[[1, 0, 0], [0, 0, 1], [0, 1, 0]])
    assert set(network.graph.edges) == {(0, 1), (2, 5), (3, 5), (4, 5)}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("name", "given", "theirs"),
    [
        ("erdos_renyi", {"n": 300, "p": 0.05}, nx.fast_gnp_random_graph),
        ("erdos_renyi", {"n": 2, "p": 0.5}, nx.fast_gnp_random_graph),
        ("watts_strogatz", {"n": 256, "k": 6, "rewiring": 0.3}, nx.watts_strogatz_graph),
        ("watts_strogatz", {"n": 9, "k": 6, "rewiring": 1}, nx.watts_strogatz_graph),
        ("watts_strogatz", {"n": 7, "k": 6, "rewiring": 0.5}, nx.watts_strogatz_graph),
        ("random_geometric", {"n": 300, "radius": 0.1}, nx.random_geometric_graph),
    ],
)
def test_a_seed_gives_the_graph_that_networkx_gives(name, given, theirs, seed):
    expected = theirs(*given.values(), seed=seed)
    assert nx.utils.edges_equal(build(name, seed, **given).graph.edges, expected.edges)


def test_each_pair_of_blocks_goes_on_from_the_draws_of_the_last():
    rng = random.Random(3)
    first = nx.fast_gnp_random_graph(450, 0.8, rng)  # more edges than are drawn at once
    between = nx.bipartite.random_graph(450, 30, 0.1, rng)
    second = nx.fast_gnp_random_graph(30, 0.8, rng)
    expected = nx.compose(nx.disjoint_union(first, second), between)
    network = build("stochastic_block", 3, sizes=[450, 30], within=0.8, between=0.1)
    assert (network.matrix != nx.to_scipy_sparse_array(expected, range(480))).nnz == 0


def test_barabasi_albert_has_the_known_distribution_of_degree():
    m, k = 3, np.arange(3, 12)
    network = build("barabasi_albert", n=50_000, m=m)
    assert (network.repeats_merged, network.loops_dropped) == (0, 0)
    expected = 2 * m * (m + 1) / (k * (k + 1) * (k + 2))
    assert np.bincount(degrees(network))[k] / network.n == pytest.approx(expected, abs=0.006)


def test_degrees_are_as_asked():
    assert degrees(build("erdos_renyi", n=2000, k=6)).mean() == pytest.approx(6, abs=0.3)
    assert build("erdos_renyi", n=10, p=1).edges == 45
    assert build("erdos_renyi", p=1e-30).edges == 0
    assert set(degrees(build("watts_strogatz", k=4, rewiring=0))) == {4}
    assert build("barabasi_albert", n=100, m=2).edges == 98 * 2


@pytest.mark.parametrize("homophily", [0.2, 0.5, 0.8])
def test_homophilic_gives_the_minority_its_mean_field_share_of_degree(homophily):
    f, h, share = 0.2, homophily, 0.5
    for _ in range(200):  # half of all link ends are newcomers', and half are chosen
        by_own = h * share / (h * share + (1 - h) * (1 - share))
        by_other = (1 - h) * share / ((1 - h) * share + h * (1 - share))
        share = (f + f * by_own + (1 - f) * by_other) / 2
    network = build("homophilic", n=10_000, m=2, minority=f, homophily=h)
    minority = (network.attributes["group"] == "minority").to_numpy()
    assert minority.sum() == 2000
    assert (network.repeats_merged, network.loops_dropped) == (0, 0)
    assert degrees(network)[minority].sum() / degrees(network).sum() == pytest.approx(
        share, abs=0.03
    )
    assert degrees(network).max() > 60  # hubs, which even attachment would not give


@pytest.mark.parametrize(("homophily", "assortativity"), [(0, -1), (1, 1)])
def test_homophilic_at_its_extremes(homophily, assortativity):
    network = build("homophilic", homophily=homophily)
    assert nx.attribute_assortativity_coefficient(network.graph, "group") == assortativity
    assert degrees(network).min() > 0


def test_lattice_is_the_periodic_grid():
    network = build("lattice", n=25)
    place = dict(enumerate(zip(network.attributes["x"], network.attributes["y"], strict=True)))
    expected = nx.grid_2d_graph(5, 5, periodic=True)
    assert nx.utils.edges_equal(nx.relabel_nodes(network.graph, place).edges, expected.edges)


def test_random_geometric_ties_exactly_those_within_reach():
    network = build("random_geometric", radius=0.15)
    points = network.attributes[["x", "y"]].to_numpy()
    distance = np.linalg.norm(points[:, None] - points, axis=2)
    assert (network.matrix.toarray() == ((distance > 0) & (distance <= 0.15))).all()


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("lattice", {"n": 200}, "196 or 225"),
        ("watts_strogatz", {"k": 5}, "must be even"),
        ("barabasi_albert", {"n": 3, "m": 3}, "more than the 2 others"),
        ("stochastic_block", {"minority": 0.001}, "leaves a group empty"),
        ("stochastic_block", {"chances": [[1, 0], [0.5, 1]]}, "symmetric"),
        ("stochastic_block", {"n": 1_000_000}, "will not fit"),
        ("erdos_renyi", {"n": 1_000_000, "p": 0.5}, "will not fit"),
        ("random_geometric", {"n": 1_000_000, "radius": 0.5}, "will not fit"),
        ("homophilic", {"n": 1_000_000, "m": 1000}, "will not fit"),
    ],
)
def test_impossible_settings_are_refused(name, given, message):
    with pytest.raises(InputError, match=message):
        build(name, **given)
