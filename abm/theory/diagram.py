"""How the fixed points change with one parameter (Figures 5-9)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from abm.theory.events import Event, find_events
from abm.theory.inputs import interval
from abm.theory.roots import Roots, solve
from abm.theory.scan import is_broken, keeps_kind, pair_up, scan
from abm.theory.setting import vary
from abm.theory.stability import KINDS


class Bifurcations(NamedTuple):
    """A bifurcation diagram, as `bifurcations` returns it.

    Parameters
    ----------
    parameter
        The name of the parameter that varies.
    branches
        The columns are branch, at, q1, q2, stable and kind. A branch keeps one kind, from event to
        event.
    events
        The columns are kind ("fold" or "pitchfork"), at, q1, q2, criticality ("subcritical" or
        "supercritical" for a pitchfork) and stable_change, the stable states gained as `at` rises.

    Examples
    --------
    >>> bifurcations("gamma", (0.01, 10), delta=2.36).events.kind.tolist()
    ['fold', 'fold', 'fold']
    """

    parameter: str
    branches: pd.DataFrame
    events: pd.DataFrame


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

    Parameters
    ----------
    parameter
        The name of the keyword that varies. Any value that is given for it is ignored.
    span
        Its lowest and highest value.
    gamma, delta, cost, cost1, cost2, beta
        As for `fixed_points`.

    Examples
    --------
    >>> events = bifurcations("gamma", (0.01, 10), delta=2.36, cost=0.1, beta=10).events
    >>> events["at"].round(6).tolist()
    [0.489081, 2.140291, 4.130389]
    """
    ends = interval(f"the span of {parameter}", span)
    given = {"gamma": gamma, "delta": delta, "cost": cost, "cost1": cost1, "cost2": cost2}
    fixed, source = vary({parameter: ends}, given | {"beta": beta})
    return trace(parameter, ends, lambda values: fixed.systems(**dict.fromkeys(source, values)))


def trace(
    parameter: str, ends: tuple[float, float], systems_at: Callable[[np.ndarray], np.ndarray]
) -> Bifurcations:
    """The diagram along any smooth path of settings, given as `Setting.systems` of its values."""
    values, roots = scan(ends, lambda values: solve(systems_at(values)))
    links = pair_up(roots)
    windows = np.flatnonzero(is_broken(roots, links)).tolist()
    events = [event for gap in windows for event in find_events(values, roots, links, gap)]
    events.sort(key=lambda event: (event.at, round(event.q1, 6), event.q2))
    columns = {name: kind for name, kind in Event.__annotations__.items() if name != "members"}
    table = pd.DataFrame([event[:-1] for event in events], columns=list(columns)).astype(columns)
    return Bifurcations(parameter, _branches(values, roots, links, events), table)


def _branches(
    values: np.ndarray, roots: Roots, links: np.ndarray, events: list[Event]
) -> pd.DataFrame:
    """Chain the roots from value to value. A branch ends on each event that it takes part in."""
    number = np.cumsum(roots.found).reshape(roots.found.shape) - 1
    kinds = roots.unstable_directions
    rows, slots = np.nonzero(keeps_kind(roots, links))
    edges = number[rows, slots], number[rows + 1, links[rows, slots]]
    graph = sparse.coo_array((np.ones(len(rows)), edges), shape=2 * (roots.found.sum(),))
    _, branch = connected_components(graph, directed=False)

    # Each event stands once more for every root that meets in it.
    met = [(number[member], event) for event in events for member in event.members]
    root = np.array([*range(len(branch)), *(index for index, _ in met)])
    places = np.column_stack([values[roots.found.nonzero()[0]], roots.q[roots.found]])
    places = np.vstack([places, *((event.at, event.q1, event.q2) for _, event in met)])
    order = np.lexsort((places[:, 0], branch[root]))
    (at, q1, q2), kind = places[order].T, kinds[roots.found][root[order]]
    columns = {"branch": branch[root[order]], "at": at, "q1": q1, "q2": q2, "stable": kind == 0}
    return pd.DataFrame(columns | {"kind": pd.Index(KINDS).take(kind)})
