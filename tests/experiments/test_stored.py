"""What a released version stored opens whole in this one. Never regenerate format_*/."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from scipy.special import stdtrit

import abm
from abm.cli import main
from abm.plots.axis_labels import Labels

STORED = Path(__file__).with_name("format_1")


def test_a_folder_of_format_1_opens():
    results = abm.load_results(STORED / "folder")
    assert results.runs["cost"].tolist() == [0.1, 0.1, 0.2, 0.2]
    assert [len(table) for table in (results.summary, results.series, results.agents)] == [
        2,
        12,
        20,
    ]


def test_its_measures_have_words_and_kinds_although_it_stored_none():
    labels = Labels.of_table(abm.load_results(STORED / "folder").summary)
    assert labels.measure("expressing1") == "Share who speak: group 1"
    assert (labels.kind("voice_share1"), labels.kind("q1")) == ("share", "number")


def test_its_experiment_file_extends_it_and_keeps_its_runs(tmp_path, capsys):
    folder = shutil.copytree(STORED / "folder", tmp_path / "folder")
    options = ["--out", str(folder), "--replicates", "3", "--jobs", "1"]
    assert main(["sweep", str(STORED / "experiment.toml"), *options]) == 0
    assert "Made 2 runs and reused 4" in capsys.readouterr().out
    old, new = (pd.read_csv(f / "runs.csv", index_col="seed") for f in (STORED / "folder", folder))
    assert new.loc[old.index, "q1"].equals(old["q1"])
    assert abm.load_results(folder / "earlier" / "1").runs.equals(
        abm.load_results(STORED / "folder").runs
    )


def test_one_run_that_this_release_computes_differently_is_found(tmp_path, sweep):
    folder = shutil.copytree(STORED / "folder", tmp_path / "folder")
    with closing(sqlite3.connect(folder / "runs.sqlite")) as connection, connection:
        connection.execute("""UPDATE runs SET measures = replace(measures, '"ss"', '"se"')""")
    design = abm.experiments.read_experiment(STORED / "experiment.toml") | {"replicates": 3}
    with pytest.warns(UserWarning, match=r"1 of the saved runs came out differently.*earlier.1"):
        assert sweep(**design, out=folder).equals(sweep(**design))


def test_a_column_added_to_a_format_1_table_is_not_destroyed(tmp_path, sweep, snapshot):
    folder = shutil.copytree(STORED / "folder", tmp_path / "folder")
    pd.read_csv(folder / "runs.csv").assign(note=1).to_csv(folder / "runs.csv", index=False)
    before = snapshot(folder)
    with pytest.raises(abm.InputError, match=r"runs\.csv has been changed"):
        sweep(**abm.experiments.read_experiment(STORED / "experiment.toml"), out=folder)
    assert snapshot(folder) == before


def test_a_plugins_runs_are_reused_only_where_the_results_are_the_same(tmp_path, capsys):
    """Agents with nobody to pick did not learn in the release that wrote this folder."""
    stored = STORED.with_name("format_1_own_code")
    folder = shutil.copytree(stored / "folder", tmp_path / "folder")
    command = ["sweep", str(stored / "experiment.toml"), "--plugin", str(stored / "plugin.py")]
    assert main([*command, "--out", str(folder), "--jobs", "1"]) == 0
    said = capsys.readouterr()
    assert "Made 2 runs and reused 2" in said.out
    assert "2 runs of an earlier release were not reused" in said.err
    assert main([*command, "--out", str(tmp_path / "fresh"), "--jobs", "1"]) == 0
    for now, expected in ((folder, tmp_path / "fresh"), (folder / "earlier/1", stored / "folder")):
        assert (now / "runs.csv").read_bytes() == (expected / "runs.csv").read_bytes()


def test_a_folder_of_format_2_opens_and_extends_with_its_seeds_and_keys(tmp_path, capsys):
    study = shutil.copytree(STORED.with_name("format_2"), tmp_path / "study")
    old = abm.load_results(STORED.with_name("format_2") / "folder")
    assert [len(t) for t in (old.runs, old.summary, old.series, old.agents)] == [8, 4, 16, 48]
    options = ["--plugin", str(study / "plugin.py"), "--jobs", "1"]
    status = main(["replay", str(study / "folder"), *options])
    if stdtrit(1, 0.975) == 12.706204736174694:  # as in the SciPy that made the stored intervals
        assert status == 0
    else:  # in SciPy 1.15 its eleventh digit is wrong
        assert "came out differently: summary.csv.\n" in capsys.readouterr().out
    command = ["sweep", str(study / "experiment.toml"), "--out", str(study / "folder")]
    assert main([*command, "--replicates", "3", *options]) == 0
    assert "Made 4 runs and reused 8" in capsys.readouterr().out
    new = abm.load_results(study / "folder").runs.query("replicate < 2").reset_index(drop=True)
    assert new.drop(columns="run").equals(old.runs.drop(columns="run"))
