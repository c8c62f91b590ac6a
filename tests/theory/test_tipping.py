import pytest

from abm import theory

BLOCKS = {"n1": 100, "n2": 100, "q11": 0.04, "q12": 0.05, "q22": 0.15}


def stable_states(n1, n2, q11, q12, q22):
    points = theory.fixed_points((n1 - 1) * q11 / (n2 * q12), (n2 - 1) * q22 / (n1 * q12))
    return points.stable.sum()


def test_the_folds_of_figure_5_seen_from_between_them():
    setting = {"gamma": 3, "delta": 2.36}
    tips = theory.tipping_points(**setting)
    assert set(tips.parameter) == {"gamma", "delta", "cost", "cost1", "cost2", "beta"}
    tips = tips[tips.parameter == "gamma"]
    assert tips.distance.tolist() == pytest.approx([-0.859709, 1.130389, -2.510919], abs=1e-6)
    assert tips.gained.tolist() == [-1, -1, -1]
    assert theory.fixed_points(**setting).regime[tips.topples].tolist() == ["ee", "se", "es"]


def test_crossing_a_tipping_point_of_the_blocks_changes_the_stable_states():
    tips = theory.block_tipping_points(**BLOCKS)
    assert set(tips.parameter) == set(BLOCKS)
    for tip in tips.itertuples():
        before, after = (
            stable_states(**BLOCKS | {tip.parameter: tip.value + share * tip.distance})
            for share in (1 - 1e-6, 1 + 1e-6)
        )
        assert after - before == tip.gained
