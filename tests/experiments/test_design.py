import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import abm
from abm import InputError
from abm.experiments import Experiment
from abm.experiments.design.grid_axes import axis


def cells(model="silence", **design):
    return pd.DataFrame(one.cells for one in Experiment(model, rounds=1, **design).settings())


def test_a_grid_gives_every_combination_with_the_last_name_fastest():
    found = cells(grid={"cost": np.array([0.1, 0.2]), "n1": range(10, 40, 10)})
    assert list(found.itertuples(index=False)) == list(itertools.product([0.1, 0.2], [10, 20, 30]))


@pytest.mark.parametrize(
    ("given", "whole", "expected"),
    [
        ({"start": 0.1, "stop": 0.5, "num": 5}, False, [0.1, 0.2, 0.3, 0.4, 0.5]),
        ({"start": -0.3, "stop": 0.1, "step": 0.1}, False, [-0.3, -0.2, -0.1, 0, 0.1]),
        ({"start": 1, "stop": 0, "step": -0.4}, False, [1, 0.6, 0.2]),
        ({"start": 0.001, "stop": 1, "num": 4, "log": True}, False, [0.001, 0.01, 0.1, 1]),
        ({"start": 1, "stop": 4, "num": 7, "log": True}, True, [1, 2, 3, 4]),
        ("karate", False, ["karate"]),
    ],
)
def test_ranges(given, whole, expected):
    assert axis("x", given, whole) == expected


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.integers(-100, 100), st.integers(1, 50), st.integers(1, 30))
def test_ranges_hit_the_decimals_that_a_person_would_type(start, step, steps):
    ends = {"start": start / 100, "stop": (start + step * steps) / 100}
    typed = [(start + step * k) / 100 for k in range(steps + 1)]
    assert axis("x", {**ends, "num": steps + 1}, False) == typed
    assert axis("x", {**ends, "step": step / 100}, False) == typed


def test_a_parameter_applies_to_the_networks_that_take_it():
    grid = {"network": ["complete", "watts_strogatz"], "rewiring": [0.0, 0.5]}
    found = cells("mistrust", grid=grid, fixed={"n": 50, "k": 4}).fillna(-1)
    assert found.to_numpy().tolist() == [
        ["complete", -1, 50, -1],
        ["watts_strogatz", 0.0, 50, 4],
        ["watts_strogatz", 0.5, 50, 4],
    ]


def test_a_graph_a_list_and_a_schedule_are_each_one_value():
    fixed = {"uncertainty": [0.1] * 5, "schedule": [{"at": 1, "trust": 0.5}]}
    found = cells("mistrust", grid={"network": nx.path_graph(5)}, fixed=fixed)
    assert found["schedule"].tolist() == ['[{"at":1,"trust":0.5}]']


def test_graphs_of_one_name_get_different_labels():
    graphs = [nx.Graph(nx.path_graph(n), name="path") for n in (3, 4)]
    assert cells("mistrust", grid={"network": graphs})["network"].nunique() == 2


def test_rows_are_crossed_with_the_grid_and_blanks_are_defaults():
    rows = pd.DataFrame({"n1": [10, None], "cost": [0.3, 0.4]})
    found = cells(rows=rows, grid={"beta": [1, 2]})
    assert found.to_numpy().tolist() == [[10, 0.3, 1], [10, 0.3, 2], [100, 0.4, 1], [100, 0.4, 2]]


@pytest.mark.parametrize(
    "text",
    [
        'n1,cost,committed\n10,0.25,"[1,2]"\n20,0.5,\n',
        "\ufeffMy settings\r\n\r\n N1 ;Cost;Committed\r\n10;0,25;[1,2]\r\n;;\r\n20;0,5;\r\n",
    ],
)
def test_rows_from_a_file_as_people_save_it(tmp_path, text):
    (tmp_path / "rows.csv").write_bytes(text.encode())
    found = cells(rows="rows.csv", relative_to=tmp_path)
    assert found.to_numpy().tolist() == [[10, 0.25, "[1,2]"], [20, 0.5, 0.0]]


