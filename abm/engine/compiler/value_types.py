"""The types of the values that compiled code can keep, and the numbers that each is made of.

A value of any of these types is a fixed list of numbers, its *parts*. So one mechanism serves the
two sides of a branch, a variable that a loop changes, an attribute and an item of a list.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import reduce

from abm.engine.compiler.operations import COPY
from abm.engine.compiler.program import NUMPY_TYPES, Program
from abm.engine.compiler.values import (
    ANYTHING,
    TAGGED_TYPES,
    UNSET,
    Agent,
    Array,
    Label,
    List,
    Maybe,
    Number,
    Operand,
    Untranslatable,
    Value,
    always_from_numpy,
    as_pythons,
    from_numpy,
    is_constant,
    is_word,
    kind_of,
    refuse,
    tag_of,
    widest,
)

MOST_OPTIONS = 256
Parts = Iterator[Value]


class ValueType:
    """This base class is also the type of no value at all, such as the items of an empty list."""

    noun = "nothing"

    def __repr__(self) -> str:
        return "NOTHING"

    @property
    def kinds(self) -> tuple[type, ...]:
        """bool, int or float for each part."""
        return ()

    def parts(self, program: Program, value: Value) -> list[Operand]:
        """Take apart a value of this type or of a narrower one."""
        if value is ANYTHING:
            return [kind() for kind in self.kinds]
        return self._split(program, value)

    def _split(self, program: Program, value: Value) -> list[Operand]:
        return []

    def build(self, program: Program, parts: Parts) -> Value:
        """Make a value from the next few parts."""
        return ANYTHING

    @property
    def members(self) -> tuple["ValueType", ...]:
        """The types of the values that are directly inside one of these."""
        return ()

    def walk(self) -> Iterator["ValueType"]:
        yield self
        for member in self.members:
            yield from member.walk()


NOTHING = ValueType()


@dataclass(frozen=True)
class NumberType(ValueType):
    kind: type
    from_numpy: bool = False
    is_mixed: bool = False
    has_tag: bool = False
    """Whether its values differ in their types in Python, so that each must say which it has."""
    noun = "a number"

    @property
    def kinds(self) -> tuple[type, ...]:
        return (self.kind, int) if self.has_tag else (self.kind,)

    def _split(self, program: Program, value: Value) -> list[Operand]:
        return [program.cast(value, self.kind), tag_of(value)][: len(self.kinds)]

    def build(self, program: Program, parts: Parts) -> Value:
        part, tag = next(parts), next(parts) if self.has_tag else None
        if isinstance(tag, Number):
            part = part if isinstance(part, Number) else program.compute(COPY, self.kind, part)
            return replace(part, from_numpy=self.from_numpy, is_mixed=self.is_mixed, tag=tag)
        cls = TAGGED_TYPES[tag_of(self.kind()) | self.from_numpy if tag is None else tag]
        if not isinstance(part, Number):
            return cls(part)
        narrowed = program.cast(part, kind_of(cls()) or float)
        return replace(as_pythons(narrowed), from_numpy=from_numpy(cls()))


@dataclass(frozen=True)
class AgentType(ValueType):
    noun = "an agent"

    @property
    def kinds(self) -> tuple[type, ...]:
        return (int,)

    def _split(self, program: Program, value: Agent) -> list[Operand]:
        return [value.index]

    def build(self, program: Program, parts: Parts) -> Value:
        return Agent(next(parts))


@dataclass(frozen=True)
class LabelType(ValueType):
    options: tuple[object, ...]
    noun = "a text or a member of an Enum"

    @property
    def kinds(self) -> tuple[type, ...]:
        return (int,)

    def _split(self, program: Program, value: Value) -> list[Operand]:
        return [value.code if isinstance(value, Label) else code_of(value)]

    def build(self, program: Program, parts: Parts) -> Value:
        code = next(parts)
        return self.options[0] if len(self.options) == 1 else Label(code, self.options)


@dataclass(frozen=True)
class MaybeType(ValueType):
    inner: ValueType
    empty: object
    noun = "None"

    @property
    def kinds(self) -> tuple[type, ...]:
        return bool, *self.inner.kinds

    @property
    def members(self) -> tuple[ValueType, ...]:
        return (self.inner,)

    def _split(self, program: Program, value: Value) -> list[Operand]:
        present: Operand = True
        if value is self.empty:
            value, present = ANYTHING, False
        elif isinstance(value, Maybe) and value.empty is self.empty:
            value, present = value.value, value.present
        elif isinstance(value, Agent) and self.empty is None:
            present = value.present
        return [present, *self.inner.parts(program, value)]

    def build(self, program: Program, parts: Parts) -> Value:
        present, value = next(parts), self.inner.build(program, parts)
        if value is ANYTHING or present is False:
            return self.empty
        if isinstance(value, Agent) and self.empty is None:
            return Agent(value.index, present)
        return value if present is True else Maybe(value, present, self.empty)


@dataclass(frozen=True)
class TupleType(ValueType):
    items: tuple[ValueType, ...]
    cls: type = tuple
    """tuple, or a class of named tuples."""
    noun = "a tuple"

    @property
    def kinds(self) -> tuple[type, ...]:
        return tuple(kind for item in self.items for kind in item.kinds)

    @property
    def members(self) -> tuple[ValueType, ...]:
        return self.items

    def _split(self, program: Program, value: tuple[Value, ...]) -> list[Operand]:
        pairs = zip(self.items, value, strict=True)
        return [part for kind, item in pairs for part in kind.parts(program, item)]

    def build(self, program: Program, parts: Parts) -> Value:
        return tuple.__new__(self.cls, [item.build(program, parts) for item in self.items])


@dataclass(frozen=True)
class ArrayType(ValueType):
    """Its parts are the address, the shape and the strides, but not a last stride of `step`."""

    kind: type
    dimensions: int
    step: int | None
    is_new: bool = False
    is_view: bool = False
    is_read_only: bool = False
    noun = "an array"

    @property
    def kinds(self) -> tuple[type, ...]:
        return (int,) * (2 * self.dimensions + (self.step is None))

    def _split(self, program: Program, value: Array) -> list[Operand]:
        parts: list[Operand] = [value.address, *value.shape, *value.strides]
        return parts[: len(self.kinds)]

    def build(self, program: Program, parts: Parts) -> Value:
        address, *sizes = [next(parts) for _ in self.kinds]
        step: Value = self.step
        shape, strides = sizes[: self.dimensions], [*sizes, step][self.dimensions :]
        flags = self.is_new, self.is_view, self.is_read_only
        return Array(address, tuple(shape), tuple(strides[: self.dimensions]), self.kind, *flags)


class Fact(Enum):
    STORED = "an attribute may hold it"
    CHANGED = "a turn may change it in place"
    RESIZED = "a turn may change its length"


class ListType(ValueType):
    """The type of all the lists that may flow to the same places.

    What a list will hold shows only in the code that fills it. So this type is widened in place as
    that code is found, and two that meet are merged into one.
    """

    noun = "a list"

    def __init__(self, container: type, item: ValueType = NOTHING) -> None:
        self.container = container
        """list, deque or tuple, or Sequence for one of the engine's that can only be read."""
        self._item, self._merged_into = item, self
        self._facts: set[Fact] = set()

    @property
    def root(self) -> "ListType":
        return self if self._merged_into is self else self._merged_into.root

    @property
    def item(self) -> ValueType:
        return self.root._item

    @property
    def facts(self) -> set[Fact]:
        """What may happen to such a list."""
        return self.root._facts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ListType) and self.root is other.root

    def __hash__(self) -> int:
        return hash(self.container)

    def __repr__(self) -> str:
        facts = sorted(fact.name for fact in self.facts)
        return f"ListType({self.container.__name__}, {self.item}, {facts})"

    def widen(self, item: ValueType) -> None:
        if any(inner == self for inner in item.walk()):
            raise Untranslatable("a list may hold a list of its own kind")
        joined = join(self.item, item)
        self.root._item = joined

    def merge(self, other: "ListType") -> None:
        if self != other:
            self.widen(other.item)
            other.widen(self.item)
            self.facts.update(other.facts)
            other.root._merged_into = self.root

    @property
    def kinds(self) -> tuple[type, ...]:
        return (int,)

    @property
    def members(self) -> tuple[ValueType, ...]:
        return (self.item,)

    def _split(self, program: Program, value: Value) -> list[Operand]:
        return [(value if isinstance(value, List) else program.as_list(value, self)).address]  # type: ignore[attr-defined]

    def build(self, program: Program, parts: Parts) -> Value:
        return List(next(parts), self)


