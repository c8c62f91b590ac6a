"""The compiled counterparts of a model's `rng` and `random`."""

import ast
import inspect
import math
from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import NamedTuple

from abm.engine.compiler.attributes import BINOMIAL
from abm.engine.compiler.containers import HEAP, Containers
from abm.engine.compiler.formulas import Call, is_array
from abm.engine.compiler.numpy_calls import NumpyCalls
from abm.engine.compiler.operations import Cost, Instruction, Resource
from abm.engine.compiler.plain import generator as plain
from abm.engine.compiler.plain import lists
from abm.engine.compiler.plain.python_random import ModelRandom
from abm.engine.compiler.value_types import AgentType, LabelType, NumberType, type_of
from abm.engine.compiler.values import (
    ANYTHING,
    Array,
    Formula,
    List,
    Method,
    Namespace,
    Number,
    Primitive,
    Series,
    Untranslatable,
    Value,
    kind_of,
    refuse,
)
from abm.support.distributions import declare
from abm.support.raw_memory import WORD

RNG, PYTHON_RNG = Number("rng", int), Number("python_rng", int)
_MOST_EVENTS = 1e15


def _draw(
    distribution: str, kind: type, *parameters: type, of: Resource = Resource.RNG
) -> Instruction:
    operands = ", ".join(["{}"] * (1 + len(parameters)))
    return Instruction(
        f"{declare(distribution, kind, *parameters)}({operands})", Cost.GUARDED, writes=of
    )


_UNIFORM, _NORMAL = _draw("standard_uniform", float), _draw("standard_normal", float)
_EXPONENTIAL, _LOGISTIC = (
    _draw("standard_exponential", float),
    _draw("logistic", float, float, float),
)
_BINOMIAL = _draw("binomial", int, float, int, int)
_INTEGER, _INTERVAL = _draw("bounded_uint64", int, int, int, int, bool), _draw("interval", int, int)
_PYTHONS_UNIFORM = _draw("standard_uniform", float, of=Resource.PYTHON_RNG)
DRAWN_IN_BULK = {
    _UNIFORM: "random",
    _NORMAL: "standard_normal",
    _EXPONENTIAL: "standard_exponential",
}
"""The draws that a method of `rng` can make for a whole block of turns at once."""


class _Parameter(NamedTuple):
    name: str
    low: float = -math.inf
    high: float = math.inf
    default: object = inspect.Parameter.empty


_POSITIVE = math.ulp(0.0)
_LOCATION, _SCALE = _Parameter("loc", default=0.0), _Parameter("scale", 0, default=1.0)
_OTHER_LAWS: dict[str, tuple[type, tuple[_Parameter, ...]]] = {
    "beta": (float, (_Parameter("a", _POSITIVE), _Parameter("b", _POSITIVE))),
    "chisquare": (float, (_Parameter("df", _POSITIVE),)),
    "gamma": (float, (_Parameter("shape", 0), _SCALE)),
    "geometric": (int, (_Parameter("p", _POSITIVE, 1),)),
    "gumbel": (float, (_LOCATION, _SCALE)),
    "laplace": (float, (_LOCATION, _SCALE)),
    "lognormal": (float, (_Parameter("mean", default=0.0), _Parameter("sigma", 0, default=1.0))),
    "pareto": (float, (_Parameter("a", _POSITIVE),)),
    "poisson": (int, (_Parameter("lam", 0, _MOST_EVENTS, 1.0),)),
    "standard_t": (float, (_Parameter("df", _POSITIVE),)),
    "vonmises": (float, (_Parameter("mu"), _Parameter("kappa", 0))),
    "weibull": (float, (_Parameter("a", 0),)),
}


