from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from abm import InputError, theory

INPUTS = ("x_i", "sigma_i", "x_j", "sigma_j", "trust")


def test_updates_match_quadrature(reference):
    for case in reference("bayes_updates"):
        update = theory.bayes_update(*(case[name] for name in INPUTS), variant=case["variant"])
        assert update == pytest.approx([case[name] for name in update._fields], rel=1e-10)
        assert type(update.opinion) is float


def test_arrays_broadcast():
    update = theory.bayes_update(0.4, 0.1, [0.5, 0.6, 0.9], 0.2, trust=[[0.3], [0.7]])
    assert update.opinion.shape == (2, 3)
    assert tuple(values[1, 1] for values in update) == theory.bayes_update(0.4, 0.1, 0.6, 0.2, 0.7)


@pytest.mark.parametrize("variant", ["fixed", "evolving", "extended"])
def test_h_and_k_are_the_changes_that_an_update_makes(variant):
    gaps = np.linspace(-1, 1, 41)
    update = theory.bayes_update(0.3, 0.1, 0.3 + gaps, 0.25, 0.8, variant)
    changes = update.compatibility, update.opinion - 0.3, update.uncertainty**2 - 0.1**2
    np.testing.assert_allclose(theory.influence(gaps, 0.1, 0.25, 0.8, variant), changes, atol=1e-14)


def test_k_keeps_its_digits_at_tiny_trust():
    change = theory.influence(0.5, 0.125, 0.25, trust=1e-15)
    p, v_i, v_j, gap = map(Fraction, (change.compatibility, 0.125**2, 0.25**2, 0.5))
    eq_9 = v_i * (1 - p * v_i / (v_i + v_j)) + p * (1 - p) * (gap / (1 + v_j / v_i)) ** 2
    assert change.variance_change == pytest.approx(float(eq_9 - v_i), rel=1e-12, abs=0)


def test_reference_peaks_and_their_limits():
    opinion, variance = theory.critical_gaps(0.1, 0.1, [0, 1e-9, 0.7, 0.99, 1])
    assert opinion == pytest.approx([0.02**0.5, 0.1414213564, 0.2325270310, 0.3877085539, np.inf])
    assert variance == pytest.approx([0.06**0.5, 0.2449489744, 0.3457304215, 0.4952409071, np.inf])


@pytest.mark.parametrize("trust", [1e-9, 0.05, 0.7, 0.999, 1 - 1e-12])
@pytest.mark.parametrize("beliefs", [(0.1, 0.3), (2, 0.01), (1e-6, 1e-6)])
@pytest.mark.parametrize("variant", ["evolving", "extended"])
def test_peaks_match_numerical_optimisation(beliefs, trust, variant):
    peaks = theory.critical_gaps(*beliefs, trust, variant)
    scale = np.hypot(*beliefs)

    def loss(z, curve):
        return -theory.influence(z * scale, *beliefs, trust, variant)[curve]

    grid = np.linspace(0, 15, 301)
    for curve, peak in enumerate(peaks, 1):
        best = loss(grid, curve).argmin()
        found = minimize_scalar(loss, tuple(grid[best - 1 : best + 2]), args=(curve,))
        assert peak == pytest.approx(found.x * scale, rel=1e-6)
    nearer, farther = -loss(np.array([0.999, 1.001]) * peaks.opinion_peak / scale, 2)
    assert nearer < 0 < farther  # eq. 19, corrected


def test_the_corrected_conditions_hold_at_the_peaks():
    curves = theory.critical_conditions(theory.critical_gaps(0.1, 0.2, 0.9), 0.1, 0.2, 0.9)
    assert [curves.opinion[0], curves.variance[1]] == pytest.approx(curves.density)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sigma_i": 0}, "sigma_i must be"),
        ({"trust": [0.5, 1.5]}, "trust must be from 0 to 1, not 1.5"),
        ({"x_j": np.nan}, "x_j must be"),
        ({"x_i": "left"}, "x_i must be a number"),
        ({"variant": "shared"}, "one of fixed, evolving, extended"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        theory.bayes_update(**dict.fromkeys(INPUTS, 0.5) | change)
