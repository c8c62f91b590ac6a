"""Social influence with an anchor (Friedkin and Johnsen 1990).

In each round, every agent takes the weighted mean of her neighbours' opinions, and mixes it with
the opinion that she started with: x ← S x₀ + (I − S) W x. Opinions settle at
(I − (I − S) W)⁻¹ S x₀. With no stubbornness it is DeGroot's (1974) model. The diagonal of W is the
weight that each gives to her own present opinion, and comes from the network's self-loops.
"""

from typing import Annotated, Any

import numpy as np

from abm.engine.population.declarations import FromModel, State
from abm.engine.registry import register_model
from abm.models.opinion import MAX_OPINION, OpinionAgent, OpinionModel
from abm.parameters import Param


class FriedkinJohnsenAgent(OpinionAgent):
    """She never quite lets go of her first opinion.

    Examples
    --------
    >>> model = abm.FriedkinJohnsenModel(n=2, opinion=[0, 1], stubbornness=0.75)
    >>> model.step()
    >>> [agent.opinion for agent in model.agents]
    [0.25, 0.75]
    """

    anchor = State(-MAX_OPINION, MAX_OPINION)
    own_weight = State(0)
    """The weight of her own opinion, beside those of her ties."""
    stubbornness = FromModel()

    def step(self) -> None:
        pull, weights = self.own_weight * (self.opinion - self.anchor), self.own_weight
        for other, weight in self.ties:
            pull, weights = pull + weight * (other.opinion - self.anchor), weights + weight
        if weights:
            self.opinion = self.anchor + (1 - self.stubbornness) * (pull / weights)


@register_model
class FriedkinJohnsenModel(OpinionModel):
    """All agents at once mix their neighbours' opinions with the one that they started with.

    Examples
    --------
    >>> model = FriedkinJohnsenModel(network="karate", stubbornness=0, rng=1)
    >>> int(model.run(200)["clusters"].iloc[-1])
    1
    """

    agent_class = FriedkinJohnsenAgent
    synchronous = True

    stubbornness: Annotated[
        float, Param("Weight of her first opinion; 0 is DeGroot's model.", 0, 1, live=True)
    ] = 0.1

    def setup(self) -> None:
        super().setup()
        self._start_state("anchor", self.state["opinion"])
        if self.network.own_weights is not None:
            self._start_state("own_weight", self.network.own_weights)
        self._opinions_at_setup = self.state["opinion"].copy()

    def _finish_start(self) -> None:
        """An anchor that nobody has set follows an opinion that later code has changed."""
        anchors, opinions = self.state["anchor"], self.state["opinion"]
        is_unset = anchors == self.__dict__.pop("_opinions_at_setup", 0.0)
        self._start_state("anchor", np.where(is_unset, opinions, anchors))

    def _arrange_columns(self, columns: dict[str, Any]) -> dict[str, Any]:
        """With `own_weight` only where somebody has one."""
        columns = super()._arrange_columns(columns)
        if not columns["own_weight"].any():
            del columns["own_weight"]
        return columns
