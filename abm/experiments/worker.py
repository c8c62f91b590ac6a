"""The life of a worker process. It imports nothing slow until it can end with its parent."""

import contextlib
import gc
import os
import pickle
import signal
import threading
from multiprocessing.connection import Connection
from typing import Any


def serve(runner: Any, pipe: Connection, lifeline: Connection, parents_end: Connection) -> None:
    """Answer each list of tasks with its outcomes. `runner` is pickled unless this is a fork."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    parents_end.close()
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()

    from tqdm.auto import tqdm

    # batch_run takes tqdm's lock, which forks share: one killed worker could block all the rest.
    tqdm.set_lock(threading.RLock())
    with contextlib.suppress(EOFError, ConnectionError):
        try:
            runner = pickle.loads(runner) if isinstance(runner, bytes) else runner
        except Exception as error:
            pipe.recv()
            pipe.send(f"{type(error).__name__}: {error}")
            return
        gc.freeze()  # or each collection would walk through all the libraries, and copy their pages
        while True:
            pipe.send(runner.run_all(*pipe.recv()))


def _end_with_parent(lifeline: Connection) -> None:
    """Nothing is ever sent here. The pipe closes when the parent ends, however it ends."""
    with contextlib.suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)
