"""Paths that are written relative to a folder, as in experiment files and records."""

import os
from pathlib import Path
from typing import Any


def in_folder(folder: Path, source: Any) -> Any:
    """Return the path of a file that a user has named, starting from a folder.

    Parameters
    ----------
    folder
        Where a relative path starts.
    source
        A file's name, in which "~" is the home folder. Any other value, such as a DataFrame, is
        returned as it is.

    Examples
    --------
    >>> in_folder(Path("study"), "data/edges.csv").as_posix()
    'study/data/edges.csv'
    """
    return folder / Path(source).expanduser() if isinstance(source, str | os.PathLike) else source


def relative_path(folder: Path, path: Path) -> str:
    """Write a path as a record holds it: from a folder, and with forward slashes.

    Parameters
    ----------
    folder, path
        Where the path is to start, and where it leads.

    Examples
    --------
    >>> relative_path(Path("results"), Path("data/edges.csv"))
    '../data/edges.csv'
    """
    try:
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    except ValueError:  # on Windows, the two are on different drives
        return path.resolve().as_posix()
