"""A folder never mixes runs from different code, data or releases."""

import json
import sys
import threading
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import abm
from abm.cli import main
from abm.experiments import Experiment
from abm.experiments.design import setting_maker
from abm.experiments.sweep import run_sweep
from abm.plugins import LOADED, load_plugins


def run(out, cancel=None, progress=False, **design):
    experiment = Experiment("mistrust", rounds=5, plot=False, **design)
    return run_sweep(experiment, out, jobs=1, progress=progress, cancel=cancel)


@pytest.fixture
def schools(tmp_path):
    """A design whose network reads a file for each of 12 schools, and the files' folder."""
    for number in range(12):
        (tmp_path / f"{number}.txt").write_text("0 1\n1 2\n2 3\n")

    def school(number: int = 0):
        return nx.read_edgelist(tmp_path / f"{number}.txt")

    return {"grid": {"number": range(12)}, "fixed": {"network": school}}


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("replicates", [2, 3])
def test_one_corrected_data_file_is_noticed(tmp_path, schools, replicates, paired):
    before = run(tmp_path / "out", replicates=2, paired=paired, **schools).runs
    (tmp_path / "7.txt").write_text("0 1\n1 2\n1 3\n")
    report = run(tmp_path / "out", replicates=replicates, paired=paired, **schools)
    assert report.runs.equals(run(None, replicates=replicates, paired=paired, **schools).runs)
    assert (report.replaced, report.reused) == (2, 22)
    assert "2 of the saved runs came out differently" in report.problems()[0]
    assert abm.load_results(tmp_path / "out" / "earlier" / "1").runs.equals(before)
    assert not run(tmp_path / "out", replicates=replicates, paired=paired, **schools).kept_earlier


def test_a_remake_that_is_cut_short_mixes_nothing(tmp_path, schools):
    before = run(tmp_path / "out", replicates=3, **schools).runs
    for path in tmp_path.glob("*.txt"):
        path.write_text("0 1\n1 2\n1 3\n")
    fresh, cancel = run(None, replicates=3, **schools).runs, threading.Event()
    part = run(
        tmp_path / "out", cancel, lambda done, _: done and cancel.set(), replicates=3, **schools
    ).runs
    assert 0 < len(part) < 36
    assert part.equals(fresh.head(len(part)))
    assert abm.load_results(tmp_path / "out").runs.equals(before)
    assert run(tmp_path / "out", replicates=3, **schools).runs.equals(fresh)
    assert abm.load_results(tmp_path / "out" / "earlier" / "1").runs.equals(before)


def test_an_edit_to_an_imported_module_that_changes_one_run_in_many(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "plugin.py").write_text(
        "import abm, networkx, rare_shapes\n@abm.register_network\n"
        "def shape(seed): return networkx.path_graph(rare_shapes.size(seed))\n"
    )

    def run_with(size, out):
        (tmp_path / "rare_shapes.py").write_text(f"def size(seed): return {size}\n")
        monkeypatch.delitem(sys.modules, "rare_shapes", raising=False)
        LOADED.clear()
        load_plugins([tmp_path / "plugin.py"])
        return run(out, replicates=40, fixed={"network": "shape"})

    run_with("5", tmp_path / "out")
    report = run_with("5 + (seed % 20 == 0)", tmp_path / "out")
    assert 0 < report.replaced < 8
    assert report.runs.equals(run_with("5 + (seed % 20 == 0)", None).runs)


def test_code_with_no_source_is_hashed_too(tmp_path):
    def made_with(text):
        scope = {"nx": nx, "__name__": "notebook"}
        exec(text, scope)
        return run(tmp_path, replicates=3, fixed={"network": scope["net"]}).made

    assert made_with("N = [5]\ndef net(): return nx.path_graph(N[0])") == 3
    assert made_with("N = [5]\n\ndef net():  # a path\n  return nx.path_graph(N[0])") == 0
    assert made_with("N = [6]\ndef net(): return nx.path_graph(N[0])") == 3
    assert made_with("N = [6]\ndef net(): return nx.star_graph(N[0])") == 3


