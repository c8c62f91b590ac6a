"""The silence game (section III).

When shares p1 and p2 of the groups speak, speaking pays a member of group 1

    f11 p1 - f12 p2 - c1        (eq. 10)

more than silence, and likewise in group 2. Payoffs are compared directly: the paper's thresholds
c / (1 - c) and (1 + c) / (1 - c) fail for costs from 1 up and miss ties in floating point.
"""

from __future__ import annotations  # or `help` would spell out all that ArrayLike stands for

import bisect
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from abm.errors import InputError, suggest
from abm.parameters import Parameter, check_names
from abm.theory.inputs import numbers
from abm.theory.maps import REGIMES, grid, regime_table
from abm.theory.setting import Setting, System, block_ratios, vary

TIE = 1e-12
"""Payoffs closer than this are equal."""

_COSTS = ("cost", "cost1", "cost2")
_POPULATION = Parameter(name="n", kind=int, low=2, high=1e12)
_WEIGHT_BETWEEN = Parameter(name="q12", kind=float, low=0, high=1)


def _temptation(system: System, p1: Any, p2: Any) -> np.ndarray:
    """The most that anyone gains by changing her action: below 0 in a strict equilibrium."""
    payoff1 = system.f11 * p1 - system.f12 * p2 - system.cost1
    payoff2 = system.f22 * p2 - system.f21 * p1 - system.cost2
    gains = [
        np.maximum(np.where(p < 1, payoff, -np.inf), np.where(p > 0, -payoff, -np.inf))
        for p, payoff in ((p1, payoff1), (p2, payoff2))
    ]
    return np.maximum(*gains)


def nash_equilibria(
    gamma: float,
    delta: float,
    *,
    cost: float | None = None,
    cost1: float | None = None,
    cost2: float | None = None,
    beta: float | None = None,
) -> pd.DataFrame:
    """Every equilibrium in which the members of a group act alike, in order of p1 and then p2.

    The columns are the chances of speaking p1 and p2; strict, where anyone who deviates loses;
    pure; regime, with "m" for a group that mixes; and continuum. In a degenerate game whole
    segments are equilibria. Their ends are listed, with continuum true. The game has no beta; it is
    accepted so that `**setting_of(model)` works here too.

    Parameters
    ----------
    gamma, delta
        Group 1's and group 2's weight of ties within over its weight of ties out (eqs 6-7).
    cost, cost1, cost2
        The cost of speaking, for both groups or for one. The default is the silence model's.
    beta
        It is ignored.

    Examples
    --------
    >>> nash_equilibria(gamma=1, delta=1, cost=0.1).query("strict").regime.tolist()
    ['ss', 'se', 'es']
    """
    system = Setting.of(
        gamma=gamma, delta=delta, cost=cost, cost1=cost1, cost2=cost2, beta=beta
    ).system
    points = _corners(system)
    points = points[_temptation(system, *points.T) <= TIE]
    # Two equilibria bound a segment of them if the points between them are equilibria too.
    joined = ~np.eye(len(points), dtype=bool)
    for share in (0.3, 0.5, 0.8):
        inner = points + share * (points[:, None] - points)
        joined &= _temptation(system, inner[..., 0], inner[..., 1]) <= TIE
    p1, p2 = points.T
    actions = np.where(points == 1, "e", np.where(points == 0, "s", "m"))
    return pd.DataFrame(
        {
            "p1": p1,
            "p2": p2,
            "strict": _temptation(system, p1, p2) < -TIE,
            "pure": (actions != "m").all(axis=1),
            "regime": ["".join(pair) for pair in actions],
            "continuum": joined.any(axis=1),
        }
    )


def _corners(system: System) -> np.ndarray:
    """The points of the unit square where two lines meet: its edges, or a group's indifference."""
    edges = [(1, 0, 0), (1, 0, 1), (0, 1, 0), (0, 1, 1)]  # a p1 + b p2 = c
    indifferent = [(system.f11, -system.f12, system.cost1), (-system.f21, system.f22, system.cost2)]
    found: list[np.ndarray] = []
    for (a, b, c), (d, e, f) in itertools.combinations(edges + indifferent, 2):
        if abs(a * e - b * d) > TIE:
            point = np.linalg.solve([[a, b], [d, e]], [c, f])
            point = np.where(abs(point - point.round()) <= TIE, point.round(), point) + 0.0
            is_new = all(abs(point - other).max() > TIE for other in found)
            if is_new and ((point >= 0) & (point <= 1)).all():
                found.append(point)
    return np.array(sorted(found, key=lambda point: tuple(point.round(12))))


