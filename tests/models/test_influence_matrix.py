"""Friedkin-Johnsen on matrices with a diagonal, against the closed form."""

import networkx as nx
import numpy as np
import pytest

import abm


def test_degroot_ends_at_the_mean_by_the_left_eigenvector(tmp_path):
    (path := tmp_path / "influence.csv").write_text(",a,b\na,0.9,0.1\nb,0.5,0.5\n")
    model = abm.FriedkinJohnsenModel(network=path, opinion=[0, 1], stubbornness=0)
    model.advance(100)
    assert model.state["opinion"] == pytest.approx(1 / 6)
    assert model.agent_frame()["own_weight"].tolist() == [0.9, 0.5]


@pytest.mark.parametrize("form", ["file", "graph"])
@pytest.mark.parametrize("symmetric", [True, False])
def test_any_matrix_gives_the_closed_form(tmp_path, form, symmetric):
    rng = np.random.default_rng(1)
    weights = rng.random((8, 8)) * (rng.random((8, 8)) < 0.6)
    weights[0] = np.eye(8)[0]  # she listens only to herself
    weights = weights + weights.T if symmetric else weights
    if form == "file":
        np.savetxt(tmp_path / "weights.txt", weights)
        network = abm.load_network(tmp_path / "weights.txt", matrix=True)
    else:
        network = nx.from_numpy_array(weights, create_using=nx.Graph if symmetric else nx.DiGraph)
    start, stubbornness = rng.random(8), rng.uniform(0.1, 0.9, 8)
    model = abm.FriedkinJohnsenModel(network=network, opinion=start, stubbornness=stubbornness)
    model.advance(300)
    influence = (1 - stubbornness)[:, None] * weights / weights.sum(axis=1, keepdims=True)
    expected = np.linalg.solve(np.eye(8) - influence, stubbornness * start)
    assert model.state["opinion"] == pytest.approx(expected)


def test_the_largest_component_keeps_its_own_diagonal(tmp_path):
    (path := tmp_path / "ties.csv").write_text("source,target,weight\nz,z,7\na,b,1\nb,b,3\n")
    network = abm.load_network(path, component="largest")
    assert dict(zip(network.labels, network.own_weights, strict=True)) == {"a": 0, "b": 3}
