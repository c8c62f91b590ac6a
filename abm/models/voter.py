"""The voter model (Clifford and Sudbury 1973; Holley and Liggett 1975).

An agent copies a neighbour's vote. Without whims everyone ends up agreeing, and each side wins as
often as its share of the ties at the start. With `unfollow` it is the adaptive voter model, in
which the network may fall apart first.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np

from abm.engine.agent import PairAgent
from abm.engine.display.glossary import Quantity
from abm.engine.display.panels import NetworkPanel, Rows, SeriesPanel
from abm.engine.meetings.noise import Noise
from abm.engine.meetings.options import Follow, Unfollow
from abm.engine.model import PairModel
from abm.engine.population.declarations import FromModel, State
from abm.engine.registry import register_model
from abm.engine.running.measuring import from_state_alone
from abm.models.sides import CROSSING_TIES, crossing_ties_panels, sides_sentence
from abm.parameters import Param


class VoterAgent(PairAgent):
    """She votes 0 or 1.

    Examples
    --------
    >>> ann, bob = abm.VoterModel(n=2, vote=[0, 1]).agents
    >>> ann.interact(bob)
    >>> ann.vote
    1.0
    """

    vote = State(0, 1)
    whim = FromModel()
    meeting_noise = Noise("coin")

    def interact(self, other: Self) -> None:
        has_whim = self.draw_noise().coin < self.whim
        keeps_tie = has_whim or not self.unfollows(other, other.vote != self.vote)
        self.vote = 1 - self.vote if has_whim else other.vote if keeps_tie else self.vote

    def act_alone(self) -> None:
        if self.draw_noise().coin < self.whim:
            self.vote = 1 - self.vote

    def distance(self, other: Self) -> float:
        return abs(other.vote - self.vote)


@register_model
class VoterModel(PairModel):
    """Agents copy a neighbour's vote, or change theirs on a whim.

    Examples
    --------
    >>> VoterModel(n=20, rng=1).run(1000)["share"].iloc[-1] in (0, 1)
    True
    """

    agent_class = VoterAgent
    glossary = [
        Quantity("share", "Share who vote 1", kind="share"),
        CROSSING_TIES,
    ]

    whim: Annotated[
        float, Param("Chance of changing her vote unprompted.", 0, 1, slider=(0, 0.1), live=True)
    ] = 0.0
    vote: Annotated[float, Param("Chance of starting with vote 1.", 0, 1)] = 0.5
    unfollow: Unfollow = 0.0
    follow: Follow = "random"

    def setup(self) -> None:
        self._start_state("vote", self.rng.random(self.network.n) < self.per_agent("vote"))

    @from_state_alone
    def measure(self, states: np.ndarray) -> dict[str, np.ndarray]:
        return {"share": states["vote"].mean(axis=1)}

    @property
    def panels(self) -> Rows:
        share = SeriesPanel("share", title="Votes over time")
        network = NetworkPanel("vote", width=1.5)
        ties = crossing_ties_panels(self)
        return [[network], [share, *ties]] if ties else [[network, share]]

    def live_sentence(self, now: Mapping[str, Any]) -> str:
        return sides_sentence(now, "vote 1", "vote 0")
