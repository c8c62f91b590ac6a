"""Translates Python's own lists, deques and tuples, and its functions on several values."""

import ast
import math
import statistics
from collections import deque
from collections.abc import Callable, Hashable
from functools import partial, reduce

import numpy as np

from abm.engine.compiler import plain
from abm.engine.compiler.containers import Containers
from abm.engine.compiler.formulas import Call, is_array
from abm.engine.compiler.library import ELEMENTWISE, FUNCTIONS
from abm.engine.compiler.numpy_calls import NumpyCalls
from abm.engine.compiler.operations import COPY
from abm.engine.compiler.plain import builtins, lists
from abm.engine.compiler.values import (
    ANYTHING,
    WHOLE_BIT,
    Comprehension,
    Condition,
    List,
    Method,
    Primitive,
    Series,
    Untranslatable,
    Value,
    Whole,
    always_from_numpy,
    as_pythons,
    from_numpy,
    is_constant,
    kind_of,
    refuse,
    widest,
)

_MOST_WRITTEN_OUT = 8


def is_list(value: Value) -> bool:
    """Whether Python would hold it as a list."""
    if isinstance(value, List):
        return value.type.container is list
    return isinstance(value, Series) and value.is_list


def _is_tuple(value: Value) -> bool:
    return isinstance(value, tuple) or (isinstance(value, List) and value.type.container is tuple)


def are_alike(a: Value, b: Value) -> bool:
    """Whether two values are both lists or both tuples."""
    return (is_list(a) and is_list(b)) or (_is_tuple(a) and _is_tuple(b))


