"""A history of bounded size, which always spans the whole run."""

from typing import Any, NamedTuple

import numpy as np

from abm.app.agent_values import BINS

MAX_ROWS = 2000


class Density(NamedTuple):
    """One column of a heat map: a histogram as bytes, and the values at its two ends."""

    heights: np.ndarray
    span: tuple[float, float]


NO_DENSITY = Density(np.zeros(BINS, np.uint8), (0, 1))


class Row(NamedTuple):
    """What is kept of one round."""

    round: int
    measures: dict[str, Any]
    live: dict[str, Any]
    """The values of the parameters that can change during the run."""
    densities: dict[str, Density]


class Recording:
    """A row every `stride` rounds. When it is full, it drops every other row and doubles that."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.stride = 1
        self._sent = 0
        self._sent_names: list[str] = []

    @property
    def next_round(self) -> int:
        """The round of the next row that it lacks."""
        return len(self.rows) * self.stride

    def rounds_to_next(self, round_: int) -> int:
        return self.stride - round_ % self.stride

    def is_due(self, round_: int) -> bool:
        return round_ % self.stride == 0

    def add(self, row: Row) -> None:
        """Keep a row that is due, in place of any for the same round."""
        index = row.round // self.stride
        self.rows[index:] = [row]
        self._sent = min(self._sent, index)
        if len(self.rows) > MAX_ROWS:
            self.rows, self.stride, self._sent = self.rows[::2], 2 * self.stride, 0

    def news(self, everything: bool = False) -> dict[str, Any]:
        """The rows that the browser lacks. They replace its own from `start` on."""
        last = self.rows[-1]
        # A measure may begin during a run, as `tie_gap` does. Its column then needs every row.
        names = [*last.measures, *last.densities]
        start = 0 if everything or names != self._sent_names else self._sent
        self._sent, self._sent_names, rows = len(self.rows), names, self.rows[start:]
        numeric = [name for name, value in last.measures.items() if not isinstance(value, str)]
        return {
            "start": start,
            "stride": self.stride,
            "length": len(self.rows),
            "columns": {name: [row.measures.get(name) for row in rows] for name in numeric},
            "densities": {name: _packed(rows, name) for name in last.densities},
        }


def _packed(rows: list[Row], name: str) -> dict[str, np.ndarray]:
    densities = [row.densities.get(name, NO_DENSITY) for row in rows]
    return {
        "heights": np.array([density.heights for density in densities], np.uint8),
        "spans": np.array([density.span for density in densities], float),
    }
