"""What every model promises: one seed gives one run, and Mesa's tools all work."""

import copy
import gc
import inspect
import pickle
import pydoc
import weakref
from typing import Annotated

import mesa
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import abm
from abm import InputError, QLearner, SilenceModel
from abm.engine.meetings.upcoming import Meetings
from abm.engine.parameters.changes import Changes

SPARSE = nx.gnm_random_graph(300, 350, seed=1)  # with isolated nodes
CASES = [
    (abm.SilenceModel, {"alpha": 0.1, "committed": 0.05}),
    (abm.SilenceModel, {"network": "karate"}),
    (abm.MistrustModel, {"n": 300, "committed": 0.1}),
    (abm.MistrustModel, {"network": SPARSE, "variant": "evolving", "update": "sequential"}),
    (abm.MistrustModel, {"n": 9000, "variant": "fixed"}),
    (abm.CoupledModel, {"n": 300, "alpha": 0.1}),
    (abm.CoupledModel, {"n": 300, "opinion_network": SPARSE, "agreement": "compatibility"}),
    (abm.DeffuantModel, {"network": SPARSE.to_directed()}),
]
every_model = pytest.mark.parametrize(("model_class", "settings"), CASES)


def rounds_for(settings):
    return 3 if settings.get("n", 0) > 1000 else 60  # past the end of the first block of draws


@every_model
def test_the_step_size_does_not_change_the_run(model_class, settings):
    fine = model_class(rng=1, **settings)
    history = fine.run(60).set_index("round")
    coarse = model_class(rng=1, rounds_per_step=7, **settings)
    coarse.run(10)
    sampled = coarse.run(50).set_index("round")
    assert sampled.index.tolist() == [0, 7, 10, 17, 24, 31, 38, 45, 52, 59, 60]
    assert sampled.equals(history.loc[sampled.index])
    assert coarse.agent_frame().equals(fine.agent_frame())
    assert not model_class(rng=2, **settings).run(60).set_index("round").equals(history)


@every_model
def test_a_subclass_that_only_calls_super_gives_the_same_run(model_class, settings):
    calls = []

    class Same(model_class.agent_class):
        def interact(self, other):
            calls.append(self.rng.random())  # chance of her own must not disturb the meetings
            super().interact(other)

    compiled = model_class(rng=1, compiled=True, **settings)
    python = model_class(rng=1, agent_class=Same, compiled=False, **settings)
    rounds = rounds_for(settings)
    assert python.run(rounds).equals(compiled.run(rounds))
    assert python.state.tobytes() == compiled.state.tobytes()
    assert len(calls) > 0.8 * rounds * python.network.n


@every_model
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_copy_goes_on_alone_and_alike(model_class, settings, clone):
    model = model_class(rng=1, **settings)
    name = model.state.dtype.names[0]
    model.advance(5)
    getattr(model.agents[0], name)
    twin = clone(model)
    before = model.state.copy()
    setattr(twin.agents[0], name, 1)
    twin.step()
    twin.advance(59)
    assert model.state.tobytes() == before.tobytes()
    setattr(model.agents[0], name, 1)
    assert model.run(60).equals(twin.history)
    assert getattr(twin.agents[5], name) == twin.state[name][5] == model.state[name][5]


def test_an_unseeded_run_keeps_the_seed_that_replays_it():
    model = abm.MistrustModel(network="watts_strogatz", n=100, extremists=0.1)
    again = abm.MistrustModel(network="watts_strogatz", n=100, extremists=0.1, rng=model.seed)
    assert model.run(5).equals(again.run(5))
    assert SilenceModel().seed != model.seed
    assert SilenceModel(rng=np.int64(3)).run(5).equals(SilenceModel(rng=3).run(5))


def test_agent_sets_read_and_write_the_run():
    model = SilenceModel(initial_q2=0.3, rng=1)
    assert isinstance(model.agents[0], mesa.Agent)
    assert model.agent_types == [QLearner]
    assert len(model.agents_by_type[QLearner]) == 200
    assert model.agents.groupby("group").count() == {1: 100, 2: 100}
    assert model.agents.get("node") == list(range(200))
    model.agents.select(lambda agent: agent.group == 1).set("cost", -1.0)
    model.agents.select(lambda agent: agent.group == 2).set("q", -0.5)
    assert model.run(500)["regime"].iloc[-1] == "es"
    assert model.agents.get("q") == model.agent_frame()["q"].tolist()
    with pytest.raises(InputError, match="q must be a number"):
        model.agents[0].q = np.nan


def test_agents_can_be_stepped_by_hand():
    model = SilenceModel(q11=0, q22=0, initial_q=5, alpha=1, beta=1e3, cost=-10, rng=1)
    model.agents.shuffle_do("step")
    assert set(model.agents.get("q")) == {9}


