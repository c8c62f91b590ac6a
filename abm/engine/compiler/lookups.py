"""Records what a translation has read from outside the agents: globals, classes and the model.

Every read is repeated before each step, so that compiled code cannot go stale. A number becomes an
input of the loop, and may change freely. If anything else has changed, the agent is translated
again.
"""

import keyword
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from abm.engine.compiler.values import InModel, Number, from_numpy, is_constant, kind_of

MISSING = object()
"""What a read gives if there is nothing of that name."""
SHARED_PARAMETERS = InModel(("__dict__",))
"""A parameter that agents do not differ in is an attribute of the model."""
_COMPARISON = """
def bind({names}):
    def is_unchanged():
        try:
            return {tests}
        except (AttributeError, ValueError):  # something has been deleted
            return False
    return is_unchanged
"""


class Lookup(NamedTuple):
    """One read of an object's attribute, or of a dict's entry."""

    owner: Any
    name: str
    expected: Any
    """The value that it must keep. A `Number` or an `InModel` means that only its type must."""
    kind: type


class Lookups:
    """The reads of one translation."""

    def __init__(self) -> None:
        self._noted: dict[tuple[Any, str], Lookup] = {}

    def __iter__(self) -> Any:
        return iter(self._noted.values())

    def read(self, model: Any, owner: Any, name: str, *, as_constant: bool = False) -> Any:
        """Record a read, and return its value, or a symbol if the value may change."""
        key = owner if isinstance(owner, InModel) else id(owner), name
        if key not in self._noted:
            value = expected = read(resolve(model, owner), name)
            if _is_input(value) and not as_constant:
                code = f"input{len(self._noted)}_{name}"
                expected = Number(code, kind_of(value) or float, from_numpy(value))
            elif isinstance(owner, InModel) and not _must_stay_the_same(value):
                expected = InModel((*owner.path, name))
            self._noted[key] = Lookup(owner, name, expected, type(value))
        return self._noted[key].expected

    @property
    def inputs(self) -> list[Number]:
        """The numbers that the loop is given, in order."""
        return [lookup.expected for lookup in self if isinstance(lookup.expected, Number)]

    def reads_of(self, model: Any) -> list[tuple[Any, str]]:
        """Return each read as the object and the name that it has for this model."""
        return [(resolve(model, lookup.owner), lookup.name) for lookup in self]

    def inputs_from(self, model: Any) -> list[float] | None:
        """The inputs' present values, or None if the translation does not hold for this model."""
        inputs: list[Any] = []
        for owner, name, expected, kind in self._noted.values():
            value = read(resolve(model, owner) if type(owner) is InModel else owner, name)
            if type(value) is not kind:
                return None
            if isinstance(expected, Number):
                if not _is_input(value):
                    return None
                inputs.append(value)
            elif not (
                value is expected or isinstance(expected, InModel) or _equal(value, expected)
            ):
                return None
        return inputs


def watch(reads: Sequence[tuple[Any, str]]) -> Callable[[], bool]:
    """Return a quick test of whether these attributes or entries are still the same objects."""
    owners, names = zip(*reads, strict=True) if reads else ((), ())
    values = tuple(map(read, owners, names))
    kinds = names, tuple(map(type, owners)), tuple(map(type, values))
    return _comparison(*kinds)(*owners, *values)


@lru_cache(maxsize=256)
def _comparison(names: tuple[str, ...], owners: tuple[type, ...], values: tuple[type, ...]) -> Any:
    """Build the function that `watch` returns, as one expression.

    It runs before every step, and takes a fifth of the time that a loop over the reads would.
    """
    tests = []
    for k, (name, owner, value) in enumerate(zip(names, owners, values, strict=True)):
        in_dict, is_bound = owner is dict, value is MethodType
        is_plain = not (value is type(MISSING) or keyword.iskeyword(name))
        code = f"owner{k}.{name}" if is_plain else f"getattr(owner{k}, {name!r}, MISSING)"
        code = f"owner{k}.get({name!r}, MISSING)" if in_dict else code
        tests.append(f"{code} {'==' if is_bound else 'is'} value{k}")
    variables = ", ".join(f"{word}{k}" for word in ("owner", "value") for k in range(len(names)))
    namespace: dict[str, Any] = {"MISSING": MISSING}
    exec(_COMPARISON.format(names=variables, tests=" and ".join(tests) or "True"), namespace)
    return namespace["bind"]


def resolve(model: Any, owner: Any) -> Any:
    """Return this model's object for an `InModel`, and any other owner as it is."""
    return reduce(getattr, owner.path, model) if isinstance(owner, InModel) else owner


def read(owner: Any, name: str) -> Any:
    """Return an object's attribute or a dict's entry, or `MISSING`."""
    try:
        return owner.get(name, MISSING) if type(owner) is dict else getattr(owner, name, MISSING)
    except ValueError:  # a closure's cell that is still empty
        return MISSING


def _is_input(value: Any) -> bool:
    """Whether a value becomes an input. 0 and 1 do not, as they often switch code on or off."""
    kind = kind_of(value)
    return kind is float or (kind is int and value not in (0, 1))


def _must_stay_the_same(value: Any) -> bool:
    return is_constant(value) or callable(value) or value is MISSING


def _equal(value: Any, expected: Any) -> bool:
    if isinstance(value, MethodType | np.ufunc):
        return bool(value == expected)
    return is_constant(value) and repr(value) == repr(expected)
