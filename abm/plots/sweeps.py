"""A sweep's summary as lines, heat maps or scatter plots, whichever fits its design."""

import math
import re
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any, cast

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from abm.errors import InputError
from abm.plots.axis_labels import Labels, short_label, wrapped
from abm.plots.palette import PALETTE
from abm.plots.style import new_figure
from abm.plots.sweep_panels import (
    is_scale,
    plot_commonest_regime,
    plot_heat_map,
    plot_lines,
    plot_regime_shares,
    plot_scatter,
    plot_sensitivity,
)
from abm.stats.run_summary import SHARE, check_plotted, measures_in, shares_in, summarise

_FAVOURITES = (
    *("voice_share1", "expressing1", "expressing2"),
    *("opinion_sd", "voiced_sd", "clusters", "expressing", "largest_cluster"),
)
_MOST_PLACES = 1000
_MOST_FACETS = 4
_LEAST_FOR_MAP = 6
_MOST_SCATTERED = 6
_PANEL = 3.6, 3.3
"""A panel's width and height in inches. Two side by side fill a journal's page."""
_LEGEND_HEIGHT = 0.6
_DPI = 300


def plot_sweep(
    table: pd.DataFrame, measures: str | Sequence[str] | None = None, ax: Axes | None = None
) -> Figure:
    """Draw a sweep as lines, heat maps or scatter plots, whichever fits its design.

    Bands and bars are 95% intervals. Save the figure as PNG, PDF or SVG with its `savefig`.

    Parameters
    ----------
    table
        What `abm.sweep` returned, or its summary.
    measures
        What to draw: measures, a share such as "regime_es", "regime" for all the shares, or a
        paired difference such as "voice_share1_diff". By default, the model's main measures.
    ax
        Axes to draw on, if the plot needs only one panel. By default a new figure is made.

    Examples
    --------
    >>> import abm
    >>> runs = abm.sweep("silence", {"cost": [0.1, 0.2, 0.4]}, replicates=5, rounds=100)
    >>> figure = plot_sweep(runs, ["regime", "voice_share1"])
    """
    if not (isinstance(table, pd.DataFrame) and "swept" in table.attrs):
        raise InputError(
            "plot_sweep takes what abm.sweep returned or, for a sweep's folder, "
            "abm.load_results(folder).summary"
        )
    if table.empty:
        raise InputError("the table has no rows, so there is nothing to plot")
    summary = table if "failed" in table else summarise(table)
    shown = measures_to_plot(list(summary.columns), measures)
    return plot_summary(summary, shown[:1] if ax and measures is None else shown, ax)


def plot_summary(summary: pd.DataFrame, shown: list[str], ax: Axes | None = None) -> Figure:
    """Do the work of `plot_sweep`, once the runs are summarised and the measures are checked.

    The summary needs only the swept parameters and the `columns_to_plot`.
    """
    summary = summary.assign(**{n: 0.0 for n in shown if SHARE.fullmatch(n) and n not in summary})
    axes = _varying(summary, summary.attrs["swept"])
    if not axes:
        summary, axes = summary.assign(setting="all runs"), ["setting"]
    # The longest scale runs along x.
    x, *others = sorted(axes, key=lambda a: (not is_scale(summary[a]), -summary[a].nunique()))
    counts = [summary[name].nunique(dropna=False) for name in others]
    is_map = bool(others) and is_scale(summary[others[0]]) and counts[0] >= _LEAST_FOR_MAP
    # Lines and maps need a grid, in which the values of x recur with those of the other parameters.
    places = summary[x].nunique()
    is_half_full = 2 * len(summary) >= places * max(counts, default=1)
    is_grid = is_half_full and (not others or places < len(summary))
    if is_grid and is_map and _combinations(summary, others[1:]) <= _MOST_FACETS:
        x, y = (name for name in axes if name in (x, others[0]))
        return _maps(summary, x, y, others[1:], shown, ax)
    # Try a line for each combination of the others, and then lines for one and panels for the rest.
    for split in (len(others), 1):
        lines, facets = others[:split], others[split:]
        fits = _combinations(summary, lines) <= len(PALETTE)
        if is_grid and fits and _combinations(summary, facets) <= _MOST_FACETS:
            return _lines(summary, x, lines, facets, shown, ax)
    return _scatters(summary, axes[:_MOST_SCATTERED], shown, ax)


