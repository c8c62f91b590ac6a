"""A force layout that moves a little in each frame, so that the eye can follow it.

Each node is pulled towards the mean of its neighbours and towards the centre, and all nodes repel
each other. The repulsion is worked out on a grid by Fourier transform (the particle-mesh method).
That takes time in proportion to the nodes and, unlike sampling, does not make them shake. Groups
play no part, so two groups drift apart only if their ties do.
"""

from functools import cache

import numpy as np
from scipy import fft, sparse

from abm.networks import Network

_CELLS = 64
"""The number of grid points along each axis. The grid covers -1 to 1."""
_REPULSION = 0.06
_GRAVITY = np.array([0.09, 0.2])
"""Weaker across than up, so that a network splits into a left and a right."""
_GRAVITY_WITHOUT_TIES = 0.12
"""Added for a node with no ties, which nothing else would keep near the others."""
_RATE = 0.25
_START_RADIUS = 0.4


class Springs:
    """Places that relax towards the shape of a network, starting from some given ones."""

    def __init__(self, places: np.ndarray, network: Network) -> None:
        self._places = _START_RADIUS * np.array(places, float)
        self.follow(network)

    def follow(self, network: Network) -> None:
        """Take up these ties in place of the old ones. Their weights play no part."""
        matrix = network.matrix + network.matrix.T if network.directed else network.matrix
        degrees = np.diff(matrix.indptr)
        shares = np.repeat(1 / np.maximum(degrees, 1), degrees)
        self._means = sparse.csr_array((shares, matrix.indices, matrix.indptr), matrix.shape)
        self._is_alone = (degrees == 0)[:, np.newaxis]

    def relax(self, steps: int) -> np.ndarray:
        """Move the nodes some steps on, and return a row of x and y for each."""
        places = self._places
        for _ in range(steps):
            # A node with no ties has a mean of 0, and so is pulled to the centre, more weakly.
            strength = np.where(self._is_alone, _GRAVITY_WITHOUT_TIES, 1)
            pull = self._means @ places - strength * places
            force = pull - _GRAVITY * places + _REPULSION * _repulsion(places)
            places = np.clip(places + _RATE * force, -1, 1)
        self._places = places
        return places / _START_RADIUS


def _repulsion(places: np.ndarray) -> np.ndarray:
    """For each node, the mean over all nodes of a push that falls as 1 / distance."""
    # Each node is shared among the four grid points around it, and reads the field from them.
    on_grid = (places + 1) * ((_CELLS - 1.001) / 2)
    corner = on_grid.astype(np.intp)
    x, y = (on_grid - corner).T
    points = corner[:, 0] * _CELLS + corner[:, 1] + np.array([[0], [1], [_CELLS], [_CELLS + 1]])
    shares = np.array([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])
    mass = np.bincount(points.ravel(), shares.ravel(), _CELLS**2).reshape(_CELLS, _CELLS)
    kernel = _push_kernel()
    field = fft.ifft2(fft.fft2(mass.astype(np.float32), kernel.shape) * kernel)[:_CELLS, :_CELLS]
    push = (field.ravel()[points] * shares).sum(axis=0) / len(places)
    return np.column_stack([push.real, push.imag])


@cache
def _push_kernel() -> np.ndarray:
    """The transform of one node's push, as x + iy, on a grid twice as wide so as not to wrap."""
    cell = 2 / _CELLS
    offsets = cell * fft.fftfreq(2 * _CELLS, 1 / (2 * _CELLS))
    away = offsets[:, np.newaxis] + 1j * offsets
    return fft.fft2(away / (abs(away) ** 2 + 0.1 * cell**2)).astype(np.complex64)
