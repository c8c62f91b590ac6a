"""The source of a function, checked against the code that Python really runs."""

import __future__

import ast
import inspect
import linecache
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import is_dataclass
from functools import lru_cache
from types import CellType, CodeType, FunctionType
from typing import Any

from numba.extending import is_jitted

from abm.engine.compiler.values import Untranslatable

Definition = ast.FunctionDef | ast.Lambda

_KEPT = "_abm_definition"


def definition_of(function: FunctionType) -> Definition:
    """Return a function's syntax tree. It is stored on the function, so that a pickle keeps it."""
    code = function.__code__
    kept_for, tree = vars(function).get(_KEPT, (None, None))
    if kept_for != code:
        tree = _read_definition(function)
        vars(function)[_KEPT] = code, tree
    return tree


def _read_definition(function: FunctionType) -> Definition:
    """Find a text that compiles to the running code. A file may have been edited since."""
    code, has_text = function.__code__, False
    flags = code.co_flags & __future__.annotations.compiler_flag
    for text in filter(None, _texts_that_may_define(function)):
        has_text = True
        with suppress(SyntaxError):
            for one_by_one in (False, True):
                lines = _first_lines_in(text, flags, one_by_one).get(_without_place(code), [])
                line = (
                    code.co_firstlineno if code.co_firstlineno in lines else min(lines, default=0)
                )
                if len(found := _definitions_in(text).get((code.co_name, line), [])) == 1:
                    return found[0]
    name = function.__qualname__
    if not has_text:
        raise Untranslatable(f"Python kept no source of {name}; define it in a file or a notebook")
    raise Untranslatable(
        f"the source of {name} does not match the code that is running; "
        "if you have edited its file, import it again"
    )


def _texts_that_may_define(function: FunctionType) -> Iterator[str]:
    """Yield its file's text, and then those from which IPython's magics may have compiled it."""
    namespace = function.__globals__
    for file in dict.fromkeys((function.__code__.co_filename, namespace.get("__file__"))):
        linecache.checkcache(file or "")
        yield (text := "".join(linecache.getlines(file or "", namespace)))
        with suppress(SyntaxError):  # `%autoreload` writes an edited function out again
            yield ast.unparse(ast.parse(text))
    shell = namespace["get_ipython"]() if "get_ipython" in namespace else None
    for cell in reversed(shell.history_manager.input_hist_raw if shell else []):
        if cell.lstrip().startswith("%%"):  # such as `%%time`, which runs the rest of its cell
            yield shell.transform_cell(cell.lstrip().partition("\n")[2])  # type: ignore[union-attr]


@lru_cache(maxsize=32)
def _first_lines_in(text: str, flags: int, one_by_one: bool) -> dict[CodeType, list[int]]:
    """Return all the code in a text, with its lines. Notebooks compile each statement alone."""
    body = ast.parse(text).body
    modules = [ast.Module([statement], []) for statement in body] if one_by_one else [text]
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    found: dict[CodeType, list[int]] = {}
    for module in modules:
        for code in nested_code(compile(module, "", "exec", flags, dont_inherit=True)):
            found.setdefault(_without_place(code), []).append(code.co_firstlineno)
    return found


def _without_place(code: CodeType) -> CodeType:
    """Return code that compares equal to the same code from any other lines."""
    constants = (_without_place(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_firstlineno=1, co_linetable=b"", co_consts=tuple(constants))


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yield some code, and that of the functions, classes and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


@lru_cache(maxsize=32)
def _definitions_in(text: str) -> dict[tuple[str, int], list[Definition]]:
    """The functions in a text, by name and first line."""
    found: dict[tuple[str, int], list[Definition]] = {}
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef):
            first_line = min([node.lineno, *(part.lineno for part in node.decorator_list)])
            found.setdefault((node.name, first_line), []).append(node)
    return found


def reachable(things: Iterable[Any], into_classes: bool = True) -> list[Any]:
    """List these classes and functions, their methods, and the functions that those refer to."""
    waiting, seen = list(things), {}
    while waiting:
        if id(thing := waiting.pop()) in seen:
            continue
        seen[id(thing)] = thing
        if isinstance(thing, FunctionType):
            beside = (
                v for v in named_values(thing) if getattr(v, "__module__", "") == thing.__module__
            )
            waiting += [*beside, *_closure(thing), *filter(is_jitted, named_values(thing))]
        elif inspect.isclass(thing) and into_classes:
            waiting += [*thing.__bases__, *vars(thing).values()]
        elif isinstance(thing, property | staticmethod | classmethod):
            waiting += [getattr(thing, name, None) for name in ("fget", "fset", "__func__")]
        elif is_jitted(thing) or is_dataclass(thing):  # such as a rule, which holds a function
            waiting += filter(inspect.isfunction, getattr(thing, "__dict__", {}).values())
    return list(seen.values())


def code_objects_in(things: Iterable[object]) -> list[CodeType]:
    """List the code of these functions, of their inner ones, and of the helpers beside them."""
    functions = (f for f in reachable(things, into_classes=False) if isinstance(f, FunctionType))
    return [code for function in functions for code in nested_code(function.__code__)]


def closure_of(function: FunctionType) -> dict[str, CellType]:
    """Return the cells of the variables that a function shares with the one that made it."""
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def named_values(function: FunctionType) -> list[Any]:
    """Return the present values of the globals and closure variables that a function uses."""
    names = dict.fromkeys(name for code in nested_code(function.__code__) for name in code.co_names)
    return [
        *(function.__globals__[n] for n in names if n in function.__globals__),
        *_closure(function),
    ]


def _closure(function: FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # the cell is still empty
            values.append(cell.cell_contents)
    return values
