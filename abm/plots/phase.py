"""The plane of Q1 and Q2 (Figures 3 and 4). The layers can be drawn alone or together."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from abm import theory
from abm.plots.legends import legend_below, tint
from abm.plots.palette import BLUE, GREY, REGIME_COLOURS, VERMILION
from abm.plots.style import axes_or_new, fill_cells
from abm.theory.maps import regime_as_pair


def plot_phase_plane(
    ax: Axes | None = None,
    *,
    bounds: tuple[float, float] = (-1, 1),
    start: tuple[float, float] | None = None,
    weighted: bool = True,
    **setting: float | None,
) -> Axes:
    """Draw the basins, the flow, the nullclines and the fixed points of one setting.

    Parameters
    ----------
    ax
        The axes to draw on. By default they are those of a new figure.
    bounds
        The lowest and the highest Q on both axes.
    start
        A pair of Q1 and Q2, from which the path is drawn.
    weighted
        Whether agents learn only when they speak, as in a simulation. False gives the paper's eqs
        30-31.
    **setting
        `gamma`, `delta`, `cost` and so on, as `abm.theory.setting_of` gives them.

    Examples
    --------
    >>> ax = plot_phase_plane(gamma=3, delta=3, start=(0.1, -0.4))
    """
    field: dict[str, Any] = {"weighted": weighted, **setting}
    basins = theory.basins(bounds, resolution=400, **field)
    ax = plot_basins(basins, ax)
    arrows_at = np.linspace(*bounds, 35)[1::2]  # the centres of 17 equal cells
    q1, q2 = np.meshgrid(arrows_at, arrows_at)
    plot_vector_field(q1, q2, *theory.vector_field(q1, q2, **field), ax)
    plot_basin_boundary(theory.basin_boundary(bounds, **field), ax)
    plot_nullclines(theory.nullclines(bounds, points=300, **setting), ax)
    if start is not None:
        times = np.r_[0, np.geomspace(0.01, 1e9, 1500)]  # a silent group takes ages to arrive
        plot_trajectory(theory.trajectory(*start, times, **field), ax)
    plot_fixed_points(basins.points, ax)
    ax.set(xlim=bounds, ylim=bounds)
    legend_below(ax)
    return ax


def _plane(ax: Axes | None) -> Axes:
    ax = axes_or_new(ax)
    ax.set(xlabel="Group 1's value of speaking, $Q_1$", ylabel="Group 2's value of speaking, $Q_2$")
    ax.set_aspect("equal")
    ax.locator_params(nbins=5)
    return ax


def plot_basins(basins: theory.Basins, ax: Axes | None = None) -> Axes:
    """Shade each basin in the colour of the regime that it leads to.

    Parameters
    ----------
    basins
        The result of `abm.theory.basins`.
    ax
        The axes to draw on. By default they are those of a new figure.

    Examples
    --------
    >>> ax = plot_basins(theory.basins(gamma=3, delta=3))
    """
    ax = _plane(ax)
    points = basins.points
    repeats = points.groupby(["regime", "stable"]).cumcount()  # two states can share a regime
    colours = [
        tint(REGIME_COLOURS[regime], 0.16 * (1 + repeat)) if stable else "white"
        for regime, stable, repeat in zip(points.regime, points.stable, repeats, strict=True)
    ]
    fill_cells(ax, basins.q1, basins.q2, basins.labels, colours)
    return ax


def plot_basin_boundary(boundary: pd.DataFrame, ax: Axes | None = None, **style: Any) -> Axes:
    """Draw the lines that divide the basins.

    Parameters
    ----------
    boundary
        The result of `abm.theory.basin_boundary`.
    ax
        The axes to draw on. By default they are those of a new figure.
    **style
        Options of matplotlib's `plot`, such as `color`.

    Examples
    --------
    >>> ax = plot_basin_boundary(theory.basin_boundary(gamma=3, delta=3))
    """
    ax = _plane(ax)
    style = {"color": "0.2", "linestyle": "--", "linewidth": 1, "label": "Basin boundary", **style}
    for _, piece in boundary.groupby("piece"):
        ax.plot(piece.q1, piece.q2, **style)
    return ax


def plot_vector_field(
    q1: np.ndarray, q2: np.ndarray, rate1: np.ndarray, rate2: np.ndarray, ax: Axes | None = None
) -> Axes:
    """Draw the direction of the flow. Speeds span too many powers of ten to show.

    Parameters
    ----------
    q1, q2
        The points at which to draw arrows.
    rate1, rate2
        The result of `abm.theory.vector_field` at those points.
    ax
        The axes to draw on. By default they are those of a new figure.

    Examples
    --------
    >>> q1, q2 = np.meshgrid(np.linspace(-1, 1, 15), np.linspace(-1, 1, 15))
    >>> ax = plot_vector_field(q1, q2, *theory.vector_field(q1, q2, gamma=3, delta=3))
    """
    ax = _plane(ax)
    speed = np.ma.masked_equal(np.hypot(rate1, rate2), 0)
    arrows: dict[str, Any] = {"scale": 32, "width": 0.003, "headwidth": 4.5, "pivot": "middle"}
    ax.quiver(q1, q2, rate1 / speed, rate2 / speed, color=GREY, alpha=0.7, angles="xy", **arrows)
    return ax


def plot_nullclines(nullclines: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw the lines on which a group's Q does not change, each in that group's colour.

    Parameters
    ----------
    nullclines
        The result of `abm.theory.nullclines`.
    ax
        The axes to draw on. By default they are those of a new figure.

    Examples
    --------
    >>> ax = plot_nullclines(theory.nullclines(gamma=3, delta=3))
    """
    ax = _plane(ax)
    for (group, _), piece in nullclines.groupby(["group", "piece"]):
        colour = BLUE if group == 1 else VERMILION
        ax.plot(piece.q1, piece.q2, color=colour, linewidth=1.6, label=f"$dQ_{group}/dt = 0$")
    return ax


