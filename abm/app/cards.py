"""Turns the panels that a model declares into the cards that the browser draws."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from abm.app.agent_values import own_member
from abm.app.error_messages import error_message, line_of_member, users_line
from abm.engine.assembly import engine_of
from abm.engine.display.panels import (
    AnyMeasurePanel,
    HistogramPanel,
    NetworkPanel,
    Panel,
    PanelChoice,
    Rows,
    SeriesPanel,
)
from abm.engine.model import PairModel
from abm.errors import InputError, suggest
from abm.plots.axis_labels import Labels

GROUP = "group"
"""As a colour, this stands for the agents' groups and not for a number."""
_MOST_IN_A_ROW = 3


class Card(NamedTuple):
    """A place on the board: the panel that it shows, and what the browser is told about it."""

    panel: Panel | None
    """None if the declaration is at fault. The card then says why."""
    spec: dict[str, Any]


def declared_rows(model: PairModel, values: Sequence[str]) -> Rows:
    """The model's `panels` as rows, and one on who is active if agents differ in that."""
    rows = _own_rows(model, values)
    activity = model.per_agent("activity") if engine_of(model).options.has("activity") else 1.0
    if isinstance(activity, np.ndarray) and np.ptp(activity):
        rows[-1].append(NetworkPanel("activity", title="Who is active"))
    return rows


def _own_rows(model: PairModel, values: Sequence[str]) -> Rows:
    """A model that declares no panels gets the usual three, with a choice of the agents' values."""
    panels = own_member(model, "panels")
    if panels is None:
        if not values:
            return [[AnyMeasurePanel()]]
        network = PanelChoice("Colour by", {name: NetworkPanel(name) for name in values})
        histogram = PanelChoice("State", {name: HistogramPanel(name) for name in values})
        return [[network, AnyMeasurePanel(width=2)], [histogram]]
    if _is_row(panels):
        length = math.ceil(len(panels) / math.ceil(len(panels) / _MOST_IN_A_ROW))
        return [list(panels[start : start + length]) for start in range(0, len(panels), length)]
    if isinstance(panels, list | tuple) and panels and all(map(_is_row, panels)):
        return [list(row) for row in panels]
    raise InputError(
        f"{type(model).__name__}.panels must be a list of panels, or a list of rows of them, "
        'such as [abm.NetworkPanel("opinion"), abm.SeriesPanel("opinion_sd")]'
    )


def card_for(
    panel: Panel, model: PairModel, measures: Collection[str], choices: Mapping[str, str]
) -> Card:
    """Resolve a declared panel, given the numeric measures and what the viewer has picked."""
    if isinstance(panel, AnyMeasurePanel):
        panel = _choice_of_measures(panel, measures)
    extras: dict[str, Any] = {}
    if isinstance(panel, PanelChoice):
        if not panel.options:
            raise InputError("this model has no measures")
        names = list(panel.options)
        name = choices[panel.label] if choices.get(panel.label) in names else names[0]
        if len(names) > 1:
            extras["choice"] = {"label": panel.label, "values": names, "value": name}
        option = panel.options[name]
        panel = replace(option, title=panel.title or option.title, width=panel.width)
    spec, labels = asdict(panel) | {"kind": panel.kind} | extras, Labels.of_model(model)
    values = filter(None, map(spec.get, ("colour", "value", "x", "y")))
    spec["words"] = {name: labels.measure(name) for name in values}
    if isinstance(panel, SeriesPanel):
        spec |= _series(panel, model, measures, labels)
    if spec.get("colour") == GROUP:
        _group_count(model)
    # The browser needs only to know of clusters. A slider for the bandwidth then keeps the card.
    if "bandwidth" in spec:
        spec["bandwidth"] = spec["bandwidth"] is not None
    return Card(panel, spec)


def faulty_card(panel: Panel, model: PairModel, error: Exception) -> Card:
    """A card that says why its panel cannot be drawn, and where in the user's code to look."""
    text = error_message(error)
    if not users_line(error) and (place := line_of_member(type(model), "panels")):
        text = f"{place}: {text}"
    kind = "Measures over time" if isinstance(panel, AnyMeasurePanel) else type(panel).__name__
    title = panel.title or kind
    return Card(None, {"kind": "problem", "title": title, "width": panel.width, "problem": text})


def _is_row(panels: Any) -> bool:
    is_list = isinstance(panels, list | tuple) and len(panels) > 0
    return is_list and all(isinstance(panel, Panel) for panel in panels)


def _choice_of_measures(panel: AnyMeasurePanel, measures: Collection[str]) -> PanelChoice:
    names = sorted(measures, key=lambda name: name != panel.first)
    options = {name: SeriesPanel(name) for name in names}
    title = panel.title or "Measures over time"
    return PanelChoice("Measure", options, title=title, width=panel.width)


def _series(
    panel: SeriesPanel, model: PairModel, measures: Collection[str], labels: Labels
) -> dict[str, Any]:
    """Each line's label and measure, and the axis. By group, the browser labels the lines."""
    given = [panel.measures] if isinstance(panel.measures, str) else panel.measures
    if isinstance(given, Mapping):
        lines = list(given.items())
    else:
        lines = [(labels.measure(name), name) for name in given]
    if not lines or (panel.by_group and len(lines) > 1):
        raise InputError("a series needs at least one measure, and by group exactly one")
    needed = names = [name for _, name in lines]
    if panel.by_group:
        needed = [f"{names[0]}{number + 1}" for number in range(_group_count(model))]
    for name in needed:
        if name not in measures:
            raise InputError(f'the model has no measure "{name}"; {suggest(name, measures)}')
    is_one_quantity = len(lines) == 1 or isinstance(given, Mapping)
    return {
        "measures": lines,
        "label": labels.measure(names[0]) if is_one_quantity else "Measures",
        "share": all(labels.kind(name) == "share" for name in names),
    }


def _group_count(model: PairModel) -> int:
    if model.groups is None:
        raise InputError("the agents are in no groups")
    return len(model.groups.labels)
