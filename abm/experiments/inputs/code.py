"""Hashes the user's code together with every value that it names.

The hash is of what is loaded, and not of source files, which may have been edited since. It is the
same in every process. It ignores comments, layout and the rest of the script.
"""

import copyreg
import hashlib
import inspect
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from types import (
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MethodType,
    ModuleType,
)

import mesa
import numpy as np

from abm.engine.compiler.source import nested_code
from abm.experiments.inputs.imports import global_names, imported_by
from abm.experiments.inputs.libraries import UNSEEN_FUNCTIONS, UNSEEN_LIBRARIES, library_versions
from abm.networks.registry import NETWORKS
from abm.support.installed import PACKAGE, is_installed, module_of

_COMPUTING_PARTS = (
    *("engine/", "files/", "models/", "networks/", "support/", "parameters.py"),
    "experiments/adapters/",
)
_ATOMS = frozenset({type(None), bool, int, float, complex, str, range, type(...)})
_PLAIN_DATA = _ATOMS | {bytes, list, tuple, dict, set, frozenset, np.ndarray}
_HOLD_NO_VALUE = (type(threading.Lock()), type(threading.RLock()), GetSetDescriptorType)
_LOOK_UP_BY_TEXT = frozenset({"eval", "exec", "globals", "__import__"})
_FIND_CODE = frozenset({"import_module", "run_path", "spec_from_file_location", "__subclasses__"})
_FROM_THE_PRESENT_FOLDER = frozenset(
    {"cwd", "getcwd", "resolve", "absolute", "abspath", "realpath"}
)
_BOOKKEEPING = frozenset({"_abc_impl", "_abm_definition"})
"""What Python and our compiler keep on a class or a function as it is used."""

Code = FunctionType | type | ModuleType


@cache
def release_hash() -> str:
    """Hash the source files of this package that can affect the result of a run."""
    found = hashlib.sha256()
    for path in sorted(PACKAGE.rglob("*.py"), key=Path.as_posix):
        if path.relative_to(PACKAGE).as_posix().startswith(_COMPUTING_PARTS):
            found.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return found.hexdigest()


