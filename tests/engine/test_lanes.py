"""Runs that go side by side are the runs that each model makes alone."""

import networkx as nx
import numpy as np
import pytest

import abm
from abm.engine.running import lanes

SPARSE = abm.networks.SparseNetwork.from_graph(nx.gnm_random_graph(300, 350, seed=1))


class Aloof(abm.BayesianAgent):
    def interact(self, other):
        if self.rng.random() < 0.5 + self.model.round / 1000:
            super().interact(other)


@pytest.mark.parametrize(
    ("model_class", "name", "settings"),
    [
        (abm.SilenceModel, "cost", {"alpha": 0.1, "rounds_per_step": 30}),
        (abm.SilenceModel, "cost1", {"network": SPARSE, "group": "random", "beta": "gamma(9)"}),
        (abm.SilenceModel, "committed", {"schedule": {"at": 50, "cost": 0.3}}),
        (abm.MistrustModel, "trust", {"n": 200, "agent_class": Aloof}),
        (abm.CoupledModel, "trust", {"n": 300, "opinion_network": SPARSE}),
    ],
)
def test_lanes_give_each_run_its_own_bits(model_class, name, settings, monkeypatch):
    def build():
        common = {"rounds": 100, "rounds_per_step": 100} | settings
        values = np.linspace(0.1, 0.9, 6)
        return [model_class(**common, **{name: v}, rng=1 + (v == 0.9)) for v in values]

    shared, run_in_lanes = [], lanes._run_in_lanes
    monkeypatch.setattr(
        lanes, "_run_in_lanes", lambda *given: shared.append(len(given[0])) or run_in_lanes(*given)
    )
    together = build()
    assert lanes.advance_together(together) == [None] * 6
    assert set(shared) == {5}  # the last has another seed
    for ours, alone in zip(together, build(), strict=True):
        alone.advance()
        assert ours.run(3).equals(alone.run(3))
        assert ours.state.tobytes() == alone.state.tobytes()


def test_a_run_that_fails_does_not_disturb_the_others():
    class Fragile(abm.QLearner):
        def learn(self, reward):
            super().learn(reward + 1e-9 / (self.cost - 0.5))

    def build():
        settings = {"agent_class": Fragile, "rounds": 50, "rounds_per_step": 50, "rng": 1}
        return [abm.SilenceModel(cost=cost / 8, **settings) for cost in range(6)]

    models = build()
    errors = lanes.advance_together(models)
    assert [type(error) for error in errors].index(ZeroDivisionError) == 4
    assert errors.count(None) == 5
    assert models[0].history.equals(build()[0].run())