@pytest.mark.parametrize("cell", ["1.5", "much"])
def test_a_bad_row_is_named_by_its_line(tmp_path, cell):
    (tmp_path / "rows.csv").write_text(f"n1,q11\n10,0.1\n\n20,{cell}\n")
    with pytest.raises(InputError, match=r"rows\.csv, line 4: q11"):
        cells(rows=tmp_path / "rows.csv")


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"grid": {"cots": [1]}}, 'did you mean "cost"'),
        ({"grid": {"alpha": [0.1, 2]}}, "alpha must be a number from 0 to 1, not 2"),
        ({"grid": {"cost": []}}, "from 1 to"),
        ({"grid": {"cost": itertools.count()}}, "from 1 to"),
        ({"grid": {"cost": [0.2, "0.20"]}}, "cost=0.2 twice"),
        ({"grid": {"cost": {"start": 0, "stop": 1}}}, "either num or"),
        ({"grid": {"cost": {"start": 0, "stop": 1, "step": -1}}}, "do not take cost"),
        ({"grid": {"cost": {"start": 0, "stop": 1, "num": 3, "log": True}}}, "above 0"),
        ({"grid": {"cost": [1]}, "fixed": {"cost": 1}}, "two parts"),
        ({"grid": {"rng": [1, 2]}}, "its own seed"),
        ({"grid": {"network": ["karat"]}}, 'did you mean "karate"'),
        ({"grid": {"network": [lambda: 1, lambda: 2]}}, "both called"),
        ({"grid": {"cost": range(9999), "beta": range(9999)}}, "the limit is 10,000,000"),
        ({"grid": {"model": ["mistrust", "deffuant"]}}, "sweeps other models"),
        ({"model": None}, "name a model"),
        ({"model": ["mistrust", "deffuant"], "fixed": {"cost": 1}}, "for mistrust or deffuant"),
        ({"series": [0, 2]}, "a round in series must be a whole number from 0 to 1, not 2"),
        ({"series": []}, "lists no rounds"),
        ({"grid": {"cost": [0, 1]}, "baseline": {"cost": 0}}, "add paired"),
        ({"grid": {"cost": [0, 1]}, "baseline": {"cost": 2}, "paired": True}, "no setting has"),
        (
            {"grid": {"cost": [0, 1]}, "baseline": {"beta": 2}, "paired": True},
            '"beta" for the base',
        ),
        ({"grid": [1]}, "grid must be a table"),
        ({"fixed": {"network": "none.csv"}}, "no such file"),
        ({"fixed": {"schedule": [{"at": 1, "n1": 5}]}}, "cannot change"),
        ({"replicates": 0}, "replicates must be"),
        ({"rows": [{"n1": 5}], "sample": {}}, "not both"),
        ({"sample": {"method": "sobol", "points": 100, "ranges": {"cost": [0, 1]}}}, "64 or 128"),
        ({"sample": {"method": "lhs", "points": 4, "ranges": {"alpha": [0, 2]}}}, "alpha must"),
        ({"sample": {"method": "lhs", "points": 4, "ranges": {"group": [0, 2]}}}, "not a number"),
    ],
)
def test_a_bad_design_is_refused_with_its_cause(design, message):
    with pytest.raises(InputError, match=message):
        cells(**design)


@pytest.mark.parametrize("method", ["lhs", "sobol"])
def test_a_sample_puts_one_point_in_each_stratum(method):
    ranges = {"cost": [0, 2], "alpha": {"start": 1e-4, "stop": 1, "log": True}, "n1": [1, 16]}
    found = cells(sample={"method": method, "points": 16, "ranges": ranges})
    for unit in (found["cost"] / 2, np.log10(found["alpha"]) / 4 + 1, (found["n1"] - 1) / 16):
        assert sorted((unit * 16).astype(int)) == list(range(16))


def test_a_longer_sobol_sample_begins_with_the_shorter():
    short, long = (
        cells(sample={"method": "sobol", "points": n, "ranges": {"cost": [0, 1]}}) for n in (8, 16)
    )
    assert long.head(8).equals(short)


def test_rows_that_a_network_cannot_tell_apart_run_once_on_it(sweep):
    grid = {"network": ["complete", "watts_strogatz"]}
    runs = sweep("mistrust", grid, rows=[{"k": 4}, {"k": 6}])
    assert runs["k"].fillna(0).tolist() == [0, 4, 6]


def test_repeated_rows_each_get_their_result_in_order_and_run_once(sweep, tmp_path):
    costs, seen = [0.3, 0.1, 0.3, 0.2, 0.1], []
    rows = [{"cost": cost} for cost in costs]
    runs = sweep(
        "silence", rows=rows, replicates=2, out=tmp_path, progress=lambda *n: seen.append(n)
    )
    alone = sweep("silence", {"cost": [0.1, 0.2, 0.3]}, replicates=2).set_index(
        ["cost", "replicate"]
    )
    assert runs["run"].tolist() == list(range(10))
    assert runs["q1"].tolist() == [alone["q1"][cost, k] for cost in costs for k in (0, 1)]
    assert abm.load_results(tmp_path).summary["cost"].tolist() == costs
    assert seen[-1] == (6, 6)


def test_a_morris_design_from_salib_finds_the_parameter_that_matters(sweep):
    problem = {"num_vars": 2, "names": ["initial_q", "cost"], "bounds": [[-1, 1], [0, 1]]}
    points = pytest.importorskip("SALib.sample.morris").sample(problem, 10, seed=1)
    assert len(np.unique(points, axis=0)) < len(points)
    runs = sweep("silence", rows=pd.DataFrame(points, columns=problem["names"]), rounds=0)
    analyze = pytest.importorskip("SALib.analyze.morris").analyze
    effects = analyze(problem, points, runs["q1"].to_numpy(), seed=1)["mu_star"]
    assert list(effects) == pytest.approx([2, 0])


