"""The basic operations on lists and arrays in memory. The functions in `plain` build on them."""

import ast
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from abm.engine.compiler.choices import Choices
from abm.engine.compiler.discoveries import Discoveries
from abm.engine.compiler.operations import Cost, Instruction, Resource
from abm.engine.compiler.program import NUMPY_TYPES
from abm.engine.compiler.value_types import (
    NOTHING,
    Fact,
    ListType,
    NumberType,
    ValueType,
    check_can_be_stored,
    refers_to_memory,
    type_of,
)
from abm.engine.compiler.values import (
    Array,
    Condition,
    Formula,
    List,
    Number,
    Operand,
    Series,
    Shape,
    Untranslatable,
    Value,
    Whole,
    as_pythons,
    kind_of,
    refuse,
)
from abm.support.raw_memory import DATA, LENGTH, LIST_WORDS, MAXLEN, WORD

HEAP = Number("heap", int)
_MEMORY = Resource.MEMORY
_ALLOCATE = Instruction("allocate({}, {})", Cost.GUARDED, reads=Resource.HEAP)
_NEW_LIST = Instruction("new_list({}, {})", Cost.GUARDED, reads=Resource.HEAP)
_KEEP = Instruction("keep_for({}, {})", Cost.GUARDED, Resource.HEAP, _MEMORY)
_MOVE = Instruction("move_bytes({}, {}, {})", Cost.GUARDED, writes=_MEMORY)
IN_PLACE = "all agents update at once, and a list or an array is changed in place; assign a new one"


