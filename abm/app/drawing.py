"""Where the agents are drawn, and which ties. When ties move, the places follow them."""

from typing import Any

import numpy as np

from abm.app.springs import Springs
from abm.engine.model import PairModel
from abm.networks import BlockNetwork, Network, assign_groups, likely_groups
from abm.networks.groups import named_group
from abm.networks.layout import layout
from abm.networks.network import list_ties

MAX_DRAWN_TIES = 20_000
MAX_SAMPLED_TIES = 100_000
"""With more ties than this, none are drawn and the agents keep their places."""
_SETTLING_FRAMES = 60
"""The layout goes on relaxing for this many frames after the last tie has moved."""
_STEPS_AT_THE_START = 150


class NetworkDrawing:
    """The picture of a model's network.

    `order` has the name and the agents' values of whatever colours them, if that is a number. Where
    everyone meets everyone a place means nothing, so they are sorted by it from left to right.
    """

    def __init__(self, model: PairModel, order: tuple[str, np.ndarray] | None) -> None:
        self._model, network = model, model.network
        self._is_blocks = isinstance(network, BlockNetwork)
        may_have_ties = not self._is_blocks and (network.edges > 0 or model.ties_move)
        self._has_ties = may_have_ties and network.edges <= MAX_SAMPLED_TIES
        self._drawn, self._frames_left, self._is_sent = network, 0, False
        self._springs: Springs | None = None
        self.sorted_by: str | None = None
        if self._has_ties and model.ties_move and not {"x", "y"} <= set(network.attributes):
            # By the ties alone, so that groups lie apart only once their ties do.
            self._springs = Springs(layout(network), network)
            self._places = self._springs.relax(_STEPS_AT_THE_START)
            return
        self._places = layout(network, _layout_groups(model))
        is_one_block = isinstance(network, BlockNetwork) and len(network.sizes) == 1
        if order and is_one_block and model.groups is None and np.ptp(order[1]):
            self.sorted_by, ranks = order[0], order[1].argsort().argsort()
            self._places = self._places[self._places[:, 0].argsort()[ranks]]

    @property
    def is_settling(self) -> bool:
        """Whether the agents will move in the next frame, even if the model does not."""
        return self._frames_left > 0

    def news(self, everything: bool) -> dict[str, Any]:
        """The `places` and the `ties`, each only if the browser lacks it. Call it once a frame."""
        everything, self._is_sent = everything or not self._is_sent, True
        present = self._model.present_network if self._has_ties else self._drawn
        if has_moved := present is not self._drawn:
            self._drawn, self._frames_left = present, _SETTLING_FRAMES
            self._springs = self._springs or Springs(self._places, present)
            self._springs.follow(present)
        news: dict[str, Any] = {}
        has_relaxed = False
        if self._springs and self.is_settling:
            has_relaxed = True
            self._frames_left -= 1
            self._places = self._springs.relax(2 if present.n <= 10_000 else 1)
        if everything or has_relaxed:
            news["places"] = self._places.astype(np.float32)
        if everything or has_moved:
            news["ties"] = _drawn_ties(present) if self._has_ties else np.empty(0, np.uint32)
            news["tieCount"] = present.edges  # agents may make and cut ties
        return news


def _layout_groups(model: PairModel) -> np.ndarray | None:
    """A model without groups is still laid out by those of its network."""
    if model.groups is not None:
        return model.groups.codes
    network, name = model.network, named_group(model.network)
    if name in likely_groups(network) and not network.attributes[name].hasnans:
        return assign_groups(network, name).codes
    return None


def _drawn_ties(network: Network) -> np.ndarray:
    """Pairs of nodes, or a sample of them where there are too many."""
    source, target, _ = list_ties(network)
    pairs = np.column_stack([source, target]).astype(np.uint32)
    if len(pairs) <= MAX_DRAWN_TIES:
        return pairs
    # Chosen by a hash of their ends, so that the ties which have not moved stay in the sample.
    hashes = pairs.view(np.uint64).ravel() * np.uint64(0x9E3779B97F4A7C15)
    return pairs[hashes.argpartition(MAX_DRAWN_TIES)[:MAX_DRAWN_TIES]]
