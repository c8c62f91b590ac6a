"""Learning whether to speak (Gaisbauer, Olbrich and Banisch 2020): the equations and the agent.

An agent speaks with probability 1 / (1 + exp(−βQ)) (eq. 21). If she does, her partner answers with
her own probability, and the speaker alone learns: Q moves by α towards her reward (eq. 19), which
is +1 for agreement, −1 for disagreement and 0 for no answer, less the cost of speaking (eq. 20).
"""

from typing import Self

from abm.engine.meetings.noise import Noise
from abm.engine.population.declarations import FromModel, State
from abm.models.committed import CommittableAgent
from abm.support.exponential import expit, happens
from abm.support.numba_cache import njit

MAX_Q = 1000.0


@njit(cache=True, forceinline=True, error_model="numpy")
def p_express(q: float, beta: float) -> float:
    """The probability of speaking (eq. 21)."""
    return expit(beta * q)


def reward(agreement: float, answered: bool, cost: float) -> float:
    """What a speaker gets, where agreement runs from −1 to 1 (eq. 20)."""
    return (agreement if answered else 0.0) - cost


def learn(q: float, reward: float, alpha: float) -> float:
    """A speaker's new value of speaking (eq. 19)."""
    return q + alpha * (reward - q)


class Speaker(CommittableAgent):
    """An agent who values speaking at Q, and pays a cost for it."""

    q = State(-MAX_Q - 1, MAX_Q + 1)
    cost = State(-MAX_Q, MAX_Q)
    alpha = FromModel()
    beta = FromModel()
    meeting_noise = Noise("speak", "answer", law="logistic")

    @property
    def p_express(self) -> float:
        """The probability that she speaks. A committed agent always does."""
        return 1.0 if self.committed else p_express(self.q, self.beta)

    def speaks(self, noise: float) -> bool:
        """Decide whether to speak, given a standard logistic random number."""
        return happens(self.p_express, noise)

    def agreement(self, other: Self) -> float:
        """How far the two agree, from −1 to 1."""
        return 1.0 if self.group == other.group else -1.0

    def reward(self, other: Self, answered: bool) -> float:
        """What she gets for having spoken."""
        return reward(self.agreement(other), answered, self.cost)

    def learn(self, reward: float) -> None:
        """Move Q towards the reward."""
        self.q = learn(self.q, reward, self.alpha)

    def act_alone(self) -> None:
        """With nobody to pick she may still speak, and then gets no answer."""
        if self.speaks(self.draw_noise().speak):
            self.learn(self.reward(self, False))


class QLearner(Speaker):
    """She holds her group's opinion for good, and learns whether voicing it is worth the cost.

    Override `p_express`, `speaks`, `reward`, `learn` or the whole of `interact`.

    Examples
    --------
    >>> ann = abm.SilenceModel(alpha=0.1).agents[0]
    >>> ann.q = 0
    >>> ann.p_express
    0.5
    >>> ann.learn(reward=-1)
    >>> ann.q
    -0.1
    """

    def interact(self, other: Self) -> None:
        """Speak to `other`, or not, and learn from her answer."""
        noise = self.draw_noise()
        if self.speaks(noise.speak):
            answered = other.speaks(noise.answer)
            self.learn(self.reward(other, answered))
            self.unfollows(other, answered and other.group != self.group)
