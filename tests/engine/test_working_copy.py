"""A long step runs on a compact copy of the agents' numbers, with the result of short ones."""

import numpy as np
import pytest

import abm
from abm.engine.meetings.upcoming import Meetings
from abm.engine.running import working_copy
from abm.engine.running.working_copy import WorkingCopy


@pytest.fixture
def copies(monkeypatch):
    """Let small models use working copies too, and list those that are made."""
    made, load = [], WorkingCopy.load
    monkeypatch.setattr(working_copy, "FEWEST_TURNS", 0)
    monkeypatch.setattr(WorkingCopy, "load", lambda work: (made.append(work), load(work)))
    return made


class Tiring(abm.QLearner):
    def learn(self, reward):
        super().learn(reward)
        self.alpha *= 0.99


SPARSE = {"network": "erdos_renyi", "n": 300}
CASES = [
    (abm.SilenceModel, {"cost": 0.2}, {"q", "group_code"}),
    (abm.SilenceModel, {"beta": "uniform(5, 15)"}, {"q", "group_code", "beta"}),
    (abm.SilenceModel, {"agent_class": Tiring}, {"q", "group_code", "alpha"}),
    (abm.SilenceModel, {"committed": 0.1}, {"q", "group_code", "committed"}),
    (abm.MistrustModel, {"n": 300}, {"opinion", "uncertainty"}),
    (abm.CoupledModel, {"n": 300}, {"opinion", "uncertainty", "q"}),
    (abm.DeffuantModel, {**SPARSE, "unfollow": 0.2, "feed": 2}, {"opinion"}),
]


@pytest.mark.parametrize(("model_class", "settings", "fields"), CASES)
def test_one_long_step_equals_many_short_ones(copies, model_class, settings, fields):
    long, short = (model_class(rng=1, rounds_per_step=k, **settings) for k in (40, 1))
    for model in (long, short):
        model.advance(40)
    assert [set(work.names) for work in copies] == [fields]
    assert long.agent_frame().equals(short.agent_frame())


def test_a_number_that_agents_come_to_differ_in_is_no_constant_in_the_next_step(copies):
    long, short = (abm.MistrustModel(n=300, rng=1, rounds_per_step=k) for k in (10, 1))
    for model in (long, short):
        model.advance(10)
        model.state["committed"][7] = 1
        model.advance(10)
    assert [work.constants for work in copies] == [{"committed": 0}]
    assert long.state.tobytes() == short.state.tobytes()


def test_the_turns_before_an_error_are_kept(copies):
    class Runaway(abm.BayesianAgent):
        def interact(self, other):
            self.opinion += 10

    models = [
        abm.MistrustModel(n=300, rng=1, rounds_per_step=k, agent_class=Runaway) for k in (50, 1)
    ]
    for model in models:
        with pytest.raises(abm.InputError, match="opinion must be"):
            model.advance(50)
    assert copies
    assert np.array_equal(*(model.state for model in models))


@pytest.mark.parametrize(("owner", "method"), [(Meetings, "draw"), (WorkingCopy, "write_back")])
def test_a_long_step_goes_on_after_ctrl_c(copies, monkeypatch, owner, method):
    model, undisturbed = (abm.SilenceModel(rng=1, rounds_per_step=200) for _ in range(2))
    undisturbed.advance(400)
    work, calls = getattr(owner, method), []

    def interrupted(self):
        calls.append(self)
        if len(calls) == (3 if owner is Meetings else 1):
            raise KeyboardInterrupt
        work(self)

    monkeypatch.setattr(owner, method, interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.advance(200)
    model.advance(400 - model.round)
    assert model.state.tobytes() == undisturbed.state.tobytes()
