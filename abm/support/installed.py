"""Tells a user's own code from that of Python, of this package and of installed libraries."""

import sys
import sysconfig
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType

PACKAGE = Path(__file__).resolve().parents[1]
_USUAL_FOLDERS = frozenset({"site-packages", "dist-packages"})


def module_of(thing: object) -> ModuleType | None:
    """Return the module that defines something, or None if that module is not loaded."""
    return thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)


def is_installed(module: ModuleType | None) -> bool:
    """Say whether a module is part of Python, of this package or of an installed library."""
    name, file = getattr(module, "__name__", ""), getattr(module, "__file__", None)
    if name.partition(".")[0] in sys.stdlib_module_names:
        return True
    if file:
        return _is_library(name, str(file))
    # A package with no __init__.py has only folders.
    folders = list(vars(module).get("__path__", ())) if module else []
    return bool(folders) and all(map(lies_in_library, folders))


@lru_cache(maxsize=1024)
def lies_in_library(file: str) -> bool:
    """Say whether a path leads into Python's own folders, this package or an installed library."""
    if not (path := Path(file)).is_absolute():
        return False
    is_usual = not _USUAL_FOLDERS.isdisjoint(path.parts)
    return (
        is_usual
        or path.is_relative_to(PACKAGE)
        or path.is_relative_to(sysconfig.get_path("stdlib"))
    )


@cache
def _is_library(name: str, file: str) -> bool:
    path = Path(file).resolve()
    depth = name.count(".") + (path.stem == "__init__")
    imported_from = path.parents[min(depth, len(path.parents) - 1)]
    return path.is_relative_to(PACKAGE) or _is_library_folder(imported_from)


@cache
def _is_library_folder(folder: Path) -> bool:
    """Whether an installer has left its records here, as it does in site-packages."""
    is_usual = not _USUAL_FOLDERS.isdisjoint(folder.parts)
    return is_usual or any(folder.glob("*.dist-info"))