def test_users_reporters_are_collected():
    model = SilenceModel(
        rng=1,
        model_reporters={"top": lambda m: m.state["q"].max(), "beta": "beta"},
        agent_reporters={"q": "q"},
    )
    history = model.run(3)
    agents = model.datacollector.get_agent_vars_dataframe()
    assert history["top"].tolist() == agents.groupby("Step")["q"].max().tolist()
    assert history.drop(columns=["top", "beta"]).equals(SilenceModel(rng=1).run(3))
    with pytest.raises(InputError, match='already has a column "q1"'):
        SilenceModel(model_reporters={"q1": "beta"})


@pytest.mark.parametrize("period", [-1, 1])
def test_batch_run_returns_the_last_round(period):
    parameters = {"cost": [-1, 1], "rounds": 25, "rounds_per_step": 10}
    rows = mesa.batch_run(
        SilenceModel, parameters, data_collection_period=period, display_progress=False
    )
    rounds = pd.DataFrame(rows).groupby("cost")["round"].agg(list)
    assert rounds.tolist() == [[25] if period == -1 else [0, 10, 20, 25]] * 2
    assert [row["regime"] for row in rows if row["round"] == 25] == ["ee", "ss"]


class Deaf(QLearner):
    def learn(self, reward):
        pass


class Idle(QLearner):
    def step(self):
        pass


class Mute(QLearner):
    p_express = 0.0


class Unrewarded(QLearner):
    def reward(self, other, answered):
        return self.q


@pytest.mark.parametrize("agent_class", [Deaf, Idle, Mute, Unrewarded])
def test_any_override_is_honoured(agent_class):
    model = SilenceModel(agent_class=agent_class, rng=1)
    model.advance(3)
    assert not model.state["q"].any()


def test_overridden_state_is_honoured():
    class Keen(QLearner):
        cost = -1

    class Preset(QLearner):
        def __init__(self, model):
            super().__init__(model)
            self.cost = -1

    expected = SilenceModel(cost=-1, rng=1).run(5)
    for agent_class in (Keen, Preset):
        assert SilenceModel(agent_class=agent_class, rng=1).run(5).equals(expected)


def test_a_models_own_step_is_honoured():
    class Brief(SilenceModel):
        def step(self):
            super().step()
            self.running = self.round < 4

    model = Brief()
    assert model.run(100)["round"].tolist() == [0, 1, 2, 3, 4]
    assert model.steps == 4


def test_the_population_cannot_change():
    model = SilenceModel()
    for attempt in (model.remove_all_agents, lambda: model.agents[0].remove()):
        with pytest.raises(NotImplementedError, match="cannot be removed"):
            attempt()
    with pytest.raises(NotImplementedError, match="cannot be added"):
        QLearner(model)
    with pytest.raises(nx.NetworkXError, match="Frozen"):
        model.graph.remove_node(0)
    model.agents.remove(model.agents[0])
    with pytest.raises(NotImplementedError, match="cannot be removed"):
        model.step()


def test_parameters_change_or_refuse():
    model = SilenceModel(initial_q=0.1, rng=1)
    model.advance(3)
    model.beta, model.q11 = 0, 0.08
    assert model.gamma == pytest.approx(2 * 0.792)
    assert model.run(1)["expressing1"].gt(0.6).tolist() == [True] * 4 + [False]
    with pytest.raises(InputError, match="n1 cannot change during a run"):
        model.n1 = 5
    with pytest.raises(InputError, match="alpha must be"):
        model.set(beta=3, alpha=2)
    assert model.beta == 0


def test_a_run_too_long_to_record_is_refused():
    with pytest.raises(InputError, match="raise rounds_per_step"):
        SilenceModel().run(10**9)


def test_a_finished_model_is_freed():
    model = SilenceModel()
    model.agents.get("q")
    watcher = weakref.ref(model)
    del model
    gc.collect()
    assert watcher() is None


def test_what_could_not_reach_the_run_is_refused():
    model = SilenceModel(cost1=0.1, cost2=0.1)
    with pytest.raises(InputError, match="cost would change nothing"):
        model.cost = 0.5
    with pytest.raises(InputError, match="network cannot be replaced"):
        model.network = SilenceModel().network


@pytest.mark.parametrize("method", ["draw", "_make_pairs", "interact", "apply"])
def test_a_run_goes_on_unchanged_after_ctrl_c(method, monkeypatch):
    class InPython(QLearner):
        def interact(self, other):
            super().interact(other)

    settings = {"schedule": {"at": 0, "until": 90, "cost": 0.3}, "rng": 1}
    model = SilenceModel(agent_class=InPython, compiled=False, **settings)
    model.advance(30)
    owner = {"interact": InPython, "apply": Changes}.get(method, Meetings)
    work = getattr(owner, method)

    def interrupted(*arguments, **keywords):
        if method == "interact":
            work(*arguments, **keywords)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, method, interrupted)
        model.advance(60)
    model.advance(100 - model.round)
    undisturbed = SilenceModel(**settings)
    undisturbed.advance(100)
    assert model.state.tobytes() == undisturbed.state.tobytes()


