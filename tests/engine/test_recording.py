"""However a run is stepped, recorded, swept or copied, it is the same run."""

import math
import pickle
import random
from typing import Annotated

import cloudpickle
import mesa
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import abm
from abm.engine.assembly import engine_of

pytestmark = pytest.mark.filterwarnings("ignore::abm.NotCompiledWarning")
ROUNDS = 24
GRAPH = nx.gnm_random_graph(90, 260, seed=1)

# What a user may add to an agent. Each has a `learn`, since all of them are mixed into a QLearner.


class ReadsSteps:
    def learn(self, reward):
        super().learn(reward + 0.01 * self.model.steps)


class ReadsStepsInPython:
    def learn(self, reward):
        super().learn(reward + {0: 0.3, 1: -0.3}[self.model.steps % 2])


class ReadsCollector:
    def learn(self, reward):
        rows = self.model.datacollector.model_vars["q1"]
        super().learn(reward + rows[-1] + 0.01 * len(rows))


class StopsTheRun:
    def learn(self, reward):
        super().learn(reward)
        if self.model.round == 13:
            self.model.running = False


class DrawsGlobally:
    def learn(self, reward):
        super().learn(reward + random.random())


class AsksAround:
    def learn(self, reward):
        other = self.random_neighbour()
        super().learn(reward + (other.q if other else 0))


class Tires:
    def learn(self, reward):
        self.beta *= 0.99
        super().learn(reward)


class Hesitates:
    def speaks(self, noise):
        return self.rng.random() < 0.8 and super().speaks(noise)


# What she may add to a model.


class KeepsPeak:
    peak = -math.inf

    def measure(self, states):
        self.peak = max(self.peak, np.sin(40 * states["q"].mean()))
        return {**super().measure(states), "peak": self.peak}


class MeasuresByChance:
    def measure(self, states):
        return {**super().measure(states), "sampled": self.rng.choice(states["q"][0])}


class MarksWrongly:
    """Its mark says that rows can wait, but it reads the round."""

    @abm.from_state_alone
    def measure(self, states):
        return {**super().measure(states), "when": np.full(len(states), self.round)}


class MeasuresAgents:
    def measure(self, states):
        return {**super().measure(states), "top": max(agent.q for agent in self.agents)}


class Decays:
    def step(self):
        super().step()
        self.state["q"] *= 0.9


class CountsSteps:
    def step(self):
        if self.steps % 5 == 0:
            self.cost += 0.05
        super().step()
        self.datacollector.collect(self)


class FollowsHistory:
    def step(self):
        super().step()
        self.state["q"] -= 0.1 * self.history["q2"].tail(3).mean()


class HasCollector:
    def setup(self):
        super().setup()
        self.datacollector = mesa.DataCollector({"draw": lambda model: model.random.random()})


class HasEvent:
    def setup(self):
        super().setup()
        if hasattr(self, "schedule_event"):  # which came with Mesa 3.5
            self.schedule_event(self.shock, at=7.5)

    def shock(self):
        self.state["q"] += 0.3


AGENTS = [ReadsSteps, ReadsStepsInPython, ReadsCollector, StopsTheRun, DrawsGlobally]
AGENTS += [AsksAround, Tires, Hesitates]
MODELS = [KeepsPeak, MeasuresByChance, MarksWrongly, MeasuresAgents, Decays, CountsSteps]
MODELS += [FollowsHistory, HasCollector, HasEvent]
FEATURES = [
    {"schedule": [{"at": 5, "until": 12, "beta": 3}, {"at": 17, "committed": 0.1}]},
    {"until": {"q1": {"below": -0.12}}},
    {"until": lambda model: model.steps == 19},
    {"committed": 0.1, "measure_committed": False},
    {"network": GRAPH, "group": "random", "unfollow": 0.3, "feed": 2},
    {"activity": "uniform(0.5, 2)"},
    {"compiled": False},
]


def assert_all_ways_agree(agent_parts, model_parts, features):
    agent_class = type("Mixed", (*agent_parts, abm.QLearner), {})
    model_class = type("MixedModel", (*model_parts, abm.SilenceModel), {"agent_class": agent_class})
    fixed = {name: value for feature in features for name, value in feature.items()}
    fixed |= {} if "network" in fixed else {"n1": 40, "n2": 50}
    design = {"fixed": fixed, "rounds": ROUNDS, "seed": 1, "jobs": 1, "progress": False}
    grid = {"alpha": [0.1, 0.2, 0.3, 0.4]}
    paired = abm.sweep(model_class, grid, paired=True, agents=True, **design)
    alone = abm.sweep(model_class, {"alpha": [0.2]}, series=[7, 20], agents=True, **design)

    def build(row, **more):
        return model_class(**fixed, alpha=0.2, rounds=ROUNDS, rng=row["seed"], **more)

    for runs, row in ((alone, alone.iloc[0]), (paired, paired.iloc[1])):
        plain = build(row)
        while plain.running:
            plain.step()
        history = plain.history
        assert row[history.columns].tolist() == history.iloc[-1].tolist()
        assert runs.agents["q"][runs.agents["run"] == row["run"]].tolist() == list(plain.state["q"])

    interrupted = build(row, rounds_per_step=3)
    interrupted.step()
    copied = pickle.loads(cloudpickle.dumps(interrupted))
    for model in (
        build(row),
        build(row, rounds_per_step=5),
        build(row, rounds_per_step=99),
        copied,
    ):
        shown = model.run()
        expected = history.set_index("round").loc[shown["round"]].reset_index()
        pd.testing.assert_frame_equal(shown, expected, check_exact=True)
        assert (model.round, model.state.tobytes()) == (plain.round, plain.state.tobytes())


