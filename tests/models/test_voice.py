"""Measures of who speaks, against direct counts."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import abm
from abm.models.coupled.rule import CoupledAgent
from abm.theory import agent_mean_field, answers, words

N = 40
_RNG = np.random.default_rng(1)
_BUSY = np.repeat([6.0, 1.0], [10, 30])
CONTACTS = pd.DataFrame(
    {
        "source": np.r_[np.arange(N), _RNG.choice(N, 400, p=_BUSY / _BUSY.sum())],
        "target": np.r_[np.roll(np.arange(N), 1), _RNG.integers(N, size=400)],
        "time": np.arange(440) // 4,
    }
)
NODES = pd.DataFrame({"id": range(N), "group": np.repeat([1, 2], [10, 30])})
SUMMED = {"network": CONTACTS, "nodes": NODES, "time": "time", "replay": False}
WAYS_TO_MEET = {
    "plain": SUMMED,
    "activity": SUMMED | {"activity": "degree"},
    "feed and moving ties": SUMMED | {"activity": _BUSY, "feed": 3, "unfollow": 0.3},
    "committed": SUMMED | {"activity": _BUSY, "committed": 0.3},
    "not measured": SUMMED | {"activity": _BUSY, "committed": 0.3, "measure_committed": False},
    "contacts": SUMMED | {"replay": True},
    "arcs": SUMMED | {"replay": True, "directed": True},
}


class Counted(abm.QLearner):
    said = abm.State()

    def learn(self, reward):
        self.said += 1


class CountedBeliever(CoupledAgent):
    said = abm.State()

    def learn(self, reward):
        self.said += 1


def count_utterances(model):
    """An agent learns once for each time that she speaks up. These agents only count it."""
    model.advance(3000)
    return model.state["said"] * (model.measure_committed | (model.state["committed"] == 0))


@pytest.mark.parametrize("way", WAYS_TO_MEET)
def test_the_voice_share_is_the_share_of_utterances(way):
    start = {"initial_q": np.linspace(-0.1, 0.2, N), "rng": 1}
    model = abm.SilenceModel(agent_class=Counted, **start, **WAYS_TO_MEET[way])
    said = count_utterances(model)
    counted = said[model.groups.codes == 0].sum() / said.sum()
    assert model.history["voice_share1"].to_numpy() == pytest.approx(counted, abs=0.006)


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS_TO_MEET)
def test_voiced_opinion_is_that_of_the_utterances(way):
    opinions = np.linspace(0, 1, N)
    start = {"initial_q": np.linspace(-0.1, 0.2, N), "opinion": opinions, "trust": 0, "rng": 1}
    model = abm.CoupledModel(agent_class=CountedBeliever, **start, **WAYS_TO_MEET[way])
    said, now = count_utterances(model), model.measures()
    mean = np.average(opinions, weights=said)
    sd = np.sqrt(np.average((opinions - mean) ** 2, weights=said))
    high = np.average(opinions > 0.5, weights=said)
    found = now["voiced_mean"], now["voiced_sd"], now["voice_share_high"]
    assert found == pytest.approx((mean, sd, high), abs=0.006)


def test_each_row_has_the_activity_of_its_own_round():
    model = abm.SilenceModel(n1=2, n2=2, alpha=0)
    model.step()
    model.activity = [3, 1]
    model.step()
    model.agents[0].activity = 11
    model.step()
    assert model.history["voice_share1"].tolist() == [0.5, 0.5, 0.75, 14 / 16]
    assert model.history["expressing1"].tolist() == [0.5] * 4


def test_words_give_the_share_who_speak_without_those_with_nobody_to_pick():
    graph = nx.DiGraph([(0, 1), (1, 0), (0, 2), (3, 4), (4, 3), (3, 5)])
    nx.set_node_attributes(graph, dict(enumerate("aaabbb")), "group")
    chances = np.array([0.9, 0.7, 0.01, 0.6, 0.8, 0.01])
    start = {"network": graph, "initial_q": np.log(chances / (1 - chances)), "beta": 1, "alpha": 0}
    model, coupled = abm.SilenceModel(**start), abm.CoupledModel(**start)
    predicted = agent_mean_field(model, 10)
    lone = "2 of the 6 agents have nobody to pick. Without them, the share who speak is"
    for text in (
        model.describe(),
        model.live_sentence(model.measures()),
        answers.answer_agents(model, predicted, 10),
    ):
        assert f"{lone} 80% for a and 70% for b." in " ".join(text.split())
    assert f"{lone} 75%." in coupled.describe()
    assert "54% of the time, or 80% without the 1 with" in words.explain_agents(predicted, 10)
    assert "nobody to pick" not in abm.SilenceModel().describe()