class CodeHash:
    """Walks from a value through all the code and the values that it refers to."""

    def __init__(self, value: object) -> None:
        self.users_code: list[Code] = []
        """The user's own functions, classes and modules that were met."""
        self.unchecked: list[str] = []
        """A description of anything that was met and cannot be hashed."""
        self._libraries: set[str] = set()
        self._words: set[str] = set()
        """The attributes and the globals that the user's code names."""
        self._owners: list[Code] = []
        """The user's code that was met, and the libraries' modules."""
        self._named: set[tuple[int, str]] = set()
        users_networks = {
            name: source
            for name, source in NETWORKS.items()
            if not is_installed(module_of(source.function))
        }
        found = hashlib.sha256()
        # Each object is kept, so that no other gets its id.
        seen: dict[int, tuple[int, object]] = {}
        waiting = [(value, "a value of the design")]
        while waiting or (waiting := self._named_attributes()):
            thing, place = waiting.pop()
            if type(thing) in _ATOMS:
                found.update(f"{hex(thing) if type(thing) is int else ascii(thing)},".encode())
                if isinstance(thing, str) and thing in users_networks:  # as a schedule may name
                    waiting.append((users_networks[thing], place))
            elif isinstance(thing, bytes | bytearray):
                found.update(hashlib.sha256(thing).digest())
            elif id(thing) in seen:
                found.update(f"as {seen[id(thing)][0]},".encode())
            else:
                if type(thing) not in (tuple, frozenset):  # equal ones may or may not be one object
                    seen[id(thing)] = len(seen), thing
                parts = self._parts(thing, place)
                found.update(f"{type(thing).__name__} of {len(parts)},".encode())
                place = _place_of(thing) or place
                waiting += [(part, place) for part in parts]
        found.update(repr((sys.version_info[:2], library_versions(self._libraries))).encode())
        self.digest = found.hexdigest()

    def _named_attributes(self) -> list[tuple[object, str]]:
        """List the attributes that count only since the user's code names them, each only once.

        These are the names with `__`, most of which Python makes, and the names in a library's
        module, to which a script may have assigned.
        """
        found: list[tuple[object, str]] = []
        for owner in self._owners:  # which grows
            for name in sorted(self._words & vars(owner).keys()):
                value, is_new = vars(owner)[name], (id(owner), name) not in self._named
                self._named.add((id(owner), name))
                if is_new and isinstance(value, ModuleType):
                    self._owners.append(value)
                elif is_new and owner is not sys and _may_be_assigned(value):
                    found.append(((name, value), owner.__name__))
        return found

    def _parts(self, thing: object, place: str) -> list[object]:
        """List all that makes a value what it is."""
        if isinstance(thing, list | tuple) and type(thing) in (list, tuple):
            return list(thing)
        if isinstance(thing, Mapping) and type(thing) in (dict, MappingProxyType):
            return [*thing, *thing.values()]
        if isinstance(thing, set | frozenset):  # whose order changes from process to process
            return sorted(thing, key=lambda entry: (repr(entry), id(entry)))
        if isinstance(thing, np.ndarray) and type(thing) is np.ndarray:
            cells = thing.tolist() if thing.dtype.hasobject else thing.tobytes()
            return [str(thing.dtype), thing.shape, cells]
        if isinstance(thing, ModuleType):
            return [thing.__name__, *([_members(thing)] if self._is_users(thing, thing) else [])]
        if isinstance(thing, type):
            return self._parts_of_class(thing)
        if isinstance(thing, FunctionType):
            return self._parts_of_function(thing)
        if isinstance(thing, CodeType):
            return _parts_of_code(thing)
        if isinstance(thing, MethodType):
            return [thing.__func__, thing.__self__]
        if isinstance(thing, property):
            return [thing.fget, thing.fset, thing.fdel]
        if isinstance(thing, cached_property):
            return [thing.func]
        if isinstance(thing, staticmethod | classmethod):
            return [thing.__func__]
        if isinstance(thing, _HOLD_NO_VALUE):
            return []
        return self._parts_of_object(thing, place)

    def _is_users(self, thing: Code, module: ModuleType | None) -> bool:
        """Say whether some code is the user's, and note it as hers or as a library's."""
        if module and is_installed(module):
            self._libraries.add(module.__name__.partition(".")[0])
            self._owners += [module] if thing is module else []
            return False
        self.users_code.append(thing)
        self._owners.append(thing)
        return True

    def _parts_of_class(self, cls: type) -> list[object]:
        if self._is_users(cls, module_of(cls)):
            return [cls.__name__, cls.__bases__, type(cls), _members(cls), _annotations(cls)]
        if not issubclass(cls, mesa.Model | mesa.Agent):
            return [cls.__module__, cls.__qualname__]
        # A script may have changed a library's model, as in `abm.SilenceModel.cost = 0.3`.
        public = {name: member for name, member in _members(cls).items() if name[0] != "_"}
        return [cls.__module__, cls.__qualname__, cls.__bases__, public]

    def _parts_of_function(self, function: FunctionType) -> list[object]:
        code, scope = function.__code__, function.__globals__
        enclosed = [_contents(cell) for cell in function.__closure__ or ()]
        if not self._is_users(function, sys.modules.get(scope.get("__name__", ""))):
            # What a decorator returns is the library's code around the user's.
            return [scope["__name__"], code.co_qualname, enclosed]

        names = global_names(code)
        named = {name: scope[name] for name in names if name in scope}
        imported = list(imported_by(code, scope.get("__package__")))
        libraries = {name.partition(".")[0] for name in imported if isinstance(name, str)}
        self._libraries |= libraries
        self._owners += [sys.modules[name] for name in sorted(libraries & sys.modules.keys())]

        words = {word for part in nested_code(code) for word in part.co_names}
        self._words |= words
        origins = libraries | set(map(_top_module, named.values()))
        unseen = origins & UNSEEN_LIBRARIES | words & (UNSEEN_FUNCTIONS | _FIND_CODE)
        unseen |= (set(names) - named.keys()) & _LOOK_UP_BY_TEXT
        if "sys" in origins and "modules" in words:
            unseen.add("sys.modules")
        self.unchecked += [
            f"what {function.__qualname__} reads through {n}" for n in sorted(unseen)
        ]
        return [
            *(code, named, imported, enclosed, _members(function), _annotations(function)),
            *(function.__defaults__, function.__kwdefaults__),
            sorted(os.environ.items()) if words & {"environ", "getenv"} else None,
            sys.argv if "argv" in words else None,
            # In a copy of the study, such code opens other files than those that were noted.
            str(Path.cwd())
            if words & _FROM_THE_PRESENT_FOLDER and "__file__" not in names
            else None,
        ]

    def _parts_of_object(self, thing: object, place: str) -> list[object]:
        """Take any other value apart as `pickle` would. Nothing is ever unpickled."""
        if thing is os.environ:
            return [*sorted(os.environ.items())]
        # Cached and compiled functions keep the original.
        wrapped = inspect.getattr_static(thing, "__wrapped__", None)
        if isinstance(wrapped, FunctionType) and is_installed(module_of(type(thing))):
            is_filled = hasattr(thing, "cache_info") and thing.cache_info().currsize
            if is_filled and not is_installed(module_of(wrapped)):
                self.unchecked.append(f"what {wrapped.__qualname__} already has in its cache")
            return [wrapped]
        try:
            reduce = copyreg.dispatch_table.get(type(thing))
            reduced = reduce(thing) if reduce else thing.__reduce_ex__(4)
            if isinstance(reduced, str):  # it is known by its name, as a built-in function is
                reduced = getattr(thing, "__module__", None), reduced
            parts = [list(part) if isinstance(part, Iterator) else part for part in reduced]
        except Exception:
            self.unchecked.append(f"the {type(thing).__name__} in {place}")
            return []
        # The user's own `__getstate__` may leave out something that a run reads.
        is_hers = not (inspect.isroutine(thing) or is_installed(module_of(type(thing))))
        return [*parts, type(thing), getattr(thing, "__dict__", None)] if is_hers else parts


