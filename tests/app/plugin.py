"""A user's own networks, agents and models, as `--plugin` loads them."""

import os
from enum import Enum
from pathlib import Path
from typing import Annotated

import networkx as nx

import abm


@abm.register_network
def wheel(spokes: int = 30, source: str = "") -> nx.Graph:
    """A hub and a rim. The page must never offer `source`, since text could name a file."""
    return nx.wheel_graph(spokes + 1)


@abm.register_network
def parliament(seats: int = 24) -> nx.Graph:
    """A ring whose sides are in `party`, which is not the usual name."""
    graph = nx.cycle_graph(seats)
    nx.set_node_attributes(graph, {k: ("left", "right")[2 * k // seats] for k in graph}, "party")
    return graph


class Trader(abm.PairAgent):
    wealth = abm.State()
    trades = abm.State()


def give(me, other, p, noise):
    gift = p.generosity * me.wealth
    me.wealth -= gift
    other.wealth += gift
    me.trades += 1


@abm.register_model
class GiftModel(abm.PairModel):
    """Agents give away a share of what they have."""

    agent_class = Trader
    rule = abm.Rule(give)
    generosity: Annotated[float, abm.Param("Share given in a meeting.", 0, 1, live=True)] = 0.1

    def setup(self):
        self.state["wealth"] = 1

    def measure(self, states):
        return {"richest": states["wealth"].max(axis=1), "total": states["wealth"].sum(axis=1)}


@abm.register_model
class MarketModel(GiftModel):
    """The same, with panels and a sentence of its own."""

    panels = (
        abm.NetworkPanel("wealth", title="Who has what"),
        abm.SeriesPanel(["richest", "total"]),
        abm.HistogramPanel("wealth"),
        abm.ScatterPanel("trades", "wealth"),
        abm.HistogramPanel("wealth", over_time=True),
        abm.SeriesPanel("poorest"),  # a mistake, since there is no such measure
    )

    def live_sentence(self, now):
        return f"The richest has {now['richest']:.2f}."


class Timid(abm.QLearner):
    """She never speaks while her Q is below 0."""

    def speaks(self, noise):
        return self.q >= 0 and super().speaks(noise)


class Diarist(Trader):
    """She cannot be compiled, since she writes to a file."""

    def interact(self, other):
        Path(os.devnull).write_text(str(self.wealth))


@abm.register_model
class DiaryModel(abm.PairModel):
    agent_class = Diarist
    n = 10


@abm.register_model
class TypoModel(GiftModel):
    """Each of its typos is marked with the place where the page must show it."""

    panels = (abm.NetworkPanel("wealth"), abm.HistogramPanel("doubled"))

    @property
    def doubled(self):
        return 2 * self.stat["wealth"]  # in a card

    def live_sentence(self, now):
        return f"The richest has {now['richst']}."  # in the sentence

    def step(self):
        if self.round == 2:
            self.generosity = self.generosty  # in the message
        super().step()


@abm.register_model
class LostPanelsModel(GiftModel):
    @property
    def panels(self):
        return [abm.NetworkPanel(self.colour)]  # in place of the panels


@abm.register_model
class UnbuiltModel(GiftModel):
    def setup(self):
        self.state["wealth"] = self.fortune  # on choosing it


class Mood(Enum):
    CALM = 0
    CROSS = 1
    BORED = 2


class Villager(abm.PairAgent):
    def __init__(self, model):
        super().__init__(model)
        self.mood = Mood.CALM if self.index else Mood.CROSS
        self.culture = self.rng.integers(2, size=2)

    def step(self):
        for other in self.neighbours:
            if other.mood is Mood.CROSS:
                self.mood, self.culture = Mood.CROSS, other.culture.copy()


class Village(abm.PairModel):
    """It is not registered, and its agents have no State."""

    agent_class = Villager

    def measure(self, states):
        return {"cross": sum(agent.mood is Mood.CROSS for agent in self.agents)}
