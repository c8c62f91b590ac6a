import hashlib
from typing import Annotated

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import abm
from abm.files import sources
from abm.plugins import load_plugins


def test_a_row_replays_from_its_seed(sweep):
    fixed = {"n1": 30, "schedule": [{"at": 2, "until": 6, "beta": 2.0}]}
    runs = sweep("silence", {"cost": [0.1, 0.3]}, fixed=fixed, replicates=2, rounds=7)
    for row in runs.itertuples():
        last = abm.SilenceModel(cost=row.cost, **fixed, rng=row.seed).run(7).iloc[-1]
        assert last.to_dict() == {name: getattr(row, name) for name in last.index}


def test_seeds_differ_and_fit_a_spreadsheet(sweep):
    seeds = [sweep("silence", {"cost": [0, 1]}, replicates=20, seed=s)["seed"] for s in (1, 2)]
    assert len(np.unique(seeds)) == 80
    assert np.max(seeds) < 10**15


def test_the_seeds_of_stored_experiments_stay_the_same(sweep):
    stem = hashlib.sha256(b'[7, {"cost": 0.2, "network": "two_block"}]').digest()
    expected = int.from_bytes(hashlib.sha256(stem + bytes(8)).digest()[:16]) % 10**15
    assert sweep("silence", {"cost": [0.2]}, seed=7)["seed"][0] == expected


@pytest.mark.parametrize(
    "design",
    [
        {"grid": {"cost": [0.5, 0.0], "n1": [40, 30]}},
        {"fixed": {"n1": "30", "cost": -0.0, "beta": 10, "network": "two_block"}},
        {"rows": [{"cost": np.float32(0), "n1": 30.0}], "fixed": {"rounds_per_step": 2}},
    ],
)
def test_a_seed_depends_on_the_values_and_not_on_how_they_are_given(sweep, design):
    expected = sweep("silence", {"n1": [30], "cost": [0]}, replicates=2).iloc[-1]
    found = sweep(abm.SilenceModel, replicates=2, **design).iloc[-1]
    assert (found["seed"], found["q1"]) == (expected["seed"], expected["q1"])


def test_a_graph_is_known_by_its_contents(sweep):
    heavier = nx.path_graph(9)
    heavier.edges[0, 1]["weight"] = 2
    graphs = (nx.path_graph(9), nx.path_graph(9), heavier)
    same, again, other = (sweep("mistrust", fixed={"network": g})["seed"][0] for g in graphs)
    assert same == again != other


def test_a_file_is_read_once_and_its_groups_are_named(sweep, club, monkeypatch):
    reader, parameters = sources._file_reader()
    reads = []

    def counting(path, **options):
        reads.append(path)
        return reader(path, **options)

    monkeypatch.setattr(sources, "_file_reader", lambda: (counting, parameters))
    fixed = {"network": "edges.csv", "nodes": "nodes.csv", "group": "party"}
    runs = sweep("silence", {"cost": [0, 1]}, fixed=fixed, replicates=3, relative_to=club)
    assert len(reads) == 1
    assert runs.loc[5, ["network", "group1_label"]].tolist() == ["edges.csv", "left"]
    network = abm.load_network(club / "edges.csv", nodes=club / "nodes.csv", group="party")
    replay = abm.SilenceModel(network=network, cost=1, rng=runs["seed"][5]).run(5)
    assert replay["q1"].iloc[-1] == runs["q1"][5]


def test_second_networks_are_swept(sweep, club):
    layers = ["complete", {"network": "watts_strogatz", "k": 2}, "edges.csv"]
    fixed = {"network": "edges.csv"}
    runs = sweep("coupled", {"opinion_network": layers}, fixed=fixed, relative_to=club)
    assert runs["opinion_network"][1] == '{"network":"watts_strogatz","k":2}'
    for row, layer in zip(runs.itertuples(), [*layers[:2], club / "edges.csv"], strict=True):
        model = abm.CoupledModel(network=club / "edges.csv", opinion_network=layer, rng=row.seed)
        assert model.run(5)["opinion_sd"].iloc[-1] == row.opinion_sd


def test_reporters_add_measures_and_change_no_seed(sweep):
    reporters = {"top": lambda model: model.state["q"].max(), "cost": "beta"}
    runs = sweep("silence", {"cost": [0.2]}, fixed={"model_reporters": reporters})
    assert runs["seed"][0] == sweep("silence", {"cost": [0.2]})["seed"][0]
    assert runs["top"][0] > runs["q1"][0]
    assert (runs["cost"][0], runs["final_cost"][0]) == (0.2, 10)


def test_a_model_that_stops_itself_keeps_its_last_step(sweep):
    class Brief(abm.SilenceModel):
        def step(self):
            super().step()
            self.running = self.round < 3

    assert sweep(Brief, rounds=10)["round"][0] == 3


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"grid": {"gamma": [1, 500, 2]}}, "with gamma=500"),
        ({"fixed": {"network": nx.karate_club_graph()}}, 'group="club"'),
    ],
)
def test_faults_that_show_on_building_come_before_any_run(sweep, tmp_path, design, message):
    with pytest.raises(abm.InputError, match=message):
        sweep("silence", out=tmp_path / "out", **design)
    assert not (tmp_path / "out").exists()


