"""The charts that the page draws for a model, declared as plain data.

A model lists them in `panels`, as a class attribute or a property. That is a list of rows, each a
list of panels, or a single list that the page breaks into rows.

Where a panel takes an *agents' value*, it is the name of a `State`, of a parameter that agents may
differ in, of a property of the model that gives a number for each agent, or of a node attribute.
Axes and legends take their words from the model's `glossary`.

Examples
--------
>>> panels = [NetworkPanel("wealth"), SeriesPanel("richest"), ScatterPanel("trades", "wealth")]
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal


@dataclass(frozen=True, kw_only=True)
class Panel:
    """What all panels have.

    Parameters
    ----------
    title
        The heading. By default it names what the panel shows.
    width
        Its width, relative to the other panels in its row.
    """

    kind: ClassVar[str]
    """The name of the JavaScript function that draws it."""
    title: str | None = None
    width: float = 1


@dataclass(frozen=True)
class NetworkPanel(Panel):
    """The agents on their network. If ties move, the picture follows them.

    Parameters
    ----------
    colour
        The agents' value that colours them, or "group".
    speaking
        An agents' value from 0 to 1. The lower it is, the paler and smaller she is drawn.

    Examples
    --------
    >>> panel = NetworkPanel("group", speaking="p_express", title="Who speaks")
    """

    kind = "network"
    colour: str
    _: KW_ONLY
    speaking: str | None = None


@dataclass(frozen=True)
class SeriesPanel(Panel):
    """Measures over time.

    Parameters
    ----------
    measures
        A measure's name, or a list of names. To compare versions of one quantity, give a mapping
        from each line's label to its measure. The axis then has the words of the first.
    by_group
        Whether to draw a line for each group. "q" then stands for the measures q1, q2 and so on.

    Examples
    --------
    >>> panel = SeriesPanel({"Private": "opinion_mean", "Voiced": "voiced_mean"})
    """

    kind = "series"
    measures: str | Sequence[str] | Mapping[str, str]
    _: KW_ONLY
    by_group: bool = False


@dataclass(frozen=True)
class HistogramPanel(Panel):
    """How an agents' value is distributed.

    Parameters
    ----------
    value
        The agents' value.
    over_time
        Whether to show the histogram of every round so far, as a heat map.
    speaking
        An agents' value from 0 to 1. A second histogram, weighted by it and by how often each
        agent has a turn, shows what is voiced.
    bandwidth
        If it is given, the peaks that `find_clusters` finds with this bandwidth are marked.

    Examples
    --------
    >>> panel = HistogramPanel("opinion", over_time=True)
    """

    kind = "histogram"
    value: str
    _: KW_ONLY
    over_time: bool = False
    speaking: str | None = None
    bandwidth: float | None = None


@dataclass(frozen=True)
class ScatterPanel(Panel):
    """A dot for each agent, placed by two agents' values.

    Parameters
    ----------
    x, y
        The agents' values across and up.
    colour
        The agents' value that colours the dots, or "group". By default it is `x`.
    speaking
        An agents' value from 0 to 1. The lower it is, the paler and smaller she is drawn.
    log_y
        Whether the vertical axis is logarithmic.

    Examples
    --------
    >>> panel = ScatterPanel("opinion", "uncertainty", log_y=True)
    """

    kind = "scatter"
    x: str
    y: str
    _: KW_ONLY
    colour: str | None = None
    speaking: str | None = None
    log_y: bool = False


# The rest serve the built-in models, and are not part of the public interface.


@dataclass(frozen=True)
class PaperPanel(Panel):
    """A chart from one of the two papers. "influence" is for mistrust, and the rest for silence."""

    kind = "paper"
    chart: Literal["voice", "phase", "regimes", "bifurcation", "influence"]
    parameter: str | None = None
    """The parameter along the bifurcation diagram's axis."""


@dataclass(frozen=True)
class PanelChoice(Panel):
    """One of several panels, which the viewer picks from a list. It starts on the first."""

    kind = "choice"
    label: str
    options: Mapping[str, Panel]


@dataclass(frozen=True)
class AnyMeasurePanel(Panel):
    """Any one measure over time, which the viewer picks from a list. It starts on `first`."""

    kind = "any_measure"
    first: str | None = None


Rows = list[list[Panel]]
