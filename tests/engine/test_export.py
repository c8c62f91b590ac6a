"""`model.to_networkx()` and the table of agents with attributes, checked against networkx."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import abm


def ties(graph):
    end = tuple if graph.is_directed() else frozenset
    return {end((u, v)): weight for u, v, weight in graph.edges(data="weight", default=1)}


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10_000), st.booleans())
def test_the_ties_and_degrees_are_those_of_the_graph_that_came_in(seed, directed):
    graph = nx.gnm_random_graph(12, 20, seed=seed, directed=directed)
    nx.set_edge_attributes(graph, {(u, v): 1.0 + (u + 2 * v) % 3 for u, v in graph.edges}, "weight")
    graph = nx.relabel_nodes(graph, {node: f"n{(5 * node) % 12}" for node in graph})
    model = abm.VoterModel(network=graph, rng=seed)
    out = model.to_networkx(positions=False)
    assert (out.is_directed(), ties(out)) == (directed, ties(graph))
    assert dict(out.nodes(data="degree")) == dict(graph.degree)
    assert dict(out.nodes(data="vote")) == {agent.node: agent.vote for agent in model.agents}


def test_ties_that_have_moved_are_given_as_they_are_now():
    model = abm.SilenceModel(network="karate", unfollow=0.5, cost=-1, rng=1)
    before = model.to_networkx()
    model.run(30)
    after = model.to_networkx()
    assert ties(after) == ties(model.graph) != ties(before)
    assert dict(after.nodes(data="degree")) == dict(after.degree)


def test_attributes_and_positions_go_out_as_they_came_in():
    graph = nx.path_graph(3)
    for node in graph:
        graph.add_node(node, x=node + 0.125, y=-100.0 * node, opinion="none", degree="PhD")
    graph.add_node(1, age=40)
    model = abm.DeffuantModel(network=graph, rng=1)
    nodes = model.to_networkx().nodes
    assert nodes[1] == {
        **{"opinion": model.state["opinion"][1], "degree": 2, "x": 1.125, "y": -100.0, "age": 40},
        **{"network_opinion": "none", "network_degree": "PhD"},
    }
    assert "age" not in nodes[0]


def test_a_new_model_on_the_graph_finds_the_same_groups():
    model = abm.SilenceModel(network="karate")
    again = abm.SilenceModel(network=model.to_networkx())
    assert again.agent_frame()["group"].equals(model.agent_frame()["group"])


def test_a_huge_complete_network_has_degrees_but_no_graph():
    model = abm.VoterModel(n=100_000)
    assert set(model.agent_frame(attributes=True)["degree"]) == {99_999}
    with pytest.raises(abm.InputError, match="everyone is tied to everyone"):
        model.to_networkx()


@pytest.mark.parametrize("name", ["node", "degree", "vote"])
@pytest.mark.parametrize("cells", [[7, None, 9], [np.arange(2)] * 3])
def test_an_attribute_with_a_taken_name_is_kept_whatever_it_holds(name, cells):
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, dict(enumerate(cells)), name)
    table = abm.VoterModel(network=graph).agent_frame(attributes=True).reset_index()
    assert table["node"].tolist() == [0, 1, 2]
    assert np.array_equal(table[f"network_{name}"][2], cells[2])
