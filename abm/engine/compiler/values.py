"""What the translator knows about a value.

A value that is known beforehand stands for itself: a number, a text, a function, a tuple. The
classes here stand for the values that only the running loop knows.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from abm.engine.compiler.value_types import ListType

LARGEST_WHOLE = 2**53
"""Up to here a whole number is the same in Python, in 64 bits and as a float."""

NUMPY_BIT, WHOLE_BIT, FRACTION_BIT = 1, 2, 4
TAGGED_TYPES: dict[int, type] = {0: bool, 1: np.bool_, 2: int, 3: np.int64, 6: float, 7: np.float64}
"""The type for each tag. The tag of a result has all the bits of its operands' tags."""
TAGS = {cls: tag for tag, cls in TAGGED_TYPES.items()}

Value: TypeAlias = Any
"""Whatever an expression in the agent's code may give: a Python object or a `Symbol`."""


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
        self.is_consequence = False
        """Whether it only follows from an earlier one, and so is not worth reporting."""


class TooLarge(Untranslatable):
    """The turn would grow without bounds, so the search for further problems ends here."""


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
    tag: "Number | None" = None
    """If its type in Python varies, as that of `max(x, 0)` does: a key of `TAGGED_TYPES`."""
    implies: frozenset[tuple[str, bool]] = frozenset()
    """For a condition, other conditions and the values that they have whenever this one holds."""
    opposite: "Number | None" = None
    """For a condition, the one that it negates."""
    log_odds: "Number | None" = None
    """For a probability that came from `expit`, the argument of that."""


Condition = Number | bool
Whole = Number | int
Shape = tuple[Whole, ...]
Operand = Number | bool | int | float


@dataclass(frozen=True)
class Agent(Symbol):
    """An agent, or None where `present` is false. Her index is valid even then."""

    index: Number
    present: Condition = True


ME = Agent(Number("i", int))
"""The agent whose turn it is."""


@dataclass(frozen=True)
class Label(Symbol):
    """One of a few texts or members of an Enum, held as the number that `code_of` gives it."""

    code: Number
    options: tuple[object, ...]


@dataclass(frozen=True)
class GroupLabel(Symbol):
    """The label of a group, which may be text, held as the group's position among the labels."""

    position: Number


@dataclass(frozen=True)
class Maybe(Symbol):
    """A value where `present` holds, and elsewhere `empty`, which is None or `UNSET`."""

    value: Value
    present: Condition
    empty: object


@dataclass(frozen=True)
class List(Symbol):
    """A list, a deque or a tuple of unknown length, laid out as `raw_memory` describes."""

    address: Whole
    type: "ListType"
    length: Whole | None = None
    """Its length, if that never changes. Its items then follow its header."""
    is_new: bool = False
    """Whether it is sure to have been made in this turn."""


@dataclass(frozen=True)
class Array(Symbol):
    """A NumPy array. Its strides are in bytes."""

    address: Whole
    shape: tuple[Whole, ...]
    strides: tuple[Whole, ...]
    kind: type
    is_new: bool = False
    """Whether it is sure to have been made in this turn."""
    is_view: bool = False
    """Whether it may be a part of another array, taken in this turn."""
    is_read_only: bool = False


@dataclass(frozen=True)
class Series(Symbol):
    """Values that are worked out from their positions, such as a `range` or her neighbours."""

    length: Whole
    item: Callable[[Whole], Value]
    has: Callable[[Whole], Condition] | None = None
    """For one that may change during a loop: whether it has an item at a position just now."""
    is_iterator: bool = False
    """Whether Python could go through it only once, as with the result of `zip`."""
    is_list: bool = False
    """Whether it is a list in Python, as her neighbours are."""


@dataclass(frozen=True)
class Formula(Symbol):
    """An array, such as `a + b`, whose numbers have not been worked out yet."""

    shape: Shape
    number: Callable[[Shape], Value]
    """Works out the number at a position on each axis."""
    kind: type


