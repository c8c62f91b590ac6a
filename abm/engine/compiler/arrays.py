"""Translates NumPy: making arrays, indexing them, their operators and their functions."""

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from abm.engine.compiler.containers import Containers, kind_of_dtype
from abm.engine.compiler.library import ELEMENTWISE, Translate
from abm.engine.compiler.plain import builtins, vectors
from abm.engine.compiler.value_types import NOTHING, NumberType
from abm.engine.compiler.values import (
    Array,
    Formula,
    List,
    Method,
    Number,
    Primitive,
    Series,
    Untranslatable,
    Value,
    Whole,
    kind_of,
    refuse,
    widest,
)

Call = Callable[..., Value]
"""The translator's `call`, which translates a call of any function."""
_COMPARISONS = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def is_array(value: Value) -> bool:
    return isinstance(value, Array | Formula)


def _has_items(value: Value) -> bool:
    return isinstance(value, Array | Formula | List | Series | tuple)


class Arrays:
    """Arithmetic on arrays gives a `Formula`, so that `a + b * c` needs one loop and one array."""

    def __init__(self, program: Containers, call: Call) -> None:
        self._program, self._call = program, call
        self.functions: dict[object, Callable[..., Value]] = {
            **{real: partial(self.map, translate) for real, translate in ELEMENTWISE.items()},
            **{real: partial(self._of_vector, plain) for real, plain in vectors.FUNCTIONS.items()},
            **dict.fromkeys((np.array, np.copy), self._array),
            np.asarray: lambda a, /: a if is_array(a) else self._array(a),
            np.empty: lambda shape, dtype=float: self._empty(shape, dtype),
            np.zeros: lambda shape, dtype=float: self._full(shape, 0, dtype),
            np.ones: lambda shape, dtype=float: self._full(shape, 1, dtype),
            np.full: self._full,
            np.zeros_like: partial(self._like, 0),
            np.ones_like: partial(self._like, 1),
            np.arange: lambda *bounds: self._array(call(range, *bounds), int),
            np.where: self._where,
            np.clip: lambda a, a_min=None, a_max=None: self.map(
                ELEMENTWISE[np.clip], a, a_min, a_max
            ),
            np.round: lambda a, decimals=0: self.map(ELEMENTWISE[np.round], a, decimals),
            np.dot: self._product,
            np.sum: partial(self._along_axis, vectors.sum, partial(call, sum)),
            np.mean: partial(self._along_axis, vectors.mean, partial(call, vectors.mean_of_rows)),
            np.argsort: self._argsort,
        }
        """How to translate a call of each function of NumPy."""

    # Making arrays.

    def formula(
        self, length: Whole, item: Callable[[Whole], Value], kind: type | None = None
    ) -> Formula:
        """Describe an array by its items. They are worked out once it is used, and only then."""
        program, writes = self._program, self._program.memory_writes
        if kind is None:
            with program.branch(False):
                kind = kind_of(program.number(item(program.variable(int))))

        def checked_item(position: Whole) -> Value:
            if program.memory_writes != writes:
                raise Untranslatable("an array is changed in the middle of a formula that uses it")
            return program.as_numpy(item(position), kind)

        return Formula(length, checked_item, kind or float)

    def vector(self, values: Value) -> Array | Formula:
        """Return values as NumPy would take them: as an array, which must have one dimension."""
        program = self._program
        values = program.present(values)
        if isinstance(values, Array) and len(values.shape) > 1:
            raise Untranslatable("a whole matrix is computed with; take a row of it, or use @")
        if isinstance(values, Array | Formula):
            return values
        if values == () or (isinstance(values, List) and values.type.item is NOTHING):
            return Formula(0, lambda position: np.float64(0), float)
        if not _has_items(values):
            raise refuse(values, "is used as an array")
        return self.formula(program.length(values), partial(program.item, values))

    def stored(self, values: Array | Formula) -> Array:
        """Work out all the items, into a new array."""
        array = self._program.new_array(self._program.length(values), values.kind)
        self._call(vectors.copy_into, array, values)
        return array

    def _array(self, values: Value, /, dtype: Value = None) -> Array:
        vector = self.vector(values)
        kind = vector.kind if dtype is None else kind_of_dtype(dtype)
        return self.stored(self.formula(self._program.length(vector), self._items(vector), kind))

    def _empty(self, shape: Value, dtype: Value) -> Array:
        return self._program.new_array(self.size(shape), kind_of_dtype(dtype))

    def _full(self, shape: Value, fill_value: Value, dtype: Value = None) -> Array:
        kind = None if dtype is None else kind_of_dtype(dtype)
        return self.stored(self.formula(self.size(shape), lambda position: fill_value, kind))

    def _like(self, value: int, a: Value, dtype: Value = None) -> Array:
        return self._full(self._program.length(a), value, dtype or self.vector(a).kind)

    def size(self, shape: Value) -> Whole:
        """Check the `shape` or `size` of a new array, and return its length."""
        if isinstance(shape, tuple) and len(shape) != 1:
            raise Untranslatable("an array of several dimensions is made in a turn")
        program = self._program
        length = program.whole(shape[0] if isinstance(shape, tuple) else shape, "is a length")
        program.fail_if(program.order(ast.Lt, length, 0), ValueError, "a length is negative")
        return length

    # Computing.

    def map(self, translate: Translate, /, *arguments: Value) -> Value:
        """Apply a function of numbers to arrays item by item, or to single numbers as NumPy does."""
        program = self._program
        given = [v if v is None else self._operand(v) for v in arguments]

        def of_items(*items: Value) -> Value:
            try:
                with program.errors(on_zero=False, of_maths=False):
                    return program.as_numpy(translate(program, *items))
            except TypeError:
                raise Untranslatable(
                    "a function of NumPy gets other arguments than usual"
                ) from None

        if not (lengths := [program.length(value) for value in given if is_array(value)]):
            return of_items(*given)
        length = self._common_length(lengths)
        readers = [self._items(value, length) for value in given]
        return self.formula(length, lambda k: of_items(*(read(k) for read in readers)))

    def _operand(self, value: Value) -> Value:
        value = self._program.present(value)
        return self.vector(value) if _has_items(value) else self._program.as_numpy(value)

    def _common_length(self, lengths: list[Whole]) -> Whole:
        program, length = self._program, lengths[0]
        for other in (other for other in lengths[1:] if other != length):
            before = length
            length = program.select(program.order(ast.Eq, length, 1), other, length)
            if before != 1:
                self._check_fits(other, length)
        return length

    def _check_fits(self, own: Whole, length: Whole) -> None:
        program = self._program
        differs = program.both(
            program.order(ast.NotEq, own, length), program.order(ast.NotEq, own, 1)
        )
        program.fail_if(differs, ValueError, "arrays of different lengths are combined")

    def _items(self, value: Value, length: Whole | None = None) -> Callable[[Whole], Value]:
        """Return a reader of items. A number, or an array of one, is repeated to fill a length."""
        program = self._program
        if not is_array(value):
            return lambda position: value
        if length is None or (own := program.length(value)) == length:
            return partial(program.item, value)
        step = program.cast(program.order(ast.NotEq, own, 1), int)
        if isinstance(value, Array):
            return partial(
                program.item, replace(value, strides=(program.offset(0, value.strides[0], step),))
            )
        return lambda position: program.item(value, program.offset(0, position, step))

    def spread(self, value: Value, length: Whole) -> Formula:
        """Return a number or an array as an array of a given length, as broadcasting does."""
        if is_array(value := self._operand(value)):
            self._check_fits(self._program.length(value), length)
        return self.formula(length, self._items(value, length))

    def operate(self, operation: type, a: Value, b: Value) -> Value:
        """Translate an operator or a comparison of which one side at least is an array."""
        if operation is ast.MatMult:
            return self._product(a, b)
        if operation is ast.Pow:
            return self.map(ELEMENTWISE[np.power], a, b)
        method = Containers.order if operation in _COMPARISONS else Containers.binary
        return self.map(lambda program, x, y: method(program, operation, x, y), a, b)

    def _product(self, a: Value, b: Value, /) -> Value:
        if isinstance(b, Array) and len(b.shape) == 2:
            a, b = replace(b, shape=b.shape[::-1], strides=b.strides[::-1]), a
        if isinstance(a, Array) and len(a.shape) == 2:
            return self._call(vectors.matrix_times_vector, a, self.vector(b))
        return self._call(vectors.dot, self.vector(a), self.vector(b))

    def _of_vector(self, plain: Value, a: Value, /, *others: Value, **options: Value) -> Value:
        return self._call(plain, self.vector(a), *map(self.vector, others), **options)

    def _along_axis(self, plain: Value, of_rows: Call, a: Value, /, axis: Value = None) -> Value:
        """Translate `np.sum` or `np.mean`, which with `axis=0` may also be of several vectors."""
        if axis not in (None, 0):
            raise Untranslatable("an `axis` other than 0 is given")
        return of_rows(a) if axis == 0 and self.kind_of_rows(a) else self._of_vector(plain, a)

    def kind_of_rows(self, values: Value) -> type | None:
        """Return the kind of the numbers if each of some values is an array, and otherwise None."""
        program = self._program
        with program.branch(False):
            first = program.series(values).item(program.variable(int))
        return first.kind if is_array(first) else None

    def _where(self, condition: Value, /, *sides: Value) -> Value:
        if not sides:
            return self._of_vector(vectors.nonzero, condition)
        return self.map(ELEMENTWISE[np.where], condition, *sides)

    def _argsort(self, a: Value, /, kind: Value = None) -> Value:
        if kind != "stable":
            raise Untranslatable('argsort puts equal values in any order; give it kind="stable"')
        return self._of_vector(vectors.argsort, a)

    def attribute(self, array: Array | Formula, name: str) -> Value:
        """Translate `array.name`."""
        shape = array.shape if isinstance(array, Array) else (array.length,)
        if name in vectors.METHODS:
            return Method(vectors.METHODS[name], array)
        if name == "shape" or (name == "size" and len(shape) == 1):
            return shape if name == "shape" else shape[0]
        if name == "T" and isinstance(array, Array):
            return replace(array, shape=shape[::-1], strides=array.strides[::-1], is_view=True)
        if name == "dtype" and self._program.is_trusted:
            return array.kind
        if name == "astype":
            return Primitive(lambda dtype, /: self._array(array, dtype))
        if name == "fill":
            return Primitive(lambda value, /: self.set(array, slice(None), value))
        raise Untranslatable(f"an array's `{name}` cannot be compiled")

    # Indexing.

    def get(self, array: Array | Formula, index: Value) -> Value:
        """Translate `array[index]`."""
        program = self._program
        if (positions := self._positions(array, index)) is not None:
            return self._call(vectors.items_at, self.vector(array), positions)
        if not isinstance(index, tuple | slice):
            return program.item(array, program.position(index, array))
        view = self._view(array if isinstance(array, Array) else self.stored(array), index)
        return view if view.shape else program.load(NumberType(view.kind, True), view.address)

    def set(self, array: Value, index: Value, value: Value) -> None:
        """Translate `array[index] = value`."""
        program = self._program
        if not isinstance(array, Array):
            raise refuse(array, "has an item set")
        if isinstance(value, Array) and value.is_view:  # which may overlap with what it replaces
            value = self.stored(self.vector(value))
        if (positions := self._positions(array, index)) is not None:
            values = self.stored(self.spread(value, positions.shape[0]))
            self._call(vectors.set_at, self.vector(array), positions, values)
            return
        view = self._view(array, index)
        if view.shape:
            values = self.spread(value, program.length(self.vector(view)))
            self._call(vectors.copy_into, view, self.stored(values) if view.is_view else values)
        else:
            program.put(replace(view, strides=(0,)), 0, value)
        program.note_change(array)

    def update(self, array: Array, operation: type, value: Value) -> None:
        """Translate an operator that changes an array in place, such as `+=`."""
        result = self.vector(self.operate(operation, array, value))
        if widest(result.kind, array.kind) is not array.kind:
            raise Untranslatable(f"an array of {array.kind.__name__} cannot hold its new values")
        self.set(array, (), self.stored(result))

    def _positions(self, array: Array | Formula, index: Value) -> Array | None:
        """Return the positions that a mask or a list of indexes picks, or None for other indexes."""
        if isinstance(index, tuple) and len(index) == 1:  # as `np.nonzero` gives
            index = index[0]
        if not isinstance(index, Array | Formula | List):
            return None
        index = self.vector(index)
        if index.kind is bool:
            return self._call(vectors.positions_of, index, self._program.length(array))
        if index.kind is float and self._program.length(index) != 0:
            raise Untranslatable("an array of floats is used as an index")
        return self._array(index, int)

    def _view(self, array: Array, index: Value) -> Array:
        """Apply whole numbers and slices to an array's axes. The result may have no axis left."""
        program, indexes = self._program, index if isinstance(index, tuple) else (index,)
        if len(indexes) > len(array.shape):
            raise Untranslatable("an array gets more indexes than it has dimensions")
        address, shape, strides = array.address, list[Whole](), list[Whole]()
        for each, length, stride in zip(indexes, array.shape, array.strides, strict=False):
            if not isinstance(each, slice):
                position = program.position(each, replace(array, shape=(length,)))
            elif program.is_trusted:  # whose only slices shorten an array that nobody else has
                return replace(array, shape=(each.stop,))
            else:
                taken = self.positions_in(each, length)
                position = taken.item(0)
                shape.append(taken.length)
                strides.append(program.offset(0, stride, each.step or 1))
            address = program.offset(address, position, stride)
        shape += array.shape[len(indexes) :]
        strides += array.strides[len(indexes) :]
        is_view = array.is_view or bool(indexes)
        return replace(
            array, address=address, shape=tuple(shape), strides=tuple(strides), is_view=is_view
        )

    def positions_in(self, index: slice, length: Whole) -> Series:
        """Return the range of positions that a slice takes from so many items."""
        if isinstance(index.step, Number) or index.step == 0:
            raise Untranslatable("a slice's step is 0, or is not written out")
        whole = partial(self._program.whole, use="is used in a slice")
        start, stop = (
            None if bound is None else whole(bound) for bound in (index.start, index.stop)
        )
        return self._call(builtins.positions_in_slice, length, start, stop, index.step or 1)
