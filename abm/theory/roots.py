"""Every fixed point of the mean field, found without a grid.

Fixed points are the zeros of dQ2/dt along the arcs on which Q1 stands still. Along an arc, that
drift changes at a rate proportional to the Jacobian's determinant, which is bilinear in the two
gains dp/dQ and so has exact bounds over any stretch. A stretch is halved until the bounds show
that the drift is monotone on it or cannot reach zero. No pair of roots can hide, however close.
"""

import math
from typing import NamedTuple

import numpy as np

from abm.theory.nullcline import Point, arcs, between, compiled
from abm.theory.setting import System

MOST_ROOTS = 9
FLAT = 1e-12
"""A determinant or trace below this counts as 0."""


class Roots(NamedTuple):
    """The fixed points of many systems: a row for each system, padded with NaN."""

    q: np.ndarray
    """Shape (systems, 9, 2)."""
    eigenvalues: np.ndarray
    """Shape (systems, 9, 2), the larger first."""
    unstable_directions: np.ndarray
    """Shape (systems, 9): 0 for a stable point, 1 for a saddle and 2 for a source."""
    margin: np.ndarray
    """The least |dQ2/dt| where it turns along the arcs. It is 0 where roots appear or vanish."""

    @property
    def found(self) -> np.ndarray:
        return ~np.isnan(self.q[..., 0])

    @property
    def slack(self) -> np.ndarray:
        """How far each root's eigenvalues are from 0."""
        return np.minimum(abs(self.eigenvalues[..., 0]), abs(self.eigenvalues[..., 1]))


def solve(systems: np.ndarray) -> Roots:
    """Find the fixed points of each row of `Setting.systems`."""
    table = np.full((len(systems), MOST_ROOTS, 5), np.nan)
    margin = np.empty(len(systems))
    _solve_each(np.ascontiguousarray(systems), table, margin)
    directions = np.nan_to_num(table[..., 4]).astype(np.int8)
    return Roots(table[..., :2], table[..., 2:4], directions, margin)


@compiled
def _solve_each(systems: np.ndarray, table: np.ndarray, margin: np.ndarray) -> None:
    for row in range(len(systems)):
        f11, f12, f21, f22, cost1, cost2, beta = systems[row]
        margin[row] = _solve(System(f11, f12, f21, f22, cost1, cost2, beta), table[row])


@compiled
def _solve(system: System, table: np.ndarray) -> float:
    count, margin = 0, math.inf
    # Q2 equals its expected reward. The strip is a little wider, as roots can sit on its edge.
    bottom, top = -system.cost2 - system.f21 - 0.01, -system.cost2 + system.f22 + 0.01
    for rising, here, end in arcs(system, bottom, top):
        anchor, ahead = here, [end]
        while ahead:
            there = ahead[-1]
            if not _ends_tell_all(system, here, there):
                ahead.append(between(system, rising, here, there, 0.5))
                continue
            ahead.pop()
            rates = _drift_or_slope(system, here, True), _drift_or_slope(system, there, True)
            if min(rates) < -FLAT and max(rates) > FLAT:
                margin = min(margin, abs(_zero(system, rising, here, there, True).drift2))
            # A sign that rounding could have set does not count, or a triple root would be many.
            if abs(there.drift2) > 2 * there.noise or not ahead:
                if (anchor.drift2 > 0) != (there.drift2 > 0) and count < MOST_ROOTS:
                    root = _zero(system, rising, anchor, there, False)
                    _describe(system, root, anchor.drift2 > 0, table[count])
                    count += 1
                anchor = there
            here = there
    return margin


@compiled
def _determinant(system: System, gain1: float, gain2: float) -> float:
    own = (system.f11 * gain1 - 1) * (system.f22 * gain2 - 1)
    return own - system.f12 * system.f21 * gain1 * gain2


@compiled
def _ends_tell_all(system: System, a: Point, b: Point) -> bool:
    """Whether the signs of dQ2/dt at the two ends tell all about the stretch between them."""
    peak = system.beta / 4  # the gain at Q = 0; it falls away on both sides
    most1 = peak if a.q1 * b.q1 < 0 else max(a.gain1, b.gain1)
    most2 = peak if a.q2 * b.q2 < 0 else max(a.gain2, b.gain2)
    least, most = math.inf, -math.inf
    for gain1 in (min(a.gain1, b.gain1), most1):
        for gain2 in (min(a.gain2, b.gain2), most2):
            scale = abs(system.f11 * gain1 - 1) + system.f12 * gain2 + 1e-300
            rate = _determinant(system, gain1, gain2) / scale
            least, most = min(least, rate), max(most, rate)
    length = abs(a.q1 - b.q1) + abs(a.q2 - b.q2)
    if least > 0 or most < 0 or length < 8 * a.noise:
        return True
    return max(most, -least) * length < max(abs(a.drift2 + b.drift2), a.noise)


@compiled
def _drift_or_slope(system: System, point: Point, turning: bool) -> float:
    return _determinant(system, point.gain1, point.gain2) if turning else point.drift2


@compiled
def _zero(system: System, rising: float, a: Point, b: Point, turning: bool) -> Point:
    """Where dQ2/dt, or else its rate of change, is zero between a and b (the Illinois method)."""
    at_a, at_b = _drift_or_slope(system, a, turning), _drift_or_slope(system, b, turning)
    for _ in range(200):
        if abs(at_b) <= (FLAT if turning else b.noise / 4):
            break
        point = between(system, rising, a, b, at_a / (at_a - at_b))
        value = _drift_or_slope(system, point, turning)
        if (value > 0) != (at_b > 0):
            a, at_a = b, at_b
        else:
            at_a /= 2
        b, at_b = point, value
        if abs(a.q1 - b.q1) + abs(a.q2 - b.q2) <= b.noise:
            break
    return b


@compiled
def _describe(system: System, root: Point, falling: bool, row: np.ndarray) -> None:
    """Write a root and its eigenvalues, which are real because both cross terms are negative."""
    own1, own2 = system.f11 * root.gain1 - 1, system.f22 * root.gain2 - 1
    spread = math.sqrt((own1 - own2) ** 2 / 4 + system.f12 * system.f21 * root.gain1 * root.gain2)
    row[0], row[1] = root.q1, root.q2
    row[2], row[3] = (own1 + own2) / 2 + spread, (own1 + own2) / 2 - spread
    # The way that the drift crosses 0 gives the determinant's sign, even where rounding hides it.
    row[4] = 1 if falling else 2 if own1 + own2 > FLAT else 0
