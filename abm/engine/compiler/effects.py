"""Finds out, without running it, all that some Python code could do to a model.

The code's types are not known, so an attribute `x` is taken to be any `x` that it could be: the
model's, an agent's, or one of the plain data that the code can reach. Every function and value that
it names is followed. Whatever is not recognised makes the effects unknown.
"""

import builtins
import collections
from collections.abc import Callable, Iterable, Sequence
from dataclasses import is_dataclass
from enum import Enum
from functools import cached_property, partial
from types import FunctionType, MethodType, ModuleType

import mesa
import numpy as np
from numba.core.dispatcher import Dispatcher

from abm.engine.compiler import known_calls
from abm.engine.compiler.lookups import MISSING, read, watch
from abm.engine.compiler.mentions import Mentions, Path, mentions_in
from abm.engine.compiler.source import closure_of, definition_of
from abm.engine.compiler.values import Untranslatable
from abm.engine.population.declarations import FromModel, State
from abm.networks import Groups, Network
from abm.support.installed import is_installed, module_of

STEADY = frozenset(
    {"model", "network", "groups", "directed", "seed", "name", "measure", "for_each_agent"}
    | {"synchronous", "agent_class", "rule", "settings", "scenario", "ties_move"}
    | {"index", "node", "unique_id", "pos", "group", "group_number", "_largest_feed"}
)
"""The engine's names that give the same in every round, while no parameter changes."""
OF_THE_MOMENT = frozenset(
    {"state", "round", "steps", "time", "running", "reached", "agents", "agents_by_type", "grid"}
    | {"graph", "present_network", "per_agent", "agent_frame", "neighbours", "neighbors", "ties"}
    | {"followers", "tie_weight", "_meeting_layer"}
)
"""Those that only read, but whose answer changes as the run goes on."""
_CHANGING = frozenset(
    {"set", "rng", "random", "random_neighbour", "random_stranger", "friend_of_friend"}
    | {"move_tie", "add_tie", "cut_tie", "set_tie_weight", "draw_noise", "_tie_chance"}
)
_COLLECTOR = frozenset({"datacollector", "history"})
_MADE_BY_PYTHON = ("__init__", "__new__", "__post_init__", "__setstate__", "__getstate__")


