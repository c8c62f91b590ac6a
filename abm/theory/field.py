"""The two mean fields of two groups, with time t = alpha * rounds.

    the paper's (eqs 30-31):   dQ/dt = E[r] - Q
    weighted:                  dQ/dt = p(Q) (E[r] - Q)

An agent learns only when she speaks, so simulations follow the second. The two have the same
nullclines and fixed points, but other paths and basins.
"""

from __future__ import annotations  # or `help` would spell out all that ArrayLike stands for

import threading

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from abm.errors import InputError
from abm.models.silence.rule import MAX_Q, p_express
from abm.parameters import Parameter
from abm.theory.inputs import broadcast, interval, numbers
from abm.theory.nullcline import arcs, between, compiled, point_at
from abm.theory.setting import Setting, System

MAX_TIME = 1e9
_ARC_POINTS = Parameter(name="points", kind=int, low=2, high=100_000)
_ONE_INTEGRATION_AT_A_TIME = threading.Lock()
"""Before SciPy 1.17, LSODA keeps its state in globals, and each tab of the page is a thread."""


def positions(q1: ArrayLike, q2: ArrayLike) -> list[np.ndarray]:
    """Checked values of Q, broadcast to one shape."""
    limit = 10 * MAX_Q
    return broadcast(q1=numbers("q1", q1, -limit, limit), q2=numbers("q2", q2, -limit, limit))


@compiled
def _velocities(system: System, weighted: bool, q: np.ndarray) -> np.ndarray:
    """dQ/dt for an array of alternating Q1 and Q2."""
    rates = np.empty(len(q))
    for k in range(0, len(q), 2):
        point = point_at(system, q[k], q[k + 1])
        rates[k] = point.drift1 * (p_express(point.q1, system.beta) if weighted else 1.0)
        rates[k + 1] = point.drift2 * (p_express(point.q2, system.beta) if weighted else 1.0)
    return rates


def vector_field(
    q1: ArrayLike, q2: ArrayLike, *, weighted: bool = True, **setting: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """dQ1/dt and dQ2/dt at the given points, which broadcast.

    Parameters
    ----------
    q1, q2
        The groups' values of speaking.
    weighted
        True for the mean field that simulations follow, and False for the paper's (eqs 30-31).
    **setting
        The keywords of `fixed_points`: gamma and delta, and optionally the costs and beta.

    Examples
    --------
    >>> [float(rate) for rate in vector_field(0, 0, gamma=3, delta=1, cost=0, weighted=False)]
    [0.25, 0.0]
    """
    q = np.stack(positions(q1, q2), axis=-1)
    rates = _velocities(Setting.of(**setting).system, bool(weighted), q.ravel()).reshape(q.shape)
    return rates[..., 0], rates[..., 1]


def trajectory(
    q1: float, q2: float, times: ArrayLike, *, weighted: bool = True, **setting: float | None
) -> pd.DataFrame:
    """The path that starts from (q1, q2) at t = 0: columns t, q1 and q2, a row for each time.

    Parameters
    ----------
    q1, q2
        The groups' values of speaking at the start.
    times
        The times to report, each being alpha times the number of rounds.
    weighted
        True for the mean field that simulations follow, and False for the paper's (eqs 30-31).
    **setting
        The keywords of `fixed_points`: gamma and delta, and optionally the costs and beta.

    Examples
    --------
    >>> trajectory(0.1, -0.1, [50], gamma=3, delta=3).q1.round(2).tolist()
    [0.64]
    """
    from scipy.integrate import solve_ivp

    system, start = Setting.of(**setting).system, np.array(positions(q1, q2))
    if start.shape != (2,):
        raise InputError("a trajectory has one start; give q1 and q2 as single numbers")
    t = numbers("times", times, 0, MAX_TIME).ravel()
    # LSODA, because a silent group moves far more slowly than one that speaks.
    with _ONE_INTEGRATION_AT_A_TIME:
        path = solve_ivp(
            lambda _, q: _velocities(system, bool(weighted), q),
            (0, t.max() or 1),
            start,
            "LSODA",
            dense_output=True,
            rtol=1e-9,
            atol=1e-11,
        ).sol(t)
    return pd.DataFrame({"t": t, "q1": path[0], "q2": path[1]})


def nullclines(
    bounds: tuple[float, float] = (-1, 1), *, points: int = 150, **setting: float | None
) -> pd.DataFrame:
    """The curves on which each group's Q stands still, across the square of these bounds.

    The columns are group (1 or 2), piece, q1 and q2. Join the rows of each piece in order. The
    other group's Q keeps within the bounds; the group's own may leave them.

    Parameters
    ----------
    bounds
        The lowest and the highest Q, on both axes.
    points
        The number of points on each piece.
    **setting
        The keywords of `fixed_points`: gamma and delta, and optionally the costs and beta.

    Examples
    --------
    >>> list(nullclines(gamma=3, delta=3))
    ['group', 'piece', 'q1', 'q2']
    """
    low, high = interval("bounds", bounds)
    shares = np.linspace(0, 1, _ARC_POINTS.check(points))
    f11, f12, f21, f22, cost1, cost2, beta = system = Setting.of(**setting).system
    swapped = System(f22, f21, f12, f11, cost2, cost1, beta)
    groups, curves = [], []
    for group, own in ((1, system), (2, swapped)):
        for arc in arcs(own, low, high):
            curve = np.array([between(own, *arc, share)[:2] for share in shares])
            groups.append(group)
            curves.append(curve if group == 1 else curve[:, ::-1])
    q1, q2 = np.concatenate(curves).T
    pieces = np.repeat(np.arange(len(groups)), len(shares))
    return pd.DataFrame({"group": np.array(groups)[pieces], "piece": pieces, "q1": q1, "q2": q2})