def is_plain_tuple(cls: type) -> bool:
    return cls is tuple or (issubclass(cls, tuple) and "_fields" in vars(cls))


def code_of(option: object) -> int:
    """A number for a text or a member of an Enum, which is the same in every process."""
    name = (
        f"{type(option).__qualname__}.{option.name}" if isinstance(option, Enum) else f"'{option}"
    )
    digest = hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=6).digest()
    return int.from_bytes(digest)


def label_type(*options: object) -> LabelType:
    """The type for these texts, and for all the members of the Enums that the others belong to."""
    members = [m for option in options if isinstance(option, Enum) for m in type(option)]
    by_code: dict[int, object] = {}
    for option in (
        *members,
        *(str(o) if isinstance(o, str) and not isinstance(o, Enum) else o for o in options),
    ):
        if type(by_code.setdefault(code_of(option), option)) is not type(option):
            raise Untranslatable(f"two Enums have the name {type(option).__name__}")
    if len(by_code) > MOST_OPTIONS:
        raise Untranslatable(f"a text has more than {MOST_OPTIONS} different values")
    return LabelType(tuple(by_code[code] for code in sorted(by_code)))


def type_of(value: Value) -> ValueType:
    """Return a value's type, or refuse one that compiled code cannot keep."""
    if kind := kind_of(value):
        is_mixed = from_numpy(value) and not always_from_numpy(value)
        return NumberType(kind, from_numpy(value), is_mixed, isinstance(tag_of(value), Number))
    if value is ANYTHING:
        return NOTHING
    if value is None or value is UNSET:
        return MaybeType(NOTHING, value)
    if is_word(value) and is_constant(value):
        return label_type(value)
    match value:
        case Agent(_, present):
            return AgentType() if present is True else MaybeType(AgentType(), None)
        case Label(_, options):
            return LabelType(options)
        case Maybe(inner, _, empty):
            return MaybeType(type_of(inner), empty)
        case List(_, list_type):
            return list_type
        case Array(_, shape, (*_, last), kind, is_new, is_view, is_read_only):
            step = None if isinstance(last, Number) else last
            return ArrayType(kind, len(shape), step, is_new, is_view, is_read_only)
        case tuple() if is_plain_tuple(type(value)):
            return TupleType(tuple(map(type_of, value)), type(value))
    raise refuse(value, "is kept in a list, in an attribute or beyond a branch; put it in `list()`")


