import csv
from pathlib import Path

import pandas as pd
import pytest

from abm.cli import main
from abm.experiments import Experiment, read_experiment
from abm.experiments.running.pools import ThisProcess
from abm.experiments.trial_runs import try_settings
from abm.networks.registry import NETWORKS

READY = sorted((Path(__file__).parents[2] / "batch_runs").glob("*.toml"))
EXPERIMENT = """
model = "silence"
rounds = 20
replicates = 2
plot = false
[fixed]
network = "edges.csv"
nodes = "nodes.csv"
group = "party"
[[fixed.schedule]]
at = 5
beta = 2
[grid]
cost = { start = 0.1, stop = 0.3, num = 3 }
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\nc,d\nd,a\n")
    (tmp_path / "nodes.csv").write_text("id,party\na,left\nb,left\nc,right\nd,right\n")
    (tmp_path / "experiment.toml").write_text(EXPERIMENT)
    return tmp_path / "experiment.toml"


def sweep(file, *options):
    return main(["sweep", str(file), "--out", str(file.parent / "out"), "--jobs", "1", *options])


def test_a_file_runs_from_any_folder_and_its_rows_replay(file, capsys, monkeypatch):
    assert sweep(file) == 0
    assert 'group 1 is "left"' in capsys.readouterr().out
    monkeypatch.chdir(file.parent)
    *_, row = csv.DictReader(Path("out/runs.csv").read_text().splitlines())
    settings = [f"{name}={row[name]}" for name in ("network", "nodes", "group", "cost", "schedule")]
    options = ["--rounds", row["round"], "--seed", row["seed"], "--out", "again.csv"]
    assert main(["run", "silence", *settings, *options]) == 0
    assert pd.read_csv("again.csv", dtype=str)["q1"].iloc[-1] == row["q1"]


def test_more_replicates_reuse_runs_and_the_plot_is_drawn(file, capsys):
    sweep(file)
    file.write_text(EXPERIMENT.replace("plot = false", ""))
    assert sweep(file, "--replicates", "3", "--parquet") == 0
    assert "Made 3 runs and reused 6" in capsys.readouterr().out
    assert len(pd.read_parquet(file.parent / "out" / "runs.parquet")) == 9
    assert (file.parent / "out" / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_dry_run_estimates_and_writes_nothing(file, capsys):
    assert sweep(file, "--dry-run") == 0
    output = capsys.readouterr().out
    assert all(part in output for part in ("6 runs", "Estimated time", "Estimated disk"))
    assert not (file.parent / "out").exists()


def test_failed_runs_give_status_1(file, capsys, request):
    request.addfinalizer(lambda: NETWORKS.pop("brittle"))
    plugin = file.with_name("brittle.py")
    plugin.write_text("import abm\n@abm.register_network\ndef brittle():\n    return 1 / 0\n")
    file.write_text('model = "mistrust"\nrounds = 1\n[fixed]\nnetwork = "brittle"\n')
    assert sweep(file, "--plugin", str(plugin)) == 1
    assert "run 0: ZeroDivisionError" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("replicates", "replicate", 'did you mean "replicates"'),
        ('"silence"', "silence", "line 2"),
        ('model = "silence"', "", "names no model"),
        ("rounds = 20", "", "how long each run is"),
        ("rounds = 20", "format_version = 2", "newer"),
        ("[grid]", "[grid]\nreplicates = 4", "above the first table"),
        ('"edges.csv"', r'"C:\Users\edges.csv"', r'line 7: "C:\Users\edges.csv": between double'),
        ('"edges.csv"', r'"data\new.csv"', r'"data\new.csv": between double quotes, a backslash'),
        ("[grid]", "[grid]\npaired = true", "above the first table"),
        ("plot = false", "plot = 3", "plot must be"),
        ('"party"', '"parti"', 'did you mean "party"'),
    ],
)
def test_a_bad_file_gets_its_cause(file, capsys, old, new, message):
    file.write_text(EXPERIMENT.replace(old, new))
    assert sweep(file) == 2
    assert message in capsys.readouterr().err
    assert not (file.parent / "out").exists()


@pytest.mark.parametrize("path", READY, ids=lambda path: path.stem)
@pytest.mark.slow
def test_the_ready_experiments_are_valid_and_plot_measures_that_exist(path, monkeypatch):
    monkeypatch.setattr("abm.experiments.trial_runs._MOST_BUILT", 100)
    experiment = Experiment(**read_experiment(path))
    try_settings(experiment, ThisProcess(experiment.runner))
    assert experiment.runs > 1


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_a_mistyped_plot_is_refused_before_any_run(file, capsys, options):
    file.write_text(EXPERIMENT.replace("plot = false", 'plot = ["nothing"]'))
    assert sweep(file, *options) == 2
    assert 'no measure "nothing"' in capsys.readouterr().err
    assert not (file.parent / "out").exists()


def test_each_plugin_imports_the_module_beside_it(file):
    plugins = []
    for name, size in (("small", 4), ("large", 6)):
        (folder := file.with_name(name)).mkdir()
        (folder / "sizes_of_rings.py").write_text(f"N = {size}")
        (folder / f"{name}.py").write_text(
            "import abm, networkx, sizes_of_rings\n@abm.register_network\n"
            f"def {name}():\n    return networkx.cycle_graph(sizes_of_rings.N)\n"
        )
        plugins += ["--plugin", str(folder / f"{name}.py")]
    file.write_text(
        'rounds = 1\nagents = true\nplot = false\n[grid]\nmodel = ["deffuant"]\n'
        'network = ["small", "large"]\n'
    )
    assert sweep(file, *plugins) == 0
    agents = pd.read_csv(file.parent / "out" / "agents.csv")
    assert agents["network"].value_counts().to_dict() == {"small": 4, "large": 6}


def test_a_paired_file_with_until_and_listed_rounds(file):
    file.write_text(
        'model = "deffuant"\nrounds = 80\nreplicates = 3\npaired = true\nseries = [1, 3]\n'
        'until = { opinion_sd = { below = 0.01 } }\nplot = ["round", "round_diff"]\n'
        "baseline = { mu = 0.5 }\n[fixed]\nn = 30\nepsilon = 1\n[grid]\nmu = [0.1, 0.5]\n"
    )
    assert sweep(file) == 0
    summary = pd.read_csv(file.parent / "out" / "summary.csv")
    assert summary["round_diff_low"][0] > summary["round_diff"][1] == 0
    assert (file.parent / "out" / "plot.png").exists()


def test_it_says_when_cells_were_guarded_against_a_spreadsheet(file, capsys):
    sweep(file)
    assert "apostrophe" not in capsys.readouterr().out
    file.with_name("nodes.csv").write_text("id,party\na,@left\nb,@left\nc,right\nd,right\n")
    sweep(file, "--out", str(file.with_name("other")))
    assert "apostrophe was put before 9 cell" in capsys.readouterr().out
