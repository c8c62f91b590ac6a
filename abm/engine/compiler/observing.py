"""Finds the type of the Python values that attributes hold."""

from collections import deque
from collections.abc import Sequence
from enum import Enum
from itertools import chain
from operator import attrgetter

import mesa
import numpy as np

from abm.engine.compiler.program import NUMPY_TYPES
from abm.engine.compiler.value_types import (
    NOTHING,
    AgentType,
    ArrayType,
    LabelType,
    ListType,
    MaybeType,
    NumberType,
    TupleType,
    ValueType,
    is_plain_tuple,
    join,
    label_type,
    type_of,
)
from abm.engine.compiler.values import (
    LARGEST_WHOLE,
    UNSET,
    Untranslatable,
    Value,
    is_constant,
)
from abm.engine.meetings.neighbours import Neighbours

_NUMBERS = {kind: NumberType(kind) for kind in NUMPY_TYPES}
_NUMBERS |= {scalar: NumberType(kind, from_numpy=True) for kind, scalar in NUMPY_TYPES.items()}
_KINDS = {np.dtype(scalar): kind for kind, scalar in NUMPY_TYPES.items()}
_DEEPEST = 6
KEPT_BY_ADDRESS = (list, deque, np.ndarray, mesa.Agent, mesa.agent.AgentSet, tuple)
"""Values outside the agents that the loop gets in its memory, unless they are constants."""


def type_of_all(
    values: Sequence[Value], model: mesa.Model, seen: dict[int, ListType], depth: int = 0
) -> ValueType:
    """Return a type that holds all these values. `seen` lets one list have one type everywhere."""
    if depth > _DEEPEST:
        raise Untranslatable("it holds lists that are nested too deeply")
    classes, types = sorted(set(map(type, values)), key=repr), list[ValueType]()
    for cls in classes:
        group: Value = values if len(classes) == 1 else [v for v in values if type(v) is cls]
        if cls in _NUMBERS:
            if _NUMBERS[cls].kind is int and max(max(group), -min(group)) > LARGEST_WHOLE:
                raise Untranslatable("it holds a whole number beyond 2⁵³")
            types.append(_NUMBERS[cls])
        elif group[0] is None or group[0] is UNSET:
            types.append(type_of(group[0]))
        elif cls in (str, np.str_) or (issubclass(cls, Enum) and is_constant(tuple(cls))):
            types.append(label_type(*set(group)))
        elif issubclass(cls, mesa.Agent) and set(map(attrgetter("model"), group)) == {model}:
            types.append(AgentType())
        elif is_plain_tuple(cls) and len(set(map(len, group))) == 1:
            items = (
                type_of_all(column, model, seen, depth + 1) for column in zip(*group, strict=True)
            )
            types.append(TupleType(tuple(items), cls))
        elif cls is tuple:
            types.append(ListType(tuple, type_of_all([*chain(*group)], model, seen, depth + 1)))
        elif cls in (list, deque, Neighbours, mesa.agent.AgentSet) or group[0] is model._all_agents:
            item = type_of_all(list(chain.from_iterable(group)), model, seen, depth + 1)
            own = ListType(cls if cls in (list, deque) else Sequence, item)
            types.append(join(own, *{seen[key] for key in seen.keys() & map(id, group)}))
            seen.update(dict.fromkeys(map(id, group), own))
        elif cls is np.ndarray:
            types += map(_array_type, {(a.dtype, a.strides, a.flags.writeable) for a in group})
        else:
            raise Untranslatable(f"it holds a value of the type {cls.__name__}")
    return join(*types)


def _array_type(layout: tuple[np.dtype, tuple[int, ...], bool]) -> ArrayType:
    dtype, strides, is_writeable = layout
    if dtype not in _KINDS or not strides:
        raise Untranslatable(f"it holds an array of {dtype}; give it the dtype bool, int or float")
    step = dtype.itemsize if strides[-1] == dtype.itemsize else None
    return ArrayType(_KINDS[dtype], len(strides), step, is_read_only=not is_writeable)


class TypeCheck:
    """Checks the values of several attributes, which may share lists."""

    def __init__(self, model: mesa.Model) -> None:
        self._model = model
        self._seen: dict[int, ListType] = {}
        self._taken_as: list[tuple[ListType, ListType]] = []

    def passes(self, values: Sequence[Value], wanted: ValueType) -> bool:
        try:
            return self._fits(type_of_all(values, self._model, self._seen), wanted)
        except Untranslatable:
            return False

    def _fits(self, found: ValueType, wanted: ValueType) -> bool:
        match found, wanted:
            case MaybeType(inner, empty), MaybeType() if empty is wanted.empty:
                return self._fits(inner, wanted.inner)
            case _, MaybeType():
                return self._fits(found, wanted.inner)
            case TupleType(), TupleType() if (found.cls, len(found.items)) == (
                wanted.cls,
                len(wanted.items),
            ):
                return all(map(self._fits, found.items, wanted.items))
            case TupleType(items, cls), ListType() if cls is wanted.container:
                return all(self._fits(item, wanted.item) for item in items)
            case ListType(), ListType() if found.container is wanted.container:
                self._taken_as.append((found, wanted))
                has_one_type = all(
                    other == wanted for same, other in self._taken_as if same == found
                )
                return has_one_type and self._fits(found.item, wanted.item)
            case LabelType(), LabelType():
                return {(type(o), o) for o in found.options} <= {
                    (type(o), o) for o in wanted.options
                }
            case NumberType() | ArrayType(), _:
                return join(found, wanted) == wanted
        return found is NOTHING or found == wanted
