import networkx as nx
import numpy as np
import pytest

import abm
from abm import DeffuantModel


@pytest.mark.parametrize("network", ["complete", "karate", "lattice"])
def test_the_mean_is_conserved(network):
    history = DeffuantModel(network=network, mu=0.3, rng=1).run(100)
    assert np.ptp(history["opinion_mean"]) < 1e-12
    assert history["opinion_sd"].diff().max() < 1e-12
    assert history["opinion_sd"].iloc[-1] < history["opinion_sd"].iloc[0] - 0.01


@pytest.mark.parametrize("epsilon", [0.45, 0.22, 0.15, 0.11])
def test_about_one_over_two_epsilon_clusters_form(epsilon):
    counts = [
        DeffuantModel(n=2000, epsilon=epsilon, rounds_per_step=300, rng=seed).run(300).iloc[-1]
        for seed in range(10)
    ]
    mean = np.mean([row["clusters"] for row in counts])
    assert mean == pytest.approx(int(1 / (2 * epsilon)), abs=0.3)


def test_along_an_arc_only_she_who_picks_moves():
    model = abm.DeffuantModel(network=nx.DiGraph([(0, 1)]), opinion=[0.4, 0.5], rng=1)
    model.advance(100)
    assert model.agent_frame()["opinion"].tolist() == pytest.approx([0.5, 0.5])
