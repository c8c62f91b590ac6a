"""Plain Mesa models in sweeps. The truth is the loop that a user of Mesa would write."""

import enum
import inspect
import random
import sys
import weakref
from functools import partial

import mesa
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from mesa import examples

import abm
from abm.cli import main

HAS_SCENARIOS = hasattr(mesa.Model, "scenario")
SMALL = {"width": 8, "height": 8}
EXAMPLES = {
    "BoidFlockers": {"population_size": 10},
    "BoltzmannWealth": {"n": 20},
    "ConwaysGameOfLife": SMALL,
    "EpsteinCivilViolence": SMALL,
    "MultiLevelAllianceModel": {"n": 10},
    "PdGrid": SMALL,
    "Schelling": SMALL | {"homophily": 0.6},
    "SugarscapeG1mt": {"initial_population": 30},
    "VirusOnNetwork": {"num_nodes": 30},
    "WolfSheep": SMALL | {"initial_sheep": 10, "initial_wolves": 5},
}
WITHOUT_COLLECTOR = {
    "BoidFlockers": {"x": lambda model: float(sum(a.position[0] for a in model.agents))},
    "ConwaysGameOfLife": {"alive": lambda model: sum(a.state for a in model.agents)},
}

pytestmark = pytest.mark.filterwarnings("ignore:Random number generator not specified")


class Pace(enum.Enum):
    SLOW, FAST = 1, 2


class Walker(mesa.Agent):
    place = 0.0


class Walk(mesa.Model):
    def __init__(self, n=3, speed=1, stop_at=None, rng=None):
        super().__init__(rng=rng)
        self.speed, self.stop_at, self.total = speed, stop_at, 0.0
        Walker.create_agents(self, n)
        self.datacollector = mesa.DataCollector({"total": "total"}, {"place": "place"})
        self.datacollector.collect(self)

    def step(self):
        for agent in self.agents:
            agent.place += self.speed * self.random.random()
        self.total = sum(agent.place for agent in self.agents)
        self.running = self.steps != self.stop_at
        self.datacollector.collect(self)


def plain_loop(model, rounds):
    for _ in range(rounds):
        if model.running:
            model.step()
    return model


def example(name, seed):
    model_class, values = getattr(examples, name), EXAMPLES[name]
    random.seed(seed + 10**15)  # as the manual says
    keywords = inspect.signature(model_class).parameters
    if "scenario" in keywords:
        members = vars(sys.modules[model_class.__module__]).items()
        (scenario,) = (v for n, v in members if n.endswith("Scenario") and n != "Scenario")
        own = {name: value for name, value in values.items() if name in keywords}
        return model_class(**own, scenario=scenario(**values, rng=seed))
    return model_class(**values, **{"rng" if "rng" in keywords else "seed": seed})


def test_every_example_is_covered():
    assert set(examples.__all__) == set(EXAMPLES)


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_of_mesas_examples_equals_its_plain_loop_or_is_refused(sweep, name):
    model_class, fixed = getattr(examples, name), EXAMPLES[name]
    if name == "WolfSheep" and not HAS_SCENARIOS:
        with pytest.raises(abm.InputError, match="run by a simulator"):
            sweep(model_class)
        return
    if name == "MultiLevelAllianceModel":
        with pytest.raises(abm.InputError, match="collects nothing in its steps"):
            sweep(model_class, fixed=fixed)
        return
    if reporters := WITHOUT_COLLECTOR.get(name):
        with pytest.raises(abm.InputError, match=r"no DataCollector.*model_reporters"):
            sweep(model_class, fixed=fixed)
        fixed = fixed | {"model_reporters": reporters}
    runs = sweep(model_class, fixed=fixed, replicates=2, rounds=4)
    assert runs["error"].isna().all()
    for row in runs.to_dict("records"):
        model = plain_loop(example(name, row["seed"]), 4)
        if reporters:
            expected = {measure: report(model) for measure, report in reporters.items()}
        else:
            expected = model.datacollector.get_model_vars_dataframe().iloc[-1].to_dict()
        found = {measure: row.get(f"final_{measure}", row[measure]) for measure in expected}
        np.testing.assert_equal(found, expected)
        assert row["round"] == model.steps


