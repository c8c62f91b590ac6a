import math

import networkx as nx
import numpy as np
import pytest

import abm
from abm import CoupledModel, InputError

ALWAYS = {"initial_q": 100, "alpha": 0}


def test_with_no_trust_it_is_the_silence_model():
    shared = {
        "network": "two_block",
        "alpha": 0.05,
        "initial_q": [0] * 100 + [-0.25] * 100,
        "rng": 4,
    }
    coupled = CoupledModel(trust=0, opinion=[0.2] * 100 + [0.9] * 100, **shared)
    silence = abm.SilenceModel(**shared)
    ours, theirs = coupled.run(300), silence.run(300)
    assert coupled.state["q"].tolist() == silence.state["q"].tolist()
    assert ours["voice_share_high"].to_numpy() == pytest.approx(1 - theirs["voice_share1"])


def test_with_everyone_speaking_it_is_the_mistrust_model(reference):
    runs = 40
    for case in reference("mistrust_ensembles"):
        if case["rounds"] == 10:
            chosen = {name: case[name] for name in ("variant", "uncertainty", "n", "rounds")}
            spreads = [
                CoupledModel(**chosen, **ALWAYS, rng=seed).run()["opinion_sd"].iloc[-1]
                for seed in range(runs)
            ]
            error = case["opinion_sd_between_runs"] * math.sqrt(1 / runs + 1 / case["runs"])
            assert np.mean(spreads) == pytest.approx(case["opinion_sd_mean"], abs=4 * error)


@pytest.mark.parametrize("agreement", ["side", "compatibility"])
@pytest.mark.parametrize(("speaks", "answers"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_one_meeting(agreement, speaks, answers):
    q = [100 if speaks else -100, 100 if answers else -100]
    model = CoupledModel(
        n=2, opinion=[0.49, 0.6], uncertainty=[0.2, 0.1], initial_q=q, alpha=1, agreement=agreement
    )
    i, j = model.agents
    i.interact(j)
    # Hearing j takes i across the middle, so her reward shows which opinion was used.
    i_after = abm.theory.bayes_update(0.49, 0.2, 0.6, 0.1)
    j_after = abm.theory.bayes_update(0.6, 0.1, 0.49, 0.2)
    assert (i.opinion, i.uncertainty) == (i_after[:2] if speaks and answers else (0.49, 0.2))
    assert (j.opinion, j.uncertainty) == (j_after[:2] if speaks else (0.6, 0.1))
    agreed = -1 if agreement == "side" else 2 * i_after.compatibility - 1
    assert i.q == pytest.approx(answers * agreed - 0.1 if speaks else -100)
    assert j.q == q[1]


def test_opinions_travel_only_on_the_second_network():
    talk = nx.Graph([("a", "b"), ("c", "d")])
    listen = nx.Graph([("d", "b")])
    listen.add_nodes_from("ca")
    model = CoupledModel(
        network=talk, opinion_network=listen, opinion=[0.6, 0.7, 0.4, 0.8], initial_q=100,
        cost=-10, alpha=1, rng=1,
    )  # fmt: skip
    model.advance(200)
    agents = model.agent_frame()
    assert agents["opinion"].tolist() == pytest.approx([0.6, 0.75, 0.4, 0.75])
    assert agents["q"].tolist() == [11, 11, 9, 9]
    with pytest.raises(InputError, match='no node "a"'):
        CoupledModel(network=talk, opinion_network=nx.path_graph("bcde"))
    with pytest.raises(InputError, match="must have the same nodes"):
        CoupledModel(network=talk, opinion_network="karate")


def test_the_second_network_takes_keywords():
    model = CoupledModel(n=50, opinion_network={"network": "watts_strogatz", "k": 4})
    assert model.driver.layers[1].network.edges == 100


def test_voiced_opinion_is_weighted_by_speaking():
    model = CoupledModel(n=500, alpha=0.2, rng=1)
    last, agents = model.run(50).iloc[-1], model.agent_frame()
    x, p = agents["opinion"], agents["p_express"]
    mean = np.average(x, weights=p)
    sd = math.sqrt(np.average((x - mean) ** 2, weights=p))
    expected = {
        "q_mean": agents["q"].mean(),
        "expressing": p.mean(),
        "voiced_mean": mean,
        "voiced_sd": sd,
        "opinion_gap": mean - x.mean(),
        "polarisation_gap": sd - x.std(ddof=0),
        "share_high": (x > 0.5).mean(),
        "voice_share_high": np.average(x > 0.5, weights=p),
    }
    assert last[list(expected)].to_dict() == pytest.approx(expected)


def test_an_own_probability_of_speaking_is_honoured():
    class Mute(abm.CoupledAgent):
        p_express = 0.0

    class Same(abm.CoupledAgent):
        def speaks(self, noise):
            return super().speaks(noise)

    assert CoupledModel(n=50, agent_class=Mute).run(5)["opinion_sd"].nunique() == 1
    assert (
        CoupledModel(n=50, agent_class=Same, rng=1).run(5).equals(CoupledModel(n=50, rng=1).run(5))
    )
