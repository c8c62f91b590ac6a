"""A history of bounded size, which always spans the whole run."""

from typing import Any, NamedTuple

import numpy as np

MAX_ROWS = 2000


class Row(NamedTuple):
    round: int
    measures: dict[str, Any]
    live: dict[str, Any]
    """The values of the parameters that can change during the run."""
    density: np.ndarray | None


class Recording:
    """A row every `stride` rounds. When it is full, it drops every other row and doubles that."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.stride = 1
        self._sent = 0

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
        start, self._sent = 0 if everything else self._sent, len(self.rows)
        rows = self.rows[start:]
        numeric = [name for name, v in self.rows[0].measures.items() if not isinstance(v, str)]
        densities = [row.density for row in rows if row.density is not None]
        return {
            "start": start,
            "stride": self.stride,
            "length": len(self.rows),
            "columns": {name: [row.measures[name] for row in rows] for name in numeric},
            "density": np.array(densities, np.uint8),
        }