class Effects:
    """What some functions may do, in a model whose agents have these classes and attributes."""

    def __init__(
        self,
        model: mesa.Model | None,
        agent_class: type,
        agents_values: Callable[[str], Iterable[object]],
    ) -> None:
        self.changes = False
        """Whether they may change anything beyond their own variables, or draw a random number."""
        self.is_unknown = False
        """Whether they use something of which we cannot tell what it does."""
        self.has_users_code = False
        """Whether there was any function to follow, beyond those of which we know the effects."""
        self.names: set[str] = set()
        """The names of the attributes that they may use."""
        self._model, self._agents_values = model, agents_values
        self._classes = [type(model), agent_class]
        self._calls_values = False
        """Whether they call a variable or an entry of a container."""
        self._seen: dict[int, object] = {}
        self._code_reads: list[tuple[object, str]] = []
        self._data_reads: list[tuple[object, str, type]] = []
        """Reads of plain data, whose value may change as long as its type stays."""
        self._is_same_code: Callable[[], bool] | None = None

    @property
    def may_read_collector(self) -> bool:
        return self.is_unknown or not self.names.isdisjoint(_COLLECTOR)

    def is_current(self) -> bool:
        """Whether all the code that was followed is still in its place."""
        if self._is_same_code is None:
            self._is_same_code = watch(self._code_reads)
        return self._is_same_code() and all(
            type(read(owner, name)) is kind for owner, name, kind in self._data_reads
        )

    def add(self, things: Iterable[object]) -> "Effects":
        """Add the effects of calling some functions, or of using attributes by their names."""
        for thing in things:
            if isinstance(thing, FunctionType):
                self._function(thing)
            else:
                self._value(thing)
        # A list or a dict may be given another function at any time, and we would not notice.
        is_open = any(issubclass(kind, list | dict | set) for _, _, kind in self._data_reads)
        self.is_unknown |= is_open and self._calls_values
        return self

    def add_special_methods(self, cls: type) -> None:
        """Add the methods such as `__eq__`, which Python calls without their being named."""
        for base in cls.__mro__:
            if not _is_library(base) and not is_dataclass(base):
                for name, member in vars(base).items():
                    is_special = name.startswith("__") and name not in _MADE_BY_PYTHON
                    if is_special and isinstance(member, FunctionType):
                        self._function(member)
        if callable(call := vars(cls).get("__call__")):
            self._value(call)

    def _read(self, owner: object, name: str) -> object:
        """Read an attribute or an entry, and note that the findings rest on it."""
        value = read(owner, name)
        if isinstance(value, (*known_calls.DATA, *known_calls.CONTAINERS, dict)):
            self._data_reads.append((owner, name, type(value)))
        else:
            self._code_reads.append((owner, name))
        return value

    def _is_new(self, thing: object) -> bool:
        if id(thing) in self._seen:
            return False
        self._seen[id(thing)] = thing  # kept, so that no other object gets its id
        return True

    # Functions.

    def _function(self, function: FunctionType) -> None:
        if not self._is_new(function):
            return
        self.has_users_code = True
        self._read(function, "__code__")
        try:
            found = mentions_in(definition_of(function))
        except Untranslatable:
            self.is_unknown = True
            return
        self.is_unknown |= not found.is_understood
        self._calls_values |= found.calls_results
        own = {name for name in found.makers if self._holds_new_objects(function, found, name)}
        self.changes |= found.changes_others or not found.changed_variables <= own
        for path in found.paths:
            value, rest = self._resolve(function, path)
            self._value(value)
            if path[0] in own and len(rest) == 1 and rest[0] in known_calls.METHODS:
                continue  # such as `append`, on a list that the function has made itself
            for name in rest:
                self._attribute(name)
        for path, count in found.call_lengths:  # `np.add(a, b, a)` writes to `a`
            called, rest = self._resolve(function, path)
            self._calls_values |= len(path) == 1 and path[0] in found.makers
            self.changes |= isinstance(called, np.ufunc) and (count > called.nin or "at" in rest)
        for name in found.attributes:
            self._attribute(name)
        self._value([*found.texts, function.__defaults__, function.__kwdefaults__])

    def _holds_new_objects(self, function: FunctionType, found: Mentions, name: str) -> bool:
        def makes_one(path: Path | None) -> bool:
            maker, rest = self._resolve(function, path) if path else (None, ())
            return not rest and any(maker is known for known in known_calls.NEW_OBJECTS)

        return all(map(makes_one, found.makers[name]))

    def _resolve(self, function: FunctionType, path: Path) -> tuple[object, Sequence[str]]:
        """Follow a dotted name through modules. Return where it leads, and the names left over."""
        (first, *rest), cells = path, closure_of(function)
        if first in cells:
            value = self._read(cells[first], "cell_contents")
        elif first in function.__code__.co_varnames or first in function.__code__.co_cellvars:
            return None, rest
        else:  # which may also be a variable of an inner function
            value = self._read(function.__globals__, first)
            value = getattr(builtins, first, None) if value is MISSING else value
        while rest and isinstance(value, ModuleType):
            value = self._read(value, rest.pop(0))
        return value, rest

    # Attributes.

    def _attribute(self, name: str, *, is_text: bool = False) -> None:
        if name in known_calls.METHODS and not is_text:
            self.changes |= name not in known_calls.READING_METHODS
        self.is_unknown |= name.startswith("__") and name not in ("__name__", "__class__")
        self.is_unknown |= name in ("_engine", "_population", "_setters")
        if name in self.names:
            return
        self.names.add(name)
        self.changes |= name in _CHANGING
        is_described = name in STEADY or name in OF_THE_MOMENT or name in _CHANGING
        if not (name in _CHANGING or name in _COLLECTOR or name in ("step", "scenario")):
            self._value(self._read(getattr(self._model, "__dict__", {}), name))
        self._value(list(self._agents_values(name)))
        for cls in self._classes:
            self._members(cls, name, is_described)

    def _members(self, cls: type, name: str, is_described: bool) -> None:
        """Follow every definition of a name in a class and its bases, as `super()` could."""
        self._read(cls, name)
        for base in (base for base in cls.__mro__ if name in vars(base)):
            if _is_library(base) and (
                is_described or not issubclass(base, mesa.Model | mesa.Agent)
            ):
                continue
            is_of_model = _is_library(base) and issubclass(base, mesa.Model)
            if is_of_model and name == "step":
                self.changes = True  # it takes the turns, whose effects the caller must add
            elif is_of_model and hasattr(vars(base)[name], "__get__"):
                self.is_unknown = True
            else:
                self._read(base, name)
                self._value(vars(base)[name])

    # Values.

    def _value(self, value: object) -> None:
        if self.is_unknown:  # which is the worst that could be found
            return
        if isinstance(value, str):
            if value.isidentifier():
                self._attribute(value, is_text=True)
        elif type(value) in (float, int, bool) or value is None or value is MISSING:
            pass
        elif isinstance(value, FunctionType):
            if not (known_calls.only_computes(value) or is_our_measure(value)):
                self._code(value)
        elif self._is_new(value):
            for part in self._parts_of(value):
                self._value(part)

    def _code(self, function: FunctionType) -> None:
        """Follow a user's function or one of ours. Another library's would lead too far."""
        if _has_source(function):
            self._function(function)
        elif function not in (mesa.Agent.step, mesa.Agent.advance):  # which do nothing
            self.is_unknown = True

    def _parts_of(self, value: object) -> Iterable[object]:
        """Return the values inside another, and note what using that one may do."""
        if isinstance(value, np.ndarray):
            return value.ravel().tolist() if value.dtype == object else ()
        if isinstance(value, known_calls.GENERATORS) or value is print:
            self.changes = True
            return ()
        if isinstance(value, (*known_calls.DATA, Network, Groups, State, FromModel, mesa.Agent)):
            return ()
        if value is self._model or (callable(value) and known_calls.only_computes(value)):
            return ()
        if isinstance(value, dict):
            self.changes |= isinstance(value, collections.defaultdict)  # which a read can fill
            return [*value.keys(), *value.values()]
        if isinstance(value, known_calls.CONTAINERS):
            return value
        if isinstance(value, partial):
            return value.func, value.args, value.keywords
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, property | cached_property | staticmethod | classmethod):
            self.changes |= isinstance(value, cached_property)
            return [getattr(value, name, None) for name in ("fget", "fset", "func", "__func__")]
        if isinstance(value, Dispatcher):
            return [value.py_func]
        return self._parts_of_object(value)

    def _parts_of_object(self, value: object) -> Iterable[object]:
        """Handle a class of the user's, or an object of one."""
        cls = value if isinstance(value, type) else type(value)
        if any(issubclass(known, cls) for known in self._classes[:2]) and cls is value:
            return ()
        is_made_here = cls is value and not issubclass(cls, Enum)
        is_readable = hasattr(value, "__dict__") and (is_dataclass(cls) or not _is_library(cls))
        if is_made_here or not is_readable:
            self.is_unknown = True
            return ()
        if cls not in self._classes:
            self._classes.append(cls)
            self.add_special_methods(cls)
            for name in list(self.names):
                self._members(cls, name, is_described=False)
        if issubclass(cls, Enum):
            return [member.value for member in cls]
        return [self._read(vars(value), name) for name in vars(value)]


def _is_library(cls: type) -> bool:
    """Whether a class is one of the engine's, Mesa's or Python's."""
    return cls.__module__.startswith("abm.engine.") or not _has_source(cls)


def _has_source(code: type | FunctionType) -> bool:
    """Whether some code is the user's or ours, and not Python's or an installed library's."""
    return str(code.__module__).startswith("abm.") or not is_installed(module_of(code))


def is_our_measure(function: object) -> bool:
    """Our own measures are marked and tested to read only the states and the parameters."""
    is_ours = str(getattr(function, "__module__", "")).startswith(("abm.models.", "abm.engine."))
    return is_ours and hasattr(function, "from_state_alone")
