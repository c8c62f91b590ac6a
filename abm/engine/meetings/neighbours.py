"""An agent's neighbours, as Python code sees them."""

from collections.abc import Sequence
from typing import Any

from abm.networks import ties


class Neighbours(Sequence[Any]):
    """A sequence of an agent's neighbours, or of pairs of a neighbour and their tie's weight.

    Its length is fixed when it is made, and each entry is read when it is asked for. Compiled code
    does the same, so both see the same neighbours if a tie moves during a loop.
    """

    def __init__(
        self, agents: Sequence[object], own: ties.Ties, index: int, *, with_weights: bool
    ) -> None:
        self._agents, self._ties, self._index = agents, own, index
        self._with_weights = with_weights
        self._length = int(own.rows["size"][index])

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, position: Any) -> Any:
        if isinstance(positions := range(self._length)[position], range):
            return [self[k] for k in positions]
        rows = self._ties.rows
        other = self._agents[ties.neighbour(rows, self._ties.pool, self._index, positions)]
        if not self._with_weights:
            return other
        return other, ties.weight(rows, self._ties.weights, self._index, positions)
