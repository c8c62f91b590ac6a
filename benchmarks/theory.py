"""The theory against what one would write with scipy: fsolve from a grid of starts."""

import itertools
import math
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
from scipy.optimize import fsolve

import abm
from abm import theory
from benchmarks.harness import Row, best_time

SEARCH = "fsolve from a 20×20 grid"
SETTINGS: dict[str, dict[str, Any]] = {
    "Figure 4": {"gamma": 0.792, "delta": 2.97, "cost": 0.1, "beta": 10},
    "nine roots, beta 200": {"gamma": 20, "delta": 15, "cost": 0.4, "beta": 200},
    "1e-7 from a fold": {"gamma": 2.1402909, "delta": 2.36, "cost": 0.1, "beta": 10},
    "1e-7 from a pitchfork": {"gamma": 2.36, "delta": 2.36, "cost": 0.1, "beta": 6.0329696},
}
DIAGRAMS: dict[str, tuple[str, tuple[float, float], dict[str, Any]]] = {
    "Figure 5": ("gamma", (0.01, 10), {"gamma": 3, "delta": 2.36, "cost": 0.1, "beta": 10}),
    "Figure 7": ("cost", (-1, 1), {"gamma": 2.1, "delta": 2.1, "cost": 0.1, "beta": 10}),
    "Figure 9": ("beta", (0.01, 20), {"gamma": 2.36, "delta": 2.36, "cost": 0.1, "beta": 10}),
    "nine roots, beta 200": ("cost", (-1, 1), SETTINGS["nine roots, beta 200"]),
}


def grid_search(gamma: float, delta: float, cost: float, beta: float) -> np.ndarray:
    """The roots that fsolve reaches, repeats included. Plain floats are its fastest form."""

    def drift(q: np.ndarray) -> tuple[float, float]:
        q1, q2 = q.tolist()
        p1, p2 = (1 + math.tanh(beta * q1 / 2)) / 2, (1 + math.tanh(beta * q2 / 2)) / 2
        return (gamma * p1 - p2) / (gamma + 1) - cost - q1, (delta * p2 - p1) / (
            delta + 1
        ) - cost - q2

    starts = itertools.product(np.linspace(-1 - cost, 1 - cost, 20), repeat=2)
    with warnings.catch_warnings(action="ignore"):
        ends = [fsolve(drift, start) for start in starts]
    return np.array([end for end in ends if math.hypot(*drift(end)) < 1e-13])


def milliseconds(work: Any, repeats: int = 5) -> float:
    return 1e3 * best_time(work, repeats)


def rows() -> Iterator[Row]:
    missed = 0
    for name, setting in SETTINGS.items():
        ours = theory.fixed_points(**setting)[["q1", "q2"]].to_numpy()
        apart = np.linalg.norm(grid_search(**setting)[:, None] - ours, axis=-1)
        missed += (apart.min(axis=1) > 1e-4).sum()
        ours_ms = milliseconds(partial(theory.fixed_points, **setting), 50)
        search = milliseconds(partial(grid_search, **setting))
        yield Row(f"fixed points, {name}", ours_ms, "ms", SEARCH, search, 20)
    yield Row("roots that fsolve finds and fixed_points misses", missed, "roots", target=0)

    for name, (parameter, span, setting) in DIAGRAMS.items():
        diagram = milliseconds(partial(theory.bifurcations, parameter, span, **setting))
        five = 5 * milliseconds(partial(grid_search, **setting))
        yield Row(f"bifurcation diagram, {name}", diagram, "ms", "five grid searches", five, 1)

    for name, weighted in itertools.product(list(SETTINGS)[:2], (True, False)):
        basins = milliseconds(partial(theory.basins, weighted=weighted, **SETTINGS[name]))
        field = "weighted" if weighted else "the paper's"
        yield Row(f"200×200 basins, {field}, {name}", basins, "ms", target=50)

    axes = dict.fromkeys(("gamma", "delta"), np.linspace(0, 6, 100))
    yield Row("100×100 map of stable regimes", milliseconds(lambda: theory.stable_map(axes)), "ms")

    for n in (1_000, 100_000):
        graph = nx.barabasi_albert_graph(n, 5, seed=1)
        model = abm.SilenceModel(network=graph, group="random", rounds_per_step=2000, rng=1)
        predict = milliseconds(partial(theory.agent_mean_field, model, 2000), 2)
        model.run(1)
        simulate = milliseconds(partial(model.run, 2000), 1)
        yield Row(f"per-agent mean field, {n:,} agents", predict, "ms", "one simulation", simulate)
