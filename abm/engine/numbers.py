"""Where the agents' numbers are kept: their state, and their values of the parameters."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np

from abm.engine.declarations import NUMBERS, State
from abm.errors import InputError
from abm.parameters import Parameter
from abm.support.intrinsics import aligned_zeros
from abm.support.pickling import DropsCachesOnCopy


class AgentNumbers(DropsCachesOnCopy):
    """Stores every number that a rule can read from an agent.

    The `State`s are the fields of one record array. A parameter is one shared number until agents
    differ in it, and from then on an array that we call a column. If a live parameter has the name
    of a `State`, that field stores it.
    """

    def __init__(
        self, n: int, states: Mapping[str, State], parameters: Mapping[str, Parameter]
    ) -> None:
        self.state = aligned_zeros(n, np.dtype([(name, "f8") for name in states], align=True))
        self.limits = {name: (p.low, p.high) for name, p in parameters.items()}
        self.limits |= {name: (state.low, state.high) for name, state in states.items()}
        self.whole = {name for name, p in parameters.items() if p.kind is int} - states.keys()
        self.checks_ranges = True
        """False while a `Rule` runs, since a rule may leave the range of a `State`."""
        self.before_change: Callable[[], None] = _do_nothing
        """Called before a parameter changes, so that the history can measure its waiting rows."""
        self.parameters: dict[str, Any] = {n: None for n in parameters if n not in states}
        """For each parameter that is not a `State`, a shared number or a column."""
        self.columns: tuple[str, ...] = ()
        """The names of those that are columns."""
        self.changes = 0
        """How often a parameter has been set, for everyone or for one agent."""
        self.fixed: tuple[str, ...] = ()
        """The parameters that cannot be set just now, because turns are under way."""

    @cached_property
    def values(self) -> dict[str, Any]:
        """A shared number or an array for every name, the `State`s too."""
        return self.parameters | {name: self.state[name] for name in self.state.dtype.names or ()}

    @cached_property
    def rows(self) -> Any:
        """The state as the agent objects read and write it."""
        return as_structures(self.state)

    def of_agent(self, name: str, index: int) -> Any:
        """Return one agent's value of a parameter or a `State`."""
        value = self.values[name]
        if not isinstance(value, np.ndarray):
            return value
        return int(value[index]) if name in self.whole else value.item(index)

    def set_for_agent(self, name: str, index: int, value: Any) -> None:
        """Check and set one agent's value of a parameter."""
        self.check(name, value)
        if name in self.fixed:
            raise InputError(f"an agent cannot set {name} in a turn; set it in the model's step")
        self.changes += 1
        self.before_change()
        self.column(name)[index] = value + 0.0

    def assign(self, name: str, value: Any, where: np.ndarray | None = None) -> None:
        """Set a number for all agents, or for those where a mask is true. It may be an array."""
        if name in self.parameters and where is None and not isinstance(value, np.ndarray):
            self._store(name, value)
        else:
            self.changes += 1
            np.copyto(self.column(name), value, where=True if where is None else where)

    def column(self, name: str) -> np.ndarray:
        """Return the array of each agent's value. A shared number is turned into one first."""
        if not isinstance(shared := self.values[name], np.ndarray):
            self._store(name, np.full(len(self.state), np.nan if shared is None else shared, float))
        return self.values[name]

    def check(self, name: str, value: Any) -> None:
        """Refuse a value that is not a number, or that is outside the declared range."""
        low, high = self.limits[name]
        fits = isinstance(value, NUMBERS) and (low <= value <= high or not self.checks_ranges)
        if not fits or (name in self.whole and value % 1):
            raise InputError(self.range_error(name).format(value))

    def range_error(self, name: str) -> str:
        """The message for a value out of range, with `{}` for the value."""
        low, high = self.limits[name]
        noun = "a whole number" if name in self.whole else "a number"
        return f"{name} must be {noun} from {low:g} to {high:g}, not {{}}"

    def _store(self, name: str, value: Any) -> None:
        """Store a parameter as a shared number or as a column."""
        self.changes += 1
        was_column = name in self.columns
        self.parameters[name] = self.values[name] = value
        if isinstance(value, np.ndarray) != was_column:
            self.columns = tuple(n for n, v in self.parameters.items() if isinstance(v, np.ndarray))


def _do_nothing() -> None:
    """What `before_change` is until the model has a history."""


def as_structures(records: np.ndarray) -> Any:
    """View a record array as C structures, whose attributes are far quicker than NumPy's."""
    return (_structure(records.dtype) * len(records)).from_buffer(records.view(np.uint8).data)


_structure = cache(np.ctypeslib.as_ctypes_type)
