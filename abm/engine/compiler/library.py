"""The functions of Python, `math` and NumPy on single numbers that a compiled agent may call."""

import ast
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from abm.engine.compiler.choices import Choices
from abm.engine.compiler.operations import ABSOLUTE, COPY, Cost, Instruction
from abm.engine.compiler.values import (
    WHOLE_BIT,
    Number,
    Operand,
    Value,
    as_pythons,
    kind_of,
    widest,
)
from abm.support.exponential import exp_of_negative

Translate = Callable[..., Value]
"""It takes the program, and then the arguments of the call."""


def _math_call(name: str, error: type[Exception], program: Choices, x: Value, /) -> Number:
    """Translate a function of `math` that raises `error` when its result is infinite."""
    x = program.cast(program.number(x), float)
    # A square root is one instruction. The others are calls, worth skipping where they are unused.
    cost = Cost.SLOW if name == "sqrt" else Cost.GUARDED
    result = program.compute(Instruction(f"math.{name}({{}})", cost), float, x)
    if program.maths_raises:
        program.check_finite(result, x, error=error)
    return result


def _of_floats(instruction: Instruction, kind: type, program: Choices, *values: Value) -> Number:
    """Translate a function of floats that never raises."""
    if len(values) != instruction.template.count("{}"):
        raise TypeError
    return program.compute(
        instruction, kind, *(program.cast(program.number(x), float) for x in values)
    )


def _rounded(rounding: str, program: Choices, x: Value, /) -> Operand:
    """Round a float to a whole float, given NumPy's name for the rounding."""
    x = program.number(x)
    return program.compute(f"np.{rounding}({{}})", float, x) if kind_of(x) is float else x


def _to_whole(rounding: str, program: Choices, x: Value, /) -> Number:
    """Translate `int`, `round`, `floor` or `ceil`."""
    if program.is_trusted and rounding == "trunc":
        return program.compute("np.int64({})", int, program.number(x))
    if kind_of(x := _rounded(rounding, program, x)) is float:
        x = program.select(program.check_whole(x), x, 0.0)
    return program.compute("np.int64({})", int, x)


def _absolute(program: Choices, x: Value, /) -> Number:
    kind = widest(kind_of(x := program.number(x)), int)
    return program.typed(program.compute(ABSOLUTE, kind, program.cast(x, kind)), x, bits=WHOLE_BIT)


def _to_bool(program: Choices, x: Value, /) -> Value:
    return as_pythons(program.truth(x))


def _logarithm(program: Choices, x: Value, base: Value = None, /) -> Value:
    natural = partial(_math_call, "log", ValueError, program)
    return natural(x) if base is None else program.binary(ast.Div, natural(x), natural(base))


_OVERFLOWING = ("exp", "expm1", "sinh", "cosh")
_OTHER_MATH = (
    *("sqrt", "log", "log2", "log10", "log1p", "sin", "cos", "tan"),
    *("asin", "acos", "atan", "tanh", "atanh", "erf", "erfc"),
)
_TESTS = ("isnan", "isinf", "isfinite")

FUNCTIONS: dict[object, Translate] = {
    **{getattr(math, name): partial(_math_call, name, OverflowError) for name in _OVERFLOWING},
    **{getattr(math, name): partial(_math_call, name, ValueError) for name in _OTHER_MATH},
    **{getattr(math, n): partial(_of_floats, Instruction(f"math.{n}({{}})"), bool) for n in _TESTS},
    math.log: _logarithm,
    math.fabs: partial(_of_floats, ABSOLUTE, float),
    math.copysign: partial(_of_floats, Instruction("math.copysign({}, {})"), float),
    math.atan2: partial(_of_floats, Instruction("math.atan2({}, {})", Cost.GUARDED), float),
    math.floor: partial(_to_whole, "floor"),
    math.ceil: partial(_to_whole, "ceil"),
    math.trunc: partial(_to_whole, "trunc"),
    math.pow: lambda program, x, y, /: program.binary(ast.Pow, FUNCTIONS[float](program, x), y),
    pow: lambda program, x, y, /: program.binary(ast.Pow, x, y),
    int: partial(_to_whole, "trunc"),
    round: partial(_to_whole, "rint"),
    float: partial(_of_floats, COPY, float),
    bool: _to_bool,
    abs: _absolute,
    exp_of_negative: partial(_of_floats, Instruction("exp_of_negative({})", Cost.SLOW), float),
}
"""How to translate a call of each function."""


