"""Copies of the agents' state at several rounds, which are then measured together.

With few agents, a call from Python takes as long as a round of meetings. So a compiled loop can run
through many rounds and make the copies itself.
"""

from functools import cached_property

import numpy as np

from abm.support.intrinsics import NO_REFERENCE_COUNTS
from abm.support.numba_cache import njit
from abm.support.pickling import DropsCachesOnCopy

_BUFFER_BYTES = 2**22
_FEWEST, _MOST = 4, 256
_NEVER = 2**62
# What `plan` holds: the turn after which the next copy is due, the turns between copies, and the
# number of copies in the buffer.
_DUE, _SPACING, _COUNT = range(3)


class StateCopies(DropsCachesOnCopy):
    """A buffer of copies of one record array of floats."""

    def __init__(self, state: np.ndarray) -> None:
        self._state = state
        capacity = min(_BUFFER_BYTES // max(state.nbytes, 1), _MOST)
        self.capacity = capacity if capacity >= _FEWEST else 0
        """How many fit. It is 0 for a state so large that copying it would not pay."""
        self.rounds: list[int] = []
        """The round of each copy."""
        self.plan = np.array([_NEVER, 0, 0])

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        """What a compiled loop needs, by the names that it has for them."""
        words = self._state.view(np.float64)
        copies = np.empty((self.capacity, len(words)))
        return {"copy_plan": self.plan, "state_words": words, "copies": copies}

    @cached_property
    def _bytes(self) -> tuple[memoryview, memoryview]:
        """The state and the buffer as raw bytes, which are the quickest for Python to copy."""
        return self.arrays["state_words"].data.cast("B"), self.arrays["copies"].data.cast("B")

    def add(self, round_: int) -> None:
        """Copy the present state."""
        state, copies = self._bytes
        start = len(self.rounds) * len(state)
        copies[start : start + len(state)] = state
        self.rounds.append(round_)

    def expect(self, round_: int, spacing: int) -> None:
        """Ask the compiled loop for a copy every `spacing` rounds, from this one on."""
        n = len(self._state)
        self.plan[:] = round_ * n, spacing * n, len(self.rounds)

    def receive(self) -> None:
        """Take over the copies that the loop has made, and ask for no more."""
        due, spacing, count = (self.plan // [len(self._state), len(self._state), 1]).tolist()
        self.plan[_DUE] = _NEVER
        self.rounds += range(due - (count - len(self.rounds)) * spacing, due, spacing)

    def take(self) -> tuple[list[int], np.ndarray]:
        """Empty the buffer. Return the rounds, and the states with a row for each."""
        rounds, self.rounds = self.rounds, []
        return rounds, self.arrays["copies"][: len(rounds)].view(self._state.dtype)


@njit(cache=True, forceinline=True, **NO_REFERENCE_COUNTS)
def next_copy(plan: np.ndarray, clock: np.ndarray) -> int:
    """The position in the present block of turns at which the next copy is due."""
    return plan[_DUE] - clock[0]


@njit(cache=True, forceinline=True, **NO_REFERENCE_COUNTS)
def copy_if_due(
    plan: np.ndarray, clock: np.ndarray, position: int, words: np.ndarray, copies: np.ndarray
) -> None:
    if position == next_copy(plan, clock):
        row = np.uint64(plan[_COUNT])
        for k in range(np.uint64(len(words))):
            copies[row, k] = words[k]
        plan[_DUE] += plan[_SPACING]
        plan[_COUNT] += 1
