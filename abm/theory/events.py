"""Tell from the fixed points on both sides of a narrow gap what happened inside it."""

from typing import NamedTuple

import numpy as np

from abm.theory.roots import Roots
from abm.theory.scan import FARTHEST


class Event(NamedTuple):
    kind: str
    at: float
    q1: float
    q2: float
    criticality: str
    stable_change: int
    members: list[tuple[int, int]]
    """The roots that meet in it, each as the index of a value and of a root there."""


def find_events(values: np.ndarray, roots: Roots, links: np.ndarray, gap: int) -> list[Event]:
    """The events between values[gap] and the next value.

    A root that changes its kind marks a pitchfork, whose prongs are the unpaired roots beside it.
    Any other cluster of unpaired roots is a fold.
    """
    kinds = roots.unstable_directions
    pairs = [((gap, root), (gap + 1, int(to))) for root, to in enumerate(links[gap]) if to >= 0]
    loose = [
        (row, int(root)) for row in (gap, gap + 1) for root in np.flatnonzero(roots.found[row])
    ]
    loose = [member for member in loose if not any(member in pair for pair in pairs)]

    def take_near(centre: tuple[int, int]) -> list[tuple[int, int]]:
        distance = {member: np.hypot(*roots.q[member] - roots.q[centre]) for member in loose}
        reach = min(3 * min(distance.values(), default=0), FARTHEST)
        near = [member for member in loose if distance[member] <= reach]
        loose[:] = [member for member in loose if member not in near]
        return near

    def event(kind: str, core: list[tuple[int, int]], prongs: list[tuple[int, int]]) -> Event:
        q1, q2 = np.mean([roots.q[member] for member in core], axis=0)
        change = sum(1 if row > gap else -1 for row, root in core + prongs if not kinds[row, root])
        criticality = ""
        if prongs:
            middle = core[prongs[0][0] - gap]
            steadier = any(kinds[prong] < kinds[middle] for prong in prongs)
            criticality = "supercritical" if steadier else "subcritical"
        return Event(kind, values[gap : gap + 2].mean(), q1, q2, criticality, change, core + prongs)

    events = [event("pitchfork", [a, b], take_near(a)) for a, b in pairs if kinds[a] != kinds[b]]
    while loose:
        first = loose.pop()
        events.append(event("fold", [first, *take_near(first)], []))
    return events
