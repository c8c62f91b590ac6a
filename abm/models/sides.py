"""What the page shows of the models in which each agent is on one of two sides."""

from collections.abc import Mapping
from typing import Any

from abm.engine.display.glossary import Quantity
from abm.engine.display.panels import Panel, SeriesPanel
from abm.engine.model import PairModel

CROSSING_TIES = Quantity("tie_gap", "Share of ties across the divide", kind="share")
"""The distance between two agents is 0 or 1, so its mean across the ties is a share."""


def crossing_ties_panels(model: PairModel) -> list[Panel]:
    """The share of ties across the sides over time, if ties move, and otherwise no panel."""
    return [SeriesPanel("tie_gap", title="Ties across the divide")] if model.ties_move else []


def percent(share: float) -> str:
    """A share in words. It is rounded to 0% or 100% only if it is exactly that."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def crossing_ties_sentence(now: Mapping[str, Any]) -> str:
    """A sentence to append on the share of ties across the sides, if that is being measured."""
    gap = now.get("tie_gap", float("nan"))
    return f" Of the ties, {percent(gap)} cross the divide." if gap >= 0 else ""


def sides_sentence(now: Mapping[str, Any], one: str, other: str) -> str:
    """Say how many are on each side. The measure `share` counts those who do `one`."""
    share = now["share"]
    if share in (0, 1):
        return f"All the agents {one if share else other}."
    sides = f"Of the agents, {percent(share)} {one} and the rest {other}."
    return sides + crossing_ties_sentence(now)
