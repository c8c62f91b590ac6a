"""Labels, backgrounds and legends for plots whose data fill the axes."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.transforms import ScaledTranslation

AXIS_LABELS = {
    "gamma": r"Cohesion of group 1, $\gamma$",
    "delta": r"Cohesion of group 2, $\delta$",
    "cost": "Cost of speaking, $c$",
    "cost1": "Group 1's cost of speaking, $c_1$",
    "cost2": "Group 2's cost of speaking, $c_2$",
    "beta": r"Sharpness of choice, $\beta$",
    "n1": "Size of group 1, $N_1$",
    "q11": "Weight within groups, $q_{11} = q_{22}$",
}


def tint(colour: str, strength: float) -> tuple[float, float, float]:
    """Mix a colour with white. Unlike transparency, this leaves no seams in a PDF.

    The strength is 0 for white, and 1 for the colour itself.
    """
    red, green, blue = (1 - strength * (1 - channel) for channel in to_rgb(colour))
    return red, green, blue


def legend_below(ax: Axes, extra: Sequence[Artist] = (), columns: int = 3) -> None:
    """List each label once under the axes. Call it again after drawing more.

    Parameters
    ----------
    ax
        The axes whose labelled lines and points are listed.
    extra
        Further entries, such as a `Patch` with a label.
    columns
        The number of columns in the legend.

    Examples
    --------
    >>> figure, ax = abm.plots.new_figure()
    >>> lines = ax.plot([0, 1], label="Simulation")
    >>> legend_below(ax)
    """
    artists = [*ax.get_legend_handles_labels()[0], *extra]
    handles = {artist.get_label(): artist for artist in artists}
    under_the_label = ax.transAxes + ScaledTranslation(0, -0.45, ax.figure.dpi_scale_trans)
    ax.legend(
        handles=list(handles.values()),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=under_the_label,
        ncols=columns,
        frameon=False,
        fontsize="small",
        columnspacing=1.2,
    )


def legend_above(ax: Axes, extra: Sequence[Artist] = (), title: str | None = None) -> None:
    """List the labels in the top margin, where they can hide no data."""
    handles = [*ax.get_legend_handles_labels()[0], *extra]
    longest = max(len(str(handle.get_label())) for handle in handles)
    room = 17 * ax.bbox.width / ax.figure.dpi  # in letters, of which 17 fit in an inch
    heading = "\n".join(filter(None, [ax.get_title(), title]))
    ax.set_title("")  # which the legend would cover, so it becomes the legend's heading
    ax.legend(
        handles=handles,
        title=heading or None,
        title_fontsize="small",
        alignment="left",
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=max(1, int(room // (longest + 5))),
        frameon=False,
        fontsize="small",
        borderaxespad=0,
        handlelength=1.5,
        columnspacing=1.2,
    )
