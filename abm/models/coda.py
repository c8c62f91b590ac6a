"""Continuous opinions and discrete actions, or CODA (Martins 2008).

An agent has a probability that option 1 is the better one, but sees only what a neighbour chooses.
She takes the neighbour to choose rightly with probability a. By Bayes' rule, each choice that she
sees moves her log-odds by log(a / (1 − a)), so agents among the like-minded grow ever more extreme.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np

from abm.engine.agent import PairAgent
from abm.engine.display.glossary import Quantity
from abm.engine.display.panels import AnyMeasurePanel, HistogramPanel, NetworkPanel, Rows
from abm.engine.meetings.options import Follow, Unfollow
from abm.engine.model import PairModel
from abm.engine.population.declarations import FromModel, State
from abm.engine.registry import register_model
from abm.engine.running.measuring import from_state_alone
from abm.models.sides import CROSSING_TIES, crossing_ties_panels, sides_sentence
from abm.parameters import Param


class CodaAgent(PairAgent):
    """Her belief is kept as log-odds, since a probability would soon round to 0 or 1.

    Examples
    --------
    Seeing option 1 chosen multiplies her odds of 3 to 1 by 0.8 / 0.2.

    >>> ann, bob = abm.CodaModel(n=2, belief=0.75, accuracy=0.8).agents
    >>> ann.interact(bob)
    >>> round(math.exp(ann.log_odds))
    12
    """

    log_odds = State()
    accuracy = FromModel()

    @property
    def choice(self) -> bool:
        return self.log_odds > 0

    def interact(self, other: Self) -> None:
        self.unfollows(other, other.choice != self.choice)
        evidence = math.log(self.accuracy / (1 - self.accuracy))
        self.log_odds += evidence if other.choice else -evidence

    def distance(self, other: Self) -> float:
        return float(other.choice != self.choice)


@register_model
class CodaModel(PairModel):
    """Agents see only each other's choices, and update their beliefs by Bayes' rule.

    Examples
    --------
    >>> model = CodaModel(network="lattice", rng=1)
    >>> bool(model.run(50)["extremeness"].iloc[-1] > 10)
    True
    """

    agent_class = CodaAgent
    glossary = [
        Quantity("share", "Share who choose option 1", kind="share"),
        Quantity("extremeness", "Extremeness (mean absolute log-odds)"),
        Quantity("log_odds", "Log-odds of option 1"),
        CROSSING_TIES,
    ]

    accuracy: Annotated[
        float,
        Param("Chance that she gives a neighbour of choosing rightly.", 0.5, 0.999, live=True),
    ] = 0.7
    belief: Annotated[
        float | None,
        Param("Probability of option 1 at the start; by default uniform.", 1e-6, 0.999999),
    ] = None
    unfollow: Unfollow = 0.0
    follow: Follow = "random"

    def setup(self) -> None:
        belief = (
            self.rng.random(self.network.n) if self.belief is None else self.per_agent("belief")
        )
        self._start_state("log_odds", np.log(belief / (1 - belief)))

    @from_state_alone
    def measure(self, states: np.ndarray) -> dict[str, np.ndarray]:
        log_odds = states["log_odds"]
        return {"share": (log_odds > 0).mean(axis=1), "extremeness": abs(log_odds).mean(axis=1)}

    @property
    def option(self) -> np.ndarray:
        """The option that each agent chooses, 0 or 1."""
        return (self.state["log_odds"] > 0).astype(int)

    @property
    def panels(self) -> Rows:
        return [
            [NetworkPanel("option"), AnyMeasurePanel()],
            [HistogramPanel("log_odds"), *crossing_ties_panels(self)],
        ]

    def live_sentence(self, now: Mapping[str, Any]) -> str:
        return sides_sentence(now, "choose option 1", "choose option 0")
