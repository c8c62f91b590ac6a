import inspect
import os
import random
import re
import sqlite3
import threading
import warnings
from multiprocessing.connection import wait

import networkx as nx
import numpy as np
import psutil
import pytest

import abm
from abm.experiments import Experiment
from abm.experiments.running import pools
from abm.experiments.storage import store
from abm.experiments.sweep import run_sweep

GRID = {"cost": [0.1, 0.2]}


def run(out, model="silence", grid=GRID, jobs=1, **design):
    experiment = Experiment(
        model, grid=grid, **{"rounds": 5, "replicates": 3, "plot": False, **design}
    )
    return run_sweep(experiment, out, jobs=jobs, progress=False)


def same_tables(one, other):
    names = sorted(path.name for path in one.glob("*.csv"))
    return names and all((one / n).read_bytes() == (other / n).read_bytes() for n in names)


def test_workers_give_the_same_bytes_and_end_with_the_sweep(tmp_path, forking):
    before = set(psutil.Process().children())
    for jobs in (1, 3):
        run(tmp_path / str(jobs), jobs=jobs, replicates=20, series=2, agents=True)
    assert same_tables(tmp_path / "1", tmp_path / "3")
    left = set(psutil.Process().children()) - before
    assert not [child for child in left if "resource_tracker" not in " ".join(child.cmdline())]


def test_more_replicates_and_values_reuse_the_finished_runs(tmp_path):
    run(tmp_path / "grown")
    larger = {"grid": {"cost": [0.3, 0.2, 0.1]}, "replicates": 5}
    report = run(tmp_path / "grown", **larger)
    run(tmp_path / "fresh", **larger)
    assert (report.reused, report.made) == (6, 9)
    assert same_tables(tmp_path / "fresh", tmp_path / "grown")


def test_a_smaller_design_loses_no_run_and_leaves_no_stale_table(tmp_path):
    run(tmp_path, agents=True)
    assert len(run(tmp_path, replicates=1).runs) == 2
    assert not (tmp_path / "agents.csv").exists()
    assert run(tmp_path, agents=True).made == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": "coupled"}, "model silence, not coupled"),
        ({"rounds": 6}, "rounds 5, not 6"),
        ({"paired": True}, "its seeds are not paired"),
        ({"seed": 1}, "seed 0, not 1"),
        ({"fixed": {"beta": 3}}, "beta at its default, not 3"),
        ({"fixed": {"network": "k_block"}}, "network at its default, not k_block"),
        ({"grid": {"beta": [1]}}, "swept parameters"),
    ],
)
def test_another_experiment_is_refused_and_the_folder_untouched(
    tmp_path, snapshot, change, message
):
    run(tmp_path)
    before = snapshot(tmp_path)
    with pytest.raises(abm.InputError, match=message):
        run(tmp_path, **change)
    assert snapshot(tmp_path) == before


def test_a_changed_network_file_is_refused(tmp_path, club):
    design = {"model": "mistrust", "grid": {"network": [club / "edges.csv"]}}
    run(tmp_path / "out", **design)
    (club / "edges.csv").write_text("source,target\na,b\n")
    with pytest.raises(abm.InputError, match=r"edges\.csv has changed"):
        run(tmp_path / "out", **design)


