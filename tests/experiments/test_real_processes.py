"""The command as it is really run, signalled and starved, and a real Dask cluster."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

import abm
from abm.cli import main
from abm.experiments.running.cluster import give_dask_its_own_random

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="sends signals")]

EXPERIMENT = """
model = "silence"
rounds = 1000
replicates = 500
series = 500
plot = false
[grid]
cost = [0.1, 0.2, 0.3]
"""
PAIRED = """
model = "silence"
rounds = 4000
replicates = 200
paired = true
series = [300, 1000, 4000]
plot = false
[grid]
cost = { start = 0, stop = 0.3, num = 12 }
"""
MESAS = """
model = "VirusOnNetwork"
rounds = 20
replicates = 2700
series = 10
plot = false
[grid]
num_nodes = [20, 30]
"""
TABLES = ("runs.csv", "summary.csv", "series.csv")

OWN_CODE = """
from __future__ import annotations
from typing import Annotated
import networkx as nx
import abm

STEP = 2

def hops(n):
    return nx.circulant_graph(n, [1, STEP])

@abm.register_network
def hoop(n: Annotated[int, abm.Param("Nodes.", 5)] = 20) -> nx.Graph:
    return hops(n)

def drift(me, other, p, noise):
    me.opinion += p.pull * (other.opinion - me.opinion)

class Counting(abm.OpinionAgent):
    meetings = abm.State()
    pace = 2

    def interact(self, other):
        self.meetings += self.pace
        super().interact(other)

@abm.register_model
class DriftModel(abm.OpinionModel):
    agent_class = Counting
    pull: Annotated[float, abm.Param("Pull.", 0, 1)] = 0.1
    rule = abm.Rule(drift)
"""


@pytest.fixture(
    scope="module", params=[EXPERIMENT, PAIRED, MESAS], ids=["default", "paired", "mesa"]
)
def truth(tmp_path_factory, request):
    """The experiment's file, and its tables from one undisturbed process."""
    folder = tmp_path_factory.mktemp("truth")
    (file := folder / "experiment.toml").write_text(request.param)
    assert main(["sweep", str(file), "--out", str(folder), "--jobs", "1", "--quiet"]) == 0
    return file, tables(folder)


def tables(folder):
    return [(folder / name).read_bytes() for name in TABLES]


@contextmanager
def process(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    with psutil.Popen([sys.executable, *arguments], start_new_session=True, **options) as started:
        try:
            yield started
        finally:
            with suppress(ProcessLookupError):
                os.killpg(started.pid, signal.SIGKILL)


def command(file, out, **options):
    return process("-m", "abm", "sweep", file, "--out", out, "--jobs", "2", **options)


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.005)
    return found


def busy_workers(sweep, out):
    """Its workers, once it has saved some runs."""
    log = out / "runs.sqlite-wal"
    until(lambda: len(sweep.children()) == 2 and log.exists() and log.stat().st_size > 100_000)
    return sweep.children()


def ended(worker):
    with suppress(psutil.NoSuchProcess):
        return worker.status() == psutil.STATUS_ZOMBIE
    return True


def finish(file, out, capsys):
    assert main(["sweep", str(file), "--out", str(out), "--jobs", "1"]) == 0
    assert "reused 0." not in capsys.readouterr().out
    assert not list(out.glob(".*"))
    return tables(out)


def test_kill_9_while_starting_running_and_writing(truth, tmp_path, capsys):
    file, expected = truth
    moments = [
        lambda sweep: until((tmp_path / "runs.sqlite").exists),
        lambda sweep: busy_workers(sweep, tmp_path),
        lambda sweep: until(sweep.children) and time.sleep(random.Random(1).random()),
        lambda sweep: until((tmp_path / ".draft.runs.csv").exists),
    ]
    for moment in moments:
        with command(file, tmp_path) as sweep:
            moment(sweep)
            workers = sweep.children()
            sweep.kill()
            until(lambda: all(map(ended, workers)))  # noqa: B023
    assert finish(file, tmp_path, capsys) == expected


def test_ctrl_c_after_a_second_sweep_was_turned_away(truth, tmp_path, capsys):
    file, expected = truth
    with command(file, tmp_path) as sweep:
        workers = busy_workers(sweep, tmp_path)
        sweep.suspend()
        assert main(["sweep", str(file), "--out", str(tmp_path)]) == 2
        assert "in use by another sweep" in capsys.readouterr().err
        sweep.resume()
        os.killpg(sweep.pid, signal.SIGINT)  # as a terminal does
        _, errors = sweep.communicate()
        assert all(map(ended, workers))
    assert sweep.returncode == 130
    assert "Traceback" not in errors
    assert finish(file, tmp_path, capsys) == expected


def test_a_killed_worker_is_replaced(truth, tmp_path):
    file, expected = truth
    with command(file, tmp_path) as sweep:
        busy_workers(sweep, tmp_path)[0].kill()
        sweep.communicate()
    assert sweep.returncode == 0
    assert tables(tmp_path) == expected


def test_a_full_disk_while_running_and_while_writing(truth, tmp_path, capsys):
    import resource

    file, expected = truth

    def cramped():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    for name in ("runs.sqlite", "runs.csv"):
        with command(file, tmp_path, preexec_fn=cramped) as sweep:
            _, errors = sweep.communicate()
        assert sweep.returncode == 2
        assert f"cannot write {tmp_path / name}" in errors
        assert "Traceback" not in errors
        assert name == "runs.sqlite" or tables(tmp_path) == expected
        assert finish(file, tmp_path, capsys) == expected