@pytest.mark.parametrize(("series", "rounds"), [(True, range(6)), (2, [0, 2, 4, 5]), ([3], [3])])
def test_series_and_agents_are_the_collectors(sweep, series, rounds):
    runs = sweep(Walk, {"speed": [0.5]}, series=series, agents=True)
    collector = plain_loop(Walk(speed=0.5, rng=int(runs["seed"][0])), 5).datacollector
    assert runs.series["round"].tolist() == list(rounds)
    assert runs.series["total"].tolist() == [collector.model_vars["total"][r] for r in rounds]
    expected = collector.get_agent_vars_dataframe().loc[5, "place"].to_dict()
    assert runs.agents.set_index("AgentID")["place"].to_dict() == expected


def test_added_reporters_join_the_models_own(sweep):
    fixed = {"model_reporters": {"double": lambda m: 2 * m.total}}
    fixed |= {"agent_reporters": {"id": "unique_id"}}
    runs = sweep(Walk, fixed=fixed, agents=True)
    assert runs["double"].equals(2 * runs["total"].rename("double"))
    assert runs.agents["id"].tolist() == [1, 2, 3]


def test_running_and_until_stop_it(sweep):
    assert sweep(Walk, {"stop_at": [2, 9]})["round"].tolist() == [2, 5]
    for until in ({"total": {"above": 4}}, "total>4", lambda model: model.total > 4):
        row = sweep(Walk, until=until, rounds=50).iloc[0]
        totals = plain_loop(Walk(rng=int(row["seed"])), 50).datacollector.model_vars["total"]
        assert (row["round"], row["reached"]) == (np.argmax(np.array(totals) > 4), True)


def test_a_model_that_collects_before_it_moves_gives_its_last_row(sweep):
    class Early(mesa.Model):
        def __init__(self, rng=None):
            super().__init__(rng=rng)
            self.count, self.collector = 0, mesa.DataCollector({"count": "count"})

        def step(self):
            self.collector.collect(self)
            self.count += 1

    np.testing.assert_equal(
        sweep(Early, rounds=2, series=True).series["count"].values, [np.nan, 0, 1]
    )


def test_keywords_reach_a_base_class_and_the_seed_suits_numpy(sweep):
    class Faster(Walk):
        def __init__(self, seed=None, **keywords):
            np.random.seed(seed)  # noqa: NPY002
            boost = keywords.pop("boost", 1)
            super().__init__(rng=seed, **keywords)
            self.speed *= boost

    row = sweep(Faster, fixed={"n": 2, "boost": 3}).iloc[0]
    assert row["total"] == plain_loop(Walk(n=2, speed=3, rng=int(row["seed"])), 5).total


def test_our_own_keywords_mean_nothing_special_and_each_run_has_its_own_graph(sweep):
    class OnGraph(mesa.Model):
        def __init__(self, network, nodes="all", rng=None):
            super().__init__(rng=rng)
            network.add_node(len(network))
            self.size, self.datacollector = len(network), mesa.DataCollector({"size": "size"})
            self.datacollector.collect(self)

    runs = sweep(OnGraph, {"network": [nx.path_graph(4)], "nodes": ["some"]}, replicates=2)
    assert runs["size"].tolist() == [5, 5]


def test_ranges_are_whole_only_if_written_so(sweep):
    ranges = {"n": [2, 9], "speed": [0, 1]}
    runs = sweep(Walk, sample={"method": "lhs", "points": 4, "ranges": ranges})
    assert runs["error"].isna().all() and runs["n"].dtype == int
    assert sorted((4 * runs["speed"]).astype(int)) == [0, 1, 2, 3]
    assert sweep(Walk, {"speed": {"start": 1.0, "stop": 4, "num": 3}})["speed"][1] == 2.5


def test_a_file_of_rows_is_read_as_typed_and_text_from_python_stays_text(sweep, tmp_path):
    (tmp_path / "rows.csv").write_text("speed,stop_at\n1.5,2\n2,\n")
    runs = sweep(Walk, rows=tmp_path / "rows.csv")
    assert (runs["speed"].tolist(), runs["round"].tolist()) == ([1.5, 2], [2, 5])
    assert sweep(Walk, {"stop_at": ["2"]})["round"][0] == 5


def test_it_can_be_paired_with_one_of_ours(sweep):
    runs = sweep([Walk, "voter"], {"n": [12]}, paired=True)
    assert runs["seed"].nunique() == 1 and runs["error"].isna().all()
    assert runs["total"][0] == plain_loop(Walk(12, rng=int(runs["seed"][0])), 5).total


