"""The posterior of a fit: each parameter by itself, and each pair."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from abm.plots.axis_labels import Labels, wrapped
from abm.plots.legends import tint
from abm.plots.palette import BLUE, VERMILION
from abm.plots.style import new_figure


def plot_posterior(
    draws: pd.DataFrame,
    summary: pd.DataFrame,
    ranges: Mapping[str, tuple[float, float, bool]],
    labels: Labels,
) -> Figure:
    """A histogram of each parameter with its 95% interval, and the draws for each pair."""
    names = list(draws.columns)
    side = max(5.6, 2.3 * len(names))
    figure, axes = new_figure(len(names), len(names), size=(side, 0.9 * side), squeeze=False)
    shown = {name: _shown_part(draws[name], ranges[name][2]) for name in names}
    words = {name: wrapped(labels.parameter(name), 24) for name in names}
    for (row, column), ax in np.ndenumerate(axes):
        across, up = names[column], names[row]
        if column > row:
            ax.remove()
            continue
        if row == column:
            _draw_histogram(ax, draws[across], summary.loc[across], *ranges[across])
        else:
            ax.plot(draws[across], draws[up], ".", color=BLUE, alpha=0.2, ms=4, mew=0)
            ax.set(yscale="log" if ranges[up][2] else "linear", ylim=shown[up], ylabel=words[up])
        ax.set(xscale="log" if ranges[across][2] else "linear", xlim=shown[across])
        ax.set_xlabel(words[across])
        if not ranges[across][2]:
            ax.locator_params("x", nbins=5)
    handles = [
        Patch(color=tint(BLUE, 0.2), label="95% interval"),
        Line2D([], [], color=VERMILION, linestyle="--", label="End of the range, where it is near"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _shown_part(values: pd.Series, log: bool) -> tuple[float, float]:
    """The draws with a margin, in which an end of the range shows if it is near."""
    ends = np.array([values.min(), values.max()], float)
    ends = np.log(ends) if log else ends
    ends += np.array([-1, 1]) * (0.08 * np.ptp(ends) or 0.5)
    low, high = np.exp(ends) if log else ends
    return low, high


def _draw_histogram(
    ax: Axes, values: pd.Series, summary: pd.Series, start: float, stop: float, log: bool
) -> None:
    low, high = values.min(), values.max()
    if values.dtype.kind == "i" and high - low < 60:
        edges = np.arange(low - 0.5, high + 1)
    else:
        edges = (np.geomspace if log else np.linspace)(low, high, 25)
    ax.axvspan(summary["low"], summary["high"], color=tint(BLUE, 0.2), lw=0)
    ax.hist(values, list(edges), color=BLUE)
    for end in (start, stop):
        ax.axvline(end, color=VERMILION, linestyle="--")
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)
    if not summary["identified"]:
        ax.set_title("Not identified", color=VERMILION, size="medium")
