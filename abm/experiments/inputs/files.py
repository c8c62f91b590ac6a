"""Notes which files some code reads, through the events that Python raises for auditing."""

import hashlib
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType

from abm.files.hashes import file_hash
from abm.support.installed import is_installed, lies_in_library

FilesRead = dict[str, str]
"""The state of each file or folder that was read, by its path as the code wrote it."""

MISSING = "missing"
CHANGED_IN_USE = "changed while it was in use"
UNCHECKABLE = "cannot be checked"
"""The state of something that is no file. In place of a path it has a description."""

_OF_FILES = frozenset({"open", "os.listdir", "os.scandir"})
_OF_OTHER_SOURCES = {
    "subprocess.Popen": "another program",
    "os.system": "another program",
    "socket.connect": "a network connection",
    "sqlite3.connect": "a database",
}
_EVENTS = _OF_FILES | _OF_OTHER_SOURCES.keys()
_READS_NO_DATA = (
    *("importlib._bootstrap", "importlib.metadata", "zipimport", "linecache", "inspect"),
    *("numba", "llvmlite", "tempfile", "abm.engine.compiler", "abm.support", "abm.plots"),
)
"""What these modules open is code, which is hashed as it was loaded, or else their own caches."""
_RUNS_MODELS = ("abm.engine", "abm.experiments.adapters")
_CLOCK_TICK = 2.0
"""On some disks, two edits within so many seconds get the same time."""


class _Watch:
    def __init__(self) -> None:
        self.read: FilesRead = {}
        self.written: set[str] = set()


_WATCH = ContextVar[_Watch | None]("watch", default=None)


@contextmanager
def watching_files() -> Iterator[FilesRead]:
    """Give a dict that is filled with the files which this thread reads in the `with` block."""
    _start_listening()
    token = _WATCH.set(watch := _Watch())
    try:
        yield watch.read
    finally:
        _WATCH.reset(token)
        report_to_watch(watch.read)


def report_to_watch(files: Mapping[str, str]) -> None:
    """Add files that were read elsewhere, as by a worker, to those of the present `with` block."""
    if watch := _WATCH.get():
        add_files(watch.read, files)


def add_files(known: FilesRead, more: Mapping[str, str]) -> None:
    """Add to some files, and mark any that has now been seen in two states."""
    for path, state in more.items():
        known[path] = state if known.get(path, state) == state else CHANGED_IN_USE


def changed_files(files: Mapping[str, str]) -> list[str]:
    """List those of some files that are no longer in their noted states."""
    return [path for path, state in files.items() if state_of(path) != state]


def is_state_of_file(state: str) -> bool:
    """Say whether a state is that of a file which was read, and not of a folder or of nothing."""
    return state != MISSING and not state.startswith("folder ")


def state_of(path: str) -> str:
    """Hash a file's bytes, or the names in a folder."""
    try:
        if Path(path).is_dir():
            names = sorted(entry.name for entry in Path(path).iterdir() if not _is_clutter(entry))
            return f"folder {hashlib.sha256(ascii(names).encode()).hexdigest()}"
        return file_hash(Path(path)) if Path(path).is_file() else MISSING
    except (OSError, ValueError):
        return MISSING


def _is_clutter(entry: Path) -> bool:
    """Whether something appears in a folder of data just because a sweep is made there."""
    if entry.name in ("__pycache__", ".ipynb_checkpoints", ".DS_Store"):
        return True
    return (entry / "runs.sqlite").exists()


@lru_cache(maxsize=1024)
def _state_at(path: str, stamp: tuple[int, ...]) -> str:
    """Every run may open the same large file, which is hashed again only if it has been touched."""
    return state_of(path)


@cache
def _start_listening() -> None:
    sys.addaudithook(_on_event)  # which cannot be undone


def _on_event(event: str, arguments: tuple[object, ...]) -> None:
    # Python calls this very often, and for all threads.
    if event not in _EVENTS or not (watch := _WATCH.get()):
        return
    token = _WATCH.set(None)  # hashing a file opens it too
    try:
        if not _is_for_a_model(sys._getframe().f_back):
            return
        if event in _OF_OTHER_SOURCES:
            watch.read[_OF_OTHER_SOURCES[event]] = UNCHECKABLE
        elif isinstance(given := arguments[0], str | bytes | os.PathLike | None):
            flags = arguments[2] if event == "open" else 0
            _note(watch, os.fsdecode(given or "."), flags if isinstance(flags, int) else 0)
    finally:
        _WATCH.reset(token)


def _note(watch: _Watch, path: str, flags: int) -> None:
    if flags & (os.O_TRUNC | os.O_EXCL):  # whatever is read from it later is the code's own
        watch.written.add(path)
    if flags & os.O_WRONLY or path in watch.written or path == os.devnull or "\0" in path:
        return
    if lies_in_library(path) or path.startswith(("/proc/", "/sys/")):
        return
    try:
        facts = Path(path).stat()
    except OSError:
        state = MISSING
    else:
        stamp = facts.st_dev, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
        is_fresh = time.time() - facts.st_mtime < _CLOCK_TICK
        state = state_of(path) if is_fresh else _state_at(path, stamp)
        state = UNCHECKABLE if state == MISSING else state  # such as a pipe
    add_files(watch.read, {path: state})


def _is_for_a_model(frame: FrameType | None) -> bool:
    """Look outwards from an event, and say whether a model or the user's code is behind it."""
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if not is_installed(sys.modules.get(module)):
            return True
        if module.startswith(_READS_NO_DATA):
            return False
        if module.startswith(_RUNS_MODELS):
            return True
        if module.startswith(("abm.cli", "abm.fitting", "abm.experiments", "abm.plugins")):
            return False
        frame = frame.f_back
    return False