def plot_trajectory(path: pd.DataFrame, ax: Axes | None = None, **style: Any) -> Axes:
    """Draw a path through the plane, with a square at its start.

    Parameters
    ----------
    path
        A table with the columns q1 and q2, such as a `trajectory` or a model's history.
    ax
        The axes to draw on. By default they are those of a new figure.
    **style
        Options of matplotlib's `plot`, such as `color` and `label`.

    Examples
    --------
    >>> ax = plot_trajectory(abm.SilenceModel(rng=1).run(500), label="Simulation")
    """
    ax = _plane(ax)
    style = {"color": "black", "linewidth": 1.4, "label": "Path from the start", **style}
    ax.plot(path.q1, path.q2, marker="s", markersize=4.5, markevery=[0], zorder=3, **style)
    return ax


def plot_fixed_points(points: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Mark stable points filled, with their regimes, and unstable points hollow.

    Parameters
    ----------
    points
        The result of `abm.theory.fixed_points`.
    ax
        The axes to draw on. By default they are those of a new figure.

    Examples
    --------
    >>> ax = plot_fixed_points(theory.fixed_points(gamma=3, delta=3))
    """
    ax = _plane(ax)
    for stable, rows in points.groupby("stable"):
        face, label = ("black", "Stable state") if stable else ("white", "Unstable state")
        ax.scatter(rows.q1, rows.q2, s=42, color=face, edgecolor="black", zorder=4, label=label)
    for point in points[points.stable].itertuples():
        # Outwards, away from the nullclines and the other points.
        away = np.where([point.q1 > 0, point.q2 > 0], 1, -1)
        ax.annotate(
            regime_as_pair(point.regime),
            (point.q1, point.q2),
            xytext=(17 * away[0], 11 * away[1]),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize="small",
            bbox={"boxstyle": "round,pad=0.15", "color": "white", "alpha": 0.8, "linewidth": 0},
        )
    return ax
