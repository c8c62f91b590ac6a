"""Translates reading and setting attributes: of agents, of the model, of modules and classes."""

import ast
import difflib
import inspect
import math
from collections.abc import Callable, Hashable
from dataclasses import replace
from enum import Enum
from functools import partial
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import TYPE_CHECKING, NamedTuple

import mesa
import numpy as np
from numba.extending import is_jitted

from abm.engine import overrides
from abm.engine.agent import PairAgent
from abm.engine.compiler.arithmetic import fold
from abm.engine.compiler.attributes import Attributes
from abm.engine.compiler.chance import Chance
from abm.engine.compiler.containers import Containers
from abm.engine.compiler.discoveries import Discoveries, Outside
from abm.engine.compiler.formulas import Call, is_array
from abm.engine.compiler.lookups import MISSING, SHARED_PARAMETERS, Lookups, read, resolve
from abm.engine.compiler.numpy_calls import NumpyCalls
from abm.engine.compiler.observing import KEPT_BY_ADDRESS
from abm.engine.compiler.operations import Instruction, Read, Resource, Slot, Write
from abm.engine.compiler.plain import builtins
from abm.engine.compiler.plain.python_random import ModelRandom
from abm.engine.compiler.sequences import Sequences
from abm.engine.compiler.values import (
    ME,
    UNSET,
    Agent,
    Array,
    GroupLabel,
    InModel,
    Label,
    List,
    Maybe,
    Method,
    Namespace,
    Number,
    Primitive,
    Series,
    Symbol,
    Untranslatable,
    Value,
    is_constant,
    kind_of,
    refuse,
)
from abm.engine.meetings.neighbours import KeptList
from abm.engine.population.declarations import FromModel, Replaceable, State
from abm.engine.population.numbers import range_error
from abm.engine.population.objects import Population
from abm.engine.user_classes import users_members
from abm.errors import InputError
from abm.support.raw_memory import WORD

if TYPE_CHECKING:
    from abm.engine.model import PairModel

ROUND = Number("round_now", int)
MODEL = InModel()
_SPECIAL = ("__getattribute__", "__getattr__", "__setattr__", "__eq__", "__bool__", "__len__")


class NeedsColumn(Exception):
    """An agent sets a parameter that is a shared number. It must become a column first."""