class NoSeed(Walk):
    def __init__(self, n=3):
        super().__init__(n)


class DropsSeed(Walk):
    def __init__(self, seed=None):
        super().__init__()


class KeepsOneSeed(Walk):
    def __init__(self, seed=None):
        super().__init__(rng=42)


class DrawsLate(DropsSeed):
    def step(self):
        self.total = self.random.random() if self.steps > 3 else 0


class HasOwnGenerator(Walk):
    def step(self):
        self.own = getattr(self, "own", None) or np.random.default_rng()
        self.total += self.own.random() < 1e-9


class NeedsRounds(Walk):
    def __init__(self, rounds, rng=None):
        super().__init__(rng=rng)


class TakesAnything(Walk):
    def __init__(self, rng=None, **values):
        self.values = values
        super().__init__(rng=rng)


class KeepsValues(Walk):
    def __init__(self, rng=None, **values):
        super().__init__(rng=rng)
        vars(self).update({"is_reset": False} | values)

    def step(self):
        super().step()
        if self.steps == 4 and self.is_reset:
            self.speed = 0


def test_parameters_may_come_only_through_keywords(sweep, tmp_path):
    (tmp_path / "rows.csv").write_text("speed\n1.5\n2\n")
    sample = {"method": "lhs", "points": 2, "ranges": {"speed": [1.0, 2.0]}}
    for design in (
        {"grid": {"speed": [1, 2]}},
        {"rows": tmp_path / "rows.csv"},
        {"sample": sample},
    ):
        for row in sweep(KeepsValues, fixed={"is_reset": True}, **design).itertuples():
            model = KeepsValues(rng=int(row.seed), speed=row.speed, is_reset=True)
            assert row.total == plain_loop(model, 5).total


@pytest.mark.slow
def test_such_a_parameter_can_be_fitted_or_given_to_the_command(tmp_path):
    data = {"round": [1], "total": [3.0], "total_se": [1.0]}
    fit = partial(abm.fit, KeepsValues, data, effective_draws=100, jobs=1, progress=False)
    assert 1.5 < fit({"speed": (0.0, 20.0)}).summary["mean"]["speed"] < 4
    with pytest.raises(abm.InputError, match='unknown parameter "sped"'):
        fit({"sped": (0.0, 20.0)})
    command = ["run", "KeepsValues", "--plugin", __file__, "--rounds", "2", "--seed", "1"]
    assert main([*command, "speed=2", "--out", str(tmp_path / "run.csv")]) == 0
    expected = plain_loop(KeepsValues(rng=1, speed=2), 2).total
    assert pd.read_csv(tmp_path / "run.csv")["total"].iloc[-1] == pytest.approx(expected)
    assert main([*command, "sped=2"]) != 0


def test_a_column_that_is_renamed_takes_no_other_columns_name(sweep):
    names = ["speed", "series_speed", "round", "model_round"]
    reporters = {name: lambda _, k=k: k for k, name in enumerate(names)}
    series = sweep(Walk, {"speed": [9]}, fixed={"model_reporters": reporters}, series=True).series
    expected = ["speed", "series_series_speed", "series_speed", "model_model_round", "model_round"]
    assert series[expected].iloc[0].tolist() == [9, 0, 1, 2, 3]


def test_a_generator_that_is_never_drawn_from_needs_no_seed(sweep):
    class SeedsOnlyRandom(Walk):
        def __init__(self, seed=None):
            super().__init__()
            self.random.seed(seed)

    row = sweep(SeedsOnlyRandom).iloc[0]
    assert row["total"] == plain_loop(SeedsOnlyRandom(int(row["seed"])), 5).total


def test_a_member_of_an_enum_is_shown_by_name(sweep):
    runs = sweep(Walk, {"stop_at": list(Pace)})
    assert runs["stop_at"].tolist() == ["Pace.SLOW", "Pace.FAST"]


