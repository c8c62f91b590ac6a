"""Maps of regimes over two parameters (Figures 1, 2 and 10), and the equilibria of one game."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from abm.plots.legends import AXIS_LABELS, legend_below, tint
from abm.plots.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION, YELLOW
from abm.plots.style import axes_or_new, fill_cells
from abm.theory.maps import regime_as_pair

# The hue says who can speak. It is paler where everyone can also be silent.
_HUES = {
    "": GREY,
    "es": BLUE,
    "se": VERMILION,
    "es se": PURPLE,
    "ee": YELLOW,
    "ee es": SKY,
    "ee se": ORANGE,
    "ee es se": GREEN,
}


def plot_regime_map(
    table: pd.DataFrame, ax: Axes | None = None, *, mark: tuple[float, float] | None = None
) -> Axes:
    """Draw which regimes are possible over two parameters.

    Parameters
    ----------
    table
        The result of `nash_map`, `nash_size_map` or `stable_map`.
    ax
        The axes to draw on. By default they are those of a new figure.
    mark
        The x and y of a setting to mark with a star.

    Examples
    --------
    >>> ratios = np.linspace(0, 4, 50)
    >>> ax = plot_regime_map(abm.theory.nash_map({"gamma": ratios, "delta": ratios}))
    """
    ax = axes_or_new(ax)
    x, y = table.columns[:2]
    codes, names = pd.factorize(table.regimes, sort=True)
    cells = table.assign(code=codes).pivot_table("code", index=y, columns=x, aggfunc="first")
    colours = [
        tint(_HUES[name.removesuffix("ss").strip()], 0.38 if "ss" in name else 1) for name in names
    ]
    fill_cells(ax, cells.columns, cells.index, cells.to_numpy(), colours)
    if min(cells.shape) > 1:
        for code in range(len(names)):  # outlines keep neighbours apart in grey print too
            inside = (cells == code).to_numpy(dtype=float)
            ax.contour(cells.columns, cells.index, inside, [0.5], colors="0.25", linewidths=0.5)
    ax.set(xlabel=AXIS_LABELS[x], ylabel=AXIS_LABELS[y])
    ax.set(xlim=cells.columns[[0, -1]], ylim=cells.index[[0, -1]])
    if mark is not None:
        star: dict[str, Any] = {"marker": "*", "color": "white", "edgecolor": "black"}
        ax.scatter(*mark, s=170, zorder=4, clip_on=False, label="This setting", **star)
    labels = [" ".join(map(regime_as_pair, name.split())) or "None" for name in names]
    patches = [Patch(color=c, label=label) for c, label in zip(colours, labels, strict=True)]
    legend_below(ax, patches, columns=2)
    return ax


def plot_equilibria(equilibria: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw a game's equilibria on the square of the two groups' chances of speaking.

    Parameters
    ----------
    equilibria
        The result of `nash_equilibria`.
    ax
        The axes to draw on. By default they are those of a new figure.

    Examples
    --------
    >>> ax = plot_equilibria(abm.theory.nash_equilibria(3, 3, cost=0.1))
    """
    ax = axes_or_new(ax)
    ax.plot([0, 1, 1, 0, 0], [0, 0, 1, 1, 0], color="0.8", linewidth=1)
    kinds = np.where(equilibria.strict, "Strict", np.where(equilibria.pure, "Weak", "Mixed"))
    faces = {"Strict": "black", "Weak": GREY, "Mixed": "white"}
    for kind, rows in equilibria.groupby(kinds):
        ax.scatter(rows.p1, rows.p2, s=55, c=faces[kind], edgecolor="black", zorder=3, label=kind)
    ax.set(xlabel="Group 1's chance of speaking", ylabel="Group 2's chance of speaking")
    ax.set_aspect("equal")
    legend_below(ax)
    return ax
