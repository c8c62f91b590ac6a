"""Users' own Python files, which register networks and models as they are imported."""

import importlib.util
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path

from abm.errors import InputError

LOADED: list[Path] = []
"""The files loaded so far, for other processes that must know the same names."""


def load_plugins(paths: Iterable[str | Path]) -> None:
    """Import each file once."""
    for given in paths:
        path = Path(given).resolve()
        if path in LOADED:
            continue
        # Prefixed, so that a file called networkx.py does not take the place of the library.
        spec = importlib.util.spec_from_file_location(f"abm_plugin_{path.stem}", path)
        if not (path.is_file() and spec and spec.loader):
            raise InputError(f"{given}: a plugin must be a .py file that exists")
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except Exception as error:
            raise InputError(blame(error, [path]) or f"{given}: {error}") from error
        LOADED.append(path)


def blame(error: BaseException, paths: Iterable[Path] = LOADED) -> str | None:
    """Say where in a plugin an error arose, if it did."""
    names = set(map(str, paths))
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in names]
    if not frames:
        return None
    return f"{frames[-1].filename}, line {frames[-1].lineno}: {type(error).__name__}: {error}"
