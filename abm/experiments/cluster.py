"""Runs on a Dask cluster, whose workers need share no disk with this process."""

import functools
import pickle
import queue
import sys
import warnings
from typing import Any

from abm.errors import InputError
from abm.experiments.extras import import_extra
from abm.experiments.pools import Answer, Pool
from abm.experiments.runner import Batch, Runner, Task
from abm.experiments.users_code import pack

_CONNECT_SECONDS = 10


class Cluster(Pool):
    """Takes a scheduler's address, a `distributed.Client`, or a cluster such as dask-jobqueue's."""

    batch_seconds = 0.5

    def __init__(self, runner: Runner, cluster: Any) -> None:
        self._dask = dask = import_extra("distributed", "dask")
        packed = pack(runner, runner.code)
        self._ours = not isinstance(cluster, dask.Client)
        try:
            self._client = (
                dask.Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
                if self._ours
                else cluster
            )
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {cluster}: {error}") from None
        # A task, not scattered data, so that workers which join late or restart get it too.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about its size
            self._packed = self._client.submit(bytes, packed, pure=False)
        self._busy: dict[Any, list[Task]] = {}
        self._ready: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._resize()
        if not self._client.nthreads():
            print("The cluster has no workers yet; waiting for them.", file=sys.stderr)

    def submit(self, tasks: list[Task]) -> None:
        future = self._client.submit(_run, self._packed, _Parcel(tasks), self.patience, pure=False)
        self._busy[future] = tasks
        future.add_done_callback(self._ready.put)

    def collect(self, timeout: float) -> list[Answer]:
        try:
            future = self._ready.get(timeout=timeout)
            batch = future.result()
        except queue.Empty:
            self._resize()
            return []
        except self._dask.KilledWorker:
            batch = None
        except Exception as error:
            raise ConnectionError(
                f"the cluster failed with {type(error).__name__}: {error}"
            ) from error
        return [(self._busy.pop(future), batch)]

    def close(self) -> None:
        if self._ours:
            self._client.close()
        elif self._client.status == "running":
            self._client.cancel([self._packed, *self._busy])

    def _resize(self) -> None:
        """Two lists a thread, so that none waits for the next. Workers may come and go."""
        if self._client.status != "running":
            raise ConnectionError("the connection to the Dask scheduler is lost")
        self.size = 2 * max(1, sum(self._client.nthreads().values()))


class _Parcel:
    """Dask would search a bare list of tasks for its own keys and futures."""

    def __init__(self, tasks: list[Task]) -> None:
        self.tasks = tasks


def _run(packed: bytes, parcel: _Parcel, patience: float) -> Batch:
    return _unpack(packed).run_all(parcel.tasks, patience)


@functools.lru_cache(maxsize=1)
def _unpack(packed: bytes) -> Runner:
    return pickle.loads(packed)