class Containers(Choices):
    """Adds lists and arrays to the values that `Choices` knows."""

    def __init__(
        self, group_labels: Callable[[], tuple[object, ...]], found: Discoveries, synchronous: bool
    ) -> None:
        super().__init__(group_labels)
        self.found, self._synchronous = found, synchronous

    # Values at addresses. A *safe* address is valid even where Python would not get to it.

    def load(self, value_type: ValueType, address: Whole, *, is_safe: bool = False) -> Value:
        cost, parts = Cost.CHEAP if is_safe else Cost.GUARDED, []
        for k, kind in enumerate(value_type.kinds):
            load = Instruction(f"load_{kind.__name__}({{}})", cost, reads=_MEMORY)
            parts.append(self.compute(load, kind, self.offset(address, k, WORD)))
        return value_type.build(self, iter(parts))

    def store(
        self, value_type: ValueType, address: Whole, value: Value, *, is_safe: bool = False
    ) -> None:
        parts = zip(value_type.kinds, value_type.parts(self, value), strict=True)
        for k, (kind, part) in enumerate(parts):
            name = kind.__name__
            new = f"select({{guard}}, {{1}}, load_{name}({{0}}))" if is_safe else "{1}"
            cost = Cost.CHEAP if is_safe else Cost.GUARDED
            store = Instruction(f"store_{name}({{0}}, {new})", cost, writes=_MEMORY)
            self.do(store, self.offset(address, k, WORD), part)

    def keep_for(self, holder: Whole, value_type: ValueType) -> None:
        """See to it that lists and arrays live as long as the memory that now refers to them."""
        if refers_to_memory(value_type):
            self.do(_KEEP, HEAP, holder)

    # Anything with a length.

    def truth(self, value: Value) -> Condition:
        if isinstance(value, List) or (isinstance(value, Series) and not value.is_iterator):
            return super().truth(self.length(value))
        return super().truth(value)

    def length(self, values: Value) -> Whole:
        """Translate `len(values)`."""
        match values := self.present(values):
            case tuple():
                return len(values)
            case List(_, list_type) if list_type.item is NOTHING:
                return 0
            case List(_, _, length):
                return self._header(values, LENGTH) if length is None else length
            case Array(_, shape) | Formula(shape):
                return shape[0]
            case Series(length, is_iterator=False):
                return length
        raise refuse(values, "has no length")

    def series(self, values: Value) -> Series:
        """Return what a loop over some values goes through."""
        match values := self.present(values):
            case Series():
                return values
            case tuple():
                return Series(len(values), lambda k: self.item(values, k))
            case List(_, list_type) if list_type.item is not NOTHING:
                return Series(
                    self.length(values), lambda k: self.item(values, k), self._has(values)
                )
            case List() | Array() | Formula():
                return Series(self.length(values), lambda k: self.item(values, k))
        raise refuse(values, "is looped over")

    def _has(self, items: List) -> Callable[[Whole], Condition] | None:
        """Return a test of whether a list still has some position, if a loop could change it."""
        if self.is_trusted or Fact.RESIZED not in items.type.facts:
            return None
        at_first = self._header(items, DATA), self.length(items)

        def has(position: Whole) -> Condition:
            if items.type.container is deque:
                changed = self.negate(
                    self.equal((self._header(items, DATA), self.length(items)), at_first)
                )
                self.fail_if(changed, RuntimeError, "deque mutated during iteration")
            return self.order(ast.Lt, position, self.length(items))

        return has

    def position(self, index: Value, values: Value) -> Whole:
        """Check an index, and count it from the front if it is negative."""
        position = self.whole(index, "is used as an index")
        if self.is_trusted:
            return position
        length = self.length(values)
        is_negative = self.truth(self.order(ast.Lt, position, 0))
        position = self.select(is_negative, self.offset(length, position), position)
        if isinstance(position, Number) or isinstance(length, Number):
            outside: Condition = self.compute(
                "np.uint64({}) >= np.uint64({})", bool, position, length
            )
        else:
            outside = not 0 <= position < length
        self.fail_if(outside, IndexError, "index out of range")
        return position if outside is not True else 0

    def item(self, values: Value, position: Whole) -> Value:
        """Translate `values[position]` for a position that has been checked."""
        match values:
            case tuple() if values:
                return self.pick(values, position)
            case List(_, list_type):
                return self.load(list_type.item, self._place_in(values, position))
            case Array(address, (_, *shape), (stride, *strides), kind):
                address = self.offset(address, position, stride)
                if not shape:
                    return self.load(NumberType(kind, from_numpy=True), address)
                rest = {"shape": tuple(shape), "strides": tuple(strides)}
                return replace(values, address=address, is_view=True, **rest)  # type: ignore[arg-type]
            case Formula((_, *shape), number, kind):
                row = Formula(tuple(shape), lambda later: number((position, *later)), kind)
                return row if shape else number((position,))
            case Series(_, item, is_iterator=False):
                return item(position)
        raise refuse(values, "is indexed")

    def set_item(self, values: Value, position: Whole, value: Value) -> None:
        """Translate `values[position] = value` for a position that has been checked."""
        if isinstance(values, List):
            value = self._prepare(values, value)
            self.store(values.type.item, self._place_in(values, position), value)
        elif isinstance(values, Array) and len(values.shape) == 1:
            self.note_change(values)
            self.put(values, position, value)
        else:
            raise refuse(values, "has an item set")

    def note_change(self, values: List | Array) -> None:
        """Note that a list or an array is changed in place, or refuse that."""
        self.memory_writes += 1
        if isinstance(values, List):
            values.type.facts.add(Fact.CHANGED)
            is_shared = Fact.STORED in values.type.facts and not values.is_new
        else:
            if values.is_read_only:
                raise Untranslatable(
                    "an array is changed in place that is read-only, or is a `State` that is also "
                    "assigned to while its old value is in use; take a `.copy()` of that"
                )
            is_shared = not values.is_new
            self.found.changes_arrays |= is_shared
        if is_shared and self._synchronous:
            raise Untranslatable(IN_PLACE)

    # Lists.

    def new_list(self, site: Hashable, room: Whole, container: type = list) -> List:
        """Make an empty list with room for so many items. `site` names the code that makes it."""
        list_type = self.found.lists.setdefault((site, container), ListType(container))
        return self._with_room(list_type, room)

    def _with_room(self, list_type: ListType, room: Whole) -> List:
        size = _size_of(list_type.item)
        address = self.compute(_NEW_LIST, int, HEAP, self.offset(size, room, size))
        return List(address, list_type, is_new=True)

    def put_in_new(self, items: List, position: Whole, value: Value) -> None:
        """Write into the room of a new list. It needs no branch, as one spare place is there."""
        value = self._admit(items.type, value)
        self._write_spare(
            items.type.item, self._place_in(replace(items, length=0), position), value, Cost.CHEAP
        )

    def with_length(self, items: List, length: Whole) -> List:
        """Finish a new list whose items have been written."""
        self._set_header(items, LENGTH, length)
        return items if Fact.RESIZED in items.type.facts else replace(items, length=length)

    def written_out(self, site: Hashable, values: Sequence[Value]) -> List:
        """Make a list of these values."""
        return self.as_list(values, self.found.lists.setdefault((site, list), ListType(list)))

    def as_list(self, values: Sequence[Value], list_type: ListType) -> List:
        values = [self._admit(list_type, value) for value in values]
        items = self._with_room(list_type, len(values))
        for position, value in enumerate(values):
            self.put_in_new(items, position, value)
        return self.with_length(items, len(values))

    def _admit(self, list_type: ListType, value: Value) -> Value:
        """Widen a list's type to hold a value, and return the value as it will be kept."""
        list_type.widen(value_type := type_of(value := self.plain(value)))
        if Fact.STORED in list_type.facts:
            check_can_be_stored(value_type)
        return value

    def append(self, items: List, value: Value) -> None:
        items.type.facts.add(Fact.RESIZED)
        self._append(items, self._prepare(items, value), Cost.GUARDED)

    def append_to_new(self, items: List, value: Value) -> None:
        """Append to a list that nothing else holds yet. This needs no branch of its own."""
        self._append(items, self._admit(items.type, value), Cost.CHEAP)

    def _append(self, items: List, value: Value, cost: Cost) -> None:
        item_type = items.type.item
        after_last = Instruction("after_last({}, {}, {})", cost, reads=Resource.HEAP)
        address = self.compute(after_last, int, HEAP, items.address, _size_of(item_type))
        self._write_spare(item_type, address, value, cost)
        lengthen = Instruction("store_int({0}, load_int({0}) + {guard})", cost, writes=_MEMORY)
        self.do(lengthen, self.offset(items.address, LENGTH))

    def _write_spare(self, item_type: ValueType, address: Whole, value: Value, cost: Cost) -> None:
        """Write an item beyond a list's length, where it does no harm if it was not wanted."""
        parts = zip(item_type.kinds, item_type.parts(self, value), strict=True)
        for k, (kind, part) in enumerate(parts):
            store = Instruction(f"store_{kind.__name__}({{}}, {{}})", cost, writes=_MEMORY)
            self.do(store, self.offset(address, k, WORD), part)

    def _prepare(self, items: List, value: Value) -> Value:
        """Do what is due before a value is put into a list, and return it as it will be kept."""
        self.note_change(items)
        self.keep_for(items.address, type_of(value := self._admit(items.type, value)))
        return value

    def remove_at(self, items: List, position: Whole) -> None:
        self.note_change(items)
        items.type.facts.add(Fact.RESIZED)
        size, length = _size_of(items.type.item), self.offset(self.length(items), -1)
        if position == 0:
            self._set_header(items, DATA, self._place_in(items, 1))
        else:
            gap, later = self._place_in(items, position), self.offset(length, position, -1)
            self.do(_MOVE, gap, self.offset(gap, size), self.offset(0, later, size))
        self._set_header(items, LENGTH, length)

    def shorten(self, items: List, length: Whole) -> None:
        self.note_change(items)
        items.type.facts.add(Fact.RESIZED)
        self._set_header(items, LENGTH, length)

    def limit_of(self, items: List) -> Whole:
        """The `maxlen` of a deque, or -1."""
        return self._header(items, MAXLEN)

    def set_limit(self, items: List, limit: Whole) -> None:
        self._set_header(items, MAXLEN, limit)

    def _place_in(self, items: List, position: Whole) -> Whole:
        is_fixed = items.length is not None
        data = (
            self.offset(items.address, LIST_WORDS, WORD) if is_fixed else self._header(items, DATA)
        )
        return self.offset(data, position, _size_of(items.type.item))

    def _header(self, items: List, field: int) -> Whole:
        return self.load(NumberType(int), self.offset(items.address, field))

    def _set_header(self, items: List, field: int, value: Whole) -> None:
        self.store(NumberType(int), self.offset(items.address, field), value)

    # Arrays.

    def new_array(self, shape: Shape, kind: type) -> Array:
        size, *strides = (self.offset(0, self.count_in(shape[k:]), WORD) for k in range(len(shape)))
        return Array(self.compute(_ALLOCATE, int, HEAP, size), shape, (*strides, WORD), kind, True)

    def count_in(self, shape: Shape) -> Whole:
        return reduce(partial(self.offset, 0), shape)

    def put(self, array: Array, position: Whole, value: Value) -> None:
        address = self.offset(array.address, position, array.strides[0])
        self.store(NumberType(array.kind), address, self.as_numpy(value, array.kind))

    def as_numpy(self, value: Value, kind: type | None = None) -> Operand:
        """Return a number as the NumPy scalar that an array of this kind would hold."""
        value = self.number(value)
        kind = kind or kind_of(value) or float
        if kind is int and isinstance(value, Number) and value.kind is float:
            self.fail_if(self.order(ast.NotEq, value, value), ValueError, "NaN is no whole number")
        if not isinstance(value := self.cast(value, kind), Number):
            return NUMPY_TYPES[kind](value)
        return replace(as_pythons(value), from_numpy=True)


def _size_of(value_type: ValueType) -> int:
    return len(value_type.kinds) * WORD


def kind_of_dtype(dtype: Value) -> type:
    """bool, int or float for what may be given as a `dtype`, or else refuse it."""
    for kind, scalar in NUMPY_TYPES.items():
        if isinstance(dtype, type | str) and np.dtype(dtype) == scalar:
            return kind
    raise Untranslatable(f"an array has the dtype {dtype}; use bool, int or float")
