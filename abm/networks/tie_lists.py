"""A network's ties as plain arrays, for writing them to a file or drawing them."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from abm.networks.blocks import BlockNetwork
from abm.networks.network import Network


class TieList(NamedTuple):
    """Each tie once. Its two ends are positions among the network's nodes."""

    source: np.ndarray
    target: np.ndarray
    weight: np.ndarray


def list_ties(network: Network) -> TieList:
    """List every edge once, or every arc of a directed network.

    Parameters
    ----------
    network
        Any network whose matrix fits in memory.

    Examples
    --------
    >>> from abm.networks.generators import complete
    >>> list_ties(complete(3)).target.tolist()
    [1, 2, 2]
    """
    ties = sparse.coo_array(network.matrix if network.directed else sparse.triu(network.matrix))
    return TieList(ties.row, ties.col, ties.data)


def count_ties(network: Network) -> np.ndarray:
    """Count each node's ties, whatever their weights. Arcs in and out both count, as in networkx.

    Parameters
    ----------
    network
        Any network.

    Examples
    --------
    >>> from abm.networks.generators import complete
    >>> count_ties(complete(3)).tolist()
    [2, 2, 2]
    """
    if isinstance(network, BlockNetwork):  # whose matrix may not fit in memory
        is_tied = (network.weights > 0).astype(np.int64)
        ends = is_tied + is_tied.T if network.directed else is_tied
        return (ends @ network.sizes - ends.diagonal())[network.blocks]
    matrix = network.matrix
    outward = np.diff(matrix.indptr).astype(np.int64)
    if not network.directed:
        return outward
    return outward + np.bincount(matrix.indices, minlength=network.n)
