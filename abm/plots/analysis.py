"""The theory of one model at a glance, as `abm analyze` draws it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from abm import theory
from abm.models import MistrustModel, SilenceModel
from abm.networks.group_names import with_group_names
from abm.plots.axis_labels import Labels, short_label
from abm.plots.bifurcation import plot_bifurcations
from abm.plots.game import plot_regime_map
from abm.plots.influence import QUANTITIES, plot_influence
from abm.plots.legends import legend_below
from abm.plots.palette import MOST_IN_LEGEND
from abm.plots.phase import plot_phase_plane
from abm.plots.style import axes_or_new, new_figure
from abm.theory.agents import rows_by_group
from abm.theory.setting import typical


def plot_silence_theory(model: SilenceModel) -> Figure:
    """Draw the phase plane, the map of equilibria and two bifurcation diagrams for a model."""
    setting: dict[str, Any] = theory.setting_of(model)
    gamma, delta, cost1, cost2, beta = setting.values()
    figure, ((plane, game), (by_gamma, by_cost)) = new_figure(2, 2, size=(10.5, 10.2))
    figure.suptitle(
        rf"$\gamma$ = {gamma:.3g}, $\delta$ = {delta:.3g}, $c_1$ = {cost1:.3g}, "
        rf"$c_2$ = {cost2:.3g}, $\beta$ = {beta:.3g}"
    )

    start = theory.position_of(model)
    states = theory.fixed_points(**setting)[["q1", "q2"]].to_numpy()
    reach = max(1, 1.2 * abs(np.r_[states.ravel(), start]).max())
    plot_phase_plane(plane, bounds=(-reach, reach), start=start, **setting)
    plane.set_title("Where each start leads")

    finite = [ratio for ratio in (gamma, delta) if ratio < np.inf]
    top = max([4, *(1.25 * ratio for ratio in finite)])
    axis = np.linspace(0, top, 400)
    table = theory.nash_map({"gamma": axis, "delta": axis}, cost1=cost1, cost2=cost2)
    plot_regime_map(table, game, mark=(gamma, delta) if len(finite) == 2 else None)
    game.set(title="Pure Nash equilibria", aspect="equal")

    diagram = theory.bifurcations("gamma", (0, max(6, top)), **setting)
    plot_bifurcations(diagram, by_gamma, mark=gamma if gamma < np.inf else None)
    by_gamma.set_title("States as group 1's cohesion changes")

    cost = "cost" if cost1 == cost2 else "cost1"
    span = min(-0.6, cost1), max(1, cost1)
    plot_bifurcations(theory.bifurcations(cost, span, **setting), by_cost, mark=cost1)
    by_cost.set_title("States as the cost changes")
    names = [short_label(name) for name in model.groups.names]
    for text in figure.findobj(Text):  # the panels know only the groups' numbers
        text.set_text(with_group_names(text.get_text(), names))
    return figure


def plot_mistrust_theory(model: MistrustModel) -> Figure:
    """Draw what one meeting does to agents of median uncertainty, at a few levels of trust."""
    sigma = typical(model, "uncertainty")
    trusts = list(dict.fromkeys([typical(model, "trust"), 0.1, 0.99]))
    figure, axes = new_figure(1, 3, size=(12.5, 4.2))
    figure.suptitle(f"One meeting, at uncertainty {sigma:.3g} ({model.variant} variant)")
    for quantity, ax in zip(QUANTITIES, axes, strict=True):
        plot_influence(quantity, sigma, sigma, trusts, ax, variant=model.variant)
    return figure


def plot_agent_prediction(
    predicted: pd.DataFrame, simulated: pd.DataFrame | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each agent's predicted Q: as a histogram for each group, or against a simulation.

    Parameters
    ----------
    predicted
        The table of `agent_mean_field`.
    simulated
        The `agent_frame()` of a model that has run for as many rounds.
    ax
        The axes to draw on. By default they are those of a new figure.

    Examples
    --------
    >>> ax = plot_agent_prediction(theory.agent_mean_field(SilenceModel(network="karate"), 500))
    """
    ax = axes_or_new(ax)
    width = max(np.ptp(predicted.q), 0.1) / 40  # with an edge at 0, where silence ends
    edges = width * np.arange(predicted.q.min() // width, predicted.q.max() // width + 2)
    by_group = rows_by_group(predicted)
    labels = Labels(groups=list(by_group))
    for number, rows in enumerate(by_group.values(), 1):
        name = labels.group(number)
        if simulated is None:
            ax.hist(rows.q, edges.tolist(), alpha=0.6, label=name)
        else:
            ax.scatter(rows.q, simulated.q[rows.index], s=9, alpha=0.6, linewidth=0, label=name)
    ax.axvline(0, color="0.6", linewidth=0.8, zorder=0)
    if simulated is not None:
        ax.axline((0, 0), slope=1, color="0.6", linewidth=0.8, zorder=0)
    ax.set_xlabel("Predicted value of speaking, $Q$ (silent below 0)")
    ax.set_ylabel("Agents" if simulated is None else "Simulated $Q$")
    if predicted.group.nunique() <= MOST_IN_LEGEND:
        legend_below(ax)
    return ax
