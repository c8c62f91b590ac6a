"""Bifurcation diagrams (Figures 5-9)."""

import itertools
from typing import Any, Literal

import pandas as pd
from matplotlib.axes import Axes

from abm.plots.legends import AXIS_LABELS, legend_below
from abm.plots.palette import REGIME_COLOURS
from abm.plots.style import axes_or_new
from abm.theory import Bifurcations
from abm.theory.maps import regime_as_pair
from abm.theory.stability import regime

_MARKERS = {"fold": "o", "pitchfork": "D"}
_HOLLOW: dict[str, Any] = {"s": 24, "color": "white", "edgecolor": "black", "zorder": 4}


def plot_bifurcations(
    diagram: Bifurcations,
    ax: Axes | None = None,
    *,
    group: Literal[1, 2] = 1,
    mark: float | None = None,
    legend: bool = True,
) -> Axes:
    """Draw one group's Q at each fixed point, as a parameter changes.

    A stable branch is solid, in its regime's colour. An unstable one is dashed.

    Parameters
    ----------
    diagram
        The result of `abm.theory.bifurcations`.
    ax
        The axes to draw on. By default they are those of a new figure.
    group
        The group whose Q is drawn.
    mark
        A value of the parameter to mark with a line.
    legend
        Whether to add a legend.

    Examples
    --------
    >>> ax = plot_bifurcations(abm.theory.bifurcations("gamma", (0.1, 6), delta=2.36), mark=3)
    """
    ax, q = axes_or_new(ax), f"q{group}"
    ax.axhline(0, color="0.88", linewidth=0.8, zorder=0)
    for _, branch in diagram.branches.groupby("branch"):
        if branch.stable.iloc[0]:
            _plot_stable(branch, q, ax)
        else:
            ax.plot(branch["at"], branch[q], "--", color="0.35", linewidth=1.1, label="Unstable")
    for kind, events in diagram.events.groupby("kind"):
        ax.scatter(
            events["at"], events[q], marker=_MARKERS[kind], label=kind.capitalize(), **_HOLLOW
        )
    if mark is not None:
        ax.axvline(mark, color="black", linestyle=":", linewidth=1.2, label="This setting")
    ax.set(xlabel=AXIS_LABELS[diagram.parameter], ylabel=f"$Q_{group}$ at rest")
    ax.set_xlim(diagram.branches["at"].min(), diagram.branches["at"].max())
    ax.locator_params("x", nbins=6)
    if legend:
        legend_below(ax)
    return ax


def _plot_stable(branch: pd.DataFrame, q: str, ax: Axes) -> None:
    """A state changes regime, with no event, wherever a group's Q passes through 0."""
    first = 0
    for name, run in itertools.groupby(map(regime, branch.q1, branch.q2)):
        last = first + len(list(run))
        part = branch.iloc[first : last + 1]
        label = f"Stable {regime_as_pair(name)}"
        ax.plot(part["at"], part[q], color=REGIME_COLOURS[name], linewidth=2, label=label)
        first = last
