"""Runs a model's turns, in compiled code if the agents compile and otherwise in Python."""

from collections.abc import Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from abm.engine import working_copy
from abm.engine.changes import follow_class_attributes
from abm.engine.class_attributes import ClassAttributes, class_attributes_of
from abm.engine.compiler.primitives import NO_SUCH_OFFER
from abm.engine.declarations import Noise
from abm.engine.meeting_options import arrangement_of, fixed_during_turns
from abm.engine.meetings import Loop, Meetings
from abm.engine.python_code import jitted_helpers, refresh_jitted
from abm.engine.turns import CompiledTurns, refuse_ignored_options, translate_turn, warn_once
from abm.errors import InputError
from abm.networks import ties
from abm.support.global_chance import GlobalChance
from abm.support.pickling import DropsCachesOnCopy


class Driver(DropsCachesOnCopy):
    """Hands the drawn meetings to a loop that takes the turns.

    The compiled loop and the Python loop get the same meetings and the same random numbers, so they
    give the same run. A model with several networks has a `Meetings` for each, called a layer.
    """

    def __init__(self, model: Any, noise: Noise) -> None:
        self.model, self.noise = model, noise
        self.layers = [
            Meetings(network, noise, np.random.SeedSequence(model.seed, spawn_key=(layer,)))
            for layer, network in enumerate(model.networks)
        ]
        self.round = 0
        self.layer = 0
        """The position in `layers` of the network on which the present meeting takes place."""
        self.meetings = self.layers[0]
        """The meetings of that layer."""
        self.agent: Any = None
        """Whose turn it is in the Python loop."""
        self._turn = 0
        self._offers: Sequence[int] = ()
        # How many parameter changes there had been at the last `arrange` and the last check.
        self._arranged_for = self._checked_at = -1
        self._skips_checks = False
        self.next_state = model.state.copy() if model.synchronous else None
        """If all agents update at once, what each will be when the round is over."""
        self._turns_noise: Any = None
        self._global_chance: GlobalChance | None = None

    @cached_property
    def compiled_turns(self) -> list[CompiledTurns]:
        """The compiled turns of each layer. The list is empty with `compiled=False`."""
        if self.model.settings["compiled"] is False:
            plan = self.layers[0].arrangement
            if plan.ties_move or plan.offers > 1:
                refuse_ignored_options(
                    self.model, plan, translate_turn(self.model, self.layers[0], 0)[0]
                )
            return []
        return [CompiledTurns(self.model, meetings, k) for k, meetings in enumerate(self.layers)]

    def arrange(self) -> None:
        """Pass on to the meetings any change of the network, `activity`, `feed` or `unfollow`."""
        model = self.model
        arrangement = arrangement_of(model, self.layers[0].arrangement)
        self.layers[0].arrange(model.network, arrangement)
        for meetings in self.layers[1:]:  # only the first layer moves ties or replays contacts
            others = arrangement._replace(ties_move=False, replays=False)
            meetings.arrange(meetings.network, others)
        self._checked_at = -1
        model.__dict__.update(offers=arrangement.offers)
        self._arranged_for = model.agent_numbers.changes

    def is_compiled(self) -> bool:
        """Translate the agents again if anything has changed, and return whether they compile."""
        if (values := self._class_attributes.values()) is not self.model.class_values:
            follow_class_attributes(self.model, values)
        if self._arranged_for != self.model.agent_numbers.changes:
            self.arrange()
        compiled = bool(self.compiled_turns)
        for turns in self.compiled_turns:
            if not turns.is_current():
                turns.refresh()
            compiled &= turns.translation.problem is None
        return compiled

    @cached_property
    def _class_attributes(self) -> ClassAttributes:
        return class_attributes_of(self.model)

    def skip_checks(self, skip: bool) -> None:
        """Stop or resume checking before each step that the compiled code is still up to date.

        The check can be skipped while no code of the user's runs between steps. It is still made
        after a parameter has changed.
        """
        self._skips_checks, self._checked_at = skip, -1

    def run_until(self, target: int) -> None:
        """Take all the turns up to the end of round `target`."""
        is_unchanged = self._checked_at == self.model.agent_numbers.changes
        if is_unchanged or self.is_compiled():
            if self._skips_checks:
                self._checked_at = self.model.agent_numbers.changes
            if target - self.round < working_copy.FEWEST_ROUNDS or not self._run_on_copy(target):
                self.run_loops(target, self._compiled_loops)
            return
        loop = self.python_loop()
        self._global_chance = self._global_chance or GlobalChance(self.model.seed_for("turns"))
        with self._global_chance:
            self.run_loops(target, [loop] * len(self.layers))

    def _run_on_copy(self, target: int) -> bool:
        """Run a long step on a working copy. If that would not be faster, only return False."""
        model = self.model
        turns = (target - self.round) * model.network.n
        if turns < working_copy.FEWEST_TURNS or model.synchronous:
            return False
        translations = [layer.translation for layer in self.compiled_turns]
        work = working_copy.WorkingCopy(model.agent_numbers, translations)
        if not work.saves_time:
            return False
        work.load()
        try:
            self.run_loops(target, [layer.on_copy(work).run for layer in self.compiled_turns])
            work.write_back()
        except BaseException:  # not `finally`, since Ctrl-C may also come while it writes back
            work.write_back()
            raise
        return True

    def python_loop(self) -> Loop:
        """Return the loop that calls each agent's `step`, and warn once that it is not compiled."""
        for turns in self.compiled_turns:
            warn_once(turns.translation)
        refresh_jitted(self._jitted_helpers)
        return self._run_in_python

    @cached_property
    def _jitted_helpers(self) -> list[Any]:
        return jitted_helpers([self.model.agent_class, self.model.active_rule])

    @cached_property
    def _compiled_loops(self) -> list[Loop]:
        return [turns.run for turns in self.compiled_turns]

    def run_loops(self, target: int, loops: list[Loop]) -> None:
        """Run up to round `target` with a loop for each layer. Each round visits every layer."""
        try:
            if len(loops) == 1 and self.next_state is None:
                self.meetings.run_until(target, loops[0])
                return
            for round_ in range(self.round + 1, target + 1):
                for layer, meetings in enumerate(self.layers):
                    self.layer, self.meetings = layer, meetings
                    if self.next_state is None:
                        meetings.run_until(round_, loops[layer])
                    else:
                        self._all_at_once(round_, loops[layer], self.next_state)
        finally:  # also after Ctrl-C, so that the model can go on
            self.layer, self.meetings, self.round = 0, self.layers[0], self.layers[-1].round

    def _all_at_once(self, round_: int, loop: Loop, next_state: np.ndarray) -> None:
        """Run one round in which all agents update at once.

        Each turn writes its agent's new numbers to `next_state` and restores her old ones, so that
        later agents still see those. At the end, `next_state` is copied into the state.
        """
        state = self.model.state.view(np.uint8)
        before = state.copy() if loop == self._run_in_python else None
        try:
            self.meetings.run_until(round_, loop)
        finally:
            if self.meetings.round == round_:  # even if Ctrl-C came just after the last turn
                is_disturbed = before is not None and not np.array_equal(before, state)
                state[:] = next_state.view(np.uint8)
                if is_disturbed:
                    raise InputError("if all update at once, an agent may change only herself")

    @property
    def position(self) -> list[int]:
        """How many turns have taken place on each layer."""
        return [meetings.done for meetings in self.layers]

    @position.setter
    def position(self, done: list[int]) -> None:
        for meetings, count in zip(self.layers, done, strict=True):
            meetings.jump_to(count)
        self.round = self.layers[-1].round

    def skip_to(self, round_: int) -> None:
        """Move the clock on without holding meetings."""
        for meetings in self.layers:
            meetings.skip(round_ - self.round)
        self.round = round_

    # In Python.

    def _run_in_python(self, start: int, stop: int) -> None:
        """Take the turns from `start` to `stop` of the present block by calling `step`."""
        model, meetings, next_state = self.model, self.meetings, self.next_state
        agents, state, n = model.agent_objects.all(), model.state, model.network.n
        numbers = range(meetings.clock[0] + start, meetings.clock[0] + stop)
        drawn = zip(*meetings.pairs[:, start:stop].tolist(), strict=True)
        turns = zip(numbers, drawn, meetings.noise_rows[start:stop], strict=True)
        model.agent_numbers.fixed = fixed_during_turns(model)
        try:
            for self._turn, self._offers, self._turns_noise in turns:
                self.round = self._turn // n
                self.agent = agent = agents[self._offers[0]]
                if next_state is None:
                    agent.step()
                else:
                    before = state[agent.index].copy()
                    agent.step()
                    next_state[agent.index], state[agent.index] = state[agent.index], before
        except BaseException:
            meetings.done -= sum(1 for _ in turns)  # the remaining turns were not taken
            raise
        finally:
            self.agent = self._turns_noise = None
            model.agent_numbers.fixed = ()

    def offer(self, agent: Any, k: int) -> Any:
        """Return the k-th neighbour drawn for an agent's turn. Outside her turn, draw one now."""
        meetings, i = self.meetings, agent.index
        if agent is self.agent:
            if not 0 <= k < len(self._offers) - 1:
                raise IndexError(NO_SUCH_OFFER.format(k))
            j = self._offers[1 + k]
            if meetings.arrangement.ties_move:
                j = self._pick_now(i, meetings.words[k, self._turn - meetings.clock[0]])
        else:
            if self.agent is None:
                self.arrange()
            pair, bits = np.full((2, 1), i, np.uint32), self.model.rng.bit_generator.random_raw(1)
            if meetings.arrangement.ties_move:
                pair[1] = self._pick_now(i, bits.view(np.uint32)[0])
            else:
                meetings.network.pick(pair[0], bits, pair[1])
            j = pair[1, 0]
        return None if j == i else self.model.agent_objects.agents[j]

    def _pick_now(self, i: int, word: np.uint32) -> int:
        own = self.meetings.ties
        return ties.pick(own.rows, own.pool, own.weights, i, word)

    def take_noise(self) -> Any:
        """Return the noise that was drawn for this turn or, if that is used up, draw more."""
        noise, self._turns_noise = self._turns_noise, None
        if noise is None:
            rng = self.model.rng
            draw = rng.random if self.noise.law == "uniform" else rng.logistic
            noise = SimpleNamespace(**{name: draw() for name in self.noise.names})
        return noise
