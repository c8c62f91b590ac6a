"""Runs a model's turns, in compiled code if the agents compile and otherwise in Python."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from abm.engine.compiler.operations import Resource
from abm.engine.meetings.options import MeetingOptions
from abm.engine.meetings.upcoming import Loop, Meetings
from abm.engine.population.objects import Population
from abm.engine.running import working_copy
from abm.engine.running.all_at_once import AllAtOnce
from abm.engine.running.not_compiled import warn_once
from abm.engine.running.python_code import jitted_helpers, refresh_jitted
from abm.engine.running.python_turns import PythonTurns
from abm.engine.running.turns import CompiledTurns, Layer
from abm.networks import Network
from abm.networks.ties import Ties
from abm.support.pickling import DropsCachesOnCopy
from abm.support.state_copies import StateCopies

if TYPE_CHECKING:
    from abm.engine.model import PairModel


class Driver(DropsCachesOnCopy):
    """Hands the drawn meetings to a loop that takes the turns.

    The compiled loop and the Python loop get the same meetings and the same random numbers, so they
    give the same run. A model with several networks has a `Meetings` for each, called a layer.
    """

    def __init__(
        self,
        model: "PairModel",
        population: Population,
        options: MeetingOptions,
        networks: Sequence[Network],
        before_turns: Callable[[], None],
    ) -> None:
        self._model, self._population, self._options = model, population, options
        self._numbers, self._before_turns = population.numbers, before_turns
        noise = population.agent_class.meeting_noise
        self.layers = [
            Meetings(network, noise, np.random.SeedSequence(model.seed, spawn_key=(layer,)))
            for layer, network in enumerate(networks)
        ]
        self.round = 0
        self.layer = 0
        """The position in `layers` of the network on which the present meeting takes place."""
        self.meetings = self.layers[0]
        """The meetings of that layer."""
        self.copies = StateCopies(self._numbers.state)
        self._at_once = AllAtOnce(population) if options.synchronous else None
        self.runs_compiled = False
        """What `is_compiled` found last."""
        self.changes_only_state = True
        """False if a compiled turn sets a parameter or an attribute, which no copy of it holds."""
        self.may_stop_model = False
        """Whether a compiled turn sets the model's `running`."""
        self._changes_ties = False
        self._shown_ties: tuple[Ties, int] | None = None
        """The ties and their count of changes when the agents last dropped their lists of them."""
        self._is_only_read = False
        self._changes_applied = -1
        """How many parameter changes there had been at the last `apply_options`."""
        self._written: list[str] = []
        """The numbers that compiled turns set."""
        self.in_python = population.turns = PythonTurns(model, population, self.meetings)

    @property
    def may_compile(self) -> bool:
        return self._options.settings["compiled"] is not False

    @cached_property
    def compiled_turns(self) -> list[CompiledTurns]:
        """The compiled turns of each layer. The list is empty with `compiled=False`."""
        must_compile = bool(self._options.settings["compiled"])
        next_state = self._at_once.next_state if self._at_once else None
        parts = self._model, self._population, self._options
        layers = [
            Layer(*parts, meetings, number, len(self.layers), self.copies, next_state, must_compile)
            for number, meetings in enumerate(self.layers)
        ]
        plan = self.layers[0].turn_options
        if not self.may_compile and (plan.ties_move or plan.offers > 1):
            layers[0].translate()  # which refuses them if the agents would not use them
        turns = [CompiledTurns(layer) for layer in layers if self.may_compile]
        self._note_translations(turns)
        return turns

    def apply_options(self) -> None:
        """Pass on to the meetings any change of the network, `activity`, `feed` or `unfollow`."""
        turn_options = self._options.turn_options(self.layers[0].turn_options)
        if self._model.network is not self.layers[0].network:
            self._population.forget_neighbours()
        self.layers[0].use(self._model.network, turn_options)
        for meetings in self.layers[1:]:  # only the first layer moves ties or replays contacts
            others = turn_options._replace(ties_move=False, replays=False)
            meetings.use(meetings.network, others)
        self._model.__dict__["_largest_feed"] = turn_options.offers
        self._changes_applied = self._numbers.changes

    def is_compiled(self) -> bool:
        """Translate the agents again if anything has changed, and return whether they compile."""
        self._before_turns()
        if self._changes_applied != self._numbers.changes:
            self.apply_options()
        for turns in self.compiled_turns:
            if not (turns.is_current() and turns.load()):
                turns.refresh()
                self._note_translations(self.compiled_turns)
        return self.runs_compiled

    def is_current(self) -> bool:
        """Whether all that the compiled turns read is as it was at the last `is_compiled`."""
        return all(turns.is_current() for turns in self.compiled_turns)

    def _note_translations(self, turns: list[CompiledTurns]) -> None:
        translations = [each.translation for each in turns]
        self.runs_compiled = bool(turns) and not any(t.problems for t in translations)
        self._written = sorted({name for t in translations for _, name in t.written})
        self.changes_only_state = set(self._written) <= set(self._numbers.state_names) and not any(
            t.found.changes_objects for t in translations
        )
        self.may_stop_model = any(t.may_stop_model for t in translations)
        self._changes_ties = any(Resource.TIES in t.writes for t in translations)

    def run_until(self, target: int) -> None:
        """Take all the turns up to the end of round `target`. Call `is_compiled` first."""
        if not self.runs_compiled:
            self.run_loops(target, [self.python_loop()] * len(self.layers))
        elif target - self.round < working_copy.FEWEST_ROUNDS or not self._run_on_copy(target):
            self.run_loops(target, self._compiled_loops)

    def run_and_copy(self, steps: int, spacing: int) -> None:
        """Run compiled steps of `spacing` rounds, and add the state after each to `copies`."""
        copies, first = self.copies, self.round + spacing
        is_short = spacing * len(self._numbers.state) < working_copy.FEWEST_TURNS
        if is_short and len(self.layers) == 1 and not self._at_once:
            copies.expect(first, spacing)
            try:
                self.run_loops(self.round + steps * spacing, self._compiled_loops)
            finally:
                copies.receive()
            return
        for round_ in range(first, first + steps * spacing, spacing):
            self.run_until(round_)
            copies.add(round_)

    @contextmanager
    def while_only_read(self) -> Iterator[None]:
        """Promise that nothing but compiled turns changes the agents' attributes in a `with` block.

        They then need not be checked and copied into the loop's memory before each step.
        """
        self._is_only_read = len(self.layers) == 1  # each layer has a memory of its own
        try:
            yield
        finally:
            self._is_only_read = False
            self._leave_memory()

    def _run_on_copy(self, target: int) -> bool:
        """Run a long step on a working copy. If that would not be faster, only return False."""
        turns = (target - self.round) * len(self._numbers.state)
        if turns < working_copy.FEWEST_TURNS or self._at_once:
            return False
        translations = [layer.translation for layer in self.compiled_turns]
        if any(Resource.MEMORY in translation.resources for translation in translations):
            return False  # an array may be a view of the state
        work = working_copy.WorkingCopy(self._numbers, translations)
        if not work.saves_time:
            return False
        work.load()
        try:
            self.run_loops(target, [layer.on_copy(work).run for layer in self.compiled_turns])
            work.write_back()
        except BaseException:  # not `finally`, since Ctrl-C may also come while it writes back
            work.write_back()
            raise
        finally:
            self.show_changes()
        return True

    def show_changes(self) -> None:
        """Let the agent objects see the numbers that compiled turns have set."""
        self._population.show(self._written)
        if self._changes_ties and self.runs_compiled:
            ties = self.layers[0].ties
            if self._shown_ties != (ties, ties.changes):
                self._population.forget_neighbours()
                self._shown_ties = ties, ties.changes

    def python_loop(self) -> Loop:
        """Return the loop that calls each agent's `step`, and warn once that it is not compiled."""
        for turns in self.compiled_turns:
            warn_once(turns.translation)
        refresh_jitted(self._jitted_helpers)
        self._population.show(self._numbers.state_names)  # which may have been set in the array
        return self._run_in_python

    @cached_property
    def _jitted_helpers(self) -> list[Any]:
        return jitted_helpers([self._population.agent_class, self._model.rule])

    @cached_property
    def _compiled_loops(self) -> list[Loop]:
        return [turns.run for turns in self.compiled_turns]

    def run_loops(self, target: int, loops: list[Loop]) -> None:
        """Run up to round `target` with a loop for each layer. Each round visits every layer."""
        try:
            if len(loops) == 1 and not self._at_once:
                self.meetings.run_until(target, loops[0])
                return
            for round_ in range(self.round + 1, target + 1):
                for layer, meetings in enumerate(self.layers):
                    self._go_to(layer)
                    if self._at_once:
                        memory = self.compiled_turns[layer].memory if self.runs_compiled else None
                        self._at_once.run_round(
                            meetings, round_, loops[layer], self.runs_compiled, memory
                        )
                    else:
                        meetings.run_until(round_, loops[layer])
        finally:  # also after Ctrl-C, so that the model can go on
            self._leave_memory()
            self._go_to(0)
            self.round = self.layers[-1].round
            if self._population.agents:
                self.show_changes()

    def _go_to(self, layer: int) -> None:
        if layer != self.layer:
            self._leave_memory()
            self._population.forget_neighbours()
            self.layer = layer
            self.meetings = self.in_python.meetings = self.layers[layer]

    def _leave_memory(self) -> None:
        if self.runs_compiled and (memory := self.compiled_turns[self.layer].memory):
            memory.end(is_only_read=self._is_only_read)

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
        """Move the clock without holding meetings."""
        for meetings in self.layers:
            meetings.skip(round_ - self.round)
        self.round = round_

    def _run_in_python(self, start: int, stop: int) -> None:
        population, at_once = self._population, self._at_once
        population.fixed = self._options.fixed_during_turns(self.layers[0].turn_options)
        population.is_in_turn = True
        try:
            self.in_python.run(
                start, stop, partial(setattr, self, "round"), at_once.take_turn if at_once else None
            )
        finally:
            population.is_in_turn = False