def _extreme(keeps_first: type, program: Choices, a: Value, b: Value, /) -> Value:
    """NumPy's `minimum` or `maximum`, in which NaN wins."""
    is_first = program.either(program.order(keeps_first, a, b), program.order(ast.NotEq, a, a))
    return program.select(is_first, a, b)


def _clip(program: Choices, x: Value, low: Value = None, high: Value = None, /) -> Value:
    x = x if low is None else _extreme(ast.GtE, program, x, low)
    return x if high is None else _extreme(ast.LtE, program, x, high)


def _sign(program: Choices, x: Value, /) -> Value:
    of_the_rest = program.select(program.order(ast.Lt, x, 0), -1, _absolute(program, x))
    return program.select(program.order(ast.Gt, x, 0), 1, of_the_rest)


def _round_as_numpy(program: Choices, x: Value, decimals: Value = 0, /) -> Value:
    scale = program.binary(ast.Pow, 10.0, program.whole(decimals, "is a number of decimals"))
    whole = _rounded("rint", program, program.binary(ast.Mult, x, scale))
    return program.cast(program.binary(ast.Div, whole, scale), kind_of(x) or float)


def _power_of_items(program: Choices, x: Value, exponent: Value, /) -> Value:
    """NumPy squares an array by a product."""
    is_square = type(exponent) in (int, np.int64) and exponent == 2
    return program.binary(ast.Mult, x, x) if is_square else program.binary(ast.Pow, x, exponent)


def _operator(operation: type, program: Choices, a: Value, b: Value, /) -> Value:
    return program.binary(operation, a, b)


def _logical(operation: type, program: Choices, a: Value, b: Value, /) -> Value:
    return program.binary(operation, program.truth(a), program.truth(b))


_NUMPYS_NAMES = {f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "tanh")}

ELEMENTWISE: dict[object, Translate] = {
    **{
        getattr(np, _NUMPYS_NAMES.get(name, name)): FUNCTIONS[getattr(math, name)]
        for name in (*_OVERFLOWING, *_OTHER_MATH, *_TESTS)
        if not name.startswith("erf")
    },
    **{getattr(np, name): partial(_rounded, name) for name in ("floor", "ceil", "rint", "trunc")},
    np.log: partial(_math_call, "log", ValueError),
    np.abs: _absolute,
    np.fabs: FUNCTIONS[math.fabs],
    np.sign: _sign,
    np.minimum: partial(_extreme, ast.LtE),
    np.maximum: partial(_extreme, ast.GtE),
    np.clip: _clip,
    np.round: _round_as_numpy,
    np.add: partial(_operator, ast.Add),
    np.subtract: partial(_operator, ast.Sub),
    np.multiply: partial(_operator, ast.Mult),
    np.divide: partial(_operator, ast.Div),
    np.power: _power_of_items,
    np.square: lambda program, x, /: program.binary(ast.Mult, x, x),
    np.logical_and: partial(_logical, ast.BitAnd),
    np.logical_or: partial(_logical, ast.BitOr),
    np.logical_not: lambda program, x, /: program.negate(program.truth(x)),
    np.where: lambda program, test, a, b, /: program.select(program.truth(test), a, b),
    np.float64: FUNCTIONS[float],
    np.int64: FUNCTIONS[int],
}
"""NumPy's functions that treat each item of an array alike, as they treat one number."""