class ModelFacts(NamedTuple):
    """The facts about a model that a translation depends on. Equal ones can share translations."""

    model_class: type
    agent_class: type
    limits: tuple[tuple[str, tuple[float, float]], ...]
    """The name and range of each of an agent's numbers. Some are states and some are columns."""
    whole: frozenset[str]
    states: tuple[str, ...]
    sizes: tuple[tuple[str, int], ...]
    """The name and length of each state that is a vector."""
    columns: tuple[str, ...]
    agent_attributes: frozenset[str]
    """The attributes that some agent has of her own."""
    meeting_layer: int = 0
    layers: int = 1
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
    properties. `site()` names the code that it is at, and `holds_a_view()` says whether any
    of its variables may hold a part of an array.
    """

    def __init__(
        self,
        model: "PairModel",
        population: Population,
        facts: ModelFacts,
        found: Discoveries,
        call: Call,
        site: Callable[[], Hashable],
        holds_a_view: Callable[[], bool],
    ) -> None:
        self.model, self.facts, self._call, self._found = model, facts, call, found
        self._numbers, self._holds_a_view = population.numbers, holds_a_view
        self.lookups = Lookups()
        self.program = program = Containers(
            lambda: self.read(self.read(MODEL, "groups"), "labels"), found, facts.synchronous
        )
        self.attributes = Attributes(program, model, population)
        self.arrays = NumpyCalls(program, call)
        self.sequences = Sequences(program, self.arrays, call, site)
        self.chance = Chance(program, self.arrays, call)
        self._limits = dict(facts.limits)
        self.uses_feed = False
        """Whether the agent asks how many neighbours she may be offered."""

    def read(self, owner: Value, name: str, *, as_constant: bool = False) -> Value:
        """Read an attribute or entry from outside the agents, and record that in `lookups`."""
        if self.program.is_trusted and not isinstance(owner, InModel):
            return read(owner, name)
        return self.lookups.read(self.model, owner, name, as_constant=as_constant)

    def outside(self, owner: Value, name: str, label: str, *, as_constant: bool = False) -> Value:
        """Translate reading a value that is no agent's own. `label` is its name in messages."""
        key, value = Outside(owner, name), read(resolve(self.model, owner), name)
        is_container = isinstance(value, KEPT_BY_ADDRESS) and not is_constant(value)
        if key in self._found.shared or (is_container and not as_constant):
            return self._is_set(self.attributes.get(key), label)
        value = self.read(owner, name, as_constant=as_constant)
        return value if isinstance(value, InModel) else self.usable(value, label)

    def check_agent_class(self) -> None:
        """Refuse a class that changes how attributes, `==` or `if` work on its agents."""
        agent_class = self.facts.agent_class
        for name in _SPECIAL:
            if getattr(agent_class, name, None) is not getattr(PairAgent, name, None):
                raise Untranslatable(f"{agent_class.__name__} defines {name}")
        if "__class__" in self.facts.agent_attributes:
            raise Untranslatable("an agent has been given another class")

    def get(self, owner: Value, name: str) -> Value:
        """Translate `owner.name`."""
        if name.startswith("__") and not name.endswith("__"):
            raise Untranslatable(f"{name} is a private name")
        owner = self.program.present(owner, AttributeError)
        if isinstance(owner, Agent):
            return self.of_agent(owner, name)
        if isinstance(owner, InModel):
            return self._of_model(owner, name)
        if isinstance(owner, Namespace):
            return owner.attribute(name)
        if is_array(owner):
            return self.arrays.attribute(owner, name)
        if isinstance(owner, Label | Enum):
            return self._of_label(owner, name)
        if isinstance(owner, ModuleType | type):
            if owner in (math, np) and is_constant(value := getattr(owner, name, MISSING)):
                return value  # such as math.pi
            return self.outside(owner, name, f"{owner.__name__}.{name}")
        if isinstance(owner, tuple) and name in getattr(owner, "_fields", ()):
            return getattr(owner, name)
        if isinstance(owner, List | Series | tuple):
            return self.sequences.attribute(owner, name)
        if is_constant(owner) and isinstance(getattr(owner, name, None), BuiltinFunctionType):
            return Primitive(lambda *arguments: _fold_method(getattr(owner, name), arguments))
        if _is_frozen(owner) and name in vars(owner):
            return self.outside(owner, name, f"{type(owner).__name__}.{name}")
        raise refuse(owner, f'has no attribute "{name}" in compiled code')

    def usable(self, value: Value, name: str) -> Value:
        """Return a value from outside, or refuse it if it could change unnoticed, as a dict can."""
        if value is MISSING:
            raise Untranslatable(f"{name} does not exist")
        if isinstance(value, range):
            return self._call(range, value.start, value.stop, value.step)
        code = callable(value) or isinstance(value, ModuleType | property | FromModel)
        if not (code or _is_frozen(value) or is_constant(value) or isinstance(value, Number)):
            raise Untranslatable(f"{name} is a {type(value).__name__}, which compiled code lacks")
        return value

    def _of_label(self, label: Label | Enum, name: str) -> Value:
        """Translate an attribute of a member of an Enum, or a method of a text."""
        options = label.options if isinstance(label, Label) else (label,)
        found = inspect.getattr_static(cls := type(options[0]), name, MISSING)
        if isinstance(found, FunctionType | property) and {*map(type, options)} == {cls}:
            return self._bind(found, label, cls, cls, name)

        def of_option(option: object) -> Value:
            if not is_constant(value := getattr(option, name, MISSING)):
                raise refuse(label, f'has no attribute "{name}" in compiled code')
            return value

        if isinstance(label, Enum):
            return of_option(label)
        return self.program.for_each_option(label, of_option)

    # Agents.

    def of_agent(self, agent: Agent, name: str, after: type | None = None) -> Value:
        """Translate `agent.name`. With `after`, look only past that class, as `super()` does."""
        program = self.program
        if name == "model":
            return MODEL
        if name == "index":
            return program.compute("np.int64({})", int, agent.index)
        found = self._in_agent_class(name, after)
        if self._is_number(found, name, after):
            return self._number(agent, name)
        if after is None and self.is_plain_attribute(name):
            return self._is_set(self.attributes.get(name, agent), name)
        if found is vars(PairAgent)["group"]:
            has_groups = "group_code" in self.facts.states
            return GroupLabel(self._number(agent, "group_code")) if has_groups else None
        for generator in ("rng", "random"):
            if found is inspect.getattr_static(PairAgent, generator):
                return self._of_model(MODEL, generator)
        if found is MISSING:
            raise Untranslatable(f'the base classes have no "{name}"')
        return self._bind(found, agent, self.facts.agent_class, self._owner(after), name)

    def is_plain_attribute(self, name: str) -> bool:
        """Whether it is an attribute that agents hold themselves, or that nothing defines."""
        if name in self._limits or name in ("model", "index"):
            return False
        is_set = name in self.facts.agent_attributes or name in self._found.own
        return is_set or name == "node" or self._in_agent_class(name) is MISSING

    def _is_set(self, value: Value, name: str) -> Value:
        """Add the error that Python raises for an attribute that has not been set yet."""
        if value is UNSET:
            names = (*dir(self.facts.agent_class), *self.facts.agent_attributes)
            known = [other for other in names if not other.startswith("_") and other != name]
            advice = "set it in `__init__`"
            if name in self.model.network.attributes:
                advice = f'declare it as `{name} = abm.State(start="{name}")`'
            elif close := difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.8):
                advice = f'did you mean "{close[0]}"? If not, {advice}'
            raise Untranslatable(f'"{name}" is never set; {advice}')
        if isinstance(value, Maybe) and value.empty is UNSET:
            missing = self.program.negate(value.present)
            self.program.fail_if(missing, AttributeError, f'"{name}" has not been set yet')
            return value.value
        return value

    def set(self, owner: Value, name: str, value: Value, *, is_same: bool = False) -> None:
        """Translate `owner.name = value`. `is_same` says that it holds that very object already."""
        owner = self.program.present(owner, AttributeError)
        if isinstance(owner, InModel):
            if not is_same:
                self._set_in_model(owner, name, value)
            return
        if not isinstance(owner, Agent):
            raise refuse(owner, f'has "{name}" set; keep it on an agent or on the model')
        found = self._in_agent_class(name)
        if isinstance(found, property) and not isinstance(found, State) and found.fset:
            self._call(found.fset, owner, value)
        elif is_same:
            return
        elif self.facts.synchronous and owner != ME:
            raise Untranslatable("all agents update at once, and another agent is changed")
        elif self._is_number(found, name):
            self._set_number(owner, name, value)
        elif (
            hasattr(found, "__get__") and name not in self.facts.agent_attributes
        ) or overrides.is_fixed_in_agent(name):
            raise Untranslatable(f"{name} cannot be set")
        else:
            self.attributes.set(name, owner, value)

    def _owner(self, after: type | None) -> Value:
        agent_class = self.facts.agent_class
        return agent_class if after is None else super(after, agent_class)

    def _in_agent_class(self, name: str, after: type | None = None) -> Value:
        bases = self.facts.agent_class.__mro__
        if after is not None and after not in bases:
            raise Untranslatable(f"super() is used in {after.__name__}, not a base of the agents")
        self.read(self._owner(after), name)  # so that a change to the class is noticed
        bases = bases[bases.index(after) + 1 :] if after else bases
        return next((vars(base)[name] for base in bases if name in vars(base)), MISSING)

    def _is_number(self, found: Value, name: str, after: type | None = None) -> bool:
        """Whether an attribute is one of her numbers. A plain class attribute only started it."""
        is_plain = after is None and (isinstance(found, KeptList) or not hasattr(found, "__get__"))
        return name in self._limits and (is_plain or isinstance(found, State | FromModel))

    def _number(self, agent: Agent, name: str) -> Value:
        program = self.program
        if name not in (*self.facts.states, *self.facts.columns):
            return self.read(SHARED_PARAMETERS, name)
        if name in self._found.copied_vectors:
            return replace(self.arrays.stored(self._vector(agent, name)), is_read_only=True)
        if name in dict(self.facts.sizes):
            return self._vector(agent, name)
        program.add(Read(value := program.variable(float), Slot(agent.index.code, name)))
        return self._call(int, value) if name in self.facts.whole else value

    def _set_number(self, agent: Agent, name: str, value: Value) -> None:
        program = self.program
        if name in self.facts.fixed:
            raise Untranslatable(f"{name} cannot be set here")
        if name not in (*self.facts.states, *self.facts.columns):
            raise NeedsColumn(name)
        if isinstance(value, Label | Enum):
            raise Untranslatable(f"{name} holds only numbers")
        if name in dict(self.facts.sizes):
            self._set_vector(agent, name, value)
            return
        self._check_range(name, value := program.number(value))
        new = program.compute("{} + 0.0", float, program.cast(value, float))  # as in `State`
        program.add(Write(Slot(agent.index.code, name), new))

    def _vector(self, agent: Agent, name: str) -> Array:
        """Return a `State` that has a size, as a view of the agent's record."""
        program, record = self.program, self._numbers.state.dtype
        fields: Value = record.fields
        start = program.compute(Instruction("address_of(state)", reads=Resource.MEMORY), int)
        address = program.offset(
            program.offset(start, fields[name][1]), agent.index, record.itemsize
        )
        return Array(address, record[name].shape, (WORD,), float, is_view=True)

    def _set_vector(self, agent: Agent, name: str, value: Value) -> None:
        if self._holds_a_view():  # which must keep the old numbers
            self._found.copied_vectors.add(name)
        target = self._vector(agent, name)
        numbers = self.arrays.spread(value, target.shape)
        self._call(builtins.each_of, numbers, Primitive(partial(self._check_range, name)))
        self.arrays.set(replace(target, is_new=True), (), value)  # which is no change in place
        self._found.changes_arrays = True

    def _check_range(self, name: str, value: Value) -> None:
        program, is_whole = self.program, name in self.facts.whole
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

    # The model.

    def _of_model(self, owner: InModel, name: str) -> Value:
        if owner == MODEL and (known := self._known_of_model(name)) is not None:
            return known
        if owner == MODEL and name in ("rng", "random"):
            self.read(MODEL, name)  # so that a change of its type is noticed
            if type(getattr(self.model, name)) not in (ModelRandom, np.random.Generator):
                raise Untranslatable(f"model.{name} has been replaced by another kind of generator")
            return getattr(self.chance, name)
        if owner == MODEL and name == "agents":
            return self.attributes.get(Outside(MODEL, name))
        if owner == MODEL and name in ("graph", "grid"):
            raise Untranslatable(f"model.{name} is a Python object; use her `neighbours` or `ties`")
        real = resolve(self.model, owner)
        if not hasattr(real, "__dict__"):
            raise refuse(owner, f"is a {type(real).__name__}, which compiled code lacks")
        found = inspect.getattr_static(type(real), name, MISSING)
        if isinstance(found, property | FunctionType | staticmethod | classmethod):
            self.read(type(real), name)
            if self.read(InModel((*owner.path, "__dict__")), name) is MISSING:
                return self._bind(found, owner, type(real), type(real), name)
        elif hasattr(found, "__get__") and name not in vars(real):
            raise refuse(owner, f'works "{name}" out in a way that cannot be compiled')
        return self.outside(owner, name, ".".join(("model", *owner.path, name)))

    def _set_in_model(self, owner: InModel, name: str, value: Value) -> None:
        real = resolve(self.model, owner)
        is_plain = hasattr(real, "__dict__") and type(real).__setattr__ is object.__setattr__
        if owner == MODEL:
            is_plain = "__setattr__" not in users_members(type(real))
        if owner == MODEL and (name in self.model.settings or overrides.is_fixed_in_model(name)):
            raise Untranslatable(f"model.{name} is set in a turn; set it in the model's `step`")
        if not is_plain or hasattr(inspect.getattr_static(type(real), name, None), "__get__"):
            raise refuse(owner, f'has "{name}" set in a way that cannot be compiled')
        self.attributes.set(Outside(owner, name), None, value)

    def _known_of_model(self, name: str) -> Value:
        """Translate an attribute of the model that the loop itself knows, or return None."""
        facts, round_now = self.facts, ROUND
        if name == "steps" or (name == "time" and hasattr(mesa.Model, "time")):
            return self.program.binary(ast.Add, round_now, 1 if name == "steps" else 1.0)
        self.uses_feed |= name == "_largest_feed"
        return {
            "round": round_now,
            "ties_move": facts.ties_move,
            "_meeting_layer": facts.meeting_layer,
            "_largest_feed": facts.offers,
        }.get(name)

    def _bind(
        self, found: Value, instance: Value, its_class: type, owner: Value, name: str
    ) -> Value:
        """Translate reading a class's attribute through an instance, which binds methods."""
        if type(found) in (property, Replaceable, KeptList) and found.fget:
            return self._call(found.fget, instance)
        if isinstance(found, staticmethod):
            return found.__func__
        if isinstance(found, classmethod):
            return Method(found.__func__, its_class)
        if isinstance(found, FunctionType) or is_jitted(found):
            return Method(found, instance)
        if hasattr(found, "__get__"):
            raise Untranslatable(f'"{name}" is a {type(found).__name__}')
        return self.outside(owner, name, f"{its_class.__name__}.{name}")


def _is_frozen(value: object) -> bool:
    """Whether it is an object of a frozen dataclass, as a `Rule` is."""
    options = getattr(type(value), "__dataclass_params__", None)
    return bool(options and options.frozen) and not isinstance(value, Symbol)


def _fold_method(method: Value, arguments: tuple[Value, ...]) -> Value:
    """A method of a text or a tuple, such as `NAMES.index(name)`, called with constants."""
    if not is_constant(arguments) or (result := fold(method, *arguments)) is None:
        raise Untranslatable(f"{method.__name__} is called with more than constants")
    return result
