"""GEXF's attributes that change over time, of which a network keeps those of one moment."""

import math
from collections import defaultdict
from typing import NamedTuple

import pandas as pd

from abm.files.networks.records import Attributes

TIME_KEYS = frozenset(["start", "startopen", "end", "endopen", "timestamp"])


class Period(NamedTuple):
    """When a value holds. Periods sort by their start, and then by their end."""

    start: float
    end: float
    start_text: str


def read_period(tag: Attributes) -> Period:
    """Return the period that the attributes of an `attvalue` tag give."""
    start = tag.get("timestamp") or tag.get("start") or tag.get("startopen", "")
    end = tag.get("timestamp") or tag.get("end") or tag.get("endopen", "")
    last = _as_number(end) if end else math.inf
    last = math.nextafter(last, -math.inf) if "endopen" in tag else last
    return Period(_as_number(start) if start else -math.inf, last, start)


def _as_number(time: str) -> float:
    try:
        return float(time)
    except ValueError:
        return pd.Timestamp(time).timestamp()


class TimedValue(NamedTuple):
    period: Period
    value: str
    node: Attributes


class NodeHistories:
    """Collects each node's latest values, and then keeps those that belong to the last wave."""

    def __init__(self) -> None:
        self._latest: dict[str, dict[int, TimedValue]] = defaultdict(dict)  # by attribute and node
        self._changing: set[str] = set()

    def add(self, node: Attributes, name: str, period: Period, value: str) -> None:
        earlier = self._latest[name].get(id(node))
        if earlier and earlier.value != value:
            self._changing.add(name)
        if not earlier or period >= earlier.period:
            self._latest[name][id(node)] = TimedValue(period, value, node)

    def keep_last_wave(self) -> list[str]:
        """Set each attribute as it was when its last value began, and describe those moments.

        If it changes for nobody, its periods only say when each node was there, so all keep theirs.
        """
        moments = []
        for name, latest in self._latest.items():
            last = max(timed.period for timed in latest.values())
            for period, value, node in latest.values():
                if value and (period.end >= last.start or name not in self._changing):
                    node[name] = value
            if name in self._changing:
                moments.append(f"{name} at time {last.start_text}")
        self._latest.clear()
        return moments
