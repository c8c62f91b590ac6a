"""An agent's neighbours, as Python code sees them."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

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
        row = cast(tuple[int, ...], own.rows.item(index))
        self._start, self._length, *_ = row

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, position: Any) -> Any:
        if isinstance(positions := range(self._length)[position], range):
            return [self[k] for k in positions]
        own = self._ties
        start = own.rows.item(self._index)[0] if own.movable else self._start
        other = self._agents[own.pool.item(start + positions)]
        if not self._with_weights:
            return other
        return other, ties.weight(own.rows, own.weights, self._index, positions)

    def __iter__(self) -> Iterator[Any]:
        if self._ties.movable or self._with_weights:
            return map(self.__getitem__, range(self._length))
        row = self._ties.pool[self._start : self._start + self._length]
        return map(self._agents.__getitem__, row.tolist())
