import threading

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import abm
from abm.engine.running import lanes
from abm.experiments import summarise
from abm.experiments.adapters import pair_model
from abm.experiments.running import runner
from abm.experiments.storage import tables

COSTS = [0.1, 0.2, 0.4]


@pytest.fixture
def widths(monkeypatch):
    """The number of models in each call that runs some side by side."""
    found, advance_together = [], pair_model.advance_together

    def counting(models, to_round):
        found.append(len(models))
        return advance_together(models, to_round)

    monkeypatch.setattr(pair_model, "advance_together", counting)
    return found


def test_settings_share_each_replicates_seed(sweep):
    runs = sweep("silence", {"cost": COSTS, "n1": [10, 20]}, replicates=4, paired=True)
    assert runs.groupby("replicate")["seed"].nunique().tolist() == [1] * 4
    assert runs["seed"].nunique() == 4
    assert sweep("mistrust", replicates=4, paired=True)["seed"].equals(runs["seed"].head(4))
    assert not sweep("mistrust", seed=1, paired=True)["seed"].isin(runs["seed"]).any()


@settings(max_examples=6, derandomize=True, deadline=None)
@given(
    st.lists(st.floats(-0.5, 1), min_size=2, max_size=5, unique_by=abs),
    st.sampled_from([{"network": "karate"}, {"n1": 9}, {"schedule": [{"at": 90, "beta": 3.0}]}]),
    st.integers(0, 99),
)
def test_each_row_replays_alone_bit_for_bit(costs, fixed, seed):
    grid = {"cost": costs, "alpha": [0.1, 0.3]}
    runs = abm.sweep(
        "silence",
        grid,
        fixed=fixed,
        rounds=250,
        seed=seed,
        paired=True,
        series=[80, 161],
        agents=True,
        jobs=1,
    )
    for row in runs.itertuples():
        model = abm.SilenceModel(cost=row.cost, alpha=row.alpha, **fixed, rng=row.seed)
        history = model.run(250)
        assert history.iloc[-1].to_dict() == {name: getattr(row, name) for name in history}
        assert runs.series["q1"][runs.series["run"] == row.run].tolist() == list(
            history["q1"][[80, 161]]
        )
        assert runs.agents["q"][runs.agents["run"] == row.run].tolist() == list(model.state["q"])


def test_settings_on_one_network_go_together_whatever_the_order_of_the_axes(sweep, widths):
    sweep("silence", {"cost": np.arange(70) / 100, "n1": [10, 20]}, paired=True, replicates=2)
    assert widths == [35] * 8


def test_fewer_large_models_go_together(sweep, widths, monkeypatch):
    monkeypatch.setattr(runner, "_MOST_AGENTS_TOGETHER", 400)
    sweep("silence", {"cost": [0, 0.1, 0.2, 0.3, 0.4]}, paired=True)
    assert widths == [2, 2, 1]


def test_a_failure_stays_with_its_own_run(sweep):
    reporters = {"ratio": lambda model: 1 / (model.round * model.cost - 0.4)}
    with pytest.warns(UserWarning, match="1 of 3 runs failed"):
        runs = sweep(
            "silence", {"cost": [0.3, 0.2, 0.5]}, fixed={"model_reporters": reporters}, paired=True
        )
    assert runs["error"].notna().tolist() == [False, True, False]


