"""Any number in a rule may differ between agents."""

import pickle
from typing import Annotated

import cloudpickle
import networkx as nx
import numpy as np
import pytest
from scipy import stats

import abm
from abm import InputError, MistrustModel, QLearner, SilenceModel

# One speech takes Q from 0 to alpha times a reward of 1, after which she never speaks again.
ALONE = nx.empty_graph("abcd")
nx.set_node_attributes(ALONE, dict(zip("abcd", (0.1, 0.2, 0.3, 0.4), strict=True)), "pace")
nx.set_node_attributes(ALONE, dict(zip("abcd", "xxyy", strict=True)), "group")


class Once(QLearner):
    def speaks(self, noise):
        return self.q == 0


def rates_in_use(agent_class=Once, by_hand=(), **settings):
    found = []
    for way in (True, False):
        model = SilenceModel(
            network=ALONE, agent_class=agent_class, cost=-1, compiled=way, rng=1, **settings
        )
        for index, alpha in by_hand:
            model.agents[index].alpha = alpha
        model.advance(30)
        found.append(model.state["q"].tolist())
    assert found[0] == found[1]
    return found[0]


@pytest.mark.parametrize(
    "alpha", [[0.1, 0.2, 0.3, 0.4], {"d": 0.4, "c": 0.3, "b": 0.2, "a": 0.1}, "pace"]
)
def test_a_list_a_mapping_or_a_node_attribute(alpha):
    assert rates_in_use(alpha=alpha) == [0.1, 0.2, 0.3, 0.4]


def test_by_group_by_class_by_property_and_by_hand():
    class Fast(Once):
        alpha = 0.9

    class Faster(Fast):
        @property
        def alpha(self):
            return super().alpha + 0.05 * self.index / 4

    class Named(Once):
        alpha = "pace"

    assert rates_in_use(alpha=[0.25, 0.5]) == [0.25, 0.25, 0.5, 0.5]
    assert rates_in_use(Fast) == [0.9] * 4
    assert Fast.alpha == SilenceModel(agent_class=Fast).alpha == 0.9
    assert rates_in_use(Named) == [0.1, 0.2, 0.3, 0.4]
    assert rates_in_use(Faster) == pytest.approx([0.9, 0.9125, 0.925, 0.9375])
    assert rates_in_use(by_hand=[(2, 0.5)]) == [0.01, 0.01, 0.5, 0.01]
    assert rates_in_use(Fast, by_hand=[(2, 0.5)]) == [0.9, 0.9, 0.5, 0.9]
    with pytest.raises(InputError, match="alpha would change nothing, since Fast has its own"):
        SilenceModel(agent_class=Fast, alpha=0.1)


def test_a_distribution_follows_numpy_and_the_seed():
    model = MistrustModel(n=5000, trust="beta(2, b=5)", rng=1)
    trust = model.agent_frame()["trust"]
    assert stats.kstest(trust, stats.beta(2, 5).cdf).pvalue > 1e-3
    assert model.agents[7].trust == trust[7] == model.per_agent("trust")[7]
    assert (
        MistrustModel(n=5000, trust="beta(2, 5)", rng=1).agent_frame().equals(model.agent_frame())
    )
    assert (model.state["opinion"] == MistrustModel(n=5000, rng=1).state["opinion"]).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("unifrom(0, 1)", 'did you mean "uniform"'),
        ("uniform(0, print(1))", "not a distribution with plain numbers"),
        ("os.system('x')", "not a distribution with plain numbers"),
        ("uniform(0, 1", "not a distribution with plain numbers"),
        ("uniform(0, 1, 2, 3)", "does not fit NumPy's uniform"),
        ("normal(0.5, 3)", r'from 0 to 1, not .*from "normal\(0.5, 3\)"'),
    ],
)
def test_a_bad_distribution_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        SilenceModel(alpha=text)


@pytest.mark.parametrize("compiled", [True, False])
def test_each_of_a_pair_uses_her_own_trust(compiled):
    class Same(abm.BayesianAgent):
        def interact(self, other):
            super().interact(other)

    model = MistrustModel(n=50, agent_class=Same, compiled=compiled, rng=1)
    model.advance(1)
    before = model.state["opinion"].copy()
    model.agents.select(lambda agent: agent.index % 2).set("trust", 0)
    model = pickle.loads(cloudpickle.dumps(model))
    model.advance(10)
    assert (model.state["opinion"] == before).tolist() == [False, True] * 25
    model.trust = 0.7
    model.advance(10)
    assert (model.state["opinion"] != before).all()
    with pytest.raises(InputError, match="trust must be a number from 0 to 1, not 2"):
        model.agents[0].trust = 2


