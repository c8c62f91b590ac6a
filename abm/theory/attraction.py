"""Where each start leads.

Each group's voice only ever discourages the other, so both mean fields keep order: a start with
more Q1 and less Q2 than another stays so. Two short cuts follow, and both are exact.

- Once one Q rises while the other falls, they go on so to the first fixed point in that
  direction. A path is integrated only until then, never through a silent group's endless creep.
- Whatever lies, in that order, between two starts with the same end has that end too. So a row
  of a map is filled by bisection.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from abm.models.silence.rule import p_express
from abm.parameters import Parameter
from abm.theory.field import positions
from abm.theory.inputs import interval
from abm.theory.nullcline import compiled, point_at
from abm.theory.setting import Setting, System
from abm.theory.stability import fixed_points

STILL = 1e-10
"""A drift below this counts as none."""
STEP_ERROR = 1e-7
LONGEST_STEP = 1.5
"""Q relaxes at rate 1 or less, so a longer step could leap over a nullcline or hover beside it."""

_RESOLUTION = Parameter(name="resolution", kind=int, low=2, high=4001)


class Basins(NamedTuple):
    """A map of starts, as `basins` returns it.

    Parameters
    ----------
    q1, q2
        The starts along each axis.
    labels
        From (q1[j], q2[i]), the mean field ends at row `labels[i, j]` of `points`.
    points
        The table of `fixed_points`, with the `share` of the map that ends at each.

    Examples
    --------
    >>> basins(gamma=3, delta=3).points.query("stable").regime.tolist()
    ['se', 'ee', 'es']
    """

    q1: np.ndarray
    q2: np.ndarray
    labels: np.ndarray
    points: pd.DataFrame


def destination(
    q1: "ArrayLike", q2: "ArrayLike", *, weighted: bool = True, **setting: float | None
) -> np.ndarray:
    """The row of `fixed_points` at which each start ends: a saddle only from a basin's boundary.

    Parameters
    ----------
    q1, q2
        The groups' values of speaking at the start. Arrays broadcast.
    weighted
        True for the mean field that simulations follow, and False for the paper's (eqs 30-31).
    **setting
        The keywords of `fixed_points`: gamma and delta, and optionally the costs and beta.

    Examples
    --------
    >>> fixed_points(gamma=3, delta=3).regime[destination(0.5, -0.5, gamma=3, delta=3)]
    'es'
    """
    starts = positions(q1, q2)
    _, follow = _points_and_destinations(weighted, setting)
    return follow(*starts).reshape(starts[0].shape)[()]


def basins(
    bounds: tuple[float, float] = (-1, 1),
    *,
    resolution: int = 200,
    weighted: bool = True,
    **setting: float | None,
) -> Basins:
    """The basins of attraction, on a square grid of starts that includes its bounds.

    Parameters
    ----------
    bounds
        The lowest and the highest Q, on both axes.
    resolution
        The number of starts along each axis.
    weighted
        True for the mean field that simulations follow, and False for the paper's (eqs 30-31).
    **setting
        The keywords of `fixed_points`: gamma and delta, and optionally the costs and beta.

    Examples
    --------
    >>> basins(resolution=50, gamma=3, delta=3).labels.shape
    (50, 50)
    """
    axis = np.linspace(*interval("bounds", bounds), _RESOLUTION.check(resolution))
    points, follow = _points_and_destinations(weighted, setting)
    labels = np.empty((len(axis), len(axis)), dtype=np.int8)
    known = np.array([0, len(axis) - 1])
    labels[:, known] = follow(*positions(axis[known], axis[:, None])).reshape(-1, 2)
    while len(known) < len(axis):
        left, right = known[:-1][np.diff(known) > 1], known[1:][np.diff(known) > 1]
        middle = (left + right) // 2
        labels[:, middle] = labels[:, left]
        rows, gaps = np.nonzero(labels[:, left] != labels[:, right])
        labels[rows, middle[gaps]] = follow(axis[middle[gaps]], axis[rows])
        known = np.union1d(known, middle)
    points["share"] = np.bincount(labels.ravel(), minlength=len(points)) / labels.size
    return Basins(axis, axis, labels, points)


def basin_boundary(
    bounds: tuple[float, float] = (-1, 1),
    *,
    resolution: int = 101,
    weighted: bool = True,
    **setting: float | None,
) -> pd.DataFrame:
    """Where the borders between basins cross the lines of a square grid.

    The columns are piece, q1 and q2. A piece parts two basins; join its rows in order.

    Parameters
    ----------
    bounds
        The lowest and the highest Q, on both axes.
    resolution
        The number of starts along each axis.
    weighted
        True for the mean field that simulations follow, and False for the paper's (eqs 30-31).
    **setting
        The keywords of `fixed_points`: gamma and delta, and optionally the costs and beta.

    Examples
    --------
    >>> list(basin_boundary(gamma=3, delta=3))
    ['piece', 'q1', 'q2']
    """
    axis, _, labels, _ = basins(bounds, resolution=resolution, weighted=weighted, **setting)
    points, follow = _points_and_destinations(weighted, setting)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1)
    # Neighbours with different ends: first the one with less Q1 or more Q2, then the other.
    across, down = labels[:, :-1] != labels[:, 1:], labels[1:] != labels[:-1]
    low = np.concatenate([grid[:, :-1][across], grid[1:][down]])
    high = np.concatenate([grid[:, 1:][across], grid[:-1][down]])
    # A start on a border ends at a saddle, so step just off the grid to see the basin beyond.
    low, high = low + 1e-4 * (low - high), high + 1e-4 * (high - low)
    first, second = follow(*low.T), follow(*high.T)
    while abs(high - low).max(initial=0) > STEP_ERROR * max(1, abs(axis).max()):
        middle = (low + high) / 2
        ends = follow(*middle.T)
        inside = ends == first
        low[inside], high[~inside] = middle[inside], middle[~inside]
        second = np.where(~inside & points.stable.to_numpy()[ends], ends, second)
    keep = points.stable.to_numpy()[[first, second]].all(axis=0)
    _, piece = np.unique((first * len(points) + second)[keep], return_inverse=True)
    q1, q2 = (low + high)[keep].T / 2
    order = np.lexsort((q1 + q2, piece))  # no border falls from left to right
    return pd.DataFrame({"piece": piece[order], "q1": q1[order], "q2": q2[order]})


def _points_and_destinations(
    weighted: bool, setting: dict[str, float | None]
) -> tuple[pd.DataFrame, Callable[[np.ndarray, np.ndarray], np.ndarray]]:
    """The fixed points, and a function from starts to the rows at which they end."""
    checked = Setting.of(**setting)
    points, system = fixed_points(**vars(checked)), checked.system
    ends = points.q1.to_numpy() + 1j * points.q2.to_numpy()
    return points, lambda q1, q2: _follow(system, bool(weighted), ends, np.ravel(q1 + 1j * q2))


@compiled
def _follow(system: System, weighted: bool, ends: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The index of each start's end. Positions are complex numbers, Q1 + i Q2."""
    labels = np.zeros(len(starts), np.int64)
    for k in range(len(starts)):
        q, heading = _until_parting(system, weighted, starts[k]) if len(ends) > 1 else (0j, 0.0)
        nearest = math.inf
        for index in range(len(ends)):
            way = ends[index] - q
            backwards = max(-heading * way.real, heading * way.imag)
            distance = abs(way) + (1e9 * backwards if backwards > STEP_ERROR else 0)
            if distance < nearest:
                labels[k], nearest = index, distance
    return labels


