import random

import mesa
import networkx as nx
import pytest

import abm


def test_a_registered_network_is_known_by_name_with_its_keywords():
    @abm.register_network
    def rewired_ring(n: int = 20, chance=0.5, seed=None):
        return nx.watts_strogatz_graph(n, 2, chance, seed)

    one, same, other = (abm.SilenceModel(network="rewired_ring", n="30", rng=s) for s in (1, 1, 2))
    assert len(one.graph) == 30
    assert one.graph.edges == same.graph.edges != other.graph.edges
    parameters = {"network": "rewired_ring", "n": [5, 6], "rounds": 2}
    assert len(mesa.batch_run(abm.MistrustModel, parameters, display_progress=False)) == 2
    with pytest.raises(abm.InputError, match="chance must be a number"):
        abm.MistrustModel(network="rewired_ring", chance="high")


def test_a_keyword_may_share_a_name_with_a_part_of_the_model_or_with_a_parameter():
    def walk(steps: int = 7):
        return nx.path_graph(steps)

    def decaying(mu: float = 2.0):
        return nx.path_graph(int(mu))

    assert len(abm.MistrustModel(network=walk, steps=4).run(2)) == 3
    model = abm.DeffuantModel(network=decaying, mu=0.25, network_mu=3)
    assert (model.mu, len(model.agents)) == (0.25, 3)


def test_a_generator_must_return_a_graph():
    with pytest.raises(abm.InputError, match="must return a networkx graph, not list"):
        abm.MistrustModel(network=lambda: [(0, 1)])


def test_a_generator_with_no_seed_keyword_still_replays():
    def careless(n: int = 30):
        return nx.gnp_random_graph(n, 0.2)

    before = random.getstate()
    one, same, other = (abm.MistrustModel(network=careless, rng=seed) for seed in (1, 1, 2))
    assert one.graph.edges == same.graph.edges != other.graph.edges
    assert random.getstate() == before