def test_a_script_with_no_main_guard_and_code_of_its_own(tmp_path):
    (script := tmp_path / "script.py").write_text(
        OWN_CODE
        + """
import threading
print("started")
FIXED = {"network": "hoop", "compiled": True}
def sweep(jobs):
    return abm.sweep("drift", {"pull": [0.1, 0.2]}, fixed=FIXED, rounds=9, jobs=jobs)
forked = sweep(2)
threading.Thread(target=threading.Event().wait, daemon=True).start()  # as in a notebook
print(forked["error"].count(), forked.equals(sweep(2)), forked.equals(sweep(1)))
"""
    )
    with process(script) as run:
        output, errors = run.communicate()
    assert output.split() == ["started", "0", "True", "True"], errors


OWN_MESA_MODEL = """
import sys, threading, abm, distributed, mesa
from pathlib import Path

class Reader(mesa.Model):
    def __init__(self, factor=1, rng=None):
        super().__init__(rng=rng)
        self.value = factor * int(Path("data.txt").read_text())
        self.datacollector = mesa.DataCollector({"value": "value"})

    def step(self):
        self.datacollector.collect(self)

def sweep(**where):
    seen = []
    follow = lambda done, _: seen.append(done)
    runs = abm.sweep(Reader, {"factor": FACTORS}, rounds=1, out="out", progress=follow, **where)
    print(seen[0], runs["value"].sum())

if __name__ == "__main__":
    FACTORS = [1, 2]
    threading.Thread(target=threading.Event().wait, daemon=True).start()  # so that nothing forks
    sweep(jobs=2)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "n_workers": 1}
    with distributed.LocalCluster(**local, threads_per_worker=1) as cluster:
        sweep(cluster=cluster)
        Path("data.txt").write_text("20")
        sweep(cluster=cluster)
        sweep(cluster=cluster)
"""


def test_a_scripts_mesa_model_in_new_processes_and_on_dask_and_after_an_edit(tmp_path):
    (tmp_path / "data.txt").write_text("10")
    for text, expected in (
        (OWN_MESA_MODEL, "0 30 2 30 0 60 2 60"),
        (OWN_MESA_MODEL.replace("[1, 2]", "[1, 2, 3]"), "2 120 3 120 3 120 3 120"),
    ):
        (tmp_path / "script.py").write_text(text)
        with process("script.py", cwd=tmp_path) as run:
            output, errors = run.communicate()
        assert output.split() == expected.split(), errors


def test_a_dask_cluster_that_cannot_see_the_files(truth, tmp_path, club):
    (far := tmp_path / "far").mkdir()
    (club / "beside.py").write_text("def step():\n    return 2\n")
    (club / "own.py").write_text(
        OWN_CODE.replace("STEP = 2", "import beside").replace("STEP", "beside.step()")
    )
    (club / "own.toml").write_text(
        'model = "drift"\nrounds = 9\nreplicates = 20\nseries = true\nplot = false\n'
        '[fixed]\ncompiled = true\n[grid]\nnetwork = ["hoop", "edges.csv"]\n'
    )
    quiet = {"cwd": far, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    local += ("--scheduler-file", far / "scheduler.json")
    worker = ("-m", "dask", "worker", *local, "--nthreads", "1", "--no-nanny")

    def own(out, *options):
        words = ("-m", "abm", "sweep", "own.toml", "--plugin", "own.py", "--out", tmp_path / out)
        return process(*words, *options, cwd=club)

    def address():
        with suppress(OSError, ValueError):
            return json.loads((far / "scheduler.json").read_text())["address"]

    with own("here", "--jobs", "1") as sweep:
        assert sweep.wait() == 0
    with process("-m", "dask", "scheduler", *local, "--port", "0", **quiet) as scheduler:  # noqa: SIM117
        with own("there", "--cluster", until(address)) as sweep:
            until((tmp_path / "there" / "manifest.json").exists)
            for path in club.glob("*.*"):
                path.unlink()  # before there is any worker, so that none can read them
            with process(*worker, **quiet) as first, process(*worker, **quiet):
                assert sweep.communicate() and sweep.returncode == 0
                assert tables(tmp_path / "there") == tables(tmp_path / "here")

                def lose_a_worker(done, total):
                    if done > total // 3 and not ended(first):
                        first.kill()

                file, expected = truth
                given = abm.experiments.read_experiment(file) | {"cluster": address()}
                abm.sweep(**given, out=tmp_path / "large", progress=lose_a_worker)
                assert tables(tmp_path / "large") == expected

                def lose_the_scheduler(done, total):
                    if done and not ended(scheduler):
                        scheduler.kill()

                with pytest.raises(ConnectionError):
                    abm.sweep(**given, out=tmp_path / "cut", progress=lose_the_scheduler)


def test_a_dask_worker_takes_no_numbers_from_a_models_random():
    from dask.sizeof import sizeof
    from distributed.protocol.compression import byte_sample

    give_dask_its_own_random()
    before = random.getstate()
    assert sizeof(list(range(1000))) > 1000
    assert len(byte_sample(memoryview(bytes(10_000)), 10, 1)) == 10
    assert random.getstate() == before
