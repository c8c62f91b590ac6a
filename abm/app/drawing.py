"""Where the agents are drawn, and which ties. When ties move, the places follow them."""

from typing import Any

import numpy as np

from abm.app.springs import Springs
from abm.engine.model import PairModel
from abm.networks import BlockNetwork
from abm.networks.layout import given_positions, group_codes, layout
from abm.plots.dots_and_ties import drawn_ties, is_one_crowd, left_to_right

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
        is_blocks = isinstance(network, BlockNetwork)
        may_have_ties = not is_blocks and (network.edges > 0 or model.ties_move)
        self._has_ties = may_have_ties and network.edges <= MAX_SAMPLED_TIES
        self._drawn, self._frames_left, self._is_sent = network, 0, False
        self._springs: Springs | None = None
        self.sorted_by: str | None = None
        if self._has_ties and model.ties_move and given_positions(network) is None:
            # By the ties alone, so that groups lie apart only once their ties do.
            self._springs = Springs(layout(network), network)
            self._places = self._springs.relax(_STEPS_AT_THE_START)
            return
        self._places = layout(network, group_codes(network, model.groups))
        if order and is_one_crowd(model) and np.ptp(order[1]) > 0:
            self.sorted_by, self._places = order[0], left_to_right(self._places, order[1])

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
            news["ties"] = drawn_ties(present) if self._has_ties else np.empty(0, np.uint32)
            news["tieCount"] = present.edges  # agents may make and cut ties
        return news
