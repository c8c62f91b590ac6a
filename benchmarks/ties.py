"""Feeds, unfollowing and the classic models, against C++, graph-tool and NDlib."""

import importlib.util
import linecache
import os
import re
import subprocess
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import abm
from benchmarks.harness import Row, cpp_nanoseconds, in_new_process
from benchmarks.models import REAL_NETWORKS, nanoseconds, ndlib_model, ndlib_nanoseconds

ROUNDS = {10_000: 200, 1_000_000: 5}
_GRAPH_TOOL = """
import sys, time, graph_tool, graph_tool.dynamics, numpy
graph_tool.openmp_set_num_threads(1)
n, rounds = map(int, sys.argv[1:])
graph = graph_tool.Graph(n, directed=False)
graph.add_edge_list(numpy.random.default_rng(1).integers(n, size=(5 * n, 2)))
state, times = graph_tool.dynamics.VoterState(graph, q=2), []
for _ in range(3):
    start = time.perf_counter()
    state.iterate_async(niter=n * rounds)
    times.append(time.perf_counter() - start)
print(1e9 * min(times) / (n * rounds))
"""


@cache
def sparse(n: int) -> abm.networks.SparseNetwork:
    """A random graph of mean degree 10, as ties.cpp has."""
    ends = np.unique(np.sort(np.random.default_rng(1).integers(n, size=(2, 5 * n)), axis=0), axis=1)
    return abm.networks.SparseNetwork.from_edges(pd.RangeIndex(n), *ends, directed=False)


def rows() -> Iterator[Row]:
    yield from against_cpp()
    yield from voter()
    yield from others()
    if importlib.util.find_spec("ndlib"):
        yield from algorithmic_bias()
    yield from memory()


def against_cpp() -> Iterator[Row]:
    for n, rounds in ROUNDS.items():
        for case, cpp_name, model_class, settings, target in (
            ("deffuant, unfollow 0.1", "unfollow", abm.DeffuantModel, {"unfollow": 0.1}, 1.5),
            ("deffuant, feed 3", "feed", abm.DeffuantModel, {"feed": 3}, 2),
            ("Hegselmann-Krause", "average", abm.HegselmannKrauseModel, {}, 2),
        ):
            ours = nanoseconds(model_class, rounds, network=sparse(n), **settings)
            cpp = cpp_nanoseconds(cpp_name, n, rounds)
            yield Row(f"{case}, {n:,} nodes", ours, "ns", "C++", cpp, target if n < 10**6 else 4)


def voter() -> Iterator[Row]:
    python = os.environ.get("GRAPH_TOOL_PYTHON")
    for n, rounds in ROUNDS.items():
        case, ours = f"voter, {n:,} nodes", nanoseconds(abm.VoterModel, rounds, network=sparse(n))
        if python:
            command = [python, "-W", "ignore", "-c", _GRAPH_TOOL, str(n), str(rounds)]
            yield Row(case, ours, "ns", "graph-tool", float(subprocess.check_output(command)), 3)
        else:
            yield Row(case, ours, "ns")


def others() -> Iterator[Row]:
    everything = {"group": "random", "unfollow": 0.1, "feed": 3, "activity": "degree"}
    for n, rounds in ROUNDS.items():
        for case, model_class, settings in (
            ("silence, unfollow, feed and activity", abm.SilenceModel, everything),
            ("mistrust, unfollow 0.1", abm.MistrustModel, {"unfollow": 0.1}),
            ("Friedkin-Johnsen", abm.FriedkinJohnsenModel, {}),
            ("CODA", abm.CodaModel, {}),
            ("social feedback", abm.SocialFeedbackModel, {}),
        ):
            ours = nanoseconds(model_class, rounds, network=sparse(n), **settings)
            yield Row(f"{case}, {n:,} nodes", ours, "ns")
    if (path := REAL_NETWORKS / "hospital_contacts.dat.gz").exists():
        network = abm.load_network(path, source=2, target=3, time=1)
        ours = nanoseconds(abm.DeffuantModel, 20_000, network=network)
        yield Row("deffuant, replaying the hospital's contacts", ours, "ns")


def algorithmic_bias() -> Iterator[Row]:
    """The manual's own example. Agreement is the gap between the two means of the final spread,
    in standard errors."""
    page = Path(__file__).parents[1] / "docs" / "extending.md"
    text = page.read_text("utf-8")
    (block,) = (b for b in re.finditer(r"(?ms)^```python\n(.*?)^```", text) if "Biased" in b[1])
    example = {"abm": abm}
    exec(compile(block[1], _source_file(block[1]), "exec"), example)
    biased = partial(abm.DeffuantModel, agent_class=example["BiasedAgent"], compiled=True)
    graph = nx.gnm_random_graph(10_000, 50_000, seed=1)
    graph.remove_nodes_from(list(nx.isolates(graph)))
    graph = nx.convert_node_labels_to_integers(graph)
    ours = nanoseconds(biased, 20, network=graph)
    yield Row(
        "algorithmic bias, 10,000 nodes", ours, "ns", "NDlib", ndlib_nanoseconds(graph, 1.5), 50
    )

    small, spreads = nx.random_regular_graph(10, 100, seed=1), []
    for seed in range(60):
        theirs = ndlib_model(small, gamma=1.5, epsilon=0.35, seed=seed)
        for _ in range(30):
            theirs.iteration(node_status=False)
        model = biased(network=small, epsilon=0.35, rng=seed)
        spreads.append((model.run(30)["opinion_sd"].iloc[-1], np.std(list(theirs.status.values()))))
    gap = abs(np.diff(np.mean(spreads, axis=0))[0]) / np.sqrt(np.var(spreads, axis=0).sum() / 60)
    yield Row("algorithmic bias, gap from NDlib's final spread", gap, "s.e.", target=3)


def _source_file(source: str) -> str:
    """Register text as a notebook does, so that the compiler can read it."""
    linecache.cache["<example>"] = (len(source), None, source.splitlines(True), "<example>")
    return "<example>"


def memory() -> Iterator[Row]:
    code = """
import abm
settings = {"unfollow": 0.5, "whim": 0.1, "rounds_per_step": 1000}
model = abm.VoterModel(network="erdos_renyi", n=20_000, **settings)
model.advance(1000)
before = peak_mb()
model.advance(20_000)
print(peak_mb() - before)
"""
    case = "growth in memory over 400 million turns of rewiring"
    yield Row(case, in_new_process(code)[0], "MB", target=1)
