"""What compiled Python code names and imports."""

import dis
import importlib
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import CodeType, ModuleType

from abm.engine.compiler.source import nested_code
from abm.support.installed import is_installed


def global_names(code: CodeType) -> list[str]:
    """List the names that some code looks up in its module, in a fixed order."""
    steps = (step for part in nested_code(code) for step in dis.get_instructions(part))
    return sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")})


def imported_by(code: CodeType, package: str | None) -> Iterator[ModuleType | str]:
    """Yield each of the user's modules that some code imports, and the name of any other.

    Her modules are loaded now if need be, as the code would load them. A library may be slow to
    load and never be needed.
    """
    for name in _import_names(code, package):
        top = name.partition(".")[0]
        if not _is_users(top):
            yield top
            continue
        try:
            yield importlib.import_module(name)
        except Exception:  # it is only a name in a module, or else the run will report the error
            yield name


def modules_behind(modules: Iterable[ModuleType]) -> list[ModuleType]:
    """List some modules, and all of the user's own that they import, directly or not."""
    found = list(modules)
    for module in found:  # which grows
        get_code = getattr(module.__loader__, "get_code", None)
        with suppress(ImportError, OSError, SyntaxError):  # its file has gone, or is being edited
            if code := get_code and get_code(module.__name__):
                for other in imported_by(code, module.__package__):
                    if isinstance(other, ModuleType) and other not in found:
                        found.append(other)
    return found


def _import_names(code: CodeType, package: str | None) -> Iterator[str]:
    """Yield the full name of all that the import statements in some code may load."""
    for part in nested_code(code):
        steps = [step for step in dis.get_instructions(part) if step.opname != "EXTENDED_ARG"]
        for place, step in enumerate(steps):
            if step.opname == "IMPORT_NAME":
                dots, members = steps[place - 2].argval, steps[place - 1].argval
                with suppress(ImportError):  # a relative import outside a package
                    name = importlib.util.resolve_name("." * dots + step.argval, package)
                    yield from (name.partition(".")[0], name)
                    yield from (f"{name}.{member}" for member in members or ())


def _is_users(top: str) -> bool:
    if (module := sys.modules.get(top)) is None:
        if (spec := importlib.util.find_spec(top)) is None:
            return False
        module = ModuleType(top)
        module.__file__, module.__path__ = spec.origin, list(spec.submodule_search_locations or ())
    return not is_installed(module)
