"""Where the agents' numbers are kept: their state, and the parameters in which they differ."""

import ctypes
from collections.abc import Mapping
from enum import Enum
from functools import cache, cached_property
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from abm.engine.parameters.per_agent import Values
from abm.engine.population.declarations import NUMBERS, State, enum_error
from abm.errors import InputError
from abm.parameters import Parameter
from abm.support.intrinsics import aligned_zeros
from abm.support.pickling import DropsCachesOnCopy


class AgentNumbers(DropsCachesOnCopy):
    """Gives every number that a rule can read from an agent.

    The `State`s are the fields of one record array. A parameter is read from the model's settings
    until agents differ in it, and from then on from an array that we call a column. If a live
    parameter has the name of a `State`, that field stores it.
    """

    def __init__(
        self,
        n: int,
        states: Mapping[str, State],
        parameters: Mapping[str, Parameter],
        settings: Mapping[str, Any],
    ) -> None:
        self.sizes = {name: state.size for name, state in states.items() if state.size}
        """The length of each `State` that is a vector."""
        names = states or ["_unused"]  # a record cannot be empty
        fields = [(name, "f8", (self.sizes[name],) if name in self.sizes else ()) for name in names]
        self.state = aligned_zeros(n, np.dtype(fields, align=True))
        self.state_names, self.parameter_names = tuple(states), tuple(parameters)
        self.limits = {name: (p.low, p.high) for name, p in parameters.items()}
        self.limits |= {name: (state.low, state.high) for name, state in states.items()}
        self.whole = frozenset(n for n, p in parameters.items() if p.kind is int) - {*states}
        self._settings = settings
        self.columns: dict[str, np.ndarray] = {}
        self.column_names: tuple[str, ...] = ()
        self.changes = 0
        """How often a parameter has been set, for everyone or for one agent."""

    @cached_property
    def rows(self) -> ctypes.Array[ctypes.Structure]:
        """The state as the agent objects read and write it."""
        return as_structures(self.state)

    def value(self, name: str) -> Any:
        """Return the array of each agent's value, or the one number that they all share."""
        if name in self.state_names:
            return self.state[name]
        return self.columns[name] if name in self.columns else self._settings[name]

    def of_agent(self, name: str, index: int) -> float:
        """Return one agent's value of a parameter or a `State`."""
        value = self.value(name)
        if not isinstance(value, np.ndarray):
            return value
        return int(value[index]) if name in self.whole else value.item(index)

    def of_agents(self, name: str) -> list[float]:
        """Return each agent's value as a Python number."""
        value = self.value(name)
        if not isinstance(value, np.ndarray):
            return [value] * len(self.state)
        return (value.astype(int) if name in self.whole else value).tolist()

    @cached_property
    def _vectors(self) -> WeakValueDictionary[tuple[str, int], np.ndarray]:
        """The views of the state that agents have been given, and that are still in use."""
        return WeakValueDictionary()

    def vector(self, name: str, index: int) -> np.ndarray:
        """Return one agent's value of a `State` that has a size, as a view of her record."""
        return self._vectors.setdefault((name, index), self.state[name][index])

    def set_vector(self, name: str, index: int, values: np.ndarray) -> None:
        """Give it new numbers. Whoever still holds the old vector keeps the old numbers."""
        if values is (old := self._vectors.get((name, index))):  # as after `+=`
            return
        for value in np.ravel(values).tolist():
            self.check(name, value)
        if old is not None:
            del self._vectors[name, index]
            old.__setstate__(old.__reduce__()[2])  # type: ignore[arg-type]  # which gives it memory of its own
        self.state[name][index] = values

    def assign(self, name: str, value: Values, where: np.ndarray | None = None) -> None:
        """Set a number for all agents, or for those where a mask is true.

        A parameter that all agents then share must be in the settings already.
        """
        self.changes += 1
        if name in self.state_names or where is not None or isinstance(value, np.ndarray):
            np.copyto(self.column(name), value, where=True if where is None else where)  # type: ignore[arg-type]
        elif self.columns.pop(name, None) is not None:
            self.column_names = tuple(self.columns)

    def column(self, name: str) -> np.ndarray:
        """Return the array of each agent's value. A shared number is turned into one first."""
        if name not in self.state_names and name not in self.columns:
            shared = self._settings[name]
            start = shared if isinstance(shared, NUMBERS) else np.nan
            self.columns[name] = np.full(len(self.state), start, float)
            self.column_names, self.changes = tuple(self.columns), self.changes + 1
        return self.value(name)

    def check(self, name: str, value: object) -> None:
        """Refuse a value that is not a number, or that is outside the declared range."""
        if isinstance(value, Enum):
            raise InputError(enum_error(name, value))
        low, high = self.limits[name]
        fits = isinstance(value, NUMBERS) and low <= value <= high
        if not fits or (name in self.whole and value != int(value)):  # type: ignore[call-overload]
            raise InputError(range_error(name, low, high, name in self.whole).format(value))


def range_error(name: str, low: float, high: float, is_whole: bool) -> str:
    """The message for a value out of range, with `{}` for the value."""
    noun = "a whole number" if is_whole else "a number"
    return f"{name} must be {noun} from {low:g} to {high:g}, not {{}}"


def as_structures(records: np.ndarray) -> ctypes.Array[ctypes.Structure]:
    """View a record array as C structures, whose attributes are far quicker than NumPy's."""
    return (_structure(records.dtype) * len(records)).from_buffer(records.view(np.uint8).data)


_structure: Any = cache(np.ctypeslib.as_ctypes_type)
