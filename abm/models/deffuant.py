"""Bounded confidence (Deffuant, Neau, Amblard and Weisbuch 2000).

Two agents whose opinions differ by less than epsilon each move a fraction mu of the way towards the
other. About 1 / (2 epsilon) large clusters form.
"""

from typing import Annotated, Self

from abm.engine.meetings.options import Follow, Unfollow
from abm.engine.population.declarations import FromModel
from abm.engine.registry import register_model
from abm.models.committed import CommittableAgent, CommittableModel
from abm.models.opinion import ROUNDING, OpinionAgent, OpinionModel
from abm.parameters import Param


class DeffuantAgent(CommittableAgent, OpinionAgent):
    """She compromises with those whose opinions are close enough to her own.

    Examples
    --------
    >>> ann, bob, cat = abm.DeffuantModel(n=3, opinion=[0.4, 0.5, 0.9], epsilon=0.2).agents
    >>> ann.interact(bob)
    >>> ann.interact(cat)
    >>> ann.opinion, bob.opinion, cat.opinion
    (0.45, 0.45, 0.9)
    """

    epsilon = FromModel()
    mu = FromModel()

    def interact(self, other: Self) -> None:
        gap = other.opinion - self.opinion
        self.compromise(gap)
        if not self.model.directed:  # along an arc, only she who picks learns
            other.compromise(-gap)
        self.unfollows(other, not self.bridges(gap))

    def bridges(self, gap: float) -> bool:
        """Whether a gap is less than her epsilon. One of exactly epsilon is not."""
        return abs(gap) < self.epsilon * (1 - ROUNDING)

    def compromise(self, gap: float) -> None:
        """Move towards an opinion that lies this far from her own."""
        if self.bridges(gap) and not self.committed:
            self.opinion += self.mu * gap


@register_model
class DeffuantModel(OpinionModel, CommittableModel):
    """Agents compromise with those whose opinions are close enough to their own.

    Examples
    --------
    >>> int(DeffuantModel(epsilon=0.2, rng=1).run(100)["clusters"].iloc[-1])
    2
    """

    agent_class = DeffuantAgent

    epsilon: Annotated[
        float, Param("Largest gap that agents bridge.", 0, slider=(0.01, 0.5), live=True)
    ] = 0.2
    mu: Annotated[float, Param("Fraction of the gap that each moves.", 0, 0.5, live=True)] = 0.5
    unfollow: Unfollow = 0.0
    follow: Follow = "random"
