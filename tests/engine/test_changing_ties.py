"""Activity, feeds, unfollowing and replayed contacts."""

import copy
import gzip
import math
import pickle

import mesa
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import abm
from abm import DeffuantModel, InputError, SilenceModel, VoterModel, theory
from abm.networks import SparseNetwork

GRAPH = nx.gnm_random_graph(60, 110, seed=1)  # with isolated nodes


def weighted(graph):
    graph = graph.copy()
    nx.set_edge_attributes(graph, {edge: 1 + k % 7 for k, edge in enumerate(graph.edges)}, "weight")
    return graph


def random_network(nodes, edges, seed):
    rng, pairs = np.random.default_rng(seed), np.array(np.triu_indices(nodes, 1))
    ends = pairs[:, rng.choice(pairs.shape[1], edges, replace=False)]
    groups = pd.DataFrame({"group": np.arange(nodes) >= 60})
    return SparseNetwork.from_edges(groups.index, *ends, directed=False, attributes=groups)


@pytest.mark.parametrize("number", range(12))
def test_ensembles_match_the_reference(reference, number):
    case, runs, rows = reference("changing_ties")[number], 100, []
    settings = {"rounds_per_step": case["rounds"], **case["settings"]}
    if case["model"] == "silence":
        settings["activity"] = [case["activity1"], 1]
    for seed in range(runs):
        network = random_network(case["nodes"], case["edges"], seed)
        model = abm.models.model_named(case["model"])(network=network, rng=seed, **settings)
        model.advance(case["rounds"])
        rows.append(model.measures())
    for name, expected in case["results"].items():
        values = [row[name] for row in rows]
        error = expected["sd"] * math.sqrt(1 / runs + 1 / case["runs"])
        assert np.mean(values) == pytest.approx(expected["mean"], abs=4 * error), name
        assert np.std(values) == pytest.approx(expected["sd"], rel=0.4), name


CASES = [
    (SilenceModel, {"group": "random", "unfollow": 0.5, "feed": 3, "activity": "degree"}, GRAPH),
    (abm.MistrustModel, {"unfollow": "uniform(0, 1)", "follow": "like_minded"}, GRAPH),
    (abm.CoupledModel, {"unfollow": 0.5, "follow": "friend_of_friend"}, weighted(GRAPH)),
    (DeffuantModel, {"unfollow": 1, "feed": "integers(1, 4)"}, weighted(GRAPH.to_directed())),
    (
        VoterModel,
        {
            "whim": 0.1,
            "schedule": [{"at": 3, "unfollow": 1}, {"at": 5, "feed": 2, "activity": "degree"}],
        },
        weighted(GRAPH),
    ),
]


@pytest.mark.parametrize(("model_class", "settings", "graph"), CASES)
def test_one_seed_gives_one_run_and_ties_are_conserved(model_class, settings, graph):
    shared = SparseNetwork.from_graph(graph)
    before = shared.matrix.copy()
    first = model_class(network=shared, rng=1, compiled=True, **settings)
    history = first.run(150)  # past the end of the first block of draws
    python = model_class(network=shared, rng=1, compiled=False, rounds_per_step=50, **settings)
    pickled = model_class(network=shared, rng=1, rounds_per_step=7, **settings)
    pickled.advance(40)
    for other in (python, pickle.loads(pickle.dumps(pickled)), copy.deepcopy(pickled)):
        assert other.run(150 - other.round).iloc[-1].tolist() == history.iloc[-1].tolist()
        assert other.state.tobytes() == first.state.tobytes()
        assert nx.utils.graphs_equal(other.graph, first.graph)

    now, matrix = first.graph, first.present_network.matrix
    assert set(now.edges) != set(graph.edges)
    assert matrix.has_canonical_format
    assert not matrix.diagonal().any()
    assert sorted(matrix.data) == sorted(before.data)
    if graph.is_directed():
        assert dict(now.out_degree) == dict(graph.out_degree)
    else:
        assert (matrix != matrix.T).nnz == 0
    assert (shared.matrix != before).nnz == 0
    agents = first.agents
    gaps = [agents[u].distance(agents[v]) for u, v in now.edges]
    assert history["tie_gap"].iloc[-1] == pytest.approx(np.mean(gaps))


def test_gamma_follows_the_ties_and_a_late_unfollow_adds_its_column():
    model = SilenceModel(network="stochastic_block", cost=-1, rng=1)
    before = model.gamma
    model.advance(2)
    model.unfollow = 0.5
    assert model.run(20)["tie_gap"].isna().tolist() == [True] * 3 + [False] * 20
    assert model.gamma == SilenceModel(network=model.graph).gamma > 1.3 * before
    assert set(model.grid.G.edges) == set(model.graph.edges)


