"""Translates calls, by entering the function or from a table of known ones."""

import ast
import inspect
import random
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from enum import EnumType
from functools import cache, partial
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numba.extending import is_jitted

from abm.engine.compiler import plain
from abm.engine.compiler.arithmetic import fold
from abm.engine.compiler.discoveries import Discoveries
from abm.engine.compiler.library import FUNCTIONS
from abm.engine.compiler.objects import ModelFacts, Objects
from abm.engine.compiler.operations import Comment
from abm.engine.compiler.plain import builtins
from abm.engine.compiler.primitives import Primitives
from abm.engine.compiler.source import Definition, closure_of, definition_of
from abm.engine.compiler.value_types import has_view, is_plain_tuple, type_of
from abm.engine.compiler.values import (
    FAILED,
    UNSET,
    Agent,
    Array,
    Comprehension,
    Condition,
    Formula,
    Label,
    List,
    Maybe,
    Method,
    Namespace,
    Number,
    Place,
    Primitive,
    Series,
    Symbol,
    TooLarge,
    Untranslatable,
    Value,
    is_constant,
    kind_of,
    refuse,
)
from abm.engine.population.objects import Population
from abm.support.attributes import ComputedAttributes
from abm.support.exponential import expit, happens

if TYPE_CHECKING:
    from abm.engine.model import PairModel

_DEEPEST = 30
_HARMLESS_OPTIONS = {"nopython", "nogil", "boundscheck", "forceinline", "inline", "error_model"}
_IN_GENERATOR = {
    "rand": "random",
    "random_sample": "random",
    "randn": "standard_normal",
    "randint": "integers",
}
"""The methods of `rng` that have another name than their twins in `np.random`."""


class Branch(NamedTuple):
    """One way through a function: the condition for taking it, and the variables' values on it."""

    guard: Condition
    names: dict[str, Value]


@dataclass
class Frame:
    """A function that is being translated."""

    function: FunctionType
    names: dict[str, Value]
    place: Place
    """Its present line or, in a function that `is_trusted`, that of its caller."""
    jitted: bool
    """Whether it is marked @njit. numba computes `**` in another way, and freezes globals."""
    opened: Condition = True
    """The condition of the innermost `if` that has been opened for it."""
    returns: list[Branch] = field(default_factory=list)
    breaks: list[Branch] = field(default_factory=list)
    continues: list[Branch] = field(default_factory=list)


def is_trusted(function: object) -> bool:
    """Whether it is a function of `plain`, or a method of Python's `Random`."""
    module = getattr(function, "__module__", None) or ""
    return module == random.__name__ or module.startswith(plain.__name__)


