"""What a Mesa user writes takes effect, or is refused with the way to do it."""

import inspect
from typing import Annotated

import mesa
import networkx as nx
import numpy as np
import pytest
from scipy import stats

import abm
from abm import InputError, QLearner, SilenceModel
from abm.engine import overrides
from abm.engine.parameters.declarations import own_parameters

pytestmark = pytest.mark.filterwarnings("ignore::abm.NotCompiledWarning")
both_ways = pytest.mark.parametrize("compiled", [True, False])

# The order of the start.


class Protester(abm.PairAgent):
    active = abm.State(0, 1, start=0)

    def step(self):
        seen = sum(other.active for other in self.neighbours)
        if seen and seen >= len(self.neighbours) / 4:
            self.active = 1


class ProtestModel(abm.PairModel):
    agent_class, synchronous, network = Protester, True, "lattice"

    def setup(self):
        self.state["active"][0] = 1


def test_setup_comes_after_a_states_start():
    model = ProtestModel(rng=1)
    model.run(3)
    assert model.state["active"].sum() == 25  # a diamond: 1 + 4 + 8 + 12


def test_agents_are_made_when_setup_asks_and_the_last_write_wins():
    class Aged(abm.DeffuantAgent):
        age = abm.State(start=30)

        def __init__(self, model):
            super().__init__(model)
            self.age += 1

    class Early(abm.DeffuantModel):
        agent_class = Aged

        def setup(self):
            self.seen = self.state["age"][0]
            self.agents[0].age *= 2

    class Late(Early):
        def setup(self):
            self.state["age"][0] *= 2

    assert (Early(n=2).seen, *Early(n=2).state["age"]) == (30, 62, 31)
    assert Late(n=2).state["age"].tolist() == [61, 31]


@pytest.mark.parametrize("model_class", abm.models.MODELS.values())
def test_a_built_in_setup_leaves_a_subclasss_own_start(model_class):
    for name in set(model_class().state.dtype.names) - {"group_code", "committed"}:
        agent_class = type("Own", (model_class.agent_class,), {name: abm.State(start=0.25)})
        assert set(model_class(agent_class=agent_class).state[name]) == {0.25}


def test_an_anchor_follows_an_opinion_that_is_set_after_setup():
    class Convinced(abm.FriedkinJohnsenAgent):
        def __init__(self, model):
            super().__init__(model)
            self.opinion = self.index / 10

    model = abm.FriedkinJohnsenModel(n=3, agent_class=Convinced, stubbornness=1)
    model.advance(2)
    assert model.state["opinion"].tolist() == [0, 0.1, 0.2]


def test_round_0_is_measured_after_a_subclasss_init():
    class Loud(SilenceModel):
        def __init__(self, **keywords):
            super().__init__(**keywords)
            self.state["q"], self.unit = 1, 10

        def measure(self, states):
            return {"q": self.unit * np.mean(states["q"])}

    assert Loud().history.to_dict("list") == {"round": [0], "q": [10]}


# Drawing neighbours.


class Asker(abm.PairAgent):
    same, first, second, others = (abm.State() for _ in range(4))

    def step(self):
        one, two = self.choose_partner(), self.choose_partner()
        self.same += one is two
        one.first += 1
        two.second += 1
        for _ in range(self.index % 3):
            one.random_neighbour().others += self.random_neighbour().index


class Asking(abm.PairModel):
    agent_class = Asker


def weighted_star():
    graph = nx.Graph()
    graph.add_weighted_edges_from((0, leaf, leaf) for leaf in (1, 2, 3, 4))
    return graph


@pytest.mark.parametrize("network", [{"network": weighted_star()}, {"network": "two_block"}])
def test_each_draw_of_a_neighbour_is_fresh_and_by_weight(network):
    compiled, python = (Asking(**network, compiled=way, rng=1) for way in (True, False))
    for model in (compiled, python):
        model.advance(20)
    assert compiled.state.tobytes() == python.state.tobytes()
    compiled.advance(4000)
    weights = compiled.network.matrix.toarray()
    chances = weights / weights.sum(axis=1, keepdims=True)
    turns, state = 4020 * len(chances), compiled.state
    for counts in (state["first"], state["second"]):
        assert stats.chisquare(counts, turns * chances.mean(axis=0)).pvalue > 1e-3
    assert state["same"].sum() / turns == pytest.approx((chances**2).sum(axis=1).mean(), rel=0.05)


