"""A command's terminal: printing any text safely, and stopping at Ctrl-C."""

import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from abm.errors import printable


@contextmanager
def safe_console() -> Iterator[None]:
    """Pass everything written to stdout and stderr through `_SafeStream`."""
    before = sys.stdout, sys.stderr
    sys.stdout = _SafeStream(sys.stdout, has_bars=False)
    sys.stderr = _SafeStream(sys.stderr, has_bars=True)
    try:
        yield
    finally:
        sys.stdout, sys.stderr = before


@contextmanager
def quitting_at_once() -> Iterator[None]:
    """Make Ctrl-C end the process on the spot, during work that writes no file.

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


class _SafeStream:
    """Spells out control characters, and any letter that the stream's encoding lacks."""

    def __init__(self, stream: TextIO, *, has_bars: bool) -> None:
        self._stream, self._has_bars = stream, has_bars

    def write(self, text: str) -> int:
        # A progress bar begins each of its writes by going back to the start of the line.
        start = "\r" if self._has_bars and text.startswith("\r") else ""
        lines = (line.expandtabs() for line in text.removeprefix(start).split("\n"))
        shown = start + "\n".join(map(printable, lines))
        encoding = getattr(self._stream, "encoding", None) or "utf-8"
        if self._stream is not None:  # which it is in a program with no console
            self._stream.write(shown.encode(encoding, "backslashreplace").decode(encoding))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        if self._stream is not None:
            self._stream.flush()

    def isatty(self) -> bool:
        """False for stdout, or libraries would add colours, whose codes would be spelt out."""
        return self._has_bars and self._stream is not None and self._stream.isatty()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