def join(*types: ValueType) -> ValueType:
    """Return the narrowest type that holds the values of all of these."""
    return reduce(_join, types, NOTHING)


def _join(a: ValueType, b: ValueType) -> ValueType:
    if a is NOTHING or b is NOTHING or a == b:
        return b if a is NOTHING else a
    for empty in (UNSET, None):
        if any(isinstance(each, MaybeType) and each.empty is empty for each in (a, b)):
            inner = (
                e.inner if isinstance(e, MaybeType) and e.empty is empty else e for e in (a, b)
            )
            return MaybeType(join(*inner), empty)
    match a, b:
        case NumberType(), NumberType():
            is_mixed = a.is_mixed or b.is_mixed or a.from_numpy != b.from_numpy
            return NumberType(widest(a.kind, b.kind), a.from_numpy or b.from_numpy, is_mixed, True)
        case LabelType(), LabelType():
            return label_type(*a.options, *b.options)
        case TupleType(), TupleType() if (a.cls, len(a.items)) == (b.cls, len(b.items)):
            return TupleType(tuple(map(_join, a.items, b.items)), a.cls)
        case TupleType(items, cls), TupleType() | ListType() if cls is tuple:
            return _join(b, ListType(tuple, join(*items)))
        case ListType(), TupleType(items, cls) if cls is tuple:
            return _join(a, ListType(tuple, join(*items)))
        case ListType(), ListType() if a.container is b.container:
            a.merge(b)
            return a
        case ArrayType(), ArrayType() if (a.kind, a.dimensions) == (b.kind, b.dimensions):
            return replace(
                a,
                step=a.step if a.step == b.step else None,
                is_new=a.is_new and b.is_new,
                is_view=a.is_view or b.is_view,
                is_read_only=a.is_read_only or b.is_read_only,
            )
        case ArrayType(), ArrayType():
            raise Untranslatable("arrays of different dtypes or dimensions take each other's place")
    other = f"{b.noun} of another kind" if a.noun == b.noun else b.noun
    raise Untranslatable(f"a value is sometimes {a.noun} and sometimes {other}")


def refers_to_memory(value_type: ValueType) -> bool:
    return any(isinstance(each, ListType | ArrayType) for each in value_type.walk())


def has_view(value_type: ValueType) -> bool:
    return any(isinstance(each, ArrayType) and each.is_view for each in value_type.walk())


def check_can_be_stored(value_type: ValueType) -> None:
    if has_view(value_type):
        raise Untranslatable("a part of an array is kept beyond the turn; keep a `.copy()` of it")


def as_stored(value_type: ValueType) -> ValueType:
    """Widen a type to what its values are once they have been Python objects between two steps."""
    match value_type:
        case ArrayType(kind, dimensions):
            return join(value_type, ArrayType(kind, dimensions, NUMPY_TYPES[kind]().itemsize))
        case MaybeType(inner, empty):
            return MaybeType(as_stored(inner), empty)
        case TupleType(items, cls):
            return TupleType(tuple(map(as_stored, items)), cls)
        case ListType():
            value_type.facts.add(Fact.STORED)
            value_type.widen(as_stored(value_type.item))
    return value_type