def plot_indices(indices: pd.DataFrame, measures: Sequence[str]) -> Figure:
    """Draw the Sobol indices of some measures, each in a panel.

    If none of the measures has indices, the table's first three are drawn.
    """
    analysed = list(indices["measure"].unique())
    shown = [name for name in measures if name in analysed] or analysed[:3]
    height = 1.3 + 0.45 * indices["parameter"].nunique()
    figure, panels = _grid(len(shown), 1, None, size=(2 * _PANEL[0], height), sharex=True)
    for name, ax in zip(shown, panels, strict=True):
        plot_sensitivity(indices, name, ax)
    return _lettered(figure, panels)


def measures_to_plot(columns: list[str], asked: str | Sequence[str] | None) -> list[str]:
    """Check the measures that a user has asked to plot, or choose some."""
    measures = measures_in(columns)
    regime = ["regime"] if shares_in(columns) else []
    if asked is None:
        if not measures:
            raise InputError("no run has finished, so there is nothing to plot")
        length = ["round"] if "round" in measures else []  # only where runs can stop early
        others = [name for name in measures if name not in ("round", "reached")]
        return regime + (length + ([n for n in _FAVOURITES if n in measures] or others))[:3]
    asked = [asked] if isinstance(asked, str) else list(asked)
    if not asked:
        raise InputError("the list of measures is empty; name some, or leave it out")
    paired = any(name.endswith("_diff_low") for name in columns)
    check_plotted(asked, [*regime, *measures], paired)
    return asked


def columns_to_plot(columns: list[str], measures: Sequence[str]) -> list[str]:
    """List the columns that a plot reads, apart from the swept parameters."""
    names = "|".join(map(re.escape, measures))
    needed = re.compile(f"({names})(_mean|_low|_high)?|runs|failed|regime_.*|group\\d+_label")
    return [name for name in columns if needed.fullmatch(name)]


def _varying(summary: pd.DataFrame, swept: Sequence[str]) -> list[str]:
    """The parameters that vary, less any that only follow another, as n2 may follow n1."""
    kept: list[str] = []
    for name in swept:
        follows = any(_follows(summary, name, earlier) for earlier in kept)
        if summary[name].nunique(dropna=False) > 1 and not follows:
            kept.append(name)
    return kept


def _follows(summary: pd.DataFrame, name: str, leader: str) -> bool:
    """Whether the value of `leader` decides that of `name`, which then needs no axis."""
    count = _combinations(summary, [leader])
    if count < len(summary):
        return _combinations(summary, [leader, name]) == count
    # Every row has its own value of the leader, as in a random sample, so look for a steady trend.
    ordered = summary[[leader, name]].sort_values(leader)[name]
    return not is_scale(summary[leader]) or (
        ordered.is_monotonic_increasing or ordered.is_monotonic_decreasing
    )


def _combinations(summary: pd.DataFrame, names: Sequence[str]) -> int:
    return len(summary[list(names)].drop_duplicates()) if names else 1


def _facets(summary: pd.DataFrame, names: list[str]) -> list[tuple[str, pd.DataFrame]]:
    """Split the summary by these parameters, and give each part a title."""
    if not names:
        return [("", summary)]
    labels, parts = Labels.of_table(summary), []
    for values, part in summary.groupby(names, sort=False, dropna=False):
        pairs = zip(map(labels.parameter, names), map(short_label, values), strict=True)
        part.attrs = summary.attrs
        parts.append(("\n".join(f"{wrapped(name)}: {value}" for name, value in pairs), part))
    return parts


def _grid(
    count: int,
    columns: int,
    given: Axes | None,
    size: tuple[float, float] = _PANEL,
    **options: Any,
) -> tuple[Figure, list[Axes]]:
    """Make a figure with so many panels of this size, or use the caller's axes for a single one."""
    if given is not None:
        if count > 1:
            raise InputError(
                f"this plot needs {count} panels, and ax is one; name a single measure such as "
                '"regime_es", select fewer rows of the table, or leave out ax'
            )
        return cast(Figure, given.figure), [given]
    rows = math.ceil(count / columns)
    figure, _ = new_figure(rows, columns, (size[0] * columns, size[1] * rows), **options)
    figure.set_dpi(_DPI)
    for spare in figure.axes[count:]:
        spare.remove()
    return figure, list(figure.axes)