def test_a_q_voter_is_no_voter():
    class Conformist(abm.VoterAgent):
        def interact(self, other):
            if other.vote == self.choose_partner().vote:
                self.vote = other.vote

    # A voter keeps the share, and a panel of two gives dx/dt = x (1 - x) (2x - 1).
    model = abm.VoterModel(n=100_000, vote=0.7, agent_class=Conformist, compiled=True, rng=1)
    odds = 0.7 * 0.3 / 0.4**2 * np.exp(-2)
    expected = 0.5 + 0.5 / np.sqrt(1 + 4 * odds)
    assert model.run(2)["share"].iloc[-1] == pytest.approx(expected, abs=0.01)


# Where values may be written.


def test_attributes_that_are_set_before_the_base_classs_init():
    class Keen(QLearner):
        def __init__(self, model):
            self.q, self.alpha, self.nickname = 0.5, 0.25, "keen"
            super().__init__(model)

    class Small(SilenceModel):
        def __init__(self, **keywords):
            self.n1, self.cost, self.agent_class, self.seed = 3, 0.4, Keen, 7
            super().__init__(**keywords)

    expected = SilenceModel(n1=3, cost=0.4, initial_q=0.5, alpha=0.25, rng=7)
    assert Small().run(5).equals(expected.run(5))
    assert (Small(cost=0.2).cost, Small().agents[0].nickname) == (0.2, "keen")


def test_a_class_body_may_give_the_network_its_size_and_the_reporters():
    class Ring(abm.DeffuantModel):
        network, n, k, rng, name = "watts_strogatz", 30, 4, 5, "circle"
        model_reporters, agent_reporters = {"size": "n"}, {"opinion": "opinion"}

    class Declared(abm.DeffuantModel):
        n: Annotated[int, abm.Param("Agents.", 2)] = 12

    model = Ring()
    assert (model.network.n, model.network.edges, model.seed, Ring.name) == (30, 60, 5, "circle")
    assert model.run(1)["size"].tolist() == [30, 30]
    assert len(model.datacollector.get_agent_vars_dataframe()) == 60
    assert (Ring(n=40).network.n, Ring(network="complete").network.n) == (40, 30)
    assert (Declared().network.n, Declared(n=7).network.n) == (12, 7)
    runs = abm.sweep(Ring, {"n": [30, 200]}, rounds=1, jobs=1, progress=False)
    assert runs["size"].tolist() == [30, 200]
    with pytest.raises(
        InputError, match="has n = 50, but its network has 200 nodes; set n1 and n2"
    ):
        type("Sized", (SilenceModel,), {"n": 50})()


def test_a_default_may_change_after_its_first_use():
    class Costly(SilenceModel):
        cost = 0.2

    first = Costly()
    Costly.cost = 0.3
    assert (first.cost, Costly().cost, Costly().state["cost"][0]) == (0.2, 0.3, 0.3)
    Costly.alpha = 7
    with pytest.raises(InputError, match="alpha must be a number from 0 to 1"):
        Costly()


def test_building_a_model_changes_no_class():
    class Fast(QLearner):
        alpha, cost = 0.9, 0.2

    class Own(SilenceModel):
        agent_class = Fast
        mood: Annotated[float, abm.Param()] = 0.5

    classes = (*Fast.__mro__, *Own.__mro__)
    for cls in classes:  # from 3.14 on, Python adds them to a class when they are first read
        inspect.get_annotations(cls)
    before = [dict(vars(cls)) for cls in classes]
    model = Own()
    model.run(2)
    assert (model.agents[0].mood, model.agents[0].cost) == (0.5, 0.2)
    assert [dict(vars(cls)) for cls in classes] == before


@pytest.mark.parametrize("place", ["setup", "__init__"])
@pytest.mark.parametrize("collects", [False, True])
def test_a_collector_of_ones_own_is_filled(place, collects):
    def make_collector(self, **keywords):
        getattr(SilenceModel, place)(self, **keywords)
        tables = {"events": ["round"]}
        self.datacollector = mesa.DataCollector({"at": "round"}, {"q": "q"}, tables=tables)
        self.datacollector.add_table_row("events", {"round": 0})
        if collects:
            self.datacollector.collect(self)

    model = type("Collecting", (SilenceModel,), {place: make_collector})(n1=1, n2=1)
    assert model.run(2)["at"].tolist() == [0, 1, 2]
    assert len(model.datacollector.get_agent_vars_dataframe()) == 6
    assert len(model.datacollector.get_table_dataframe("events")) == 1


def test_setup_may_set_a_parameter_unless_it_was_needed_before():
    def setting(**values):
        return type("M", (SilenceModel,), {"setup": lambda self: self.set(**values)})(rng=1)

    assert setting(rounds=3, cost1=0.4).run().equals(SilenceModel(cost1=0.4, rng=1).run(3))
    for values in ({"n1": 5}, {"group": "random"}):
        with pytest.raises(InputError, match="is needed before `setup`"):
            setting(**values)
    with pytest.raises(InputError, match=r"use model\.set"):
        SilenceModel().settings["cost"] = 0.3


