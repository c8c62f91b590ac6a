"""Refusing, before any work, the names under which a command could not save its results."""

from collections.abc import Iterable
from pathlib import Path

from abm.errors import InputError
from abm.files.atomic import check_replaceable, check_writable


def check_outputs(paths: Iterable[Path | None], force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work, files that could not be written or would replace others.

    None stands for an option that was not given. The `inputs` are never replaced, even with
    `force`.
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
    """Refuse a plot's name unless it ends in .png, .pdf or .svg."""
    if path and path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"{path}: a plot's name must end in .png, .pdf or .svg")


def check_table_name(path: Path | None) -> None:
    """Refuse a table's name that suggests another format than CSV, such as .xlsx."""
    if path and path.suffix.lower() not in (".csv", ".gz", ".txt", ""):
        raise InputError(f"{path}: tables are CSV, so end the name in .csv or .csv.gz")
