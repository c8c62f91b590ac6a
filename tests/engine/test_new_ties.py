"""Ties that are made, cut and reweighted, against a networkx graph that gets the same changes."""

import pickle

import networkx as nx
import pytest

import abm
from abm.networks import ties


class Restless(abm.PairAgent):
    moves_ties = True

    def step(self):
        other, chance = self.random.choice(self.model.everyone), self.random.random()
        if other is self:
            return
        weight = 0.0 if chance < self.model.cutting else chance
        self.set_tie_weight(other, weight)
        self.model.changes.append((self.index, other.index, weight))
        if chance < 0.02:
            for follower in self.followers:
                follower.cut_tie(self)
                self.model.changes.append((follower.index, self.index, 0.0))
        self.heard = sum(follower.index for follower in self.followers)
        self.picked = self.random_neighbour()


class Town(abm.PairModel):
    agent_class, cutting = Restless, 0.3

    def setup(self):
        self.changes, self.everyone = [], list(self.agents)


def replayed(start, changes):
    graph = start.copy()
    nx.set_edge_attributes(graph, 1.0, "weight")
    for i, j, weight in changes:
        graph.add_edge(i, j, weight=weight)
        graph.remove_edges_from([(i, j)] * (not weight))
    return graph


@pytest.mark.slow
@pytest.mark.parametrize("directed", [False, True])
def test_the_graph_and_the_followers_follow_every_change(directed):
    start = nx.gnm_random_graph(400, 300, seed=1, directed=directed)
    models = [Town(network=start, rng=1, compiled=way, rounds_per_step=50) for way in (True, False)]
    for model in models:
        model.advance(100)
    models.append(pickle.loads(pickle.dumps(models[0])))
    for model in models:
        model.advance(50)
        graph = replayed(start, model.changes)
        assert graph.number_of_edges() > 0.6 * ties._MORE_FOR_A_TURN  # so the pool has grown
        assert nx.utils.edges_equal(model.graph.edges(data="weight"), graph.edges(data="weight"))
        for agent in model.agents:
            followers = graph.pred if directed else graph.adj
            assert sorted(other.index for other in agent.followers) == sorted(
                followers[agent.index]
            )
            assert {o.index: w for o, w in agent.ties} == {
                j: d["weight"] for j, d in graph[agent.index].items()
            }
        assert model.agent_frame().equals(models[0].agent_frame())


def test_a_change_that_cannot_be_made_is_refused():
    first, second, third = Town(network=nx.path_graph(3), compiled=False).agents
    for change, cause in (
        (lambda: first.add_tie(first), "to herself"),
        (lambda: first.add_tie(third, 0), "above 0"),
        (lambda: first.cut_tie(third), "to a neighbour"),
        (lambda: first.set_tie_weight(second, -1), "from 0 up, not -1"),
        (lambda: first.neighbours.append(third), "add_tie"),
    ):
        with pytest.raises(abm.InputError, match=cause):
            change()
    assert (first.neighbours, first.tie_weight(second), first.tie_weight(third)) == ([second], 1, 0)
    with pytest.raises(abm.InputError, match="moves_ties = True"):
        (agents := abm.VoterModel(network="karate").agents)[0].cut_tie(agents[1])
    with pytest.raises(NotImplementedError, match="Turnover"):
        first.remove()
