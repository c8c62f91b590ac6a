"""What the browser needs to draw a model's panels: once for the run, and then for each frame."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from abm.app.agent_values import AgentValues
from abm.app.cards import GROUP, Card, card_for, declared_rows, faulty_card
from abm.app.drawing import NetworkDrawing
from abm.app.run_recording import Density
from abm.engine.display.panels import HistogramPanel, NetworkPanel, Panel, PaperPanel
from abm.engine.model import PairModel
from abm.errors import InputError
from abm.models.clusters import clusters
from abm.models.committed import CommittableModel

_MOST_MEASURES_SAID = 5


class View:
    """Follows the panels that a model declares, which may change as it runs.

    Parameters
    ----------
    model
        The model.
    choices
        What the viewer has picked in the panels' lists, by each list's label. It is read anew for
        each frame.
    """

    def __init__(self, model: PairModel, choices: Mapping[str, str]) -> None:
        self._model, self._choices, self._values = model, choices, AgentValues(model)
        self._cards: list[list[Card]] = []
        self._cards_made_from: Any = None
        self._sent_specs: Any = None
        self._update_cards(model.measures())
        colours = (panel.colour for panel in self.panels if isinstance(panel, NetworkPanel))
        colour = next(colours, GROUP)
        order = None if colour == GROUP else (colour, self._values.read(colour))
        self.drawing = NetworkDrawing(model, order)

    @property
    def panels(self) -> list[Panel]:
        """The panels that are on show."""
        return [card.panel for row in self._cards for card in row if card.panel]

    @property
    def paper_charts(self) -> dict[str, str | None]:
        """The papers' charts that are on show, each with the parameter along its axis."""
        return {p.chart: p.parameter for p in self.panels if isinstance(p, PaperPanel)}

    def groups(self) -> dict[str, Any] | None:
        """Each agent's group, each group's label, and what to call it."""
        if (groups := self._model.groups) is None:
            return None
        return {
            "codes": groups.codes.astype(np.uint16),
            "labels": [str(label) for label in groups.labels],
            "names": groups.names,
        }

    def forget_values(self) -> None:
        """Call this when the model may have changed."""
        self._values.forget()

    def card_news(self, measures: Mapping[str, Any], everything: bool) -> dict[str, Any]:
        """The `cards`, row by row, if the browser does not have them as they now are."""
        self._update_cards(measures)
        specs = [[card.spec for card in row] for row in self._cards]
        is_news, self._sent_specs = everything or specs != self._sent_specs, specs
        return {"cards": specs} if is_news else {}

    def frame(self, measures: Mapping[str, Any]) -> dict[str, Any]:
        """The agents as they are now. `charts` has an entry for each card, in order."""
        frame: dict[str, Any] = {"values": {}, "speaking": {}, "sentence": self._sentence(measures)}
        cards = (card for row in self._cards for card in row)
        frame["charts"] = [self._add_to(frame, card) for card in cards]
        if self._has_committed_agents():
            frame["committed"] = (self._values.read("committed") != 0).astype(np.uint8)
        return frame

    def densities(self) -> dict[str, Density]:
        """The present column of each heat map. A height is the fourth root of a bin's share."""
        values = self._values
        names = (p.value for p in self.panels if isinstance(p, HistogramPanel) and p.over_time)
        return {
            name: Density(
                (255 * values.histogram(name) ** 0.25).astype(np.uint8), values.scaled(name)["span"]
            )
            for name in names
        }

    def _update_cards(self, measures: Mapping[str, Any]) -> None:
        rows = declared_rows(self._model)
        names = [name for name, value in measures.items() if not isinstance(value, str)]
        if (made_from := (rows, names, dict(self._choices))) != self._cards_made_from:
            self._cards = [[self._card(panel, names) for panel in row] for row in rows]
            self._cards_made_from = made_from

    def _card(self, panel: Panel, measures: list[str]) -> Card:
        card = card_for(panel, self._model, measures, self._choices)
        try:
            self._add_to({"values": {}, "speaking": {}}, card)
        except InputError as error:
            return faulty_card(panel, str(error))
        return card

    def _add_to(self, frame: dict[str, Any], card: Card) -> dict[str, Any] | None:
        """Add the agents' values that a card draws, and return any data that only it needs."""
        panel, spec, values = card.panel, card.spec, self._values
        if isinstance(panel, HistogramPanel):
            return self._histogram(panel)
        if isinstance(panel, PaperPanel) and panel.chart == "voice":
            return {"people": self._group_shares()}
        for role in ("colour", "x", "y"):
            if (name := spec.get(role)) and (role, name) != ("colour", GROUP):
                log = role == "y" and spec["log_y"]
                frame["values"][f"log {name}" if log else name] = values.scaled(name, log)
        if (name := spec.get("speaking")) and name not in frame["speaking"]:
            frame["speaking"][name] = _as_bytes(values.read(name))
        return None

    def _histogram(self, panel: HistogramPanel) -> dict[str, Any]:
        values, name = self._values, panel.value
        chart = {"span": values.scaled(name)["span"]}
        if not panel.over_time:
            chart["shares"] = values.histogram(name)
            if panel.speaking:
                chart["voiced"] = values.histogram(name, panel.speaking)
            if panel.bandwidth is not None:
                chart["clusters"] = clusters(values.counted(values.read(name)), panel.bandwidth)
        return chart

    def _has_committed_agents(self) -> bool:
        model = self._model
        if isinstance(model, CommittableModel):  # its agents may have a property for it
            return bool(np.any(model.per_agent("committed")))
        has_state = "committed" in (model.state.dtype.names or ())
        return has_state and bool(model.state["committed"].any())

    def _group_shares(self) -> np.ndarray:
        """Each group's share of the counted agents, which changes as agents are committed."""
        groups = self._model.groups
        assert groups
        counted = self._values.counted(groups.codes)
        if counted is groups.codes:
            return groups.sizes / len(counted)
        return np.bincount(counted, minlength=len(groups.labels)) / len(counted)

    def _sentence(self, measures: Mapping[str, Any]) -> str:
        """The model's own `live_sentence`, or else its first few measures."""
        if hasattr(self._model, "live_sentence"):
            with contextlib.suppress(KeyError):  # a subclass may have replaced the measures
                return str(self._model.live_sentence(measures))
        first = list(measures.items())[:_MOST_MEASURES_SAID]
        return ", ".join(f"{name} = {readable(value)}" for name, value in first)


def _as_bytes(shares: np.ndarray) -> np.ndarray:
    """Values from 0 to 1 as 0 to 255. They are scaled in place, since there may be very many."""
    scaled = shares.astype(np.float32).clip(0, 1)
    scaled *= 255
    scaled += 0.5
    return scaled.astype(np.uint8)


def readable(value: Any) -> str:
    """A computed value as text: three significant digits, but every digit before the point."""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"
