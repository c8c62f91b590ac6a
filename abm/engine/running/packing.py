"""Turns Python values into the words of a compiled loop's memory, and back."""

import ctypes
import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import attrgetter, call, is_not
from typing import NamedTuple

import numpy as np

from abm.engine.compiler.program import NUMPY_TYPES
from abm.engine.compiler.value_types import (
    AgentType,
    ArrayType,
    Fact,
    LabelType,
    ListType,
    MaybeType,
    NumberType,
    TupleType,
    ValueType,
    code_of,
)
from abm.engine.compiler.values import TAGGED_TYPES, TAGS, Value
from abm.engine.population.objects import Population
from abm.support.raw_memory import BEGIN, DATA, END, LENGTH, LIST_WORDS, MAXLEN, WORD, gather


class PackedArrays(NamedTuple):
    words: np.ndarray
    objects: Sequence[np.ndarray]
    ids: np.ndarray
    layouts: np.ndarray

    @property
    def have_moved(self) -> bool:
        """Whether one has been resized, reshaped or made read-only in place since."""
        return not np.array_equal(_layouts(self.ids), self.layouts)


class _PackedLists:
    """Some lists of one type, and the addresses of their copies."""

    def __init__(self, list_type: ListType, addresses: np.ndarray, lists: Sequence[Value]) -> None:
        self.type, self.addresses, self.objects = list_type, addresses, lists
        self.note_contents()

    def note_contents(self) -> None:
        """Remember what the lists hold, at a moment when their copies hold the same."""
        self._lengths = list(map(len, self.objects))
        self._items = list(chain.from_iterable(self.objects))

    @property
    def have_changed(self) -> bool:
        items = chain.from_iterable(self.objects)
        is_resized = list(map(len, self.objects)) != self._lengths
        return is_resized or any(map(is_not, items, self._items))


