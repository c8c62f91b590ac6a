"""The model of the expression paper. Its agent is in `rule`."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from abm.engine.display.glossary import Quantity
from abm.engine.display.panels import Rows
from abm.engine.meetings.options import Follow, Unfollow
from abm.engine.registry import register_model
from abm.engine.running.measuring import from_state_alone
from abm.errors import InputError
from abm.models.committed import CommittableModel
from abm.models.grouping import EQUAL, Group, GroupNames, Share, needed_groups
from abm.models.sides import CROSSING_TIES
from abm.models.silence.display import silence_description, silence_panels, silence_sentence
from abm.models.silence.measures import chances_of_speaking, group_measures
from abm.models.silence.rule import MAX_Q, QLearner
from abm.models.silence.voice import voices
from abm.networks import Groups
from abm.networks.cohesion import cohesion
from abm.parameters import Param


def _cost(text: str, **options: Any) -> Param:
    return Param(text, -MAX_Q, MAX_Q, slider=(-0.5, 1), live=True, **options)


def _start(text: str, **options: Any) -> Param:
    return Param(text, -MAX_Q, MAX_Q, slider=(-1, 1), **options)


class SpeakingModel(CommittableModel):
    """What the models in which agents learn whether to speak have in common."""

    rounds_per_second = 200
    """The page's speed at the start. Learning to speak takes hundreds of rounds."""
    glossary = [
        Quantity("q", "Value of speaking (Q)"),
        Quantity("p_express", "Chance of speaking"),
        Quantity("expressing", "Share who speak", kind="share"),
    ]

    cost: Annotated[float, _cost("Cost of speaking; below 0 it is an urge to speak.")] = 0.1
    alpha: Annotated[float, Param("Learning rate.", 0, 1, slider=(0.001, 0.2), live=True)] = 0.01
    beta: Annotated[
        float,
        Param("How sharply Q decides; at 0 agents toss a coin.", 0, 1e6, slider=(0, 30), live=True),
    ] = 10.0
    initial_q: Annotated[float, _start("Value of speaking at the start.", starts="q")] = 0.0

    def setup(self) -> None:
        super().setup()
        self._start_state("q", self.per_agent("initial_q"))

    @property
    def p_express(self) -> np.ndarray:
        """Each agent's probability of speaking (eq. 21)."""
        return chances_of_speaking(self, self.state[np.newaxis], trials=64)[0]

    def _arrange_columns(self, columns: dict[str, Any]) -> dict[str, Any]:
        """With `p_express`, and with `cost` only where it differs within a group."""
        columns = super()._arrange_columns(columns)
        cost, codes = columns.pop("cost"), self.groups.codes if self.groups else 0
        first: dict[str, Any] = {
            name: columns.pop(name) for name in ("group", "q") if name in columns
        }
        one_of_each = cost[np.unique(codes, return_index=True)[1]]
        costs = {"cost": cost} if (cost != one_of_each[codes]).any() else {}
        return {**first, "p_express": self.p_express, **columns, **costs}


@register_model
class SilenceModel(SpeakingModel):
    """Groups with fixed opinions learn whether to voice them: the spiral of silence.

    Examples
    --------
    >>> model = SilenceModel(initial_q1=0, initial_q2=-0.25, rounds_per_step=10, rng=1)
    >>> model.run(2000).iloc[-1]["regime"]
    'es'

    References
    ----------
    F. Gaisbauer, E. Olbrich and S. Banisch, Dynamics of opinion expression,
    Physical Review E 102, 042303 (2020).
    """

    agent_class = QLearner
    default_network = "two_block"
    glossary = [Quantity("voice_share", "Share of the public voice", kind="share"), CROSSING_TIES]
    groups: Groups

    cost1: Annotated[
        float | None, _cost("Group 1's cost, in place of cost.", for_group=("cost", 1))
    ] = None
    cost2: Annotated[
        float | None, _cost("Group 2's cost, in place of cost.", for_group=("cost", 2))
    ] = None
    initial_q1: Annotated[
        float | None, _start("Group 1's Q at the start.", for_group=("initial_q", 1))
    ] = None
    initial_q2: Annotated[
        float | None, _start("Group 2's Q at the start.", for_group=("initial_q", 2))
    ] = None
    unfollow: Unfollow = 0.0
    follow: Follow = "random"
    group: Group = None
    group_names: GroupNames = None
    share: Share = EQUAL

    def _find_groups(self) -> Groups:
        return needed_groups(self)

    @from_state_alone
    def measure(self, states: np.ndarray) -> dict[str, np.ndarray]:
        chances = chances_of_speaking(self, states)
        return group_measures(states, len(self.groups.labels), chances, voices(self, chances))

    def _check_measure(self, name: str, value: Any) -> None:
        count = len(self.groups.labels)
        if name == "regime" and (len(value) != count or set(value) - {"e", "s"}):
            raise InputError(f'a regime has "e" or "s" for each of {count} groups, not "{value}"')

    def describe(self) -> str:
        return silence_description(self)

    @property
    def panels(self) -> Rows:
        """What the page draws."""
        return silence_panels(self)

    def live_sentence(self, now: Mapping[str, Any]) -> str:
        """What the page says of the present state, given its measures."""
        return silence_sentence(self, now)

    @property
    def regime(self) -> str:
        """A letter for each group: "e" if it expresses its opinion, "s" if it is silent."""
        return self.measures()["regime"]

    @property
    def costs(self) -> np.ndarray:
        """Each group's cost, or its mean where the members' costs differ."""
        cost, codes = self.per_agent("cost"), self.groups.codes
        by_group = [cost[codes == g] for g in range(len(self.groups.labels))]
        return np.array([costs[0] + (costs - costs[0]).mean() for costs in by_group])

    @property
    def gamma(self) -> float:
        """Group 1's weight of ties within over its weight of ties out (eq. 6)."""
        return float(cohesion(self.present_network.mixing(self.groups.codes))[0])

    @property
    def delta(self) -> float:
        """The same for group 2 (eq. 7)."""
        return float(cohesion(self.present_network.mixing(self.groups.codes))[1])
