"""Translates expressions, and enters the functions that they call."""

import ast
import builtins
import inspect
import math
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import mesa
import numpy as np
from numba.extending import is_jitted

from abm.engine.compiler.library import FUNCTIONS, call_library
from abm.engine.compiler.lookups import MISSING
from abm.engine.compiler.objects import Objects, Situation
from abm.engine.compiler.primitives import Primitives
from abm.engine.compiler.reductions import REDUCTIONS, contains
from abm.engine.compiler.source import Definition, definition_of
from abm.engine.compiler.values import (
    ANYTHING,
    Agent,
    Comprehension,
    Condition,
    Method,
    Namespace,
    Number,
    Primitive,
    Series,
    Symbol,
    Untranslatable,
    Unusable,
    from_numpy,
    is_constant,
    kind_of,
    refuse,
)
from abm.support.attributes import ComputedAttributes
from abm.support.exponential import expit, happens

_DEEPEST = 30
_HARMLESS_OPTIONS = {"nopython", "nogil", "boundscheck", "forceinline", "inline", "error_model"}


class Branch(NamedTuple):
    """One way through a function: the condition for taking it, and the variables' values on it."""

    guard: Condition
    names: dict[str, Any]


@dataclass
class Frame:
    """A function that is being translated."""

    function: FunctionType
    names: dict[str, Any]
    jitted: bool
    """Whether it is marked @njit. numba computes `**` in another way, and freezes globals."""
    returns: list[Branch] = field(default_factory=list)
    breaks: list[Branch] = field(default_factory=list)
    continues: list[Branch] = field(default_factory=list)


