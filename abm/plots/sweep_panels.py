"""Single panels of a sweep's summary.

Wherever a function takes a measure, that may also be the share of runs in a regime, such as
"regime_es", or a paired difference, such as "q1_diff".
"""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator
from matplotlib.transforms import ScaledTranslation

from abm.plots.axis_labels import Labels, short_label, wrapped
from abm.plots.legends import legend_above
from abm.plots.palette import BLUE, ORANGE, PALETTE, REGIME_COLOURS, dashes_of
from abm.stats.run_summary import shares_in

_Z = 1.959964
"""A normal 95% interval reaches so many standard errors each way."""
_MOST_MARKED = 30
_MOST_DOTS = 5000
_MOST_NAMED = 40
_MARKERS = "os^Dv<>p"
"""Each line has its own, so that a figure can be read in grey print too."""
_APART, _MOST_APART = 1.6, 6
"""How many points lie between the bars of two lines, and at most between the first and the last."""


def plot_lines(summary: pd.DataFrame, x: str, measure: str, by: Sequence[str], ax: Axes) -> None:
    """Draw a measure's mean and 95% interval against one parameter.

    Each combination of the values of the parameters in `by` gets a line.
    """
    summary = summary.assign(_place=_places(ax, summary[x]))
    parts = list(summary.groupby(list(by), sort=False, dropna=False)) if by else [((), summary)]
    styles = cycle(zip(PALETTE, _MARKERS, strict=True))
    for k, ((values, part), (colour, marker)) in enumerate(zip(parts, styles, strict=False)):
        style = {"color": colour, "marker": marker, "label": ", ".join(map(short_label, values))}
        _trace(ax, part, measure, is_scale(summary[x]), k, len(parts), **style)
    ax.set(xlabel=_parameter_label(summary, x), ylabel=_measure_label(summary, measure))
    if _is_share_of_runs(summary, measure) or _is_share_of_agents(summary, measure):
        ax.set_ylim(-0.03, 1.03)
    elif _is_difference(summary, measure):
        ax.axhline(0, color="grey", linewidth=0.8, zorder=0)
    if by:
        title = "\n".join(_parameter_label(summary, name) for name in by)
        ax.legend(title=title, frameon=False, fontsize="small", title_fontsize="small")


def plot_regime_shares(summary: pd.DataFrame, x: str, ax: Axes) -> None:
    """Draw the share of runs that end in each regime, against one parameter."""
    summary = summary.assign(_place=_places(ax, summary[x]))
    below, colours = np.zeros(len(summary)), _regime_colours(summary)
    for k, (name, colour) in enumerate(colours.items()):
        style: dict[str, Any] = {"color": colour, "label": _regime_label(summary, name)}
        if is_scale(summary[x]):
            _trace(ax, summary, name, True, k, len(colours), marker=_MARKERS[k], **style)
        else:
            ax.bar(summary["_place"], summary[name], 0.7, bottom=below, **style)
            below = below + summary[name].to_numpy()
    ax.set(xlabel=_parameter_label(summary, x), ylabel="Share of runs")
    ax.set_ylim(-0.03 * is_scale(summary[x]), 1.03)
    legend_above(ax)


def plot_heat_map(
    summary: pd.DataFrame, x: str, y: str, measure: str, ax: Axes, limits: tuple[float, float]
) -> None:
    """Draw a measure's mean over two parameters, in colour."""
    cells = summary.assign(_mean=_interval(summary, measure)[0])
    table = cells.pivot_table("_mean", y, x, dropna=False)
    mesh = _mesh(ax, summary, table, table.to_numpy(float), vmin=limits[0], vmax=limits[1])
    ax.figure.colorbar(mesh, ax=ax, label=_measure_label(summary, measure))


def plot_commonest_regime(summary: pd.DataFrame, x: str, y: str, ax: Axes) -> None:
    """Draw the commonest regime over two parameters. It is paler where the runs disagree."""
    colours = _regime_colours(summary)
    tables = [summary.pivot_table(name, y, x, dropna=False) for name in colours]
    shares = np.nan_to_num(np.stack(tables, axis=-1))
    full = np.array([to_rgb(colour) for colour in colours.values()])[shares.argmax(axis=-1)]
    _mesh(ax, summary, tables[0], 1 - (1 - full) * shares.max(axis=-1, keepdims=True) ** 1.5)
    patches = [Patch(color=c, label=_regime_label(summary, name)) for name, c in colours.items()]
    legend_above(ax, patches, title="Commonest outcome (paler: fewer runs)")


