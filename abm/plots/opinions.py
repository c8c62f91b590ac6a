"""How the agents' opinions are distributed."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from abm.engine.model import PairModel
from abm.models import CoupledModel, SilenceModel
from abm.models.silence.voice import voices
from abm.plots.axis_labels import Labels, wrapped
from abm.plots.colouring import Categories, agent_values, colouring_for
from abm.plots.legends import legend_above
from abm.plots.palette import BLUE, MOST_IN_LEGEND, group_colour
from abm.plots.style import axes_or_new


def plot_opinions(model: PairModel, ax: Axes | None = None, column: str | None = None) -> Axes:
    """Draw a histogram of the agents' present opinions, with the groups stacked.

    Opinions never change in the silence model, so there it shows the chances of speaking. For the
    coupled model, a line adds the opinions that are voiced.

    Parameters
    ----------
    model
        Any model.
    ax
        The axes to draw on. By default they are those of a new figure.
    column
        A column of `model.agent_frame(attributes=True)` to show instead.

    Examples
    --------
    >>> import abm
    >>> plot_opinions(abm.MistrustModel(), column="uncertainty").get_xlabel()
    'Uncertainty'
    """
    is_silence = isinstance(model, SilenceModel)
    values = agent_values(model, "p_express" if column is None and is_silence else column)
    labels, ax, n = Labels.of_model(model), axes_or_new(ax), len(values)
    scale = colouring_for(model, values)
    if isinstance(scale, Categories):
        bins, edges = scale.codes(values), np.arange(len(scale.names) + 1) - 0.5
        ax.set_xticks(range(len(scale.names)), scale.names)
    else:
        edges = np.linspace(scale.low, scale.high, 21 if n < 500 else 51)
        bins = pd.cut(values, edges, labels=False, include_lowest=True).fillna(-1).to_numpy(int)
        ax.set_xlabel(wrapped(labels.measure(str(values.name))))

    def shares(weights: np.ndarray) -> np.ndarray:
        return np.bincount(bins + 1, weights, len(edges))[1:]  # a missing value has the bin -1

    parts = {("Private", BLUE): np.ones(n)}
    if has_groups := model.groups and len(model.groups.labels) <= MOST_IN_LEGEND:
        codes, numbers = model.groups.codes, range(1, len(model.groups.labels) + 1)
        parts = {(labels.group(k), group_colour(k)): codes == k - 1 for k in numbers}
    width = np.diff(edges) * (0.7 if isinstance(scale, Categories) else 0.92)
    below = np.zeros(len(edges) - 1)
    for (label, colour), members in parts.items():
        heights = shares(members / n)
        ax.bar((edges[:-1] + edges[1:]) / 2, heights, width, below, color=colour, label=label)
        below = below + heights
    tallest = below.max()
    if has_voiced := isinstance(model, CoupledModel) and values.name == "opinion":
        heard = voices(model, model.p_express)
        voiced = shares(heard / (heard.sum() or 1))
        ax.stairs(voiced, edges, color="black", label="Voiced")
        tallest = max(tallest, voiced.max())
    ax.set(ylabel="Share of agents, or of the voice" if has_voiced else "Share of agents")
    ax.set_ylim(0, 1.05 * tallest or 1)
    if has_groups or has_voiced:
        legend_above(ax)
    return ax
