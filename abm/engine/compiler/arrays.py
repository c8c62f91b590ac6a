"""Translates indexing an array, and changing it in place."""

from dataclasses import replace
from functools import partial

import numpy as np

from abm.engine.compiler.formulas import Formulas, has_items
from abm.engine.compiler.library import ELEMENTWISE
from abm.engine.compiler.plain import builtins, vectors
from abm.engine.compiler.value_types import NumberType
from abm.engine.compiler.values import (
    Array,
    Formula,
    List,
    Number,
    Series,
    Untranslatable,
    Value,
    Whole,
    refuse,
    widest,
)


class Arrays(Formulas):
    def get(self, array: Array | Formula, index: Value) -> Value:
        """Translate `array[index]`."""
        program = self._program
        if (picker := self._picker(index)) is not None:
            numbers = self.flat(array) if len(picker.shape) > 1 else self.vector(array)
            return self._call(vectors.items_at, numbers, self._positions(numbers, picker))
        if not isinstance(index, tuple | slice | None):
            return program.item(array, program.position(index, array))
        view = self._view(array if isinstance(array, Array) else self.stored(array), index)
        return view if view.shape else program.load(NumberType(view.kind, True), view.address)

    def set(self, array: Value, index: Value, value: Value) -> None:
        """Translate `array[index] = value`."""
        program, picker = self._program, self._picker(index)
        if not isinstance(array, Array):
            raise refuse(array, "has an item set")
        if picker and len(picker.shape) > 1 and picker.kind is bool and not has_items(value):
            picker, index, value = None, (), self.map(ELEMENTWISE[np.where], picker, value, array)
        if picker:
            positions = self._positions(self.vector(array), picker)
            new = self.stored(self.spread(value, positions.shape))
            self._call(vectors.set_at, array, positions, new)
        elif (view := self._view(array, index)).shape:
            values = self.spread(value, view.shape)
            # Any other array may overlap with the part that it replaces.
            is_apart = not has_items(value) or (
                getattr(value, "is_new", False) and not array.is_new
            )
            self._call(vectors.copy_into, view, values if is_apart else self.stored(values))
        else:
            program.put(replace(view, strides=(0,)), 0, value)
        program.note_change(array)

    def update(self, array: Array, result: Value) -> None:
        """Put the result of an operator such as `+=` into its array."""
        if widest(result.kind, array.kind) is not array.kind:
            raise Untranslatable(f"an array of {array.kind.__name__} cannot hold its new values")
        self.set(array, (), result)

    def _picker(self, index: Value) -> Array | Formula | None:
        """Return an index as an array if it is a mask or a list of positions, and else None."""
        if isinstance(index, tuple) and len(index) == 1:  # as `np.nonzero` gives
            index = index[0]
        return self.as_array(index) if isinstance(index, Array | Formula | List) else None

    def _positions(self, vector: Array | Formula, picker: Array | Formula) -> Array:
        if picker.kind is bool:
            return self._call(vectors.positions_of, self.flat(picker), vector.shape[0])
        if picker.kind is float and picker.shape != (0,):
            raise Untranslatable("an array of floats is used as an index")
        return self.stored(
            self.formula(picker.shape, self.reader(self.vector(picker), picker.shape), int)
        )

    def _view(self, array: Array, index: Value) -> Array:
        """Apply whole numbers, slices and None to the axes. The result may have no axis left."""
        program, indexes = self._program, index if isinstance(index, tuple) else (index,)
        if program.is_trusted and isinstance(index, slice):  # which shortens an array of its own
            return replace(array, shape=(index.stop,))
        left = list(zip(array.shape, array.strides, strict=True))
        if sum(each is not None for each in indexes) > len(left):
            raise Untranslatable("an array gets more indexes than it has dimensions")
        address, axes = array.address, list[tuple[Whole, Whole]]()
        for each in indexes:
            length, stride = (1, 0) if each is None else left.pop(0)
            if isinstance(each, slice | None):
                taken = self.positions_in(each := each or slice(None), length)
                position = taken.item(0)
                axes.append((taken.length, program.offset(0, stride, each.step or 1)))
            else:
                position = program.position(each, replace(array, shape=(length,)))
            address = program.offset(address, position, stride)
        shape, strides = zip(*axes, *left, strict=True) if axes or left else ((), ())
        is_view = array.is_view or bool(indexes)
        return replace(array, address=address, shape=shape, strides=strides, is_view=is_view)

    def positions_in(self, index: slice, length: Whole) -> Series:
        """Return the range of positions that a slice takes from so many items."""
        if isinstance(index.step, Number) or index.step == 0:
            raise Untranslatable("a slice's step is 0, or is not written out")
        whole = partial(self._program.whole, use="is used in a slice")
        start, stop = (
            None if bound is None else whole(bound) for bound in (index.start, index.stop)
        )
        return self._call(builtins.positions_in_slice, length, start, stop, index.step or 1)
