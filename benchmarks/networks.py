"""Reading files, generating graphs and meeting on them, against networkx and at ten times the size.

A file is read in a new process, so its time and memory include Python and every import.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import abm
from abm.networks import NETWORKS, SparseNetwork
from abm.parameters import check_values
from benchmarks.harness import Row, best_time, in_new_process

EDGES = 5_000_000
MODELS = {"silence": partial(abm.SilenceModel, group="random"), "mistrust": abm.MistrustModel}

FIRST_STEP = """
import abm
abm.SilenceModel(network={path!r}, group="random", rounds_per_step=1, rng=1).step()
"""
NETWORKX = """
import networkx
graph = networkx.read_edgelist({path!r})
"""


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from edge_lists(Path(folder))
        yield from other_formats(Path(folder))
    yield from meetings()
    yield from generators()


def random_edges(nodes: int, edges: int) -> np.ndarray:
    return np.random.default_rng(1).integers(nodes, size=(2, edges))


def write_edge_list(path: Path, edges: int, prefix: str = "") -> Path:
    ends = [prefix + pd.Series(end).astype(str) for end in random_edges(edges // 10, edges)]
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    pyarrow.csv.write_csv(pa.table(ends, names=["source", "target"]), path, options)
    return path


def time_and_memory(code: str, path: Path) -> list[float]:
    """Seconds and peak megabytes. The clock stops before Python takes the graph apart."""
    start = "import os, time\nstart = time.perf_counter()\n"
    end = "print(time.perf_counter() - start, peak_mb(), flush=True)\nos._exit(0)\n"
    return in_new_process(start + code.format(path=str(path)) + end)


def edge_lists(folder: Path) -> Iterator[Row]:
    tiny = write_edge_list(folder / "tiny.txt", 1000)
    time_and_memory(FIRST_STEP, tiny)  # fills numba's cache
    for ids, prefix in (("numbered", ""), ("named", "user")):
        path = write_edge_list(folder / f"{ids}.txt", EDGES, prefix)
        seconds, megabytes = time_and_memory(FIRST_STEP, path)
        their_seconds, their_megabytes = time_and_memory(NETWORKX, path)
        case, baseline = f"5 million edges, {ids} nodes: file to first step", "nx.read_edgelist"
        yield Row(case, seconds, "s", baseline, their_seconds, 5)
        yield Row(f"{case}, peak memory", megabytes, "MB", baseline, their_megabytes, 3)

    frame = pd.DataFrame(random_edges(EDGES // 100, EDGES // 10).T, columns=["source", "target"])
    ours = best_time(partial(abm.load_network, frame))
    theirs = best_time(partial(nx.from_pandas_edgelist, frame), repeats=1)
    yield Row("500,000 edges from a DataFrame", ours, "s", "nx.from_pandas_edgelist", theirs)

    # Without the imports, which would hide the growth. Caches make a little over 10 times linear.
    load = "import abm\nabm.load_network\nbase = peak_mb()\nstart = time.perf_counter()\n"
    load += "abm.load_network({path!r})\npeak_mb = lambda peak=peak_mb: peak() - base\n"
    small = time_and_memory(load, folder / "numbered.txt")
    large = time_and_memory(load, write_edge_list(folder / "large.txt", 10 * EDGES))
    for what, ours, usual in zip(("time", "memory"), large, small, strict=True):
        yield Row(f"Loading 50 million edges over 5 million, {what}", ours / usual, "×", target=15)


def other_formats(folder: Path) -> Iterator[Row]:
    graph = nx.gnm_random_graph(10_000, 50_000, seed=1)
    nx.set_node_attributes(graph, {node: "ab"[node % 2] for node in graph}, "party")
    nx.set_edge_attributes(graph, 1.5, "weight")
    for form in ("gml", "graphml", "gexf", "pajek"):
        path = folder / f"graph.{form}"
        getattr(nx, f"write_{form}")(graph, path)
        ours = best_time(partial(abm.load_network, path))
        theirs = best_time(partial(getattr(nx, f"read_{form}"), path), repeats=1)
        yield Row(f"50,000 edges from {form}", ours, "s", f"nx.read_{form}", theirs)


def nanoseconds_a_meeting(model: abm.PairModel) -> float:
    model.step()
    return best_time(model.step, repeats=7) * 1e9 / (model.rounds_per_step * model.network.n)


def meetings() -> Iterator[Row]:
    n = 10_000
    for degree in (10, 50):
        source, target = random_edges(n, n * degree // 2)
        weight = np.random.default_rng(2).lognormal(size=len(source))
        sparse = SparseNetwork.from_edges(pd.RangeIndex(n), source, target, weight, directed=False)
        for name, model in MODELS.items():
            make = partial(model, rounds_per_step=500, rng=1)
            ours = nanoseconds_a_meeting(make(network=sparse))
            complete = nanoseconds_a_meeting(make(network="complete", n=n))
            case = f"A {name} meeting, weighted graph of 10,000 nodes and degree {degree}"
            yield Row(case, ours, "ns", "complete graph", complete, 0.5)


def generators() -> Iterator[Row]:
    for name in (
        "stochastic_block",
        "erdos_renyi",
        "watts_strogatz",
        "barabasi_albert",
        "homophilic",
        "lattice",
        "random_geometric",
    ):
        source, n = NETWORKS[name], 1_000_000
        sparse = {"within": 16 / n, "between": 4 / n} if name == "stochastic_block" else {}
        build = partial(source.build, check_values(source.parameters, {"n": n, **sparse}), seed=1)
        model = MODELS["silence"](network=build(), rounds_per_step=200, rng=1)
        ours, rounds = best_time(build, repeats=2), best_time(model.step, repeats=2)
        yield Row(f"Building {name}, a million nodes", ours, "s", "200 rounds on it", rounds, 1)
