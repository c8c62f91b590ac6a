import networkx as nx
import numpy as np
import pytest

import abm
from abm import InputError, theory
from abm.theory.setting import Setting


def test_conversions_agree_with_eqs_2_to_7():
    n1, n2, q11, q12, q22 = 30, 70, 0.9, 0.1, 0.2
    gamma, delta = theory.two_block_cohesion(n1, n2, q11, q12, q22)
    assert (gamma, delta) == pytest.approx((29 * 0.9 / 7, 69 * 0.2 / 3))
    model = abm.SilenceModel(n1=n1, n2=n2, q11=q11, q12=q12, q22=q22)
    assert (model.gamma, model.delta) == pytest.approx((gamma, delta))
    f = theory.perceived_fractions(gamma, delta)
    assert f == pytest.approx((26.1 / 33.1, 7 / 33.1, 3 / 16.8, 13.8 / 16.8))
    assert theory.cohesion_from_fractions(f.f11, f.f22) == pytest.approx((gamma, delta))
    assert theory.two_block_weights(n1, n2, gamma, delta, q12) == pytest.approx((q11, q12, q22))


def test_conversions_reach_zero_and_infinity():
    assert theory.perceived_fractions(np.inf, 0) == (1, 0, 1, 0)
    assert theory.cohesion_from_fractions(1, 0) == (np.inf, 0)


def test_a_groups_own_cost_overrides_the_shared_one():
    setting = Setting.of(gamma=1, delta=np.inf, cost=0.3, cost2=-0.2)
    assert setting == Setting(1, np.inf, 0.3, -0.2, abm.SilenceModel.beta)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"gamma": -1}, "gamma must be a number from 0 up"),
        ({"delta": np.nan}, "delta must be"),
        ({"delta": None}, "delta has no default"),
        ({"beta": np.inf}, "beta must be"),
        ({"cost": [0.1, 0.2]}, "cost must be"),
        ({"cots": 0.1}, 'did you mean "cost"'),
    ],
)
def test_bad_settings_are_named(given, message):
    with pytest.raises(InputError, match=message):
        theory.basins(**{"gamma": 1, "delta": 1} | given)


def test_a_model_gives_its_setting_and_position():
    model = abm.SilenceModel(cost2=0.3, beta=5, initial_q2=-0.25)
    expected = {"gamma": 0.792, "delta": 2.97, "cost1": 0.1, "cost2": 0.3, "beta": 5}
    assert theory.setting_of(model) == pytest.approx(expected)
    assert theory.position_of(model) == (0, -0.25)


def test_models_outside_the_theory_are_refused():
    triangle = nx.cycle_graph(3)
    nx.set_node_attributes(triangle, dict(enumerate("abc")), "group")
    for keywords, message in [
        ({"network": triangle}, "this network has 3"),
        ({"committed": 0.1}, "committed"),
        ({"q11": 0, "q12": 0}, "no ties at all"),
    ]:
        with pytest.raises(InputError, match=message):
            theory.setting_of(abm.SilenceModel(**keywords))