@pytest.mark.parametrize(
    ("model", "design", "message"),
    [
        (KeepsOneSeed, {}, "the same draws whatever seed"),
        (DrawsLate, {}, "differ in the draws of self.random"),
        (HasOwnGenerator, {}, "differ in the draws of self.own"),
        (NeedsRounds, {}, 'needs a parameter "rounds"'),
        (TakesAnything, {"fixed": {"size": 1}}, r'"size" .* no use for it .* the __init__ of a'),
        (KeepsValues, {"grid": {"sped": [1, 2]}}, 'unknown parameter "sped"'),
        (NoSeed, {}, "takes no seed"),
        (DropsSeed, {}, 'one seed differ in the measure "total"'),
        (Walk, {"grid": {"sped": [1]}}, 'did you mean "speed"'),
        (Walk, {"fixed": {"network": "ring"}}, 'unknown parameter "network"'),
        (Walk, {"fixed": {"speed": "fast"}}, "speed must be a number"),
        (Walk, {"fixed": {"rng": 1}}, "its own seed"),
        (Walk, {"until": "totl>1"}, 'did you mean "total"'),
        (Walk, {"fixed": {"agent_reporters": {"a": "place"}}}, "add agents=True"),
        (Walk, {"fixed": {"model_reporters": {"total": "speed"}}}, "two measures"),
        (examples.VirusOnNetwork, {"agents": True}, "nothing about its agents"),
        (examples.Schelling, {"grid": {"homophilly": [0.1]}}, 'did you mean "homophily"'),
    ],
)
def test_bad_input_is_refused_before_the_folder_is_made(sweep, tmp_path, model, design, message):
    with pytest.raises(abm.InputError, match=message):
        sweep(model, **design, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_workers_and_an_extension_give_the_same_bytes(sweep, tmp_path, forking):
    design = {"model": examples.Schelling, "grid": {"homophily": [0.3, 0.5]}, "fixed": SMALL}
    sweep(**design, replicates=3, out=tmp_path / "one")
    sweep(**design, replicates=2, out=tmp_path / "two", jobs=2)
    seen = []
    sweep(**design, replicates=3, out=tmp_path / "two", progress=lambda done, _: seen.append(done))
    assert seen[0] == 4
    assert (tmp_path / "one/runs.csv").read_bytes() == (tmp_path / "two/runs.csv").read_bytes()


@pytest.mark.parametrize("name", ["Schelling", "BoltzmannWealth", "VirusOnNetwork"])
def test_a_finished_model_is_freed(sweep, name):
    models = []
    reporters = {"noted": lambda model: models.append(weakref.ref(model))}
    sweep(name, fixed={"model_reporters": reporters}, replicates=3)
    assert models and not any(model() for model in models[-3:])


@pytest.mark.slow
def test_a_fit_finds_the_exact_posterior():
    """One step of 30 walkers is nearly normal, with mean 15 and variance 2.5 for a speed of 1."""
    data = pd.DataFrame({"round": [1], "total": [30.0], "total_se": [3.0]})
    fit = abm.fit(Walk, data, {"speed": (1.0, 4.0)}, fixed={"n": 30}, jobs=1, progress=False)
    speeds = np.linspace(1, 4, 1000)
    variance = 9 + 2.5 * speeds**2
    density = np.exp(-((30 - 15 * speeds) ** 2) / (2 * variance)) / np.sqrt(variance)
    mean = np.average(speeds, weights=density)
    sd = np.sqrt(np.average((speeds - mean) ** 2, weights=density))
    assert fit.summary.loc["speed", ["mean", "sd"]].tolist() == pytest.approx([mean, sd], abs=0.05)
    assert fit.forecast([2], progress=False)["mean"][0] == pytest.approx(30 * mean, rel=0.05)


def test_no_name_of_a_parameter_or_a_measure_is_taken_for_something_else(sweep):
    class Revolt(mesa.Model):
        def __init__(self, regime_force=1, income_mean=1, rng=None):
            super().__init__(rng=rng)
            values = {"income_mean": 2, "final_income_mean": 3, "regime_support": regime_force}
            self.datacollector = mesa.DataCollector(
                {n: lambda _, v=v: v for n, v in values.items()}
            )
            self.datacollector.collect(self)

    runs = sweep(Revolt, {"regime_force": [1, 2], "income_mean": [1]})
    found = runs[["income_mean", "final_final_income_mean", "final_income_mean"]]
    assert found.iloc[0].tolist() == [1, 2, 3]
    drawn = [ax.lines[0].get_ydata().tolist() for ax in abm.plots.plot_sweep(runs).axes]
    assert drawn == [[2, 2], [3, 3], [1, 2]]