class Calls:
    """The part of the translator for calls. `Expressions` and `Translator` add the rest."""

    def __init__(
        self,
        model: "PairModel",
        population: Population,
        facts: ModelFacts,
        found: Discoveries,
        in_a_turn: bool,
    ) -> None:
        self.path: list[Hashable] = []
        """The expressions that are being translated, from the outermost to the innermost."""
        self.objects = objects = Objects(
            model,
            population,
            facts,
            found,
            self.call,
            lambda: tuple(self.path),
            self._holds_a_view,
        )
        self.program, self.arrays, self.sequences = (
            objects.program,
            objects.arrays,
            objects.sequences,
        )
        self.primitives = Primitives(objects, in_a_turn)
        self.frames: list[Frame] = []
        self.problems: dict[tuple[object, ...], Untranslatable] = {}
        """All that keeps the function from being compiled, by place and message."""
        functions: dict[object, Callable[..., Value]] = {
            **{function: partial(self._of_numbers, function) for function in FUNCTIONS},
            **self.arrays.functions,
            **self.sequences.functions,
            type: self._type,
            isinstance: self._isinstance,
            super: self._super,
            getattr: self._getattr,
            hasattr: self._hasattr,
            ComputedAttributes: lambda function: Namespace(partial(self.call, function)),
        }
        self._known = {id(function): translate for function, translate in functions.items()}

    def run_body(self, definition: Definition) -> Value:
        """Translate the body of the function that has just been entered, and give its result."""
        raise NotImplementedError

    def note(self, problem: Untranslatable) -> None:
        """Record a problem, so that the translation can go on and find the others too."""
        if not problem.places:
            problem.places = [frame.place for frame in reversed(self.frames)]
            problem.in_numba = self.in_numba
        if isinstance(problem, TooLarge) and self.frames:
            raise problem
        if not (problem.is_consequence and self.problems):
            self.problems.setdefault(
                (*problem.places[:1], str(problem)), problem.with_traceback(None)
            )

    def _holds_a_view(self) -> bool:
        for value in (value for frame in self.frames for value in frame.names.values()):
            with suppress(Untranslatable):
                if has_view(type_of(value)):
                    return True
        return False

    @property
    def in_numba(self) -> bool:
        return bool(self.frames) and self.frames[-1].jitted

    def call(self, function: Value, /, *arguments: Value, **keywords: Value) -> Value:
        """Translate a call."""
        if isinstance(function, Method):
            return self.call(function.function, function.owner, *arguments, **keywords)
        if isinstance(function, MethodType) and inspect.isclass(function.__self__):
            return self.call(function.__func__, function.__self__, *arguments, **keywords)
        if isinstance(function, Symbol | None) and not isinstance(function, Primitive):
            raise refuse(function, "is called")
        special = function.translate if isinstance(function, Primitive) else None
        special = special or self._known.get(id(function)) or self.primitives.find(function)
        if (special or is_trusted(function)) and any(
            v is FAILED for v in (*arguments, *keywords.values())
        ):
            return FAILED
        if special:
            _bind(special, arguments, keywords)
            return special(*arguments, **keywords)
        if function is happens and len(arguments) == 2:
            chance, noise = arguments
            if isinstance(chance, Number) and chance.log_odds:
                return self.program.order(ast.Gt, chance.log_odds, noise)
        if is_jitted(function):
            result = self._enter_jitted(function, arguments, keywords)
            if function is expit and all(isinstance(x, Number) for x in (result, *arguments)):
                return replace(result, log_odds=next(iter(arguments), None))
            return result
        if isinstance(function, FunctionType) and not _is_of_a_library(function):
            return self._enter(function, arguments, keywords, self.in_numba)
        if isinstance(function, EnumType) and len(arguments) == 1:
            return self.call(builtins.member_with_value, tuple(function), *arguments)
        if inspect.isclass(function) and is_plain_tuple(function):
            _bind(function, arguments, keywords)
            return function(*arguments, **keywords)
        raise _why_not(function)

    def _of_numbers(self, function: Value, /, *arguments: Value) -> Value:
        """Translate a call of one of `FUNCTIONS`. With constant arguments, just make the call."""
        if is_constant(arguments) and (result := fold(function, *arguments)) is not None:
            return result
        try:
            return FUNCTIONS[function](self.program, *arguments)
        except TypeError:
            raise Untranslatable(f"{function.__name__} is called with other arguments") from None

    def _enter(
        self,
        function: Value,
        arguments: tuple[Value, ...],
        keywords: dict[str, Value],
        jitted: bool,
    ) -> Value:
        """Translate the body of a Python function in place of its call."""
        names, place = _bind(function, arguments, keywords), self.program.place
        if not is_trusted(function):
            self.objects.read(function, "__code__")  # which a notebook's autoreload replaces
            self.program.add(Comment(function.__qualname__.rpartition("<locals>.")[2]))
            names = {name: self.kept(value) for name, value in names.items()}
        for name, default in _signature(function).parameters.items():
            if name not in names:
                value = () if default.kind is default.VAR_POSITIONAL else default.default
                names[name] = self.objects.usable(value, f"the default of {name}")
        return self.run_in(Frame(function, names, place, jitted), definition_of(function))

    def run_in(self, frame: Frame, definition: Definition) -> Value:
        """Translate a function's body with the variables of a new frame."""
        if len(self.frames) > _DEEPEST:
            raise TooLarge(f"{getattr(definition, 'name', 'a lambda')} calls itself")
        with self.inside(frame):
            self.program.guards.append(True)
            try:
                return self.run_body(definition)
            finally:
                self.program.guards.pop()

    @contextmanager
    def inside(self, frame: Frame) -> Iterator[None]:
        """Translate the code of another function in a `with` block."""
        program = self.program
        before = program.place, program.is_trusted
        program.place, program.is_trusted = frame.place, is_trusted(frame.function)
        self.frames.append(frame)
        try:
            yield
        finally:
            self.frames.pop()
            program.place, program.is_trusted = before

    def kept(self, value: Value) -> Value:
        """Return a value as a variable can hold it, to be used at any time and more than once."""
        if isinstance(value, Comprehension) or (isinstance(value, Series) and value.is_iterator):
            raise Untranslatable("a generator or an iterator is kept for later; put it in `list()`")
        return self.arrays.stored(value) if isinstance(value, Formula) else value

    def _enter_jitted(
        self, dispatcher: Value, arguments: tuple[Value, ...], keywords: dict[str, Value]
    ) -> Value:
        """A function marked @njit is translated from its source, like any other."""
        options = {name for name, value in dispatcher.targetoptions.items() if value}
        has_signature = not getattr(dispatcher, "_can_compile", False)
        if options - _HARMLESS_OPTIONS or has_signature or dispatcher.locals:
            raise Untranslatable(f"{dispatcher.__name__} has options or types; use a plain @njit")
        with self.program.errors(dispatcher.targetoptions.get("error_model") != "numpy", False):
            return self._enter(dispatcher.py_func, arguments, keywords, jitted=True)

    # Python's functions that ask about objects.

    def _type(self, value: Value, /) -> type:
        if not isinstance(value, Agent) or value.present is not True:
            raise refuse(value, "has its type taken")
        return self.objects.facts.agent_class

    def _isinstance(self, value: Value, classes: Value, /) -> Condition:
        program = self.program
        match value:
            case Agent(_, present) | Maybe(_, present) if present is not True:
                inner = Agent(value.index) if isinstance(value, Agent) else value.value
                return program.select(
                    present, self._isinstance(inner, classes), isinstance(None, classes)
                )
            case Agent():
                return issubclass(self.objects.facts.agent_class, classes)
            case List(_, list_type) if list_type.container is not Sequence:
                return issubclass(list_type.container, classes)
            case Array():
                return issubclass(np.ndarray, classes)
            case Label():
                return program.for_each_option(value, lambda option: isinstance(option, classes))
        if isinstance(value, Symbol) or kind_of(value):
            raise refuse(value, "has its type tested")
        return isinstance(value, classes)

    def _super(self, after: Value = None, agent: Value = None, /) -> Namespace:
        if after is None:
            frame = self.frames[-1]
            code, cells = frame.function.__code__, closure_of(frame.function)
            after, agent = cells["__class__"].cell_contents, frame.names[code.co_varnames[0]]
        if not isinstance(agent, Agent):
            raise Untranslatable("super() is used outside an agent's method")
        return Namespace(lambda name: self.objects.of_agent(agent, name, after))

    def _getattr(self, owner: Value, name: Value, /, *default: Value) -> Value:
        if not isinstance(name, str):
            raise refuse(name, "is used as the name of an attribute")
        if not default or (value := self._if_set(owner, name)) is None:
            return self.objects.get(owner, name)
        return (
            default[0]
            if value is UNSET
            else self.program.select(value.present, value.value, default[0])
        )

    def _hasattr(self, owner: Value, name: Value, /) -> Condition:
        value = self._if_set(owner, name)
        return value is not UNSET and (value.present if isinstance(value, Maybe) else True)

    def _if_set(self, owner: Value, name: Value) -> Value:
        """Return an agent's attribute as a `Maybe` or `UNSET` if she may lack it, and else None."""
        if not (isinstance(owner, Agent) and owner.present is True and isinstance(name, str)):
            raise refuse(owner, "is asked whether it has an attribute")
        value = (
            self.objects.attributes.get(name, owner)
            if self.objects.is_plain_attribute(name)
            else None
        )
        return value if value is UNSET or getattr(value, "empty", None) is UNSET else None


