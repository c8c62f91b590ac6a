"""How far a setting is from each change in its stable states."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from abm.networks.generators import two_block
from abm.parameters import check_names, declared
from abm.theory.diagram import Bifurcations, bifurcations, trace
from abm.theory.setting import NAMES, Setting, block_ratios
from abm.theory.stability import fixed_points, regime

COSTS = (-3.0, 3.0)  # rewards lie within 1 of the cost, so nothing happens beyond
SPANS = {"gamma": (0, 1e4), "delta": (0, 1e4), "cost": COSTS, "cost1": COSTS, "cost2": COSTS}


class _Tip(NamedTuple):
    parameter: str
    value: float
    at: float
    distance: float
    kind: str
    criticality: str
    regime: str
    gained: int
    topples: int


def tipping_points(**setting: float | None) -> pd.DataFrame:
    """Every event at which a stable state appears or vanishes as one parameter moves.

    The columns are parameter; its present value; at; distance, which is at less value; kind and
    criticality; regime, of the state at the event; gained, the stable states gained in moving there
    from the present value; and topples, the row of `fixed_points` that ends there, or -1.

    Each parameter's events come nearest first. Gamma and delta are searched to 10,000 and beta to
    1,000, or to its present value. "cost" moves both costs, and is left out where they differ.

    Parameters
    ----------
    **setting
        The keywords of `fixed_points`: gamma and delta, and optionally the costs and beta.

    Examples
    --------
    >>> table = tipping_points(gamma=3, delta=2.36, cost=0.1, beta=10)
    >>> table[table.parameter == "gamma"]["at"].round(3).tolist()
    [2.14, 4.13, 0.489]
    """
    present = vars(Setting.of(**setting))
    values = dict(present)
    if present["cost1"] == present["cost2"]:
        values["cost"] = present["cost1"]
    spans = SPANS | {"beta": (0, max(1000, present["beta"]))}
    diagrams = [bifurcations(name, spans[name], **present) for name in spans if name in values]
    return _table(diagrams, values, present)


def block_tipping_points(
    n1: int, n2: int, q11: float, q12: float, q22: float, **setting: float | None
) -> pd.DataFrame:
    """`tipping_points` for the sizes and weights of two blocks. Sizes are searched to 100 N.

    Parameters
    ----------
    n1, n2
        The sizes of the groups.
    q11, q12, q22
        The weight of a tie within group 1, between the groups, and within group 2.
    **setting
        The costs and beta, as for `fixed_points`.

    Examples
    --------
    >>> block_tipping_points(30, 70, 0.9, 0.1, 0.1).parameter.unique().tolist()
    ['n1', 'n2', 'q11', 'q12', 'q22']
    """
    check_names(setting, NAMES[2:], "two blocks")
    given = {"n1": n1, "n2": n2, "q11": q11, "q12": q12, "q22": q22}
    blocks = {name: declared(two_block)[name].check(value) for name, value in given.items()}
    present = Setting.of(**block_ratios(**blocks), **setting)

    def diagram(name: str) -> Bifurcations:
        span = (1, 100 * (blocks["n1"] + blocks["n2"])) if name in ("n1", "n2") else (0, 1)
        return trace(name, span, lambda at: present.systems(**block_ratios(**blocks | {name: at})))

    return _table(map(diagram, blocks), blocks, vars(present))


def _table(
    diagrams: Iterable[Bifurcations], values: dict[str, float], present: dict[str, float]
) -> pd.DataFrame:
    points = fixed_points(**present)
    rows = [tip for each in diagrams for tip in _tips(each, values[each.parameter], points)]
    return pd.DataFrame(rows, columns=_Tip._fields).astype(_Tip.__annotations__)


def _tips(diagram: Bifurcations, value: float, points: pd.DataFrame) -> Iterator[_Tip]:
    stable = diagram.branches[diagram.branches.stable]
    within = np.clip(value, diagram.branches["at"].min(), diagram.branches["at"].max())
    topples = {}
    for _, branch in stable.groupby("branch"):
        at, q1, q2 = branch[["at", "q1", "q2"]].to_numpy().T
        now = np.interp(within, at, q1) - points.q1, np.interp(within, at, q2) - points.q2
        if at[0] <= within <= at[-1]:
            for end in (0, -1):
                topples[at[end], q1[end], q2[end]] = np.hypot(*now)[points.stable].idxmin()
    events = diagram.events[diagram.events.stable_change != 0]
    for event in sorted(events.itertuples(), key=lambda event: abs(event.at - within)):
        place, distance = (event.at, event.q1, event.q2), event.at - value
        gained = event.stable_change if distance > 0 else -event.stable_change
        details = (
            event.kind,
            event.criticality,
            regime(event.q1, event.q2),
            gained,
            topples.get(place, -1),
        )
        yield _Tip(diagram.parameter, value, event.at, distance, *details)
