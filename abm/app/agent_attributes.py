"""What a user's agents hold beside their single `State`s: numbers, Enums, texts and vectors."""

import re
from collections import deque
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np

from abm.engine.agent import PairAgent
from abm.engine.assembly import engine_of
from abm.engine.model import PairModel
from abm.engine.population.attribute_columns import public_attributes
from abm.engine.user_classes import users_members

_ENTRY = re.compile(r"(\w+)\[(\d+)\]")
_MOST_ENTRIES = 10


class AgentAttributes:
    """Reads the attributes and properties of a model's agents. "culture[0]" is a vector's entry."""

    def __init__(self, model: PairModel) -> None:
        self._model, population = model, engine_of(model).population
        self._vector_states = engine_of(model).numbers.sizes
        # `model.agents` would make the agents, and until they are made they have no attributes.
        self._agents = population.agents
        members = users_members(model.agent_class).items()
        self._getters = {n: m.fget for n, m in members if isinstance(m, property) and m.fget}
        self.names = [*self._vector_states, *public_attributes(population)]

    def drawable(self) -> list[str]:
        """The names that a panel could show, with those that usually say the most first."""
        single, flags, vectors, entries = [], [], [], []
        for name in self.names:
            values = self._of_each(name)
            first = next((value for value in values if value is not None), None)
            if isinstance(first, bool | np.bool_):
                flags.append(name)
            elif isinstance(first, Real | str | Enum):
                single.append(name)
            elif all(map(_is_vector, values)):
                rows = list(map(np.asarray, values))
                if all(row.dtype.kind in "biu" for row in rows):
                    vectors.append(name)
                length = min(_MOST_ENTRIES, *map(len, rows))
                entries += [f"{name}[{place}]" for place in range(length)]
        properties = [name for name in self._getters if name[0] != "_"]
        return [*single, *vectors, *flags, *properties, *entries]

    def read(self, name: str) -> np.ndarray | list[object] | None:
        """Each agent's value: as an array if they are numbers. None if there is no such name."""
        if name in self._getters and name not in self._vector_states:
            # Read in this way, not even a random draw in a property changes the run.
            model = self._model
            return model.for_each_agent(self._getters[name], model.state[np.newaxis])[0]
        if (entry := _ENTRY.fullmatch(name)) and entry[1] in self.names:
            values = [vector[int(entry[2])] for vector in self._of_each(entry[1])]
        elif name in self.names or (self._agents and name in vars(self._agents[0])):
            values = self._of_each(name)
        else:
            return None
        kinds = set(map(type, values)) - {type(None)}
        if all(issubclass(kind, Real) and not issubclass(kind, Enum | bool) for kind in kinds):
            return np.array(values, float)
        return [tuple(np.asarray(v).tolist()) if _is_vector(v) else v for v in values]

    def _of_each(self, name: str) -> list[Any]:
        if name in self._vector_states:  # kept as floats, even if they are whole
            rows = self._model.state[name]
            return list(rows.astype(int) if (rows % 1 == 0).all() else rows)
        return [getattr(agent, name, None) for agent in self._agents]


def readable(value: object) -> str:
    """A computed value as text. A number has three significant digits, or all before the point."""
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, PairAgent):
        return f"node {value.model.network.labels[value.index]}"
    if isinstance(value, list | tuple | deque) or (isinstance(value, np.ndarray) and value.ndim):
        return f"[{', '.join(map(readable, value))}]"
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def _is_vector(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 1 and value.dtype.kind in "biuf"
    return isinstance(value, list | tuple) and all(isinstance(item, Real) for item in value)
