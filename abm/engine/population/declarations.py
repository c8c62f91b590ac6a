"""What an agent class declares: the numbers that each agent has."""

from collections.abc import Callable
from enum import Enum
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import numpy as np

from abm.errors import InputError
from abm.parameters import Parameter

if TYPE_CHECKING:
    from abm.engine.agent import PairAgent

NUMBERS = (float, int, np.floating, np.integer, np.bool_)
_USUAL = frozenset({float, int, bool, np.float64, np.int64})
_SIZE = Parameter(name="size", kind=int, low=1, high=100_000)
Value = TypeVar("Value")


def enum_error(holder: str, member: Enum) -> str:
    return (
        f"{holder} holds only numbers, so {member!r} would come back as one; to keep it as it is, "
        "use a plain attribute that you set in the agent's `__init__`, with no `State`"
    )


class State(property):
    """A number that each agent has, and that her methods may change.

    Parameters
    ----------
    low, high
        Its range. An agent who sets it to anything else raises an error.
    start
        Its value at the start, in any form that a parameter takes: a number, a list, a node
        attribute's name, or a distribution such as "uniform(0, 1)". By default it starts at 0.
        The model's `setup` and the agent's `__init__` come later, and may change it.
    size
        With this it is a NumPy vector of so many numbers. Assigning to it copies the values in, and
        checks their range. A change in place, as in `self.views[0] += 1`, is not checked.

    Examples
    --------
    >>> from abm import PairAgent
    >>> class Voter(PairAgent):
    ...     vote = State(0, 1)
    ...     views = State(-1, 1, start="uniform(-1, 1)", size=3)
    ...     courage = State(1, 5, start="integers(1, 6)")
    """

    def __init__(
        self,
        low: float = -1e100,
        high: float = 1e100,
        start: object = None,
        *,
        size: int | None = None,
    ) -> None:
        if isinstance(start, Enum):
            raise InputError(enum_error("a State", start))
        self.low, self.high, self.start = low, high, start
        self.size = None if size is None else _SIZE.check(size)

    def __reduce__(self) -> tuple[object, ...]:
        return partial(type(self), size=self.size), (self.low, self.high, self.start), self._name

    def __setstate__(self, name: str) -> None:
        self.__set_name__(object, name)  # which Python calls only in the body of a class

    def __set_name__(self, owner: type, name: str) -> None:
        self._name, low, high = name, self.low, self.high

        def write(agent: "PairAgent", value: float) -> None:
            if not (type(value) in _USUAL and low <= value <= high):
                agent._population.numbers.check(name, value)
            # Adding 0 turns -0.0 into 0.0. Compiled code cannot always tell which Python would get.
            setattr(agent._row, name, value + 0.0)

        def read_vector(agent: "PairAgent") -> np.ndarray:
            return agent._population.numbers.vector(name, agent.index)

        def write_vector(agent: "PairAgent", values: np.ndarray) -> None:
            agent._population.numbers.set_vector(name, agent.index, values)

        if self.size:
            super().__init__(read_vector, write_vector)
        else:
            super().__init__(attrgetter(f"_row.{name}"), write)
        self.__doc__ = "A `State`: a number, or a vector of numbers, that each agent has."


class FromModel:
    """Says in an agent class that she has a parameter of her model, such as `alpha`.

    An agent has her model's parameters in any case. This lets a subclass read `super().alpha`.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, agent: "PairAgent | None", owner: type) -> float:
        if agent is None:
            return self  # type: ignore[return-value]
        return agent._population.numbers.of_agent(self._name, agent.index)


class Replaceable(Generic[Value]):
    """A read-only property whose name an agent may also use for an attribute of her own."""

    def __init__(self, fget: Callable[[Any], Value]) -> None:
        self.fget, self.__doc__ = fget, fget.__doc__

    @overload
    def __get__(self, agent: None, owner: type) -> "Replaceable[Value]": ...
    @overload
    def __get__(self, agent: "PairAgent", owner: type) -> Value: ...
    def __get__(self, agent: object, owner: type) -> object:
        return self if agent is None else self.fget(agent)


def states_of(agent_class: type) -> dict[str, State]:
    """The `State`s of a class and its bases, those of the bases first."""
    return {
        name: value
        for base in reversed(agent_class.__mro__)
        for name, value in vars(base).items()
        if isinstance(value, State)
    }


def property_of(agent_class: type, name: str) -> Callable[[Any], float] | None:
    """Return the getter of the property with which a class replaces a number, if it has one."""
    found = getattr(agent_class, name, None)
    return found.fget if isinstance(found, property) and not isinstance(found, State) else None


def class_value(agent_class: type, name: str) -> object:
    """Return the value that a class gives a number, by `alpha = 0.9` or a `start`, or else None."""
    found = getattr(agent_class, name, None)
    if isinstance(found, State):
        found = found.start
    if hasattr(found, "__get__"):  # a property or a method
        return None
    return int(found) if isinstance(found, bool) else found
