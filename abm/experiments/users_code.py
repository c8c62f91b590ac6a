"""Users' own models and networks: noticing that they have changed, and sending them to workers."""

import inspect
import sys
import types
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import PurePath
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.models import Rule
from abm.plugins import LOADED


def is_ours(thing: Any) -> bool:
    """Whether it comes from this package, Mesa or Python, and so not from a user."""
    package = str(getattr(thing, "__module__", "")).partition(".")[0]
    return package in ("abm", "mesa") or package in sys.stdlib_module_names


def definitions(things: Iterable[Any]) -> list[Any]:
    """The users' functions and classes among these, with the classes' own bases."""
    found = []
    for thing in things:
        if isinstance(thing, dict):
            found += definitions(thing.values())
        elif inspect.isclass(thing) or inspect.isfunction(thing):
            found += [part for part in getattr(thing, "__mro__", [thing]) if not is_ours(part)]
    return found


def fingerprint(code: Iterable[Any]) -> list[str]:
    """What the code does, without its comments or its place in a file.

    It covers the functions, classes and data that the code names in its own module.
    """
    return [part for thing in code for part in _parts(thing, thing.__module__, set())]


def _parts(thing: Any, module: str, seen: set[int]) -> Iterator[str]:
    if isinstance(thing, str | int | float | np.generic | PurePath | None):
        yield repr(thing)
    elif isinstance(thing, tuple | frozenset):
        for entry in thing if isinstance(thing, tuple) else sorted(thing, key=repr):
            yield from _parts(entry, module, seen)
    elif id(thing) not in seen:
        seen.add(id(thing))
        for part in _contents(thing, module):
            yield from _parts(part, module, seen)


def _contents(thing: Any, module: str) -> list[Any]:
    if isinstance(thing, types.CodeType):
        return [thing.co_code.hex(), thing.co_names, thing.co_consts]
    if isinstance(thing, Rule):
        return list(vars(thing).values())
    if isinstance(thing, property | cached_property):
        return [thing.fget if isinstance(thing, property) else thing.func]
    if isinstance(thing, staticmethod | classmethod):
        return [thing.__func__]
    if isinstance(thing, dict):
        return list(thing.items())
    if isinstance(thing, list | set):
        return [tuple(thing) if isinstance(thing, list) else frozenset(thing)]
    if isinstance(thing, nx.Graph):
        return [(*thing.nodes(data=True), *thing.edges(data=True))]
    if isinstance(thing, np.ndarray | pd.DataFrame | pd.Series):
        import joblib  # slow to import, and seldom needed

        return [joblib.hash(thing)]
    if inspect.isclass(thing) and thing.__module__ == module:
        return [value for name, value in vars(thing).items() if not name.startswith("__")] + [
            vars(thing).get("__init__")
        ]
    if inspect.isfunction(thing) and thing.__module__ == module:
        named = [thing.__globals__.get(name) for name in _names(thing.__code__)]
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, *named, *cells]
    # Decorated and compiled functions keep the original here.
    return [inspect.getattr_static(thing, "__wrapped__", None)]


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


def pack(runner: Any, code: Iterable[Any]) -> bytes:
    """Pickle with users' code inside, for workers that cannot import it."""
    import cloudpickle

    names = {thing.__module__ for thing in code} | {f"abm_plugin_{path.stem}" for path in LOADED}
    names -= cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in names if _is_local(vars(sys.modules.get(name, sys)))]
    for thing in code:  # a worker could not look up the names in postponed annotations
        with suppress(NameError):  # imported only for type checkers, so it declares no parameter
            thing.__annotations__ = inspect.get_annotations(thing, eval_str=True)
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(runner)
    except Exception as error:
        raise InputError(
            f"the experiment cannot be sent to workers: {error}; use jobs=1"
        ) from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _is_local(module: Mapping[str, Any]) -> bool:
    return bool(module.get("__file__")) and "-packages" not in module["__file__"]
