"""Compiled code gives Python's bits, for agent classes that nobody has chosen."""

import networkx as nx
import pytest

import abm
from abm.engine.parameters.declarations import own_parameters
from abm.engine.running import working_copy

NETWORK = nx.gnm_random_graph(40, 60, seed=1)  # with isolated nodes
SEEDS = [*range(1, 5), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(5, 96))]


@pytest.mark.filterwarnings("ignore:no group has the label")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_generated_subclass_runs_alike_both_ways(seed, load, generated, monkeypatch):
    writer = generated.Writer(seed)
    agent_class = load(writer.source()).Generated
    model_class = getattr(abm, f"{generated.MODELS[writer.base]}Model")
    settings = {"network": NETWORK, "group": "random", "agent_class": agent_class, "rng": seed}
    if seed % 3 == 0:
        name = next(iter(own_parameters(model_class)))
        settings[name] = "uniform(0.05, 0.3)"
        # Or `unfollow` would be refused for a class that happens never to reach `unfollows`.
        agent_class.moves_ties = name == "unfollow"
    if seed % 2 == 0:  # long steps, which run on a working copy
        settings["rounds_per_step"] = 10
        monkeypatch.setattr(working_copy, "FEWEST_TURNS", 0)
    compiled, python = (model_class(compiled=way, **settings) for way in (True, False))
    assert compiled.run(30).equals(python.run(30))
    assert compiled.state.tobytes() == python.state.tobytes()
    assert compiled.agent_frame().equals(python.agent_frame())
    assert compiled.rng.random() == python.rng.random()
    assert compiled.random.getstate() == python.random.getstate()
