import numpy as np
import pytest
from scipy.integrate import odeint
from scipy.special import expit

from abm import theory

FIGURE_4 = {"gamma": 0.792, "delta": 2.97}


@pytest.mark.parametrize(
    ("weighted", "share", "crossing"), [(False, 0.267, -0.213663), (True, 0.339, -0.171503)]
)
def test_the_basins_of_figure_4(weighted, share, crossing):
    points = theory.basins(weighted=weighted, **FIGURE_4).points
    assert points.query("stable and regime == 'es'").share.item() == pytest.approx(share, abs=0.001)
    boundary = theory.basin_boundary(weighted=weighted, **FIGURE_4)
    assert np.interp(0, boundary.q1, boundary.q2) == pytest.approx(crossing, abs=1e-6)


@pytest.mark.parametrize("weighted", [False, True])
def test_starts_beside_a_boundary_end_where_plain_integration_does(
    weighted, random_settings, drift
):
    def rates(q, _, setting):
        return drift(*q, **setting) * (expit(setting["beta"] * q) if weighted else 1)

    checked = 0
    for setting in random_settings(14, betas=(10, 20)):
        q1, q2, labels, points = theory.basins(resolution=60, weighted=weighted, **setting)
        for row, column in np.argwhere(np.diff(labels))[::25]:
            for side in (column, column + 1):
                start, times = [q1[side], q2[row]], [0, 1e14 if weighted else 1e4]
                end = odeint(rates, start, times, args=(setting,), mxstep=10**5)[-1]
                assert points.loc[labels[row, side], ["q1", "q2"]].tolist() == pytest.approx(end)
                checked += 1
    assert checked > 30


def test_bisection_fills_the_map_as_following_every_start_would(random_settings):
    for setting in random_settings(25):
        q1, q2, labels, _ = theory.basins(resolution=23, **setting)
        np.testing.assert_array_equal(labels, theory.destination(q1, q2[:, None], **setting))


def test_a_start_on_the_boundary_ends_at_the_saddle():
    setting = {"gamma": 1, "delta": 1}
    ends = theory.destination([-0.5, -0.5, -0.5], [-0.4999, -0.5, -0.5001], **setting)
    assert theory.fixed_points(**setting).regime[ends].tolist() == ["se", "ss", "es"]
    boundary = theory.basin_boundary(**setting)
    assert boundary.piece.nunique() == 1
    assert len(boundary) > 100
    np.testing.assert_allclose(boundary.q1, boundary.q2, atol=1e-6)


def test_groups_that_never_meet_have_straight_boundaries():
    boundary = theory.basin_boundary(gamma=np.inf, delta=np.inf, cost=0.5, resolution=30)
    assert boundary.piece.nunique() == 4
    assert abs(boundary[["q1", "q2"]]).min(axis=1).max() < 1e-6


def test_one_state_has_no_boundary():
    assert theory.basin_boundary(beta=0, **FIGURE_4).empty