def test_an_isolated_agents_own_step_is_called():
    class Drifting(abm.BayesianAgent):
        def step(self):
            self.opinion = 1

    model = abm.MistrustModel(network=nx.empty_graph(3), agent_class=Drifting, rng=1)
    assert model.run(20)["opinion_mean"].iloc[-1] == 1


@pytest.mark.slow
def test_batch_run_in_several_processes():
    parameters = {"n": [10, 20], "trust": 1, "variant": "fixed", "rounds": 200}
    rows = mesa.batch_run(abm.MistrustModel, parameters, 2, display_progress=False)
    ends = sorted((row["n"], row["round"], row["clusters"]) for row in rows)
    assert ends == [(10, 200, 1), (20, 200, 1)]


@pytest.mark.parametrize(
    ("model_class", "settings", "message"),
    [
        (SilenceModel, {"cost": 0.3, "cost1": 0, "cost2": 0}, "cost would change nothing"),
        (SilenceModel, {"initial_q": 0, "initial_q1": 0, "initial_q2": 1}, "initial_q would"),
        (SilenceModel, {"committed": 0.001}, "committed = 0.001 of 200 agents is nobody"),
        (SilenceModel, {"schedule": {"at": 9, "committed": 0.001}}, "is nobody"),
        (SilenceModel, {"committed_group": 1}, "committed_group has no effect without committed"),
        (SilenceModel, {"committed_by": "degree"}, "no effect without committed"),
        (abm.MistrustModel, {"n": 10, "extremists": 0.01}, "extremists = 0.01 of 10 agents is"),
        (abm.MistrustModel, {"extremist_side": "low"}, "no effect without extremists"),
        (abm.MistrustModel, {"scale": (1, 7)}, "scale has no effect without opinion"),
        (abm.MistrustModel, {"share": 0.2}, "there are no groups"),
    ],
)
def test_a_value_that_can_have_no_effect_is_refused(model_class, settings, message):
    with pytest.raises(InputError, match=message):
        model_class(**settings)


def test_the_seed_and_the_weights_cannot_be_changed_in_vain():
    model = SilenceModel(network="karate")
    with pytest.raises(InputError, match="make a new model"):
        model.reset_rng(2)
    edge = model.graph[0][1]
    for edit in (
        lambda: nx.set_edge_attributes(model.graph, 9, "weight"),
        lambda: edge.update(weight=0),
        lambda: edge.pop("weight"),
        edge.clear,
    ):
        with pytest.raises(InputError, match="would not reach the run"):
            edit()
    edge["colour"] = "red"
    for own in (model.graph.copy(), copy.deepcopy(model.graph), nx.Graph(model.graph)):
        own[0][1]["weight"] = 9
    assert edge == {"weight": 4, "colour": "red"}


def test_a_mesa_scenario_gives_its_values():
    scenarios = pytest.importorskip("mesa.experimental.scenarios", reason="it came with Mesa 3.5")
    model = SilenceModel(scenario=scenarios.Scenario(cost=0.3, rng=4))
    assert model.run(5).equals(SilenceModel(cost=0.3, rng=4).run(5))
    with pytest.raises(InputError, match="both in the scenario and beside it"):
        SilenceModel(scenario=scenarios.Scenario(cost=0.3), cost=0.2)


def test_agent_reporters_can_be_pickled_and_record_copies():
    model = SilenceModel(n1=1, n2=1, agent_reporters={"q": "q", "heard": "heard"}, rng=1)
    model.agents.set("heard", [])
    for round_ in range(2):
        model.agents[0].heard.append(round_)
        model = pickle.loads(pickle.dumps(model))
        model.step()
    table = model.datacollector.get_agent_vars_dataframe().xs(1, level="AgentID")
    assert table["heard"].tolist() == [None, [0], [0, 1]]


def test_help_and_completion_show_the_parameters():
    assert inspect.signature(SilenceModel).parameters["cost"].default == 0.1
    assert {"n1", "network", "rng", "until"} <= inspect.signature(SilenceModel).parameters.keys()
    assert "alpha : a number from 0 to 1, default 0.01" in pydoc.render_doc(SilenceModel)


def test_a_subclass_or_a_network_keeps_a_name_that_gives_way():
    def ring(n: int = 5, scale: float = 1):
        return nx.cycle_graph(round(n * scale))

    class Own(abm.DeffuantModel):
        until: Annotated[int, abm.Param()] = 3

    assert abm.MistrustModel(network=ring, scale=2).network.n == 10
    assert Own(until=5).run(9)["round"].iloc[-1] == 9
