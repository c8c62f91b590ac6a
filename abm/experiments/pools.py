"""Where runs happen: in this process, or in worker processes on this machine.

The usual pools do not fit. `multiprocessing.Pool` hangs when a worker is killed, an executor loses
every worker's runs with it, and both leave their workers behind after `kill -9`.
"""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from abc import ABC, abstractmethod
from multiprocessing.connection import wait
from typing import Any

from tqdm import TMonitor

from abm.errors import InputError
from abm.experiments.runner import Batch, Runner, Task
from abm.experiments.users_code import pack
from abm.experiments.worker import serve

Answer = tuple[list[Task], Batch | None]
"""Tasks and what came of them, which is None if their worker died."""


class Pool(ABC):
    size = 1
    """How many lists of tasks it should have in hand."""
    batch_seconds = 0.1
    """How long a list should take: little is lost in a crash, and sending it costs little."""

    @abstractmethod
    def submit(self, tasks: list[Task]) -> None: ...

    @abstractmethod
    def collect(self, timeout: float) -> list[Answer]:
        """The answers that are ready, after waiting up to `timeout` seconds for the first."""

    @abstractmethod
    def close(self) -> None:
        """Stop all work now."""

    @property
    def patience(self) -> float:
        return 3 * self.batch_seconds


class ThisProcess(Pool):
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._tasks: list[Task] = []

    def submit(self, tasks: list[Task]) -> None:
        self._tasks = tasks

    def collect(self, timeout: float) -> list[Answer]:
        return [(self._tasks, self._runner.run_all(self._tasks, self.patience))]

    def close(self) -> None:
        self._tasks = []


class Processes(Pool):
    """Each worker has its own pipe, so one that dies takes only its own tasks with it."""

    def __init__(self, runner: Runner, size: int) -> None:
        self.size = size
        if can_fork():
            self._context: Any = multiprocessing.get_context("fork")
            self._runner: Runner | bytes = runner
        else:
            from joblib.externals.loky.backend import get_context

            # Unlike "spawn", loky does not run the user's script again in each worker.
            self._context = get_context("loky")
            self._runner = pack(runner, runner.code)
        self._lifeline = self._context.Pipe(duplex=False)
        self._workers: dict[Any, Any] = {}
        self._busy: dict[Any, list[Task]] = {}

    def submit(self, tasks: list[Task]) -> None:
        pipe = next((pipe for pipe in self._workers if pipe not in self._busy), None)
        pipe = pipe or self._start()
        self._busy[pipe] = tasks
        with contextlib.suppress(ConnectionError):  # it has died, as `collect` will find
            pipe.send((tasks, self.patience))

    def collect(self, timeout: float) -> list[Answer]:
        answers = []
        ready: list[Any] = wait(list(self._busy), timeout)
        for pipe in ready:
            try:
                batch = pipe.recv()
            except (EOFError, OSError):
                batch = None
                self._stop(pipe)
            if isinstance(batch, str):
                raise InputError(f"a worker cannot load the experiment: {batch}; use jobs=1")
            answers.append((self._busy.pop(pipe), batch))
        return answers

    def close(self) -> None:
        for end in self._lifeline:
            end.close()
        for pipe in list(self._workers):
            self._stop(pipe)

    def _start(self) -> Any:
        ours, theirs = self._context.Pipe()
        worker = self._context.Process(target=serve, args=(self._runner, theirs, *self._lifeline))
        worker.daemon = True  # or Python would wait for it, if it exits during a thread's sweep
        # Python counts the idle threads of BLAS and Arrow, which are made to survive a fork.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            worker.start()
        theirs.close()
        self._workers[ours] = worker
        return ours

    def _stop(self, pipe: Any) -> None:
        worker = self._workers.pop(pipe)
        if worker.is_alive():  # loky's processes have no kill()
            os.kill(worker.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        worker.join()
        pipe.close()


def can_fork() -> bool:
    """A fork starts at once, with everything loaded, but is safe only on Linux with one thread."""
    monitors = sum(isinstance(thread, TMonitor) for thread in threading.enumerate())
    return sys.platform == "linux" and len(sys._current_frames()) - monitors == 1


def cores() -> int:
    """The cores that this process may use, which a scheduler such as SLURM may have limited."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
