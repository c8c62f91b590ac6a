"""The life of a worker process. It imports nothing slow until it can end with its parent."""

import contextlib
import gc
import os
import pickle
import signal
import threading
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any

_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def serve(runner: Any, pipe: Connection, lifeline: Connection, parents_end: Connection) -> None:
    """Be a worker: run each batch that arrives, and send back the answer, until the parent ends.

    The runner is pickled, unless this process is a fork. `lifeline` and `parents_end` are the two
    ends of a pipe that carries nothing. The worker closes its copy of the parent's end, so that the
    pipe breaks when the parent ends in any way.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    parents_end.close()
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    with contextlib.suppress(EOFError, ConnectionError):
        try:
            runner = pickle.loads(runner) if isinstance(runner, bytes) else runner
        except Exception as error:
            pipe.recv()
            pipe.send(f"{type(error).__name__}: {error}")
            return
        gc.freeze()  # or each collection would walk through all the libraries, and copy their pages
        while True:
            with collecting_at_the_end():
                pipe.send(runner.run(*pipe.recv()))


@contextlib.contextmanager
def collecting_at_the_end() -> Iterator[None]:
    """Collect garbage seldom during a batch, and all of it afterwards. Freeze old objects first.

    A Mesa model is thousands of objects in cycles. At Python's usual pace, looking through them
    takes a fifth of a short run.
    """
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], _OBJECTS_BETWEEN_COLLECTIONS))  # 0 means never
    try:
        yield
    finally:
        gc.set_threshold(*usual)
        gc.collect()


def _end_with_parent(lifeline: Connection) -> None:
    """Wait on a pipe that carries nothing, and closes when the parent ends in any way."""
    with contextlib.suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)
