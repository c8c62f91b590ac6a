"""Keeps the plain attributes that a compiled loop uses in step with the Python objects.

Python's objects are the truth between two calls of the engine. Their values are copied into memory
before compiled turns, and what those have changed is copied back after them.
"""

import random
import weakref
from dataclasses import dataclass, field
from operator import is_
from typing import TYPE_CHECKING

import numpy as np

from abm.engine.compiler.attributes import ADDRESSES, SHARED, values_of
from abm.engine.compiler.discoveries import Outside, words_before
from abm.engine.compiler.lookups import resolve
from abm.engine.compiler.observing import TypeCheck
from abm.engine.compiler.operations import Resource
from abm.engine.compiler.translation import Translation
from abm.engine.compiler.value_types import ListType, ValueType, refers_to_memory
from abm.engine.compiler.values import Value
from abm.engine.population.objects import Population
from abm.engine.running.packing import PackedArrays, Packer
from abm.support.distributions import address_of_generator
from abm.support.intrinsics import aligned_zeros
from abm.support.python_random import follow_twin, numpy_twin
from abm.support.raw_memory import ALLOWANCE, WORD, empty_heap

if TYPE_CHECKING:
    from abm.engine.model import PairModel

_LEAST_ALLOWANCE = 2**24
_ALLOWANCE_FOR_AN_AGENT = 1024
"""So many bytes of lists and arrays may pile up before the unused ones are dropped."""


@dataclass
class _Attribute:
    key: str | Outside
    type: ValueType
    words: np.ndarray
    """Its place in memory, with a row for each agent or else one row."""
    next_words: np.ndarray | None = None
    """If all agents update at once: the same for the values that they will have after the round."""
    values: list[Value] | None = None
    """The objects that were packed last, if `packed` still stands for them."""
    packed: np.ndarray = field(default_factory=lambda: np.empty(0))
    arrays: list[PackedArrays] = field(default_factory=list)
    held_back: tuple[np.ndarray, list[Value]] | None = None
    """The rows and the next values of the agents who have had their turn in an unfinished round."""

    def holds(self, values: list[Value]) -> bool:
        """Whether these are the very objects for which its words stand."""
        return self.values is not None and all(map(is_, values, self.values))


