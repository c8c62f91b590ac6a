"""Translates NumPy's functions, and the operators and methods of its arrays."""

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from abm.engine.compiler.arrays import Arrays
from abm.engine.compiler.containers import Containers, kind_of_dtype
from abm.engine.compiler.formulas import Call, is_array
from abm.engine.compiler.library import ELEMENTWISE
from abm.engine.compiler.plain import vectors
from abm.engine.compiler.values import (
    Array,
    Formula,
    Method,
    Primitive,
    Shape,
    Untranslatable,
    Value,
)

_COMPARISONS = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)


class NumpyCalls(Arrays):
    def __init__(self, program: Containers, call: Call) -> None:
        super().__init__(program, call)
        self.functions: dict[object, Callable[..., Value]] = {
            **{real: partial(self.map, translate) for real, translate in ELEMENTWISE.items()},
            **{real: partial(self._reduce, plain) for real, plain in vectors.REDUCTIONS.items()},
            **{
                real: partial(self._of_vectors, plain) for real, plain in vectors.OF_VECTORS.items()
            },
            **dict.fromkeys((np.array, np.copy), self._array),
            np.asarray: lambda a, /: a if is_array(a) else self._array(a),
            np.empty: lambda shape, dtype=float: program.new_array(
                self.shape(shape), kind_of_dtype(dtype)
            ),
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
            np.linalg.norm: lambda x, ord=None, **options: self._reduce(
                vectors.norm, x, **options, **({} if ord is None else {"ord": ord})
            ),
            np.outer: self._outer,
            np.argsort: self._argsort,
        }
        """How to translate a call of each function of NumPy."""

    def operate(self, operation: type, a: Value, b: Value) -> Value:
        """Translate an operator or a comparison of which one side at least is an array."""
        if operation is ast.MatMult:
            return self._product(a, b)
        if operation is ast.Pow:
            return self.map(ELEMENTWISE[np.power], a, b)
        method = Containers.order if operation in _COMPARISONS else Containers.binary
        return self.map(lambda program, x, y: method(program, operation, x, y), a, b)

    def attribute(self, array: Array | Formula, name: str) -> Value:
        """Translate `array.name`."""
        others: dict[str, Callable[[], Value]] = {
            "shape": lambda: array.shape,
            "ndim": lambda: len(array.shape),
            "size": lambda: self._program.count_in(array.shape),
            "T": lambda: self._transposed(array),
            "astype": lambda: Primitive(lambda dtype, /: self._array(array, dtype)),
            "fill": lambda: Primitive(lambda value, /: self.set(array, (), value)),
            "flatten": lambda: Primitive(lambda: self._array(self.flat(array))),
            "tolist": lambda: Method(vectors.tolist, self.vector(array)),
        }
        if name in vectors.METHODS:
            return Method(getattr(np, name), array)
        if name == "dtype" and self._program.is_trusted:
            return array.kind
        if name not in others:
            raise Untranslatable(f"an array's `{name}` cannot be compiled")
        return others[name]()

    # Making arrays.

    def shape(self, given: Value) -> Shape:
        """Check the `shape` or `size` of a new array."""
        program = self._program
        lengths = given if isinstance(given, tuple) and given else (given,)
        shape = tuple(program.whole(length, "is a length") for length in lengths)
        for length in shape:
            program.fail_if(program.order(ast.Lt, length, 0), ValueError, "a length is negative")
        return shape

    def _array(self, values: Value, /, dtype: Value = None) -> Array:
        array = self.as_array(values)
        kind = array.kind if dtype is None else kind_of_dtype(dtype)
        return self.stored(self.formula(array.shape, self.reader(array, array.shape), kind))

    def _full(self, shape: Value, fill_value: Value, dtype: Value = None) -> Array:
        return self._array(self.spread(fill_value, self.shape(shape)), dtype)

    def _like(self, value: int, a: Value, dtype: Value = None) -> Array:
        array = self.as_array(a)
        return self._full(array.shape, value, dtype or array.kind)

    def _transposed(self, array: Array | Formula) -> Array:
        array = array if isinstance(array, Array) else self.stored(array)
        return replace(array, shape=array.shape[::-1], strides=array.strides[::-1], is_view=True)

    # Functions.

    def _reduce(
        self,
        plain: Value,
        a: Value,
        /,
        axis: Value = None,
        *,
        keepdims: Value = False,
        **options: Value,
    ) -> Value:
        """Translate a function that makes one number of many, such as `np.sum`."""
        array = self.as_array(a)
        if (len(array.shape) == 1 and axis in (None, 0, -1)) or axis is None:
            if keepdims is not False or (len(array.shape) > 1 and options.keys() - {"ddof"}):
                raise Untranslatable("`keepdims` or another option is given without an `axis`")
            return self._call(plain, self.flat(array), **options)
        if len(array.shape) != 2 or axis not in (0, 1, -1) or not isinstance(keepdims, bool):
            raise Untranslatable("the `axis` must be written out, and be 0 or 1 of a matrix")
        if axis == 0 and not is_array(a) and plain in vectors.OF_ROWS and not keepdims:
            return self._call(vectors.OF_ROWS[plain], a)  # which is also right for an empty list
        rows = self._transposed(array) if axis == 0 else array
        results = self.stored(
            self.formula(
                rows.shape[:1],
                lambda at: self._call(plain, self._program.item(rows, *at), **options),
            )
        )
        return (
            self.get(results, None if axis == 0 else (slice(None), None)) if keepdims else results
        )

    def _of_vectors(self, plain: Value, /, *arrays: Value, **options: Value) -> Value:
        return self._call(plain, *map(self.vector, arrays), **options)

    def _product(self, a: Value, b: Value, /) -> Value:
        program, a, b = self._program, self.as_array(a), self.as_array(b)
        if max(len(a.shape), len(b.shape)) > 2:
            raise Untranslatable("arrays of more than two dimensions are multiplied")
        columns = self._transposed(b) if len(b.shape) == 2 else b

        def number(positions: Shape) -> Value:
            row = program.item(a, positions[0]) if len(a.shape) == 2 else a
            column = program.item(columns, positions[-1]) if len(b.shape) == 2 else b
            return self._call(vectors.dot, row, column)

        shape = (*a.shape[:-1], *b.shape[1:])
        return self.stored(self.formula(shape, number)) if shape else number(())

    def _outer(self, a: Value, b: Value, /) -> Value:
        return self.operate(ast.Mult, self.get(self.vector(a), (slice(None), None)), self.vector(b))

    def _where(self, condition: Value, /, *sides: Value) -> Value:
        if not sides:
            return self._of_vectors(vectors.nonzero, condition)
        return self.map(ELEMENTWISE[np.where], condition, *sides)

    def _argsort(self, a: Value, /, kind: Value = None) -> Value:
        if kind != "stable":
            raise Untranslatable('argsort puts equal values in any order; give it kind="stable"')
        return self._of_vectors(vectors.argsort, a)
