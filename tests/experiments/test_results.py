import hashlib
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import abm
from abm.experiments.storage import table_files, tables
from abm.support.names import renamed_clashes


@pytest.mark.parametrize("parquet", [False, True])
def test_everything_reads_back_exactly(sweep, tmp_path, club, monkeypatch, parquet):
    for module in (tables, table_files):
        monkeypatch.setattr(module, "BLOCK_ROWS", 5)
    out, grid = tmp_path / "out", {"network": ["edges.csv", "karate"]}
    kept = {"series": 2, "agents": True, "parquet": parquet}
    runs = sweep("mistrust", grid, replicates=2, out=out, relative_to=club, **kept)
    results = abm.load_results(out)
    pd.testing.assert_frame_equal(results.runs, runs, check_exact=True)
    assert (out / "agents.parquet").exists() == parquet != (out / "agents.csv").exists()

    model = abm.MistrustModel(network=club / "edges.csv", rounds_per_step=2, rng=runs["seed"][1])
    history = model.run(5)
    series = results.series.query("run == 1").reset_index()
    assert series["round"].tolist() == [0, 2, 4, 5]
    pd.testing.assert_frame_equal(series[history.columns], history, check_exact=True)
    agents = results.agents.query("run == 1").set_index("node")
    assert set(agents.index) == {"007", "NA", "=c", "d"}
    assert agents["opinion"].to_dict() == model.agent_frame()["opinion"].to_dict()
    assert len(results.agents) == 2 * (4 + 34)
    assert results.sensitivity is None


def test_labels_stay_text_in_a_spreadsheet(sweep, tmp_path, club):
    sweep("mistrust", fixed={"network": club / "edges.csv"}, agents=True, out=tmp_path / "out")
    assert ",'=c," in (tmp_path / "out" / "agents.csv").read_text()


def test_the_manifest_records_the_design_the_versions_and_the_files(sweep, tmp_path, club):
    fixed = {"network": "edges.csv"}
    sweep("mistrust", {"trust": [0.5]}, fixed=fixed, relative_to=club, out=tmp_path / "out")
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_text())
    assert (manifest["format_version"], manifest["status"]) == (2, "complete")
    assert manifest["design"]["grid"] == {"trust": [0.5]}
    assert manifest["versions"]["pandas"] == pd.__version__
    expected = hashlib.sha256((club / "edges.csv").read_bytes()).hexdigest()
    assert manifest["networks"] == {"edges.csv": abm.load_network(club / "edges.csv").summary}
    assert manifest["network_hashes"] == {"edges.csv": expected}


def test_groups_of_different_numbers_share_a_table(sweep, tmp_path):
    runs = sweep(
        "silence", {"blocks": [2, 3]}, fixed={"network": "k_block"}, series=True, out=tmp_path
    )
    assert runs["q3"].isna().tolist() == [True, False]
    assert abm.load_results(tmp_path).series["q3"].count() == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "no manifest"),
        ("{", "damaged"),
        ("[]", "damaged"),
        ('{"format_version": 3}', "newer"),
    ],
)
def test_other_folders_are_refused(tmp_path, text, message):
    if text:
        (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(abm.InputError, match=message):
        abm.load_results(tmp_path)


@pytest.mark.parametrize(
    "fixed", [{}, {"rounds_per_step": 2}, {"model_reporters": {"one": lambda _: 1}}]
)
def test_series_at_listed_rounds_are_those_rows_of_the_history(sweep, fixed):
    runs = sweep("silence", {"cost": [0.2]}, fixed=fixed, rounds=45, series=[41, 3, 10])
    history = abm.SilenceModel(cost=0.2, rng=runs["seed"][0]).run(45).set_index("round")
    assert runs.series["round"].tolist() == [3, 10, 41]
    assert runs.series["q1"].tolist() == history["q1"][[3, 10, 41]].tolist()
    assert runs["q1"][0] == history["q1"][45]


def test_a_listed_round_may_lie_within_a_step(sweep):
    class Kicked(abm.SilenceModel):
        def step(self):
            self.state["q"] -= 0.01
            super().step()

    runs = sweep(Kicked, fixed={"rounds_per_step": 2}, series=[2, 3])
    history = Kicked(rng=runs["seed"][0]).run(3)
    assert runs.series["q1"].tolist() == history["q1"][2:].tolist()


def test_series_and_agents_need_no_folder(sweep, tmp_path):
    design = {"grid": {"cost": [0, 1]}, "replicates": 2, "series": 2, "agents": True}
    in_memory, saved = sweep("silence", **design), sweep("silence", out=tmp_path, **design)
    results = abm.load_results(tmp_path)
    for runs in (in_memory, saved, results.runs, pickle.loads(pickle.dumps(in_memory))):
        pd.testing.assert_frame_equal(runs.series, results.series, check_exact=True)
        pd.testing.assert_frame_equal(runs.agents, results.agents, check_exact=True)
    assert len(pd.concat([in_memory, saved]).query("cost == 1")) == 4
    assert sweep("silence", series=2).agents is None


@pytest.mark.parametrize("parquet", [False, True])
def test_a_reporters_arrays_come_back_whole(sweep, tmp_path, parquet):
    reporters = {
        "array": lambda model: model.state["q"].copy(),
        "column": lambda model: model.agent_frame()["q"],
        "matrix": lambda model: np.array([[np.nan, 1], [np.inf, model.round]]),
        "ragged": lambda model: [[1], [2, 3]],
        "counts": lambda model: {np.int64(1): np.arange(2)},
    }
    fixed = {"n1": 1500, "model_reporters": reporters}
    runs = sweep("silence", fixed=fixed, rounds=2, series=True, parquet=parquet, out=tmp_path)
    model = abm.SilenceModel(n1=1500, rng=runs["seed"][0])
    model.run(2)
    results = abm.load_results(tmp_path)
    for table in (runs, results.runs, results.series):
        last = table.iloc[-1]
        for name in ("array", "column"):
            np.testing.assert_array_equal(last[name], model.state["q"], strict=True)
        np.testing.assert_array_equal(last["matrix"], [[np.nan, 1], [np.inf, 2]])
        assert (list(last["ragged"]), last["counts"]) == ([[1], [2, 3]], {"1": [0, 1]})
    assert not results.series["array"][0].any()
    pd.testing.assert_frame_equal(abm.experiments.summarise(runs), results.summary)


def test_an_array_of_several_megabytes_reads_back(sweep, tmp_path):
    values = np.random.default_rng(1).random(150_000)
    sweep("silence", fixed={"model_reporters": {"big": lambda _: values}}, rounds=0, out=tmp_path)
    assert (abm.load_results(tmp_path).runs["big"][0] == values).all()


def test_runs_are_not_given_a_later_sweeps_series(sweep, tmp_path):
    earlier = sweep("silence", series=2, out=tmp_path)
    sweep("silence", series=2, replicates=2, out=tmp_path)
    with pytest.raises(abm.InputError, match="a later sweep has changed"):
        len(earlier.series)


def test_a_mistyped_table_or_column_is_refused(sweep, tmp_path):
    sweep("voter", fixed={"n": 5}, out=tmp_path)
    results = abm.load_results(tmp_path)
    with pytest.raises(abm.InputError, match="must be one of runs, summary, series"):
        results.read("serie")
    with pytest.raises(abm.InputError, match='has no column "shar"; did you mean "share"'):
        results.read("runs", ["shar"])


def test_two_renamed_columns_stay_apart():
    names = ["x", "final_x"]
    assert renamed_clashes("final_", names, names) == ["final_final_x", "final_final_final_x"]
