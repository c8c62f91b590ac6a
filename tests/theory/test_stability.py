import json
from pathlib import Path

import numpy as np
import pytest

from abm import theory

# Each point is q1, q2 and its number of positive eigenvalues, from 60-digit arithmetic (mpmath).
HARD = json.loads(Path(__file__).with_name("hard_fixed_points.json").read_text())


def test_the_papers_settings(reference):
    for case in reference("fixed_points"):
        expected = case.pop("points")
        del case["figure"]
        table = theory.fixed_points(**case)
        np.testing.assert_allclose(table[["q1", "q2"]], [[p["q1"], p["q2"]] for p in expected])
        assert table.stable.tolist() == [point["stable"] for point in expected]


@pytest.mark.parametrize("case", HARD, ids=lambda case: case["note"])
def test_hard_settings(case):
    table = theory.fixed_points(**{name: float(value) for name, value in case["setting"].items()})
    assert len(table) == len(case["points"])
    for q1, q2, positive in case["points"]:
        (row,) = table[np.hypot(table.q1 - q1, table.q2 - q2) < 1e-7].iloc
        assert row.kind == ("stable", "saddle", "source")[positive]
        assert (row.eigenvalue1 > 0, row.eigenvalue2 > 0) == (positive > 0, positive > 1)


@pytest.mark.parametrize(("ratio", "cost"), [(1, 0), (3, 0.25), (0, -0.5), (np.inf, 0.5)])
def test_a_triple_root_counts_once(ratio, cost):
    (row,) = theory.fixed_points(ratio, ratio, cost=cost, beta=4).iloc
    assert (row.q1, row.q2, row.stable) == (pytest.approx(0), pytest.approx(0), True)


def test_laws(random_settings, drift):
    for setting in random_settings(300):
        table = theory.fixed_points(**setting)
        assert abs(drift(table.q1, table.q2, **setting)).max() < 1e-12
        assert np.sign(table.eigenvalue1 * table.eigenvalue2).sum() == 1
        # Q -> -Q is a symmetry, with the costs reflected.
        f = theory.perceived_fractions(setting["gamma"], setting["delta"])
        setting["cost1"] = f.f11 - f.f12 - setting["cost1"]
        setting["cost2"] = f.f22 - f.f21 - setting["cost2"]
        mirrored = theory.fixed_points(**setting)
        for column in ("q1", "q2"):
            np.testing.assert_allclose(sorted(-mirrored[column]), sorted(table[column]), atol=1e-9)


def test_eigenvalues_are_those_of_the_jacobian(drift):
    setting = {"gamma": 20, "delta": 6, "cost1": 0.4, "cost2": 0.3, "beta": 20}
    for row in theory.fixed_points(**setting).itertuples():
        q = np.array([row.q1, row.q2])
        columns = [drift(*q + h, **setting) - drift(*q - h, **setting) for h in 1e-6 * np.eye(2)]
        expected = sorted(np.linalg.eigvals(np.transpose(columns) / 2e-6), reverse=True)
        assert [row.eigenvalue1, row.eigenvalue2] == pytest.approx(expected, abs=1e-6)


def test_the_map_agrees_with_single_settings():
    axes = {"cost": np.linspace(-0.3, 0.6, 10), "gamma": [0, 0.7, 3, np.inf]}
    table = theory.stable_map(axes, delta=2.5, beta=15)
    for cell in table.itertuples():
        points = theory.fixed_points(cell.gamma, 2.5, cost=cell.cost, beta=15)
        assert cell.regimes.split() == sorted(set(points.regime[points.stable]))
    assert table.regimes.nunique() > 5