@pytest.mark.parametrize("part", AGENTS)
def test_each_habit_of_an_agent(part):
    assert_all_ways_agree([part], [], [])


@pytest.mark.parametrize("part", MODELS)
def test_each_habit_of_a_model(part):
    assert_all_ways_agree([], [part], [])


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 60))]
)
def test_mixes_of_habits_and_features(seed):
    chance = random.Random(seed)
    kinds = (AGENTS, MODELS, FEATURES)
    assert_all_ways_agree(*(chance.sample(kind, chance.randint(0, 2)) for kind in kinds))


@pytest.mark.parametrize("rounds_per_step", [1, 10, 100])
def test_a_models_own_step_runs_once_a_round(rounds_per_step):
    class Fading(abm.DeffuantModel):
        def step(self):
            super().step()
            self.state["opinion"] *= 0.99

    model = Fading(n=20, opinion=0.5, rounds_per_step=rounds_per_step)
    assert model.run(100)["opinion_mean"].iloc[-1] == pytest.approx(0.5 * 0.99**100)
    assert model.steps == 100 // rounds_per_step


def test_two_calls_of_the_usual_step_are_one_round_with_twice_the_meetings():
    class Twice(abm.SilenceModel):
        def step(self):
            super().step()
            super().step()

    doubled, usual = Twice(rng=1).run(5), abm.SilenceModel(rng=1).run(10)
    assert doubled["round"].tolist() == list(range(6))
    assert doubled["q1"].tolist() == usual["q1"][::2].tolist()


def test_a_fit_sees_the_running_peak_that_a_run_does():
    class Peaking(abm.VoterModel):
        rise: Annotated[float, abm.Param("Height of the peak.", 0, 1)] = 0.5
        peak = 0

        def measure(self, states):
            self.peak = max(self.peak, self.rise * (self.round == 3))
            return {"peak": self.peak}

    waves = {"round": [10], "peak": [0.7], "peak_se": [0.02]}
    settings = {"fixed": {"n": 5}, "seed": 1, "jobs": 1, "effective_draws": 100, "progress": False}
    fit = abm.fit(Peaking, waves, {"rise": (0, 1)}, **settings)
    assert fit.summary["mean"]["rise"] == pytest.approx(0.7, abs=0.01)


def boldness(q):
    return 0.25


@pytest.mark.parametrize("by_steps", [True, False])
@pytest.mark.parametrize("swapped", [lambda q: 0.75, lambda q: {0: 0.75}[0]])
def test_swapping_a_function_leaves_the_earlier_history_alone(by_steps, swapped, monkeypatch):
    class Bold(abm.QLearner):
        @property
        def p_express(self):
            return boldness(self.q)

    model = abm.SilenceModel(agent_class=Bold, rng=1)
    for _ in range(2):
        [model.step() for _ in range(10)] if by_steps else model.advance(10)
        monkeypatch.setitem(globals(), "boldness", swapped)
    assert model.history["expressing1"].tolist() == [0.25] * 11 + [0.75] * 10


def test_swapping_what_a_marked_measure_calls_leaves_the_earlier_history_alone(monkeypatch):
    class Marked(abm.SilenceModel):
        @abm.from_state_alone
        def measure(self, states):
            return {"bold": np.full(len(states), boldness(0))}

    model = Marked(rng=1)
    model.advance(8)
    model.step()
    monkeypatch.setitem(globals(), "boldness", lambda q: 0.75)
    assert model.run(2)["bold"].tolist() == [0.25] * 10 + [0.75] * 2


def test_paired_runs_that_share_a_class_attribute_keep_their_own():
    class Levelled(abm.QLearner):
        level = 0.0

        def learn(self, reward):
            self.q = self.level

    class Setting(abm.SilenceModel):
        agent_class = Levelled

        def setup(self):
            Levelled.level = self.cost

    costs = [0.25, 0.5, 0.75, 0.125]
    runs = abm.sweep(Setting, {"cost": costs}, paired=True, rounds=99, jobs=1, progress=False)
    assert runs["q1"].tolist() == costs


def test_steps_that_are_taken_together_are_counted_as_mesa_counts_them():
    together, stepped = abm.SilenceModel(rng=1), abm.SilenceModel(rng=1)
    together.advance(700)
    together.step()
    for _ in range(701):
        stepped.step()
    assert together.history.equals(stepped.history)
    assert together.steps == 701 == getattr(together, "time", 701)
    times = (getattr(m.datacollector, "_collection_steps", None) for m in (together, stepped))
    assert next(times) == next(times)


@pytest.mark.parametrize(
    ("parts", "most"),
    [
        ([], "measure_later"),
        ([MeasuresAgents], "join_rounds"),
        ([MarksWrongly], "join_rounds"),
        ([Decays], "skip_rows"),
        ([KeepsPeak], "forget_rows"),
        ([FollowsHistory], None),
    ],
)
def test_each_shortcut_is_taken_where_it_is_safe(parts, most):
    allowed = engine_of(type("M", (*parts, abm.SilenceModel), {})()).shortcuts.now()
    order = ["forget_rows", "skip_rows", "join_rounds", "measure_together", "measure_later"]
    expected = order[: order.index(most) + 1] if most else []
    assert [name for name in order if getattr(allowed, name)] == expected
