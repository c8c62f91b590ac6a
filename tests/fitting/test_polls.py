"""Priors, errors beyond sampling and panels, against answers that are worked out here."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import abm
from abm.fitting.priors import read_ranges
from abm.fitting.surveys.fit_surveys import DoubtfulFitWarning
from abm.parameters import Parameter

BRIEFLY = {"effective_draws": 100, "jobs": 1, "progress": False}
LEVELS = np.array([0.2, 1.5, 0.9, 1.3, 0.4, 1.1, 0.7, 1.9])


@pytest.mark.parametrize(
    ("text", "law"),
    [("beta(2, 50)", stats.beta(2, 50)), ("normal(0, 0.1)", stats.halfnorm(0, 0.1))],
)
def test_a_prior_has_its_distribution_within_the_parameters_values(text, law):
    prior = read_ranges({"x": text}, {"x": Parameter(name="x", kind=float, low=0)}, "")["x"]
    positions = np.linspace(0.01, 0.99, 20)
    assert law.cdf(prior.values(positions)) == pytest.approx(positions, abs=0.002)


@pytest.mark.slow
def test_a_normal_prior_gives_the_conjugate_posterior_and_evidence(fit_sum):
    result = fit_sum(2, 0.5, {"a": "normal(0, 1)"}, effective_draws=400)
    row = result.summary.loc["a"]
    assert (row["mean"], row["sd"]) == pytest.approx((1.6, 0.2**0.5), abs=0.05)
    assert result.log_evidence == pytest.approx(stats.norm.logpdf(2, 0, 1.25**0.5), abs=0.1)
    assert row["identified"]
    assert "far tail of its prior" in fit_sum(3.5, 0.2, {"a": "normal(0, 1)"}).findings[0]


def extra_sd_by_quadrature():
    """With a flat prior on the level, only the scatter about the mean tells `extra_sd`."""
    sds = np.linspace(0, 2, 2001)
    variances = 0.1**2 + sds**2
    density = variances ** (-7 / 2) * np.exp(-8 * LEVELS.var() / (2 * variances))
    return np.average(sds, weights=density)


@pytest.mark.slow
def test_extra_sd_is_found_from_the_polls_scatter(fit_sum):
    result = fit_sum(LEVELS, 0.1, {"a": (-3, 5), "extra_sd": (0, 2)}, effective_draws=400)
    assert result.summary["mean"].tolist() == pytest.approx([1, extra_sd_by_quadrature()], abs=0.04)
    assert result.fits is True


@pytest.mark.slow
def test_widened_errors_do_not_inflate_extra_sd(fit_sum):
    """Nearly every run misses the polls by far, which is no fault of theirs."""
    with pytest.warns(DoubtfulFitWarning, match="Too few"):
        result = fit_sum(LEVELS, 0.1, {"extra_sd": (0, 2)}, fixed={"chance": 30}, max_runs=2000)
    assert result.widening > 3
    assert result.summary["mean"].item() == pytest.approx(extra_sd_by_quadrature(), abs=0.1)


@pytest.mark.slow
def test_polls_that_disagree_are_not_blamed_on_the_model(fit_sum):
    with pytest.warns(DoubtfulFitWarning, match="polls disagree.* 0.4 and another 0.56.*extra_sd"):
        result = fit_sum([0.4, 0.56], 0.015, {"a": (0, 1)})
    assert result.fits is None and "No setting" not in str(result)
    assert fit_sum([0.4, 0.56], 0.015, {"a": (0, 1)}, fixed={"extra_sd": 0.1}).fits is True


@pytest.mark.slow
def test_a_misfit_never_cites_a_band_that_holds_the_value(fit_sum):
    with pytest.warns(DoubtfulFitWarning, match="near each value by itself, but none follows"):
        fit_sum(
            [0.9, 1.1], 0.01, {"a": (0.99, 1.01)}, fixed={"chance": 0.07}, at=[0, 1], max_runs=1000
        )


@pytest.mark.slow
def test_runs_that_cannot_help_are_not_made(fit_sum):
    with pytest.warns(DoubtfulFitWarning, match="Too few"):
        result = fit_sum(1, 1e-7, {"a": (-4, 6)}, fixed={"chance": 0.4})
    assert result.runs < 15_000 and result.fits is None


def panel(changers):
    """Two waves of 200 with the same totals, between which so many on each side change."""
    first = np.arange(200) % 2
    second = np.where(np.arange(200) < 2 * changers, 1 - first, first)
    answers = {"respondent": [*range(200)] * 2, "opinion": [*first, *second]}
    return pd.DataFrame({"round": [0] * 200 + [1] * 200} | answers)


@pytest.mark.slow
def test_a_panels_moves_tell_what_its_totals_cannot():
    """Lone voters flip at each of a Poisson number of turns: (1 − exp(−2 × rounds)) / 2 change."""
    result = abm.fit("voter", panel(30), {"pace": (0, 1)}, fixed={"whim": 1, "n": 4000}, **BRIEFLY)
    # Within the first round, a share `pace` of the agents have had it.
    assert result.summary["mean"].item() == pytest.approx(0.3 / ((1 - np.exp(-2)) / 2), abs=0.04)
    assert result.moves["respondents"].tolist() == [70, 30, 30, 70]
    assert result.moves["expected"].tolist() == pytest.approx([70, 30, 30, 70], abs=3)


@pytest.mark.slow
def test_a_panel_that_stands_still_and_one_that_changes_sides_get_different_verdicts():
    arguments = {"ranges": {"epsilon": (0, 1)}, "max_runs": 1000} | BRIEFLY
    still = abm.fit("deffuant", panel(0), **arguments)
    assert still.fits is True and still.summary["high"].item() < 0.3
    with pytest.warns(DoubtfulFitWarning, match="changed answer .* the data have 1 with"):
        assert abm.fit("deffuant", panel(100), **arguments).fits is False


@pytest.mark.slow
def test_the_error_bars_of_one_wave_stand_side_by_side():
    data = {"round": [5, 5, 9], "expressing1": 0.5, "expressing2": 0.5, "n": 100}
    (ax,) = abm.fit("silence", data, {"cost": (0, 0.2)}, **BRIEFLY).plot().axes
    places = np.sort([x for bars in ax.containers for x in bars.lines[0].get_xdata()])
    assert len(places) == 4 and np.diff(places).min() > 0.1
