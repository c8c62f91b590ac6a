"""A fit to survey waves: the data over the model's band, and the posterior."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from abm.plots.axis_labels import Labels, wrapped
from abm.plots.legends import tint
from abm.plots.palette import BLUE, GREY, VERMILION, group_colour
from abm.plots.style import new_figure

_MOST_WAVES = 12


def plot_fit(
    predictions: pd.DataFrame, bands: pd.DataFrame, labels: Labels, answers: Sequence[str] = ()
) -> Figure:
    """A panel for each measure over time, and one for each wave of respondents' answers.

    Parameters
    ----------
    predictions
        The observed numbers beside the model's, as in `Fit.predictions`.
    bands
        The model's mean and band over time, as from `Fit.forecast`.
    labels
        The words for the measures and the groups.
    answers
        The measures that are the shares of a scale's answers, in order.

    Examples
    --------
    >>> plot_fit(result.predictions, result.forecast(1000), Labels())  # doctest: +SKIP
    """
    is_answer = predictions["measure"].isin(answers)
    panels: dict[str, dict[str, str]] = {}
    for name in predictions["measure"][~is_answer].unique():
        stem, number = labels.split(name)
        panels.setdefault(stem, {})[name] = labels.group(number) if number else "Everyone"
    waves = np.union1d(predictions["round"][is_answer], [])
    if len(waves) and bands["round"].max() > waves[-1]:  # the end of a forecast
        waves = np.append(waves, bands["round"].max())
    if len(waves) > _MOST_WAVES:
        waves = waves[np.linspace(0, len(waves) - 1, _MOST_WAVES).round().astype(int)]

    count = len(panels) + len(waves)
    rows = -(-count // 3)
    columns = -(-count // rows)
    figure, _ = new_figure(rows, columns, size=(max(6.4, 4.2 * columns), 3.4 * rows + 0.5))
    axes = iter(list(figure.axes))
    for (name, lines), ax in zip(panels.items(), axes, strict=False):
        _draw_over_time(ax, lines, labels, predictions, bands)
        ax.set(xlabel="Round", ylabel=wrapped(labels.measure(name)))
    for wave, ax in zip(waves, axes, strict=False):
        _draw_answers(ax, wave, predictions[is_answer], bands[bands["measure"].isin(answers)])
    for ax in axes:
        ax.remove()
    handles = [
        Line2D([], [], color="black", marker="o", linestyle="", label="Data, with 95% error bars"),
        Patch(color="0.8", label="Fitted model, with its 95% band"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _draw_over_time(
    ax: Axes,
    lines: Mapping[str, str],
    labels: Labels,
    predictions: pd.DataFrame,
    bands: pd.DataFrame,
) -> None:
    for name, label in lines.items():
        number, model = labels.split(name)[1], bands[bands["measure"] == name]
        colour = group_colour(number) if number else GREY if len(lines) > 1 else BLUE
        ax.fill_between(model["round"], model["low"], model["high"], color=colour, alpha=0.25, lw=0)
        ax.plot(model["round"], model["mean"], color=colour, label=label)
        data = predictions[predictions["measure"] == name]
        _draw_data(ax, data["round"], data, colour)
    if list(lines.values()) != ["Everyone"]:
        ax.legend(frameon=False)


def _draw_answers(ax: Axes, wave: float, predictions: pd.DataFrame, bands: pd.DataFrame) -> None:
    data = predictions[predictions["round"] == wave]
    model = data if len(data) else bands[bands["round"] == wave]
    places = np.arange(len(model))
    ax.bar(places, model["high"] - model["low"], bottom=model["low"], color=tint(BLUE, 0.3))
    ax.hlines(model["mean"], places - 0.4, places + 0.4, color=BLUE)
    if len(data):
        _draw_data(ax, places, data, "black")
    ax.set_xticks(places, [name.removeprefix("answer ") for name in model["measure"]], size="small")
    title = f"Round {wave:,.0f}" + ("" if len(data) else " (forecast)")
    ax.set(xlabel="Answer", ylabel="Share of respondents", title=title)
    ax.set_ylim(0, 1.1 * max(model["high"].max(), *(data["observed"] + 2 * data["se"]), 0.01))


def _draw_data(ax: Axes, places: np.ndarray | pd.Series, data: pd.DataFrame, colour: str) -> None:
    ax.errorbar(
        places, data["observed"], 1.96 * data["se"], fmt="o", color=colour, mec="black", capsize=3
    )


def plot_posterior(
    draws: pd.DataFrame,
    summary: pd.DataFrame,
    ranges: Mapping[str, tuple[float, float, bool]],
    labels: Labels,
) -> Figure:
    """A histogram of each parameter with its 95% interval, and the draws for each pair.

    Parameters
    ----------
    draws, summary
        As in `Fit`.
    ranges
        Each parameter's two ends, and whether its prior is flat in the logarithm.
    labels
        The words for the parameters.

    Examples
    --------
    >>> ranges = {"cost": (0, 1, False)}
    >>> plot_posterior(result.draws, result.summary, ranges, Labels())  # doctest: +SKIP
    """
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
