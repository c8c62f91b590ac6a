"""Arithmetic on arrays. It gives a `Formula`, so that `a + b * c` needs one loop and one array."""

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np

from abm.engine.compiler.containers import Containers
from abm.engine.compiler.library import Translate
from abm.engine.compiler.plain import vectors
from abm.engine.compiler.values import (
    Array,
    Formula,
    List,
    Series,
    Shape,
    Untranslatable,
    Value,
    Whole,
    kind_of,
    refuse,
)
from abm.support.raw_memory import WORD

Call = Callable[..., Value]
"""The translator's `call`, which translates a call of any function."""
Reader = Callable[[Shape], Value]
"""Gives an array's number for a position on each of its axes."""


def is_array(value: Value) -> bool:
    return isinstance(value, Array | Formula)


def has_items(value: Value) -> bool:
    return isinstance(value, Array | Formula | List | Series | tuple)


class Formulas:
    def __init__(self, program: Containers, call: Call) -> None:
        self._program, self._call = program, call

    def formula(self, shape: Shape, number: Reader, kind: type | None = None) -> Formula:
        """Describe an array by its numbers. They are worked out once it is used, and only then."""
        program, writes = self._program, self._program.memory_writes
        if kind is None:
            with program.branch(False):
                kind = kind_of(program.number(number(tuple(program.variable(int) for _ in shape))))

        def checked(positions: Shape) -> Value:
            if program.memory_writes != writes:
                raise Untranslatable("an array is changed in the middle of a formula that uses it")
            return program.as_numpy(number(positions), kind)

        return Formula(shape, checked, kind or float)

    def as_array(self, values: Value) -> Array | Formula:
        """Return values as NumPy would take them. A list of vectors becomes a matrix."""
        program, values = self._program, self._program.present(values)
        if is_array(values):
            return values
        if not has_items(values):
            raise refuse(values, "is used as an array")
        if (length := program.length(values)) == 0:
            return Formula((0,), lambda positions: np.float64(0), float)
        if not has_items(self.example_of(values)):
            return self.formula((length,), lambda positions: program.item(values, *positions))
        with program.only_if(is_there := program.truth(length)):
            first = self.as_array(program.item(values, 0)).shape
        inner = program.select(is_there, first, (0,) * len(first))

        def number(positions: Shape) -> Value:
            row = self.as_array(program.item(values, positions[0]))
            program.fail_if(
                program.negate(program.equal(row.shape, inner)),
                ValueError,
                "the rows have different lengths",
            )
            return reduce(program.item, positions[1:], row)

        return self.formula((length, *inner), number)

    def example_of(self, values: Value) -> Value:
        """Return something of the type of a sequence's items, without adding any operation."""
        with self._program.branch(False):
            return self._program.series(values).item(self._program.variable(int))

    def vector(self, values: Value) -> Array | Formula:
        """Return values as an array, which must have one dimension."""
        if len((array := self.as_array(values)).shape) > 1:
            raise Untranslatable("a matrix is used where only a vector is compiled")
        return array

    def flat(self, values: Value) -> Array | Formula:
        """Return all the numbers of an array as a vector."""
        if len((array := self.as_array(values)).shape) == 1:
            return array
        return replace(
            self.stored(array), shape=(self._program.count_in(array.shape),), strides=(WORD,)
        )

    def stored(self, values: Array | Formula) -> Array:
        """Work out all the numbers, into a new array."""
        array = self._program.new_array(values.shape, values.kind)
        self._call(vectors.copy_into, array, values)
        return array

    def map(self, translate: Translate, /, *arguments: Value) -> Value:
        """Apply a function of numbers to arrays item by item, or to numbers as NumPy does."""
        program = self._program
        given: list[Value] = [
            value if value is None else self._operand(value) for value in arguments
        ]

        def of_numbers(*numbers: Value) -> Value:
            try:
                with program.errors(on_zero=False, of_maths=False):
                    return program.as_numpy(translate(program, *numbers))
            except TypeError:
                raise Untranslatable("a function of NumPy gets unusual arguments") from None

        if not (shapes := [value.shape for value in given if is_array(value)]):
            return of_numbers(*given)
        shape = reduce(self._common_shape, shapes)
        readers = [self.reader(value, shape) for value in given]
        return self.formula(shape, lambda at: of_numbers(*(read(at) for read in readers)))

    def spread(self, value: Value, shape: Shape) -> Formula:
        """Return a number or an array as an array of a given shape."""
        return self.formula(shape, self.reader(self._operand(value), shape))

    def _operand(self, value: Value) -> Value:
        value = self._program.present(value)
        return self.as_array(value) if has_items(value) else self._program.as_numpy(value)

    def _common_shape(self, a: Shape, b: Shape) -> Shape:
        program, (a, b) = self._program, sorted((a, b), key=len, reverse=True)
        pairs = zip(a, (1,) * (len(a) - len(b)) + b, strict=True)
        return tuple(
            x if y == 1 else program.select(program.order(ast.Eq, x, 1), y, x) for x, y in pairs
        )

    def reader(self, value: Value, shape: Shape) -> Reader:
        """Broadcast a number or an array to a shape: an axis of length 1 is repeated to fill it."""
        program = self._program
        if not is_array(value):
            return lambda positions: value
        if len(value.shape) > len(shape):
            raise Untranslatable("an array has more dimensions than the one that it is put into")
        steps: list[Whole] = []
        for own, wanted in zip(value.shape, shape[-len(value.shape) :], strict=True):
            is_longer = own == wanted or program.order(ast.NotEq, own, 1)
            differs = own != wanted and program.order(ast.NotEq, own, wanted)
            program.fail_if(
                program.both(is_longer, differs),
                ValueError,
                "arrays of different shapes are combined",
            )
            steps.append(program.whole(is_longer, "is a step"))
        if isinstance(value, Array):  # the same, with less work for each number
            strides = tuple(
                program.offset(0, *pair) for pair in zip(value.strides, steps, strict=True)
            )
            value, steps = replace(value, strides=strides), [1] * len(steps)

        def number(positions: Shape) -> Value:
            own = zip(positions[-len(steps) :], steps, strict=True)
            return reduce(program.item, (program.offset(0, *pair) for pair in own), value)

        return number
