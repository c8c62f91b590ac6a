"""Options and checks that several commands share."""

import argparse
import contextlib
import json
import os
import signal
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from abm.errors import InputError
from abm.files.atomic import check_replaceable, check_writable


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("settings", nargs="*", metavar="name=value", help="the parameters")


def add_plugin(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        type=Path,
        metavar="FILE.py",
        help="a Python file of your own networks or models",
    )


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="overwrite files that exist")


def parse_settings(words: Iterable[str], **options: str | None) -> dict[str, Any]:
    """Read `name=value` words. Values stay text for the declarations to check, but for lists.

    `options` are the parameters that the command also takes as options, such as --seed.
    """
    settings: dict[str, Any] = {name: text for name, text in options.items() if text is not None}
    for word in words:
        name, equals, value = word.partition("=")
        if not (name and equals and value):
            raise InputError(f'"{word}" is not a setting; write name=value, with no spaces')
        if name in ("self", "cls"):
            raise InputError(f'unknown parameter "{name}"')
        if name in settings:
            raise InputError(f"{name} is given twice")
        try:
            settings[name] = json.loads(value) if value[0] in "[{" else value
        except json.JSONDecodeError as error:
            raise InputError(f"{name}: {value} is not a list: {error.msg}") from None
    return settings


def check_outputs(paths: Iterable[Path | None], force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work, files that could not be written or would replace others.

    Parameters
    ----------
    paths
        The files to write. None stands for an option that was not given.
    force
        Whether a file that exists may be replaced.
    inputs
        The files that the command reads, which are never replaced.

    Examples
    --------
    >>> check_outputs([Path("a new table.csv"), None], force=False)
    """
    given = [path for path in paths if path is not None]
    if len({path.resolve() for path in given}) < len(given):
        raise InputError("two outputs are the same file; give each its own name")
    read = [path for source in inputs if (path := source.expanduser()).exists()]
    for path in given:
        check_writable(path)
        if path.exists():
            if any(map(path.samefile, read)):
                raise InputError(f"{path} is the data, and would be replaced; choose another name")
            if not force:
                raise InputError(
                    f"{path} exists; choose another name, or add --force to replace it"
                )
            check_replaceable(path)


def check_plot_name(path: Path | None) -> None:
    if path and path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"{path}: a plot's name must end in .png, .pdf or .svg")


def check_table_name(path: Path | None) -> None:
    if path and path.suffix.lower() not in (".csv", ".gz", ".txt", ""):
        raise InputError(f"{path}: tables are CSV, so end the name in .csv or .csv.gz")


@contextlib.contextmanager
def quitting_at_once() -> Iterator[None]:
    """For work that writes nothing: Ctrl-C ends the process on the spot.

    A KeyboardInterrupt that lands while numba compiles may be swallowed, or crash LLVM.
    """

    def quit_now(*_: object) -> None:
        os.write(2, b"\nabm: interrupted\n")
        os._exit(130)

    before = signal.signal(signal.SIGINT, quit_now)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
