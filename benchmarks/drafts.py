"""The models in examples/, against plain Mesa and graph-tool, and the time to compile them."""

import os
import runpy
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import mesa

from benchmarks.harness import Row, best_time, in_new_process
from benchmarks.models import REAL_NETWORKS

EXAMPLES = Path(__file__).parents[1] / "examples"
NAMES = (
    *("arguments", "axelrod", "bots", "coevolution", "friendships"),
    *("majority", "q_voter", "rumour", "scientists", "timeline"),
)
PLAIN_MESA = REAL_NETWORKS.with_name("yardstick") / "plain.py"
"""Runs an example's own lines on plain Mesa. Without it, the rows have no baseline."""
_GRAPH_TOOL = """
import sys, time, graph_tool, graph_tool.dynamics as dynamics, graph_tool.generation
graph_tool.openmp_set_num_threads(1)
name, side, rounds = sys.argv[1], *map(int, sys.argv[2:])
graph, times = graph_tool.generation.lattice([side, side], periodic=name == "majority"), []
if name == "axelrod":
    state = dynamics.AxelrodState(graph, f=5, q=10)
else:
    state = dynamics.MajorityVoterState(graph, q=3, r=0.1)
for _ in range(3):
    start = time.perf_counter()
    state.iterate_async(niter=side * side * rounds)
    times.append(time.perf_counter() - start)
print(1e9 * min(times) / (side * side * rounds))
"""
_COMPILING = """
import runpy, time
model = runpy.run_path({path!r})["build"](rng=1)
start = time.perf_counter()
model.advance(1)
print(time.perf_counter() - start)
"""


def path_of(name: str) -> str:
    return str(EXAMPLES / f"{name}.py")


def nanoseconds(model: mesa.Model, rounds: int, repeats: int = 3) -> float:
    return 1e9 * best_time(lambda: model.advance(rounds), repeats) / (rounds * len(model.agents))


def from_the_start(build: Callable[..., mesa.Model], rounds: int) -> float:
    """Average over new models, since a turn costs less once some of them have frozen."""
    build(rng=0).advance(rounds)  # compiling has rows of its own
    return statistics.fmean(nanoseconds(build(rng=seed), rounds, 1) for seed in range(3))


def rows() -> Iterator[Row]:
    yield from against_plain_mesa()
    yield from with_default_settings()
    yield from against_graph_tool()
    yield from compiling()
    yield memory()


def against_plain_mesa() -> Iterator[Row]:
    plain = runpy.run_path(str(PLAIN_MESA))["load"] if PLAIN_MESA.exists() else None
    gains = []
    for name in NAMES:
        build = runpy.run_path(path_of(name))["build"]
        rounds = max(20, 20_000 // build().network.n)
        theirs = from_the_start(plain(path_of(name)), rounds) if plain else None
        ours = nanoseconds(build(rng=1, rounds_per_step=20 * rounds), 20 * rounds)
        yield Row(f"{name}.py", ours, "ns", "plain Mesa", theirs, theirs and 10)
        in_python = from_the_start(partial(build, rounds_per_step=rounds, compiled=False), rounds)
        yield Row(f"{name}.py, in Python", in_python, "ns", "plain Mesa", theirs, theirs and 0.8)
        gains += [(theirs / ours, ours, theirs)] if theirs else []
    if gains:
        _, ours, theirs = statistics.median_low(gains)
        yield Row("the example with the median gain", ours, "ns", "plain Mesa", theirs, 50)


def with_default_settings() -> Iterator[Row]:
    """Both sides call the example's own `measure`, in Python, after every round."""
    plain = runpy.run_path(str(PLAIN_MESA))["load"] if PLAIN_MESA.exists() else None

    def measuring(build: Callable[..., mesa.Model], rng: int) -> mesa.Model:
        model = build(rng=rng)
        model.advance = lambda rounds: [(model.step(), model.measure(None)) for _ in range(rounds)]
        return model

    for name in NAMES:
        build = runpy.run_path(path_of(name))["build"]
        rounds = max(20, 30_000 // build().network.n)
        theirs = plain and from_the_start(partial(measuring, plain(path_of(name))), rounds)
        ours = from_the_start(build, rounds)
        yield Row(f"{name}.py, default settings", ours, "ns", "plain Mesa", theirs, theirs and 2)


def against_graph_tool() -> Iterator[Row]:
    python = os.environ.get("GRAPH_TOOL_PYTHON")
    for name in ("axelrod", "majority"):
        build = runpy.run_path(path_of(name))["build"]
        for side, rounds, target in ((100, 2000, 2), (1000, 20, 5)):
            model = build(side, rng=1, rounds_per_step=rounds)
            model.measure = lambda states: {}  # graph-tool measures nothing either
            case, ours = f"{name}.py, {side * side:,} agents", nanoseconds(model, rounds)
            command = [python, "-W", "ignore", "-c", _GRAPH_TOOL, name, str(side), str(rounds)]
            theirs = float(subprocess.check_output(command)) if python else None
            yield Row(case, ours, "ns", "graph-tool", theirs, theirs and target)


def compiling() -> Iterator[Row]:
    """The slowest first round: with nothing compiled yet, and with the last example compiled."""
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        scripts = [_COMPILING.format(path=path_of(name)) for name in NAMES]
        yield Row("an example's first round on a new install", in_new_process(scripts[-1])[0], "s")
        slowest = max(in_new_process(script)[0] for script in scripts)
        yield Row("the slowest example's first round after that", slowest, "s", target=3)


def memory() -> Row:
    code = f"""
import runpy
model = runpy.run_path({path_of("friendships")!r})["build"](10_000, rng=1, rounds_per_step=500)
model.advance(500)
before = peak_mb()
model.advance(5000)
print(peak_mb() - before)
"""
    return Row(
        "friendships.py, growth over 50 million turns", in_new_process(code)[0], "MB", target=10
    )