class Packer:
    """Gives each value a row of words. An object that several values share stays one object.

    An array is not copied, as its words hold its address. A list is copied into a buffer.
    """

    def __init__(self, population: Population) -> None:
        self._population = population
        self.arrays: list[PackedArrays] = []
        self._lists: list[_PackedLists] = []
        self._buffers: list[np.ndarray] = []
        self._addresses: dict[int, int] = {}
        """The address of each list's copy, by the list's `id`."""
        self._objects: dict[object, Value] | None = None
        """The list for each address, and the array for each row of words."""
        self._stale: list[_PackedLists] = []
        """The lists whose copies in memory may differ from them."""
        self.has_made_objects = False
        """Whether it has unpacked a list or an array that a turn made."""

    @property
    def size(self) -> int:
        return sum(buffer.nbytes for buffer in self._buffers)

    @property
    def is_current(self) -> bool:
        """Whether the words that it gave still stand for the same lists and arrays."""
        return not (
            self.has_made_objects
            or any(lists.have_changed for lists in self._lists)
            or any(arrays.have_moved for arrays in self.arrays)
        )

    def pack(self, values: Sequence[Value], value_type: ValueType) -> np.ndarray:
        """Return a row of words for each of some values of a type."""
        count, width = len(values), len(value_type.kinds)
        words: Value = np.zeros((count, width), np.int64)
        match value_type if count else None:
            case NumberType(kind, has_tag=has_tag):
                words[:, 0] = np.array(values, float).view(np.int64) if kind is float else values
                if has_tag:
                    words[:, 1] = list(map(TAGS.__getitem__, map(type, values)))
            case AgentType():
                words[:, 0] = list(map(attrgetter("index"), values))
            case LabelType(options):
                codes = {(type(o), o): code_of(o) for o in options} | {
                    (np.str_, o): code_of(o) for o in options
                }
                words[:, 0] = [codes[type(value), value] for value in values]
            case MaybeType(inner, empty):
                words[:, 0] = is_there = [value is not empty for value in values]
                words[is_there, 1:] = self.pack([v for v in values if v is not empty], inner)
            case TupleType(items) if items:
                words = np.hstack(list(map(self.pack, zip(*values, strict=True), items)))
            case ArrayType():
                words[:] = [(a.ctypes.data, *a.shape, *a.strides)[:width] for a in values]
                ids = np.fromiter(map(id, values), np.int64, count)
                self.arrays.append(PackedArrays(words, values, ids, _layouts(ids)))
            case ListType() as list_type if list_type.container is tuple:  # which need no sharing
                words = self.pack(list(map(list, values)), ListType(list, list_type.item))
            case ListType() as list_type:
                known = self._addresses
                self._pack_lists(
                    [*{id(v): v for v in values if id(v) not in known}.values()], list_type
                )
                words[:, 0] = list(map(known.__getitem__, map(id, values)))
        return words

    def _pack_lists(self, lists: list[Value], list_type: ListType) -> None:
        items = self.pack(list(chain.from_iterable(lists)), list_type.item)
        lengths, width = np.fromiter(map(len, lists), np.int64, len(lists)), items.shape[1]
        is_changed = Fact.CHANGED in list_type.facts
        sizes = LIST_WORDS + width * (2 * lengths + 2 if is_changed else lengths)
        starts, buffer = sizes.cumsum() - sizes, np.zeros(sizes.sum(), np.int64)
        addresses = buffer.ctypes.data + WORD * starts
        buffer[starts + DATA // WORD] = buffer[starts + BEGIN // WORD] = (
            addresses + WORD * LIST_WORDS
        )
        buffer[starts + LENGTH // WORD], buffer[starts + END // WORD] = (
            lengths,
            addresses + WORD * sizes,
        )
        if list_type.container is deque:
            buffer[starts + MAXLEN // WORD] = [-1 if d.maxlen is None else d.maxlen for d in lists]
        counts = lengths * width
        places = np.repeat(starts + LIST_WORDS - (counts.cumsum() - counts), counts)
        buffer[places + np.arange(items.size)] = items.ravel()
        self._buffers.append(buffer)
        self._addresses.update(zip(map(id, lists), addresses.tolist(), strict=True))
        self._lists.append(packed := _PackedLists(list_type, addresses, lists))
        self._stale += [packed] * is_changed

    def unpack(self, words: np.ndarray, value_type: ValueType) -> list[Value]:
        """Return the value for each row of words. New lists stay empty until `update_lists`."""
        match value_type if len(words) else None:
            case NumberType(kind, from_numpy, has_tag=has_tag):
                column = np.ascontiguousarray(words[:, 0])
                column = _truths(column) if kind is bool else column.view(NUMPY_TYPES[kind])
                if has_tag:
                    classes = map(TAGGED_TYPES.__getitem__, words[:, 1].tolist())
                    return list(map(call, classes, column.tolist()))
                return list(column) if from_numpy else column.tolist()
            case AgentType():
                return list(map(self._population.all().__getitem__, words[:, 0].tolist()))
            case LabelType(options):
                return list(map({code_of(o): o for o in options}.__getitem__, words[:, 0].tolist()))
            case MaybeType(inner, empty):
                is_there = _truths(words[:, 0])
                present = iter(self.unpack(words[is_there, 1:], inner))
                return [next(present) if each else empty for each in is_there.tolist()]
            case TupleType(items, cls) if items:
                ends = np.cumsum([len(item.kinds) for item in items])[:-1]
                rows = zip(*map(self.unpack, np.hsplit(words, ends), items), strict=True)
                return list(rows if cls is tuple else map(cls._make, rows))  # type: ignore[attr-defined]
            case ArrayType() as array_type:
                return [self._array_at(tuple(row), array_type) for row in words.tolist()]
            case ListType() as list_type if list_type.container is tuple:
                return list(map(tuple, self._items_at(words[:, 0].copy(), list_type)))
            case ListType() as list_type:
                return self._lists_at(words[:, 0].tolist(), list_type)
        return [()] * len(words)

    def _known_objects(self) -> dict[object, Value]:
        if self._objects is None:
            self._objects = {}
            for lists in self._lists:
                self._objects.update(zip(lists.addresses.tolist(), lists.objects, strict=True))
            for words, arrays, *_ in self.arrays:
                for row, array in zip(words.tolist(), arrays, strict=True):
                    self._objects[row[0], *array.shape, *array.strides] = array
        return self._objects

    def _array_at(self, row: tuple[int, ...], array_type: ArrayType) -> np.ndarray:
        """Return the array that was packed as this row, or else a copy of one that a turn made."""
        known, key = self._known_objects(), (*row, array_type.step)[: 1 + 2 * array_type.dimensions]
        if key not in known:  # it has a word for each number, with no gaps
            self.has_made_objects = True
            address, *shape = row[: 1 + array_type.dimensions]
            words = np.array((ctypes.c_int64 * math.prod(shape)).from_address(address), np.int64)
            words, kind = words.reshape(shape), array_type.kind
            known[key] = _truths(words) if kind is bool else words.view(NUMPY_TYPES[kind]).copy()
        return known[key]

    def _lists_at(self, addresses: list[int], list_type: ListType) -> list[Value]:
        known = self._known_objects()
        new = np.array(
            [address for address in dict.fromkeys(addresses) if address not in known], np.int64
        )
        if len(new):
            self.has_made_objects = True
            lists: list[Value] = [
                deque(maxlen=None if limit < 0 else limit) if list_type.container is deque else []
                for limit in _headers(new)[:, MAXLEN // WORD].tolist()
            ]
            self._stale.append(_PackedLists(list_type, new, lists))
            known.update(zip(new.tolist(), lists, strict=True))
        return list(map(known.__getitem__, addresses))

    def update_lists(self) -> None:
        """Give each list that may have changed the items that its copy has now."""
        for lists in self._stale:  # which grows if the items are new lists
            contents = self._items_at(lists.addresses, lists.type)
            for container, items in zip(lists.objects, contents, strict=True):
                container.clear()
                container.extend(items)
            lists.note_contents()

    def _items_at(self, addresses: np.ndarray, list_type: ListType) -> Iterator[Iterator[Value]]:
        """Yield the items of each of some lists in memory."""
        headers, width = _headers(addresses), len(list_type.item.kinds)
        lengths = headers[:, LENGTH // WORD]
        words = gather(headers[:, DATA // WORD].copy(), lengths * width)
        items = iter(self.unpack(words.reshape(lengths.sum(), width), list_type.item))
        return (islice(items, length) for length in lengths.tolist())


def _layouts(ids: np.ndarray) -> np.ndarray:
    """Read what NumPy's C structure says of the arrays with these ids. Python is 50 times slower.

    Its fields are the data, the number of axes, the shape, the strides, a base, a dtype and flags.
    """
    fields = gather(ids + object.__basicsize__, np.full(len(ids), 7)).reshape(-1, 7)
    axes = fields[:, 1] & 0xFF
    return np.concatenate([fields.ravel(), gather(fields[:, 2].copy(), axes)])


def _headers(addresses: np.ndarray) -> np.ndarray:
    return gather(addresses, np.full(len(addresses), LIST_WORDS)).reshape(-1, LIST_WORDS)


def _truths(words: np.ndarray) -> np.ndarray:
    """Compiled code writes only the first byte of a boolean's word."""
    return (words & 1).astype(bool)
