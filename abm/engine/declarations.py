"""What an agent class declares: the numbers that each agent has, and the chance in a meeting."""

import inspect
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any

import numpy as np

from abm.errors import InputError

NUMBERS = (float, int, np.floating, np.integer, np.bool_)
NO_VALUE = inspect.Parameter.empty
"""Stands for no value at all, and unlike a plain `object()` is still itself after pickling."""


class State(property):
    """A number that each agent has, and that her methods may change.

    Parameters
    ----------
    low, high
        Its range. An agent who sets it to anything else raises an error.
    start
        Its value at the start, in any form that a parameter takes: a number, a list, a node
        attribute's name, or a distribution such as "uniform(0, 1)". By default it starts as the
        model's `setup` leaves it, which is usually 0.

    Examples
    --------
    >>> from abm import PairAgent
    >>> class Voter(PairAgent):
    ...     vote = State(0, 1)
    ...     courage = State(1, 5, start="integers(1, 6)")
    """

    def __init__(self, low: float = -1e100, high: float = 1e100, start: Any = None) -> None:
        self.low, self.high, self.start = low, high, start

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.low, self.high, self.start), self._name

    def __setstate__(self, name: str) -> None:
        self.__set_name__(object, name)  # which Python calls only in the body of a class

    def __set_name__(self, owner: type, name: str) -> None:
        self._name, low, high = name, self.low, self.high

        def write(agent: Any, value: float) -> None:
            if not (isinstance(value, NUMBERS) and low <= value <= high):
                agent.model.agent_numbers.check(name, value)
            # Adding 0 turns -0.0 into 0.0. Compiled code cannot always tell which Python would get.
            setattr(agent._row, name, value + 0.0)

        super().__init__(attrgetter(f"_row.{name}"), write)


class AgentNumber:
    """The attribute through which an agent reads and sets her value of a parameter, like `alpha`.

    A class attribute such as `alpha = 0.9` is replaced by one of these that remembers the value.
    All agents then start with that value, and each can still be given another.
    """

    def __init__(self, name: str, class_value: Any = NO_VALUE) -> None:
        self.name, self.class_value = name, class_value

    def __get__(self, agent: Any, owner: type) -> Any:
        if agent is None:
            return self if self.class_value is NO_VALUE else self.class_value
        try:
            value = agent.model.agent_numbers.values[self.name]
        except (AttributeError, KeyError):  # here the name is an ordinary attribute
            if (value := vars(agent).get(self.name, self.class_value)) is NO_VALUE:
                raise AttributeError(f"{owner.__name__} has no attribute {self.name!r}") from None
            return value
        return (
            value
            if type(value) is float
            else agent.model.agent_numbers.of_agent(self.name, agent.index)
        )

    def __set__(self, agent: Any, value: Any) -> None:
        if hasattr(agent, "model") and self.name in agent.model.agent_numbers.values:
            agent.model.agent_numbers.set_for_agent(self.name, agent.index, value)
        else:
            vars(agent)[self.name] = value


class Replaceable:
    """A read-only property whose name an agent may also use for an attribute of her own."""

    def __init__(self, fget: Callable[[Any], Any]) -> None:
        self.fget, self.__doc__ = fget, fget.__doc__

    def __get__(self, agent: Any, owner: type) -> Any:
        return self if agent is None else self.fget(agent)


class Noise:
    """The random numbers of a meeting, which an agent gets from `draw_noise`.

    They are drawn ahead in blocks, which is faster than `self.rng`, and runs that share a seed
    share them.

    Parameters
    ----------
    *names
        A name for each number.
    law
        Their distribution: "uniform" on [0, 1), or standard "logistic".

    Examples
    --------
    >>> from abm import PairAgent
    >>> class Voter(PairAgent):
    ...     meeting_noise = Noise("coin")
    """

    def __init__(self, *names: str, law: str = "uniform") -> None:
        if not all(isinstance(name, str) and name.isidentifier() for name in names):
            raise InputError('noise needs a name for each random number, such as "coin"')
        if law not in ("uniform", "logistic"):
            raise InputError(f'the noise\'s law must be "uniform" or "logistic", not "{law}"')
        self.names, self.law = names, law


def states_of(agent_class: type) -> dict[str, State]:
    """The `State`s of a class and its bases, those of the bases first."""
    return {
        name: value
        for base in reversed(agent_class.__mro__)
        for name, value in vars(base).items()
        if isinstance(value, State)
    }


def property_of(agent_class: type, name: str) -> Callable[[Any], Any] | None:
    """Return the getter of the property with which a class replaces a number, if it has one."""
    found = getattr(agent_class, name, None)
    return found.fget if isinstance(found, property) and not isinstance(found, State) else None


def add_number_attributes(
    declared_class: type, agent_class: type, names: Iterable[str]
) -> dict[str, Any]:
    """Give the agent class an `AgentNumber` for each name that has no attribute yet.

    `declared_class` is the model's usual agent, and `agent_class` is that or a subclass. Returns
    the values that `agent_class` sets as plain class attributes, such as `{"alpha": 0.9}`.
    """
    class_values = {}
    for name in names:
        if not hasattr(declared_class, name):
            setattr(declared_class, name, AgentNumber(name))
        for base in agent_class.__mro__:
            if (found := base.__dict__.get(name, NO_VALUE)) is NO_VALUE:
                continue
            if isinstance(found, State):
                break
            value = found.class_value if isinstance(found, AgentNumber) else found
            if value is not NO_VALUE and not hasattr(value, "__get__"):  # as a property has
                class_values[name] = value
                if value is found:
                    setattr(base, name, AgentNumber(name, value))
                break
    return class_values
