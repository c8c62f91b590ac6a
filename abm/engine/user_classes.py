"""Tells the classes that a user wrote from those that they inherit from us and from Mesa."""

import dis
from collections.abc import Iterable, Set
from functools import cache
from types import CodeType

from abm.engine.compiler.source import code_objects_in

_LIBRARIES = ("abm.", "mesa.", "builtins.", "typing.", "abc.")


def users_classes(cls: type) -> list[type]:
    """List a class and its bases, without those of this package, of Mesa and of Python."""
    return [base for base in cls.__mro__ if not _is_of_library(base.__module__)]


@cache
def _is_of_library(module: str) -> bool:
    return f"{module}.".startswith(_LIBRARIES)


def users_members(cls: type) -> dict[str, object]:
    """Return what the bodies of the user's classes define, as the class inherits it."""
    return {
        name: member for base in reversed(users_classes(cls)) for name, member in vars(base).items()
    }


def is_mentioned(name: str, classes: Iterable[type]) -> bool:
    """Whether the user's methods of these classes, or their helpers, use a name in any way."""
    return any(name in (*code.co_names, *_texts_in(code)) for code in _users_code(classes))


def is_read(name: str, cls: type) -> bool:
    """Whether the user's methods of a class, or their helpers, read an attribute of this name."""
    instructions = (each for code in _users_code([cls]) for each in dis.get_instructions(code))
    return any(each.opname == "LOAD_ATTR" and each.argval == name for each in instructions)


def calls_inherited_step(model_class: type) -> bool:
    """Whether any of the user's methods of a model may call `super().step()`."""
    return any({"super", "step"} <= set(code.co_names) for code in _users_code([model_class]))


def may_assign(names: Set[str], classes: Iterable[type]) -> bool:
    """Whether the user's code may set any of these, as an attribute, a keyword or by a text."""
    for code in _users_code(classes):
        stored = [i.argval for i in dis.get_instructions(code) if i.opname == "STORE_ATTR"]
        arguments = code.co_varnames if code.co_name == "__init__" else ()
        if not names.isdisjoint((*stored, *arguments, *_texts_in(code))):
            return True
    return False


def _users_code(classes: Iterable[type]) -> list[CodeType]:
    members = [m for cls in classes for base in users_classes(cls) for m in vars(base).values()]
    return code_objects_in(members)


def _texts_in(code: CodeType) -> list[str]:
    """The texts in some code. Python keeps the keywords of a call as a tuple of them."""
    parts = (part for c in code.co_consts for part in (c if isinstance(c, tuple) else (c,)))
    return [part for part in parts if isinstance(part, str)]


def has_own_step(model_class: type) -> bool:
    """Whether a model class overrides `step`."""
    return model_class.step is not model_class._usual_step  # type: ignore[attr-defined]
