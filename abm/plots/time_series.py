"""A run's measures over time."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from abm.engine.model import PairModel
from abm.errors import InputError, suggest
from abm.plots.axis_labels import Labels, wrapped
from abm.plots.legends import legend_above
from abm.plots.palette import BLUE, MOST_IN_LEGEND, group_colour
from abm.plots.style import axes_or_new, new_figure

_MAIN_MEASURES = ("share_high", "expressing", "opinion_sd", "clusters")
"""Of those that a model has, these say the most about its run, in this order."""
_VOICED = {
    "voiced_mean": "opinion_mean",
    "voiced_sd": "opinion_sd",
    "voice_share_high": "share_high",
}
"""Each measure of voiced opinion is drawn beside the same measure of private opinion."""
_GAPS = ("opinion_gap", "polarisation_gap")
"""These are the space between two such lines, and need no panel of their own."""


class _Line(NamedTuple):
    column: str
    label: str
    colour: str
    dashes: str = "-"


def plot_history(
    model: PairModel | pd.DataFrame, ax: Axes | None = None, measure: str | None = None
) -> Axes:
    """Draw one measure over the rounds, with a line for each group.

    Parameters
    ----------
    model
        A model that has run. A table of its history also works, but has no names for the groups.
    ax
        The axes to draw on. By default they are those of a new figure.
    measure
        A column of the history. Without a group's number, as in "expressing", all the groups are
        drawn. By default it is the model's main measure.

    Examples
    --------
    >>> import abm
    >>> model = abm.SilenceModel(network="karate", rng=1)
    >>> history = model.run(100)
    >>> plot_history(model, measure="voice_share").get_ylabel()
    'Share of the public voice'
    """
    history, labels = _history_and_labels(model)
    panels = _panels(history, labels)
    name = next(iter(panels)) if measure is None else measure
    if name not in panels:
        if name not in (columns := _measures_in(history)):
            known = dict.fromkeys([*panels, *columns])
            raise InputError(f'there is no measure "{name}" to plot; {suggest(name, known)}')
        panels[name] = [_Line(name, "", group_colour(labels.split(name)[1] or 1))]
    return _draw(history, name, panels[name], labels, axes_or_new(ax))


def plot_measures(model: PairModel | pd.DataFrame) -> Figure:
    """Draw every measure over the rounds, each in a panel, as `abm run --plot` does.

    Parameters
    ----------
    model
        A model that has run, or a table of its history.

    Examples
    --------
    >>> import abm
    >>> [ax.get_ylabel() for ax in plot_measures(abm.VoterModel().run(10)).axes]
    ['Share']
    """
    history, labels = _history_and_labels(model)
    panels = _panels(history, labels)
    rows = -(-len(panels) // 3)
    columns = -(-len(panels) // rows)
    figure, _ = new_figure(rows, columns, size=(4 * columns, 3 * rows))
    for ax in figure.axes[len(panels) :]:
        ax.remove()
    for ax, (name, lines) in zip(figure.axes, panels.items(), strict=True):
        _draw(history, name, lines, labels, ax)
    return figure


def main_measures(model: PairModel) -> list[str]:
    """List the measures that `plot_history` can draw, with the most telling first."""
    return list(_panels(*_history_and_labels(model)))


def _history_and_labels(model: PairModel | pd.DataFrame) -> tuple[pd.DataFrame, Labels]:
    if isinstance(model, PairModel):
        return model.history, Labels.of_model(model)
    if not (isinstance(model, pd.DataFrame) and "round" in model):
        raise InputError('give a model, or a table of its history with a column "round"')
    return model, Labels.of_table(model)


def _measures_in(history: pd.DataFrame) -> list[str]:
    return [name for name in history.select_dtypes(["number", "bool"]) if name != "round"]


def _panels(history: pd.DataFrame, labels: Labels) -> dict[str, list[_Line]]:
    """Sort the columns into panels, and put the main measures first."""
    columns, panels = _measures_in(history), dict[str, list[_Line]]()
    with_groups = {stem for stem, number in map(labels.split, columns) if number}
    with_voiced = {_VOICED[column] for column in columns if _VOICED.get(column) in columns}
    for column in columns:
        stem, number = labels.split(column)
        if number:
            line = _Line(column, labels.group(number), group_colour(number))
        elif _VOICED.get(column) in with_voiced:
            stem = _VOICED[column]
            line = _Line(
                column, "Voiced", "black" if stem in with_groups else group_colour(2), "--"
            )
        elif with_voiced and column in _GAPS:
            continue
        else:
            label = "Private" if stem in with_voiced else "Everyone"
            line = _Line(column, label, "black" if stem in with_groups else BLUE)
        panels.setdefault(stem, []).append(line)
    if not panels:
        raise InputError("the history has no numbers to plot; give the model a `measure`")
    return {name: panels[name] for name in (*_MAIN_MEASURES, *panels) if name in panels}


def _draw(history: pd.DataFrame, name: str, lines: list[_Line], labels: Labels, ax: Axes) -> Axes:
    # Each line is thinner than the one before, which therefore shows where the two coincide.
    widths = np.linspace(2.8, 1.1, len(lines)) if len(lines) > 1 else [1.5]
    for (column, label, colour, dashes), width in zip(lines, widths, strict=True):
        form = dashes + ("o" if len(history) == 1 else "")
        ax.plot(history["round"], history[column], form, color=colour, label=label, lw=width)
    ax.set(xlabel="Round", ylabel=wrapped(labels.measure(name)))
    ax.locator_params("x", nbins=5, integer=True)
    values, stem = history[[line.column for line in lines]], labels.split(name)[0]
    is_bounded = labels.kind(name) in ("share", "mean opinion")
    if is_bounded and not ((values < 0) | (values > 1)).any(axis=None):
        ax.set_ylim(-0.02, 1.02)
    if name == "uncertainty_median":
        ax.set_yscale("log")
    if stem in ("clusters", "opinion_sd", "tie_gap") and not is_bounded:
        ax.set_ylim(0, 1.05 * np.nan_to_num(values.max(axis=None)) or 1)
    if name == "clusters":
        ax.locator_params("y", integer=True)
    is_one_plain_line = [line.column for line in lines] == [name]
    if not is_one_plain_line and len(lines) <= MOST_IN_LEGEND:
        legend_above(ax)
    return ax
