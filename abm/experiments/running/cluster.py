"""Runs on a Dask cluster, whose workers need share no disk with this process."""

import functools
import importlib.util
import pickle
import queue
import random
import secrets
import sys
import threading
import warnings
from typing import Any

from abm.errors import InputError
from abm.experiments.extras import import_extra
from abm.experiments.inputs.files import FilesRead, changed_files
from abm.experiments.running.pools import Pool, Reply
from abm.experiments.running.runner import Runner
from abm.experiments.running.shipping import pack_runner
from abm.experiments.running.tasks import Answer, TaskGroup

_CONNECT_SECONDS = 10
_ONE_AT_A_TIME = threading.Lock()
"""The threads of a worker share `random` and `np.random`, so only one of them may run models."""


class Cluster(Pool):
    """Takes a scheduler's address, a `distributed.Client`, or a cluster such as dask-jobqueue's."""

    batch_seconds = 0.5

    def __init__(self, runner: Runner, cluster: Any) -> None:
        super().__init__(runner)
        self._dask = dask = import_extra("distributed", "dask")
        # Pickle ignores the ending. It keeps a worker from reusing an earlier sweep's runner, whose
        # code may hold data that it read then.
        packed = pack_runner(runner) + secrets.token_bytes()
        self._owns_client = not isinstance(cluster, dask.Client)
        try:
            self._client = (
                dask.Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
                if self._owns_client
                else cluster
            )
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {cluster}: {error}") from None
        # A task, not scattered data, so that workers which join late or restart get it too.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about its size
            self._packed = self._client.submit(bytes, packed, pure=False)
        self._busy: dict[Any, list[TaskGroup]] = {}
        self._ready: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._resize()
        if not self._client.nthreads():
            print("The cluster has no workers yet; waiting for them.", file=sys.stderr)

    def submit(self, batch: list[TaskGroup]) -> None:
        parcel = _Parcel(batch, self.time_limit)
        future = self._client.submit(_run, self._packed, parcel, pure=False)
        self._busy[future] = batch
        future.add_done_callback(self._ready.put)

    def collect(self, timeout: float) -> list[Reply]:
        try:
            future = self._ready.get(timeout=timeout)
            answer = future.result()
        except queue.Empty:
            self._resize()
            return []
        except self._dask.KilledWorker:
            answer = None
        except Exception as error:
            raise ConnectionError(
                f"the cluster failed with {type(error).__name__}: {error}"
            ) from error
        return [(self._busy.pop(future), answer)]

    def changed_files(self, files: FilesRead) -> list[str]:
        self._client.wait_for_workers(1)
        on_each = self._client.run(changed_files, files)
        return sorted({path for paths in on_each.values() for path in paths})

    def close(self) -> None:
        if self._owns_client:
            self._client.close()
        elif self._client.status == "running":
            self._client.cancel([self._packed, *self._busy])

    def _resize(self) -> None:
        """Count the workers, which may come and go. Each gets two batches, so that none waits."""
        if self._client.status != "running":
            raise ConnectionError("the connection to the Dask scheduler is lost")
        self.size = 2 * max(1, sum(self._client.nthreads().values()))


class _Parcel:
    """Dask would search a bare list of tasks for its own keys and futures."""

    def __init__(self, batch: list[TaskGroup], time_limit: float) -> None:
        self.batch, self.time_limit = batch, time_limit


def _run(packed: bytes, parcel: _Parcel) -> Answer:
    with _ONE_AT_A_TIME:
        return _unpack(packed).run(parcel.batch, parcel.time_limit)


@functools.lru_cache(maxsize=1)
def _unpack(packed: bytes) -> Runner:
    give_dask_its_own_random()
    return pickle.loads(packed)


def give_dask_its_own_random() -> None:
    """Keep Dask from taking numbers out of the stream of a model that draws from `random`.

    While one thread of a worker runs a model, another samples the last results to guess their size.
    """
    spec = importlib.util.find_spec("random")
    assert spec and spec.loader
    spec.loader.exec_module(private := importlib.util.module_from_spec(spec))
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in ("dask", "distributed", "tornado"):
            for attribute, value in list(vars(module).items()):
                if value is random:
                    setattr(module, attribute, private)
                elif attribute in random.__all__ and value is getattr(random, attribute):
                    setattr(module, attribute, getattr(private, attribute))
