import numpy as np
import pytest

from abm.fitting.priors import Range
from abm.fitting.surveys.identification import findings_about
from abm.parameters import Parameter


def findings(low=-np.inf, **columns):
    ranges = {name: Range(Parameter(name=name, kind=float, low=low), 0, 1) for name in columns}
    return findings_about(ranges, np.column_stack(list(columns.values())))


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_bell_shapes_raise_no_doubt_even_if_skewed_or_correlated(rng):
    for _ in range(30):
        x = rng.normal(0.5, 0.05, 400)
        assert not findings(x=x, y=x + rng.normal(0, 0.01, 400), z=rng.gamma(4, 0.02, 400) + 0.2)


def test_a_flat_posterior_is_not_pinned_down_and_nothing_else(rng):
    for _ in range(30):
        (finding,) = findings(x=rng.random(400), y=rng.normal(0.5, 0.05, 400))
        assert "do not pin x down" in finding.text
        assert finding.unidentified == ("x",)


def test_pressing_on_a_range_but_not_on_the_models_own_limit_spoils_the_answer(rng):
    x = abs(rng.normal(0, 0.05, 1000))
    (upper,), (natural,) = findings(x=1 - x), findings(low=0, x=x)
    assert "upper end of its range, 1" in upper.text
    assert (upper.unidentified, natural.unidentified) == (("x",), ())


def test_two_modes_are_not_taken_for_a_ridge(rng):
    x = np.concatenate([rng.normal(0.2, 0.001, 750), rng.normal(0.8, 0.001, 250)])
    first, second = findings(x=x, y=1 - x)
    assert "x has two modes, near 0.2 (75%) and 0.8 (25%)" in first.text
    assert "y has two modes" in second.text


@pytest.mark.parametrize(
    ("ridge", "formula"),
    [(lambda x: 0.1 / x, ": x * y is from 0.09"), (lambda x: 1 - x, ": x + 1 * y")],
)
def test_a_ridge_names_its_combination_and_spares_the_bystander(rng, ridge, formula):
    x = rng.uniform(0.12, 0.95, 1000)
    found = findings(x=x, y=ridge(x) * rng.normal(1, 0.01, 1000), z=rng.normal(0.5, 0.05, 1000))
    assert f"Only a combination of x and y is identified{formula}" in found[0].text
    assert {name for finding in found for name in finding.unidentified} == {"x", "y"}
