"""Options that several commands share."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from abm.errors import InputError
from abm.experiments.inputs.files import watching_files
from abm.plugins import DATA_READ, LOADED, load_plugins


def add_settings(parser: argparse.ArgumentParser) -> None:
    """Let a command take a model's parameters as `name=value` words."""
    parser.add_argument("settings", nargs="*", metavar="name=value", help="the parameters")


def add_plugin(parser: argparse.ArgumentParser) -> None:
    """Give a command the option --plugin, which may be repeated."""
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        type=Path,
        metavar="FILE.py",
        help="a Python file of your own networks or models",
    )


def load_recorded_plugins(paths: Iterable[Path]) -> None:
    """Load plugins, and note for the record which files they read meanwhile."""
    for path in paths:
        if path.resolve() not in LOADED:
            with watching_files() as files:
                load_plugins([path])
            DATA_READ[path.resolve()] = files


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="overwrite files that exist")


def parse_settings(words: Iterable[str], **options: str | None) -> dict[str, Any]:
    """Read `name=value` words into a dict.

    Lists and tables are read as JSON. Any other value stays text, for the model to check. `options`
    are the parameters that the command also takes as options, such as --seed. None means not given.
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
