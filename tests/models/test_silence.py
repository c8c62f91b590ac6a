import math
import random

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit

import abm
from abm import InputError, SilenceModel

FIGURE_4 = {"initial_q1": 0, "initial_q2": -0.25}


def last_rows(rounds, runs, **settings):
    models = (SilenceModel(rng=seed, rounds_per_step=rounds, **settings) for seed in range(runs))
    return [model.run(rounds).iloc[-1] for model in models]


def test_figure_4_quick_test():
    assert {row["regime"] for row in last_rows(3000, 50, alpha=0.05, **FIGURE_4)} == {"es"}


@pytest.mark.slow
def test_figure_4_mean_at_small_alpha():
    rows = last_rows(30_000, 20, alpha=0.01, **FIGURE_4)
    assert np.mean([row["q1"] for row in rows]) == pytest.approx(0.2949, abs=0.006)
    assert np.mean([row["q2"] for row in rows]) == pytest.approx(-0.3187, abs=0.006)


def test_matches_the_rule_written_out_on_an_explicit_graph():
    graph, rounds, runs = nx.karate_club_graph(), 30, 150
    club = nx.get_node_attributes(graph, "club")
    weights = {i: [tie["weight"] for tie in graph[i].values()] for i in graph}
    chance, theirs = random.Random(0), []
    for _ in range(runs):
        q = dict.fromkeys(graph, 0.0)
        for _ in range(rounds * 34):
            i = chance.randrange(34)
            if chance.random() < 1 / (1 + math.exp(-3 * q[i])):
                (j,) = chance.choices(list(graph[i]), weights[i])
                answered = chance.random() < 1 / (1 + math.exp(-3 * q[j]))
                reward = answered * (1 if club[i] == club[j] else -1) - 0.2
                q[i] = 0.9 * q[i] + 0.1 * reward
        theirs.append(list(q.values()))
    ours = []
    for seed in range(runs):
        model = SilenceModel(network="karate", alpha=0.1, beta=3, cost=0.2, rng=seed)
        model.advance(rounds)
        ours.append(model.state["q"])
    error = np.sqrt((np.var(ours, axis=0) + np.var(theirs, axis=0)) / runs)
    assert np.all(np.abs(np.mean(ours, axis=0) - np.mean(theirs, axis=0)) < 4 * error)


@pytest.mark.parametrize("q", [-0.7, -0.2, 0.0, 0.3])
def test_agents_speak_with_the_boltzmann_probability(q):
    # At so small an alpha each speech moves Q by the same tiny amount, which counts the speeches.
    model = SilenceModel(initial_q=q, alpha=1e-12, cost=1000, rounds_per_step=5000, rng=1)
    model.advance(5000)
    speeches = (q - model.state["q"]).sum() / 1e-9
    expected = 1e6 * expit(10 * q)
    assert speeches == pytest.approx(expected, abs=4 * math.sqrt(expected) + 0.002 * expected)


def test_measures_match_the_agents():
    model = SilenceModel(n1=700, n2=300, cost1=-0.1, alpha=0.2, rng=2)
    last, agents = model.run(20).iloc[-1], model.agent_frame()
    assert list(model.history) == [
        *("round", "q1", "q2", "expressing1", "expressing2", "voice_share1", "regime")
    ]
    assert list(agents) == ["group", "q", "p_express"]
    assert agents["p_express"].to_numpy() == pytest.approx(expit(10 * agents["q"]), rel=1e-14)
    means, voice = agents.groupby("group").mean(), agents.groupby("group")["p_express"].sum()
    assert [last["q1"], last["q2"]] == pytest.approx(means["q"].tolist())
    assert [last["expressing1"], last["expressing2"]] == pytest.approx(means["p_express"].tolist())
    assert last["voice_share1"] == pytest.approx(voice[1] / voice.sum())
    assert last["regime"] == "".join("e" if q > 0 else "s" for q in means["q"])


def test_gamma_and_delta():
    model = SilenceModel()
    assert (model.gamma, model.delta) == pytest.approx((0.792, 2.97))
    explicit = SilenceModel(network=model.graph)
    assert (explicit.gamma, explicit.delta) == pytest.approx((0.792, 2.97))
    assert SilenceModel(q12=0).gamma == math.inf
    chosen = SilenceModel(n1=30, n2=70, gamma=2.5, delta=0.4)
    assert (chosen.gamma, chosen.delta) == pytest.approx((2.5, 0.4))