class Chance:
    def __init__(self, program: Containers, arrays: NumpyCalls, call: Call) -> None:
        self._program, self._arrays, self._call = program, arrays, call
        self.rng = Namespace(self._method_of_rng)
        self.random = Namespace(self._method_of_random)

    def _method_of_random(self, name: str) -> Value:
        if name == "random":
            return Primitive(lambda: self._program.compute(_PYTHONS_UNIFORM, float, PYTHON_RNG))
        if not inspect.isfunction(method := getattr(ModelRandom, name, None)):
            raise Untranslatable(f"random.{name} cannot be compiled")
        return Method(method, self.random)

    def _method_of_rng(self, name: str) -> Value:
        program, scaled = self._program, self._scaled
        laws: dict[str, tuple[Callable[..., Value], tuple[_Parameter, ...]]] = {
            "random": (lambda: self._draw(_UNIFORM, float), ()),
            "standard_normal": (lambda: self._draw(_NORMAL, float), ()),
            "uniform": (
                self._uniform,
                (_Parameter("low", default=0.0), _Parameter("high", default=1.0)),
            ),
            "normal": (partial(scaled, _NORMAL), (_LOCATION, _SCALE)),
            "logistic": (partial(scaled, _LOGISTIC), (_LOCATION, _SCALE)),
            "exponential": (partial(scaled, _EXPONENTIAL, 0.0), (_SCALE,)),
            "binomial": (self._binomial, (_Parameter("n", 0), _Parameter("p", 0, 1))),
        }
        if name in _OTHER_LAWS:
            kind, parameters = _OTHER_LAWS[name]
            instruction = _draw(name, kind, *[float] * len(parameters))
            laws[name] = partial(self._of_floats, instruction, kind), parameters
        if name in laws:
            return Primitive(partial(self._law, *laws[name]))
        others: dict[str, Value] = {
            "integers": Primitive(self._integers),
            "choice": Primitive(self._choice),
            "permutation": Primitive(self._permutation),
            "shuffle": Primitive(self._shuffle),
        }
        if name == "interval" and program.is_trusted:
            return Primitive(partial(self._draw, _INTERVAL, int))
        if name not in others:
            known = ", ".join(sorted([*laws, *_OTHER_LAWS, *others]))
            raise Untranslatable(f"rng.{name} is not among {known}")
        return others[name]

    # Distributions.

    def _law(
        self, draw: Call, parameters: tuple[_Parameter, ...], /, *given: Value, **named: Value
    ) -> Value:
        """Check the parameters of a distribution, and draw one number or an array of them."""
        program, usual = self._program, inspect.Parameter.POSITIONAL_OR_KEYWORD
        declared = (*parameters, _Parameter("size", default=None))
        signature = inspect.Signature(
            [inspect.Parameter(p.name, usual, default=p.default) for p in declared]
        )
        try:
            bound = signature.bind(*given, **named)
        except TypeError as error:
            raise Untranslatable(f"a draw does not fit its distribution: {error}") from None
        bound.apply_defaults()
        *values, size = bound.args

        def one(*numbers: Value) -> Value:
            for (name, low, high, _), number in zip(parameters, numbers, strict=True):
                outside = program.order(ast.Lt, number, low) if low > -math.inf else False
                if high < math.inf:
                    outside = program.either(
                        outside, program.negate(program.order(ast.LtE, number, high))
                    )
                program.fail_if(
                    program.truth(outside), ValueError, f"{name} cannot be {{:g}}", number
                )
            return draw(*numbers)

        return self._several(one, values, size)

    def _several(self, draw: Call, values: list[Value], size: Value) -> Value:
        """Make one draw, or an array of them if there is a size or a parameter is an array."""
        arrays, program = self._arrays, self._program
        if size is not None:
            shape = arrays.shape(size)
            spread = [arrays.spread(value, shape) for value in values]
            draws = arrays.formula(shape, lambda at: draw(*(each.number(at) for each in spread)))
        elif any(isinstance(value, Array | Formula | List | tuple) for value in values):
            draws = arrays.map(lambda program, *numbers: draw(*numbers), *values)
        else:
            return draw(*map(program.number, values))
        return arrays.stored(draws)

    def _draw(self, instruction: Instruction, kind: type, *operands: Value) -> Number:
        return self._program.compute(instruction, kind, RNG, *operands)

    def _of_floats(self, instruction: Instruction, kind: type, *values: Value) -> Number:
        return self._draw(instruction, kind, *(self._program.cast(v, float) for v in values))

    def _scaled(self, instruction: Instruction, loc: Value, scale: Value) -> Value:
        """Use NumPy's own formula, so that the draw has no parameters and can be made in bulk."""
        program = self._program
        standard = self._draw(instruction, float, *((0.0, 1.0) if instruction == _LOGISTIC else ()))
        return self._call(
            float, program.binary(ast.Add, loc, program.binary(ast.Mult, scale, standard))
        )

    def _uniform(self, low: Value, high: Value) -> Value:
        program = self._program
        width = program.binary(ast.Sub, high, low)
        program.fail_if(
            program.truth(program.order(ast.Lt, width, 0)), ValueError, "high - low < 0"
        )
        return self._scaled(_UNIFORM, low, width)

    def _binomial(self, n: Value, p: Value) -> Number:
        program = self._program
        constants = program.offset(HEAP, BINOMIAL, WORD)
        return self._draw(_BINOMIAL, int, program.cast(p, float), program.cast(n, int), constants)

    def _integers(
        self, low: Value, high: Value = None, size: Value = None, *, endpoint: Value = False
    ) -> Value:
        program = self._program

        def one(low: Value, high: Value) -> Value:
            low, high = (program.whole(bound, "bounds rng.integers") for bound in (low, high))
            width = program.offset(program.offset(high, low, -1), endpoint - 1)
            program.fail_if(program.order(ast.Lt, width, 0), ValueError, "low >= high")
            return program.as_numpy(self._draw(_INTEGER, int, low, width, 0, False))

        if not isinstance(endpoint, bool):
            raise Untranslatable("`endpoint` must be written out")
        return self._several(one, [0, low] if high is None else [low, high], size)

    # Choosing among values.

    def _choice(
        self, a: Value, size: Value = None, replace: Value = True, p: Value = None
    ) -> Value:
        program, arrays = self._program, self._arrays
        if not isinstance(replace, bool):
            raise Untranslatable("`replace` must be written out")
        values = self._as_array(a)
        if size is not None:
            values = arrays.stored(values) if isinstance(values, Formula) else values
            size = program.whole(size, "is the size of a choice")
        p = None if p is None else arrays.vector(p)
        p = arrays.stored(p) if isinstance(p, Formula) and size is not None else p
        return self._take(
            values, self._call(plain.positions, self.rng, program.length(values), size, replace, p)
        )

    def _permutation(self, x: Value) -> Value:
        values = self._as_array(x)
        values = self._arrays.stored(values) if isinstance(values, Formula) else values
        return self._take(
            values, self._call(plain.permuted_positions, self.rng, self._program.length(values))
        )

    def _shuffle(self, x: Value) -> None:
        self._call(plain.shuffle, self.rng, self._arrays.vector(x) if is_array(x) else x)

    def _as_array(self, values: Value) -> Value:
        """Return values as they are once NumPy has put them into an array."""
        program, values = self._program, self._program.present(values)
        if kind_of(values):
            return self._arrays.vector(self._call(range, values))
        example = self._arrays.example_of(values) if program.length(values) else ANYTHING
        if example is ANYTHING or is_array(values):
            return self._arrays.vector(values)
        match type_of(program.plain(example)):
            case NumberType():
                return self._arrays.vector(values)
            case LabelType(options) if not any(
                isinstance(o, Enum) and isinstance(o, int | str) for o in options
            ):
                return values
            case AgentType():
                return values
        raise refuse(example, "is chosen by `rng`, which would convert it; use `self.random`")

    def _take(self, values: Value, positions: Value) -> Value:
        if not is_array(positions):
            return self._program.item(values, positions)
        if is_array(values):
            return self._arrays.get(values, positions)
        taken = self._call(lists.items_at, values, positions)  # NumPy's array of objects
        return Series(positions.shape[0], partial(self._program.item, taken))