def test_another_release_checks_every_run_once(tmp_path, monkeypatch):
    run(tmp_path, replicates=9)
    monkeypatch.setattr(setting_maker, "release_hash", lambda: "the next one")
    for trusted_at_first in (0, 9):
        seen = []
        report = run(tmp_path, progress=lambda done, _, seen=seen: seen.append(done), replicates=9)
        assert (seen[0], report.reused, report.problems()) == (trusted_at_first, 9, [])


PLUGIN = """
import abm, mesa
from pathlib import Path
from beside_plugin import SHIFTS

START = float(Path("start.txt").read_text())
OPTIONS = {"scale": 1}

class Shifted(mesa.Model):
    weights = [1, 2]

    def __init__(self, rng=None):
        super().__init__(rng=rng)
        import inside_method
        self.value = START + self.weights[1] + SHIFTS[1] + OPTIONS["scale"] + inside_method.MORE[0]
        self.value += float(Path("data.txt").read_text())
        self.datacollector = mesa.DataCollector({"value": "value"})
        self.datacollector.collect(self)
"""
STUDY = {
    "plugin.py": PLUGIN,
    "beside_plugin.py": "SHIFTS = (0, 2)",
    "inside_method.py": "MORE = [2]",
    "start.txt": "2",
    "data.txt": "2",
    "sweep.toml": 'model = "Shifted"\nrounds = 1\nreplicates = 4\nplot = false',
}
SWEEP = "sweep sweep.toml --out out --jobs 1"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command with the study's plugin, as a new process would, and return what it said."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name, text in STUDY.items():
        Path(name).write_text(text)

    def command(words, status=0):
        for name in ("beside_plugin", "inside_method"):
            sys.modules.pop(name, None)
        LOADED.clear()
        assert main([*words.split(), "--plugin", "plugin.py"]) == status
        return "".join(capsys.readouterr())

    return command


@pytest.mark.parametrize("edited", list(STUDY)[:-1])
def test_an_edit_anywhere_in_a_study_is_noticed_by_sweeps_and_records(command, edited):
    command(SWEEP)
    command("run Shifted --rounds 1 --out run.csv")
    said = command(SWEEP)
    assert "reused 4" in said and "made again" not in said
    for record in ("out --jobs 1", "run.csv"):
        assert "exactly as recorded" in command(f"replay {record}")
    Path(edited).write_text(STUDY[edited].replace("2", "3"))
    for record in ("out --jobs 1", "run.csv"):
        assert f"{edited} has changed" in command(f"replay {record}", 2)
    assert "Made 5 runs and reused 0" in command(f"{SWEEP} --replicates 5")
    assert abm.load_results("out").runs["value"].tolist() == [12] * 5


def test_a_value_changed_in_memory_is_noticed_and_a_replay_says_so(command, sweep):
    command(SWEEP)
    sys.modules["abm_plugin_plugin"].OPTIONS["scale"] = 5
    with pytest.warns(UserWarning, match="4 of the saved runs came out differently"):
        assert sweep("Shifted", rounds=1, replicates=4, out="out")["value"].tolist() == [15] * 4
    assert "a value that it names, has changed" in command("replay out --jobs 1", 1)


def test_a_replay_names_a_folder_that_has_gained_a_file(command):
    Path("plugin.py").write_text(
        "import os\n"
        + PLUGIN.replace('{"value": "value"}', '{"n": lambda _: len(os.listdir("d"))}')
    )
    Path("d").mkdir()
    command(SWEEP)
    assert "Since the record" not in command("replay out --jobs 1")
    Path("d/new.txt").touch()
    assert "d has other files in it" in command("replay out --jobs 1", 1)


@pytest.mark.slow
def test_the_record_of_a_fit_lists_what_its_workers_read(command):
    Path("waves.csv").write_text("round,total,total_se\n1,2,0.5\n")
    Path("plugin.py").write_text(
        PLUGIN.replace("rng=None", "x=1.0, rng=None").replace(
            '{"value": "value"}', '{"total": lambda model: x}'
        )
    )
    Path("fit.toml").write_text('model = "Shifted"\ndata = "waves.csv"\n[ranges]\nx = [0, 4]')
    command("fit fit.toml --out fit --jobs 2")
    inputs = json.loads(Path("fit/record.json").read_text())["inputs"]
    assert inputs.keys() == {"waves.csv", "start.txt", "data.txt"}
    assert "exactly as recorded" in command("replay fit --jobs 1")


