"""Users' own Python files, which register networks and models as they are imported."""

import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Iterable
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from abm.errors import InputError

LOADED: list[Path] = []
"""The files loaded so far, for other processes that must know the same names."""
DATA_READ: dict[Path, dict[str, str]] = {}
"""For each plugin of a command, the hashes of the files that it read as it was imported."""
_FOLDERS: list[str] = []
"""The plugins' folders that were added to `sys.path`."""


def load_plugins(paths: Iterable[str | Path]) -> None:
    """Import Python files, each once, so that their models and networks can be used by name.

    Each may import the modules that lie beside it, unless an installed library has the same name.
    """
    for given in paths:
        path = Path(given).resolve()
        if path in LOADED:
            continue
        spec = importlib.util.spec_from_file_location(_module_name(path), path)
        if not (path.is_file() and spec and spec.loader):
            raise InputError(f"{given}: a plugin must be a .py file that exists")
        _allow_imports_from(str(path.parent))
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except Exception as error:
            raise InputError(blame(error, [path]) or f"{given}: {error}") from error
        LOADED.append(path)


def loaded_modules() -> list[ModuleType]:
    """The modules of the plugins that have been loaded."""
    return [sys.modules[name] for path in LOADED if (name := _module_name(path)) in sys.modules]


def blame(error: BaseException, paths: Iterable[Path] = LOADED) -> str | None:
    """Say at which line of a plugin an error arose, or return None if it arose in none."""
    names = set(map(str, paths))
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in names]
    if not frames:
        return None
    return f"{frames[-1].filename}, line {frames[-1].lineno}: {type(error).__name__}: {error}"


def _module_name(path: Path) -> str:
    """It has a prefix, so that a file called networkx.py does not take the place of the library."""
    namesakes = [other for other in (*LOADED, path) if other.stem == path.stem]  # in other folders
    return f"abm_plugin{namesakes.index(path) or ''}_{path.stem}"


def _allow_imports_from(folder: str) -> None:
    """Put a folder on `sys.path`: after the libraries, but before the folders of other plugins.

    Two plugins may each have a `helpers.py`, and the second must not be handed the first one's.
    """
    importlib.invalidate_caches()
    others = [other for other in _FOLDERS if other != folder]
    if folder in _FOLDERS or folder not in sys.path:
        _FOLDERS[:] = [folder, *others]
        sys.path[:] = [*(entry for entry in sys.path if entry not in _FOLDERS), *_FOLDERS]
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        if others and _lies_in(module, top, others) and PathFinder.find_spec(top, [folder]):
            del sys.modules[name]


def _lies_in(module: ModuleType, top: str, folders: list[str]) -> bool:
    """Whether a module is the file `top`.py, or in the package `top`, in any of the folders."""
    file = inspect.getattr_static(module, "__file__", None)
    starts = tuple(f"{folder}{os.sep}{top}{end}" for folder in folders for end in (".py", os.sep))
    return isinstance(file, str) and file.startswith(starts)
