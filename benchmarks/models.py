"""The time of a meeting through `model.run`, against C++, plain Mesa and NDlib."""

import importlib.util
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import abm
from benchmarks import plain_mesa
from benchmarks.harness import Row, best_time, cpp_nanoseconds, in_new_process

MEETINGS = 10_000_000
REAL_NETWORKS = Path(__file__).parents[2] / "shared" / "networks"
PLAIN = {
    abm.SilenceModel: plain_mesa.PlainSilence,
    abm.MistrustModel: plain_mesa.PlainMistrust,
    abm.CoupledModel: plain_mesa.PlainCoupled,
    abm.DeffuantModel: plain_mesa.PlainDeffuant,
}


def rows() -> Iterator[Row]:
    yield from against_cpp()
    yield from extensions()
    yield from on_graphs()
    yield from against_plain_mesa()
    yield from memory()


def sized(model_class: type, n: int) -> dict:
    """The settings of loop.cpp, which on two blocks are the defaults but for the start."""
    if model_class is abm.SilenceModel:
        return {"n1": n // 2, "n2": n // 2, "initial_q2": 0.3}
    return {"n": n}


def nanoseconds(model_class: type, rounds: int, **settings) -> float:
    """A meeting in a new model's first `run`, with one row at its end unless told otherwise."""
    settings.setdefault("rounds_per_step", rounds)
    times = []
    for _ in range(4):  # the first loads the compiled code
        model = model_class(rng=1, **settings)
        times.append(best_time(partial(model.run, rounds), repeats=1))
    return 1e9 * min(times) / (rounds * model.network.n)


def rounds_for(n: int) -> int:
    return max(10, MEETINGS // n)


def against_cpp() -> Iterator[Row]:
    targets = {("silence", 200): 3, ("mistrust", 10_000): 3.5}
    for model_class in (abm.SilenceModel, abm.MistrustModel):
        name = model_class.name
        for n in (200, 10_000, 1_000_000 if name == "silence" else 1_200_000):
            # The printed equations in loop.cpp end in NaN, so it gets the paper's 50 rounds.
            rounds = rounds_for(n) if name == "silence" else min(50, rounds_for(n))
            if rounds * n < 100_000:
                continue
            ours = nanoseconds(model_class, rounds, **sized(model_class, n))
            target = 3 if n >= 1_000_000 else targets.get((name, n))
            yield Row(
                f"{name}, {n:,} agents", ours, "ns", "C++", cpp_nanoseconds(name, n, rounds), target
            )
            every_round = nanoseconds(
                model_class, rounds, rounds_per_step=1, **sized(model_class, n)
            )
            case = f"{name}, {n:,} agents, measured every round"
            target = {("silence", 200): 2.5, ("silence", 10_000): 3.5}.get((name, n))
            cpp = cpp_nanoseconds(name, n, rounds)
            yield Row(case, every_round, "ns", "C++, no measures", cpp, target)
    cpp = cpp_nanoseconds("mistrust", 10_000, 50)
    for choice in ({"variant": "fixed"}, {"variant": "evolving"}, {"update": "sequential"}):
        ours = nanoseconds(abm.MistrustModel, 50, n=10_000, **choice)
        yield Row(f"mistrust, 10,000 agents, {next(iter(choice.values()))}", ours, "ns", "C++", cpp)
    early = nanoseconds(abm.MistrustModel, 50, n=10_000)
    late = nanoseconds(abm.MistrustModel, 3000, n=10_000)
    yield Row("mistrust, 3,000 rounds (σ at its floor)", late, "ns", "first 50 rounds", early, 0.9)


def extensions() -> Iterator[Row]:
    for n in (200, 10_000, 1_000_000):
        rounds = min(rounds_for(n), 5000)
        silence, mistrust, coupled, deffuant = (
            nanoseconds(m, rounds, **sized(m, n)) for m in PLAIN
        )
        both = silence + mistrust
        yield Row(f"coupled, {n:,} agents", coupled, "ns", "silence + mistrust", both, 1 / 1.25)
        yield Row(f"deffuant, {n:,} agents", deffuant, "ns")
    ours = nanoseconds(abm.DeffuantModel, 1000, network="lattice", n=10_000)
    case = "deffuant, 100 × 100 lattice"
    yield Row(case, ours, "ns", "C++ mistrust", cpp_nanoseconds("mistrust", 10_000, 50), 4)
    if importlib.util.find_spec("ndlib"):
        graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(100, 100, periodic=True))
        yield Row(case, ours, "ns", "NDlib", ndlib_nanoseconds(graph, 0), 1000)


def ndlib_model(graph: nx.Graph, gamma: float, epsilon: float = 0.2, seed: int = 1):
    from ndlib.models import ModelConfig, opinions

    model, configuration = opinions.AlgorithmicBiasModel(graph, seed), ModelConfig.Configuration()
    configuration.add_model_parameter("epsilon", epsilon)
    configuration.add_model_parameter("gamma", gamma)
    model.set_initial_status(configuration)
    model.iteration(node_status=False)  # the first only reports the start
    return model


def ndlib_nanoseconds(graph: nx.Graph, gamma: float) -> float:
    return (
        1e9
        * best_time(partial(ndlib_model(graph, gamma).iteration, node_status=False))
        / len(graph)
    )


def on_graphs() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    networks = {}
    for n in (10_000, 1_000_000):
        ends = rng.integers(n, size=(2, 5 * n))
        for kind, weights in (("sparse", None), ("weighted", rng.random(5 * n))):
            networks[f"{kind}, {n:,} nodes"] = abm.networks.SparseNetwork.from_edges(
                pd.RangeIndex(n), *ends, weights, directed=False
            )
    for name in ("polblogs.gml", "retweet.graphml.gz"):
        if (REAL_NETWORKS / name).exists():
            networks[name] = abm.load_network(REAL_NETWORKS / name)
    for name, network in networks.items():
        for model_class in PLAIN:
            groups = {"group": "random"} if model_class is abm.SilenceModel else {}
            ours = nanoseconds(model_class, rounds_for(network.n) // 2, network=network, **groups)
            yield Row(f"{model_class.name}, {name}", ours, "ns")


def against_plain_mesa() -> Iterator[Row]:
    for model_class, plain_class in PLAIN.items():
        default = model_class().network.n
        for n in dict.fromkeys((default, 200, 10_000)):
            settings, rounds = sized(model_class, n), max(5, 50_000 // n)
            plain = 1e9 * time_steps(partial(plain_class, **settings), rounds) / (rounds * n)
            ours = nanoseconds(model_class, 20 * rounds, rounds_per_step=1, **settings)
            case = f"{model_class.name}, {n:,} agents"
            yield Row(f"{case}, default settings", ours, "ns", "plain Mesa", plain, 30)
            if n == default:
                ours = nanoseconds(
                    model_class, rounds, rounds_per_step=1, compiled=False, **settings
                )
                yield Row(f"{case}, in Python", ours, "ns", "plain Mesa", plain, 0.5)


def time_steps(make_model, steps: int) -> float:
    """Seconds for a bare loop of steps on a new model."""
    times = []
    for _ in range(3):
        model = make_model(rng=1)
        start = time.perf_counter()
        for _ in range(steps):
            model.step()
        times.append(time.perf_counter() - start)
    return min(times)


def memory() -> Iterator[Row]:
    code = """
import time, abm
abm.{model}().run(1)
before, start = peak_mb(), time.perf_counter()
model = abm.{model}(**{settings})
built = time.perf_counter() - start
model.run(2)
print(built, peak_mb() - before, peak_mb())
"""
    for model_class in PLAIN:
        name = model_class.name
        million, ten_million = (
            in_new_process(code.format(model=model_class.__name__, settings=sized(model_class, n)))
            for n in (10**6, 10**7)
        )
        yield Row(f"{name}, build a million agents", million[0], "s", target=0.5)
        yield Row(f"{name}, a million agents, beyond the imports", million[1], "MB", target=100)
        yield Row(f"{name}, ten million agents, whole process", ten_million[2], "MB", target=1500)
