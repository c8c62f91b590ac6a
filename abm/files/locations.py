"""Paths that are written relative to a folder, as in experiment files and records."""

import os
from pathlib import Path
from typing import Any


def in_folder(folder: Path, source: Any) -> Any:
    """Return the path of a file that a user has named, starting from a folder.

    "~" is the home folder. A value that is no file's name, such as a DataFrame, is returned as it
    is.
    """
    return folder / Path(source).expanduser() if isinstance(source, str | os.PathLike) else source


def relative_path(folder: Path, path: Path) -> str:
    """Write a path as a record holds it: from a folder, and with forward slashes."""
    try:
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    except ValueError:  # on Windows, the two are on different drives
        return path.resolve().as_posix()