class Expressions:
    """The half of the translator that handles expressions. `Translator` adds the statements."""

    def __init__(self, model: mesa.Model, situation: Situation, in_a_turn: bool) -> None:
        self.objects = Objects(model, situation, self.call)
        self.program = self.objects.program
        self.primitives = Primitives(self.objects, self.call, in_a_turn)
        self.frames: list[Frame] = []
        self._takes_lambda = False

    def run_body(self, definition: Definition) -> Any:
        """Translate the body of the function that has just been entered, and give its result."""
        raise NotImplementedError

    def store(self, target: ast.expr, value: Any) -> None:
        """Assign to a name, an attribute or a tuple of those."""
        raise NotImplementedError

    def evaluate(self, node: ast.expr) -> Any:
        """Translate an expression, and return its value as a constant or a `Symbol`."""
        if not (translate := getattr(self, f"_{type(node).__name__.lower()}", None)):
            raise Untranslatable(f"`{ast.unparse(node):.60}` is not plain arithmetic")
        return translate(node)

    # Calls.

    def call(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """Translate a call, from the function's source or from a table of known functions."""
        if isinstance(function, Method):
            return self.call(function.function, function.owner, *arguments, **keywords)
        if isinstance(function, MethodType) and inspect.isclass(function.__self__):
            return self.call(function.__func__, function.__self__, *arguments, **keywords)
        if isinstance(function, Symbol | None) and not isinstance(function, Primitive):
            raise refuse(function, "is called")
        special = function.translate if isinstance(function, Primitive) else None
        if special := special or self.primitives.find(function):
            _bind(special, arguments, keywords)
            return special(*arguments, **keywords)
        if function is type and len(arguments) == 1 and isinstance(arguments[0], Agent):
            return self.objects.situation.agent_class
        if function is super:
            return self._super(*arguments)
        if function is getattr and len(arguments) == 2 and isinstance(arguments[1], str):
            return self.objects.get(*arguments)
        if function is ComputedAttributes:
            return Namespace(partial(self.call, *arguments))
        if function is happens and len(arguments) == 2:
            chance, noise = arguments
            if isinstance(chance, Number) and chance.log_odds:
                return self.program.compare(ast.Gt, chance.log_odds, noise)
        if any(function is known for known in REDUCTIONS) and _needs_loop(
            function, arguments, keywords
        ):
            return self._reduce(function, arguments, keywords)
        if any(function is known for known in FUNCTIONS) and not keywords:
            return call_library(self.program, function, list(arguments))
        if is_jitted(function):
            result = self._enter_jitted(function, arguments, keywords)
            if function is expit and all(isinstance(x, Number) for x in (result, *arguments)):
                return replace(result, log_odds=next(iter(arguments), None))
            return result
        if isinstance(function, FunctionType):
            return self._enter(function, arguments, keywords, self._in_numba())
        raise _why_not(function)

    def _reduce(self, function: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
        if function in (min, max):
            values = arguments[0] if len(arguments) == 1 else tuple(arguments)
            key, default = keywords.pop("key", None), keywords.pop("default", ANYTHING)
            sign = 1 if function is min else -1
            arguments = values, key, sign, default, default is not ANYTHING, ANYTHING
        result = self.call(REDUCTIONS[function], *arguments, **keywords)
        if function is sum and from_numpy(result) and sys.version_info >= (3, 12):
            raise Untranslatable("Python adds NumPy's floats in another way; use a loop")
        return result

    def _enter(self, function: Any, arguments: Any, keywords: Any, jitted: bool) -> Any:
        """Translate the body of a Python function in place of its call."""
        if len(self.frames) > _DEEPEST:
            raise Untranslatable(f"{function.__name__} calls itself")
        self.objects.read(function, "__code__")  # which a notebook's autoreload replaces
        definition, names = definition_of(function), _bind(function, arguments, keywords)
        for name, default in inspect.signature(function, follow_wrapped=False).parameters.items():
            if name not in names:
                value = () if default.kind is default.VAR_POSITIONAL else default.default
                names[name] = self.objects.usable(value, f"the default of {name}")
        program, place = self.program, self.program.place
        program.add(f"# {function.__qualname__.rpartition('<locals>.')[2]}")
        self.frames.append(Frame(function, names, jitted))
        program.guards.append(True)
        result = self.run_body(definition)
        program.guards.pop()
        self.frames.pop()
        program.place = place
        return result

    def _enter_jitted(self, dispatcher: Any, arguments: Any, keywords: Any) -> Any:
        """A function marked @njit is translated from its source, like any other."""
        options = {name for name, value in dispatcher.targetoptions.items() if value}
        has_signature = not getattr(dispatcher, "_can_compile", False)
        if options - _HARMLESS_OPTIONS or has_signature or dispatcher.locals:
            raise Untranslatable(f"{dispatcher.__name__} has options or types; use a plain @njit")
        with self.program.errors(dispatcher.targetoptions.get("error_model") != "numpy", False):
            return self._enter(dispatcher.py_func, arguments, keywords, jitted=True)

    def _in_numba(self) -> bool:
        return bool(self.frames) and self.frames[-1].jitted

    def _super(self, after: Any = None, agent: Any = None) -> Namespace:
        if after is None:
            frame = self.frames[-1]
            after = self._outer_name("__class__")
            agent = frame.names[frame.function.__code__.co_varnames[0]]
        if not isinstance(agent, Agent):
            raise Untranslatable("super() is used outside an agent's method")
        return Namespace(lambda name: self.objects.of_agent(agent, name, after))

    # One method for each kind of node.

    def _call(self, node: ast.Call) -> Any:
        function, nodes, first = self.evaluate(node.func), node.args, []
        if any(function is known for known in REDUCTIONS) and nodes:
            # The function consumes the comprehension at once, so no list has to be built.
            is_listed = isinstance(nodes[0], ast.ListComp) and function not in (any, all)
            if is_listed or isinstance(nodes[0], ast.GeneratorExp):
                first, nodes = [self._comprehension(nodes[0])], nodes[1:]
        arguments = first + self._items(nodes)
        if any(keyword.arg is None for keyword in node.keywords):
            raise Untranslatable("a call has **keywords")
        self._takes_lambda = function is min or function is max
        keywords = {str(keyword.arg): self.evaluate(keyword.value) for keyword in node.keywords}
        self._takes_lambda = False
        return self.call(function, *arguments, **keywords)

    def _comprehension(self, node: Any) -> Comprehension:
        (loop, *more), frame = node.generators, self.frames[-1]
        if more:
            raise Untranslatable("a comprehension has several `for`s; write them as loops")

        def item(value: Any) -> tuple[Condition, Any]:
            with self._inside(frame, {}):
                self.store(loop.target, value)
                kept = self.test(ast.BoolOp(ast.And(), [ast.Constant(True), *loop.ifs]))
                return kept, self._under(kept, lambda: self.evaluate(node.elt))

        return Comprehension(self.iterable(loop.iter), item)

    def _lambda(self, node: ast.Lambda) -> Primitive:
        """Translate a lambda. It may only be the key of `min` or `max`, which call it at once."""
        frame, names = self.frames[-1], [argument.arg for argument in node.args.args]
        if not self._takes_lambda or len(names) != 1:
            raise Untranslatable("a lambda is not the key of min or max")

        def call(value: Any, /) -> Any:
            with self._inside(frame, {names[0]: value}):
                return self.evaluate(node.body)

        return Primitive(call)

    @contextmanager
    def _inside(self, frame: Frame, names: dict[str, Any]) -> Iterator[None]:
        """Enter the scope of a lambda or comprehension, which can read the function's variables."""
        self.frames.append(Frame(frame.function, frame.names | names, frame.jitted))
        try:
            yield
        finally:
            self.frames.pop()

    def iterable(self, node: ast.expr) -> Any:
        """Evaluate what is looped over or searched. A list that is written out becomes a tuple."""
        return tuple(self._items(node.elts)) if isinstance(node, ast.List) else self.evaluate(node)

    def test(self, node: ast.expr) -> Condition:
        """Evaluate a condition. Only its truth matters, so its parts may differ in type."""
        program = self.program
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return program.negate(self.test(node.operand))
        if not isinstance(node, ast.BoolOp):
            return program.truth(self.evaluate(node))
        is_and, holds = isinstance(node.op, ast.And), self.test(node.values[0])
        for part in node.values[1:]:
            if (goes_on := holds if is_and else program.negate(holds)) is not False:
                second = self._under(goes_on, partial(self.test, part))
                holds = program.both(holds, second) if is_and else program.either(holds, second)
        return holds

    def _constant(self, node: ast.Constant) -> Any:
        return self.objects.usable(node.value, repr(node.value))

    def _name(self, node: ast.Name) -> Any:
        frame, code = self.frames[-1], self.frames[-1].function.__code__
        if node.id in frame.names or node.id in (*code.co_varnames, *code.co_cellvars):
            return frame.names.get(node.id, Unusable(f"{node.id} is used before it is set"))
        return self._outer_name(node.id)

    def _outer_name(self, name: str) -> Any:
        function, jitted = self.frames[-1].function, self._in_numba()
        if name in (free := function.__code__.co_freevars) and function.__closure__:
            cell = function.__closure__[free.index(name)]
            value = self.objects.read(cell, "cell_contents", as_constant=jitted)
        else:
            value = self.objects.read(function.__globals__, name, as_constant=jitted)
            value = getattr(builtins, name, MISSING) if value is MISSING else value
        return self.objects.usable(value, name)

    def _attribute(self, node: ast.Attribute) -> Any:
        return self.objects.get(self.evaluate(node.value), node.attr)

    def _tuple(self, node: ast.Tuple) -> tuple[Any, ...]:
        return tuple(self._items(node.elts))

    def _items(self, nodes: list[ast.expr]) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                items.append(self.evaluate(node))
            elif isinstance(values := self.evaluate(node.value), tuple):
                items += values
            else:
                raise refuse(values, "is unpacked")
        return items

    def _subscript(self, node: ast.Subscript) -> Any:
        program, values = self.program, self.evaluate(node.value)
        if not isinstance(values, tuple | Series):
            raise refuse(values, "is indexed, and only a tuple or her neighbours may be")
        position = self.evaluate(node.slice)
        if kind_of(position) not in (int, bool):
            raise refuse(position, "is used as an index")
        size = self.call(len, values)
        if is_constant((position, size)) and isinstance(values, tuple) and -size <= position < size:
            return values[position]
        code, length = program.code(position, int), program.code(size)
        outside = program.new(f"({code} < -{length}) | ({code} >= {length})", bool)
        program.fail_if(outside, IndexError, "index out of range")
        position = program.new(f"{code} % max({length}, 1)", int)
        if isinstance(values, tuple):
            return program.pick(values, position)
        return values.item(program.binary(ast.Add, values.start, position))

    def _binop(self, node: ast.BinOp) -> Any:
        a, b = self.evaluate(node.left), self.evaluate(node.right)
        if isinstance(node.op, ast.Pow) and self._in_numba() and isinstance(a, Number):
            if not (isinstance(node.right, ast.Constant) and a.kind is float):
                raise Untranslatable("in a function marked @njit, a power must be written out")
            return self.program.new(f"{a.code} ** {self.program.code(b)}", float)
        return self.program.binary(type(node.op), a, b)

    def _unaryop(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not):
            return self.test(node)
        return self.program.unary(type(node.op), self.evaluate(node.operand))

    def _ifexp(self, node: ast.IfExp) -> Any:
        test = self.test(node.test)
        return self._choose(
            test, lambda: self.evaluate(node.body), lambda: self.evaluate(node.orelse)
        )

    def _boolop(self, node: ast.BoolOp) -> Any:
        first, rest = self.evaluate(node.values[0]), node.values[1:]
        others = rest[0] if len(rest) == 1 else ast.BoolOp(node.op, rest)
        return self._short_circuit(
            first, isinstance(node.op, ast.And), lambda: self.evaluate(others)
        )

    def _compare(self, node: ast.Compare) -> Any:
        def chain(left: Any, position: int) -> Any:
            operation, operand = type(node.ops[position]), node.comparators[position]
            searches = operation in (ast.In, ast.NotIn)
            operand = (
                ast.List(operand.elts) if searches and isinstance(operand, ast.Set) else operand
            )
            right = self.iterable(operand) if searches else self.evaluate(operand)
            if searches and isinstance(right, Series):
                found = self.call(contains, right, left)
                result = found if operation is ast.In else self.program.negate(found)
            else:
                result = self.program.compare(operation, left, right)
            if position + 1 == len(node.ops):
                return result
            return self._short_circuit(result, True, lambda: chain(right, position + 1))

        return chain(self.evaluate(node.left), 0)

    def _short_circuit(self, first: Any, is_and: bool, second: Callable[[], Any]) -> Any:
        """`first and second()`, or `first or second()`."""
        program, holds = self.program, self.program.truth(first)
        goes_on = holds if is_and else program.negate(holds)
        if goes_on is False:
            return first
        value = self._under(goes_on, second)
        return program.select(goes_on, value, first)

    def _choose(self, test: Condition, if_true: Callable[[], Any], other: Callable[[], Any]) -> Any:
        if isinstance(test, bool):
            return if_true() if test else other()
        sides = self._under(test, if_true), self._under(self.program.negate(test), other)
        return self.program.select(test, *sides)

    def _under(self, condition: Condition, translate: Callable[[], Any]) -> Any:
        """Translate something that Python reaches only if a condition holds."""
        self.program.guards.append(condition)
        value = translate()
        self.program.guards.pop()
        return value


def _needs_loop(function: Any, arguments: Any, keywords: Any) -> bool:
    """False for the calls that `library` knows, such as `min(a, b)` and `len(self.neighbours)`."""
    first = arguments[0] if arguments else None
    if function is len:
        return isinstance(first, Comprehension)
    return function not in (min, max) or bool(keywords) or isinstance(first, Comprehension | Series)


def _bind(function: Any, arguments: Any, keywords: Any) -> dict[str, Any]:
    try:
        signature = inspect.signature(function, follow_wrapped=False)
        return dict(signature.bind(*arguments, **keywords).arguments)
    except TypeError as error:
        raise Untranslatable(f"a call does not fit its function: {error}") from None


def _why_not(function: Any) -> Untranslatable:
    """Explain why a function cannot be compiled, and what to use instead."""
    name = getattr(function, "__name__", type(function).__name__)
    if isinstance(getattr(function, "__self__", None), np.random.RandomState | random.Random):
        problem = Untranslatable(f"{name} draws from a global generator; use self.rng")
        problem.draws_globally = True
        return problem
    if isinstance(function, np.ufunc) and getattr(math, name, None) in FUNCTIONS:
        return Untranslatable(f"np.{name} may round otherwise than compiled code; use math.{name}")
    return Untranslatable(f"{name} cannot be compiled")
