"""Writing files so that each is either whole or not there.

A file is first written as a draft, under a hidden name beside it, and then renamed.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from abm.errors import InputError


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Give a temporary file to write, which replaces `path` once it is safely on the disk.

    If the block raises an error, any file of that name stays as it was.
    """
    with write_draft(path) as draft:
        yield draft
    try:
        with _explaining_errors(path):
            draft.replace(path.resolve())
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_write_together(
    remove: Sequence[Path] = (),
) -> Iterator[Callable[[Path], AbstractContextManager[Path]]]:
    """Give a function like `atomic_write`, whose files are all put in place at the end, or none.

    The files in `remove` are deleted at the same time, unless they have been written anew.
    """
    paths: list[Path] = []

    def write(path: Path) -> AbstractContextManager[Path]:
        paths.append(path)
        return write_draft(path)

    try:
        yield write
        replace_together(paths, [path for path in remove if path not in paths and path.exists()])
    finally:
        for path in paths:
            remove_leftovers(path)


@contextmanager
def write_draft(path: Path) -> Iterator[Path]:
    """Give a temporary file to write, which `replace_together` later puts in place.

    If the block raises an error, the draft is deleted.
    """
    draft = _beside(path, "draft")
    try:
        with _explaining_errors(path):
            yield draft
            with draft.open("ab") as stream:
                os.fsync(stream.fileno())
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def replace_together(paths: Sequence[Path], remove: Sequence[Path] = ()) -> None:
    """Put several drafts in place, so that either all the files change or none does.

    If one step fails or is interrupted, the steps before it are undone in reverse order. The files
    in `remove` are deleted in the same step.
    """
    done = []
    try:
        for path in (*paths, *remove):
            with _explaining_errors(path):
                previous = _beside(path, "previous")
                previous.unlink(missing_ok=True)  # a killed process may have left one
                if path.exists():
                    link_or_copy(path, previous)
                if path in remove:
                    path.unlink()
                else:
                    _beside(path, "draft").replace(path.resolve())
            done.append(path)
    except BaseException:
        for path in reversed(done):
            if (previous := _beside(path, "previous")).exists():
                previous.replace(path.resolve())
            else:
                path.unlink(missing_ok=True)
        raise
    finally:
        for path in (*paths, *remove):
            remove_leftovers(path)


def check_writable(path: Path) -> None:
    """Refuse, before any work, a name under which no file could be saved."""
    if path.name == "-" or (path.exists() and not path.is_file()):
        raise InputError(f"{path} is a folder or a device; give the name of a file")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"{path}: {path.parent} is not a folder that you can write to")


def check_replaceable(path: Path) -> None:
    """Raise now the error that replacing a file would give, if it is open in Excel, say."""
    with _explaining_errors(path):
        path.open("r+b").close()


def link_or_copy(path: Path, copy: Path) -> None:
    """Copy a file, as a hard link if the disk allows it, since that takes no time or space."""
    try:
        copy.hardlink_to(path.resolve())
    except OSError:
        shutil.copy2(path, copy)


def remove_leftovers(path: Path) -> None:
    """Delete a file's drafts and backups, such as those that a killed process has left."""
    for purpose in ("draft", "previous"):
        with suppress(OSError):
            _beside(path, purpose).unlink()


def _beside(path: Path, purpose: str) -> Path:
    """A hidden name with the same ending, beside the file that any link leads to."""
    target = path.resolve()
    return target.with_name(f".{purpose}.{target.name}")


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.__cause__:  # it was explained for another file, written inside this one's block
            raise
        cause = error.strerror or str(error)
        if isinstance(error, PermissionError) and path.exists():
            cause += "; if it is open in another program, such as Excel, close it there"
        raise OSError(f"cannot write {path}: {cause}") from error
