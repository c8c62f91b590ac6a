"""Finding the source code that a run depends on, to hash it and to send it to workers.

A hash of source cannot see everything: the files that a function reads, or a list that another
function has changed. So a folder also replays some of its runs; see `resume.py`.
"""

import ast
import contextlib
import hashlib
import inspect
import linecache
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from abm.support.installed import PACKAGE, is_installed, module_of

_COMPUTING_PARTS = ("engine", "files", "models", "networks", "support", "parameters.py")
_CONSTANTS = str | int | float | None


def source_hash(value: Any) -> str:
    """Hash the source code of a value, and of all the user's code that it refers to.

    The hash is the same in every process. It ignores comments, layout and where a function stands
    in its file, and it covers the numbers and text that the code names as constants.

    Parameters
    ----------
    value
        A class, a function, or a container of them. A value with no code in it gives "".

    Examples
    --------
    >>> source_hash([0.1, "text"]), len(source_hash(abm.VoterModel))
    ('', 64)
    """
    parts = [part for thing in code_in(value) for part in _source_of(thing)]
    return hashlib.sha256("\0".join(parts).encode()).hexdigest() if parts else ""


@cache
def release_hash() -> str:
    """Hash the source files of this package that can affect the result of a run.

    Examples
    --------
    >>> len(release_hash())
    64
    """
    found = hashlib.sha256()
    for path in sorted(PACKAGE.rglob("*.py"), key=Path.as_posix):
        if path.relative_to(PACKAGE).parts[0] in _COMPUTING_PARTS:
            found.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return found.hexdigest()


def code_in(value: Any) -> list[Any]:
    """List the functions, classes and modules in a value, and those that they refer to in turn.

    The search does not enter installed libraries, which every worker has.

    Parameters
    ----------
    value
        Any value.

    Examples
    --------
    >>> code_in({"model": abm.VoterModel, "n": 100}) == [abm.VoterModel]
    True
    """
    found, seen, waiting = [], {}, [(value, True)]
    while waiting:
        thing, is_given = waiting.pop()
        if id(thing) in seen or isinstance(thing, _CONSTANTS):
            continue
        seen[id(thing)] = thing  # kept, so that no other object gets its id
        if not isinstance(thing, FunctionType | type | ModuleType):
            waiting += [(part, is_given) for part in _contents(thing)]
        elif is_given or not is_installed(module_of(thing)):
            found.append(thing)
            waiting += [(named, False) for named in _named_by(thing).values()]
    return found


def _contents(thing: Any) -> Iterable[Any]:
    """The values inside a container or a wrapper, any of which may be code."""
    if isinstance(thing, dict):
        return list(thing.values())
    if isinstance(thing, list | tuple):
        return thing
    if isinstance(thing, partial):
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, MethodType | staticmethod | classmethod):
        return [thing.__func__]
    if isinstance(thing, property | cached_property):
        return [thing.fget if isinstance(thing, property) else thing.func]
    # Cached and compiled functions keep the original as __wrapped__. A rule and a network's
    # generator keep theirs as `function`.
    for name in ("__wrapped__", "function"):
        if callable(inner := inspect.getattr_static(thing, name, None)):
            return [inner]
    return [] if is_installed(module_of(type(thing))) else [type(thing)]


def _named_by(thing: FunctionType | type | ModuleType) -> dict[str, Any]:
    """A function's globals, defaults and closure; or the members of a class or of a module."""
    if not isinstance(thing, FunctionType):
        members = {
            name: member
            for name, member in vars(thing).items()
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        }
        return members | {"bases": thing.__bases__} if isinstance(thing, type) else members
    named = {}
    with contextlib.suppress(ValueError):  # a variable of the closure has no value yet
        for name, cell in zip(thing.__code__.co_freevars, thing.__closure__ or (), strict=True):
            named[name] = cell.cell_contents
    for name in _global_names(thing):
        if name in thing.__globals__:
            named[name] = thing.__globals__[name]
    defaults = [*(thing.__defaults__ or ()), *(thing.__kwdefaults__ or {}).values()]
    return named | {f"default {number}": value for number, value in enumerate(defaults)}


def _global_names(function: FunctionType) -> list[str]:
    """The names that a function may look up in its module, in a fixed order."""
    if not (definitions := _definitions(function)):
        return sorted(_names_in(function.__code__))
    nodes = (node for definition in definitions for node in ast.walk(definition))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    return sorted(names & set(_names_in(function.__code__)))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _source_of(thing: FunctionType | type | ModuleType) -> Iterator[str]:
    """Yield the texts to hash: its name, its source, and the globals and constants that it uses."""
    yield thing.__name__
    named = _named_by(thing)
    if isinstance(thing, FunctionType):
        assignments = _read(thing.__code__.co_filename).assignments
        yield from map(ast.unparse, _definitions(thing))
        yield from (ast.unparse(node) for name in named for node in assignments.get(name, ()))
    elif isinstance(thing, ModuleType):
        yield ast.unparse(_read(getattr(thing, "__file__", None) or "").tree)
    for name, value in named.items():
        if isinstance(value, _CONSTANTS):
            yield f"{name} = {value!r}"


def _definitions(function: FunctionType) -> list[ast.AST]:
    """The `def` or the lambdas on the line where a function starts, if its source can be found."""
    code = function.__code__
    return _read(code.co_filename).functions.get(code.co_firstlineno, [])


class _SourceFile(NamedTuple):
    tree: ast.Module
    functions: dict[int, list[ast.AST]]
    """Its functions and lambdas, by their first line."""
    assignments: dict[str, list[ast.AST]]
    """Its top-level assignments, by the name that they assign."""


def _read(file: str) -> _SourceFile:
    """A file or a notebook's cell. One that cannot be read or parsed counts as empty."""
    linecache.checkcache(file)
    try:
        return _parse("".join(linecache.getlines(file)))
    except SyntaxError:
        return _parse("")


@lru_cache(maxsize=64)
def _parse(source: str) -> _SourceFile:
    found = _SourceFile(ast.parse(source), {}, {})
    for node in ast.walk(found.tree):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            first = next(iter(getattr(node, "decorator_list", ())), node)
            found.functions.setdefault(first.lineno, []).append(node)
    for statement in found.tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            for node in (node for target in targets for node in ast.walk(target)):
                if isinstance(node, ast.Name):
                    found.assignments.setdefault(node.id, []).append(statement)
    return found
