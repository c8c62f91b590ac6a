"""`abm.fit_updates`, on trials that are made here from the papers' equations."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import abm
from abm.engine.running.staging import stage_meetings
from abm.fitting.updates.outliers import find_outliers


def trials(move, noise=1.0, count=400):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"participant": np.arange(count) // 10})
    table["before"], table["heard"] = rng.uniform(20, 80, count), rng.uniform(0, 100, count)
    table["own_sd"], table["their_sd"] = rng.uniform(8, 20, (2, count))
    after = table["before"] + move(table["heard"] - table["before"], table)
    return table.assign(after=(after + rng.normal(0, noise, count)).clip(0, 100))


def mistrusting(gap, table):
    """Equations 8, 10 and 11 of the paper, with a trust of 0.7."""
    variance = table["own_sd"] ** 2 + table["their_sd"] ** 2
    sincere = 0.7 * stats.norm.pdf(gap / 100, 0, np.sqrt(variance) / 100)
    return sincere / (sincere + 0.3) * table["own_sd"] ** 2 / variance * gap


def fit(table, **options):
    return abm.fit_updates(table, **{"scale": (0, 100), "progress": False} | options)


def test_mistrust_is_found_with_its_trust():
    result = fit(trials(mistrusting), uncertainty="own_sd", heard_uncertainty="their_sd")
    trust = result.parameters.loc["mistrust", "trust"]
    assert 0.65 < trust["low"] < 0.7 < trust["high"] < 0.75 and trust["identified"]
    assert result.summary["rmse_held_out"].idxmin() == "mistrust"
    assert "mistrust rule predicts held-out participants better" in " ".join(result.findings)
    assert result.influence["mistrust"].tolist() == pytest.approx(
        result.influence["observed"].tolist(), abs=0.7
    )


def test_bounded_confidence_is_found_in_the_trials_units():
    result = fit(trials(lambda gap, _: 0.8 * gap * (abs(gap) < 25)), rules=["deffuant"])
    assert result.parameters["estimate"]["deffuant"].tolist() == pytest.approx([0.8, 25], rel=0.03)


def test_the_constant_share_agrees_with_regression():
    table = trials(lambda gap, table: (0.3 + 0.1 * (table["participant"] % 3)) * gap)
    result = fit(table, rules=["deffuant"])
    gap, move = table["heard"] - table["before"], table["after"] - table["before"]
    slope = gap @ move / (gap @ gap)
    scores = (gap * (move - slope * gap)).groupby(table["participant"]).sum()
    margin = stats.t.ppf(0.975, 39) * np.sqrt(40 / 39 * (scores @ scores)) / (gap @ gap)
    share = result.parameters.loc["constant", "mu"]
    assert [share["low"], share["estimate"], share["high"]] == pytest.approx(
        [slope - margin, slope, slope + margin], abs=0.002
    )
    errors = []
    for fold in range(5):
        kept = table["participant"] % 5 != fold
        errors += list((move - gap * (gap[kept] @ move[kept]) / (gap[kept] @ gap[kept]))[~kept])
    held_out = np.sqrt(np.mean(np.square(errors)))
    assert result.summary["rmse_held_out"]["constant"] == pytest.approx(held_out, rel=0.002)
    assert "no better than a constant" in result.findings[0]
    assert not result.parameters["identified"]["deffuant", "epsilon"]


@pytest.mark.parametrize("column", ["before", "heard", "after"])
@pytest.mark.parametrize("rows", [[7], [7, 50, 51, 200, 399]])
def test_mistyped_answers_are_found_even_if_they_hide_one_another(column, rows):
    table = trials(lambda gap, _: 0.3 * gap, noise=3)
    table.loc[rows, column] = 5000
    found = np.flatnonzero(find_outliers(table))
    assert set(found) <= set(rows)
    kept = table.drop(found)
    gap, move = kept["heard"] - kept["before"], kept["after"] - kept["before"]
    assert gap @ move / (gap @ gap) == pytest.approx(0.3, abs=0.015)


def test_honest_trials_have_no_outliers():
    for count in (12, 40, 400, 2000):
        for move in (mistrusting, lambda gap, _: 0.8 * gap * (abs(gap) < 25)):
            assert not find_outliers(trials(move, noise=3, count=count)).any()


def test_an_outlier_is_named_and_left_out_unless_it_is_to_be_kept():
    table = trials(lambda gap, _: 0.3 * gap, count=100).rename(columns={"before": "First"})
    table.loc[7, "First"] = 5000
    options = {"scale": (0, 5000), "rules": ["constant"], "columns": {"First": "before"}}
    result, kept = fit(table, **options), fit(table, **options, keep_outliers=True)
    assert result.parameters["estimate"].item() == pytest.approx(0.3, abs=0.01)
    assert "line 9 (before 5000," in result.findings[0] and list(result.outliers.index) == [9]
    assert kept.parameters["estimate"].item() > 0.9 and not kept.parameters["identified"].any()


class Coin(abm.DeffuantAgent):
    def interact(self, other):
        if self.rng.random() < self.mu:
            self.opinion = other.opinion


def test_a_users_rule_with_chance_is_averaged():
    rule = {"model": "deffuant", "ranges": {"mu": (0, 0.5)}, "fixed": {"agent_class": Coin}}
    table = trials(lambda gap, _: 0.3 * gap, count=100).assign(uncertainty=10, heard_uncertainty=10)
    result = fit(table, rules={"coin": rule}, folds=2)
    assert list(result.summary.index) == ["constant", "deffuant", "mistrust", "coin"]
    assert result.parameters["estimate"]["coin", "mu"] == pytest.approx(0.3, abs=0.04)
    assert result.summary["rmse"]["coin"] < 4  # a single toss for each trial would give 15


@pytest.mark.parametrize("compiled", [True, False])
def test_staged_meetings_take_place_once_each_across_blocks(compiled):
    model = abm.DeffuantModel(n=18_000, epsilon=2, mu=0.25, compiled=compiled, rng=1)
    before = model.state["opinion"].copy().reshape(2, -1)
    stage_meetings(model, *np.arange(18_000).reshape(2, -1))
    assert np.allclose(model.state["opinion"][:9000], 0.75 * before[0] + 0.25 * before[1])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t, {"scale": None}, "outside the scale of 0 to 1"),
        (lambda t: t.rename(columns={"heard": "herd"}), {}, 'no column "heard"'),
        (lambda t: t.head(5), {}, "needs 10"),
        (lambda t: t.assign(participant=1), {}, "only one participant"),
        (lambda t: t.assign(uncertainty=0), {}, "must be above 0"),
        (lambda t: t.assign(condition=["Warned", "warned"] * 200), {}, "differ only in case"),
        (lambda t: t, {"condition": "before"}, "400 conditions"),
        (
            lambda t: t,
            {"rules": {"x": {"model": "deffuant", "ranges": {"feed": (2, 4)}}}},
            "no feed",
        ),
        (lambda t: t, {"rules": {"observed": {}}}, "is a column of the results"),
        (lambda t: t, {"rules": ["mistrus"]}, 'did you mean "mistrust"'),
        (lambda t: t, {"rules": {"x": {"model": "silence", "ranges": {}}}}, "change an `opinion`"),
    ],
)
def test_bad_input_is_refused(change, options, message):
    with pytest.raises(abm.InputError, match=message):
        fit(change(trials(lambda gap, _: gap / 2)), **options)


@pytest.mark.slow
def test_the_real_experiment(shared):
    path = shared / "experiments" / "date_advice.csv"
    result = fit(path, scale=(1890, 2010), condition="told")
    assert result.outliers.empty
    assert result.rmse_unmoved == pytest.approx(18.539, abs=0.001)
    assert result.summary["rmse"].tolist() == pytest.approx([10.187, 10.187, 10.179], abs=0.001)
    held_out = result.summary["rmse_held_out"][["constant", "mistrust"]]
    assert held_out.tolist() == pytest.approx([10.200, 10.205], abs=0.01)
    assert "mistrust rule predicts held-out participants no better" in " ".join(result.findings)
    for told, share in (("helps", 0.612), ("may mislead", 0.386)):
        parameters = result.conditions[told].parameters
        assert parameters["estimate"]["constant", "mu"] == pytest.approx(share, abs=0.001)
        assert not parameters["identified"]["mistrust", "trust"]
