"""The progress bar of runs, sweeps and reports."""

import sys
import threading

from tqdm.auto import tqdm


class _Bar(tqdm):
    _lock = threading.RLock()  # tqdm's own is a system semaphore, which an abrupt exit would leak


def progress_bar(total: int, unit: str, initial: int = 0, *, show: bool = True) -> tqdm:
    """Return a bar with the time left. It appears after a second, and seldom writes to a log."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return _Bar(
        total=total,
        initial=initial,
        unit=f" {unit}",
        disable=not show,
        delay=1,
        miniters=0,
        smoothing=0,
        mininterval=0.2 if watched else 2,
        leave=False,
    )
