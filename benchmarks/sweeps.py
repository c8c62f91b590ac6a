"""Sweeps against C++ and against plain Mesa; their scaling, overhead and memory."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import networkx as nx

from benchmarks.harness import Row, best_time, cpp_nanoseconds, in_new_process

_OURS = """
import tempfile, time, abm
abm.sweep({model!r}, rounds=1, progress=False)
with tempfile.TemporaryDirectory() as out:
    start = time.perf_counter()
    runs = abm.sweep({model!r}, out=out, progress=False, plot=False, **{design!r})
    assert runs["error"].isna().all()
    print((time.perf_counter() - start) / len(runs))
"""

# The difference between two sweeps, so that starting the workers does not count against Mesa.
_PLAIN = """
import time, mesa
from benchmarks.plain_mesa import {model} as model

def seconds(replicates):
    start = time.perf_counter()
    parameters = {{**{setting!r}, "rounds_per_step": [{rounds}] * replicates}}
    runs = mesa.batch_run(model, parameters, 2, max_steps=steps, display_progress=False)
    return time.perf_counter() - start, len(runs)

# Mesa's versions differ in whether max_steps=1 means one step or two.
trial = model()
mesa.batch_run(lambda **_: trial, {{}}, max_steps=1, display_progress=False)
steps = 2 - trial.steps
(long, many), (short, few) = seconds(22), seconds(2)
print((long - short) / (many - few))
"""

# All that a user waits for counts: checking, building, running, saving and writing the tables.
_PAIRED = """
import os, tempfile, time
{processor}
import abm

class ThinSkinned(abm.QLearner):
    def reward(self, other, answered):
        return super().reward(other, answered) - (answered and other.group != self.group)

def seconds_a_run(**design):
    with tempfile.TemporaryDirectory() as out:
        start = time.process_time()
        runs = abm.sweep(**design, paired=True, out=out, jobs=1, progress=False, plot=False)
        assert runs["error"].isna().all()
        return (time.process_time() - start) / len(runs)

design = {design!r}
if {own_agent}:
    design["fixed"]["agent_class"] = ThinSkinned
seconds_a_run(**design, replicates=1)  # compiles
print(min(seconds_a_run(**design, replicates=50) for _ in range(3)))
"""
_WITHOUT_AVX512 = """
import llvmlite.binding
features = llvmlite.binding.get_host_cpu_features().flatten()
os.environ["NUMBA_CPU_NAME"] = "haswell"
os.environ["NUMBA_CPU_FEATURES"] = features.replace("+avx512", "-avx512").replace("+evex", "-evex")
"""

# The same work on both sides: a table with each run's last measures. Our whole time counts. The
# time of a tiny batch_run is taken off its own, so that starting workers does not count against it.
_MESAS_EXAMPLE = """
import inspect, tempfile, time, mesa, pandas
from mesa.examples import {model} as model

class TakesKeywords(model):  # in Mesa 3.5, batch_run cannot fill a scenario
    def __init__(self, **values):
        members = vars(inspect.getmodule(model)).items()
        scenario = next(v for n, v in members if n.endswith("Scenario") and n != "Scenario")
        super().__init__(scenario=scenario(**values))

def sweep(replicates):
    import abm
    with tempfile.TemporaryDirectory() as out:
        design = dict(rounds={rounds}, replicates=replicates, jobs={jobs}, plot=False)
        assert abm.sweep(model, {grid!r}, **design, out=out, progress=False)["error"].isna().all()

def batch_run(replicates):
    has_scenario = "scenario" in inspect.signature(model).parameters
    rows = mesa.batch_run(
        TakesKeywords if has_scenario else model,
        {{name: values * replicates for name, values in {grid!r}.items()}},
        {jobs},
        max_steps={rounds} - mesa.__version__.startswith("3.3"),  # which takes one step more
        display_progress=False,
    )
    pandas.DataFrame(rows)

def seconds(replicates):
    start = time.perf_counter()
    {way}(replicates)
    return time.perf_counter() - start

if __name__ == "__main__":
    seconds(1)  # imports
    print(seconds({replicates}) if {way} is sweep else -seconds(1) + seconds({replicates} + 1))