def test_deffuants_numbers_may_differ():
    model = abm.DeffuantModel(n=2, opinion=[0.4, 0.6], epsilon=[0.3, 0.1], mu=[0.25, 0.5])
    model.agents[0].interact(model.agents[1])
    assert model.state["opinion"].tolist() == pytest.approx([0.45, 0.6])


def test_a_users_own_number_in_a_rule_and_a_rule_that_reads_the_round():
    def drift(me, other, p, noise):
        me.opinion = p.level * (p.round >= p.start)

    class Drifting(abm.OpinionModel):
        rule = abm.Rule(drift)
        level: Annotated[float, abm.Param()] = 0.5
        start: Annotated[int, abm.Param()] = 0

    for way in (True, False):
        model = Drifting(n=3, level=[1, 2, 3], start=[0, 50, 99], compiled=way, rng=1)
        model.advance(99)
        assert model.state["opinion"].tolist() == [1, 2, 0]


def test_agents_may_change_their_own_parameters():
    class Wary(QLearner):
        def learn(self, reward):
            self.beta = 0.9 * self.beta
            super().learn(reward)

    runs = [SilenceModel(agent_class=Wary, alpha=0.2, compiled=c, rng=1) for c in (True, False)]
    assert runs[0].run(20).equals(runs[1].run(20))
    assert 1 < runs[0].agent_frame()["beta"].mean() < 5


def test_the_history_is_of_the_values_that_agents_had_then():
    model = SilenceModel(initial_q=0.2, alpha=0)
    model.advance(2)
    model.agents.set("beta", 0)
    expected = [1 / (1 + np.exp(-2))] * 3 + [0.5]
    assert model.run(1)["expressing1"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("compiled", [True, False])
def test_a_class_attribute_that_changes_during_a_run_is_followed(compiled):
    class Changing(abm.QLearner):
        alpha = 0.9

    model = abm.SilenceModel(agent_class=Changing, compiled=compiled, rng=1)
    model.advance(2)
    Changing.alpha, Changing.feed = 0.1, 3
    abm.SilenceModel(agent_class=Changing)  # building another model must not undo the change
    model.advance(2)
    del Changing.alpha
    model.advance(2)

    schedule = [{"at": 2, "alpha": 0.1, "feed": 3}, {"at": 4, "alpha": 0.01}]
    expected = abm.SilenceModel(alpha=0.9, schedule=schedule, rng=1)
    expected.advance(6)
    assert (model.state == expected.state).all()
    assert (model.alpha, model.feed) == (0.01, 3)


@pytest.mark.parametrize("compiled", [True, False])
def test_results_and_theory_follow_a_property(compiled):
    class Replaced(abm.QLearner):
        @property
        def cost(self):
            return 0.7 if self.group == 1 else 0.2

        @property
        def beta(self):
            return 2.0

    class Bot(abm.QLearner):
        @property
        def committed(self):
            return self.index < 50

    model = abm.SilenceModel(agent_class=Replaced, compiled=compiled)
    setting = abm.theory.setting_of(model)
    assert (setting["cost1"], setting["cost2"], setting["beta"]) == (0.7, 0.2, 2)

    settings = {"measure_committed": False, "compiled": compiled, "rng": 1}
    model = abm.SilenceModel(agent_class=Bot, **settings)
    expected = abm.SilenceModel(committed=list(range(50)), **settings)
    assert model.run(3).equals(expected.run(3))
    assert model.agent_frame().equals(expected.agent_frame())


def test_a_name_that_only_another_model_declares_is_an_ordinary_attribute():
    class Declares(abm.OpinionModel):
        rule = abm.Rule(lambda me, other, p, noise: None)
        mood: Annotated[float, abm.Param()] = 0.5

    assert Declares(n=2).agents[0].mood == 0.5
    agent = MistrustModel(n=2).agents[0]
    assert not hasattr(agent, "mood")
    agent.mood = "grim"
    assert agent.mood == "grim"


def test_an_override_that_would_hide_a_value_or_be_passed_over_is_refused():
    class Own(QLearner):
        q = 0.7
        alpha = property(lambda self: 0.5)

    for settings in ({"alpha": 0.1}, {"initial_q1": 0.1}, {"schedule": {"at": 1, "alpha": 0.1}}):
        with pytest.raises(InputError, match="would change nothing, since Own has its own"):
            SilenceModel(agent_class=Own, **settings)
    assert set(SilenceModel(agent_class=Own).state["q"]) == {0.7}
    for name, member in (("feed", Own.alpha), ("initial_q", Own.alpha), ("activity", abm.State())):
        with pytest.raises(InputError, match="cannot be a property or a State"):
            SilenceModel(agent_class=type("Early", (QLearner,), {name: member}))
