import itertools
from fractions import Fraction

import numpy as np
import pytest

from abm import InputError, theory


def brute_force(n1, n2, q11, q12, q22, costs):
    """Each equilibrium among all profiles, in exact arithmetic, and whether it is strict."""
    groups = [0] * n1 + [1] * n2
    weights = [[q11, q12], [q12, q22]]
    found = {}
    for actions in itertools.product((0, 1), repeat=n1 + n2):
        margins = []
        for i, own in enumerate(groups):
            ties = [(weights[own][g], g, actions[j]) for j, g in enumerate(groups) if j != i]
            heard = sum(weight * spoke * (1 if g == own else -1) for weight, g, spoke in ties)
            payoff = heard / sum(weight for weight, _, _ in ties) - costs[own]
            margins.append(payoff if actions[i] else -payoff)
        if min(margins) >= 0:
            found[actions] = min(margins) > 0
    return found


def test_pure_equilibria_match_brute_force():
    rng = np.random.default_rng(1)
    weak = 0
    for _ in range(120):
        n1, n2 = rng.integers(2, 4, 2).tolist()
        weights = [Fraction(int(k), 5) for k in rng.integers(1, 6, 3)]
        costs = [Fraction(int(k), 10) for k in rng.choice([-10, -5, -2, 0, 0, 1, 2, 5, 10, 12], 2)]
        gamma, delta = theory.two_block_cohesion(n1, n2, *map(float, weights))
        table = theory.nash_equilibria(gamma, delta, cost1=float(costs[0]), cost2=float(costs[1]))
        pure = table[table.pure]
        ours = {(row.p1,) * n1 + (row.p2,) * n2: row.strict for row in pure.itertuples()}
        assert ours == brute_force(n1, n2, *weights, costs)
        weak += (~pure.strict).sum()
    assert weak > 10


def test_nine_equilibria():
    table = theory.nash_equilibria(gamma=3, delta=3, cost=0.1)
    half = [(1, 0), (2 / 15, 0), (7 / 15, 1)]
    expected = sorted([(0, 0), (1, 1), (0.2, 0.2), *half, *(point[::-1] for point in half)])
    np.testing.assert_allclose(table[["p1", "p2"]], expected, atol=1e-12)
    assert table.strict.tolist() == table.pure.tolist()
    assert not table.continuum.any()


def test_the_interior_equilibrium_with_unequal_costs():
    gamma, delta, c1, c2 = 4, 2, 0.2, -0.05
    (row,) = theory.nash_equilibria(gamma, delta, cost1=c1, cost2=c2).query("regime == 'mm'").iloc
    assert row.p1 == pytest.approx((c1 * delta * (gamma + 1) + c2 * (delta + 1)) / 7)
    assert row.p2 == pytest.approx((c2 * gamma * (delta + 1) + c1 * (gamma + 1)) / 7)


def test_a_generic_game_has_an_odd_number_of_equilibria(random_settings):
    for setting in random_settings(100):
        del setting["beta"]
        assert len(theory.nash_equilibria(**setting)) % 2 == 1


def test_a_tie_that_floats_would_miss_is_weak():
    table = theory.nash_equilibria(gamma=1.5, delta=1.5, cost=0.2).set_index("regime")
    assert not table.strict["ee"]


def test_a_line_of_equilibria_is_listed_by_its_ends():
    table = theory.nash_equilibria(gamma=1, delta=1, cost=0)
    assert table[table.continuum].regime.tolist() == ["ss", "ee"]


def test_the_map_has_the_papers_thresholds():
    axis, cost = np.linspace(0.013, 3, 40), 0.2
    table = theory.nash_map({"gamma": axis, "delta": axis}, cost=cost)
    assert table.ss.all()
    assert (table.es == (table.gamma > cost / (1 - cost))).all()
    assert (table.se == (table.delta > cost / (1 - cost))).all()
    assert (table.ee == (table[["gamma", "delta"]].min(axis=1) > (1 + cost) / (1 - cost))).all()
    assert table.regimes.iloc[[0, 39, -1]].tolist() == ["ss", "es ss", "ee es se ss"]


@pytest.mark.parametrize(("cost", "least"), [(0.2, 24), (0.1, 21)])
def test_critical_minority(cost, least):
    assert theory.critical_minority(100, 0.2, cost=cost) == least
    table = theory.nash_size_map(np.arange(1, 100), [1], n=100, q12=0.2, cost=cost)
    assert table.n1[table.ee].agg(["min", "max"]).tolist() == [least, 100 - least]


def test_critical_minority_to_speak_alone_or_never():
    assert theory.critical_minority(100, 0.2, regime="es", cost=0.2) == 6  # 5 / (94 * 0.2) > 1 / 4
    assert theory.critical_minority(100, 1, cost=0.1) is None
    assert theory.critical_minority(100, 0.2, cost=1) is None


def test_bad_maps_are_refused():
    with pytest.raises(InputError, match="two parameters"):
        theory.nash_map({"gamma": [1]}, delta=1)
    with pytest.raises(InputError, match="fewer values"):
        theory.nash_map({"gamma": np.ones(2000), "delta": np.ones(2000)})
    with pytest.raises(InputError, match="n1 must be from 1 to 99"):
        theory.nash_size_map([100], [1], n=100, q12=0.2)
