"""Mesa agents whose attributes are a row of their model's state array."""

from __future__ import annotations

from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np

from abm.caching import Uncached
from abm.errors import InputError
from abm.models.intrinsics import CACHE_LINE

if TYPE_CHECKING:
    from abm.models.base import PairModel


class State:
    """A number that each agent has, and the range that it may be set to: `opinion = State()`."""

    def __init__(self, low: float = -1e100, high: float = 1e100) -> None:
        self.low, self.high = low, high

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, agent: PairAgent | None, owner: type) -> Any:
        return self if agent is None else agent._columns[self.name][agent.index]

    def __set__(self, agent: PairAgent, value: float) -> None:
        if not self.low <= value <= self.high:
            raise InputError(
                f"{self.name} must be a number from {self.low:g} to {self.high:g}, not {value}"
            )
        agent._columns[self.name][agent.index] = value


class PairAgent(Uncached, mesa.Agent):
    """An agent who picks a partner and interacts with her.

    Subclass it and pass `agent_class=` to a model. If the subclass overrides anything, the model
    calls its methods in a Python loop over the very meetings that the compiled loop would have had.
    """

    model: PairModel

    def __init__(self, model: PairModel) -> None:
        self.index = model._agents_made
        """Her row in `model.state`."""
        super().__init__(model)

    @cached_property
    def _columns(self) -> dict[str, memoryview]:
        return self.model._columns

    @property
    def node(self) -> Any:
        """The label of her node in the network."""
        return self.model.network.labels[self.index : self.index + 1].tolist()[0]

    def step(self) -> None:
        """Meet a partner: the one drawn for this meeting or, outside a run, a fresh one."""
        partner = self.model.partner_for(self)
        if partner is not self:
            self.interact(partner)

    def interact(self, other: Any) -> None:
        """Apply the model's rule to a meeting in which she has picked `other`."""
        model = self.model
        model.rules[model.layer].function(self, other, model, model.take_noise())


@cache
def state_type(agent_class: type[PairAgent]) -> np.dtype:
    """A record with a float for each `State` of the class and its bases."""
    names = [
        name
        for base in reversed(agent_class.__mro__)
        for name, value in vars(base).items()
        if isinstance(value, State)
    ]
    if not names:
        raise InputError(f"{agent_class.__name__} needs some state, such as `opinion = State()`")
    return np.dtype([(name, "f8") for name in dict.fromkeys(names)], align=True)


def new_state(n: int, record: np.dtype) -> np.ndarray:
    """Zeroed records that start on a cache line, so that fewer of them straddle two."""
    memory = np.zeros(n * record.itemsize + CACHE_LINE, np.uint8)
    start = -memory.__array_interface__["data"][0] % CACHE_LINE
    return memory[start : start + n * record.itemsize].view(record)


@cache
def users_classes(agent_class: type[PairAgent]) -> tuple[type, ...]:
    """The classes that a user has put among the bases of an agent class."""
    return tuple(
        base
        for base in agent_class.__mro__
        if base.__module__.partition(".")[0] not in ("abm", "mesa", "builtins", "typing")
    )


@cache
def overrides_behaviour(agent_class: type[PairAgent]) -> bool:
    """Whether a user's class redefines anything that the compiled loop would pass by."""
    users = users_classes(agent_class)
    ours = [base for base in agent_class.__mro__ if base not in users]
    inherited = {name for base in ours for name in vars(base) if not name.startswith("_")}
    watched = inherited | {"__getattribute__", "__setattr__", *state_type(agent_class).fields}
    return any(
        name in watched and not isinstance(value, State)
        for base in users
        for name, value in vars(base).items()
    )
