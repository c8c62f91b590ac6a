"""Plain attributes of agents: they keep their types, and reach everything that shows a State."""

import copy
import pickle
import random
from collections import Counter, deque
from enum import IntEnum

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import abm
from abm.engine.compiler.plain.python_random import ModelRandom
from abm.engine.running import memory


class Status(IntEnum):
    WELL, ILL = 0, 1


class Patient(abm.PairAgent):
    views = abm.State(0, 1, start="uniform(0, 1)", size=2)

    def __init__(self, model):
        super().__init__(model)
        self.status, self.visits = Status(self.index == 0), 0
        self.source, self.met, self.doses = None, deque(maxlen=2), np.zeros(2)

    def interact(self, other):
        self.visits += 1
        self.met.append(other)
        self.doses = self.doses + self.views
        if other.status is Status.ILL and self.status is Status.WELL:
            self.status, self.source = Status.ILL, other


class Ward(abm.PairModel):
    agent_class, network = Patient, nx.relabel_nodes(nx.cycle_graph(4), dict(enumerate("abcd")))

    def measure(self, states):
        ill = states["status"] == Status.ILL
        return {"visits": states["visits"].sum(), "doses": states[ill]["doses"][:, 0].sum()}


def test_attributes_reach_measures_tables_and_graphs(tmp_path):
    model = Ward(rng=1, compiled=True)
    first = model.agents[0].met
    history, frame = model.run(30), model.agent_frame()
    assert history["visits"].tolist() == list(range(0, 124, 4))
    assert history["doses"].iloc[-1] == pytest.approx(
        sum(a.visits * a.views[0] for a in model.agents)
    )
    assert model.agents[0].met is first
    assert all(status is Status.ILL for status in frame["status"])
    assert frame["visits"].dtype == np.int64
    assert frame.loc["c", "source"] in ("b", "d")
    assert len({*np.concatenate(frame["views"].tolist())}) == 8
    nx.write_gexf(model.to_networkx(), tmp_path / "ward.gexf")
    node = nx.read_gexf(tmp_path / "ward.gexf").nodes["a"]
    assert (node["status"], node["doses_1"]) == ("ILL", model.agents[0].doses[1])


def test_a_copy_goes_on_alike_however_long_its_chain_of_agents():
    model = Ward(network=nx.path_graph(3000), rng=1)
    model.advance(3)
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert twin.run(3).equals(Ward(network=nx.path_graph(3000), rng=1).run(6))
        assert all(other.model is twin for agent in twin.agents for other in agent.met)


def test_what_python_changes_between_steps_is_followed_whatever_its_type():
    model = Ward(rng=1)
    model.advance(1)
    for agent in model.agents:
        agent.visits, agent.met = 0.25, deque(maxlen=1)
    assert model.run(1)["visits"].iloc[-1] == 5
    assert {len(agent.met) for agent in model.agents} <= {0, 1}
    model.agents[0].source = {"no agent"}
    with pytest.warns(abm.NotCompiledWarning, match='"source" is used, and it holds .* set'):
        assert model.run(1)["visits"].iloc[-1] == 9


def test_an_array_that_is_resized_in_place_is_followed():
    model = Ward(rng=1)
    model.advance(1)
    model.agents[0].doses.resize(5, refcheck=False)
    with pytest.raises(ValueError, match="different shapes"):
        model.advance(9)


@pytest.mark.slow
def test_a_turn_can_keep_an_agent_before_python_has_made_any():
    class Last(abm.VoterAgent):
        def interact(self, other):
            self.model.last = self

    model = abm.VoterModel(agent_class=Last, compiled=True)
    model.advance(1)
    assert model.last in model.agents


def test_tidying_the_heap_changes_nothing(monkeypatch):
    expected = Ward(rng=1, rounds_per_step=4000).run(4000)
    monkeypatch.setattr(memory, "_LEAST_ALLOWANCE", 100_000)
    tidied, tidy = [], memory.Memory.tidy
    monkeypatch.setattr(memory.Memory, "tidy", lambda self: tidied.append(tidy(self)))
    assert Ward(rng=1, rounds_per_step=4000).run(4000).equals(expected)
    assert len(tidied) > 2


def test_a_state_refuses_a_member_of_an_enum():
    class Stated(abm.VoterAgent):
        def interact(self, other):
            self.vote = Status.ILL

    with pytest.raises(abm.InputError, match="use a plain attribute"), pytest.warns(Warning):
        abm.VoterModel(agent_class=Stated).run(1)
    with pytest.raises(abm.InputError, match="use a plain attribute"):
        abm.State(start=Status.WELL)


class Carrier(abm.PairAgent):
    def __init__(self, model):
        super().__init__(model)
        self.is_ill, self.load = self.index == 0, np.array([self.index == 0, 0.0])

    def step(self):
        self.is_ill = self.is_ill or any(other.is_ill for other in self.neighbours)
        self.load = self.load + np.max([other.load for other in self.neighbours], axis=0)
        if self.is_ill and self.index == 6:
            self.model.running = False


class CarrierInPlace(Carrier):
    def step(self):
        for other in self.neighbours:
            self.load += other.load


class CarrierOfState(Carrier):
    load = abm.State(size=2)


class Chain(abm.PairModel):
    agent_class, synchronous, network = Carrier, True, nx.path_graph(50)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::abm.NotCompiledWarning")
@pytest.mark.parametrize("agent_class", [Carrier, CarrierOfState, CarrierInPlace])
def test_in_a_synchronous_round_contagion_crosses_one_tie(agent_class):
    model = Chain(agent_class=agent_class, rounds_per_step=4)
    model.advance(4)
    assert model.compiled is (agent_class is not CarrierInPlace)
    assert [agent.load[0] > 0 for agent in model.agents] == [k <= 4 for k in range(50)]
    model.advance(20)
    assert model.round == (24 if agent_class is CarrierInPlace else 6)


@pytest.mark.parametrize(
    ("draw", "outcomes"),
    [
        (lambda r: r.choice("abc"), 3),
        (lambda r: r.randint(-1, 2), 4),
        (lambda r: r.randrange(9, 0, -2), 5),
        (lambda r: tuple(r.sample(range(4), 2)), 12),
        (lambda r: r.sample(range(18), 17)[16], 18),
        (lambda r: (r.shuffle(items := [1, 2, 3]), *items), 6),
    ],
)
def test_the_models_random_gives_each_outcome_the_same_chance(draw, outcomes):
    generator = ModelRandom(1)
    counts = Counter(draw(generator) for _ in range(3000))
    assert set(counts) == {draw(random.Random(seed)) for seed in range(300)}
    assert len(counts) == outcomes
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_the_models_random_works_wherever_a_random_does():
    model = Ward(rng=1)
    assert nx.gnm_random_graph(9, 9, seed=model.random).number_of_edges() == 9
    assert model.random.randrange(2**80) > 2**53
    assert model.random.sample(["a"], 2, counts=[2]) == ["a", "a"]
