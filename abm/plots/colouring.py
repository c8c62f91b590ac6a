"""Which of an agent's values a plot shows, and the colours that stand for it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba_array
from matplotlib.lines import Line2D

from abm.engine.model import PairModel
from abm.engine.population.tables import agent_columns, node_table
from abm.errors import InputError, suggest
from abm.models import OpinionModel, SilenceModel, SocialFeedbackModel
from abm.plots.axis_labels import Labels, short_label, wrapped
from abm.plots.palette import BLUE, GREY, MOST_IN_LEGEND, VERMILION, group_colour

_TWO_SIDES = LinearSegmentedColormap.from_list("two sides", [BLUE, "#C8C8C8", VERMILION])
_UNKNOWN = "black"
_ON_0_TO_1 = ("opinion", "p_express")


def agent_values(model: PairModel, name: str | None = None) -> pd.Series:
    """Return one value for each agent, under its name.

    By default it is what stands for her opinion: her group in the silence model, and in a user's
    model her first `State` or attribute.
    """
    if not isinstance(model, PairModel):
        raise InputError(f"this plot takes a model, not a {type(model).__name__}")
    if name is None:
        if isinstance(model, SocialFeedbackModel):
            return pd.Series(model.leaning, name="leaning")
        if isinstance(model, SilenceModel | OpinionModel):
            name = "group" if isinstance(model, SilenceModel) else "opinion"
        else:
            own = [each for each in agent_columns(model) if each not in ("committed", "group")]
            name = next(iter(own), "degree")
    if name in (model.state.dtype.names or ()) and model.state[name].ndim == 1:
        return pd.Series(model.state[name], name=name, copy=True)
    table = node_table(model, positions=False)
    if name not in table:
        raise InputError(f'the agents have no "{name}"; {suggest(name, map(str, table))}')
    if (values := table[name]).isna().all():
        raise InputError(f'"{name}" is empty for every agent, so there is nothing to show')
    if values.dtype == object and not all(map(pd.api.types.is_hashable, values)):
        raise InputError(f'"{name}" holds lists, and a plot needs one number or word for an agent')
    return values.reset_index(drop=True)


class Categories:
    """A colour for each of a few values."""

    def __init__(self, values: Sequence[Any], names: Sequence[str]) -> None:
        self._index, self.names = pd.Index(values, tupleize_cols=False), names

    def codes(self, values: Any) -> np.ndarray:
        """Return each value's position among the categories, or -1."""
        return self._index.get_indexer(values)

    def colours(self, values: Any) -> np.ndarray:
        palette = [*map(group_colour, range(1, len(self.names) + 1)), _UNKNOWN]
        return to_rgba_array(palette)[self.codes(values)]

    def explain(self, ax: Axes) -> list[Line2D]:
        names = self.names if len(self.names) <= MOST_IN_LEGEND else ()
        return [legend_dot(name, group_colour(number)) for number, name in enumerate(names, 1)]


class Gradient:
    """A range of colours for a range of numbers.

    If it `has_sides`, its two ends are opposite stances. If not, the colours run from less to more.
    """

    def __init__(self, low: float, high: float, label: str, has_sides: bool) -> None:
        self.low, self.high, self._label = low, high, label
        colours = (_TWO_SIDES if has_sides else colormaps["viridis"]).with_extremes(bad=_UNKNOWN)
        self._scale = ScalarMappable(Normalize(low, high), colours)

    def colours(self, values: Any) -> np.ndarray:
        return self._scale.to_rgba(np.asarray(values, float))

    def explain(self, ax: Axes) -> list[Line2D]:
        bar = ax.inset_axes((1.03, 0.2, 0.035, 0.6))
        ax.figure.colorbar(self._scale, bar, label=self._label).outline.set_visible(False)
        return []


Colouring = Categories | Gradient
"""`colours` gives a row of red, green, blue and alpha for each agent. `explain` draws a colour bar
if one is needed, and returns any entries for the legend."""


def colouring_for(model: PairModel, values: pd.Series) -> Colouring:
    """Choose colours that cover some values: one for each category, or a range for numbers.

    For a movie, the values include those of every frame.
    """
    labels, name = Labels.of_model(model), str(values.name)
    if name == "group" and model.groups:
        numbers = range(1, len(model.groups.labels) + 1)
        return Categories(model.groups.labels, [labels.group(number) for number in numbers])
    title, known = labels.measure(name), values.dropna()
    if not pd.api.types.is_numeric_dtype(values):
        found = sorted(known.unique(), key=str)
        return Categories(found, [short_label(value) for value in found])
    if name not in _ON_0_TO_1 and known.isin([0, 1]).all():
        found = [False, True] if pd.api.types.is_bool_dtype(values) else [0, 1]
        return Categories(found, [short_label(f"{title}: {value}") for value in found])
    finite = known[np.isfinite(known)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 1)
    if name in _ON_0_TO_1:
        return Gradient(min(low, 0), max(high, 1), wrapped(title), has_sides=name == "opinion")
    if low < 0:
        reach = max(-low, high)
        return Gradient(-reach, reach, wrapped(title), has_sides=True)
    if high == low:  # everyone has the same value, and a range of colours needs some width
        high = 2 * low or 1
    return Gradient(low, high, wrapped(title), has_sides=False)


def legend_dot(label: str, colour: Any = GREY, face: Any = None) -> Line2D:
    """Make a legend's entry for one kind of agent."""
    return Line2D([], [], ls="", marker="o", color=colour, mfc=face or colour, label=label)