@compiled
def _until_parting(system: System, weighted: bool, q: complex) -> tuple[complex, float]:
    """Follow a path while both Q move the same way; then say if Q1 - Q2 rises (1) or falls (-1)."""
    step, still = 0.1, STILL * (1 + abs(system.cost1) + abs(system.cost2))
    k1, drift = _velocity_and_drift(system, weighted, q)
    while drift.real * drift.imag > 0 and min(abs(drift.real), abs(drift.imag)) > still:
        # Classical Runge-Kutta. The slope at the new point checks the step and starts the next.
        k2, _ = _velocity_and_drift(system, weighted, q + step / 2 * k1)
        k3, _ = _velocity_and_drift(system, weighted, q + step / 2 * k2)
        k4, _ = _velocity_and_drift(system, weighted, q + step * k3)
        reached = q + step / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        k5, new_drift = _velocity_and_drift(system, weighted, reached)
        # The bound shrinks with the move, or the last approach to a nullcline would never settle.
        allowed = min(STEP_ERROR, 0.02 * step * abs(k1))
        error = step / 6 * abs(k4 - k5) / allowed
        if error <= 1:
            q, k1, drift = reached, k5, new_drift
        step = min(step * min(3.0, max(0.2, 0.85 / math.sqrt(math.sqrt(error)))), LONGEST_STEP)
    lead = drift.real - drift.imag
    return q, math.copysign(1.0, lead) if abs(lead) > still else 0.0


@compiled
def _velocity_and_drift(system: System, weighted: bool, q: complex) -> tuple[complex, complex]:
    """The velocity, on a clock that keeps the louder group's weight near 1, and the drift."""
    point = point_at(system, q.real, q.imag)
    drift = complex(point.drift1, point.drift2)
    if not weighted:
        return drift, drift
    # p2 / p1, from p(Q) = p(|Q|) exp(beta min(Q, 0)), which holds even where both underflow.
    odds = p_express(abs(q.imag), system.beta) / p_express(abs(q.real), system.beta)
    odds *= math.exp(system.beta * (min(q.imag, 0.0) - min(q.real, 0.0)))
    return complex(point.drift1 / (1 + odds), point.drift2 / (1 + 1 / odds)), drift