class Kicked(abm.SilenceModel):
    def step(self):
        self.state["q"] -= 0.01
        super().step()


class MesaStyle(abm.SilenceModel):
    def step(self):
        self.state["q"] -= 0.01
        self.datacollector.collect(self)


@pytest.mark.parametrize("model", [Kicked, MesaStyle])
@pytest.mark.parametrize("fixed", [{}, {"rounds_per_step": 2}])
def test_an_own_step_gives_what_run_gives_with_any_series(sweep, tmp_path, model, fixed):
    runs = sweep(model, fixed=fixed, rounds=9, series=4, agents=True, out=tmp_path)
    direct = model(**fixed, rng=runs["seed"][0])
    assert direct.run(9)["q1"].iloc[-1] == runs["q1"][0]
    assert runs.equals(sweep(model, fixed=fixed, rounds=9))
    assert runs.filter(["rounds_per_step"]).iloc[0].to_dict() == fixed
    results = abm.load_results(tmp_path)
    assert results.agents["q"].tolist() == direct.state["q"].tolist()
    assert len(results.series) == 4  # rounds 0, 4, 8 and 9


def test_an_own_steps_length_is_part_of_the_experiment(sweep, tmp_path):
    sweep(Kicked, out=tmp_path)
    with pytest.raises(abm.InputError, match="rounds_per_step at its default, not 2"):
        sweep(Kicked, fixed={"rounds_per_step": 2}, out=tmp_path)


@pytest.mark.parametrize(("fixed", "calls"), [({}, 7), ({"rounds_per_step": 3}, 7)])
def test_a_reporter_that_keeps_count_sees_every_round(sweep, fixed, calls):
    def count(model):
        model.seen = {*getattr(model, "seen", ()), model.round}
        return len(model.seen)

    runs = sweep("silence", fixed={**fixed, "model_reporters": {"calls": count}}, rounds=6)
    assert runs["calls"][0] == calls


@pytest.mark.parametrize(
    "fixed",
    [
        {"rounds_per_step": "junk"},
        {"agent_class": "Nobody"},
        {"agent_class": 3},
        {"model_reporters": "gamma"},
    ],
)
def test_no_value_is_dropped_in_silence(sweep, fixed):
    with pytest.raises(abm.InputError, match=next(iter(fixed)).replace("_", ".")):
        sweep("silence", fixed=fixed)


def test_an_agent_class_is_found_in_a_plugin(sweep, tmp_path):
    (plugin := tmp_path / "loud.py").write_text(
        "import abm\nclass Loud(abm.QLearner):\n    def reward(self, *_): return 1.0\n"
    )
    load_plugins([plugin])
    runs = sweep("silence", {"agent_class": ["QLearner", "Loud"]}, fixed={"cost": 5})
    assert runs["agent_class"].tolist() == ["QLearner", "Loud"]
    assert runs["q1"][0] < 0 < runs["q1"][1]


@pytest.mark.parametrize("network", ["karate", nx.path_graph(5)])
def test_each_run_has_its_own_graph(sweep, network):
    class Marking(abm.MistrustModel):
        def setup(self):
            super().setup()
            node = self.graph.nodes[0]
            node["visits"] = self.visits = node.get("visits", 0) + 1

    fixed = {"network": network, "model_reporters": {"visits": "visits"}}
    assert sweep(Marking, fixed=fixed, replicates=3)["visits"].tolist() == [1, 1, 1]


def test_dataframes_give_the_network_and_are_known_by_their_contents(sweep):
    edges = pd.DataFrame({"who": list("abcd"), "first": list("bcda"), "second": list("cdab")})
    nodes = pd.DataFrame({"id": list("abcd"), "party": ["left", "left", "right", "right"]})
    given = {"nodes": nodes, "group": "party", "source": "who", "target": ["first", "second"]}
    runs = sweep("silence", {"network": edges}, fixed=given)
    assert runs.equals(sweep("silence", {"network": [edges.copy()]}, fixed=given))
    assert runs["seed"][0] != sweep("silence", {"network": edges[:3]}, fixed=given)["seed"][0]
    alone = abm.SilenceModel(network=edges, **given, rng=runs["seed"][0])
    assert alone.run(5)["q1"].iloc[-1] == runs["q1"][0]


def test_a_parameter_whose_name_ends_in_network_is_no_network(sweep):
    class Online(abm.VoterModel):
        social_network: Annotated[str, abm.Param("Where they talk.")] = "forum"

    reporters = {"model_reporters": {"where": "social_network"}}
    runs = sweep(Online, {"social_network": ["forum", "chat"]}, fixed=reporters)
    assert runs["where"].tolist() == ["forum", "chat"]
