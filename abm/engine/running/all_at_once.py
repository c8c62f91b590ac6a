"""A round in which all agents update at once.

Each turn sets its agent's new values aside and gives her back her old ones, so that later agents
still see those. At the end of the round, everyone gets her new values.
"""

import numpy as np

from abm.engine.agent import PairAgent
from abm.engine.meetings.upcoming import Loop, Meetings
from abm.engine.population.objects import Population
from abm.engine.population.snapshots import is_unchanged, snapshot
from abm.engine.running.memory import Memory
from abm.errors import InputError

Attributes = dict[str, object]


class AllAtOnce:
    """Holds back the agents' changes until the round is over."""

    def __init__(self, population: Population) -> None:
        self._population, self._state = population, population.numbers.state
        self.next_state = self._state.copy()
        """Each agent's record as it will be after the round. Compiled turns write here too."""
        self._next_attributes: dict[int, Attributes] = {}

    def run_round(
        self, meetings: Meetings, round_: int, loop: Loop, is_compiled: bool, memory: Memory | None
    ) -> None:
        """Take the turns up to the end of a round, and then show what they have changed."""
        state = self._state.view(np.uint8)
        before = None if is_compiled else snapshot(self._everything())
        try:
            meetings.run_until(round_, loop)
        finally:
            if meetings.round == round_:  # even if Ctrl-C came just after the last turn
                is_disturbed = not (is_compiled or is_unchanged(self._everything(), before))
                state[:] = self.next_state.view(np.uint8)
                if memory:
                    memory.end_round()
                for index, attributes in self._next_attributes.items():
                    self._population.agents[index].__dict__.update(attributes)
                self._next_attributes = {}
                if is_disturbed:
                    raise InputError("if all update at once, an agent may change only herself")

    def take_turn(self, agent: PairAgent) -> None:
        """Call an agent's `step` on copies of her values, which she may change in place."""
        state, index = self._state, agent.index
        record, attributes = state[index].copy(), self._attributes_of(agent)
        agent.__dict__.update({name: snapshot(value) for name, value in attributes.items()})
        agent.step()
        self.next_state[index], state[index] = state[index], record
        if changed := self._attributes_of(agent):
            self._next_attributes[index] = changed
            for name in changed:
                del agent.__dict__[name]
            agent.__dict__.update(attributes)

    def _attributes_of(self, agent: PairAgent) -> Attributes:
        own = agent.__dict__
        return {name: own[name] for name in sorted(self._population.attribute_names) if name in own}

    def _everything(self) -> list[object]:
        agents = self._population.all()
        attributes = map(self._attributes_of, agents) if self._population.attribute_names else ()
        return [self._state, [each for each in attributes if each]]
