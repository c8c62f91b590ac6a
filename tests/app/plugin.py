"""A user's own network and model, as `--plugin` loads them."""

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
