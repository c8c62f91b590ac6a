"""Translates reading and setting attributes: of agents, of the model, of modules and classes."""

import ast
import difflib
import inspect
import math
import random
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NamedTuple

import mesa
import numpy as np
from numba.extending import is_jitted

from abm.engine.agent import PairAgent
from abm.engine.compiler.arithmetic import Arithmetic, fold
from abm.engine.compiler.library import generator, python_generator
from abm.engine.compiler.lookups import MISSING, SHARED_PARAMETERS, Lookups, resolve
from abm.engine.compiler.values import (
    Agent,
    GroupLabel,
    InModel,
    Method,
    Namespace,
    Number,
    Primitive,
    Symbol,
    Untranslatable,
    is_constant,
    kind_of,
    refuse,
)
from abm.engine.population.declarations import FromModel, Replaceable, State
from abm.engine.population.numbers import range_error
from abm.errors import InputError

MODEL = InModel()
_SPECIAL = ("__getattribute__", "__getattr__", "__setattr__", "__eq__", "__bool__", "__len__")


class NeedsColumn(Exception):
    """An agent sets a parameter that is a shared number. It must become a column first."""


class Situation(NamedTuple):
    """The facts about a model that a translation depends on. Equal ones can share translations."""

    model_class: type
    agent_class: type
    limits: tuple[tuple[str, tuple[float, float]], ...]
    """The name and range of each of an agent's numbers. Some are states and some are columns."""
    whole: frozenset[str]
    states: tuple[str, ...]
    columns: tuple[str, ...]
    agent_attributes: frozenset[str]
    """The attributes that some agent has of her own."""
    meeting_layer: int = 0
    some_are_alone: bool = False
    offers: int = 1
    is_of_blocks: bool = False
    ties_move: bool = False
    synchronous: bool = False
    fixed: tuple[str, ...] = ()
    """The numbers that cannot be set."""
    noise: tuple[str, ...] = ()
    law: str = "uniform"