def _may_be_assigned(value: object) -> bool:
    """Whether a value is plain data or the user's own, and not a library's function or object."""
    maker = value if isinstance(value, FunctionType | type) else type(value)
    return type(value) in _PLAIN_DATA or not is_installed(module_of(maker))


def _place_of(thing: object) -> str | None:
    return thing.__name__ if isinstance(thing, Code) else None


def _top_module(thing: object) -> str:
    if isinstance(thing, ModuleType):
        return thing.__name__.partition(".")[0]
    owner = thing if isinstance(thing, type) or inspect.isroutine(thing) else type(thing)
    return str(getattr(owner, "__module__", "")).partition(".")[0]


def _members(thing: Code) -> dict[str, object]:
    """Return what a class, a module or a function holds, without what Python adds by itself."""
    return {
        name: member
        for name, member in sorted(vars(thing).items())
        if name not in _BOOKKEEPING
        and (
            not name.startswith("__")
            or isinstance(member, FunctionType | staticmethod | classmethod)
        )
    }


def _annotations(thing: FunctionType | type) -> Mapping[str, object]:
    try:
        return inspect.get_annotations(thing, eval_str=True)
    except Exception:  # they name something that is imported only for type checkers
        return inspect.get_annotations(thing)


def _contents(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # the variable has no value yet
        return None


def _parts_of_code(code: CodeType) -> list[object]:
    """List a function's instructions, without the lines on which they stand."""
    return [
        *(code.co_name, code.co_code, code.co_exceptiontable, code.co_consts, code.co_names),
        *(code.co_varnames, code.co_freevars, code.co_argcount, code.co_kwonlyargcount),
    ]