def plot_scatter(summary: pd.DataFrame, x: str, measure: str, ax: Axes) -> None:
    """Draw a measure against one parameter, with a dot for each setting or for 5,000 of them."""
    summary = summary.assign(_place=_places(ax, summary[x]))
    summary = summary.sample(min(len(summary), _MOST_DOTS), random_state=0)
    ax.scatter(summary["_place"], _interval(summary, measure)[0], 9, BLUE, alpha=0.5, linewidths=0)
    ax.set(xlabel=_parameter_label(summary, x), ylabel=_measure_label(summary, measure))


def plot_sensitivity(indices: pd.DataFrame, measure: str, ax: Axes) -> None:
    """Draw each parameter's Sobol indices for one measure, with their 95% intervals."""
    rows = indices[indices["measure"] == measure]
    places = np.arange(len(rows))[::-1]
    bars = (("S1", 0.2, BLUE, "Alone"), ("ST", -0.2, ORANGE, "With interactions"))
    for index, shift, colour, label in bars:
        error = rows[f"{index}_conf"]
        ax.barh(places + shift, rows[index], 0.38, xerr=error, color=colour, label=label)
    names = [_parameter_label(indices, name) for name in rows["parameter"]]
    ax.set_yticks(places, names, size="small")
    ax.set_xlabel("Part of the variance that the parameter explains")
    legend_above(ax, title=wrapped(Labels.of_table(indices).measure(measure), 60))


def is_scale(values: pd.Series) -> bool:
    """Say whether all of a parameter's values are numbers, which have places on an axis."""
    return values.dtype.kind in "iuf" and not values.hasnans


def _is_share_of_runs(summary: pd.DataFrame, measure: str) -> bool:
    return f"{measure}_low" not in summary


def _is_share_of_agents(summary: pd.DataFrame, measure: str) -> bool:
    """A table without stored labels is read by the built-in names, so its values are checked."""
    if Labels.of_table(summary).kind(measure) != "share":
        return False
    return bool(summary[f"{measure}_mean"].dropna().between(0, 1).all())


def _is_difference(summary: pd.DataFrame, measure: str) -> bool:
    return f"{measure}_mean" not in summary and not _is_share_of_runs(summary, measure)


def _parameter_label(summary: pd.DataFrame, name: str) -> str:
    return wrapped(Labels.of_table(summary).parameter(name))


def _regime_label(summary: pd.DataFrame, share: str) -> str:
    return short_label(Labels.of_table(summary).regime(share.removeprefix("regime_")))


def _measure_label(summary: pd.DataFrame, measure: str) -> str:
    labels = Labels.of_table(summary)
    if _is_difference(summary, measure):
        return (
            f"{wrapped(labels.measure(measure.removesuffix('_diff')))}\n(change from the baseline)"
        )
    if f"{measure}_mean" in summary:
        return wrapped(labels.measure(measure))
    name, value = measure.split("_", 1)
    if name == "clusters":
        return wrapped(f"Share of runs with {value} cluster{'s' * (value != '1')}")
    return wrapped(f"Share of runs: {labels.regime(value)}")


def _interval(summary: pd.DataFrame, measure: str) -> list[pd.Series]:
    """The mean and the ends of its interval. A share gets Wilson's, which holds near 0 and 1."""
    is_yes_or_no = measure == "reached"  # whose mean is a share of the runs
    if f"{measure}_mean" in summary and not is_yes_or_no:
        return [summary[f"{measure}_{part}"] for part in ("mean", "low", "high")]
    if _is_difference(summary, measure):
        return [summary[f"{measure}{part}"] for part in ("", "_low", "_high")]
    share, n = summary[f"{measure}_mean" if is_yes_or_no else measure], summary["runs"]
    centre = (n * share + _Z**2 / 2) / (n + _Z**2)
    half = _Z * np.sqrt(n * share * (1 - share) + _Z**2 / 4) / (n + _Z**2)
    return [share, centre - half, centre + half]


