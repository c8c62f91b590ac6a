import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection, PathCollection, QuadMesh
from scipy import stats

import abm
from abm.experiments import summarise
from abm.plots.sweeps import plot_sweep

COST, N1 = "Cost of speaking", "Number of agents in group 1 (n1)"
Q1 = "Value of speaking (Q): group 1"


def sweep(model="silence", **design):
    return abm.sweep(model, rounds=3, jobs=1, progress=False, **design)


def labels(figure):
    """The x and y labels of each panel."""
    pairs = [(ax.get_xlabel(), ax.get_ylabel()) for ax in figure.axes if ax.get_xlabel()]
    return [(x.replace("\n", " "), y.replace("\n", " ")) for x, y in pairs]


def heights(figure):
    """The y values of each line in any panel."""
    return [list(line.get_ydata()) for ax in figure.axes for line in ax.get_lines()]


def test_one_parameter_gives_a_line_through_the_means():
    runs = sweep(grid={"beta": [100, 1, 10]}, replicates=3)
    figure = plot_sweep(runs, "q1")
    assert labels(figure) == [("How sharply Q decides (beta)", Q1)]
    assert [ax.get_xscale() for ax in figure.axes] == ["log"]
    assert pytest.approx(runs.groupby("beta")["q1"].mean().tolist()) in heights(figure)


def test_a_short_second_axis_gives_a_line_for_each_value(words):
    figure = plot_sweep(sweep(grid={"n1": [11, 22], "cost": [0, 0.1, 0.2]}), "q1")
    assert labels(figure) == [(COST, Q1)]
    assert {N1, "11", "22"} <= words(figure)


def test_two_long_axes_give_a_heat_map():
    runs = sweep(grid={"cost": np.arange(6) / 10, "n1": range(10, 80, 10)})
    figure, expected = plot_sweep(runs, ["regime", "q1"]), runs["q1"].to_numpy().reshape(6, 7).T
    assert labels(figure) == [(COST, N1)] * 2
    assert any(np.array_equal(mesh.get_array(), expected) for mesh in figure.findobj(QuadMesh))


def test_a_sample_gives_a_scatter_for_each_parameter():
    runs = sweep(sample={"method": "lhs", "points": 8, "ranges": {"cost": [0, 1], "beta": [1, 9]}})
    dots = [
        set(map(tuple, c.get_offsets())) for c in plot_sweep(runs, "q1").findobj(PathCollection)
    ]
    for name in ("cost", "beta"):
        assert set(zip(runs[name], runs["q1"], strict=True)) in dots


def test_a_parameter_that_follows_another_is_no_axis():
    runs = sweep(rows=[{"n1": n, "n2": 100 - n} for n in (10, 30, 50)])
    assert labels(plot_sweep(runs, "q1")) == [(N1, Q1)]


def test_a_share_has_wilsons_interval():
    summary = summarise(sweep(grid={"network": ["two_block"]}, replicates=12))
    name = summary.filter(like="regime_").iloc[0].idxmax()
    expected = stats.binomtest(round(12 * summary[name][0]), 12).proportion_ci(method="wilson")
    (ax,) = plot_sweep(summary, name).axes
    bars = ax.findobj(LineCollection)
    ends = [y for bar in bars for segment in bar.get_segments() for _, y in segment]
    assert ends == pytest.approx(list(expected), abs=1e-6)


def test_so_has_the_share_of_runs_that_met_the_condition():
    runs = sweep(grid={"network": ["two_block"]}, fixed={"until": "q1<9"}, replicates=12)
    (bar,) = plot_sweep(runs, "reached").axes[0].findobj(LineCollection)
    expected = stats.binomtest(12, 12).proportion_ci(method="wilson")
    assert bar.get_segments()[0][:, 1] == pytest.approx(list(expected), abs=1e-6)


def test_a_regime_that_never_came_up_has_a_share_of_zero():
    assert [0, 0] in heights(plot_sweep(sweep(grid={"cost": [-2, -1]}), "regime_ss"))