def test_someone_elses_file_is_not_overwritten(tmp_path):
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(abm.InputError, match=r"has a runs\.csv but no sweep"):
        run(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_folder_in_use_is_refused(sweep, tmp_path):
    refusals = []

    def intrude(done, total):
        with pytest.raises(abm.InputError, match="in use by another sweep") as refusal:
            run(tmp_path)
        refusals.append(refusal)

    assert len(sweep("silence", GRID, replicates=3, out=tmp_path, progress=intrude)) == 6
    assert refusals


def test_a_run_that_raises_is_recorded_and_tried_again(sweep, tmp_path):
    (flag := tmp_path / "broken").touch()

    def flaky(n: int = 5):
        if n == 6 and flag.exists():
            raise RuntimeError("no\nluck")
        return nx.path_graph(n)

    design = {"grid": {"n": [5, 6, 7]}, "fixed": {"network": flaky}, "replicates": 2}
    with pytest.warns(UserWarning, match=r"2 of 6 runs failed.*run 2 \(n=6\)"):
        runs = sweep("mistrust", out=tmp_path / "out", **design)
    assert runs["error"].dropna().to_dict() == dict.fromkeys([2, 3], "RuntimeError: no luck")
    assert abm.load_results(tmp_path / "out").summary["failed"].tolist() == [0, 2, 0]
    flag.unlink()
    report = run(tmp_path / "out", "mistrust", **design)
    assert (report.made, report.failed) == (2, 0)


def test_a_run_that_kills_its_worker_fails_alone(tmp_path, forking):
    def fatal(n: int = 5):
        return os._exit(1) if n == 30 else nx.path_graph(n)

    grid = {"n": range(5, 50)}
    runs = run(tmp_path, "mistrust", grid, 2, fixed={"network": fatal}, replicates=1).runs
    assert runs["n"].tolist() == list(grid["n"])
    assert runs.loc[runs["error"].notna(), "n"].tolist() == [30]


def test_progress_and_cancel(sweep, tmp_path):
    cancel, seen = threading.Event(), []

    def follow(done, total):
        seen.append((done, total))
        if done:
            cancel.set()

    runs = sweep("silence", GRID, replicates=3, out=tmp_path, progress=follow, cancel=cancel)
    assert (seen[0], seen[-1]) == ((0, 6), (len(runs), 6))
    assert abm.load_results(tmp_path).manifest["status"] == "cancelled"
    assert run(tmp_path).made == 6 - len(runs) > 0


@pytest.mark.parametrize("with_out", [False, True])
def test_cancelling_at_once_gives_an_empty_table(sweep, tmp_path, with_out):
    (cancel := threading.Event()).set()
    folder = {"out": tmp_path, "agents": True, "plot": True} if with_out else {}
    runs = sweep("silence", GRID, cancel=cancel, **folder)
    assert (len(runs), list(runs)) == (0, ["run", "replicate", "seed", "cost", "error"])


def test_a_full_store_stops_the_sweep_and_loses_nothing(tmp_path, monkeypatch):
    real = sqlite3.connect

    def cramped(*args, **options):
        connection = real(*args, **options)
        connection.execute("PRAGMA max_page_count = 12")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(store.sqlite3, "connect", cramped)
        with pytest.raises(OSError, match="disk is full"):
            run(tmp_path / "out", replicates=80)
    with pytest.raises(abm.InputError, match="has not finished"):
        abm.load_results(tmp_path / "out")
    assert run(tmp_path / "out", replicates=80).reused > 0
    run(tmp_path / "fresh", replicates=80)
    assert same_tables(tmp_path / "fresh", tmp_path / "out")


def test_a_small_sweep_in_a_thread_starts_no_process(monkeypatch):
    monkeypatch.setattr(pools.Processes, "_start", None)
    found = []
    thread = threading.Thread(target=lambda: found.append(run(None, jobs=None)))
    thread.start()
    thread.join()
    assert found[0].made == 6


class RandomStart(abm.SilenceModel):
    def setup(self):
        super().setup()
        self.state["q"] = np.random.random() + random.random()  # noqa: NPY002


@pytest.mark.parametrize("paired", [False, True])
def test_global_chance_follows_each_runs_seed_for_any_jobs(forking, paired):
    def draw(model):
        return np.random.random() + random.random()  # noqa: NPY002

    design = {"replicates": 20, "paired": paired, "fixed": {"model_reporters": {"draw": draw}}}
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    one, three = (run(None, RandomStart, jobs=jobs, **design).runs for jobs in (1, 3))
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002
    assert one.equals(three)
    assert (one["q1"].nunique(), one["draw"].nunique()) == (40, 20 if paired else 40)
    alone = run(None, RandomStart, {"cost": [0.2]}, **design).runs
    assert alone["draw"].tolist() == one["draw"][20:].tolist()


def test_a_warning_from_the_runs_is_shown_once(forking):
    def noisy():
        warnings.warn("mind the gap", RuntimeWarning, stacklevel=1)
        return nx.path_graph(5)

    with pytest.warns(RuntimeWarning, match="mind the gap") as caught:
        run(None, "mistrust", {}, 2, fixed={"network": noisy}, replicates=20)
    assert len(caught) == 1


def test_a_worker_that_cannot_be_killed_as_it_ends_fails_nothing(forking, monkeypatch):
    def as_on_windows(pid, signal):
        raise PermissionError(5, "Access is denied")

    monkeypatch.setattr(pools.os, "kill", as_on_windows)
    assert run(None, jobs=2).made == 6


def test_more_workers_than_one_call_can_wait_for(forking, monkeypatch):
    def as_on_windows(pipes, timeout):
        assert len(pipes) <= 2
        return wait(pipes, timeout)

    monkeypatch.setattr(pools, "wait", as_on_windows)
    monkeypatch.setattr(pools, "_MOST_WAITED_FOR", 2)
    assert run(None, jobs=5, replicates=10).runs.equals(run(None, replicates=10).runs)


class Wary(abm.QLearner):
    def reward(self, other, answered):
        return super().reward(other, answered) - np.random.random()  # noqa: NPY002


class BurntIn(abm.SilenceModel):
    def __init__(self, **given):
        super().__init__(**given)
        for _ in range(2):
            self.advance(1)


def test_agents_that_stay_in_python_are_named_once_and_replay_alone(forking):
    design = {"fixed": {"agent_class": Wary, "n1": 5, "n2": 5}, "replicates": 8, "paired": True}
    with pytest.warns(abm.NotCompiledWarning, match="Wary runs in Python") as caught:
        runs = run(None, BurntIn, jobs=2, **design).runs
    assert len(caught) == 1
    alone = BurntIn(**design["fixed"], cost=0.2, compiled=False, rng=runs["seed"][15])
    assert alone.run(3)["q1"].iloc[-1] == runs["q1"][15]


def test_compiled_shapes_no_seed_and_no_saved_run(tmp_path):
    runs = run(tmp_path, replicates=1).runs
    report = run(tmp_path, replicates=2, fixed={"compiled": False})
    assert report.reused == 2
    assert report.runs["q1"][::2].tolist() == runs["q1"].tolist()


def test_help_shows_the_keywords_that_the_docstring_describes():
    described = re.findall(r"^(\w+)\n    ", inspect.getdoc(abm.sweep), re.M)
    assert sorted(inspect.signature(abm.sweep).parameters) == sorted(described)
    with pytest.raises(abm.InputError, match="go in fixed or grid"):
        abm.sweep("silence", cost=0.2, rounds=1)