def _trace(
    ax: Axes, part: pd.DataFrame, measure: str, joined: bool, k: int, count: int, **style: Any
) -> None:
    """Draw the k-th of `count` traces, so that it hides none of the others."""
    part = part.sort_values("_place")
    places, (mean, low, high) = part["_place"], _interval(part, measure)
    from_middle, colour = k - (count - 1) / 2, style["color"]
    if not joined:
        places = places + 0.5 * from_middle / count
        ax.plot(places, mean, linestyle="", **style)
        ax.vlines(places, low, high, color=colour)
        return
    every = -(-len(part) // _MOST_MARKED)
    if count == 1:
        ax.plot(places, mean, markevery=every, ms=3.5, **style)
        ax.fill_between(places, low, high, color=colour, alpha=0.15, linewidth=0)
        return
    # Bands that overlap would merge into grey, so each trace gets bars, a hair beside the others'.
    (line,) = ax.plot(places, mean, markevery=every, ms=3.5, lw=1.3, ls=dashes_of(k + 1), **style)
    marked = (column.iloc[::every] for column in (places, low, high))
    bars = ax.vlines(*marked, color=colour, linewidth=0.7, alpha=0.7)
    inches = from_middle * min(_APART, _MOST_APART / (count - 1)) / 72
    for artist in (line, bars):
        artist.set_transform(ax.transData + ScaledTranslation(inches, 0, ax.figure.dpi_scale_trans))


def _places(ax: Axes, values: pd.Series) -> np.ndarray:
    """Set the x axis up for these values, and return where each stands on it."""
    if is_scale(values):
        if _is_log(np.unique(values)):
            _make_log(ax, "x", values)
        return values.to_numpy(float)
    codes, names = pd.factorize(values, use_na_sentinel=False)
    every = -(-len(names) // _MOST_NAMED)
    labels = [short_label(name) for name in names[::every]]
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if len("".join(labels)) > 30 else {}
    ax.set_xticks(range(0, len(names), every), labels, **slant)
    ax.set_xlim(-0.6, len(names) - 0.4)
    return codes


def _is_log(values: np.ndarray) -> bool:
    """Whether sorted values are wide apart, and spread more evenly by ratio than by difference."""
    if len(values) < 3 or values[0] <= 0 or values[-1] < 10 * values[0]:
        return False
    middle, even = np.median(values), (values[0] + values[-1]) / 2
    return bool(abs(middle - np.sqrt(values[0] * values[-1])) < abs(middle - even))


def _mesh(
    ax: Axes, summary: pd.DataFrame, table: pd.DataFrame, values: np.ndarray, **options: Any
) -> Any:
    x, y = (_parameter_label(summary, str(axis.name)) for axis in (table.columns, table.index))
    ax.set(xlabel=x, ylabel=y)
    across, up = _edges(ax, "x", table.columns), _edges(ax, "y", table.index)
    # As an image, since PDF and SVG viewers show seams between the cells of a drawing.
    return ax.pcolormesh(across, up, values, rasterized=True, **options)


def _make_log(ax: Axes, which: str, values: Any) -> None:
    ax.set(**{f"{which}scale": "log"})
    axis = getattr(ax, f"{which}axis")
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if values.max() < 50 * values.min() else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def _edges(ax: Axes, which: str, index: pd.Index) -> np.ndarray:
    """Set an axis up for these values, and return the borders of the cells around them."""
    if log := _is_log(centres := index.to_numpy(float)):
        _make_log(ax, which, centres)
        centres = np.log(centres)
    padded = np.pad(centres, 1, "reflect", reflect_type="odd")
    edges = (padded[:-1] + padded[1:]) / 2
    return np.exp(edges) if log else edges


def _regime_colours(summary: pd.DataFrame) -> dict[str, str]:
    names = sorted(summary[shares_in(summary)].mean().nlargest(len(PALETTE)).index)
    return {
        name: REGIME_COLOURS.get(name.removeprefix("regime_"), spare)
        for name, spare in zip(names, PALETTE, strict=False)
    }
