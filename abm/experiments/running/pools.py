"""Where runs happen: in this process, or in worker processes on this machine.

The usual pools do not fit. `multiprocessing.Pool` hangs when a worker is killed, an executor loses
every worker's runs with it, and both leave their workers behind after `kill -9`.
"""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from multiprocessing.connection import wait
from typing import Any

from tqdm import TMonitor

from abm.errors import InputError
from abm.experiments.inputs.files import FilesRead, changed_files
from abm.experiments.running.runner import Runner
from abm.experiments.running.shipping import pack_runner
from abm.experiments.running.tasks import Answer, TaskGroup
from abm.experiments.running.worker import collecting_at_the_end, serve

Reply = tuple[list[TaskGroup], Answer | None]
"""A batch of tasks and the answer to it, which is None if the worker died."""

_FROZEN_BY_PYTHON = 2000
"""Python 3.12 freezes a few hundred objects by itself. A call of `gc.freeze` takes many more."""
_MOST_WAITED_FOR = 60
"""Windows cannot wait for many more pipes than this in one call."""


class Pool(ABC):
    """Runs batches of tasks. `run_tasks` feeds it, and whoever made it closes it."""

    size = 1
    """How many batches it should be working on at once."""
    batch_seconds = 0.1
    """How long a batch should take: little is lost in a crash, and sending it costs little."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner

    @abstractmethod
    def submit(self, batch: list[TaskGroup]) -> None:
        """Start a batch, without waiting for it."""

    @abstractmethod
    def collect(self, timeout: float) -> list[Reply]:
        """Wait up to `timeout` seconds for a batch to finish, and return all that have."""

    @abstractmethod
    def close(self) -> None:
        """Stop all work now."""

    def changed_files(self, files: FilesRead) -> list[str]:
        """List those of some files that are no longer as noted, on the workers' disks."""
        return changed_files(files)

    @property
    def time_limit(self) -> float:
        """The seconds after which a worker starts no more of a batch, and sends what it has."""
        return 3 * self.batch_seconds


def local_pool(runner: Runner, jobs: int) -> Pool:
    """Make a pool on this machine. The caller must close it.

    With one job, the runs are made in this process.
    """
    return ThisProcess(runner) if jobs == 1 else Processes(runner, jobs)


class ThisProcess(Pool):
    """A pool with no workers. It runs a batch in this process, when `collect` is called."""

    def submit(self, batch: list[TaskGroup]) -> None:
        self._batch = batch

    def collect(self, timeout: float) -> list[Reply]:
        with _old_objects_frozen():
            return [(self._batch, self.runner.run(self._batch, self.time_limit))]

    def close(self) -> None:
        self._batch = []


@contextlib.contextmanager
def _old_objects_frozen() -> Iterator[None]:
    """Keep the garbage collector from walking through all the libraries again and again.

    The models of a task group live long enough to set it off, which adds a third to their cost.
    A worker process freezes them once and for all.
    """
    if gc.get_freeze_count() > _FROZEN_BY_PYTHON:  # the user's own freeze must stay
        yield
        return
    gc.freeze()
    try:
        with collecting_at_the_end():  # or the next batch would freeze this one's garbage
            yield
    finally:
        gc.unfreeze()


class Processes(Pool):
    """A pool of worker processes, which are started as they are needed.

    Each worker has its own pipe, so that the death of one does not harm the others.
    """

    def __init__(self, runner: Runner, size: int) -> None:
        super().__init__(runner)
        self.size, self.forks = size, can_fork()
        if self.forks:
            self._context: Any = multiprocessing.get_context("fork")
            self._sent: Runner | bytes = runner
        else:
            from joblib.externals.loky.backend import get_context

            # Unlike "spawn", loky does not run the user's script again in each worker.
            self._context = get_context("loky")
            self._sent = pack_runner(runner)
        self._lifeline = self._context.Pipe(duplex=False)
        self._workers: dict[Any, Any] = {}
        self._busy: dict[Any, list[TaskGroup]] = {}

    def submit(self, batch: list[TaskGroup]) -> None:
        pipe = next((pipe for pipe in self._workers if pipe not in self._busy), None)
        pipe = pipe or self._start()
        self._busy[pipe] = batch
        with contextlib.suppress(ConnectionError):  # it has died, as `collect` will find
            pipe.send((batch, self.time_limit))

    def collect(self, timeout: float) -> list[Reply]:
        replies = []
        for pipe in _ready(list(self._busy), timeout):
            try:
                answer = pipe.recv()
            except (EOFError, OSError):
                answer = None
                self._stop(pipe)
            if isinstance(answer, str):
                raise InputError(f"a worker cannot load the experiment: {answer}; use jobs=1")
            replies.append((self._busy.pop(pipe), answer))
        return replies

    def close(self) -> None:
        for end in self._lifeline:
            end.close()
        for pipe in list(self._workers):
            self._stop(pipe)

    def _start(self) -> Any:
        ours, theirs = self._context.Pipe()
        worker = self._context.Process(target=serve, args=(self._sent, theirs, *self._lifeline))
        worker.daemon = True  # or Python would wait for it, if it exits during a thread's sweep
        # Python counts the idle threads of BLAS and Arrow, which are made to survive a fork.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            worker.start()
        theirs.close()
        self._workers[ours] = worker
        return ours

    def _stop(self, pipe: Any) -> None:
        worker = self._workers.pop(pipe)
        # loky's processes have no kill(). Windows refuses to kill one that is already ending.
        with contextlib.suppress(OSError):
            if worker.is_alive():
                os.kill(worker.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        worker.join()
        pipe.close()


def _ready(pipes: list[Any], timeout: float) -> list[Any]:
    """The pipes that have something to read, after waiting up to `timeout` seconds for one."""
    if len(pipes) <= _MOST_WAITED_FOR:
        return wait(pipes, timeout)
    groups = [pipes[k : k + _MOST_WAITED_FOR] for k in range(0, len(pipes), _MOST_WAITED_FOR)]
    deadline = time.monotonic() + timeout
    while not (ready := [pipe for group in groups for pipe in wait(group, 0)]):
        if time.monotonic() > deadline:
            break
        time.sleep(0.001)
    return ready


def can_fork() -> bool:
    """Say whether workers can be forked, which is safe only on Linux with a single thread.

    A forked worker starts at once, with all libraries loaded. Any other takes seconds.
    """
    monitors = sum(isinstance(thread, TMonitor) for thread in threading.enumerate())
    return sys.platform == "linux" and len(sys._current_frames()) - monitors == 1


def cores() -> int:
    """Count the cores that this process may use, which a scheduler such as SLURM may limit."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
