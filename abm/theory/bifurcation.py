"""How the fixed points change with one parameter (Figures 5-9).

All fixed points are solved for at each of many values, so no branch is missed for want of a
starting point. Values are added wherever neighbours do not match one to one, or a near miss might
hide a pair of events. What still does not match across the narrowest gap is an event.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from abm.theory.events import Event, find_events, pair_up
from abm.theory.roots import Roots, solve
from abm.theory.setting import interval, vary
from abm.theory.stability import KINDS

FIRST_VALUES = 161
NARROWEST = 1e-9
"""The gap at which an event is located, relative to the parameter where that is above 1."""


class Bifurcations(NamedTuple):
    parameter: str
    branches: pd.DataFrame
    """Columns branch, at, q1, q2, stable and kind. A branch keeps one kind, from event to event."""
    events: pd.DataFrame
    """Columns kind ("fold" or "pitchfork"), at, q1, q2, criticality ("subcritical" or
    "supercritical" for a pitchfork) and stable_change, the stable states gained as `at` rises."""


def bifurcations(
    parameter: str,
    span: tuple[float, float],
    *,
    gamma: float | None = None,
    delta: float | None = None,
    cost: float | None = None,
    cost1: float | None = None,
    cost2: float | None = None,
    beta: float | None = None,
) -> Bifurcations:
    """The branches of fixed points, and their events, as one of the keywords runs over a span.

    >>> events = bifurcations("gamma", (0.01, 10), delta=2.36, cost=0.1, beta=10).events
    >>> events["at"].round(6).tolist()
    [0.489081, 2.140291, 4.130389]
    """
    ends = interval(f"the span of {parameter}", span)
    given = {"gamma": gamma, "delta": delta, "cost": cost, "cost1": cost1, "cost2": cost2}
    fixed, source = vary({parameter: ends}, given | {"beta": beta})

    def roots_at(values: np.ndarray) -> Roots:
        return solve(fixed.systems(**dict.fromkeys(source, values)))

    values, roots = _survey(ends, roots_at)
    values, roots, windows = _open_windows(values, roots, roots_at)
    links = pair_up(roots)
    events = [event for gap in windows for event in find_events(values, roots, links, gap)]
    events.sort(key=lambda event: (event.at, round(event.q1, 6), event.q2))
    columns = {name: kind for name, kind in Event.__annotations__.items() if name != "members"}
    table = pd.DataFrame([event[:-1] for event in events], columns=list(columns)).astype(columns)
    return Bifurcations(parameter, _branches(values, roots, links, events), table)


def _width(values: np.ndarray) -> np.ndarray:
    return NARROWEST * np.maximum(1, abs(values))


def _merge(
    values: np.ndarray, roots: Roots, more: np.ndarray, found: Roots
) -> tuple[np.ndarray, Roots]:
    values, order = np.unique(np.concatenate([values, more]), return_index=True)
    return values, Roots(*(np.concatenate(pair)[order] for pair in zip(roots, found, strict=True)))


def _survey(
    ends: tuple[float, float], roots_at: Callable[[np.ndarray], Roots]
) -> tuple[np.ndarray, Roots]:
    """Solve at ever closer values, until every gap is either dull or as narrow as can be."""
    values = np.sinh(np.linspace(*np.arcsinh(ends), FIRST_VALUES))  # even near 0, geometric beyond
    values[[0, -1]] = ends
    roots = roots_at(values)
    while True:
        gaps = np.diff(values)
        split = _is_eventful(roots) & (gaps > _width(values[1:]))
        if not split.any():
            return values, roots
        more = (values[:-1][split, None] + gaps[split, None] * [0.25, 0.5, 0.75]).ravel()
        values, roots = _merge(values, roots, more, roots_at(more))


def _is_broken(roots: Roots, links: np.ndarray) -> np.ndarray:
    """For each gap, whether a root on either side has no counterpart of its own kind."""
    kinds, counts = roots.unstable_directions, roots.found.sum(axis=1)
    kept = (links >= 0) & (kinds[:-1] == np.take_along_axis(kinds[1:], links, axis=1))
    return kept.sum(axis=1) < np.maximum(counts[:-1], counts[1:])


def _is_eventful(roots: Roots) -> np.ndarray:
    """For each gap, whether it holds an event or might hide some."""
    links = pair_up(roots)
    eventful = _is_broken(roots, links)
    # Roots near an event have a small eigenvalue, and those about to be born leave a small margin.
    # The floors keep rounding errors from looking like dips.
    slack = abs(roots.eigenvalues).min(axis=-1) + 1e-8
    ratio = np.where(links >= 0, np.take_along_axis(slack[1:], links, axis=1) / slack[:-1], 1)
    margin = np.minimum(roots.margin, 1) + 1e-13
    onward = np.take_along_axis(ratio[1:], links[:-1], axis=1)
    dips = (_is_dip(ratio[:-1], onward) & (links[:-1] >= 0)).any(axis=1)
    dips |= _is_dip(margin[1:-1] / margin[:-2], margin[2:] / margin[1:-1])
    eventful[:-1] |= dips
    eventful[1:] |= dips
    return eventful


def _is_dip(inward: np.ndarray, onward: np.ndarray) -> np.ndarray:
    """Whether a quantity that changes by these two factors has a minimum that might reach 0."""
    return (inward <= 1) & (onward >= 1) & ((inward < 0.85) | (onward > 1 / 0.85))


def _open_windows(
    values: np.ndarray, roots: Roots, roots_at: Callable[[np.ndarray], Roots]
) -> tuple[np.ndarray, Roots, np.ndarray]:
    """Put each event in the middle of a gap just wide enough for its roots to be told apart."""
    gaps = np.flatnonzero(_is_broken(roots, pair_up(roots)))
    if not len(gaps):
        return values, roots, gaps
    low = np.maximum(values[gaps] - 2 * _width(values[gaps]), values[0])
    high = np.minimum(values[gaps + 1] + 2 * _width(values[gaps]), values[-1])
    apart = low[1:] > high[:-1] + 10 * _width(low[1:])
    low, high = low[np.r_[True, apart]], high[np.r_[apart, True]]
    outside = ~((values[:, None] > low) & (values[:, None] < high)).any(axis=1)
    edges = np.concatenate([low, high])
    kept = Roots(*(column[outside] for column in roots))
    values, roots = _merge(values[outside], kept, edges, roots_at(edges))
    return values, roots, np.searchsorted(values, low)


def _branches(
    values: np.ndarray, roots: Roots, links: np.ndarray, events: list[Event]
) -> pd.DataFrame:
    """Chain the roots from value to value. A branch ends at each event that it takes part in."""
    meets = {member: (event.at, event.q1, event.q2) for event in events for member in event.members}
    before = {
        member for event in events for member in event.members if values[member[0]] < event.at
    }
    rows = []
    for branch, chain in enumerate(_chains(roots, links, before)):
        line = np.column_stack([values[chain[:, 0]], roots.q[tuple(chain.T)]]).tolist()
        first, last = tuple(chain[0]), tuple(chain[-1])
        line[:0] = [meets[first]] if first in meets and first not in before else []
        line += [meets[last]] if last in before else []
        kind = KINDS[(roots.eigenvalues[first] > 0).sum()]
        rows += [(branch, *point, kind == "stable", kind) for point in line]
    return pd.DataFrame(rows, columns=["branch", "at", "q1", "q2", "stable", "kind"])


def _chains(roots: Roots, links: np.ndarray, stops: set[tuple[int, int]]) -> Iterator[np.ndarray]:
    """Each run of linked roots, as pairs of a value's index and a root's."""
    onward, seen = [*links.tolist(), [-1] * links.shape[1]], set()
    for row, root in np.argwhere(roots.found).tolist():
        chain = []
        while root >= 0 and (row, root) not in seen:
            chain.append((row, root))
            row, root = row + 1, -1 if (row, root) in stops else onward[row][root]
        if chain:
            seen.update(chain)
            yield np.array(chain)