class Sequences:
    """`site()` names the code that is being translated, so that each list there keeps its type."""

    def __init__(
        self, program: Containers, arrays: NumpyCalls, call: Call, site: Callable[[], Hashable]
    ) -> None:
        self._program, self._arrays, self._call, self._site = program, arrays, call, site
        self.functions: dict[object, Callable[..., Value]] = {
            **{basic: getattr(program, basic.__name__) for basic in plain.BASICS},
            plain.is_compiled: lambda: True,
            len: self._length,
            range: self._range,
            list: self.collect,
            tuple: self._tuple,
            deque: self._deque,
            enumerate: self._enumerate,
            zip: self._zip,
            reversed: self._reversed,
            sum: self._sum,
            min: partial(self._extreme, True),
            max: partial(self._extreme, False),
            abs: self._absolute,
            round: self._round,
            next: self._next,
            any: partial(call, builtins.any_of),
            all: partial(call, builtins.all_of),
            sorted: partial(call, builtins.in_order),
            divmod: partial(call, builtins.quotient_and_remainder),
            math.prod: partial(call, builtins.product),
            math.dist: partial(call, builtins.distance),
            math.hypot: lambda *sides: call(builtins.distance, sides, (0,) * len(sides)),
            math.isclose: partial(call, builtins.is_close),
            **dict.fromkeys((statistics.fmean, statistics.mean), partial(call, builtins.mean_of)),
        }
        """How to translate a call of each function."""

    # Making lists.

    def literal(self, values: list[Value]) -> List:
        return self._program.written_out(self._site(), values)

    def collect(self, values: Value = (), container: type = list, /) -> List:
        """Translate `list(values)`, a list comprehension, or a tuple of unknown length."""
        program = self._program
        most = values.most if isinstance(values, Comprehension) else program.series(values).length
        items = program.new_list(
            self._site(), _MOST_WRITTEN_OUT if most is None else most, container
        )
        if most is not None and not getattr(values, "has", None):
            return program.with_length(items, self._call(builtins.fill_room, items, values))
        self._call(builtins.fill_new, items, values)
        return items

    def _deque(self, iterable: Value = (), maxlen: Value = None) -> List:
        program = self._program
        items = program.new_list(self._site(), 0, deque)
        program.set_limit(items, self._call(lists.limit_for, maxlen))
        self._call(lists.extend, items, iterable)
        return items

    def _tuple(self, values: Value = (), /) -> Value:
        return tuple(values) if isinstance(values, tuple) else self.collect(values, tuple)

    def _same_kind(self, like: Value, items: List) -> List:
        return self._tuple(items) if _is_tuple(like) else items

    # Going through values.

    def _length(self, values: Value, /) -> Value:
        if isinstance(values, Comprehension):
            return self._call(builtins.count_of, values)
        return len(values) if isinstance(values, str) else self._program.length(values)

    def _range(self, *bounds: Value) -> Series:
        program = self._program
        if not 1 <= len(bounds) <= 3:
            raise Untranslatable("a range has one to three numbers")
        numbers = [program.whole(bound, "is used in a range") for bound in bounds]
        start, stop, step = (0, *numbers, 1) if len(numbers) == 1 else (*numbers, 1)[:3]
        program.fail_if(program.order(ast.Eq, step, 0), ValueError, "a range's step is 0")
        length = program.offset(stop, start, -1)
        if step != 1:  # divide, and round up
            with program.errors(on_zero=False, of_maths=False):
                length = program.offset(
                    0, program.binary(ast.FloorDiv, program.offset(0, length, -1), step), -1
                )
        length = program.select(program.truth(program.order(ast.Gt, length, 0)), length, 0)
        return Series(
            as_pythons(length), lambda position: as_pythons(program.offset(start, position, step))
        )

    def _enumerate(self, values: Value, /, start: Value = 0) -> Value:
        program = self._program
        if isinstance(values, tuple):
            return tuple((program.binary(ast.Add, start, k), v) for k, v in enumerate(values))
        series, start = program.series(values), program.whole(start, "starts a count")

        def item(position: Whole) -> tuple[Whole, Value]:
            return program.offset(start, position), series.item(position)

        return Series(series.length, item, series.has, is_iterator=True)

    def _zip(self, *several: Value, strict: Value = False) -> Value:
        program = self._program
        if not several or not isinstance(strict, bool):
            raise Untranslatable("zip needs values, and `strict` must be written out")
        parts = [program.series(values) for values in several]
        length = self._extreme(True, tuple(part.length for part in parts))
        for part in parts if strict else ():
            differs = program.truth(program.order(ast.NotEq, part.length, length))
            program.fail_if(differs, ValueError, "zip's arguments have different lengths")

        def has(position: Whole) -> Condition:
            tests = (
                p.has(position) if p.has else program.order(ast.Lt, position, p.length)
                for p in parts
            )
            return reduce(program.both, tests)

        def item(position: Whole) -> tuple[Value, ...]:
            return tuple(part.item(position) for part in parts)

        return Series(length, item, has if any(p.has for p in parts) else None, is_iterator=True)

    def _reversed(self, values: Value, /) -> Value:
        program = self._program
        if isinstance(values, tuple):
            return values[::-1]
        series, last = program.series(values), program.offset(program.length(values), -1)

        def has(position: Whole) -> Condition:
            assert series.has
            is_left = program.order(ast.LtE, position, last)
            return program.both(is_left, series.has(program.offset(last, position, -1)))

        def item(position: Whole) -> Value:
            return series.item(program.offset(last, position, -1))

        return Series(series.length, item, series.has and has, is_iterator=True)

    # Reducing values to one.

    def _sum(self, values: Value, /, start: Value = 0) -> Value:
        program = self._program
        if is_array(example := self._example_of(values)) and kind_of(start):
            start = program.cast(start, widest(example.kind, kind_of(start), int))
            return self._call(builtins.total_of_arrays, values, start)
        # Python compensates only for its own floats.
        is_float = float in (kind_of(example), kind_of(start)) and not from_numpy(example, start)
        plain_sum = (
            builtins.compensated_total
            if builtins.COMPENSATES_SUMS and is_float
            else builtins.total_of
        )
        return self._call(plain_sum, values, start)

    def _example_of(self, values: Value) -> Value:
        """Return something of the type of these values, without adding any operation."""
        program, examples = self._program, list[Value]()
        with program.branch(False):
            if isinstance(values, Comprehension):
                self._call(builtins.each_of, values, Primitive(examples.append))
            elif program.series(values).length != 0:
                examples.append(self._arrays.example_of(values))
        return examples[-1] if examples else ANYTHING

    def _extreme(
        self, is_least: bool, *values: Value, key: Value = None, **default: Value
    ) -> Value:
        program = self._program
        if not values or default.keys() - {"default"}:
            raise Untranslatable("min or max is called with other arguments than usual")
        items = program.present(values[0]) if len(values) == 1 else values
        if key is not None or default or not _can_be_indexed(items):
            return self._call(builtins.extreme, items, is_least, key, *default.values())
        if not (isinstance(items, tuple) and items):
            return self._call(builtins.extreme_item, items, is_least)
        best, *others = items
        for value in others:
            beats = program.compare(ast.Lt if is_least else ast.Gt, value, best)
            best = program.select(program.truth(beats), value, best)
        return best

    def _next(self, values: Value, /, *default: Value) -> Value:
        if not isinstance(values, Comprehension):
            raise refuse(values, "is given to `next`")
        return self._call(builtins.first_of, values, *default)

    def _absolute(self, x: Value, /) -> Value:
        if is_array(x):
            return self._arrays.map(ELEMENTWISE[np.abs], x)
        return abs(x) if is_constant(x) and kind_of(x) else FUNCTIONS[abs](self._program, x)

    def _round(self, number: Value, ndigits: Value = None) -> Value:
        program = self._program
        if ndigits is None:
            return FUNCTIONS[round](program, number)
        digits, number = program.whole(ndigits, "is a number of digits"), program.number(number)
        if always_from_numpy(number):
            return self._arrays.map(ELEMENTWISE[np.round], number, digits)
        rounded = self._call(builtins.rounded, program.cast(number, float), digits)
        kind = widest(kind_of(number), int)
        return program.typed(
            program.compute(COPY, kind, program.cast(rounded, kind)), number, bits=WHOLE_BIT
        )

    # Operators and methods.

    def contains(self, values: Value, wanted: Value) -> Condition:
        program = self._program
        if is_constant((values, wanted)) and isinstance(values, tuple | str):
            return wanted in values
        if isinstance(values, tuple):
            return reduce(program.either, [False, *(program.equal(wanted, v) for v in values)])
        return self._call(builtins.contains, values, wanted)

    def operate(self, operation: type, a: Value, b: Value) -> Value:
        """Translate an operator or a comparison of which one side at least is a list or a tuple."""
        if operation in (ast.Eq, ast.NotEq) and are_alike(a, b):
            equal = self._call(lists.are_equal, a, b)
            return equal if operation is ast.Eq else self._program.negate(equal)
        if operation is ast.Add and isinstance(a, tuple) and isinstance(b, tuple):
            return (*a, *b)
        if operation is ast.Add and are_alike(a, b):
            return self._same_kind(a, self._call(lists.joined, a, b))
        items, times = (b, a) if kind_of(a) else (a, b)
        if operation is ast.Mult and isinstance(items, tuple) and type(times) is int:
            return items * times
        if operation is ast.Mult and is_list(items):
            if (
                type(items.length) is type(times) is int
                and items.length * times <= _MOST_WRITTEN_OUT
            ):
                return self.literal([self.get(items, k) for k in range(items.length)] * times)
            return self._call(lists.repeated, items, self._program.whole(times, "repeats a list"))
        raise refuse(
            items if is_list(items) else times, "is used with an operator that is not compiled"
        )

    def attribute(self, values: Value, name: str) -> Value:
        """Translate `values.name`."""
        container = values.type.container if isinstance(values, List) else tuple
        if name == "maxlen" and container is deque:
            return self._call(lists.maxlen, values)
        if name == "copy" and is_list(values):
            return Method(list, values)
        for method in lists.METHODS.get(container, lists.READING):
            if method.__name__ == name:
                return Method(method, values)
        raise refuse(values, f"has no `{name}` in compiled code")

    def get(self, values: Value, index: Value) -> Value:
        """Translate `values[index]`."""
        program = self._program
        if not isinstance(index, slice):
            return program.item(values, program.position(index, values))
        if isinstance(values, tuple) and is_constant((index.start, index.stop, index.step)):
            return values[index]
        if not are_alike(values, values):
            raise refuse(values, "is sliced; put it in `list()` first")
        positions = self._arrays.positions_in(index, program.length(values))
        return self._same_kind(values, self._call(lists.items_at, values, positions))

    def set(self, values: Value, index: Value, value: Value) -> None:
        """Translate `values[index] = value`."""
        program = self._program
        if not isinstance(values, List) or values.type.container not in (list, deque):
            raise refuse(values, "is changed in place; copy it with `list()` first")
        if not isinstance(index, slice):
            program.set_item(values, program.position(index, values), value)
        elif is_list(values) and index.step is None:
            taken = self._arrays.positions_in(index, program.length(values))
            self._call(lists.replace_slice, values, taken.item(0), taken.length, value)
        else:
            raise Untranslatable("a slice with a step, or of a deque, is set")

    def delete(self, values: Value, index: Value) -> None:
        """Translate `del values[index]`."""
        if isinstance(index, slice) or not (
            isinstance(values, List) and values.type.container in (list, deque)
        ):
            self.set(values, index, ())
        else:
            self._program.remove_at(values, self._program.position(index, values))


def _can_be_indexed(values: Value) -> bool:
    return not (isinstance(values, Comprehension) or getattr(values, "is_iterator", False))
