"""What the browser needs to draw a model's panels: once for the run, and then for each frame."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from abm.app.agent_attributes import readable
from abm.app.agent_values import AgentValues, own_member
from abm.app.cards import GROUP, Card, card_for, declared_rows, faulty_card
from abm.app.drawing import NetworkDrawing
from abm.app.error_messages import error_message, users_line
from abm.app.run_recording import Density
from abm.engine.assembly import engine_of
from abm.engine.display.panels import HistogramPanel, NetworkPanel, Panel, PaperPanel
from abm.engine.model import PairModel
from abm.models.clusters import clusters
from abm.models.committed import CommittableModel

_MOST_MEASURES_SAID = 5


class View:
    """Follows the panels that a model declares, which may change as it runs.

    `choices` has what the viewer has picked in the panels' lists, and is read anew for each frame.
    A fault in a panel is shown in its place, and leaves the others alone.
    """

    def __init__(self, model: PairModel, choices: Mapping[str, str]) -> None:
        self._model, self._choices, self._values = model, choices, AgentValues(model)
        numbers = engine_of(model).numbers
        states = [n for n in numbers.state_names if n != "group_code" and n not in numbers.sizes]
        self._drawable = list(dict.fromkeys([*states, *self._values.attributes.drawable()]))
        self._cards: list[list[Card]] = []
        self._cards_made_from: Any = None
        self._sent_specs: Any = None
        self._update_cards(engine_of(model).history.measures())
        self._agents()  # which finds the panels that are at fault
        colours = (panel.colour for panel in self.panels if isinstance(panel, NetworkPanel))
        colour = next(colours, GROUP)
        has_order = colour != GROUP and self._values.is_number(colour)
        order = (colour, self._values.read(colour)) if has_order else None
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

    def news(self, measures: Mapping[str, Any], everything: bool) -> dict[str, Any]:
        """The `frame` and, if the browser does not have them as they now are, the `cards`."""
        self._update_cards(measures)
        frame = self._agents() | self._sentence(measures)
        if self._has_committed_agents():
            frame["committed"] = (self._values.read("committed") != 0).astype(np.uint8)
        specs = [[card.spec for card in row] for row in self._cards]
        is_news, self._sent_specs = everything or specs != self._sent_specs, specs
        return {"frame": frame, "cards": specs} if is_news else {"frame": frame}

    def densities(self) -> dict[str, Density]:
        """The present column of each heat map. A height is the fourth root of a bin's share."""
        values, found = self._values, {}

        def add(card: Card) -> None:
            if isinstance(card.panel, HistogramPanel) and card.panel.over_time:
                name = card.panel.value
                heights = (255 * values.histogram(name) ** 0.25).astype(np.uint8)
                found[name] = Density(heights, values.scaled(name)["span"])

        self._for_each_card(add)
        return found

    def _agents(self) -> dict[str, Any]:
        """The agents as they are now. `charts` has an entry for each card, in order."""
        frame: dict[str, Any] = {"values": {}, "speaking": {}}
        return frame | {"charts": self._for_each_card(partial(self._add_to, frame))}

    def _for_each_card(self, work: Callable[[Card], object]) -> list[object]:
        """Call `work` for each card. One for which it fails shows the error from then on."""
        results: list[object] = []
        for row in self._cards:
            for place, card in enumerate(row):
                results.append(None)
                if card.panel:
                    try:
                        results[-1] = work(card)
                    except Exception as error:
                        row[place] = faulty_card(card.panel, self._model, error)
        return results

    def _update_cards(self, measures: Mapping[str, Any]) -> None:
        try:
            rows = declared_rows(self._model, self._drawable)
        except Exception as error:
            self._cards = [[faulty_card(Panel(title="Panels"), self._model, error)]]
            self._cards_made_from = None
            return
        names = [name for name, value in measures.items() if not isinstance(value, str)]
        if (made_from := (rows, names, dict(self._choices))) != self._cards_made_from:
            self._cards = [[self._card(panel, names) for panel in row] for row in rows]
            self._cards_made_from = made_from

    def _card(self, panel: Panel, measures: list[str]) -> Card:
        try:
            return card_for(panel, self._model, measures, self._choices)
        except Exception as error:
            return faulty_card(panel, self._model, error)

    def _add_to(self, frame: dict[str, Any], card: Card) -> dict[str, Any] | None:
        """Add the agents' values that a card draws, and return any data that only it needs."""
        panel, spec, values = card.panel, card.spec, self._values
        if isinstance(panel, HistogramPanel):
            return self._histogram(panel)
        if isinstance(panel, PaperPanel) and panel.chart == "voice":
            return {"people": self._group_shares()}
        if (name := spec.get("colour")) and name != GROUP:
            frame["values"][name] = values.coloured(name)
        for role in ("x", "y"):
            if name := spec.get(role):
                log = role == "y" and spec["log_y"]
                frame["values"][f"log {name}" if log else name] = values.scaled(name, log)
        if (name := spec.get("speaking")) and name not in frame["speaking"]:
            frame["speaking"][name] = _as_bytes(values.read(name))
        return None

    def _histogram(self, panel: HistogramPanel) -> dict[str, Any]:
        values, name = self._values, panel.value
        if not (panel.over_time or values.is_number(name)):
            return {key: part for key, part in values.coloured(name).items() if key != "levels"}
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

    def _sentence(self, measures: Mapping[str, Any]) -> dict[str, str]:
        """The model's own `sentence`, or else its first few measures and any `fault` in that."""
        fault = ""
        try:
            if live_sentence := own_member(self._model, "live_sentence"):
                return {"sentence": str(live_sentence(measures))}
        except Exception as error:
            # A built-in sentence may only lack the measures that a subclass has replaced.
            if users_line(error) or not isinstance(error, KeyError):
                fault = error_message(error)
        first = list(measures.items())[:_MOST_MEASURES_SAID]
        sentence = ", ".join(f"{name} = {readable(value)}" for name, value in first)
        return {"sentence": sentence, "fault": fault}


def _as_bytes(shares: np.ndarray) -> np.ndarray:
    """Values from 0 to 1 as 0 to 255. They are scaled in place, since there may be very many."""
    scaled = shares.astype(np.float32).clip(0, 1)
    scaled *= 255
    scaled += 0.5
    return scaled.astype(np.uint8)
