"""The order in which timed contacts are replayed.

A file's order of the contacts at one moment means nothing, so it is drawn from the seed, afresh for
each pass through the contacts.
"""

import numpy as np

from abm.networks.network import below
from abm.support.numba_cache import njit
from abm.support.splitmix import word_at


class ContactOrder:
    """The endless list of contacts' rows. Any stretch of it depends only on the key."""

    def __init__(self, time: np.ndarray, key: np.uint64) -> None:
        self._time, self._key = time, key
        self._order = np.empty(len(time), np.int32)
        self._held_pass = np.array([-1])
        """The number of the pass whose order is in `_order`."""

    def fill(self, first_turn: int, rows: np.ndarray) -> None:
        """Fill `rows` with the contacts of the turns from `first_turn` on."""
        _fill(self._time, self._key, self._order, self._held_pass, first_turn, rows)


@njit(cache=True, nogil=True)
def _fill(
    time: np.ndarray,
    key: np.uint64,
    order: np.ndarray,
    held_pass: np.ndarray,
    first_turn: int,
    rows: np.ndarray,
) -> None:
    this_pass, place = divmod(first_turn, len(time))
    for k in range(len(rows)):
        if this_pass != held_pass[0]:
            _shuffle_each_moment(time, key, this_pass * len(time), order)
            held_pass[0] = this_pass
        rows[k], place = order[place], place + 1
        if place == len(time):
            this_pass, place = this_pass + 1, 0


@njit(cache=True, nogil=True)
def _shuffle_each_moment(
    time: np.ndarray, key: np.uint64, first_turn: int, order: np.ndarray
) -> None:
    """Fisher and Yates's shuffle: each row takes a random place among its moment's so far."""
    start = 0
    for row in range(len(time)):
        start = start if time[row] == time[start] else row
        word = word_at(key, np.uint64(first_turn + row))
        place = start + np.int64(below(np.uint32(row - start + 1), np.uint32(word)))
        order[row] = order[place]
        order[place] = row
