"""The agent who learns both what to believe and whether to say so.

The agent who picks speaks, or not, by the expression paper's rule. If she does, her partner learns
from her opinion by the mistrust paper's rule, and may answer. Only an answer teaches the speaker
anything about opinions, and rewards her by how far the two agreed before they met.
"""

from typing import Self

from abm.models.mistrust.rule import BayesianAgent
from abm.models.opinion import ROUNDING
from abm.models.silence.rule import Speaker
from abm.support.numba_cache import njit

MIDDLE = 0.5
"""Opinions above this are on one side, and those below it on the other."""


@njit(cache=True, forceinline=True)
def side_of(opinion: float) -> float:
    """1 above the middle and −1 below it. A survey's middle answer is on neither side, and is 0."""
    is_above, is_below = opinion > MIDDLE * (1 + ROUNDING), opinion < MIDDLE * (1 - ROUNDING)
    return 1.0 * is_above - 1.0 * is_below


class CoupledAgent(Speaker, BayesianAgent):
    """She has an opinion, an uncertainty and a value of speaking.

    Override any method of `QLearner` or of `BayesianAgent`.

    Examples
    --------
    >>> ann, bob, cat = abm.CoupledModel(n=3, opinion=[0.1, 0.4, 0.9], agreement="side").agents
    >>> ann.agreement(bob), ann.agreement(cat)
    (1.0, -1.0)
    """

    def interact(self, other: Self) -> None:
        noise = self.draw_noise()
        if not self.speaks(noise.speak):
            return
        answered = other.speaks(noise.answer)
        if self.model.ties_move and answered:
            self.unfollows(other, 1 - self.compatibility(other))
        if self.model._teaches_speaking:
            self.learn(self.reward(other, answered))
        if self.model._spreads_opinions:
            gap, uncertainty = other.opinion - self.opinion, self.uncertainty
            if answered:
                self.hear(gap, other.uncertainty)
            other.hear(-gap, uncertainty)

    def act_alone(self) -> None:
        if self.model._teaches_speaking:
            super().act_alone()

    def agreement(self, other: Self) -> float:
        if self.model.agreement == "side":
            return 1 - abs(side_of(self.opinion) - side_of(other.opinion))
        return 2 * self.compatibility(other) - 1
