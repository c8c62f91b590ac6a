"""What the page and the commands say when memory runs out."""

import mmap

_MESSAGE = "out of memory; use fewer agents, edges or rows"
_ROOM_FOR_A_LIBRARY = 250_000_000
"""In bytes. The largest that we load is LLVM."""


def out_of_memory_message(error: BaseException) -> str | None:
    """The text to show if an error comes from a lack of memory, and otherwise None."""
    if isinstance(error, MemoryError):
        return _MESSAGE
    # A library that has no room to load or to start a thread raises one of these instead.
    if isinstance(error, ImportError | OSError | RuntimeError | SystemError):
        try:
            mmap.mmap(-1, _ROOM_FOR_A_LIBRARY).close()
        except OSError:
            return f"{_MESSAGE} ({type(error).__name__}: {error!s:.200})"
    return None
