"""Number the nodes of a long edge list without holding its text."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from abm.reading import whole_numbers

_LEAST_BATCH = 1_000_000


class Numbering:
    """Takes the edges' ends a block at a time, and gives sorted labels and positions in them.

    Names are kept as integers, which are quicker to look up, until one is not an integer.
    """

    def __init__(self) -> None:
        self._known = pa.array([], pa.int64())
        self._waiting: list[pa.Array] = []
        self._codes: list[np.ndarray] = []  # sources and targets in turn

    def add(self, source: pd.Series, target: pd.Series) -> None:
        for cells in (pa.array(source), pa.array(target)):
            if self._known.type != pa.int64():
                self._waiting.append(cells)
            elif (numbers := whole_numbers(cells)) is not None:
                self._waiting.append(pa.array(numbers))
            else:
                self._known = self._known.cast(pa.string())
                self._waiting = [*(part.cast(pa.string()) for part in self._waiting), cells]
        # Each batch hashes the known names again, so it must outgrow them for time to stay linear.
        if sum(map(len, self._waiting)) > max(_LEAST_BATCH, 3 * len(self._known)):
            self._encode()

    def finish(self) -> tuple[pd.Index, np.ndarray, np.ndarray]:
        self._encode()
        order = pc.sort_indices(self._known).to_numpy()
        position = np.empty(len(order), np.int32)
        position[order] = np.arange(len(order), dtype=np.int32)
        for codes in self._codes:
            codes[:] = position[codes]
        source, target = np.concatenate(self._codes[::2]), np.concatenate(self._codes[1::2])
        labels = pd.Index(self._known.take(order).to_pandas())
        pa.default_memory_pool().release_unused()
        return labels, source, target

    def _encode(self) -> None:
        if not self._waiting:
            return
        encoded = pa.chunked_array([self._known, *self._waiting]).dictionary_encode().chunks
        self._codes += [np.array(part.indices) for part in encoded[-len(self._waiting) :]]
        self._known, self._waiting = encoded[-1].dictionary, []
