"""Records, and `abm replay`."""

import hashlib
import json
import shutil
from importlib import metadata
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from mesa.examples import Schelling

import abm
from abm.cli import main
from abm.experiments import versions

EDGES = "source,target\na,b\nb,c\nc,d\nd,a\n"
RUN = "run deffuant network=edges.csv --rounds 5 --out run.csv --agents agents.csv.gz"
PLUGIN = "import abm\nclass Loud(abm.QLearner):\n    cost = -5\n"


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run a command in a folder with a network, check its status, and return what it printed."""
    (tmp_path / "study").mkdir()
    monkeypatch.chdir(tmp_path / "study")
    Path("edges.csv").write_text(EDGES, newline="")

    def command(words, status=0):
        assert main(words.split()) == status
        return "".join(capsys.readouterr())

    return command


def read(path):
    return json.loads(Path(path).read_text("utf-8"))


def test_a_record_has_the_seed_the_parameters_the_hashes_and_the_versions(command):
    printed = command(RUN)
    record = read("run.csv.record.json")
    assert f"seed {record['seed']}." in printed
    assert record["parameters"]["epsilon"] == abm.DeffuantModel().epsilon
    assert record["inputs"] == {"edges.csv": hashlib.sha256(EDGES.encode()).hexdigest()}
    assert record["outputs"]["run.csv"] == hashlib.sha256(Path("run.csv").read_bytes()).hexdigest()
    assert record["versions"]["mesa"] == metadata.version("mesa")


def test_a_run_replays_from_anywhere_after_its_folder_has_moved(command, monkeypatch, tmp_path):
    command(RUN)
    assert str(tmp_path) not in Path("run.csv.record.json").read_text()
    monkeypatch.chdir(tmp_path)
    shutil.move("study", "moved")
    assert "exactly as recorded" in command("replay moved/run.csv --out again")
    assert Path("again/run.csv").read_bytes() == Path("moved/run.csv").read_bytes()
    assert "exists" in command("replay moved/run.csv --out again", 2)


def test_a_changed_or_missing_input_is_named(command):
    command(RUN)
    Path("data").mkdir()
    Path("edges.csv").rename("data/edges.csv")
    assert "--inputs" in command("replay run.csv", 2)
    assert "exactly" in command("replay run.csv --inputs data")
    Path("edges.csv").write_text(EDGES + "d,e\n")
    assert "edges.csv has changed" in command("replay run.csv", 2)
    assert "came out differently: run.csv" in command("replay run.csv --anyway", 1)


def test_an_edited_table_and_another_version_are_pointed_out(command):
    command(RUN)
    record = read("run.csv.record.json")
    record["versions"]["numpy"] = "1.0"
    Path("run.csv.record.json").write_text(json.dumps(record))
    Path("run.csv").write_text("edited")
    printed = command("replay run.csv.record.json")
    assert "numpy was 1.0" in printed and "run.csv has been changed" in printed
    assert Path("run.csv").read_text() == "edited"


def test_a_record_runs_no_code_unasked(command):
    Path("mine.py").write_text(PLUGIN)
    command("run silence agent_class=Loud --rounds 2 --out run.csv --plugin mine.py")
    assert 'add --plugin "mine.py"' in command("replay run.csv", 2)
    assert "exactly" in command("replay run.csv --plugin mine.py")


def test_a_sweep_replays_also_after_it_was_extended(command):
    design = {"fixed": {"network": "edges.csv"}, "rounds": 3, "series": [1], "paired": True}
    for epsilons in ([0.1], {"start": 0.1, "stop": 0.3, "num": 3}):
        grid = {"epsilon": epsilons}
        abm.sweep(abm.DeffuantModel, grid, **design, seed=4, plot=False, jobs=1, out="out")
    assert (read("out/record.json")["seed"], *read("out/record.json")["inputs"]) == (4, "edges.csv")
    assert "exactly as recorded" in command("replay out --jobs 1")


@pytest.mark.parametrize("fixed", [{"network": nx.path_graph(3)}, {"n": 2, "mu": {0: 0.1, 1: 0.2}}])
def test_a_sweep_of_python_objects_says_that_it_needs_its_script(command, fixed):
    abm.sweep("deffuant", fixed=fixed, rounds=1, plot=False, jobs=1, out="out")
    assert "came from Python objects" in command("replay out", 2)


@pytest.mark.parametrize(
    "text",
    [
        'model = "silence"\ndata = "waves.csv"\neffective_draws = 100\nseed = 3\n'
        "[ranges]\ninitial_q = [-0.3, 0.3]",
        'trials = "trials.csv"\nscale = [0, 100]\nrules = ["constant"]',
    ],
)
@pytest.mark.slow
def test_a_fit_replays_without_its_file(command, text):
    Path("waves.csv").write_text("round,q1,q1_se\n0,0.1,0.05\n")
    rows = (f"20,{heard},{10 + heard / 2 + heard % 2}\n" for heard in range(30, 90, 5))
    Path("trials.csv").write_text("before,heard,after\n" + "".join(rows))
    Path("fit.toml").write_text(text)
    command("fit fit.toml --out fit" + " --jobs 1" * ("model" in text))
    Path("fit.toml").unlink()
    assert "exactly as recorded: summary.csv" in command("replay fit --jobs 1")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"record_format": 99}, "newer opinion-abm"),
        ({"kind": "walk"}, "damaged"),
        ({"inputs": []}, "damaged"),
        ({"arguments": {}}, "damaged"),
    ],
)
def test_a_damaged_record_is_refused(command, change, message):
    command(RUN)
    Path("bad.json").write_text(json.dumps(read("run.csv.record.json") | change))
    assert message in command("replay bad.json", 2)


def test_an_install_from_git_gives_its_commit(tmp_path, monkeypatch):
    (info := tmp_path / "opinion_abm-9.dist-info").mkdir()
    (info / "METADATA").write_text("Name: opinion-abm\nVersion: 9\n")
    (info / "direct_url.json").write_text('{"vcs_info": {"vcs": "git", "commit_id": "abc123"}}')
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(versions, "PACKAGE", tmp_path / "abm")
    assert versions.versions.__wrapped__()["commit"] == "abc123"


def test_a_run_replays_after_the_folder_that_it_was_started_in_has_gone(command, monkeypatch):
    study = Path.cwd()
    Path("scratch").mkdir()
    monkeypatch.chdir("scratch")
    assert main(["run", "voter", f"network={study / 'edges.csv'}", "--out", "../run.csv"]) == 0
    monkeypatch.chdir(study)
    Path("scratch").rmdir()
    assert "exactly as recorded" in command("replay run.csv")


def test_a_damaged_compressed_table_is_pointed_out(command):
    command(RUN)
    table = Path("agents.csv.gz")
    table.write_bytes(table.read_bytes()[:10] + b"\xff" * 20)  # a sound header, and then nonsense
    assert "agents.csv.gz has been changed" in command("replay run.csv")


def test_a_row_of_a_mesa_models_sweep_is_run_and_replayed_by_its_name(command):
    design = {"grid": {"homophily": [0.7]}, "fixed": {"width": 6}, "rounds": 3, "plot": False}
    runs = abm.sweep(Schelling, **design, series=True, jobs=1, out="out")
    assert "exactly as recorded" in command("replay out --jobs 1")
    words = f"run Schelling homophily=0.7 width=6 --rounds 3 --seed {runs['seed'][0]}"
    assert f"happy = {runs['happy'][0]}," in command(f"{words} --out run.csv --agents agents.csv")
    assert pd.read_csv("run.csv")["happy"].tolist() == runs.series["happy"].tolist()
    assert len(pd.read_csv("agents.csv")) == runs["population"][0]
    assert "exactly as recorded" in command("replay run.csv")
    assert "homophily=0.4" in command("run Schelling --help")
    assert "--movie is for models built on" in command("run Schelling --movie film.gif", 2)
    assert 'did you mean "Schelling"' in command("run Scheling", 2)
    assert "Schelling failed: ValueError" in command("run Schelling width=0", 2)
