"""Lists the names that one function's text uses, and says whether it assigns to anything shared."""

import ast
from dataclasses import dataclass, field
from functools import lru_cache

from abm.engine.compiler.known_calls import CHANGING_KEYWORDS
from abm.engine.compiler.source import Definition

_NEW_VALUES = (
    *(ast.Constant, ast.List, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp),
    *(ast.BinOp, ast.UnaryOp, ast.Compare),
)
_BEYOND_US = (ast.Import, ast.ImportFrom, ast.ClassDef, ast.Match)
_NOTICEABLE = (ast.Global, ast.Nonlocal, ast.Raise, ast.Assert)

Path = tuple[str, ...]
"""A dotted name, such as `("np", "linalg", "norm")`."""


@dataclass
class Mentions:
    """What a function's text holds, its inner functions included."""

    paths: set[Path] = field(default_factory=set)
    """The dotted names that begin with a variable."""
    attributes: set[str] = field(default_factory=set)
    """The attributes that it reads from, or assigns to, the results of other expressions."""
    texts: set[str] = field(default_factory=set)
    """Its text constants. Mesa's `agents.get("q")` shows that they may name attributes."""
    call_lengths: set[tuple[Path, int]] = field(default_factory=set)
    """Each dotted name that it calls, with the number of positional arguments."""
    changed_variables: set[str] = field(default_factory=set)
    """The variables whose objects it changes in place, as by `counts[k] = 1` or `total += x`."""
    makers: dict[str, set[Path | None]] = field(default_factory=dict)
    """For each of its variables, the functions whose results it is given.

    Displays and arithmetic always make a new object, and are left out. None is any other source.
    """
    assigned: set[str] = field(default_factory=set)
    """The names of the attributes that it sets or deletes."""
    changes_others: bool = False
    """Whether it assigns to an attribute or a global, raises an error, or the like."""
    calls_results: bool = False
    """Whether it calls the result of an expression, as in `rules[k]()`."""
    is_understood: bool = True


@lru_cache(maxsize=1024)
def mentions_in(definition: Definition) -> Mentions:
    reader = _Reader()
    reader.visit(definition.args)
    for statement in definition.body if isinstance(definition.body, list) else [definition.body]:
        reader.visit(statement)
    return reader.found


class _Reader(ast.NodeVisitor):
    def __init__(self) -> None:
        self.found = Mentions()

    def generic_visit(self, node: ast.AST) -> None:
        self.found.is_understood &= not isinstance(node, _BEYOND_US)
        self.found.changes_others |= isinstance(node, _NOTICEABLE)
        super().generic_visit(node)

    def visit_arg(self, node: ast.arg) -> None:
        self.found.makers.setdefault(node.arg, set()).add(None)

    def visit_Constant(self, node: ast.Constant) -> None:
        if isinstance(node.value, str) and node.value.isidentifier():
            self.found.texts.add(node.value)

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self.found.paths.add((node.id,))
        else:
            self.found.makers.setdefault(node.id, set()).add(None)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if not isinstance(node.ctx, ast.Load):
            self.found.changes_others = True
            self.found.assigned.add(node.attr)
        if path := _path_of(node):
            self.found.paths.add(path)
        else:
            self.found.attributes.add(node.attr)
            self.visit(node.value)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._note_change_of(node.value)
        self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name):
            self._note_change_of(node.target)
        else:
            self.visit(node.target)
        self.visit(node.value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self._assign(node.target, node.value)

    def visit_Assign(self, node: ast.Assign) -> None:
        for target in node.targets:
            self._assign(target, node.value)

    def visit_Call(self, node: ast.Call) -> None:
        self.found.changes_others |= any(k.arg in CHANGING_KEYWORDS for k in node.keywords)
        if path := _path_of(node.func):
            self.found.call_lengths.add((path, len(node.args)))
        elif not isinstance(node.func, ast.Attribute):
            self.found.calls_results = True
        self.generic_visit(node)

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        are_tuples = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
        if are_tuples and len(target.elts) == len(value.elts):  # type: ignore[attr-defined]
            for pair in zip(target.elts, value.elts, strict=True):  # type: ignore[attr-defined]
                self._assign(*pair)
            return
        self.visit(value)
        if not isinstance(target, ast.Name):
            self.visit(target)
            return
        makers = self.found.makers.setdefault(target.id, set())
        if isinstance(value, ast.Call):
            is_measure = isinstance(value.func, ast.Attribute) and value.func.attr == "measure"
            makers.add(("dict",) if is_measure else _path_of(value.func))
        elif not isinstance(value, _NEW_VALUES):
            makers.add(None)

    def _note_change_of(self, node: ast.expr) -> None:
        if isinstance(node, ast.Name):
            self.found.changed_variables.add(node.id)
        else:
            self.found.changes_others = True


def _path_of(node: ast.expr) -> Path | None:
    if isinstance(node, ast.Name):
        return (node.id,)
    if isinstance(node, ast.Attribute) and (start := _path_of(node.value)):
        return (*start, node.attr)
    return None
