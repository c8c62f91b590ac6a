"""Opinion polarisation by learning from social feedback (Banisch and Olbrich 2019).

An agent has a value Q for voicing each of two opinions. She voices the one that she values more or,
now and then, the other. A neighbour answers with the one that she herself prefers. Agreement is a
reward of +1 and disagreement of −1, and the speaker moves that opinion's Q towards it.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np

from abm.engine.agent import PairAgent
from abm.engine.display.glossary import Quantity
from abm.engine.display.panels import (
    AnyMeasurePanel,
    HistogramPanel,
    NetworkPanel,
    Rows,
    ScatterPanel,
)
from abm.engine.meetings.noise import Noise
from abm.engine.meetings.options import Follow, Unfollow
from abm.engine.model import PairModel
from abm.engine.population.declarations import FromModel, State
from abm.engine.registry import register_model
from abm.engine.running.measuring import from_state_alone
from abm.models.sides import CROSSING_TIES, crossing_ties_panels, sides_sentence
from abm.parameters import Param


class SocialFeedbackAgent(PairAgent):
    """She learns which of two opinions pays to voice.

    Examples
    --------
    >>> ann, bob = abm.SocialFeedbackModel(n=2, alpha=0.5, exploration=0).agents
    >>> ann.q_for, ann.q_against = bob.q_for, bob.q_against = 0.5, 0
    >>> ann.interact(bob)
    >>> ann.q_for
    0.75
    """

    q_for = State(-1, 1)
    q_against = State(-1, 1)
    alpha = FromModel()
    exploration = FromModel()
    meeting_noise = Noise("coin")

    @property
    def is_for(self) -> bool:
        return self.q_for > self.q_against

    def interact(self, other: Self) -> None:
        explores = self.draw_noise().coin < self.exploration
        says_for = self.is_for != explores
        reward = 1.0 if says_for == other.is_for else -1.0
        if says_for:
            self.q_for = (1 - self.alpha) * self.q_for + self.alpha * reward
        else:
            self.q_against = (1 - self.alpha) * self.q_against + self.alpha * reward
        self.unfollows(other, reward < 0)

    def distance(self, other: Self) -> float:
        return float(other.is_for != self.is_for)


@register_model
class SocialFeedbackModel(PairModel):
    """Agents learn which opinion earns approval, and close-knit groups grow firm in theirs.

    Examples
    --------
    >>> list(SocialFeedbackModel(network="random_geometric", rng=1).run(100))
    ['round', 'share', 'conviction']
    """

    agent_class = SocialFeedbackAgent
    glossary = [
        Quantity("share", "Share who are for", kind="share"),
        Quantity("conviction", "Conviction (mean gap in Q)"),
        Quantity("leaning", "Leaning (Q for minus Q against)"),
        CROSSING_TIES,
    ]

    alpha: Annotated[float, Param("Learning rate.", 0, 1, slider=(0.001, 0.2), live=True)] = 0.05
    exploration: Annotated[
        float, Param("Chance of voicing the opinion that she values less.", 0, 0.5, live=True)
    ] = 0.1
    unfollow: Unfollow = 0.0
    follow: Follow = "random"

    def setup(self) -> None:
        for name in ("q_for", "q_against"):
            self._start_state(name, self.rng.uniform(-0.5, 0.5, self.network.n))

    @from_state_alone
    def measure(self, states: np.ndarray) -> dict[str, np.ndarray]:
        gaps = states["q_for"] - states["q_against"]
        return {"share": (gaps > 0).mean(axis=1), "conviction": abs(gaps).mean(axis=1)}

    @property
    def leaning(self) -> np.ndarray:
        """How much more each agent values speaking for than against."""
        return self.state["q_for"] - self.state["q_against"]

    @property
    def panels(self) -> Rows:
        values = ScatterPanel("q_for", "q_against", colour="leaning", title="The two values")
        return [
            [NetworkPanel("leaning"), AnyMeasurePanel()],
            [HistogramPanel("leaning"), values, *crossing_ties_panels(self)],
        ]

    def live_sentence(self, now: Mapping[str, Any]) -> str:
        return sides_sentence(now, "are for", "are against")