@dataclass(frozen=True)
class Comprehension(Symbol):
    """`f(x) for x in values if test(x)`. `run(each)` translates a loop that calls `each(f(x))`."""

    run: Callable[[Callable[[Value], None]], None]
    most: Whole | None
    """The most values that it can give, if that is known."""
    is_nested: bool = False


@dataclass(frozen=True)
class Namespace(Symbol):
    """An object of which only attributes can be read, such as a meeting's noise."""

    attribute: Callable[[str], Value]


@dataclass(frozen=True)
class InModel(Symbol):
    """The model, or an object that is reached from it through these attributes."""

    path: tuple[str, ...] = ()


@dataclass(frozen=True)
class Method(Symbol):
    """A function, with the value that it gets as its first argument."""

    function: Value
    owner: Value


@dataclass(frozen=True)
class Primitive(Symbol):
    """A function that the translator carries out itself, in place of reading its source."""

    translate: Callable[..., Value]


@dataclass(frozen=True)
class Unusable(Symbol):
    """A variable whose type differs between branches. It is an error only if it is used."""

    reason: str


ANYTHING = Unusable("an item is read from a list that is always empty")
"""The value on a path that is not taken, which takes on the type of the other path's."""
FAILED = Unusable("a value could not be compiled")
"""The result of an expression whose problem has been noted already."""
UNSET = Unusable("a variable is used before it is set")
"""The value of a variable or an attribute that nothing has been assigned to."""


def kind_of(value: Value) -> type | None:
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


def from_numpy(*values: Value) -> bool:
    """Whether any of these numbers is a NumPy scalar."""
    return any(v.from_numpy if isinstance(v, Number) else isinstance(v, np.generic) for v in values)


def always_from_numpy(*values: Value) -> bool:
    """Whether one of them is a NumPy scalar on every path, so that Python's errors cannot occur."""
    return any(from_numpy(value) and not getattr(value, "is_mixed", False) for value in values)


def tag_of(number: Value) -> Value:
    if not isinstance(number, Number):
        return TAGS[type(number)]
    return number.tag or TAGS[number.kind] | number.from_numpy


def as_pythons(number: Value) -> Value:
    """Return a number as one of Python's own kind, whatever it was computed from."""
    if not isinstance(number, Number):
        return number
    return replace(number, from_numpy=False, is_mixed=False, tag=None)


def same_tuple(like: tuple[Value, ...], items: Iterable[Value]) -> tuple[Value, ...]:
    """Return a tuple of other items that is of the same class, which may be a named tuple."""
    return tuple.__new__(type(like), items)


def is_word(value: Value) -> bool:
    """Whether it is a known text or member of an Enum."""
    return type(value) in (str, np.str_) or isinstance(value, Enum)


def is_constant(value: Value) -> bool:
    """Whether it is a known value that cannot change."""
    if isinstance(value, tuple):
        return all(map(is_constant, value))
    if isinstance(value, Enum):
        return is_constant(value.value)
    return not isinstance(value, Symbol) and bool(kind_of(value) or value is None or is_word(value))


def refuse(value: Value, use: str) -> Untranslatable:
    """The error for a value that cannot be put to some use, such as "is used as a number"."""
    if isinstance(value, Unusable):
        problem = Untranslatable(value.reason)
        problem.is_consequence = value is FAILED
        return problem
    if value is None:
        return Untranslatable(f"None {use}; does a method lack its `return`?")
    if isinstance(value, InModel):
        return Untranslatable(f"{'.'.join(('model', *value.path))} {use}")
    words: dict[type, str] = {Agent: "an agent", Number: "a number", GroupLabel: "a group's label"}
    words |= {Series: "a range or a list of neighbours", Namespace: "an object", List: "a list"}
    words |= {Array: "an array", Formula: "an array", Comprehension: "a generator", str: "a text"}
    words |= {Label: "a text or a member of an Enum", Maybe: "a value that may be None"}
    return Untranslatable(f"{words.get(type(value), f'a {type(value).__name__}')} {use}")
