"""Bounded confidence with everyone at once (Hegselmann and Krause 2002).

In each round, every agent takes the mean of her own opinion and those of her neighbours that lie
within epsilon of it. The weights of her ties play no part.
"""

from typing import Annotated

from abm.engine.population.declarations import FromModel
from abm.engine.registry import register_model
from abm.models.opinion import ROUNDING, OpinionAgent, OpinionModel
from abm.parameters import Param


class HegselmannKrauseAgent(OpinionAgent):
    """She listens to all her neighbours whose opinions are close enough to her own.

    Examples
    --------
    >>> model = abm.HegselmannKrauseModel(n=3, opinion=[0.4, 0.5, 0.9], epsilon=0.2)
    >>> model.step()
    >>> [agent.opinion for agent in model.agents]
    [0.45, 0.45, 0.9]
    """

    epsilon = FromModel()

    def step(self) -> None:
        total, count = self.opinion, 1.0
        reach = self.epsilon * (1 + ROUNDING)  # a gap of exactly epsilon is within it
        for other in self.neighbours:
            is_close = self.distance(other) <= reach
            total += is_close * other.opinion
            count += is_close
        self.opinion = total / count


@register_model
class HegselmannKrauseModel(OpinionModel):
    """All agents at once take the mean of the opinions that are close enough to their own.

    Examples
    --------
    >>> int(HegselmannKrauseModel(n=200, epsilon=0.3, rng=1).run(20)["clusters"].iloc[-1])
    1
    """

    agent_class = HegselmannKrauseAgent
    synchronous = True

    epsilon: Annotated[
        float, Param("Largest gap that agents bridge.", 0, slider=(0.01, 0.5), live=True)
    ] = 0.2
