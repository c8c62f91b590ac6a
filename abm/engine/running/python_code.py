"""Two safeguards for agents that run in Python.

Their `@njit` helpers must not go stale, and calling their methods for a measure must not change the
run.
"""

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numba.extending import is_jitted

from abm.engine.compiler.source import named_values, reachable
from abm.engine.compiler.values import is_constant

_CONTAINERS = (list, dict, set, np.ndarray)
_COMPILED_WITH: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def jitted_helpers(things: Iterable[Any]) -> list[Any]:
    """The functions marked @njit that these classes and rules may call."""
    return [thing for thing in reachable(things) if is_jitted(thing)]


def refresh_jitted(helpers: list[Any]) -> None:
    """Recompile each helper that uses a constant which has changed. numba does not notice that."""
    for helper in helpers:
        constants = _constants_of(helper, ())
        if _COMPILED_WITH.setdefault(helper, constants) != constants:
            _COMPILED_WITH[helper] = constants
            # Numba copies the code of the helpers that this one calls, so those come first.
            refresh_jitted([value for value in named_values(helper.py_func) if is_jitted(value)])
            helper.recompile()


def _constants_of(helper: Any, callers: tuple[Any, ...]) -> list[Any]:
    """List the constants that a helper uses, and those of the helpers that it calls."""
    return [
        (id(value), _constants_of(value, (*callers, helper))) if is_jitted(value) else repr(value)
        for value in named_values(helper.py_func)
        if is_constant(value) or (is_jitted(value) and value not in (*callers, helper))
    ]


@contextmanager
def restoring_variables(namespaces: list[dict[str, Any]], code: Iterable[Any]) -> Iterator[None]:
    """On leaving the `with` block, restore some namespaces and the variables that some code uses.

    That covers attributes, globals and closure variables, and the contents of the lists, dicts,
    sets and arrays that they hold.
    """
    functions = [f for f in reachable(code, into_classes=False) if isinstance(f, FunctionType)]
    names = [(namespace, dict(namespace)) for namespace in namespaces]
    values = [value for namespace in namespaces for value in namespace.values()]
    values += [value for function in functions for value in named_values(function)]
    containers = {id(value): value for value in values if isinstance(value, _CONTAINERS)}
    contents = [(value, copy.copy(value)) for value in containers.values()]
    module_names = [
        (function.__globals__, name, function.__globals__[name])
        for function in functions
        for name in function.__globals__.keys() & function.__code__.co_names
    ]
    cells = []
    for cell in (cell for function in functions for cell in function.__closure__ or ()):
        with suppress(ValueError):  # the cell is still empty
            cells.append((cell, cell.cell_contents))
    try:
        yield
    finally:
        for container, before in (*names, *contents):
            _refill(container, before)
        for module, name, value in module_names:
            module[name] = value
        for cell, value in cells:
            cell.cell_contents = value


def _refill(container: Any, before: Any) -> None:
    """Give a container its earlier contents, in place."""
    if isinstance(container, dict):
        # Clearing would leave a module or an object without its names for a moment.
        for added in container.keys() - before.keys():
            del container[added]
        container.update(before)
    elif isinstance(container, set):
        container.clear()
        container.update(before)
    elif isinstance(container, list):
        container[:] = before
    elif container.flags.writeable:
        container[...] = before
