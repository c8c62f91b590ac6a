"""How many ties each node has, for tables and pictures."""

import numpy as np

from abm.networks.blocks import BlockNetwork
from abm.networks.network import Network


def count_ties(network: Network) -> np.ndarray:
    """Count each node's ties, whatever their weights. As in networkx, arcs in and out count."""
    if isinstance(network, BlockNetwork):  # whose matrix may not fit in memory
        is_tied = (network.weights > 0).astype(np.int64)
        ends = is_tied + is_tied.T if network.directed else is_tied
        return (ends @ network.sizes - ends.diagonal())[network.blocks]
    matrix = network.matrix
    outward = np.diff(matrix.indptr).astype(np.int64)
    if not network.directed:
        return outward
    return outward + np.bincount(matrix.indices, minlength=network.n)