def test_stopped_resumed_and_on_workers_it_gives_the_same_bytes(sweep, tmp_path, forking):
    design = {"grid": {"cost": COSTS}, "replicates": 12, "series": [1, 4], "paired": True}
    sweep("silence", out=tmp_path / "whole", **design)
    cancel = threading.Event()
    stopping = {"cancel": cancel, "progress": lambda done, _: done and cancel.set()}
    assert len(sweep("silence", out=tmp_path / "cut", **design, **stopping)) < 36
    sweep("silence", out=tmp_path / "cut", jobs=2, **design)
    for name in ("runs.csv", "summary.csv", "series.csv"):
        assert (tmp_path / "cut" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


@pytest.mark.parametrize("baseline", [None, {"cost": 0.2}, {"cost": 0.4, "beta": 9}])
def test_differences_match_scipys_paired_test(sweep, tmp_path, monkeypatch, baseline):
    monkeypatch.setattr(tables, "_BLOCK_RUNS", 7)
    grid = {"cost": COSTS, "beta": [3, 9]}
    runs = sweep("silence", grid, replicates=5, paired=True, baseline=baseline, out=tmp_path)
    results, q = abm.load_results(tmp_path), runs.set_index(["cost", "beta"]).sort_index()["q1"]
    for row in results.summary.to_dict("records"):
        there = row | (baseline or {"cost": 0.1, "beta": 3})
        own, other = (q[one["cost"], one["beta"]].to_numpy() for one in (row, there))
        interval = (0, 0) if there == row else stats.ttest_rel(own, other).confidence_interval()
        assert row["q1_diff"] == pytest.approx(own.mean() - other.mean())
        assert (row["q1_diff_low"], row["q1_diff_high"]) == pytest.approx(interval)
    pd.testing.assert_frame_equal(summarise(results.runs), results.summary)
    if baseline:
        default = sweep("silence", grid, replicates=5, paired=True)
        pd.testing.assert_frame_equal(summarise(default, baseline=baseline), results.summary)


def test_pooled_runs_that_share_a_seed_count_as_one(sweep):
    runs = sweep("silence", {"cost": [0, 1], "beta": [1, 2, 3]}, replicates=6, paired=True)
    row = summarise(runs, by="cost").iloc[1]
    free, costly = runs.pivot_table("q1", "cost", "replicate").to_numpy()
    assert row["runs"] == 18
    assert (row["q1_low"], row["q1_high"]) == pytest.approx(
        stats.ttest_1samp(costly, 0).confidence_interval()
    )
    assert (row["q1_diff_low"], row["q1_diff_high"]) == pytest.approx(
        stats.ttest_rel(costly, free).confidence_interval()
    )


def test_a_baseline_network_need_not_take_the_other_swept_parameters(sweep):
    grid = {"network": ["complete", "watts_strogatz"], "rewiring": [0.0, 0.5]}
    design = {"fixed": {"n": 30}, "paired": True, "baseline": {"network": "complete"}}
    summary = summarise(sweep("mistrust", grid, replicates=3, **design))
    expected = summary["opinion_sd_mean"] - summary["opinion_sd_mean"][0]
    assert summary["opinion_sd_diff"].tolist() == pytest.approx(expected.tolist())


def test_a_baseline_needs_paired_runs_that_have_it(sweep):
    with pytest.raises(abm.InputError, match="paired=True"):
        summarise(sweep("silence", {"cost": COSTS}), baseline={"cost": 0.1})
    with pytest.raises(abm.InputError, match="no run has the baseline"):
        summarise(sweep("silence", {"cost": COSTS}, paired=True), baseline={"cost": 0.3})


def test_a_random_network_is_drawn_once_for_all_settings_of_a_replicate(sweep):
    seeds = []

    def drawn(seed):
        seeds.append(seed)
        return nx.gnm_random_graph(30, 90, seed)

    grid = {"trust": np.arange(1, 9) / 10}
    runs = sweep("mistrust", grid, fixed={"network": drawn}, replicates=3, paired=True)
    assert [seeds.count(seed) for seed in dict.fromkeys(seeds)][1:] == [1, 1]
    for row in runs.itertuples():
        alone = abm.MistrustModel(network=drawn, trust=row.trust, rng=row.seed).run(5)
        assert alone["opinion_sd"].iloc[-1] == row.opinion_sd


class ThinSkinned(abm.QLearner):
    def reward(self, other, answered):
        return super().reward(other, answered) - (answered and other.group != self.group)


def test_a_users_agents_run_in_lanes_and_replay_alone(sweep, monkeypatch):
    used, run_in_lanes = [], lanes._run_in_lanes

    def watching(models, goal):
        used.append((len(models), goal, run_in_lanes(models, goal)))
        return used[-1][-1]

    monkeypatch.setattr(lanes, "_run_in_lanes", watching)
    design = {"fixed": {"agent_class": ThinSkinned}, "series": [13, 31], "rounds": 50}
    runs = sweep("silence", {"cost": np.arange(6) / 10}, paired=True, **design)
    assert used == [(6, 13, True), (6, 31, True), (6, 50, True)]
    for row in runs.itertuples():
        alone = abm.SilenceModel(agent_class=ThinSkinned, cost=row.cost, rng=row.seed)
        assert alone.run(50)["q1"].iloc[-1] == row.q1


def test_a_measure_that_draws_from_numpy_is_the_same_beside_other_settings(sweep):
    class Polled(abm.SilenceModel):
        def measure(self, states):
            return {"poll": np.random.random(len(states))}  # noqa: NPY002

    together = sweep(Polled, {"cost": COSTS}, paired=True)["poll"]
    assert together.tolist() == [sweep(Polled, paired=True)["poll"][0]] * 3