def test_of_gamma_and_q11_the_last_word_holds():
    model = SilenceModel(gamma=1.98)
    assert model.q11 == pytest.approx(0.1)
    model.q12 = 0.1
    assert (model.gamma, model.q11) == pytest.approx((1.98, 0.2))
    model.q11 = 0.04
    model.q12 = 0.05
    assert model.gamma == pytest.approx(0.792)
    model.gamma = 3.96
    assert model.settings["q11"] == pytest.approx(0.2)
    table = SilenceModel(network="k_block", blocks=2, weights=[[1, 0.1], [0.1, 1]])
    with pytest.raises(InputError, match="weights cannot change"):
        table.between = 0.5


def test_costs_and_starts_by_group_and_by_agent():
    model = SilenceModel(n1=2, n2=3, cost=0.3, cost2=-0.2, initial_q=[1, 2, 3, 4, 5], initial_q1=0)
    assert model.state["cost"].tolist() == [0.3, 0.3, -0.2, -0.2, -0.2]
    assert model.state["q"].tolist() == [0, 0, 3, 4, 5]
    assert SilenceModel(network="k_block", cost=[0.1, 0.2, 0.3]).costs.tolist() == [0.1, 0.2, 0.3]


def test_a_change_of_one_groups_cost_leaves_the_other_groups_alone():
    model = SilenceModel(n1=2, n2=2)
    model.agents[3].cost = 0.9
    model.cost1 = 0.4
    assert model.state["cost"].tolist() == [0.4, 0.4, 0.1, 0.9]
    model.cost = 0.2
    assert model.state["cost"].tolist() == [0.4, 0.4, 0.2, 0.2]


def test_three_groups_agree_only_with_their_own():
    model = SilenceModel(network="k_block", within=0, between=1, beta=0, alpha=0.02, rng=1)
    last = model.run(2000).iloc[-1]
    assert last["regime"] == "sss"
    assert [last[f"q{g}"] for g in (1, 2, 3)] == pytest.approx([-0.6] * 3, abs=0.02)
    assert sum(last[f"voice_share{g}"] for g in (1, 2, 3)) == pytest.approx(1)


def test_any_graph_keeps_its_labels_and_its_isolated_nodes():
    graph = nx.DiGraph([("ann", (1, 2)), ((1, 2), 7.5), (7.5, "sink")])
    graph.add_node("alone")
    nx.set_node_attributes(graph, dict(zip(graph, "babab", strict=True)), "party")
    model = SilenceModel(network=graph, group="party", initial_q=0.5, rng=1)
    model.advance(200)
    agents = model.agent_frame()
    assert agents.index.tolist() == list(graph)
    assert agents["group"].tolist() == list("babab")
    assert agents["q"].iloc[3:].between(-0.1, 0.1).all()  # they speak, and learn from -cost
    assert 'group 1 is "a" (2)' in model.describe()


def test_a_users_graph_is_never_split_at_random_unasked():
    with pytest.raises(InputError, match=r'group="club" \(Mr. Hi: 17, Officer: 17\)'):
        SilenceModel(network=nx.karate_club_graph())
    with pytest.raises(InputError, match='group="random"'):
        SilenceModel(network=nx.path_graph(5))
    assert "at random" in SilenceModel(network="watts_strogatz").describe()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cots": 0.1}, 'unknown parameter "cots" for silence; did you mean "cost"?'),
        ({"cost": math.nan}, "cost must be a number from -1,000 to 1,000, not nan"),
        ({"alpha": 1.5}, "alpha must be a number from 0 to 1, not 1.5"),
        ({"n1": 0}, "n1 must be a whole number from 1 to 50,000,000, not 0"),
        ({"n1": 10**12}, "n1 must be a whole number from 1 to 50,000,000"),
        ({"n1": 4e7, "n2": 4e7}, "will not fit in memory"),
        ({"q12": -0.1}, "q12 must be a number from 0 to 1"),
        ({"n1": 5, "gamma": 9}, "gamma = 9 is unreachable with groups of 5 and 100"),
        ({"q11": 0.04, "gamma": 2}, "give only one"),
        ({"network": "erdos_renyi", "k": 2, "p": 0.5}, "p takes the place of k"),
        ({"initial_q": [0.1] * 7}, "initial_q has 7 values for 200 agents"),
        ({"initial_q": [math.inf] * 200}, "initial_q must be a number"),
        ({"share": 0.3}, 'share is for group="random"'),
        ({"network": "two_blok"}, 'did you mean "two_block"?'),
        ({"network": "missing.csv"}, "missing.csv: no such file"),
        ({"network": nx.Graph()}, "has no nodes"),
        ({"network": nx.Graph([(1, 2, {"weight": -1})])}, "weight of edge 1 - 2 must be"),
        ({"network": nx.Graph([(1, 2, {"weight": "x"})])}, "weight is not a number"),
        ({"seed": 1}, "give it as rng="),
        ({"rng": -1}, "seed must be a whole number from 0 up"),
        ({"agent_class": abm.BayesianAgent}, "must be a subclass of QLearner"),
    ],
)
def test_bad_values_are_refused(settings, message):
    with pytest.raises(InputError) as caught:
        SilenceModel(**settings)
    assert message in str(caught.value)


