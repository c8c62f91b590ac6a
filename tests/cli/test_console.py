"""No label can cost a result, or send a control code to the terminal."""

import io
import sys
from pathlib import Path

import pandas as pd
import pytest

from abm.cli import main

NETWORK = "network=edges.csv nodes=nodes.csv group=party"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_text("source,target\na,b\nb,c\nc,d\n")
    nodes = "id,party\na,Rząd\nb,Rząd\nc,x\x1b[2J\x9b\nd,x\x1b[2J\x9b\n"
    Path("nodes.csv").write_text(nodes, "utf-8")
    fixed = '[fixed]\nnetwork = "edges.csv"\nnodes = "nodes.csv"\ngroup = "party"'
    Path("sweep.toml").write_text(f'model = "silence"\nrounds = 1\nplot = false\n{fixed}')


@pytest.mark.parametrize(
    "words",
    [
        f"run silence {NETWORK} --rounds 1",
        f"analyze silence {NETWORK} --details",
        "network edges.csv nodes=nodes.csv group=party",
        "sweep sweep.toml --out out --jobs 1",
    ],
)
def test_labels_are_spelt_out_on_a_cp1252_console(words, monkeypatch):
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(words.split()) == 0
    console.seek(0)
    shown = console.read()
    assert r"Rz\u0105d" in shown and r"x\x1b[2J\x9b" in shown
    assert all(line.isprintable() for line in shown.splitlines())


def test_files_are_saved_although_nothing_can_be_printed(monkeypatch):
    class Gone(io.StringIO):
        def write(self, text):
            raise BrokenPipeError

    monkeypatch.setattr(sys, "stdout", Gone())
    assert main(f"run silence {NETWORK} --rounds 1 --agents a.csv --attributes".split()) == 1
    agents = pd.read_csv("a.csv", index_col="node")
    assert agents.loc["b", ["party", "degree"]].tolist() == ["Rząd", 2]


def test_a_picture_that_fails_costs_no_table(monkeypatch, capsys):
    def fail(_):
        raise MemoryError

    monkeypatch.setattr("abm.plots.time_series.plot_measures", fail)
    assert main(["run", "voter", "--rounds", "3", "--out", "run.csv", "--plot", "run.pdf"]) == 2
    assert "Before that, it saved run.csv" in capsys.readouterr().err
    assert len(pd.read_csv("run.csv")) == 4
