"""`abm.fit` as users call it."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import abm
from abm.fitting.surveys.fit_surveys import DoubtfulFitWarning

WAVES = {"round": [10], "expressing1": [0.4], "expressing1_se": [0.03]}


class Unsigned(abm.SilenceModel):
    def measure(self, states):
        return {"conviction": np.abs(states["q"]).mean(axis=1)}


@pytest.fixture(scope="module")
def result(fit_sum):
    return fit_sum(1, 0.3, {"a": (-4, 6)}, fixed={"chance": 0.4}, effective_draws=200)


def test_the_posterior_allows_for_both_kinds_of_chance(result):
    row = result.summary.loc["a"]
    assert (row["mean"], row["sd"]) == pytest.approx((1, 0.5), abs=0.08)
    assert (row["low"], row["high"]) == pytest.approx((0.02, 1.98), abs=0.25)
    assert row["identified"] and result.fits and not result.findings
    assert result.effective_draws >= 200 and result.widening == 1
    assert result.log_evidence == pytest.approx(np.log(1 / 10), abs=3 * result.log_evidence_error)


def test_a_forecast_goes_on_from_the_fitted_runs_under_a_schedule(result):
    table = result.forecast([0, 3, 8], [{"at": 3, "drift": 2}]).set_index("round")
    assert table["mean"].tolist() == pytest.approx([1, 1, 11], abs=0.08)
    # New seeds would give an s.d. of 0.64, and ignore what the data say about the run's chance.
    assert (table["high"] - table["low"]).tolist() == pytest.approx([3.92 * 0.3] * 3, rel=0.2)


def test_the_evidence_prefers_the_narrower_range_that_holds_the_truth(result, fit_sum):
    narrow = fit_sum(1, 0.3, {"a": (-1, 3)}, fixed={"chance": 0.4})
    table = abm.compare_fits({"wide": result, "narrow": narrow})
    assert list(table.index) == ["narrow", "wide"]
    assert table["probability"]["narrow"] == pytest.approx(10 / 14, abs=0.07)
    with pytest.raises(abm.InputError, match="different data"):
        abm.compare_fits({"one": result, "other": fit_sum(1, 5, {"a": (-1, 3)})})


def test_one_seed_gives_one_answer_for_any_jobs(result, fit_sum):
    again = fit_sum(1, 0.3, {"a": (-4, 6)}, fixed={"chance": 0.4}, effective_draws=200, jobs=2)
    assert again.draws.equals(result.draws) and again.log_evidence == result.log_evidence


def test_a_sign_that_the_data_cannot_tell_gives_two_modes():
    data = {"round": [0], "conviction": [0.5], "conviction_se": [0.05]}
    result = abm.fit(Unsigned, data, {"initial_q": (-1, 1)}, effective_draws=100, jobs=1)
    assert "initial_q has two modes" in result.findings[0]
    assert (result.draws["initial_q"] > 0).mean() == pytest.approx(0.5, abs=0.1)


def test_data_out_of_reach_fit_nothing(fit_sum):
    with pytest.warns(DoubtfulFitWarning, match="No setting in the ranges fits the data"):
        result = fit_sum(3, 0.2, {"a": (0, 1)})
    assert result.fits is False and not result.summary["identified"].any()
    assert "the data have 3 with" in result.findings[0]


def test_a_handful_of_draws_is_no_answer_and_no_sign_of_misfit(fit_sum):
    with pytest.warns(DoubtfulFitWarning, match="Too few of the"):
        result = fit_sum(1, 1e-6, {"a": (-4, 6)}, fixed={"chance": 0.4}, max_runs=1000)
    assert result.fits is None and not result.summary["identified"].any()
    assert result.effective_draws >= 100 and result.log_evidence_error == np.inf
    assert result.summary["sd"]["a"] > 0.3


def test_refused_settings_count_as_impossible(fit_sum):
    with pytest.warns(DoubtfulFitWarning, match="refused .* a is too large"):
        assert fit_sum(100, 20, {"a": (0, 110)}).draws["a"].max() <= 100


def test_the_prior_may_be_flat_in_the_logarithm_or_over_whole_numbers(fit_sum):
    ranges = {"a": {"start": 0.01, "stop": 100, "log": True}, "rounds_per_step": (1, 2)}
    with pytest.raises(abm.InputError, match="rounds_per_step"):
        fit_sum(0, 1e6, ranges)
    data = {"round": [0], "q1": [0], "q1_se": [1]}
    ranges = {"beta": ranges["a"], "n1": (10, 13)}
    draws = abm.fit("silence", data, ranges, effective_draws=100, jobs=1).draws
    assert stats.kstest(np.log10(draws["beta"]), stats.uniform(-2, 4).cdf).statistic < 0.03
    assert draws["n1"].value_counts(normalize=True).to_dict() == pytest.approx(
        dict.fromkeys(range(10, 14), 0.25), abs=0.02
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ranges": {}}, "ranges must give"),
        ({"ranges": {"cots": (0, 1)}}, 'did you mean "cost"'),
        ({"ranges": {"cost": (1, 0)}}, "from low to high"),
        ({"ranges": {"alpha": (0, 2)}}, "alpha must be a number from 0 to 1"),
        ({"ranges": {"committed_by": (0, 1)}}, "compare the fits"),
        ({"fixed": {"cost": 0.1}}, "both a range and a fixed value"),
        ({"fixed": {"until": {"regime": "es"}}}, "leave out until"),
        ({"fixed": {"cost1": 0.1, "cost2": 0.1}}, "cost would change nothing"),
        ({"data": {"round": [1], "opinion": [0.5]}}, "agents have none"),
        ({"data": "nowhere.csv"}, "no such file"),
        ({"scale": (1, 7)}, "scale is for opinions"),
        ({"effective_draws": 5}, "from 100 to"),
        ({"ranges": {"cost": "betta(2, 5)"}}, 'did you mean "beta"'),
        ({"ranges": {"cost": "0 to 1"}}, "or a distribution such as"),
        ({"ranges": {"alpha": "normal(5, 1)"}}, "from 0 to 1, and most of"),
        ({"ranges": {"n1": "normal(50, 5)"}}, "a whole number"),
        ({"fixed": {"pace": 0}}, "pace must be above 0"),
        ({"fixed": {"extra_sd": 3}}, "write 3 points as 0.03"),
        ({"fixed": {"schedule": {"at": "2020-01-01", "beta": 1}}}, "rounds and no dates"),
        ({"data": {"date": ["2020-01-01"], "q1": [0], "q1_se": [1]}}, "rounds the model runs in a"),
        ({"hold_out": 1}, "leaves none of the 1 wave"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(abm.InputError, match=message):
        abm.fit("silence", **{"data": WAVES, "ranges": {"cost": (0, 1)}} | options)


@pytest.mark.parametrize("number", [0, *(pytest.param(k, marks=pytest.mark.slow) for k in (1, 2))])
def test_the_reference_posteriors(reference, number):
    case = reference("survey_posteriors")[number]
    result = abm.fit(case["model"], case["data"], case["ranges"], fixed=case["fixed"], jobs=1)
    expected = pd.DataFrame(case["posterior"]).T
    assert (abs(result.summary["mean"] - expected["mean"]) < expected["sd"] / 3).all()
    assert (abs(result.summary["sd"] / expected["sd"] - 1) < 0.25).all()
    assert result.summary["identified"].all() and result.effective_draws >= 400


@pytest.mark.slow
def test_respondents_opinions_give_one_answer_on_a_cluster_too():
    distributed = pytest.importorskip("distributed")
    model = abm.DeffuantModel(n=300, epsilon=0.3, rng=1)
    model.advance(3)
    answers = np.round(1 + 4 * np.random.default_rng(1).choice(model.state["opinion"], 150))
    arguments = "deffuant", {"round": 3, "opinion": answers}, {"epsilon": (0.02, 0.8)}
    options = {"fixed": {"n": 300}, "scale": (1, 5), "effective_draws": 100}
    result = abm.fit(*arguments, **options, jobs=1)
    assert result.summary["low"]["epsilon"] < 0.3 < result.summary["high"]["epsilon"]
    assert "Round 3" in [ax.get_title() for ax in result.plot().axes]
    local = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with warnings.catch_warnings(action="ignore"), distributed.LocalCluster(**local) as cluster:
        assert abm.fit(*arguments, **options, cluster=cluster).draws.equals(result.draws)
