"""The `abm` command.

Each subcommand is a module with two functions: `add_arguments(parser)`, and `run(args)`, which
returns the exit status. It is imported only when it is called, so that `abm --help` is quick.
"""

import argparse
import importlib
import sys
import warnings
from collections.abc import Sequence

from abm.cli.console import safe_console
from abm.errors import AmbiguousFileError, InputError
from abm.plugins import blame
from abm.support.out_of_memory import out_of_memory_message

COMMANDS = {
    "run": ("run_command", "run one model, and save its history, network, plot or movie"),
    "sweep": ("sweep_command", "run an experiment file and save every run"),
    "fit": ("fit_command", "fit a model to survey waves, or a rule to an experiment's trials"),
    "replay": ("replay_command", "make a run, a sweep or a fit again from its record, and compare"),
    "serve": ("serve", "watch the models live in a browser"),
    "network": ("network_command", "show what a network file holds"),
    "analyze": ("analyze_command", "say what the theory predicts for a setting"),
    "reproduce": ("reproduce_command", "recompute the figures and claims of both papers"),
}
"""Each command's module in this package, and its help."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    argv = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    try:
        with safe_console(), warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return _explaining_errors(argv)
    except BrokenPipeError:  # as with `| head`
        sys.stdout = None
        return 1


def _explaining_errors(argv: list[str]) -> int:
    """Run a command, and turn any error that a user can mend into a message."""
    try:
        return _dispatch(argv)
    except BrokenPipeError:
        raise
    except (Exception, KeyboardInterrupt) as error:
        if not (text := _message(error, argv)):
            raise
        is_interrupt = isinstance(error, KeyboardInterrupt)
        notes = getattr(error, "__notes__", ())
        if is_interrupt:
            print(file=sys.stderr)  # the terminal has left ^C on the line
        print(f"abm: {text}", *notes, sep="\n", file=sys.stderr)
        return 130 if is_interrupt else 2


def _message(error: BaseException, argv: list[str]) -> str | None:
    if isinstance(error, AmbiguousFileError) and argv[0] in ("network", "run"):
        return error.for_command(["abm", *argv])
    if text := out_of_memory_message(error):
        return text
    if isinstance(error, InputError | OSError):
        return str(error)
    return "interrupted" if isinstance(error, KeyboardInterrupt) else blame(error)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"abm: {message}", file=sys.stderr)


def _dispatch(argv: list[str]) -> int:
    lines = (f"  {name:<11}{purpose}" for name, (_, purpose) in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="abm",
        description="Agent-based models of how opinions form and who dares to voice them.",
        epilog="\n".join(["commands:", *lines]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    parser.add_argument("--version", action="version", version=_version(argv))
    name = parser.parse_args(argv[:1]).command

    module_name, purpose = COMMANDS[name]
    module = importlib.import_module(f"abm.cli.{module_name}")
    parser = argparse.ArgumentParser(
        prog=f"abm {name}",
        description=f"{purpose.capitalize()}.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        conflict_handler="resolve",  # a command may bring its own --help
    )
    module.add_arguments(parser)
    arguments, unknown = parser.parse_known_intermixed_args(argv[1:])
    if unknown:
        hint = "; a parameter is written name=value, with no dashes" * ("settings" in arguments)
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    return module.run(arguments)


def _version(argv: list[str]) -> str:
    if "--version" not in argv:
        return ""
    from importlib.metadata import version  # slower than all the rest of `abm --help`

    return version("opinion-abm")
