"""The functions of Python, `math` and NumPy that a compiled agent may call.

Only those are here whose compiled form gives the very bits that Python gives. `np.exp` and `np.log`
do not, since NumPy has its own routines for them, but `math.exp` and `math.log` do.
"""

import ast
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from abm.engine.compiler.arithmetic import Arithmetic, fold
from abm.engine.compiler.values import (
    Namespace,
    Number,
    Primitive,
    Series,
    Untranslatable,
    is_constant,
    kind_of,
    refuse,
    widest,
)
from abm.support.exponential import exp_of_negative


def _math_call(name: str, error: type[Exception], program: Arithmetic, x: Any, /) -> Any:
    """Translate a function of `math` that raises `error` when its result is infinite."""
    x = program.number(x)
    call = f"math.{name}({program.code(x, float)})"
    # A square root is one instruction. The others are calls, worth skipping where they are unused.
    result = program.new(call if name == "sqrt" else program.guarded(call, "0.0"), float)
    if program.maths_raises:
        program.check_finite(result, x, error=error)
    return result


def _plain_call(name: str, kind: type, program: Arithmetic, x: Any, /) -> Number:
    """A function of one float that never raises."""
    return program.new(f"{name}({program.code(program.number(x), float)})", kind)


def _to_whole(rounding: str, program: Arithmetic, x: Any, /) -> Any:
    """Translate `int`, `round`, `floor` or `ceil`, given NumPy's name for the rounding."""
    x = program.number(x)
    if kind_of(x) is not float:
        return program.new(program.code(x, int), int)
    rounded = program.new(f"np.{rounding}({program.code(x)})", float)
    fitting = program.select(program.check_whole(rounded), rounded, 0.0)
    return program.new(program.code(fitting, int), int)


def _absolute(program: Arithmetic, x: Any, /) -> Number:
    kind = widest(kind_of(x := program.number(x)), int)
    return program.new(f"abs({program.code(x, kind)})", kind, x)


def _extreme(beats: type, program: Arithmetic, *values: Any) -> Any:
    """`min` or `max`, which keep the first among equals."""
    best, *others = _items(values[0]) if len(values) == 1 else values
    for value in others:
        best = program.select(program.truth(program.compare(beats, value, best)), value, best)
    return best


def _items(values: Any) -> tuple[Any, ...]:
    if not (isinstance(values, tuple) and values):
        raise refuse(values, "is used as a sequence; use a tuple or a loop")
    return values


def _length(program: Arithmetic, values: Any, /) -> Any:
    if isinstance(values, Series) and values.step == 1:
        return _extreme(ast.Gt, program, program.binary(ast.Sub, values.stop, values.start), 0)
    return len(_items(values))


def _range(program: Arithmetic, *bounds: Any) -> Series:
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    if not (kind_of(start) is kind_of(stop) is type(step) is int and step):
        raise Untranslatable("a range needs whole numbers, and a step that is written out")
    return Series(start, stop, step)


def _numpy_float(code: str, program: Arithmetic, *values: Any) -> Number:
    """One of NumPy's functions of scalars. `code` has `{}` for each argument."""
    values = tuple(map(program.number, values))
    if len(values) != code.count("{}") or (
        float not in map(kind_of, values) and "sqrt" not in code
    ):
        raise Untranslatable(f"{code.partition('(')[0]} is called with other than its usual floats")
    result = program.new(code.format(*(program.code(value, float) for value in values)), float)
    return replace(result, from_numpy=True, is_mixed=False)


_OVERFLOWING = ("exp", "expm1", "sinh", "cosh")
_OTHER_MATH = ("sqrt", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "atan", "tanh", "erf")

FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{getattr(math, name): partial(_math_call, name, OverflowError) for name in _OVERFLOWING},
    **{getattr(math, name): partial(_math_call, name, ValueError) for name in _OTHER_MATH},
    **{
        test: partial(_plain_call, f"math.{test.__name__}", bool)
        for test in (math.isnan, math.isinf, math.isfinite)
    },
    math.fabs: partial(_plain_call, "abs", float),
    math.floor: partial(_to_whole, "floor"),
    math.ceil: partial(_to_whole, "ceil"),
    math.pow: lambda program, x, y, /: program.binary(ast.Pow, FUNCTIONS[float](program, x), y),
    pow: lambda program, x, y, /: program.binary(ast.Pow, x, y),
    int: partial(_to_whole, "trunc"),
    round: partial(_to_whole, "rint"),
    float: partial(_plain_call, "", float),
    bool: lambda program, x, /: program.select(program.truth(x), True, False),
    abs: _absolute,
    min: partial(_extreme, ast.Lt),
    max: partial(_extreme, ast.Gt),
    len: _length,
    range: _range,
    np.abs: partial(_numpy_float, "np.abs({})"),
    np.sqrt: partial(_numpy_float, "np.sqrt({})"),
    np.sign: partial(_numpy_float, "np.sign({})"),
    np.minimum: partial(_numpy_float, "np.minimum({}, {})"),
    np.maximum: partial(_numpy_float, "np.maximum({}, {})"),
    np.clip: partial(_numpy_float, "np.minimum(np.maximum({}, {}), {})"),
    exp_of_negative: partial(_plain_call, "exp_of_negative", float),
}
"""How to translate a call of each function. Each takes the program and then the arguments."""


def call_library(program: Arithmetic, function: Any, arguments: list[Any]) -> Any:
    """Translate a call of one of `FUNCTIONS`. With constant arguments, just make the call."""
    if is_constant(tuple(arguments)) and (result := fold(function, *arguments)) is not None:
        return result
    try:
        return FUNCTIONS[function](program, *arguments)
    except TypeError:
        raise Untranslatable(f"{function.__name__} is called with other arguments") from None


def generator(program: Arithmetic) -> Namespace:
    """Return the stand-in for `model.rng`. numba draws the same numbers from it as NumPy does."""

    def draw(method: str, *arguments: Any, kind: type = float) -> Number:
        codes = [program.code(program.number(value), kind) for value in arguments]
        return program.draw(f"rng.{method}({', '.join(codes)})", kind)

    def scaled(method: str, loc: Any = 0.0, scale: Any = 1.0) -> Any:
        """NumPy's own formula, so that the draw itself has no arguments."""
        program.fail_if(program.truth(program.compare(ast.Lt, scale, 0)), ValueError, "scale < 0")
        standard = draw(method, 0.0, 1.0) if method == "logistic" else draw(method)
        value = program.binary(ast.Add, loc, program.binary(ast.Mult, scale, standard))
        return replace(value, from_numpy=False)

    def integers(low: Any, high: Any = None) -> Number:
        low, high = (0, low) if high is None else (low, high)
        if not kind_of(low) is kind_of(high) is int:
            raise Untranslatable("rng.integers needs whole numbers")
        return replace(draw("integers", low, high, kind=int), from_numpy=True, is_mixed=False)

    methods: dict[str, Callable[..., Any]] = {
        "random": lambda: draw("random"),
        "uniform": lambda low=0.0, high=1.0: scaled(
            "random", low, program.binary(ast.Sub, high, low)
        ),
        "integers": integers,
        "standard_normal": lambda: draw("standard_normal"),
        "normal": partial(scaled, "standard_normal"),
        "logistic": partial(scaled, "logistic"),
        "exponential": lambda scale=1.0: scaled("standard_exponential", 0.0, scale),
    }

    return _methods_of("rng", methods)


def python_generator(program: Arithmetic) -> Namespace:
    """Return the stand-in for `model.random`. The loop draws from its NumPy twin."""

    def draw() -> Number:
        return program.draw("python_rng.random()", float)

    def uniform(a: Any, b: Any) -> Any:
        width = program.binary(ast.Sub, b, a)
        return program.binary(ast.Add, a, program.binary(ast.Mult, width, draw()))

    return _methods_of("random", {"random": draw, "uniform": uniform}, "; self.rng has more")


def _methods_of(owner: str, methods: dict[str, Callable[..., Any]], hint: str = "") -> Namespace:
    def attribute(name: str) -> Primitive:
        if name not in methods:
            raise Untranslatable(f"{owner}.{name} is not among {', '.join(methods)}{hint}")
        return Primitive(methods[name])

    return Namespace(attribute)
