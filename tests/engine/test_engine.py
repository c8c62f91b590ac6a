"""A user's own rule, which is what the engine is for."""

import copy
import pickle
from typing import Annotated

import cloudpickle
import numpy as np
import pytest

import abm


class Voter(abm.PairAgent):
    vote = abm.State(0, 1)
    changes = abm.State()


def imitate(me, other, p, noise):
    if noise.coin < p.copying and me.vote != other.vote:
        me.vote = other.vote
        other.changes += 1


class VoterModel(abm.PairModel):
    agent_class = Voter
    rule = abm.Rule(imitate, noise=("coin",))
    copying: Annotated[float, abm.Param("Chance of copying.", 0, 1, live=True)] = 0.25

    def setup(self):
        self.state["vote"][::2] = 1

    def measure(self, states):
        return {"share": states["vote"].mean(axis=1), "changes": states["changes"].sum(axis=1)}


def test_a_users_rule_runs_alike_in_turn_in_batches_and_in_python():
    class Batched(VoterModel):
        rule = abm.Rule(imitate, noise=("coin",), batched=True)

    class InPython(Voter):
        def step(self):
            super().step()

    history = VoterModel(n=10_000, rng=1).run(2)
    assert history["changes"][1] == pytest.approx(10_000 * 0.25 / 2, rel=0.1)
    assert Batched(n=10_000, rng=1).run(2).equals(history)
    assert VoterModel(n=10_000, rng=1, agent_class=InPython, compiled=False).run(2).equals(history)


def test_mistakes_in_a_users_model_are_named():
    def misspelt(me, other, p, noise):
        me.vote = other.vot

    class Misspelt(VoterModel):
        rule = abm.Rule(misspelt)

    class Unwrapped(VoterModel):
        rule = imitate

    class WrongAxis(VoterModel):
        def measure(self, states):
            return {"share": states["vote"].mean(axis=0)}

    with pytest.raises(
        abm.InputError, match=r'test_engine.py, line \d+: "vot" is never set; did you mean "vote"'
    ):
        Misspelt(compiled=True)
    with pytest.raises(abm.InputError, match="law must be"):
        abm.Rule(imitate, law="normal")
    with pytest.raises(abm.InputError, match="needs a rule"):
        Unwrapped()
    with pytest.raises(abm.InputError, match="reduce along axis=1"):
        WrongAxis()


def test_a_users_measure_sees_the_model_as_it_was_at_that_step():
    class Dated(VoterModel):
        def measure(self, states):
            return {"when": np.full(len(states), self.round)}

    assert Dated(n=10).run(3)["when"].tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("compiled", [True, False])
def test_a_models_own_rule_holds_under_an_agent_subclass(compiled):
    def resign(me, other, p, noise):
        me.q = -p.cost

    class Resigned(abm.SilenceModel):
        rule = abm.Rule(resign)

    class Same(abm.QLearner):
        def interact(self, other):
            super().interact(other)

    for agent_class in (None, Same):
        model = Resigned(agent_class=agent_class, cost=0.3, compiled=compiled, rng=1)
        model.advance(30)
        assert set(model.state["q"]) == {-0.3}


def test_a_rule_replaces_an_inherited_interact():
    class Copier(Voter):
        def interact(self, other):
            self.vote = other.vote

    class Copying(abm.PairModel):
        agent_class = Copier

    class WithRule(Copying):
        rule = abm.Rule(lambda me, other, p, noise: setattr(me, "changes", 7))

    model = WithRule(n=5, compiled=False, rng=1)
    model.advance(30)
    assert set(model.state["changes"]) == {7}


@pytest.mark.parametrize("compiled", [True, False])
def test_a_rule_has_an_agents_checks_and_errors(compiled):
    def overshoot(me, other, p, noise):
        me.vote = 2

    def divide(me, other, p, noise):
        me.changes = 1 / me.changes

    class Overshooting(VoterModel):
        rule = abm.Rule(overshoot)

    class Dividing(VoterModel):
        rule = abm.Rule(divide)

    with pytest.raises(abm.InputError, match="vote must be a number from 0 to 1, not 2"):
        Overshooting(n=5, compiled=compiled).run(1)
    with pytest.raises(ZeroDivisionError):
        Dividing(n=5, compiled=compiled).run(1)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda m: pickle.loads(cloudpickle.dumps(m))])
def test_a_model_with_a_rule_can_be_copied_with_its_agents(clone):
    model = VoterModel(n=20, rng=1)
    model.agents[0].copying = 1
    twin = clone(model)
    assert twin.run(5).equals(model.run(5))
    assert isinstance(twin.agents[0], Voter)


def test_a_rule_cannot_take_a_parameter_and_a_state_of_one_name_for_two_things():
    def relax(me, other, p, noise):
        me.vote += 0.5 * (p.vote + p.distance - me.vote)

    class Relaxing(VoterModel):
        rule = abm.Rule(relax)
        vote: Annotated[float, abm.Param(live=True)] = 0.25
        distance: Annotated[float, abm.Param()] = 0.125

    with pytest.raises(abm.InputError, match="would be one number; rename"):
        Relaxing(n=10)


def test_names_that_the_engine_uses_are_left_to_those_who_had_them():
    class Own(abm.BayesianAgent):
        def __init__(self, model):
            super().__init__(model)
            self.group = "mine"

        def feed(self):
            return 1

        def interact(self, other):
            super().interact(other=other)

    class Census(abm.MistrustModel):
        def setup(self):
            super().setup()
            self.population = self.clock = self.numbers = self.layer = 5

    model = Census(agent_class=Own, compiled=True, rng=1)
    assert model.run(3).equals(abm.MistrustModel(rng=1).run(3))
    assert model.agents[0].group == "mine"