def _pure_equilibria(systems: np.ndarray) -> np.ndarray:
    """For each regime and each system, whether it is an equilibrium, strict or weak."""
    return np.array([_temptation(System(*systems.T), *p) <= TIE for p in REGIMES.values()])


def nash_map(axes: Mapping[str, ArrayLike], **setting: float | None) -> pd.DataFrame:
    """The pure equilibria, strict or weak, over two of gamma, delta and the costs (Figure 1).

    There is a row for each cell, with the first axis changing fastest. The columns are the two
    axes; ee, es, se and ss, true where that is an equilibrium; and regimes, which names those.

    Parameters
    ----------
    axes
        The values of two parameters, by name.
    **setting
        Those of gamma, delta and the costs that are not axes.

    Examples
    --------
    >>> nash_map({"gamma": [0.1, 1], "delta": [0.1]}, cost=0.2).regimes.tolist()
    ['ss', 'es ss']
    """
    check_names([*axes, *setting], ("gamma", "delta", *_COSTS), "the game")
    fixed, source = vary(axes, setting)
    cells = grid(axes)
    systems = fixed.systems(**{name: cells[axis] for name, axis in source.items()})
    return regime_table(cells, _pure_equilibria(systems))


def nash_size_map(
    n1: ArrayLike, q11: ArrayLike, *, n: int, q12: float, **costs: float | None
) -> pd.DataFrame:
    """The pure equilibria over group 1's size, out of n, and the weight q11 = q22 (Figure 2).

    The table has the form of `nash_map`, with gamma and delta too. Sizes need not be whole.

    Parameters
    ----------
    n1
        The sizes of group 1.
    q11
        The weights of a tie within either group.
    n
        The number of agents in both groups together.
    q12
        The weight of a tie between the groups.
    **costs
        `cost`, or `cost1` and `cost2`.

    Examples
    --------
    >>> nash_size_map([10, 50], [1], n=100, q12=0.2, cost=0.2).regimes.tolist()
    ['es se ss', 'ee es se ss']
    """
    n = _POPULATION.check(n)
    cells = grid({"n1": numbers("n1", n1, 1, n - 1), "q11": numbers("q11", q11, 0, 1)})
    ratios = _ratios(cells["n1"], n, cells["q11"], q12)
    return regime_table(cells | ratios, _pure_equilibria(_with_costs(costs).systems(**ratios)))


def critical_minority(
    n: int, q12: float, *, regime: str = "ee", q11: float = 1, **costs: float | None
) -> int | None:
    """The fewest of n agents that group 1 needs for the regime to be a strict equilibrium.

    The regime is "ee", where it speaks beside group 2, or "es", where it speaks alone. Both groups
    have the weight q11 within. The answer is None if no size will do.

    Parameters
    ----------
    n
        The number of agents in both groups together.
    q12
        The weight of a tie between the groups.
    regime
        "ee" or "es".
    q11
        The weight of a tie within either group.
    **costs
        `cost`, or `cost1` and `cost2`.

    Examples
    --------
    >>> critical_minority(n=100, q12=0.2, cost=0.2)
    24
    """
    if regime not in ("ee", "es"):
        raise InputError(f'group 1 cannot speak in "{regime}"; {suggest(regime, ("ee", "es"))}')
    n, setting = _POPULATION.check(n), _with_costs(costs)
    weight = numbers("q11", q11, 0, 1)

    def holds(n1: int, **changes: Any) -> bool:
        system = System(*setting.systems(**_ratios(n1, n, weight, q12), **changes)[0])
        return bool(_temptation(system, *REGIMES[regime]) < -TIE)

    # Size only ever helps group 1, but it can silence group 2, so that is checked afterwards.
    eager = {"cost2": -2.0} if regime == "ee" else {}
    n1 = bisect.bisect_left(range(n), True, lo=1, key=lambda size: holds(size, **eager))
    return n1 if n1 < n and holds(n1) else None


def _with_costs(costs: Mapping[str, float | None]) -> Setting:
    check_names(costs, _COSTS, "the game")
    return Setting.of(gamma=0, delta=0, **costs)


def _ratios(n1: Any, n: int, within: Any, q12: float) -> dict[str, np.ndarray]:
    return block_ratios(n1, n - n1, within, _WEIGHT_BETWEEN.check(q12), within)