def test_a_scenario_reaches_the_model():
    scenarios = pytest.importorskip("mesa.experimental.scenarios", reason="it came with Mesa 3.5")

    class Reads(SilenceModel):
        def setup(self):
            self.state["q"] = self.scenario.courage

    scenario = scenarios.Scenario(courage=0.5, cost=0.3)
    for model in (Reads(scenario=scenario), Reads(scenario=scenario)):
        assert (model.scenario, model.cost, model.state["q"][0]) == (scenario, 0.3, 0.5)
    with pytest.raises(InputError, match='unknown parameter "courage"'):
        SilenceModel(scenario=scenario)


def test_a_models_parameter_may_share_its_name_with_a_generators():
    def sparse(n: int = 30, p: float = 0.0, seed=None):
        return nx.gnp_random_graph(n, p, seed)

    class Own(abm.DeffuantModel):
        p: Annotated[float, abm.Param("Her own.", 0, 1)] = 0.25

    model = Own(network=sparse, p=0.5, network_p=1)
    assert (model.p, model.agents[0].p, model.network.edges) == (0.5, 0.5, 30 * 29 // 2)
    assert Own(network=sparse, p=1).network.edges == 0


def test_a_step_that_is_replaced_on_one_model_must_hold_the_round():
    model, seen = SilenceModel(), []
    usual = model.step
    model.step = lambda: (seen.append(model.round), usual())
    model.advance(5)
    assert seen == [0, 1, 2, 3, 4]
    model.step = lambda: None
    with pytest.raises(InputError, match="define `step` in its class"):
        model.advance(5)


# Two phases, and all at once.


class TwoPhases(abm.PairAgent):
    knows, heard = abm.State(start=[1] + [0] * 9), abm.State()

    def step(self):
        self.heard = max(other.knows for other in [self, *self.neighbours])

    def advance(self):
        self.knows = self.heard


def test_an_agents_advance_is_called_by_the_model_or_refused():
    class Forgets(abm.PairModel):
        agent_class, network = TwoPhases, nx.path_graph(10)

    class Calls(Forgets):
        def step(self):
            self.agents.do("step")
            self.agents.do("advance")

    with pytest.raises(InputError, match=r"nothing calls TwoPhases\.advance"):
        Forgets()
    model = Calls()
    model.advance(3)
    assert model.state["knows"].sum() == 4


def test_agents_of_a_synchronous_model_cannot_be_stepped_one_by_one():
    class ByHand(ProtestModel):
        def step(self):
            for agent in self.agents:
                agent.step()

    for attempt in (lambda: ByHand().run(1), lambda: ProtestModel().agents.do("step")):
        with pytest.raises(InputError, match=r"model is synchronous; call .*super\(\)\.step"):
            attempt()
    ProtestModel().agents.set("active", 1)


def test_steps_by_hand_that_only_change_arrays_in_place_are_refused_too():
    class InPlace(Carrier):
        def step(self):
            self.vector[0] |= any(other.vector[0] for other in self.neighbours)

    class ByHand(Carrying):
        def step(self):
            self.agents.do(InPlace.step)

    with pytest.raises(InputError, match="model is synchronous"):
        ByHand(agent_class=InPlace).run(1)


def test_a_model_that_steps_its_agents_itself_says_that_they_run_in_python():
    class Shuffling(abm.DeffuantModel):
        def step(self):
            self.agents.shuffle_do("step")

    class Late(abm.DeffuantModel):
        def step(self):
            if self.round > 1:
                super().step()

    shuffling, late = Shuffling(n=9), Late(n=9, compiled=True)
    with pytest.warns(abm.NotCompiledWarning, match=r"Shuffling.step does not call super") as seen:
        shuffling.run(3)
    late.run(1)
    assert (len(seen), shuffling.compiled, late.compiled) == (1, False, True)
    with pytest.raises(InputError, match="cannot be compiled: Shuffling"):
        Shuffling(n=9, compiled=True).run(1)


class Carrier(abm.PairAgent):
    def __init__(self, model):
        super().__init__(model)
        self.vector, self.items, self.flag = (
            np.array([self.index == 0]),
            [self.index],
            self.index == 0,
        )

    def step(self):
        for other in self.neighbours:
            self.vector |= other.vector
            self.items.append(min(other.items))
            self.flag = self.flag or other.flag


class Carrying(abm.PairModel):
    agent_class, synchronous, network = Carrier, True, nx.path_graph(50)


def test_ordinary_attributes_wait_for_the_end_of_a_synchronous_round():
    model = Carrying()
    model.advance(3)
    reached = [True] * 4 + [False] * 46
    assert [bool(agent.vector[0]) for agent in model.agents] == reached
    assert [0 in agent.items for agent in model.agents] == model.agents.get("flag") == reached


@pytest.mark.parametrize(
    "change",
    [lambda a: a.items.clear(), lambda a: a.vector.fill(True), lambda a: setattr(a, "flag", 2)],
)
def test_in_a_synchronous_round_nobody_may_change_another(change):
    class Meddler(Carrier):
        def step(self):
            change(self.neighbours[0])

    with pytest.raises(InputError, match="an agent may change only herself"):
        Carrying(agent_class=Meddler).advance(1)


@pytest.mark.parametrize("name", ["activity", "feed"])
def test_an_attribute_that_shares_a_name_with_an_option_of_the_meetings_is_not_applied_twice(name):
    class Busy(abm.DeffuantAgent):
        def __init__(self, model):
            super().__init__(model)
            setattr(self, name, 2)

    class Drawing(Busy):
        def act_alone(self):
            self.opinion = self.activity * self.feed

    with pytest.raises(InputError, match=f"every agent has `{name}` already.*another name"):
        abm.DeffuantModel(n=5, agent_class=Drawing)
    for meant in ({"agent_class": Busy}, {"agent_class": Drawing, name: 1}):
        assert (abm.DeffuantModel(n=5, **meant).per_agent(name) == 2).all()


def test_reporters_count_as_measures_for_until_and_in_the_description():
    class Reporting(ProtestModel):
        model_reporters = {"size": lambda m: m.state["active"].sum(), "list": lambda m: []}  # noqa: RUF012

    model = Reporting(until="size>10")
    assert model.run(9)["size"].tolist() == [1, 5, 13]
    assert model.describe() == "size = 13.0"
    model.until = "size>30"
    assert model.run(9)["size"].iloc[-1] == 41


def test_an_agents_own_position_is_kept_and_exported():
    model = abm.DeffuantModel(n=3)
    assert model.grid.get_cell_list_contents([1])[0].pos == 1
    assert "pos" not in model.agent_frame()
    model = abm.DeffuantModel(n=3)
    model.agents.set("pos", (0.5, 2))
    with pytest.raises(InputError, match="would replace the agents' `pos`"):
        model.grid.get_cell_list_contents([1])
    assert model.agent_frame()["pos"].tolist() == [(0.5, 2)] * 3


# Every public name.


def public_names(base):
    return sorted(name for name in {*dir(base), *base.__annotations__} if name[0] != "_")


CALLED_BY_THE_USER = {
    *("run", "run_model", "run_for", "run_until", "reset_rng", "reset_randomizer", "describe"),
    *("remove_all_agents", "deregister_agent", "schedule_event", "schedule_recurring"),
    *("observe", "unobserve", "notify", "clear_all_subscriptions", "batch", "suppress"),
    *("remove", "create_agents", "from_dataframe"),
}
"""Neither Mesa nor the engine calls these of its own accord, so an override has all its effect."""
VALUES = {
    *("agent_class", "rule", "synchronous", "network", "default_network", "seed", "name"),
    *(
        "glossary",
        "scenario",
        "time",
        "observables",
        "meeting_noise",
        "moves_ties",
        "feed",
        "unfollow",
    ),
}
"""These are settings, which other tests give other values."""


def spying_on(base, name, calls):
    def spy(self, *arguments):
        calls.append(name)
        return original.__get__(self)(*arguments) if is_method else original.__get__(self)

    original = inspect.getattr_static(base, name, None)
    is_method = inspect.isfunction(original)
    return type("Spying", (base,), {name: spy if is_method else property(spy)})


class Sociable(QLearner):
    def interact(self, other):
        self.q += 0 * (self.rng.random() + self.random.random())
        if self.model.ties_move and other in self.followers and other in self.neighbours:
            self.cut_tie(other)
            self.add_tie(other)
            self.set_tie_weight(other, 2)
        super().interact(other)


BUSY = {"network": nx.gnm_random_graph(30, 35, seed=1), "group": "random", "rng": 1, "feed": 2}
BUSY |= {"unfollow": 1, "compiled": False}


@pytest.mark.parametrize(
    "name", sorted({*public_names(abm.PairModel)} - CALLED_BY_THE_USER - VALUES)
)
def test_overriding_any_name_of_the_model_takes_effect_or_is_refused(name):
    calls = []
    model_class = spying_on(SilenceModel, name, calls)
    if name in overrides.FIXED_IN_MODEL or name in own_parameters(abm.PairModel):
        with pytest.raises(InputError, match=name):
            model_class(**BUSY)
    else:
        model_class(**BUSY).run(2)
        assert calls
    if name in overrides.FIXED_IN_MODEL:
        with pytest.raises(InputError, match=f"{name} cannot be replaced; "):
            setattr(SilenceModel(), name, None)


@pytest.mark.parametrize(
    "name", sorted({*public_names(abm.PairAgent)} - CALLED_BY_THE_USER - VALUES)
)
def test_overriding_any_name_of_the_agent_takes_effect_or_is_refused(name):
    calls = []
    agent_class = spying_on(Sociable, name, calls)
    if name in overrides.FIXED_IN_AGENT or name == "advance":
        with pytest.raises(InputError, match=name):
            SilenceModel(agent_class=agent_class, **BUSY)
    else:
        for follow in ("friend_of_friend", "random"):
            SilenceModel(agent_class=agent_class, follow=follow, **BUSY).run(9)
        assert calls
    if name in overrides.FIXED_IN_AGENT:
        with pytest.raises(InputError):
            setattr(SilenceModel().agents[0], name, None)


# Values that are varied in vain.


class OverwritesInInit(SilenceModel):
    def __init__(self, **keywords):
        super().__init__(**keywords)
        self.alpha = 0.5


class OverwritesInStep(SilenceModel):
    def step(self):
        self.alpha = 0.01 * self.steps
        super().step()


class OverwritesHers(QLearner):
    def __init__(self, model):
        super().__init__(model)
        self.alpha, self.q = self.rng.random(), 0.1


class OverwritesInHerTurn(QLearner):
    def learn(self, reward):
        self.cost = 0.3
        super().learn(0.5)


class BuildsOnIt(SilenceModel):
    def step(self):
        self.alpha = self.alpha * 0.9 if self.round < 50 else 0.5
        super().step()


@pytest.mark.parametrize(
    ("model", "fixed", "name"),
    [
        (OverwritesInInit, {}, "alpha"),
        (OverwritesInStep, {}, "alpha"),
        ("silence", {"agent_class": OverwritesHers}, "alpha"),
        ("silence", {"agent_class": OverwritesHers}, "initial_q"),
        ("silence", {"agent_class": OverwritesInHerTurn, "committed": 1}, "cost1"),
    ],
)
def test_varying_a_value_that_is_overwritten_is_refused(model, fixed, name):
    with pytest.raises(InputError, match=f"varying {name} would change nothing"):
        abm.sweep(model, {name: [0.1, 0.2]}, fixed=fixed, rounds=99, jobs=1, progress=False)
    waves = {"round": [30], "expressing1": [0.5], "respondents": [100]}
    with pytest.raises(InputError, match=f"varying {name} would change nothing"):
        abm.fit(model, waves, {name: (0, 1)}, fixed=fixed, jobs=1, progress=False)


def test_a_value_that_the_code_builds_on_may_be_varied():
    runs = abm.sweep(BuildsOnIt, {"alpha": [0, 0.2]}, rounds=9, jobs=1, progress=False)
    assert (runs["q1"] == 0).tolist() == [True, False]


# Errors, and less ceremony.


@both_ways
def test_a_misspelt_attribute_in_a_measured_property_is_an_error(compiled):
    class Misspelt(QLearner):
        @property
        def p_express(self):
            return self.qq

    with pytest.raises(AttributeError, match="qq"):
        SilenceModel(agent_class=Misspelt, compiled=None if compiled else False)


def halved(agent):
    return agent.model.alpha / 2


@both_ways
def test_a_property_may_read_its_parameter_through_a_helper(compiled):
    class Slow(QLearner):
        @property
        def alpha(self):
            return self.rate()

        def rate(self):
            return halved(self)

    slow = SilenceModel(agent_class=Slow, alpha=0.5, compiled=compiled, rng=1)
    assert slow.run(5).equals(SilenceModel(alpha=0.25, rng=1).run(5))


def test_a_measure_may_read_the_agents_and_return_plain_values():
    class Plain(abm.VoterModel):
        def measure(self, states):
            ayes = sum(agent.vote == 1 for agent in self.agents)
            return {"ayes": ayes, "verdict": "yes" if ayes > 10 else "no"}

    history, usual = Plain(n=20, rng=1).run(9), abm.VoterModel(n=20, rng=1).run(9)
    assert history["ayes"].tolist() == (20 * usual["share"]).round().tolist()
    assert history["verdict"].eq("yes").equals(usual["share"] > 0.5)
