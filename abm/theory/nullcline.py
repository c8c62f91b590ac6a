"""The mean field at a point (eqs 30-31), and the curve on which Q1 stands still.

    dQ1/dt = f11 p(Q1) - f12 p(Q2) - c1 - Q1

falls with Q2, and turns at most twice with Q1. So its zeros form up to three *arcs*, each monotone
in both coordinates. Points on an arc are found across it, never by solving for one coordinate,
which keeps them accurate where the arc is level or upright, as it is when gamma is infinite.
"""

import math
from typing import NamedTuple

from abm.models.silence.rule import p_express
from abm.support.numba_cache import njit
from abm.theory.setting import System

compiled = njit(cache=True, nogil=True, error_model="numpy")
EPSILON = 2.0**-52


class Point(NamedTuple):
    q1: float
    q2: float
    drift1: float
    drift2: float
    gain1: float
    """dp/dQ of group 1."""
    gain2: float
    noise: float
    """About how far rounding may have moved the drifts."""


@compiled
def point_at(system: System, q1: float, q2: float) -> Point:
    """Evaluate eqs 30-31."""
    f11, f12, f21, f22, cost1, cost2, beta = system
    # Each p is split into 0 or 1 and a small rest, whose digits survive when p is almost 1.
    tail1, tail2 = p_express(-abs(q1), beta), p_express(-abs(q2), beta)
    whole1, rest1 = (1.0, -tail1) if q1 > 0 else (0.0, tail1)
    whole2, rest2 = (1.0, -tail2) if q2 > 0 else (0.0, tail2)
    drift1 = (f11 * whole1 - f12 * whole2 - cost1) - q1 + (f11 * rest1 - f12 * rest2)
    drift2 = (f22 * whole2 - f21 * whole1 - cost2) - q2 + (f22 * rest2 - f21 * rest1)
    gain1, gain2 = beta * tail1 * (1 - tail1), beta * tail2 * (1 - tail2)
    noise = EPSILON * (abs(q1) * (1 + gain1) + abs(q2) * (1 + gain2) + tail1 + tail2)
    return Point(q1, q2, drift1, drift2, gain1, gain2, noise)


@compiled
def _crossing(
    system: System, rising: float, q1: float, q2: float, tilt: float, low: float, high: float
) -> Point:
    """Where the line through (q1, q2) of slope `tilt` meets an arc, by bracketed Newton steps."""
    at, last_step = q1, 2 * (high - low)
    point = point_at(system, q1, q2)
    while abs(point.drift1) > point.noise / 4:
        low, high = (low, at) if point.drift1 * rising > 0 else (at, high)
        step = -point.drift1 / (system.f11 * point.gain1 - 1 - tilt * system.f12 * point.gain2)
        if at + step == at:
            break
        if not (low < at + step < high and abs(step) < 0.75 * last_step):
            step = (low + high) / 2 - at
        if not low < at + step < high:
            break
        at, last_step = at + step, max(abs(step), last_step / 2)
        point = point_at(system, at, q2 + tilt * (at - q1))
    return point


@compiled
def between(system: System, rising: float, a: Point, b: Point, share: float) -> Point:
    """The point of an arc that lies this share of the way from a to b, in |dQ1| + |dQ2|."""
    q1, q2 = a.q1 + share * (b.q1 - a.q1), a.q2 + share * (b.q2 - a.q2)
    return _crossing(system, rising, q1, q2, -rising, min(a.q1, b.q1), max(a.q1, b.q1))


@compiled
def arcs(system: System, bottom: float, top: float) -> list[tuple[float, Point, Point]]:
    """The arcs with Q2 from bottom to top: +1 if rising or else -1, the left end, the right end."""
    steepness = system.f11 * system.beta
    turn = math.acosh(steepness / 2 - 1) / system.beta if steepness > 4 else 0.0
    reach = abs(system.cost1) + 2
    found = []
    for rising, left, right in ((-1.0, -reach, -turn), (1.0, -turn, turn), (-1.0, turn, reach)):
        a = _arc_end(system, rising, left, right, bottom, top)
        b = _arc_end(system, rising, right, left, bottom, top)
        if a.q2 != b.q2:
            found.append((rising, a, b))
    return found


@compiled
def _arc_end(
    system: System, rising: float, q1: float, other_end: float, bottom: float, top: float
) -> Point:
    """The nullcline's point at q1 (eq. 32), or where the arc leaves the strip before that."""
    unheard, heard = point_at(system, q1, -1e300).drift1, point_at(system, q1, 1e300).drift1
    if unheard > 0 > heard:
        q2 = math.log(unheard / -heard) / system.beta
    else:
        q2 = math.inf if unheard > 0 else -math.inf
    if bottom <= q2 <= top:
        return point_at(system, q1, q2)
    low, high = min(q1, other_end), max(q1, other_end)
    start = min(max(0.0, low), high)  # a triple root can only be at 0, and is then hit exactly
    return _crossing(system, rising, start, min(max(q2, bottom), top), 0.0, low, high)