"""

_MEMORY = """
import resource
from abm.cli import main
assert main(["sweep", {file!r}, "--out", {out!r}, "--jobs", "2", "--quiet"]) == 0
print(max(peak_mb(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024))
"""


def _seconds_a_run(model: str, **design: object) -> float:
    return in_new_process(_OURS.format(model=model, design=design))[0]


def _against_mesa(
    model: str, plain: str, name: str, values: list[float], rounds: int
) -> Iterator[Row]:
    design = {"grid": {name: values}, "replicates": 1000, "rounds": rounds}
    one, two = (_seconds_a_run(model, jobs=jobs, **design) for jobs in (1, 2))
    theirs = in_new_process(_PLAIN.format(model=plain, setting={name: values}, rounds=rounds))[0]
    case = f"{model}, {1000 * len(values):,} runs of {rounds:,} rounds, two cores"
    yield Row(case, 1 / two, "runs/s", "batch_run, plain Mesa", 1 / theirs, 100)
    yield Row(case, 1 / two, "runs/s", "one core", 1 / one, 1.8)


def mesas_examples() -> Iterator[Row]:
    """Mesa's own models, in a sweep that saves every run and in `mesa.batch_run`."""
    for model, grid, replicates, rounds in (
        ("VirusOnNetwork", {"num_nodes": [50, 100]}, 400, 50),
        ("Schelling", {"homophily": [0.3, 0.5]}, 120, 20),
        ("BoltzmannWealth", {"n": [50, 100]}, 150, 50),
    ):
        for jobs, cores in ((1, "one core"), (2, "two cores")):
            design = {"grid": grid, "replicates": replicates, "rounds": rounds, "jobs": jobs}
            ours, theirs = (
                _in_script(_MESAS_EXAMPLE.format(model=model, way=way, **design))
                for way in ("sweep", "batch_run")
            )
            runs = 2 * replicates
            case = f"Mesa's {model}, {runs} runs of {rounds} rounds, {cores}"
            yield Row(case, runs / ours, "runs/s", "batch_run", runs / theirs, 1)


def memory() -> Iterator[Row]:
    """The peak of the largest process in a sweep of 100,000 runs, against one of 10,000."""
    ours = 'model = "silence"\n[grid]\ncost'
    # A denser grid of this size is sometimes full, and Mesa then looks for a free cell for ever.
    mesas = 'model = "Schelling"\n[fixed]\nwidth = 4\nheight = 4\ndensity = 0.3\n[grid]\nhomophily'
    for case, start, small, large in (
        ("100 settings", ours, (100, 100), (100, 1000)),
        ("a setting each", ours, (10_000, 1), (100_000, 1)),
        ("Mesa's Schelling", mesas, (100, 100), (100, 1000)),
    ):
        base, peak = (_peak_memory(start, *size) for size in (small, large))
        yield Row(f"peak memory, 100,000 runs, {case}", peak, "MB", "10,000 runs", base, 1 / 1.2)


def paired() -> Iterator[Row]:
    """60 settings on one core, in nanoseconds of CPU time for each meeting of each run."""
    silence = {
        "model": "silence",
        "grid": {"cost": {"start": 0, "stop": 0.3, "num": 60}},
        "fixed": {"initial_q2": 0.3},
        "rounds": 15_000,
    }
    mistrust = {
        "model": "mistrust",
        "grid": {"trust": {"start": 0.3, "stop": 0.9, "num": 60}},
        "fixed": {"n": 1000},
        "rounds": 400,
    }
    for design, agents, target, own_agent in (
        (silence, 200, 50, False),
        (silence, 200, None, True),
        (mistrust, 1000, 10, False),
    ):
        model, rounds = str(design["model"]), design["rounds"]
        case = f"paired {model}{', a subclass' * own_agent}, {agents:,} agents, {rounds:,} rounds"
        cpp = cpp_nanoseconds(model, agents, rounds)
        for processor in ("", _WITHOUT_AVX512):
            code = _PAIRED.format(design=design, own_agent=own_agent, processor=processor)
            ours = 1e9 * _in_script(code) / (agents * rounds)
            if processor:
                yield Row(f"{case}, without AVX-512", ours, "ns", "C++", cpp)
            else:
                yield Row(case, ours, "ns", "C++", cpp, target)


def _in_script(code: str) -> float:
    """The number that some code prints. It runs from a file, so that its classes can compile."""
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "benchmark.py")).write_text(code)
        return float(subprocess.check_output([sys.executable, script]))


def _peak_memory(start: str, settings: int, replicates: int) -> float:
    """`start` is an experiment file up to the name of its one swept parameter."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "sweep.toml")).write_text(
            f"rounds = 1\nreplicates = {replicates}\n"
            f"{start} = {{ start = 0, stop = 1, num = {settings} }}\n"
        )
        return in_new_process(_MEMORY.format(file=str(file), out=str(file.with_suffix(""))))[0]


def rows() -> Iterator[Row]:
    yield from paired()
    yield from _against_mesa("silence", "PlainSilence", "cost", [0.05, 0.1, 0.2], 2000)
    yield from _against_mesa("mistrust", "PlainMistrust", "trust", [0.5, 0.7, 0.9], 300)
    yield from mesas_examples()
    yield from memory()

    # With no rounds, all the time is overhead: checking, building, measuring, saving and export.
    empty = {"rounds": 0, "jobs": 1}
    costs = {"cost": {"start": 0, "stop": 1, "num": 3000}}
    for case, design in (("replicates", {"replicates": 3000}), ("settings", {"grid": costs})):
        seconds = _seconds_a_run("silence", **empty, **design)
        yield Row(f"overhead a run, 3,000 {case}", 1000 * seconds, "ms", target=1)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        nx.write_edgelist(nx.gnm_random_graph(2000, 100_000, 1), path := folder / "net", data=False)
        seconds = _seconds_a_run("mistrust", fixed={"network": str(path)}, replicates=2000, **empty)
        yield Row("overhead a run, on a file of 100,000 edges", 1000 * seconds, "ms", target=1)

        file = Path(__file__).parents[1] / "batch_runs" / "minority.toml"
        command = [sys.executable, "-m", "abm", "sweep", file, "--out", folder / "out", "--quiet"]
        for case in (
            "abm sweep minority.toml, with its plot",
            "the same again, with nothing to run",
        ):
            yield Row(case, best_time(lambda: subprocess.run(command, check=True), 1), "s")