def test_agents_with_nobody_to_pick_learn_from_the_cost():
    # Committed, so that each of the 10,000 turns is a speech: Q = -cost (1 - (1 - alpha)^turns).
    settings = {"q11": 0, "q12": 0, "q22": 0, "committed": 1, "alpha": 0.01, "cost": 0.4}
    model = SilenceModel(**settings, rng=1)
    model.advance(50)
    turns = np.log1p(model.state["q"] / 0.4) / np.log(0.99)
    assert turns == pytest.approx(turns.round(), abs=1e-6)
    assert turns.sum() == pytest.approx(10_000)


@pytest.mark.slow
def test_a_high_cost_silences_the_retweet_network(shared):
    path = shared / "networks" / "retweet.graphml.gz"
    model = SilenceModel(network=path, group="cluster", cost=5, initial_q=0.5, rng=1)
    assert model.run(200)["regime"].iloc[-1] == "ss"


def test_the_regime_and_the_words_agree_with_expressing():
    model = SilenceModel(committed=1, committed_group=1, cost=0.5, rng=1)
    last = model.run(1000).iloc[-1]
    assert last["q1"] < 0
    assert (last["expressing1"], last["regime"][0]) == (1, "e")
    assert "Group 1 speaks: it takes 100%" in model.describe()


class MuteByChance(abm.QLearner):
    @property
    def p_express(self):
        return 0.0 if self.group == 1 else super().p_express


class MuteByChoice(abm.QLearner):
    def speaks(self, noise):
        return self.group == 2 and super().speaks(noise)


class Shy(abm.QLearner):
    def speaks(self, noise):
        return super().speaks(noise + 2) and self.rng.random() < 0.5


@pytest.mark.parametrize("compiled", [True, False])
def test_the_measures_follow_an_agents_own_way_of_speaking(compiled):
    settings = {"alpha": 0, "initial_q": 0.1, "compiled": compiled, "rng": 1}
    for agent_class in (MuteByChance, MuteByChoice):
        model = SilenceModel(agent_class=agent_class, **settings)
        last = model.run(2).iloc[-1]
        assert (last["expressing1"], last["voice_share1"], last["regime"]) == (0, 0, "se")
        assert model.agent_frame()["p_express"].tolist() == pytest.approx(
            [0] * 100 + [expit(1)] * 100
        )
    shy = SilenceModel(agent_class=Shy, **settings)
    assert shy.run(20)["expressing1"].mean() == pytest.approx(expit(-1) / 2, abs=0.01)


def test_measuring_in_python_leaves_the_run_alone():
    class Tiring(abm.QLearner):
        def __init__(self, model):
            super().__init__(model)
            self.asked = []

        def speaks(self, noise):
            self.asked.append(self.random.random())
            self.cost += 0.01
            return len(self.asked) < 5 and super().speaks(noise)

    ends = []
    for step in (1, 10):
        model = SilenceModel(agent_class=Tiring, compiled=False, rounds_per_step=step, rng=1)
        model.advance(10)
        ends.append((model.state.tobytes(), model.agents.get("asked")))
    assert ends[0] == ends[1]


def test_measuring_in_python_leaves_the_model_and_closures_alone():
    log = []

    class Logging(abm.QLearner):
        latest = None

        def speaks(self, noise):
            log.append(self.latest)
            self.model.asked += 1
            return super().speaks(noise)

        def interact(self, other):
            self.latest = other.latest = self.model.round
            super().interact(other)

    class Counting(SilenceModel):
        asked = 0

    model = Counting(agent_class=Logging, compiled=False, committed=1, rng=1)
    assert model.run(20)["expressing1"].iloc[[0, -1]].tolist() == [1, 1]
    assert model.asked == len(log) == 2 * 20 * 200
