"""The agents' plain attributes as columns: for `agent_frame`, for files and for `measure`."""

import json
from collections import deque
from collections.abc import Callable, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Self

import mesa
import numpy as np
import pandas as pd

from abm.engine.population.declarations import NUMBERS

if TYPE_CHECKING:
    from abm.engine.population.objects import Population

_LONGEST_SPLIT = 100
"""In a file, a vector up to this long gets a column for each of its numbers."""


def public_attributes(population: "Population") -> dict[str, list[object]]:
    """Return each agent's values of the attributes that agents have set, or else None."""
    names = {name for name in population.attribute_names if not name.startswith("_")}
    names |= {"pos"} if population.agents and population.has_own_positions else set()
    if not (names and population.agents):
        return {}
    in_order = dict.fromkeys(
        [*(n for n in vars(population.agents[0]) if n in names), *sorted(names)]
    )
    return {name: [getattr(agent, name, None) for agent in population.agents] for name in in_order}


def as_array(values: Sequence[object]) -> np.ndarray:
    """Return an array of numbers if the values are numbers, and otherwise one of objects."""
    if all(
        issubclass(cls, NUMBERS) and not issubclass(cls, Enum) for cls in set(map(type, values))
    ):
        return np.array(values)
    return np.fromiter(values, object, len(values))


def _are_vectors(values: Sequence[object]) -> bool:
    is_array = all(isinstance(v, np.ndarray) and v.ndim == 1 and v.dtype != object for v in values)
    return is_array and len(set(map(np.shape, values))) == 1  # type: ignore[arg-type]


def copied(value: object, label_of: Callable[[mesa.Agent], object]) -> object:
    """Copy a value for a table, in which an agent is known by the label of her node."""
    if isinstance(value, mesa.Agent):
        return label_of(value)
    if type(value) is deque:
        return deque((copied(item, label_of) for item in value), value.maxlen)
    if type(value) in (tuple, set) or isinstance(value, list):
        container = list if isinstance(value, list) else type(value)
        return container(copied(item, label_of) for item in value)  # type: ignore[attr-defined, call-arg]
    if type(value) is dict:
        return {copied(key, label_of): copied(item, label_of) for key, item in value.items()}
    return value.copy() if isinstance(value, np.ndarray) else value


def for_files(name: str, column: np.ndarray) -> dict[str, np.ndarray]:
    """Turn a column into columns of numbers and text. Objects that have no such form give none."""
    if column.ndim == 1 and column.dtype != object:
        return {name: column}
    values = list(column)
    if _are_vectors(values) and 0 < len(values[0]) <= _LONGEST_SPLIT:
        return {f"{name}_{k}": numbers for k, numbers in enumerate(np.array(values).T)}
    try:
        cells = list(map(_plain, values))
    except TypeError:
        return {}
    texts = [json.dumps(c, ensure_ascii=False) if isinstance(c, list | dict) else c for c in cells]
    series = pd.Series(texts, dtype=object)
    has_text = any(isinstance(text, str) for text in texts)
    return {name: (series if has_text else series.convert_dtypes()).array}


def _plain(value: object) -> object:
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, list | tuple | deque):
        return list(map(_plain, value))
    if isinstance(value, set):
        return sorted(map(_plain, value), key=repr)
    if isinstance(value, dict):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, str | int | float | None):
        return value
    raise TypeError(type(value))


class StatesWithAttributes(np.ndarray):
    """The agents' records as `measure` gets them, in which a plain attribute is like a field."""

    _population: "Population"
    _agents: np.ndarray | None = None
    """For each record, the index of its agent."""

    @classmethod
    def of(cls, states: np.ndarray, population: "Population") -> Self:
        view = states.view(cls)
        view._population = population
        view._agents = np.arange(states.shape[1])[np.newaxis].repeat(len(states), axis=0)
        return view

    def __getitem__(self, key: object) -> np.ndarray:
        records = np.asarray(self)
        if self._agents is None or (isinstance(key, str) and key in (records.dtype.names or ())):
            return records[key]  # type: ignore[call-overload]
        if isinstance(key, str) and key in self._population.attribute_names:
            values = [getattr(agent, key, None) for agent in self._population.agents]
            return (np.array(values) if _are_vectors(values) else as_array(values))[self._agents]
        part = records[key]  # type: ignore[call-overload]
        if isinstance(part, np.ndarray) and part.dtype == records.dtype:
            some = part.view(type(self))
            some._population, some._agents = self._population, self._agents[key]  # type: ignore[call-overload]
            return some
        return part
