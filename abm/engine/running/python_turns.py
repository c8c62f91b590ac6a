"""Takes turns by calling each agent's `step`, and hands her what was drawn ahead for her turn."""

from collections.abc import Callable
from itertools import islice
from types import SimpleNamespace
from typing import TYPE_CHECKING

import mesa
import numpy as np

from abm.engine.meetings.upcoming import Meetings
from abm.networks import ties

if TYPE_CHECKING:
    from abm.engine.agent import PairAgent
    from abm.engine.population.objects import Population

_NO_TURN = -1


class PythonTurns:
    """Agents get the same partners and the same noise here as in the compiled loop."""

    def __init__(self, model: mesa.Model, population: "Population", meetings: Meetings) -> None:
        self._model, self._population = model, population
        self.meetings = meetings
        """Those of the network on which the present meeting takes place."""
        self.waiting: PairAgent | None = None
        """The agent whose turn it is, until she has taken the neighbour in `first_offer`."""
        self.first_offer: PairAgent | None = None
        self._turn = _NO_TURN
        """The position of the present turn in its block."""
        self._offers_taken = _NO_TURN, 0
        """The last turn in which an offer was taken the long way, and how many she had by then."""
        self._took_noise_in = _NO_TURN
        self._has_first_offers = False

    def run(
        self,
        start: int,
        stop: int,
        begin_round: Callable[[int], None],
        take_turn: "Callable[[PairAgent], None] | None",
    ) -> None:
        """Take some turns of the present block. `take_turn` stands in for a call of `step`."""
        meetings, agents = self.meetings, self._population.all()
        own, picked = meetings.pairs[:2, start:stop]
        acting = list(map(agents.__getitem__, own.tolist()))
        offered = [
            None if j < 0 else agents[j]
            for j in np.where(own == picked, -1, picked.view(np.int32)).tolist()
        ]
        self._has_first_offers = not meetings.turn_options.ties_move
        waiting = acting if self._has_first_offers else [None] * len(acting)
        turns = zip(range(start, stop), acting, waiting, offered, strict=True)
        self._offers_taken, self._took_noise_in = (_NO_TURN, 0), _NO_TURN
        done, n = int(meetings.clock[0]) + start, len(agents)
        try:
            for round_ in range(done // n, (done + stop - start - 1) // n + 1):
                begin_round(round_)
                for self._turn, agent, self.waiting, self.first_offer in islice(
                    turns, min(n, (round_ + 1) * n - done)
                ):
                    if take_turn:
                        take_turn(agent)
                    else:
                        agent.step()
        except BaseException:
            meetings.done -= sum(1 for _ in turns)  # the remaining turns were not taken
            raise
        finally:
            self._turn, self.waiting = _NO_TURN, None

    def further_neighbour(self, i: int) -> "PairAgent | None":
        """Return the next neighbour who was drawn ahead for agent i's turn, or else draw one."""
        meetings, turn = self.meetings, self._turn
        last_turn, taken = self._offers_taken
        taken = taken if last_turn == turn else int(self._has_first_offers)
        if turn == _NO_TURN or taken >= len(meetings.words) or meetings.pairs.item(0, turn) != i:
            j = meetings.draw_neighbour(i)
        elif meetings.turn_options.ties_move:
            self._offers_taken = turn, taken + 1
            j = meetings.ties.bound[ties.pick](i, meetings.words.item(taken, turn) & 0xFFFF_FFFF)
        else:
            self._offers_taken, j = (turn, taken + 1), meetings.pairs.item(taken + 1, turn)
        return None if j == i else self._population.agents[j]

    def take_noise(self) -> object:
        """Return the noise that was drawn for this turn or, if that is used up, draw more."""
        if self._turn not in (_NO_TURN, self._took_noise_in):
            self._took_noise_in = self._turn
            return self.meetings.noise_rows[self._turn]
        noise, rng = self.meetings.declared_noise, self._model.rng
        draw = rng.random if noise.law == "uniform" else rng.logistic
        return SimpleNamespace(**{name: draw() for name in noise.names})