def test_a_paired_difference_can_be_drawn():
    runs = sweep(grid={"cost": [0, 0.5, 1]}, replicates=3, paired=True, baseline={"cost": 0.5})
    means = runs.groupby("cost")["q1"].mean()
    assert pytest.approx((means - means[0.5]).tolist()) in heights(plot_sweep(runs, "q1_diff"))
    with pytest.raises(abm.InputError, match='no measure "q1_diff"'):
        plot_sweep(sweep(), "q1_diff")


def test_labels_have_the_groups_names_also_from_a_folder(tmp_path, words):
    sweep(grid={"cost1": [0, 1]}, fixed={"network": "karate"}, plot=False, out=tmp_path)
    shown = words(plot_sweep(abm.load_results(tmp_path).summary))
    assert {"Mr. Hi's cost (cost1)", "Share of the public voice: Mr. Hi"} <= shown


def test_it_draws_on_given_axes_if_one_panel_is_enough():
    runs, (figure, ax) = sweep(grid={"cost": [0, 1]}), abm.plots.new_figure()
    assert labels(plot_sweep(runs, "q1", ax)) == labels(figure) == [(COST, Q1)]
    with pytest.raises(abm.InputError, match="needs 2 panels"):
        plot_sweep(runs, ["q1", "q2"], ax)


def test_an_unknown_measure_is_refused():
    with pytest.raises(abm.InputError, match='did you mean "voice_share1"'):
        plot_sweep(sweep(), "voice_share")


@pytest.mark.parametrize(
    ("model", "name"), [("mistrust", "clusters_1"), ("silence", "regime_ee"), ("silence", "a$^$")]
)
def test_a_folder_gets_the_plot_that_was_named(tmp_path, model, name):
    sweep(model, fixed={"model_reporters": {"a$^$": lambda _: 1.0}}, plot=name, out=tmp_path)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_plot_that_fails_costs_no_run(tmp_path, monkeypatch):
    monkeypatch.setattr("abm.plots.sweeps.plot_summary", lambda *_: 1 / 0)
    with pytest.warns(UserWarning, match="could not be drawn"):
        assert len(sweep(out=tmp_path)) == len(abm.load_results(tmp_path).runs) == 1


def test_a_table_that_cannot_be_drawn_is_refused_with_the_way_out(tmp_path):
    runs = sweep(grid={"cost": [0, 1]}, plot=False, out=tmp_path)
    for table in (pd.read_csv(tmp_path / "summary.csv"), abm.load_results(tmp_path)):
        for function in (plot_sweep, summarise):
            with pytest.raises(abm.InputError, match=r"load_results\(folder\)"):
                function(table)
    with pytest.raises(abm.InputError, match="no rows"):
        plot_sweep(runs.query("cost > 5"))
    with pytest.raises(abm.InputError, match="measures is empty"):
        plot_sweep(runs, [])


def test_a_measure_of_ones_own_called_share_is_not_cut_off_at_1():
    runs = sweep(grid={"cost": [0, 1]}, fixed={"model_reporters": {"share": lambda _: 40.0}})
    low, high = plot_sweep(runs, "share").axes[0].get_ylim()
    assert low < 40 < high


def test_runs_that_stop_by_themselves_show_their_measures_beside_their_length():
    design = {"fixed": {"width": 5, "height": 5}, "rounds": 9, "jobs": 1, "progress": False}
    runs = abm.sweep("Schelling", {"homophily": [0.0, 0.9]}, **design)
    labels = [ax.get_ylabel() for ax in abm.plots.plot_sweep(runs).axes]
    assert labels == ["Rounds until the run stopped", "Happy", "Pct happy"]


def test_a_choice_is_labelled_by_its_name():
    design = {"fixed": {"n": 20}, "rounds": 1, "jobs": 1, "progress": False}
    runs = abm.sweep("mistrust", {"variant": ["fixed", "extended"]}, **design)
    assert abm.plots.plot_sweep(runs, "opinion_sd").axes[0].get_xlabel() == "Variant"