def _lettered(figure: Figure, panels: list[Axes]) -> Figure:
    """Mark several panels (a), (b) and so on, for a caption to refer to."""
    if len(panels) == 1:
        return figure
    for letter, ax in zip(ascii_lowercase, panels, strict=False):
        corner: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
        ax.annotate(f"({letter})", (0, 1), (-6, 8), weight="bold", ha="right", **corner)
    return figure


def _panels(
    summary: pd.DataFrame, facets: list[str], shown: list[str], given: Axes | None
) -> tuple[Figure, list[tuple[pd.DataFrame, str, Axes]]]:
    """Make a panel for each facet and measure.

    Each facet gets a row. With only one facet or one measure, the panels stand in two columns.
    """
    parts = _facets(summary, facets)
    cells = [(title, part, name) for title, part in parts for name in shown]
    columns = len(shown) if len(parts) > 1 and len(shown) > 1 else min(len(cells), 2)
    figure, axes = _grid(len(cells), columns, given)
    for (title, _, _), ax in zip(cells, axes, strict=True):
        if title:
            ax.set_title(title, fontsize="medium")
    _lettered(figure, axes)
    return figure, [(part, name, ax) for (_, part, name), ax in zip(cells, axes, strict=True)]


def _maps(
    summary: pd.DataFrame, x: str, y: str, facets: list[str], shown: list[str], given: Axes | None
) -> Figure:
    figure, panels = _panels(summary, facets, shown, given)
    if "regime" in shown and given is None:
        figure.set_figheight(figure.get_figheight() + _LEGEND_HEIGHT)
    for part, name, ax in panels:
        if name == "regime":
            plot_commonest_regime(part, x, y, ax)
        else:
            values = summary[name if f"{name}_mean" not in summary else f"{name}_mean"]
            plot_heat_map(part, x, y, name, ax, limits=(values.min(), values.max()))
    return figure


def _lines(
    summary: pd.DataFrame,
    x: str,
    lines: list[str],
    facets: list[str],
    shown: list[str],
    given: Axes | None,
) -> Figure:
    if len(places := summary[x].unique()) > _MOST_PLACES:  # more than the picture has pixels
        summary = summary[summary[x].isin(places[:: len(places) // _MOST_PLACES + 1])]
    if lines and "regime" in shown:  # colour is taken, so the commonest regimes get a panel each
        common = summary[shares_in(summary)].mean().nlargest(3).index
        shown = [*sorted(common), *(name for name in shown if name != "regime")]
    figure, panels = _panels(summary, facets, shown, given)
    for part, name, ax in panels:
        if name == "regime":
            plot_regime_shares(part, x, ax)
        else:
            plot_lines(part, x, name, lines, ax)
    if lines and given is None:  # one legend serves all the panels
        handles = {
            label: handle
            for ax in figure.axes
            for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
        }
        for ax in figure.axes:
            ax.legend().remove()
        room = 13 * figure.get_figwidth()  # in letters
        names = map(Labels.of_table(summary).parameter, lines)
        figure.set_figheight(figure.get_figheight() + _LEGEND_HEIGHT)
        figure.legend(
            handles.values(),
            handles,
            title="\n".join(wrapped(name, int(room)) for name in names),
            loc="outside upper center",
            ncols=max(1, int(room // (max(map(len, handles)) + 10))),
            handlelength=3,
            frameon=False,
        )
    return figure


def _scatters(
    summary: pd.DataFrame, axes: list[str], shown: list[str], given: Axes | None
) -> Figure:
    shown = [name for name in shown if name != "regime"] or shares_in(summary)[:3]
    cells = [(x, name) for name in shown for x in axes]
    figure, panels = _grid(len(cells), len(axes), given, size=(3.1, 2.6), sharey="row")
    for (x, name), ax in zip(cells, panels, strict=True):
        plot_scatter(summary, x, name, ax)
        if given is None:
            ax.label_outer()
    return figure
