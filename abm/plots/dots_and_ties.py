"""What the page and the figures share in drawing a network. It does not import matplotlib."""

import numpy as np
import pandas as pd

from abm.engine.model import PairModel
from abm.networks import BlockNetwork, Network
from abm.networks.network import list_ties

MAX_DRAWN_TIES = 20_000


def drawn_ties(network: Network) -> np.ndarray:
    """The two ends of each tie, or of a sample of the ties where there are too many."""
    if isinstance(network, BlockNetwork):
        return np.empty((0, 2), np.uint32)
    source, target, _ = list_ties(network)
    if len(source) > MAX_DRAWN_TIES:
        # Picked by a hash of their ends, so that a tie that stays put stays drawn as others move.
        pairs = source.astype(np.int64) * network.n + target
        kept = np.sort(pd.util.hash_array(pairs).argpartition(MAX_DRAWN_TIES)[:MAX_DRAWN_TIES])
        source, target = source[kept], target[kept]
    return np.column_stack([source, target]).astype(np.uint32)


def is_one_crowd(model: PairModel) -> bool:
    """Whether everyone meets everyone, in no groups. A dot's place is then free to show a value."""
    network = model.present_network
    return isinstance(network, BlockNetwork) and len(network.sizes) == 1 and not model.groups


def left_to_right(places: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Hand the places out anew, so that the agent with the lowest value is on the left."""
    ranks = pd.Series(values).argsort(kind="stable").argsort()
    return places[places[:, 0].argsort()[ranks]]
