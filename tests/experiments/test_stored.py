"""What a released version stored opens whole in this one. Never regenerate format_1/."""

import shutil
from pathlib import Path

import pandas as pd

import abm
from abm.cli import main

STORED = Path(__file__).with_name("format_1")


def test_a_folder_of_format_1_opens():
    results = abm.load_results(STORED / "folder")
    assert results.runs["cost"].tolist() == [0.1, 0.1, 0.2, 0.2]
    assert [len(table) for table in (results.summary, results.series, results.agents)] == [
        2,
        12,
        20,
    ]


def test_its_experiment_file_extends_it_and_keeps_its_runs(tmp_path, capsys):
    folder = shutil.copytree(STORED / "folder", tmp_path / "folder")
    options = ["--out", str(folder), "--replicates", "3", "--jobs", "1"]
    assert main(["sweep", str(STORED / "experiment.toml"), *options]) == 0
    assert "Made 2 runs and reused 4" in capsys.readouterr().out
    old, new = (pd.read_csv(f / "runs.csv", index_col="seed") for f in (STORED / "folder", folder))
    assert new.loc[old.index, "q1"].equals(old["q1"])
