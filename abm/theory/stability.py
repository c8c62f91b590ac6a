"""The states in which the mean field rests, and which of them last (section V)."""

from __future__ import annotations  # or `help` would spell out all that ArrayLike stands for

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from abm.theory.maps import REGIMES, grid, regime_table
from abm.theory.roots import solve
from abm.theory.setting import Setting, vary

KINDS = ("stable", "saddle", "source")


def fixed_points(
    gamma: float,
    delta: float,
    *,
    cost: float | None = None,
    cost1: float | None = None,
    cost2: float | None = None,
    beta: float | None = None,
) -> pd.DataFrame:
    """Every fixed point of eqs 30-31, in order of q1 and then q2.

    The columns are q1, q2, stable, kind ("stable", "saddle" or "source"), regime, the chances of
    speaking p1 and p2, and the Jacobian's eigenvalue1 and eigenvalue2, the larger first. The
    weighted mean field has the same points with the same stability.

    Parameters
    ----------
    gamma, delta
        Group 1's and group 2's weight of ties within over its weight of ties out (eqs 6-7).
    cost, cost1, cost2
        The cost of speaking, for both groups or for one. The default is the silence model's.
    beta
        How sharply Q decides who speaks. The default is the silence model's.

    Examples
    --------
    >>> fixed_points(gamma=3, delta=3, cost=0.1, beta=10).query("stable").regime.tolist()
    ['se', 'ee', 'es']
    """
    setting = Setting.of(gamma=gamma, delta=delta, cost=cost, cost1=cost1, cost2=cost2, beta=beta)
    roots = solve(setting.systems())
    q = roots.q[roots.found]
    order = np.lexsort((q[:, 1], q[:, 0].round(12)))  # uncoupled groups repeat each q1
    q1, q2 = q[order].T
    directions = roots.unstable_directions[0, order]
    return pd.DataFrame(
        {
            "q1": q1,
            "q2": q2,
            "stable": directions == 0,
            "kind": [KINDS[count] for count in directions],
            "regime": list(map(regime, q1, q2)),
            "p1": expit(setting.beta * q1),
            "p2": expit(setting.beta * q2),
            "eigenvalue1": roots.eigenvalues[0, order, 0],
            "eigenvalue2": roots.eigenvalues[0, order, 1],
        }
    )


def stable_map(axes: Mapping[str, ArrayLike], **setting: float | None) -> pd.DataFrame:
    """Which regimes are stable at each combination of two parameters' values.

    The table has the form of `nash_map`.

    Parameters
    ----------
    axes
        The values of two parameters, by name.
    **setting
        The other keywords of `fixed_points`.

    Examples
    --------
    >>> stable_map({"gamma": [0.2, 3], "beta": [10]}, delta=3).regimes.tolist()
    ['se', 'ee es se']
    """
    fixed, source = vary(axes, setting)
    cells = grid(axes)
    roots = solve(fixed.systems(**{name: cells[axis] for name, axis in source.items()}))
    stable = roots.found & (roots.unstable_directions == 0)
    speaking = roots.q > 0
    present = [stable & (speaking == actions).all(axis=-1) for actions in REGIMES.values()]
    return regime_table(cells, np.any(present, axis=-1))


def regime(*q: float) -> str:
    """A letter for each group's Q: "e" where it is more likely to express than not, else "s"."""
    return "".join("e" if value > 0 else "s" for value in q)
