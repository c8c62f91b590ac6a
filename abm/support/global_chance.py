"""Makes code that draws from `random` or `np.random` replay from a seed."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

_DISPOSABLE = ContextVar("disposable", default=False)


class GlobalChance:
    """Inside a `with` block, `random` and `np.random` follow this seed.

    On the way out they are put back as they were. The next block goes on where the last one ended.
    """

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._own: tuple[Any, Any] | None = None

    def __enter__(self) -> None:
        self._outer = None if _DISPOSABLE.get() else _states()
        _DISPOSABLE.set(False)  # a block inside this one must put this one's streams back
        if self._own is None:
            random.seed(self._seed)
            np.random.seed(self._seed)  # noqa: NPY002
        else:
            _restore(self._own)

    def __exit__(self, *error: object) -> None:
        if (outer := vars(self).pop("_outer")) is None:
            _DISPOSABLE.set(True)
        else:
            self._own = _states()
            _restore(outer)


@contextmanager
def disposable_chance() -> Iterator[None]:
    """Let the `GlobalChance` blocks inside this one skip saving and restoring the generators.

    Doing so takes a quarter of the time of building a small model. It is safe only if the caller
    has saved the generators itself, and each of those blocks is entered only once.
    """
    token = _DISPOSABLE.set(True)
    try:
        yield
    finally:
        _DISPOSABLE.reset(token)


def _states() -> tuple[Any, Any]:
    numpys: Any = np.random.get_state(legacy=False)  # noqa: NPY002
    if "key" in numpys["state"]:  # as a list, it is put back twenty times as fast
        numpys["state"]["key"] = numpys["state"]["key"].tolist()
    return random.getstate(), numpys


def _restore(states: tuple[Any, Any]) -> None:
    random.setstate(states[0])
    np.random.set_state(states[1])  # noqa: NPY002
