"""A fit to survey waves: the data over the model's band."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from abm.plots.axis_labels import Labels, short_label, wrapped
from abm.plots.legends import tint
from abm.plots.palette import BLUE, GREY, group_colour
from abm.plots.style import new_figure

_MOST_WAVES = 12
_SIDE_BY_SIDE = 0.018
"""The error bars of one wave stand so far apart, as a share of the axis."""

Intervention = tuple[object, object, str]
"""When a scheduled change begins and ends, and the parameters that it changes."""


def plot_fit(
    polls: pd.DataFrame,
    waves: pd.DataFrame,
    bands: pd.DataFrame,
    interventions: Sequence[Intervention],
    labels: Labels,
    answers: Sequence[str] = (),
) -> Figure:
    """A panel for each measure over time, and one for each wave of respondents' answers.

    `polls` and `waves` are like `Fit.predictions`, with a column `held_out`, and `bands` is like a
    forecast. `answers` are the measures that are the shares of a scale's answers.
    """
    is_dated = "date" in waves
    polls, waves, bands = (
        table.assign(x=_on_axis(table["date" if is_dated else "round"]))
        for table in (polls, waves, bands)
    )
    is_answer = waves["measure"].isin(answers)
    panels: dict[str, dict[str, str]] = {}
    for name in waves["measure"][~is_answer].unique():
        stem, number = labels.split(name)
        panels.setdefault(stem, {})[name] = labels.group(number) if number else "Everyone"
    times = np.union1d(waves["x"][is_answer], [])
    if len(times) and bands["x"].max() > times[-1]:  # the end of a forecast
        times = np.append(times, bands["x"].max())
    if len(times) > _MOST_WAVES:
        times = times[np.linspace(0, len(times) - 1, _MOST_WAVES).round().astype(int)]

    count = len(panels) + len(times)
    rows = -(-count // 3)
    columns = -(-count // rows)
    figure, _ = new_figure(rows, columns, size=(max(7.2, 4.2 * columns), 3.4 * rows + 0.8))
    axes = iter(list(figure.axes))
    for (name, lines), ax in zip(panels.items(), axes, strict=False):
        _draw_over_time(ax, lines, labels, polls, waves, bands)
        _mark(ax, interventions)
        ax.set(xlabel="Date" if is_dated else "Round", ylabel=wrapped(labels.measure(name)))
        if is_dated:
            ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
            ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    for time, ax in zip(times, axes, strict=False):
        data = waves[is_answer & (waves["x"] == time)]
        model = bands[bands["measure"].isin(answers) & (bands["x"] == time)]
        _draw_answers(ax, data, data if len(data) else model)
        if not panels:
            _name_in_title(ax, interventions, time)
    for ax in axes:
        ax.remove()
    figure.legend(handles=_legend(waves), loc="outside lower center", ncols=2, frameon=False)
    return figure


def _on_axis(times: pd.Series) -> np.ndarray:
    return date2num(times) if times.dtype.kind == "M" else times.to_numpy(float)


def _legend(waves: pd.DataFrame) -> list[Artist]:
    dot: dict[str, Any] = {"xdata": [], "ydata": [], "color": "black", "marker": "o", "ls": ""}
    handles = [
        Line2D(**dot, label="Data, with 95% error bars"),
        Patch(color="0.8", label="Fitted model, with its 95% band"),
    ]
    if waves["held_out"].any():
        handles.append(Line2D(**dot, mfc="white", label="Held out of the fit"))
    if (waves["polls"] > 1).any():
        handles.append(Line2D(**dot, ms=3, alpha=0.4, mew=0, label="The single polls of a wave"))
    return handles


def _draw_over_time(
    ax: Axes,
    lines: Mapping[str, str],
    labels: Labels,
    polls: pd.DataFrame,
    waves: pd.DataFrame,
    bands: pd.DataFrame,
) -> None:
    gap = _SIDE_BY_SIDE * np.ptp([*bands["x"], *waves["x"]])
    shifts = gap * (np.arange(len(lines)) - (len(lines) - 1) / 2)
    for (name, label), shift in zip(lines.items(), shifts, strict=True):
        number, data = labels.split(name)[1], waves[waves["measure"] == name]
        colour = group_colour(number) if number else GREY if len(lines) > 1 else BLUE
        if len(model := bands[bands["measure"] == name]):
            ax.fill_between(model["x"], model["low"], model["high"], color=colour, alpha=0.25, lw=0)
            ax.plot(model["x"], model["mean"], color=colour, label=label)
        else:  # such as the share who changed their answer, which only a wave has
            _draw_boxes(ax, data["x"].to_numpy(), data, 4 * gap)
        single = polls[(polls["measure"] == name) & polls["x"].isin(data["x"][data["polls"] > 1])]
        ax.plot(single["x"] + shift, single["observed"], "o", color=colour, ms=3, alpha=0.4, mew=0)
        _draw_data(ax, data["x"].to_numpy() + shift, data, colour)
    if list(lines.values()) != ["Everyone"]:
        ax.legend(frameon=False)


def _mark(ax: Axes, interventions: Sequence[Intervention]) -> None:
    """Draw a line where each scheduled change begins, and shade a ramp."""
    limits = ax.get_xlim()
    for begins, ends, names in interventions:
        left, right = _on_axis(pd.Series([begins, ends]))
        ax.axvspan(left, right, color="0.93", lw=0, zorder=0)
        ax.axvline(left, color="0.3", linestyle=":", linewidth=1.2)
        ax.annotate(
            f"Change of {short_label(names)}",
            (left, 1),
            (0, 3),
            xycoords=("data", "axes fraction"),
            textcoords="offset points",
            ha="center",
            size="small",
            color="0.3",
        )
    ax.set_xlim(limits)


def _name_in_title(ax: Axes, interventions: Sequence[Intervention], time: float) -> None:
    """Where there is no axis of time, say which changes have begun by a wave."""
    begun = [names for at, _, names in interventions if _on_axis(pd.Series([at]))[0] < time]
    if begun:
        ax.set_title(f"{ax.get_title()}\nafter the change of {short_label(begun[-1])}")


def _draw_answers(ax: Axes, data: pd.DataFrame, model: pd.DataFrame) -> None:
    places, first = np.arange(len(model)), model.iloc[0]
    _draw_boxes(ax, places, model, 0.8)
    _draw_data(ax, places, data, "black")
    ax.set_xticks(places, [name.removeprefix("answer ") for name in model["measure"]], size="small")
    title = f"{first['date']:%Y-%m-%d}" if "date" in model else f"Round {first['round']:,.0f}"
    title += "" if len(data) else " (forecast)"
    ax.set(xlabel="Answer", ylabel="Share of respondents", title=title)
    ax.set_ylim(0, 1.1 * max(model["high"].max(), *(data["observed"] + 2 * data["se"]), 0.01))


def _draw_boxes(ax: Axes, places: np.ndarray, model: pd.DataFrame, width: float) -> None:
    ax.use_sticky_edges = False  # or else a box's lower end would lie on the axis
    ax.bar(places, model["high"] - model["low"], width, model["low"], color=tint(BLUE, 0.3))
    ax.hlines(model["mean"], places - width / 2, places + width / 2, color=BLUE)


def _draw_data(ax: Axes, places: np.ndarray, data: pd.DataFrame, colour: str) -> None:
    for held_out, face in ((False, colour), (True, "white")):
        if (chosen := (data["held_out"] == held_out).to_numpy()).any():
            values, margins = data["observed"][chosen], 1.96 * data["se"][chosen]
            ax.errorbar(
                places[chosen], values, margins, fmt="o", color=colour, mec="black", mfc=face, ms=5
            )