class Objects:
    """Translates attribute access.

    `call(function, *arguments)` is the translator's own method, which is needed to enter
    properties.
    """

    def __init__(self, model: mesa.Model, situation: Situation, call: Callable[..., Any]) -> None:
        self.model, self.situation, self._call = model, situation, call
        self.lookups = Lookups()
        self.program = Arithmetic(lambda: self.read(self.read(MODEL, "groups"), "labels"))
        self._limits = dict(situation.limits)
        self.uses_feed = False
        """Whether the agent asks how many neighbours she may be offered."""

    def read(self, owner: Any, name: str, *, as_constant: bool = False) -> Any:
        """Read an attribute or entry from outside the agents, and record that in `lookups`."""
        return self.lookups.read(self.model, owner, name, as_constant=as_constant)

    def check_agent_class(self) -> None:
        """Refuse a class that changes how attributes, `==` or `if` work on its agents."""
        agent_class = self.situation.agent_class
        for name in _SPECIAL:
            if getattr(agent_class, name, None) is not getattr(PairAgent, name, None):
                raise Untranslatable(f"{agent_class.__name__} defines {name}")
        if "__class__" in self.situation.agent_attributes:
            raise Untranslatable("an agent has been given another class")

    def get(self, owner: Any, name: str) -> Any:
        """Translate `owner.name`."""
        if name.startswith("__") and not name.endswith("__"):
            raise Untranslatable(f"{name} is a private name")
        if isinstance(owner, Agent):
            return self.of_agent(owner, name)
        if isinstance(owner, InModel):
            return self._of_model(owner, name)
        if isinstance(owner, Namespace):
            return owner.attribute(name)
        if isinstance(owner, ModuleType | type):
            if owner in (math, np) and is_constant(value := getattr(owner, name, MISSING)):
                return value  # such as math.pi
            return self.usable(self.read(owner, name), f"{owner.__name__}.{name}")
        if is_constant(owner) and isinstance(getattr(owner, name, None), BuiltinFunctionType):
            return Primitive(lambda *arguments: _fold_method(getattr(owner, name), arguments))
        if is_constant(owner) and name in getattr(owner, "_fields", ()):  # a named tuple
            return getattr(owner, name)
        if _is_frozen(owner) and name in vars(owner):
            return self.usable(self.read(owner, name), f"{type(owner).__name__}.{name}")
        raise refuse(owner, f'has no attribute "{name}" in compiled code')

    def usable(self, value: Any, name: str) -> Any:
        """Return a value from outside, or refuse it if it could change unnoticed, as a list can."""
        if value is MISSING:
            raise Untranslatable(f"{name} does not exist")
        code = callable(value) or isinstance(value, ModuleType | property | FromModel)
        if not (code or _is_frozen(value) or is_constant(value) or isinstance(value, Number)):
            raise Untranslatable(f"{name} is a {type(value).__name__}, which can change")
        return value

    def of_agent(self, agent: Agent, name: str, after: type | None = None) -> Any:
        """Translate `agent.name`. With `after`, look only past that class, as `super()` does."""
        program = self.program
        program.fail_if(program.negate(agent.present), AttributeError, f'None has no "{name}"')
        if name == "model":
            return MODEL
        if name == "index":
            return program.new(f"np.int64({agent.index})", int)
        found = self._in_agent_class(name, after)
        if self._is_number(found, name, after):
            return self._number(agent, name)
        if name in ("node", "unique_id", "pos"):
            raise Untranslatable(f"{name} is not known to compiled code; use her `index`")
        if name in self.situation.agent_attributes and after is None:
            found = MISSING
        if found is vars(PairAgent)["group"]:
            has_groups = "group_code" in self.situation.states
            return GroupLabel(self._number(agent, "group_code")) if has_groups else None
        if found is inspect.getattr_static(PairAgent, "rng"):
            return generator(program)
        if found is inspect.getattr_static(PairAgent, "random"):
            return self._of_model(MODEL, "random")
        if found is MISSING:
            raise self._not_a_state(name)
        agent_class = self.situation.agent_class
        return self._bind(found, Agent(agent.index), agent_class, self._owner(after), name)

    def set(self, owner: Any, name: str, value: Any) -> None:
        """Translate `owner.name = value`."""
        if not isinstance(owner, Agent):
            raise refuse(owner, f'has "{name}" set, and only agents change in compiled code')
        program = self.program
        program.fail_if(program.negate(owner.present), AttributeError, f'None has no "{name}"')
        found = self._in_agent_class(name)
        if self._is_number(found, name):
            self._set_number(owner, name, program.number(value))
        elif isinstance(found, property) and found.fset:
            self._call(found.fset, Agent(owner.index), value)
        else:
            raise self._not_a_state(name)

    def _not_a_state(self, name: str) -> Untranslatable:
        known = [n for n in dir(self.situation.agent_class) if not n.startswith("_") and n != name]
        advice = f"declare it as `{name} = abm.State()`"
        if name in self.model.network.attributes:
            advice = f'declare it as `{name} = abm.State(start="{name}")`'
        elif close := difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.9):
            advice = f'did you mean "{close[0]}"? If not, {advice}'
        return Untranslatable(f'"{name}" is not a State; {advice}')

    def _owner(self, after: type | None) -> Any:
        agent_class = self.situation.agent_class
        return agent_class if after is None else super(after, agent_class)

    def _in_agent_class(self, name: str, after: type | None = None) -> Any:
        bases = self.situation.agent_class.__mro__
        if after is not None and after not in bases:
            raise Untranslatable(f"super() is used in {after.__name__}, not a base of the agents")
        self.read(self._owner(after), name)  # so that a change to the class is noticed
        bases = bases[bases.index(after) + 1 :] if after else bases
        return next((vars(base)[name] for base in bases if name in vars(base)), MISSING)

    def _is_number(self, found: Any, name: str, after: type | None = None) -> bool:
        """Whether an attribute is one of her numbers. A plain class attribute only started it."""
        is_plain = after is None and not hasattr(found, "__get__")
        return name in self._limits and (is_plain or isinstance(found, State | FromModel))

    def _number(self, agent: Agent, name: str) -> Any:
        if name not in (*self.situation.states, *self.situation.columns):
            return self.read(SHARED_PARAMETERS, name)
        value = self.program.new(f"<{agent.index}.{name}>", float)
        return self._call(int, value) if name in self.situation.whole else value

    def _set_number(self, agent: Agent, name: str, value: Any) -> None:
        program, is_whole = self.program, name in self.situation.whole
        if name in self.situation.fixed or (self.situation.synchronous and agent.index != "i"):
            raise Untranslatable(f"{name} cannot be set here")
        if name not in (*self.situation.states, *self.situation.columns):
            raise NeedsColumn(name)
        low, high = map(float, self._limits[name])
        bounds = (program.compare(ast.GtE, value, low), program.compare(ast.LtE, value, high))
        fits = program.both(*map(program.truth, bounds))
        if low == -high:  # one comparison in place of two
            fits = program.truth(program.compare(ast.LtE, self._call(abs, value), high))
        if is_whole and kind_of(value) is float:
            remainder = program.truth(program.binary(ast.Mod, value, 1))
            fits = program.both(fits, program.negate(remainder))
        program.fail_if(
            program.negate(fits), InputError, range_error(name, low, high, is_whole), value
        )
        target = f"<{agent.index}.{name}>"
        new = program.new(f"{program.code(value, float)} + 0.0", float)  # as in `State`
        kept = program.select(program.guard, new, program.new(target, float))
        program.add(f"{target} = {kept.code}")

    def _of_model(self, owner: InModel, name: str) -> Any:
        if owner == MODEL and (known := self._known_of_model(name)) is not None:
            return known
        if owner == MODEL and name == "random":
            self.read(MODEL, name)  # so that a change of its type is noticed
            if type(self.model.random) is not random.Random:
                raise Untranslatable("model.random has been replaced; use self.rng")
            return python_generator(self.program)
        if owner == MODEL and name in ("agents", "graph", "grid"):
            raise Untranslatable(f"model.{name} is a Python object; use her `neighbours` or `ties`")
        real = resolve(self.model, owner)
        if not hasattr(real, "__dict__"):
            raise refuse(owner, f"is a {type(real).__name__}, which can change")
        found = inspect.getattr_static(type(real), name, MISSING)
        if isinstance(found, property | FunctionType | staticmethod | classmethod):
            self.read(type(real), name)
            if self.read(InModel((*owner.path, "__dict__")), name) is MISSING:
                return self._bind(found, owner, type(real), type(real), name)
        elif hasattr(found, "__get__") and name not in vars(real):
            raise refuse(owner, f'works "{name}" out in a way that cannot be compiled')
        value = self.read(owner, name)
        return value if isinstance(value, InModel) else self.usable(value, f"model.{name}")

    def _known_of_model(self, name: str) -> Any:
        """Translate an attribute of the model that the loop itself knows, or return None."""
        situation, round_now = self.situation, Number("round_now", int)
        if name == "steps" or (name == "time" and hasattr(mesa.Model, "time")):
            return self.program.binary(ast.Add, round_now, 1 if name == "steps" else 1.0)
        self.uses_feed |= name == "_largest_feed"
        return {
            "round": round_now,
            "rng": generator(self.program),
            "ties_move": situation.ties_move,
            "_meeting_layer": situation.meeting_layer,
            "_largest_feed": situation.offers,
        }.get(name)

    def _bind(self, found: Any, instance: Any, its_class: type, owner: Any, name: str) -> Any:
        """Translate reading a class's attribute through an instance, which binds methods."""
        if type(found) in (property, Replaceable) and found.fget:
            return self._call(found.fget, instance)
        if isinstance(found, staticmethod):
            return found.__func__
        if isinstance(found, classmethod):
            return Method(found.__func__, its_class)
        if isinstance(found, FunctionType) or is_jitted(found):
            return Method(found, instance)
        if hasattr(found, "__get__"):
            raise Untranslatable(f'"{name}" is a {type(found).__name__}')
        return self.usable(self.read(owner, name), f"{its_class.__name__}.{name}")


def _is_frozen(value: object) -> bool:
    """Whether it is an object of a frozen dataclass, as a `Rule` is."""
    options = getattr(type(value), "__dataclass_params__", None)
    return bool(options and options.frozen) and not isinstance(value, Symbol)


def _fold_method(method: Any, arguments: tuple[Any, ...]) -> Any:
    """A method of a text or a tuple, such as `NAMES.index(name)`, called with constants."""
    if not is_constant(arguments) or (result := fold(method, *arguments)) is None:
        raise Untranslatable(f"{method.__name__} is called with more than constants")
    return result
