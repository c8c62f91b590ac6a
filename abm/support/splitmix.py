"""SplitMix64 (Steele, Lea and Flood 2014): the k-th random word of a stream, by arithmetic alone.

Compiled loops use it where they cannot tell ahead how many numbers they will need. Handing them a
NumPy Generator instead would cost as much as a whole round of a small model.
"""

import numpy as np

from abm.support.intrinsics import NO_REFERENCE_COUNTS
from abm.support.numba_cache import njit


@njit(cache=True, forceinline=True)
def word_at(key: np.uint64, position: np.uint64) -> np.uint64:
    z = key + position * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@njit(cache=True, nogil=True)
def fill_words(key: np.uint64, first: int, words: np.ndarray) -> None:
    for k in range(len(words)):
        words[k] = word_at(key, np.uint64(first + k))


@njit(cache=True, forceinline=True, **NO_REFERENCE_COUNTS)
def chance(stream: np.ndarray, is_used: bool) -> float:
    """The next number of a stream, in [0, 1). It is used up only if `is_used`.

    The stream's array begins with its key and with how many of its numbers have been used.
    """
    position = stream[1]
    stream[1] = position + np.uint64(is_used)
    return np.float64(np.int64(word_at(stream[0], position) >> np.uint64(11))) * 2.0**-53