class Counter(abm.PairAgent):
    turns, picked = abm.State(), abm.State()

    def interact(self, other):
        self.turns += 1
        other.picked += 1


class Counting(abm.PairModel):
    agent_class = Counter


def test_turns_follow_activity_and_partners_the_weights_of_movable_ties():
    class Movable(Counter):
        moves_ties = True

    graph = weighted(nx.gnm_random_graph(20, 60, seed=2))
    model = Counting(network=graph, agent_class=Movable, activity="degree", rng=1)
    model.advance(5000)
    degree = np.array([weight for _, weight in graph.degree(weight="weight")])
    for counts in (model.state["turns"], model.state["picked"]):
        assert stats.chisquare(counts, degree * 1e5 / degree.sum()).pvalue > 1e-3
    model.agents[0].activity = 0
    turns = model.state["turns"][0]
    model.advance(100)
    assert model.state["turns"][0] == turns


def test_the_theory_of_two_blocks_follows_a_feed():
    model = SilenceModel(gamma=0.3, delta=0.5, feed=3, alpha=1e-4, initial_q1=0.2, rng=1)
    setting = theory.setting_of(model)
    assert (setting["gamma"], setting["delta"]) == pytest.approx((1.3**3 - 1, 1.5**3 - 1))
    expected = theory.trajectory(0.2, 0, [2], **setting).iloc[-1][["q1", "q2"]].tolist()
    by_agent = theory.agent_mean_field(model, 20_000).groupby("group")["q"].mean()
    assert by_agent.tolist() == pytest.approx(expected, abs=1e-4)
    model.advance(20_000)
    assert theory.position_of(model) == pytest.approx(expected, abs=0.004)


def test_the_mean_field_follows_activity():
    model = SilenceModel(network="karate", activity="degree", alpha=1e-4, feed=2, rng=1)
    predicted = theory.agent_mean_field(model, 10_000)
    model.advance(10_000)
    np.testing.assert_allclose(predicted["q"], model.state["q"], atol=0.02)


def test_each_way_to_follow_finds_whom_it_says():
    def moved(follow):
        model = DeffuantModel(network="lattice", n=900, unfollow=1, follow=follow, rng=1)
        agents, graph = model.agents, model.graph
        found = [(agent, agent.choose_to_follow()) for agent in agents]
        steps = [nx.shortest_path_length(graph, a.node, b.node) for a, b in found]
        return np.array(steps), np.mean([a.distance(b) for a, b in found])

    steps, gap = moved("random")
    assert (steps.min(), steps.mean(), gap) == pytest.approx((2, 15, 1 / 3), rel=0.08)
    assert set(moved("friend_of_friend")[0]) == {2}
    assert moved("like_minded")[1] == pytest.approx(1 / 41, rel=0.15)  # the closest of twenty


def test_with_no_stranger_left_the_tie_stays():
    model = VoterModel(network=nx.complete_graph(5), unfollow=1, rng=2)
    assert model.run(100)["share"].iloc[-1] in (0, 1)
    assert model.graph.number_of_edges() == 10


@pytest.mark.parametrize("compiled", [True, False])
def test_a_user_loops_over_neighbours_and_moves_a_tie(compiled):
    class Snob(abm.DeffuantAgent):
        moves_ties = True

        def step(self):
            for other in self.neighbours:
                if self.distance(other) > 0.3:
                    self.move_tie(other, self.random_stranger())
                    break

    class Clumsy(Snob):
        def step(self):
            self.move_tie(self.neighbours[0], self.neighbours[-1])

    model = DeffuantModel(network=GRAPH, agent_class=Snob, compiled=compiled, rng=1)
    model.advance(100)
    opinions = model.state["opinion"]
    assert max(abs(opinions[u] - opinions[v]) for u, v in model.graph.edges) <= 0.3
    with pytest.raises(InputError, match="can only be moved from a neighbour"):
        DeffuantModel(network="lattice", agent_class=Clumsy, compiled=compiled).run(1)


