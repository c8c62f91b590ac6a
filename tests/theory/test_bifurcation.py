import numpy as np
import pytest
from scipy.special import expit, logit

from abm import InputError, theory


def test_figures_5_to_9(reference):
    for case in reference("bifurcations"):
        events = theory.bifurcations(case["parameter"], case["range"], **case["fixed"]).events
        assert events.kind.tolist() == [event["kind"] for event in case["events"]]
        expected = [[event["at"], event["q1"], event["q2"]] for event in case["events"]]
        np.testing.assert_allclose(events[["at", "q1", "q2"]], expected, atol=1e-7)
        assert set(events.criticality[events.kind == "pitchfork"]) <= {"subcritical"}


def test_branches_hold_every_fixed_point_and_end_at_events(random_settings, drift):
    spans = {"gamma": 30, "delta": 30, "beta": 200, "cost1": 1, "cost2": 1}
    rng = np.random.default_rng(2)
    for setting, (name, top) in zip(random_settings(20), 4 * list(spans.items()), strict=True):
        _, branches, events = theory.bifurcations(name, (0, top), **setting)
        on_branches = drift(branches.q1, branches.q2, **setting | {name: branches["at"]})
        assert abs(on_branches).max() < 1e-6
        ends = branches.groupby(["branch", "kind"])["at"].agg(["min", "max"]).reset_index("kind")
        assert ends.index.is_unique
        assert ends[["min", "max"]].isin([0, top, *events["at"]]).all(axis=None)
        for value in [*rng.uniform(0, top, 5), *events["at"] - 1e-6, *events["at"] + 1e-6]:
            crossing = ends.kind[(ends["min"] < value) & (value < ends["max"])]
            assert sorted(crossing) == sorted(theory.fixed_points(**setting | {name: value}).kind)


@pytest.mark.parametrize("beta", [4.0001, 4.1])
def test_supercritical_pitchforks_however_close_together(beta):
    """Alike groups part where beta p (1 - p) = 1."""
    p = (1 + np.array([1, -1]) * np.sqrt(1 - 4 / beta)) / 2
    events = theory.bifurcations("cost", (-1, 1), gamma=2, delta=2, beta=beta).events
    np.testing.assert_allclose(events["at"], p / 3 - logit(p) / beta, atol=1e-7)
    assert events.criticality.tolist() == ["supercritical"] * 2
    assert events.stable_change.tolist() == [1, -1]


@pytest.mark.parametrize("difference", [1e-3, 1e-8])
def test_the_least_asymmetry_turns_pitchforks_into_folds(difference):
    events = theory.bifurcations("cost", (-1, 1), gamma=2.1, delta=2.1 + difference).events
    assert events.kind.tolist() == ["fold"] * 6


@pytest.mark.parametrize("beta", [4.001, 10, 200])
def test_groups_that_never_meet_fold_on_their_own(beta):
    q = np.array([-1, 1]) * np.arccosh(beta / 2 - 1) / beta
    events = theory.bifurcations("cost", (-1, 1.1), gamma=np.inf, delta=np.inf, beta=beta).events
    assert events.kind.tolist() == ["fold"] * 6  # each group alone, and both at once
    np.testing.assert_allclose(events["at"], np.repeat(expit(beta * q) - q, 3), atol=1e-7)


def test_a_small_closed_loop_away_from_any_branch_is_found():
    setting = {"gamma": 0.5, "delta": 0.6, "beta": 4.71593}
    born, gone = theory.bifurcations("cost", (-1, 1), **setting).events["at"]
    assert 0 < gone - born < 0.002
    costs = [born - 1e-6, (born + gone) / 2, gone + 1e-6]
    assert [len(theory.fixed_points(cost=cost, **setting)) for cost in costs] == [1, 3, 1]


def test_folds_that_rounding_blurs_are_all_listed():
    setting = {"gamma": 2.8480886060000774, "delta": 2.8480886127831764, "beta": 4.000025892660123}
    assert theory.bifurcations("cost", (-1.3, 1.3), **setting).events.kind.tolist() == ["fold"] * 2


def test_a_span_without_events():
    diagram = theory.bifurcations("beta", (0, 2), gamma=1, delta=2)
    assert diagram.events.empty
    assert diagram.branches.stable.all()
    assert {"kind", "at", "q1", "q2"} <= set(diagram.events)


@pytest.mark.parametrize(
    ("name", "span", "more", "message"),
    [
        ("gama", (0, 1), {}, 'did you mean "gamma"'),
        ("gamma", (-1, 1), {}, "gamma must be a number from 0 up"),
        ("gamma", (0, np.inf), {}, "two finite numbers"),
        ("cost", (0, 1), {"cost1": 0.1, "cost2": 0.2}, "vary one of those"),
    ],
)
def test_bad_requests_are_named(name, span, more, message):
    with pytest.raises(InputError, match=message):
        theory.bifurcations(name, span, gamma=1, delta=1, **more)
