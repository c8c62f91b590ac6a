import hashlib
import json

import pandas as pd
import pytest

import abm
from abm.experiments import export


@pytest.mark.parametrize("parquet", [False, True])
def test_everything_reads_back_exactly(sweep, tmp_path, club, monkeypatch, parquet):
    monkeypatch.setattr(export, "_BLOCK_ROWS", 5)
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
    assert (manifest["format_version"], manifest["status"]) == (1, "complete")
    assert manifest["design"]["grid"] == {"trust": [0.5]}
    assert manifest["versions"]["pandas"] == pd.__version__
    expected = hashlib.sha256((club / "edges.csv").read_bytes()).hexdigest()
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
        ('{"format_version": 2}', "newer"),
    ],
)
def test_other_folders_are_refused(tmp_path, text, message):
    if text:
        (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(abm.InputError, match=message):
        abm.load_results(tmp_path)