@pytest.mark.filterwarnings("ignore::abm.NotCompiledWarning")
def test_what_cannot_be_honoured_is_refused():
    class Deaf(abm.DeffuantAgent):
        def interact(self, other):
            pass

    class Undeclared(abm.DeffuantAgent):
        def interact(self, other):
            self.move_tie(other, self.random_stranger())

    class Restless(abm.DeffuantAgent):
        def interact(self, other):
            self.activity = 2

    lattice = {"network": "lattice"}
    for model_class, settings, message in (
        (SilenceModel, {"unfollow": 0.1}, "stochastic_block"),
        (SilenceModel, {"schedule": {"at": 99, "unfollow": 0.1}}, "stochastic_block"),
        (SilenceModel, {"follow": "like_minded"}, "no effect without unfollow"),
        (SilenceModel, {"activity": 0}, "nobody could take a turn"),
        (SilenceModel, {"replay": False}, "timed contacts"),
        (Counting, {"feed": 2}, "give Counter a `distance`"),
        (abm.HegselmannKrauseModel, {"feed": 2}, "all update at once"),
        (DeffuantModel, {**lattice, "agent_class": Deaf, "unfollow": 1}, "never calls `unfollows`"),
        (DeffuantModel, {**lattice, "agent_class": Undeclared}, "must say `moves_ties = True`"),
        (DeffuantModel, {"agent_class": Restless}, "cannot set activity in a turn"),
    ):
        with pytest.raises(InputError, match=message):
            model_class(**settings).run(1)


def test_batch_run_takes_them():
    parameters = {"network": "erdos_renyi", "unfollow": [0, 1], "feed": 2, "rounds": 50}
    rows = mesa.batch_run(DeffuantModel, parameters, display_progress=False)
    assert rows[0]["tie_gap"] > rows[1]["tie_gap"]


# Contacts.


def plain_loop(model, contacts, rounds):
    opinion = dict(zip(model.network.labels, model.state["opinion"].tolist(), strict=True))
    for turn in range(rounds * len(opinion)):
        time, a, b = contacts[turn % len(contacts)]
        if abs(gap := opinion[b] - opinion[a]) < 0.2:
            opinion[a], opinion[b] = opinion[a] + 0.5 * gap, opinion[b] - 0.5 * gap
    return list(opinion.values()), time


@pytest.mark.parametrize("compiled", [True, False])
def test_a_replay_is_a_plain_loop_over_the_contacts_in_time_order(compiled):
    rng = np.random.default_rng(1)
    rows = [
        (int(rng.integers(999)), *rng.choice(40, 2, replace=False).tolist()) for _ in range(333)
    ]
    table = pd.DataFrame(rows, columns=["when", "source", "target"])
    model = DeffuantModel(network=table, time="when", compiled=compiled, rng=1)
    opinions, time = plain_loop(model, sorted(rows, key=lambda row: row[0]), 10)
    assert model.run(10)["time"].iloc[[0, -1]].tolist() == [min(rows)[0], time]
    assert model.state["opinion"].tolist() == opinions
    assert "time" not in DeffuantModel(network=table, time="when", replay=False).history
    with pytest.raises(InputError, match="give replay=false"):
        DeffuantModel(network=table, time="when", feed=2)


def test_either_end_of_a_contact_may_take_the_turn_unless_it_is_an_arc():
    table = pd.DataFrame({"source": ["a"], "target": ["b"], "t": [5]})
    for directed, expected in ((True, 2000), (False, 1000)):
        model = Counting(network=table, time="t", directed=directed, rng=1)
        model.advance(1000)
        assert model.state["turns"][0] == pytest.approx(expected, abs=90 * (not directed))


def test_the_hospital_contacts(shared):
    path = shared / "networks" / "hospital_contacts.dat.gz"
    with gzip.open(path, "rt") as lines:
        contacts = [tuple(map(int, line.split()[:3])) for line in lines]
    columns = {"network": path, "source": 2, "target": 3, "time": 1, "group": [4, 5], "rng": 1}
    met = []

    class Recording(DeffuantModel.agent_class):
        def interact(self, other):
            met.append(sorted([labels[self.index], labels[other.index]]))

    model = DeffuantModel(**columns)
    labels = model.network.labels.tolist()
    DeffuantModel(**columns, agent_class=Recording, compiled=False).advance(432)
    # Within a moment the order is drawn, but each moment has the file's contacts.
    replayed = [(time, *pair) for (time, *_), pair in zip(contacts, met, strict=False)]
    whole_moments = [(time, *sorted(pair)) for time, *pair in contacts if time < replayed[-1][0]]
    assert sorted(replayed[: len(whole_moments)]) == sorted(whole_moments)
    opinions, time = plain_loop(model, replayed, 432)
    assert model.run(432)["time"].iloc[-1] == time
    assert model.state["opinion"].tolist() == opinions
    assert SilenceModel(**columns).groups.labels == ("ADM", "MED", "NUR", "PAT")