def _is_of_a_library(function: FunctionType) -> bool:
    """Whether it is one of NumPy's or Python's, whose insides would only give confusing causes."""
    package = (function.__module__ or "").partition(".")[0]
    return not is_trusted(function) and package in (
        "numpy",
        "scipy",
        "networkx",
        "pandas",
        "statistics",
        "copy",
    )


_lasting_signature = cache(inspect.signature)


def _signature(function: Callable[..., object]) -> inspect.Signature:
    if is_trusted(function) and isinstance(function, FunctionType):
        return _lasting_signature(function)
    return inspect.signature(function, follow_wrapped=False)


def _bind(
    function: Value, arguments: tuple[Value, ...], keywords: dict[str, Value]
) -> dict[str, Value]:
    try:
        return dict(_signature(function).bind(*arguments, **keywords).arguments)
    except TypeError as error:
        raise Untranslatable(f"a call does not fit its function: {error}") from None


def _why_not(function: object) -> Untranslatable:
    """Explain why a function cannot be compiled, and what to use instead."""
    name, owner = (
        getattr(function, "__name__", type(function).__name__),
        getattr(function, "__self__", None),
    )
    if isinstance(owner, np.random.RandomState | random.Random):
        own = (
            f"random.{name}"
            if isinstance(owner, random.Random)
            else f"rng.{_IN_GENERATOR.get(name, name)}"
        )
        problem = Untranslatable(f"{name} draws from a global generator; use self.{own}")
        problem.draws_globally = True
        return problem
    return Untranslatable(f"{name} cannot be compiled")
