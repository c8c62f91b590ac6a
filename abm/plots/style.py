"""The look that every figure shares."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from abm.plots.palette import PALETTE


class _PaperFigure(Figure):
    """A figure that journals accept as a PDF, and that a notebook shows without pyplot."""

    def savefig(self, *args: Any, **options: Any) -> None:
        # Many publishers refuse matplotlib's default, Type 3 fonts. Type 42 is TrueType.
        with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=110)
        return picture.getvalue()


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] | None = None, **options: Any
) -> tuple[Figure, Any]:
    """Make a figure and its axes. It does not use pyplot, so it is safe in threads and servers.

    Parameters
    ----------
    rows, columns
        The grid of panels.
    size
        The width and the height in inches. By default each panel gets 5.2 by 3.9.
    **options
        Further options of `Figure.subplots`, such as `sharey`.

    Examples
    --------
    >>> figure, (left, right) = new_figure(1, 2, size=(7, 3))
    """
    size = size or (5.2 * columns, 3.9 * rows)
    figure = _PaperFigure(figsize=size, dpi=150, layout="constrained")
    axes = figure.subplots(rows, columns, **options)
    for ax in figure.axes:
        ax.set_prop_cycle(color=PALETTE)
        ax.ticklabel_format(useOffset=False)
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def axes_or_new(ax: Axes | None) -> Axes:
    """Return the axes that a plot should draw on."""
    return new_figure()[1] if ax is None else ax


def fill_cells(
    ax: Axes, x: ArrayLike, y: ArrayLike, codes: ArrayLike, colours: Sequence[ColorType]
) -> None:
    """Give each cell of a grid the colour that has its number."""
    scale = ListedColormap(colours)
    ax.pcolormesh(x, y, codes, cmap=scale, vmin=-0.5, vmax=len(colours) - 0.5, rasterized=True)