class Memory:
    """The array `memory` of one loop, and all that it points to."""

    def __init__(
        self, model: "PairModel", population: Population, translation: Translation
    ) -> None:
        self._model, self._population, self._found = model, population, translation.found
        own, shared = translation.found.own, translation.found.shared
        self.words = np.zeros(SHARED + words_before(shared, None), np.int64)
        weakref.finalize(self, empty_heap, self.words, 0)
        self._records = self._new_records("records")
        is_held_back = translation.facts.synchronous and translation.found.written
        self._next_records = self._new_records("next_records") if is_held_back else None
        self._attributes = []
        for key, kind in own.items():
            columns = slice(start := words_before(own, key), start + len(kind.kinds))
            later = None if self._next_records is None else self._next_records[:, columns]
            self._attributes.append(_Attribute(key, kind, self._records[:, columns], later))
        for outside, kind in shared.items():
            start = SHARED + words_before(shared, outside)
            words = self.words[np.newaxis, start : start + len(kind.kinds)]
            self._attributes.append(_Attribute(outside, kind, words))
        self._packer = Packer(population)
        self._is_loaded, self._changes_objects = False, translation.found.changes_objects
        self._is_packed = False
        """Whether the heap and the packer's buffers still hold what the words refer to."""
        self._resources = translation.resources
        self._rng: np.random.Generator | None = None
        self._twin: np.random.Generator | None = None
        """A generator that draws the numbers of `_random` for it, between `begin` and `end`."""
        self._random: random.Random | None = None
        self._has_begun = False

    def _new_records(self, name: str) -> np.ndarray:
        shape = self._model.network.n, words_before(self._found.own, None)
        records = aligned_zeros(shape[0] * shape[1], np.dtype(np.int64)).reshape(shape)
        self.words[ADDRESSES[name]] = records.__array_interface__["data"][0]
        return records

    def load(self) -> bool:
        """Copy the attributes into memory. Return False if one has a type that was not expected."""
        self._is_loaded = False
        everything = [values_of(a.key, self._model, self._population) for a in self._attributes]
        are_same = list(map(_Attribute.holds, self._attributes, everything))
        if not (self._is_packed and all(are_same) and self._packer.is_current):
            self._is_packed = False
            if not self._pack(everything, are_same):
                return False
        self._is_loaded = self._is_packed = True
        return True

    def _pack(self, everything: list[list[Value]], are_same: list[bool]) -> bool:
        check, packer = TypeCheck(self._model), Packer(self._population)
        for attribute, values, is_same in zip(self._attributes, everything, are_same, strict=True):
            has_lists = any(isinstance(each, ListType) for each in attribute.type.walk())
            if has_lists or not is_same or any(arrays.have_moved for arrays in attribute.arrays):
                if not check.passes(values, attribute.type):
                    return False
                earlier = len(packer.arrays)
                attribute.words[:] = attribute.packed = packer.pack(values, attribute.type)
                attribute.arrays, attribute.values = packer.arrays[earlier:], values
            else:
                packer.arrays += attribute.arrays
            if attribute.next_words is not None:
                attribute.next_words[:] = attribute.words
                if attribute.held_back:
                    rows, values = attribute.held_back
                    attribute.next_words[rows] = packer.pack(values, attribute.type)
        self._packer = packer
        self._empty_heap()
        return True

    def _empty_heap(self) -> None:
        for_agents = _ALLOWANCE_FOR_AN_AGENT * len(self._records)
        empty_heap(self.words, _LEAST_ALLOWANCE + for_agents + 4 * self._packer.size)

    def begin(self, rng: np.random.Generator, python_rng: random.Random) -> None:
        """Get ready for a call of the loop, which draws from these generators."""
        if self._has_begun:
            return
        if not (self._is_loaded or self.load()):
            raise RuntimeError("an attribute has changed its type while the agents were running")
        if Resource.RNG in self._resources and rng is not self._rng:
            self._rng, self.words[ADDRESSES["rng"]] = rng, address_of_generator(rng)
        if Resource.PYTHON_RNG in self._resources:
            self._twin, self._random = numpy_twin(python_rng, self._twin), python_rng
            self.words[ADDRESSES["python_rng"]] = address_of_generator(self._twin)
        self._has_begun = True

    def end(self, *, is_only_read: bool = False) -> None:
        """Let Python see all that the loop has done since `begin`.

        If Python will only read the attributes, the loop can usually go on from what is in memory.
        The caller must then end once more, before any other code runs.
        """
        try:
            self._end(is_only_read)
        except KeyboardInterrupt:  # half of the changes would leave the model broken
            self._end(is_only_read=False)
            raise

    def _end(self, is_only_read: bool) -> None:
        if not self._has_begun:
            return
        if self._changes_objects:
            self._is_loaded = False
            for attribute in self._attributes:
                if attribute.key in self._found.written:
                    self._copy_back(attribute)
            self._packer.update_lists()
        if is_only_read and not self._packer.has_made_objects:  # which are copies of the loop's
            return
        if self._random and self._twin:
            follow_twin(self._random, self._twin)
        self._has_begun = False

    def _copy_back(self, attribute: _Attribute) -> None:
        key, words = attribute.key, attribute.words
        rows = np.flatnonzero((words != attribute.packed).any(axis=1))
        values = self._packer.unpack(words[rows], attribute.type)
        known, attribute.values = attribute.values, None
        if isinstance(key, Outside):
            for value in values:
                vars(resolve(self._model, key.owner))[key.name] = value
        elif values:
            agents = self._population.agents
            self._population.setters[key]  # which makes the name known
            for row, value in zip(rows.tolist(), values, strict=True):
                agents[row].__dict__[key] = value
        if known and not (values and refers_to_memory(attribute.type)):
            for row, value in zip(rows.tolist(), values, strict=True):
                known[row] = value
            attribute.values = known
        attribute.packed = words.copy()
        if (later := attribute.next_words) is not None:
            rows = np.flatnonzero((later != words).any(axis=1))
            attribute.held_back = rows, self._packer.unpack(later[rows], attribute.type)

    def tidy(self) -> None:
        """Drop the lists and arrays that are no longer in use, if they take too much room."""
        if self.words[ALLOWANCE // WORD] < 0:
            self.end()
            self._is_loaded = self._is_packed = False
            self._empty_heap()

    def end_round(self) -> None:
        """Give all agents the values that were held back until the end of the round."""
        if self._next_records is not None:
            self._records[:] = self._next_records
