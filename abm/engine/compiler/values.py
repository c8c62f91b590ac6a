"""What the translator knows about a value.

A value that is known beforehand stands for itself: a number, a text, a function, a tuple. The
classes here stand for the values that only the running loop knows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

LARGEST_WHOLE = 2**53
"""Up to here a whole number is the same in Python, in 64 bits and as a float."""


class Place(NamedTuple):
    """A line of a user's code or ours."""

    file: str
    line: int


class Untranslatable(Exception):
    """The compiled code might not do just what Python does. The message says what is in the way."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.places: list[Place] = []
        """The line in question, and then the lines that called it."""
        self.in_numba = False
        """Whether that line is in a function marked @njit."""
        self.draws_globally = False
        """Whether it draws from `random` or `np.random`."""


class Symbol:
    """A value that only the running loop knows."""


@dataclass(frozen=True)
class Number(Symbol):
    """A variable of the generated code."""

    code: str
    kind: type
    """bool, int or float."""
    from_numpy: bool = False
    """Whether Python would hold it as a NumPy scalar, whose booleans do not add like numbers."""
    is_mixed: bool = False
    """Whether it is a NumPy scalar on only some of the paths that lead here."""
    implies: frozenset[tuple[str, bool]] = frozenset()
    """For a condition, other conditions and the values that they have whenever this one holds."""
    opposite: "Number | None" = None
    """For a condition, the one that it negates."""
    log_odds: "Number | None" = None
    """For a probability that came from `expit`, the argument of that."""


Condition = Number | bool


@dataclass(frozen=True)
class Agent(Symbol):
    """An agent, or None where `present` is false. Her index is valid even then."""

    index: str
    present: Condition = True


@dataclass(frozen=True)
class GroupLabel(Symbol):
    """The label of a group, which may be text, held as the group's position among the labels."""

    position: Number


@dataclass(frozen=True)
class Series(Symbol):
    """A `range`, or an agent's neighbours or ties. `item` gives the entry for each position."""

    start: Any
    stop: Any
    step: int = 1
    item: Callable[[Any], Any] = lambda number: number


@dataclass(frozen=True)
class Comprehension(Symbol):
    """`f(x) for x in values if test(x)`. For each x, `item` gives whether it is kept, and f(x)."""

    values: Any
    item: Callable[[Any], tuple[Condition, Any]]


@dataclass(frozen=True)
class Namespace(Symbol):
    """An object of which only attributes can be read, such as a meeting's noise."""

    attribute: Callable[[str], Any]


@dataclass(frozen=True)
class InModel(Symbol):
    """The model, or an object that is reached from it through these attributes."""

    path: tuple[str, ...] = ()


@dataclass(frozen=True)
class Method(Symbol):
    """A function, with the value that it gets as its first argument."""

    function: Any
    owner: Any


@dataclass(frozen=True)
class Primitive(Symbol):
    """A function that the translator carries out itself, in place of reading its source."""

    translate: Callable[..., Any]


@dataclass(frozen=True)
class Unusable(Symbol):
    """A variable whose type differs between branches. It is an error only if it is used."""

    reason: str


ANYTHING = Unusable("a value that is never set")
"""The value on a path that is not taken, which takes on the type of the other path's."""


def kind_of(value: Any) -> type | None:
    """bool, int or float for a number, known or not, and None for anything else."""
    if isinstance(value, Number):
        return value.kind
    if type(value) in (bool, np.bool_):
        return bool
    if type(value) in (int, np.int64) and abs(value) <= LARGEST_WHOLE:
        return int
    return float if type(value) in (float, np.float64) else None


def widest(*kinds: type | None) -> type:
    """The kind that can hold numbers of all these kinds."""
    return float if float in kinds else int if int in kinds else bool


def from_numpy(*values: Any) -> bool:
    """Whether any of these numbers is a NumPy scalar."""
    return any(v.from_numpy if isinstance(v, Number) else isinstance(v, np.generic) for v in values)


def always_from_numpy(*values: Any) -> bool:
    """Whether one of them is a NumPy scalar on every path, so that Python's errors cannot occur."""
    return any(from_numpy(value) and not getattr(value, "is_mixed", False) for value in values)


def is_constant(value: Any) -> bool:
    """Whether it is a known value that cannot change."""
    if isinstance(value, tuple):
        return all(map(is_constant, value))
    return not isinstance(value, Symbol) and bool(
        kind_of(value) or value is None or type(value) is str
    )


def refuse(value: Any, use: str) -> Untranslatable:
    """The error for a value that cannot be put to some use, such as "is used as a number"."""
    if isinstance(value, Unusable):
        return Untranslatable(value.reason)
    if value is None:
        return Untranslatable(f"None {use}; does a method lack its `return`?")
    if isinstance(value, InModel):
        return Untranslatable(f"{'.'.join(('model', *value.path))} {use}")
    words: dict[type, str] = {Agent: "an agent", Number: "a number", GroupLabel: "a group's label"}
    words |= {Series: "a range or a list of neighbours", Namespace: "an object"}
    return Untranslatable(f"{words.get(type(value), f'a {type(value).__name__}')} {use}")