@pytest.mark.parametrize(
    "design",
    [
        {"model": ["mistrust", abm.DeffuantModel], "grid": {"epsilon": [0.1, 0.3]}},
        {"grid": {"model": ["mistrust", "deffuant"], "epsilon": [0.1, 0.3]}},
        {"model": "mistrust", "grid": {"model": ["mistrust", "deffuant"], "epsilon": [0.1, 0.3]}},
        {
            "rows": [
                {"model": "mistrust"},
                *({"model": "deffuant", "epsilon": e} for e in (0.1, 0.3)),
            ]
        },
    ],
)
def test_the_model_is_an_axis_and_each_gets_the_parameters_that_it_takes(sweep, design):
    runs = sweep(**design, fixed={"n": 30, "trust": 0.5})
    assert runs["model"].tolist() == ["mistrust", "deffuant", "deffuant"]
    assert runs["trust"].notna().tolist() == runs["epsilon"].isna().tolist() == [True, False, False]
    mistrust = sweep("mistrust", fixed={"n": 30, "trust": 0.5})
    deffuant = sweep("deffuant", {"epsilon": [0.1, 0.3]}, fixed={"n": 30})
    assert runs["opinion_sd"].tolist() == [*mistrust["opinion_sd"], *deffuant["opinion_sd"]]


def test_a_folder_of_several_models_takes_one_more(sweep, tmp_path):
    first = sweep(["mistrust"], out=tmp_path)
    runs = sweep(["mistrust", "silence"], out=tmp_path)
    assert runs["opinion_sd"][0] == first["opinion_sd"][0]
    assert runs["q1"].notna().tolist() == [False, True]


@pytest.mark.parametrize(
    "design",
    [
        {"grid": {"cost": [0, 1]}, "fixed": {"schedule": [{"at": 0, "cost": 0.3}]}},
        {"rows": [{"beta": 1}, {"beta": 2}], "fixed": {"schedule": {"at": 0, "beta": 5}}},
        {"grid": {"q11": [0.1, 0.2]}, "fixed": {"schedule": [{"at": 0, "gamma": 2}]}},
        {"grid": {"cost": [0, 1], "schedule": [None, [{"at": 0, "cost": 0.3}]]}},
    ],
)
def test_a_swept_value_that_the_schedule_overrides_at_once_is_refused(design):
    with pytest.raises(InputError, match="would change nothing, since the schedule sets"):
        cells(**design)


@pytest.mark.parametrize(
    "fixed",
    [
        {"cost1": 0.1, "cost2": 0.2},
        {"cost1": 0.1, "schedule": [{"at": 0, "cost2": 0.2}]},
        {"schedule": [{"at": 0, "cost1": 0.1, "cost2": 0.2}]},
    ],
)
def test_a_swept_cost_must_reach_some_group(sweep, fixed):
    with pytest.raises(InputError, match="cost would change nothing, since cost1 and cost2"):
        sweep("silence", {"cost": [0, 1]}, fixed=fixed)
    three = fixed | {"network": "k_block", "blocks": 3}
    assert sweep("silence", {"cost": [0, 1]}, fixed=three, paired=True)["q3"].nunique() == 2


def test_a_file_of_rows_takes_values_that_differ_by_agent(sweep, tmp_path):
    (tmp_path / "rows.csv").write_text(
        'alpha\n0.1\n"uniform(0.01, 0.05)"\n"[0.1, 0.2, 0.3, 0.4]"\n'
    )
    runs = sweep("silence", rows=tmp_path / "rows.csv", fixed={"n1": 2, "n2": 2})
    alphas = [0.1, "uniform(0.01, 0.05)", [0.1, 0.2, 0.3, 0.4]]
    for row, alpha in zip(runs.itertuples(), alphas, strict=True):
        alone = abm.SilenceModel(n1=2, n2=2, alpha=alpha, rng=row.seed)
        assert alone.run(5)["q1"].iloc[-1] == row.q1


@pytest.mark.parametrize("change", [{"at": 1, "cost": 0.3}, {"at": 0, "until": 9, "cost": 0.3}])
def test_a_swept_value_that_acts_before_the_schedule_is_run(sweep, change):
    runs = sweep("silence", {"cost": [0, 1]}, fixed={"schedule": [change]}, paired=True)
    assert runs["q1"][0] > runs["q1"][1]


def test_a_named_index_is_a_column_of_the_rows(sweep):
    rows = pd.DataFrame({"n1": [10, 20], "cost": [0.1, 0.2]}).set_index("n1")
    assert sweep("silence", rows=rows)["n1"].tolist() == [10, 20]


def test_an_array_loses_its_rounding_error_and_no_other_digit(sweep):
    ranged = sweep("silence", {"cost": {"start": -0.3, "stop": 0.3, "step": 0.1}})
    assert sweep("silence", {"cost": np.arange(-0.3, 0.35, 0.1)}).equals(ranged)
    exact = [-1, 1e-20, 1 / 3]
    assert sweep("silence", {"cost": np.array(exact)})["cost"].tolist() == exact
