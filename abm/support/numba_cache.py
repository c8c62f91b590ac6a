"""Where compiled code is kept. Importing this makes sure that numba has such a place."""

import math
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba import types
from numba.core.caching import FunctionCache

from abm.support.intrinsics import NO_REFERENCE_COUNTS


@cache
def cache_folder() -> Path:
    """The folder for the loops that are generated from agents' methods."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    folder = Path(chosen) / "opinion-abm" if chosen else platformdirs.user_cache_path("opinion-abm")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return Path(_temporary_folder().name)
    return folder


@cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="abm-compiled-")


class _TolerantCache(FunctionCache):
    """numba's cache of one function, except that a damaged file or a full disk only costs time."""

    def load_overload(self, sig: object, target_context: object) -> object:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()  # so that the code can be saved again
            return None

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def njit(function: Callable[..., Any] | None = None, *, cache: bool = False, **options: Any) -> Any:
    """Do what `numba.njit` does, with a cache that can never stop a run."""
    if function is None:
        return partial(njit, cache=cache, **options)
    compiled: Any = numba.njit(function, **options)
    if cache:
        with suppress(OSError, RuntimeError):  # there is nowhere to keep it
            compiled._cache = _TolerantCache(function)
    return compiled


def helper(function: Callable[..., Any] | None = None, *, inline: bool = True) -> Any:
    """Mark a small function that compiled loops call, and that makes no array.

    All whole numbers reach it as int64. numba would otherwise compile it again for every type of
    integer and for every constant, which doubles the time until a model's first round.
    """
    if function is None:
        return partial(helper, inline=inline)
    compiled = njit(function, cache=True, forceinline=inline, **NO_REFERENCE_COUNTS)
    for_exact_types = compiled.get_call_template

    def for_usual_types(arguments: tuple[types.Type, ...], keywords: object) -> object:
        usual = [
            types.int64 if isinstance(a, types.Integer) else types.unliteral(a) for a in arguments
        ]
        return for_exact_types(tuple(usual), keywords)

    compiled.get_call_template = for_usual_types
    return compiled


def _probe() -> None:
    """Never called: numba looks for a place as soon as it is asked to keep a function."""


try:
    numba.njit(_probe, cache=True)
except RuntimeError:  # both the install and the home folder are read-only
    os.environ["NUMBA_CACHE_DIR"] = _temporary_folder().name
    numba.config.reload_config()


def _drop_stale_machine_code(package: Path) -> None:
    """numba renews a function only when its own file changes, and not when one that it calls does.

    That matters in a clone, after an edit or a pull. An install writes every file anew.
    """
    kept = {index: index.stat().st_mtime for index in package.rglob("*.nbi")}
    oldest = min(kept.values(), default=math.inf)
    edits = {source: source.stat().st_mtime for source in package.rglob("*.py")}
    for source, edited in edits.items():
        if edited > oldest and re.search(
            rb"(?m)^(@njit|@helper|from llvmlite)", source.read_bytes()
        ):
            for index in (index for index, made in kept.items() if made < edited):
                index.unlink(missing_ok=True)


with suppress(OSError):
    _drop_stale_machine_code(Path(__file__).parents[1])
