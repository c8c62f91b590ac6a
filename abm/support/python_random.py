"""Lets compiled code draw the numbers of Python's `random.Random`.

numba cannot use such an object, but it can use a NumPy generator. Both have the Mersenne Twister,
and make a float of it in the same way, so only the state has to be copied.
"""

import random

import numpy as np


def numpy_twin(
    source: random.Random, twin: np.random.Generator | None = None
) -> np.random.Generator:
    """Return a generator that gives the numbers that `source` would. An earlier twin is reused."""
    *key, position = source.getstate()[1]
    twin = twin or np.random.Generator(np.random.MT19937(0))
    twin.bit_generator.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": position}}
    return twin


def follow_twin(source: random.Random, twin: np.random.Generator) -> None:
    """Let the draws from a twin count as draws from its source."""
    state = twin.bit_generator.state["state"]
    source.setstate((source.VERSION, (*state["key"].tolist(), state["pos"]), source.gauss_next))  # type: ignore[attr-defined]
