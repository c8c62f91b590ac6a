"""The models in examples/: each compiles, agrees with plain Mesa, and shows its known result."""

import math
import runpy
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import abm

EXAMPLES = Path(__file__).parents[1] / "examples"
NAMES = (
    *("arguments", "axelrod", "bots", "coevolution", "friendships"),
    *("majority", "q_voter", "rumour", "scientists", "timeline"),
)
pytestmark = pytest.mark.slow


@cache
def module(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def finished(name, rounds, seed, **settings):
    model = module(name)["build"](rng=seed, compiled=True, rounds_per_step=rounds, **settings)
    model.advance(rounds)
    return model


def outcomes(name, rounds, runs, **settings):
    return pd.DataFrame(
        [finished(name, rounds, seed, **settings).measures() for seed in range(runs)]
    )


@pytest.mark.parametrize("name", NAMES)
def test_it_agrees_with_plain_mesa_and_with_its_own_run_in_python(name, reference):
    known, runs = reference("drafts")[name], 40
    ours = outcomes(name, known["rounds"], runs)
    for measure, theirs in known["measures"].items():
        error = theirs["sd"] * math.sqrt(1 / runs + 1 / known["runs"])
        assert ours[measure].mean() == pytest.approx(theirs["mean"], abs=3.5 * error)
    compiled, python = (module(name)["build"](rng=1, compiled=way) for way in (True, False))
    pd.testing.assert_frame_equal(compiled.run(8), python.run(8), rtol=1e-12)
    assert nx.utils.edges_equal(compiled.graph.edges(data=True), python.graph.edges(data=True))


def test_homophily_makes_two_poles():
    assert (outcomes("arguments", 2000, 20)["variance"] > 0.3).mean() > 0.5
    assert outcomes("arguments", 2000, 10, homophily=0)["variance"].max() < 0.1


def test_more_traits_leave_more_cultures():
    few, many = (outcomes("axelrod", 3000, 10, traits=q)["cultures"].mean() for q in (5, 15))
    assert few < 2
    assert many > 10


def test_a_few_bots_usually_win_the_public_voice():
    assert (outcomes("bots", 50, 40)["pro"] > 0.5).mean() > 0.75
    assert 0.25 < (outcomes("bots", 50, 40, bots=0)["pro"] > 0.5).mean() < 0.75


def test_the_network_falls_apart_above_the_critical_chance():
    below, above = (
        outcomes("coevolution", 500, 10, phi=phi)["largest"].mean() for phi in (0.2, 0.7)
    )
    assert below > 0.6
    assert above < 0.25


def test_friendships_last_between_the_like_minded():
    model = finished("friendships", 200, 1)
    strong = [abs(a.opinion - b.opinion) for a in model.agents for b, w in a.ties if w == 10]
    assert len(strong) > 300
    assert np.mean(strong) < 0.1


def test_order_gives_way_as_whim_rises():
    agreement = [outcomes("majority", 200, 2, whim=w)["agreement"].mean() for w in (0.02, 0.3, 1)]
    assert agreement == sorted(agreement, reverse=True)
    assert agreement[0] > 0.85
    assert agreement[-1] == pytest.approx(1 / 3, abs=0.02)


def test_the_q_voters_majority_is_that_of_the_mean_field():
    p = 0.2
    expected = math.sqrt(1 - 2 * p / (1 - p))
    assert outcomes("q_voter", 50, 30)["majority"].mean() == pytest.approx(expected, abs=0.025)


def test_a_fifth_never_hear_the_rumour():
    assert outcomes("rumour", 60, 30)["unaware"].mean() == pytest.approx(0.203, abs=0.012)


def test_a_ring_of_scientists_is_right_more_often_than_a_complete_graph():
    ring, complete = (
        outcomes("scientists", 1000, 300, graph=graph(10))["right"].mean()
        for graph in (nx.cycle_graph, nx.complete_graph)
    )
    assert ring > complete


def test_timelines_become_echo_chambers():
    models = [finished("timeline", 500, seed) for seed in range(5)]
    apart = [m for m in models if nx.number_weakly_connected_components(m.graph) > 1]
    assert len(apart) >= 3
    assert all(model.measures()["gap"] < 0.01 < model.measures()["spread"] for model in apart)


def test_a_paired_sweep_of_an_example_gives_the_rows_of_single_runs():
    model_class, graph = module("axelrod")["Axelrod"], nx.grid_2d_graph(5, 5)
    results = abm.sweep(
        model_class,
        {"traits": [2, 4, 8, 16]},
        fixed={"network": graph},
        rounds=100,
        seed=1,
        replicates=2,
        paired=True,
    )
    for row in results.itertuples():
        alone = model_class(network=graph, traits=row.traits, rng=row.seed)
        assert alone.run(100)["cultures"].iloc[-1] == row.cultures
