import math

import numpy as np
import pytest
from scipy import stats

from abm.reproduce.claims import Estimate, judge, mean_of, near, share_of, usually


@pytest.mark.parametrize("size", [2, 5, 40])
def test_mean_has_students_interval(size):
    sample = np.random.default_rng(size).normal(3, 2, size)
    interval = stats.ttest_1samp(sample, 0).confidence_interval()
    assert mean_of([*sample, math.nan]) == pytest.approx((sample.mean(), *interval))


def test_too_few_runs_give_no_interval():
    assert mean_of([2.0]) == pytest.approx((2, math.nan, math.nan), nan_ok=True)
    assert math.isnan(mean_of([]).value)


@pytest.mark.parametrize("hits", range(8))
def test_share_has_the_exact_interval(hits):
    interval = stats.binomtest(hits, 7).proportion_ci()
    assert share_of(np.arange(7) < hits) == pytest.approx((hits / 7, *interval))


def test_an_estimate_prints_its_interval():
    assert f"{Estimate(0.5, 0.25, 0.75):.0%}" == "50% [25%, 75%]"


@pytest.mark.parametrize(
    ("computed", "verdict"),
    [
        (4.16, "reproduced"),
        (4.13, "differs"),
        (4.26, "differs"),
        (Estimate(4.13, 4.0, 4.3), "differs"),  # a wide interval does not rescue a miss
        (math.nan, "not reproduced"),
    ],
)
def test_a_number_is_judged_by_its_tolerance(computed, verdict):
    claim = near("A fold.", "γ", 4.2, computed, 0.05)
    assert (claim.verdict, claim.published, claim.test) == (verdict, "γ = 4.2", "within 0.05")


def test_half_of_the_runs_is_not_most():
    verdicts = [usually("", "", np.arange(4) < hits, "").verdict for hits in (2, 3)]
    assert verdicts == ["not reproduced", "reproduced"]


def test_a_failed_test_differs_only_if_the_effect_appears():
    verdicts = [judge("", "", "", "", False, appears).verdict for appears in (True, False)]
    assert verdicts == ["differs", "not reproduced"]
