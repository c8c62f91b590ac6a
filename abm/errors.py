"""The package's exceptions and warnings, and helpers for writing their messages."""

import difflib
import json
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any


class InputError(ValueError):
    """Input that cannot be used. The message names the input, the cause and the way out.

    Examples
    --------
    >>> try:
    ...     abm.SilenceModel(alpha=2)
    ... except abm.InputError as error:
    ...     print(error)
    alpha must be a number from 0 to 1, not 2
    """


class NotCompiledWarning(UserWarning):
    """An agent class runs in Python. The message names the line that cannot be compiled.

    Examples
    --------
    To stop with an error where a class would run slowly:

    >>> import warnings
    >>> warnings.simplefilter("error", abm.NotCompiledWarning)  # doctest: +SKIP
    """


Choices = dict[str, dict[str, Any]]
"""The ways to read a file: for each, a condition in words and the keywords that then apply."""


class FileError(InputError):
    """A fault in a user's file."""

    path: Path | None = None


class MissingAnswersError(InputError):
    """Some people gave no answer. Reading the network with `keywords` leaves them out."""

    fault: str
    keywords: dict[str, list[str]]


class AmbiguousFileError(InputError):
    """A file could be read in more than one way, and keywords must say which is meant."""

    def __init__(self, cause: str, choices: Choices, rows: Sequence[str] = ()) -> None:
        super().__init__(cause, choices, rows)
        self.cause, self.choices, self.rows = cause, choices, list(rows)
        self.call_start = ""
        """The function and its file, as in `abm.load_network("a.csv"`, once they are known."""
        self.given: dict[str, Any] = {}
        """The keywords of the call that failed."""

    @property
    def cause_and_rows(self) -> str:
        """What is unclear, with the first rows of the table."""
        start = "\n    ".join([" The table starts:", *self.rows]) if self.rows else ""
        return self.cause + start

    def explain(self, write_call: Callable[[dict[str, Any]], str]) -> str:
        """Return the message, in which `write_call` turns each choice's keywords into a call."""
        ways = (f"If {when}:\n    {write_call(words)}" for when, words in self.choices.items())
        lines = "\n".join([self.cause_and_rows, *ways]).split("\n")
        return "\n".join(map(printable, lines))

    def for_command(self, words: list[str]) -> str:
        """Return the message with each choice as the command `words`, with settings added."""

        def command(keywords: dict[str, Any]) -> str:
            kept = [word for word in words if word.partition("=")[0] not in keywords]
            return shlex.join([*kept, *(f"{n}={as_typed(v)}" for n, v in keywords.items())])

        return self.explain(command)

    def __str__(self) -> str:
        return self.explain(self._python_call)

    def _python_call(self, keywords: Mapping[str, Any]) -> str:
        words = [f"{name}={as_code(value)}" for name, value in {**self.given, **keywords}.items()]
        return ", ".join([self.call_start, *words]) + ")" if self.call_start else ", ".join(words)


def as_code(value: Any) -> str:
    """Write a keyword's value as Python. A DataFrame stands as the variable `table`."""
    if isinstance(value, bool):
        return str(value)
    if hasattr(value, "columns"):
        return "table"
    return json.dumps(value, ensure_ascii=False, default=str)


def as_typed(value: Any) -> str:
    """Write a keyword's value as a command or a field in the page takes it."""
    if isinstance(value, list):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, in the plural unless it is 1."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], most: int | None = None) -> str:
    """Join names as in "a, b and c", or as in "a, b and 5 more" if there are over `most`."""
    names = list(names)
    if most and len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def printable(text: str) -> str:
    """Escape control characters, so that a file's text cannot send commands to the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def suggest(name: object, known: Iterable[str]) -> str:
    """Say which known name was probably meant, or else list them."""
    name, known = str(name), list(known)
    if close := difflib.get_close_matches(name.lower(), known):
        likeness = {word: difflib.SequenceMatcher(a=word, b=name.lower()).ratio() for word in close}
        best = sorted(word for word in close if likeness[word] == likeness[close[0]])
        return "did you mean " + " or ".join(f'"{word}"' for word in best) + "?"
    return f"choose from {', '.join(known)}" if known else "there are none"