def reused_at_once(out, **design):
    seen = []
    run(out, progress=lambda done, _: seen.append(done), **design)
    return seen[0]


def test_a_file_that_setup_opens_counts_also_in_workers(tmp_path, forking):
    (path := tmp_path / "opinions.txt").write_text("0.5\n" * 20)

    class FromFile(abm.DeffuantModel):
        def setup(self):
            self.state["opinion"] = np.loadtxt(path)

    def again():
        seen = []
        experiment = Experiment(FromFile, fixed={"n": 20}, rounds=2, replicates=6, plot=False)
        report = run_sweep(
            experiment, tmp_path / "out", jobs=2, progress=lambda done, _: seen.append(done)
        )
        return seen[0], report.runs["opinion_mean"].round(9).unique().tolist()

    assert [again(), again()] == [(0, [0.5]), (6, [0.5])]
    path.write_text("0.5\n" * 19 + "0.7\n")
    assert [again(), again()] == [(0, [0.51]), (6, [0.51])]


def test_a_file_that_appears_counts_and_one_that_is_only_written_does_not(tmp_path):
    (folder := tmp_path / "study").mkdir()

    def parts(seed):
        with (tmp_path / "log.txt").open("a") as log:
            print(seed, file=log)
        return nx.path_graph(5 + len(list(folder.glob("*.txt"))))

    design = {"fixed": {"network": parts}, "replicates": 2}
    assert [reused_at_once(folder / "out", **design) for _ in range(2)] == [0, 2]
    (folder / "new.txt").touch()
    assert reused_at_once(folder / "out", **design) == 0


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("G = (k for k in [])\ndef size(): return G and 5", "the generator in size"),
        ("N = 5\ndef size(): return globals()['N']", "what size reads through globals"),
        ("import pyarrow as pa\ndef size(): return pa and 5", "what size reads through pyarrow"),
        ("def size():\n import pyarrow\n return 5", "what size reads through pyarrow"),
        ("import sqlite3\ndef size(): return sqlite3.connect('').close() or 5", "a database"),
        ("import os\ndef size(): return 5 + os.path.exists('x')", "what size reads through exists"),
        ("import sys\ndef size(): return sys.modules and 5", "what size reads through sys.modules"),
        (
            "class A: ...\ndef size(): return A.__subclasses__() or 5",
            "what size reads through __sub",
        ),
        (
            "from threading import Thread\ndef size(): return Thread().start() or 5",
            "what size reads through threading",
        ),
        ("import functools\n@functools.cache\ndef size(): return 5", "what size already has"),
    ],
)
def test_runs_that_cannot_be_checked_are_made_again(tmp_path, capsys, code, reason):
    scope = {"nx": nx, "__name__": "notebook"}
    exec(f"{code}\ndef net(): return nx.path_graph(size())", scope)
    for _ in range(2):
        report = run(tmp_path, progress=True, fixed={"network": scope["net"]})
    assert f"The runs depend on {reason}" in capsys.readouterr().err
    assert (report.reused, report.problems()) == (1, [])


def test_a_file_that_changes_during_the_sweep_is_reported(tmp_path, schools):
    def edit(done, _):
        (tmp_path / "0.txt").write_text("0 1\n1 2\n1 3\n")

    report = run(tmp_path / "out", progress=edit, **schools)
    assert "0.txt changed while the runs were reading it" in report.problems()[0]
    assert reused_at_once(tmp_path / "out", **schools) == 0


def test_a_copy_of_a_study_reads_its_own_files(tmp_path, monkeypatch):
    def sized():
        return nx.path_graph(int((Path.cwd() / "size.txt").read_text()))

    for size in (5, 6):
        (folder := tmp_path / str(size)).mkdir()
        (folder / "size.txt").write_text(str(size))
        monkeypatch.chdir(folder)
        assert [reused_at_once(tmp_path / "out", fixed={"network": sized}) for _ in "12"] == [0, 1]
