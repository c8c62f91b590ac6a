"""A compact copy of the agents' numbers, on which a long step runs.

With many agents, a turn spends most of its time waiting for memory. So the copy has one record for
each agent, which holds only the numbers that a turn uses, including the parameters in which agents
differ. A number that is the same for everyone and that no turn sets, as `committed` usually is,
is left out and given to the loop once.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from abm.engine.compiler.translation import Translation
from abm.engine.population.numbers import AgentNumbers
from abm.support.intrinsics import aligned_zeros

FEWEST_ROUNDS = 8
FEWEST_TURNS = 250_000
"""In a shorter step than these two allow, making the copy takes more time than it saves."""
_ROWS_AT_ONCE = 8192


class WorkingCopy:
    """A copy of just the numbers that some translations use. `load` fills it."""

    state: np.ndarray

    def __init__(self, numbers: AgentNumbers, translations: Sequence[Translation]) -> None:
        used = sorted({name for t in translations for _, name in t.used})
        self._written = {name for t in translations for _, name in t.written}
        self._numbers, values = numbers, {name: numbers.value(name) for name in used}
        self._values = values
        self.constants = {
            name: values[name].item(0)
            for name in used
            if name not in self._written and _is_constant(values[name])
        }
        """The numbers that are left out, with their values."""
        self.names = tuple(name for name in used if name not in self.constants)
        """The fields of a record."""

    @property
    def saves_time(self) -> bool:
        """False if the copy would hold nothing, or just what the model's own state holds."""
        return set(self.names) not in (set(), set(self._numbers.state.dtype.names or ()))

    def load(self) -> None:
        """Copy the agents' numbers into `state`."""
        record = np.dtype([(name, "f8") for name in self.names], align=True)
        self.state = aligned_zeros(len(self._numbers.state), record)
        _copy(self.names, self._values, {name: self.state[name] for name in self.names})

    def write_back(self) -> None:
        """Give the agents the numbers that their turns have set."""
        changed = {name: self.state[name] for name in self._written}
        _copy(list(changed), changed, self._values)


def _is_constant(column: np.ndarray) -> bool:
    bits = column.view(np.uint64)  # so that 0.0 and -0.0 count as different
    return bool(bits[0] == bits[-1] and (bits == bits[0]).all())


def _copy(
    names: Sequence[str], source: Mapping[str, np.ndarray], target: Mapping[str, np.ndarray]
) -> None:
    """Copy some columns a few rows at a time, so that each record is fetched from memory once."""
    for start in range(0, len(source[names[0]]) if names else 0, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        for name in names:
            target[name][rows] = source[name][rows]
