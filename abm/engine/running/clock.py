"""The course of a run: its rounds and steps, the changes that its schedule makes, and its end.

A turn is one random agent's chance to act. A round is as many turns as there are agents, and one
call of the model's `step` method. A step, as Mesa counts them, is `rounds_per_step` rounds and one
row of the history.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

from abm.engine.agent import has_a_turn
from abm.engine.overrides import REPLACED_STEP
from abm.engine.parameters.declarations import MAX_ROUNDS
from abm.engine.population.objects import NOT_SYNCHRONOUS, Population
from abm.engine.running import mesa_time
from abm.engine.running.driver import Driver
from abm.engine.running.history import History
from abm.engine.running.not_compiled import warn_of_own_turns
from abm.engine.running.shortcuts import Allowed, Shortcuts
from abm.engine.running.stopping import Stopping
from abm.engine.seeds import seed_for
from abm.engine.user_classes import calls_inherited_step, has_own_step
from abm.errors import InputError
from abm.parameters import Parameter
from abm.support.global_chance import GlobalChance
from abm.support.progress import progress_bar

if TYPE_CHECKING:
    from abm.engine.model import PairModel
    from abm.engine.parameters.changes import Changes

MAX_HISTORY_CELLS = 100_000_000
ROUNDS = Parameter(name="rounds", kind=int, low=0, high=MAX_ROUNDS)


class Clock:
    """Decides how far a model runs next, and what happens between its rounds.

    The turns themselves are taken by the `Driver`, and `Shortcuts` says what may be left out.
    """

    def __init__(
        self,
        model: "PairModel",
        population: Population,
        driver: Driver,
        history: History,
        stopping: Stopping,
        shortcuts: Shortcuts,
        changes: "Changes",
    ) -> None:
        self._model, self._driver, self._history = model, driver, history
        self._population = population
        self._stopping, self._shortcuts, self._changes = stopping, shortcuts, changes
        self.end: int | None = model.rounds
        """The round at which the present run stops."""
        self._is_over_at_start = False
        """Whether the model's own code had stopped it before the first round."""
        self._mesas_step: Callable[[], None] = model.step
        self._round_of_step: int | None = None
        """While a subclass's `step` runs, the round at which it began."""
        self._has_held_meetings = False
        self.leaves_turns_to_model = False
        """Whether the model's `step` has turned out to call the agents itself."""
        self._global_chance: GlobalChance | None = None

    def begin(self) -> None:
        """Record round 0."""
        self._is_over_at_start = not self._model.running
        with self._seeded(not self._shortcuts.may_measure_with_users_code()):
            self._history.begin()

    def _seeded(self, skip_seeding: bool) -> AbstractContextManager[None]:
        """Let `random` and `np.random` follow the model's seed in a `with` block."""
        if skip_seeding:
            return nullcontext()
        if self._global_chance is None:
            self._global_chance = GlobalChance(seed_for(self._model.seed, "turns"))
        return self._global_chance

    # A run.

    def advance(self, rounds: int | None, progress: bool) -> None:
        """Take steps until the run is over."""
        model, driver, stopping = self._model, self._driver, self._stopping
        with self.running(rounds) as end, self._showing_progress(end, progress):
            while model.running and driver.round < end and not stopping.reached:
                if end - driver.round > 2 * model.rounds_per_step:
                    self._take_steps_together(end)
                before = driver.round
                model.step()
                if driver.round == before and model.running and model.step != self._mesas_step:
                    raise InputError(REPLACED_STEP)

    @contextmanager
    def running(self, rounds: int | None) -> Iterator[int]:
        """Set the end of a run of so many more rounds, and give the round at which it ends.

        Without `rounds`, the run ends at the model's own `rounds`, or else when `until` holds.
        """
        model, stopping = self._model, self._stopping
        most_steps = MAX_HISTORY_CELLS // self._history.width
        if rounds is None and model.rounds is not None:
            rounds = max(0, model.rounds - model.round)
        elif rounds is None and stopping.is_set:
            rounds = min(MAX_ROUNDS, most_steps * model.rounds_per_step)
        rounds = ROUNDS.check(rounds)
        if (steps := -(-rounds // model.rounds_per_step)) > most_steps:
            raise InputError(
                f"{rounds:,} rounds would make {steps:,} rows of history, and {most_steps:,} fit; "
                "raise rounds_per_step"
            )
        if stopping.reached:  # the agents may since have been changed by hand
            stopping.check(partial(self._history.measures, afresh=True))
        self.end = model.round + rounds
        model.running = model.running or not (self._is_over_at_start and model.round == 0)
        try:
            yield self.end
        finally:
            self.end = model.rounds
            if stopping.reached:
                model.running = False

    @contextmanager
    def _showing_progress(self, end: int, progress: bool) -> Iterator[None]:
        if not progress:
            yield
            return
        meetings = self._driver.layers[0]
        with progress_bar(end, "rounds", self._driver.round) as bar:
            meetings.on_block = lambda round_: bar.update(round_ - bar.n)
            try:
                yield
            finally:
                meetings.on_block = None

    def _take_steps_together(self, end: int) -> None:
        """If allowed, take all the steps before the last one or the next scheduled change."""
        driver, shortcuts = self._driver, self._shortcuts
        steps = (self._changes.next_pause(end) - driver.round - 1) // self._model.rounds_per_step
        if steps < 2 or not (shortcuts.allowed.join_steps or driver.round == 0):
            return  # the next step will see whether that has changed
        if not self.is_left_alone():
            return
        if (allowed := shortcuts.now()).measure_together:
            self._measure_together(steps)
        elif allowed.join_steps:
            self._measure_one_by_one(steps, allowed)

    def _measure_one_by_one(self, steps: int, allowed: Allowed) -> None:
        model, driver = self._model, self._driver
        self._population.check()
        self._changes.follow_schedule()
        with driver.while_only_read():
            for _ in range(steps):
                if not self._shortcuts.is_unchanged():  # a measure may have called something new
                    return
                mesa_time.count_steps(model, 1)
                driver.run_until(driver.round + model.rounds_per_step)
                self._run_round(driver.round, allowed, takes_turns=False)

    def _measure_together(self, steps: int) -> None:
        model, driver, history = self._model, self._driver, self._history
        spacing, copies = model.rounds_per_step, driver.copies
        first, time = driver.round, mesa_time.time_of(model)
        try:
            while left := steps - (driver.round - first) // spacing:
                driver.run_and_copy(min(left, copies.capacity - len(copies.rounds)), spacing)
                history.flush()
        finally:  # also after Ctrl-C or an agent's error
            history.flush()
            taken = (driver.round - first) // spacing
            history.note_times([time + k for k in range(1, taken + 1)] * mesa_time.HAS_TIME)
            mesa_time.count_steps(model, taken)

    def is_left_alone(self) -> bool:
        """Whether a call of `model.step()` would do nothing but count the step and take it."""
        model = self._model
        return model.step == self._mesas_step and not mesa_time.has_events(model)

    # A step.

    def step(self) -> None:
        """Run `rounds_per_step` rounds and show a row. Mesa calls this in place of `model.step`.

        A step after the last only stops the model, since `batch_run` in Mesa 3.3 would otherwise
        lose the last row.
        """
        if (end := self.begin_step()) is None:
            self._model.running = False
        else:
            self.finish_step(end)

    def finish_step(self, end: int) -> None:
        """Run up to the round at which the present step ends, or until the model stops."""
        shortcuts, is_over = self._shortcuts, False
        allowed = shortcuts.now()
        while not is_over:
            if allowed.side_by_side:
                self._driver.run_until(self.next_pause(end, allowed))
                is_over = self.pause(end, allowed)
            else:
                is_over = self._run_round(end, allowed)
            if not is_over:  # only the user's code can have changed anything unnoticed
                allowed = shortcuts.allowed if allowed.side_by_side else shortcuts.now()

    def next_pause(self, end: int, allowed: Allowed) -> int:
        """Return the round up to which turns may run before anything else is due."""
        return self._changes.next_pause(end) if allowed.join_rounds else self._driver.round + 1

    def begin_step(self) -> int | None:
        """Return the round at which the next step ends, or None if the run is over."""
        model, now = self._model, self._driver.round
        if not self._history.has_begun:
            model._engine.begin()
        self._population.check()
        self._changes.follow_schedule()  # in case Ctrl-C came between a round and its changes
        # Mesa's events are due at its own times, which count steps.
        length = model.rounds_per_step
        end = now + (1 if length == 1 or mesa_time.has_events(model) else length)
        if self.end is not None and end > self.end:
            end = self.end
        return None if end <= now or self._stopping.reached else end

    def pause(self, end: int, allowed: Allowed) -> bool:
        """Do what is due after compiled turns alone. Return whether the step is over."""
        history, now = self._history, self._driver.round
        if self._changes.follow_schedule():
            allowed = self._shortcuts.now()
        if allowed.join_rounds and now < end:
            return False
        if allowed.measure_later and end != self.end:
            history.copy_row(now)
            if mesa_time.HAS_TIME:
                history.note_times([self._model.time])
            return True
        return self._run_round(end, allowed, takes_turns=False)

    def _run_round(self, end: int, allowed: Allowed, *, takes_turns: bool = True) -> bool:
        """Run one round in its plain form, or several that may be joined.

        Return whether the step is over.
        """
        model, driver, history = self._model, self._driver, self._history
        count = model.steps, mesa_time.time_of(model)
        was_running, before, is_over = model.running, driver.round, False
        with self._seeded(allowed.skip_seeding):
            # Within a round, everything is as it would be with one round to a step.
            goal = self.next_pause(end, allowed) if takes_turns else before
            mesa_time.set_count(model, goal, goal)
            history.is_in_round = True
            try:
                if takes_turns:
                    self._take_turns(goal)
                    if self._changes.follow_schedule():
                        allowed = self._shortcuts.now()
                has_only_stopped = takes_turns and driver.round == before
                is_over = self._end_round(before if has_only_stopped else end, allowed, was_running)
            finally:
                history.is_in_round = False
                if not mesa_time.has_events(model):  # which may have been scheduled by this count
                    mesa_time.set_count(model, *count)
            if is_over and not history.shows_present_row:
                history.show_row()
        return is_over

    def _end_round(self, end: int, allowed: Allowed, was_running: bool) -> bool:
        """Take the round's row as far as it is needed, and return whether the step is over."""
        model, history, stopping = self._model, self._history, self._stopping
        if not allowed.skip_rows or stopping.reads_measures:
            history.take_row(keep=not allowed.forget_rows)
        stopping.check(history.measures)
        has_stopped = stopping.reached or (was_running and not model.running)
        if has_stopped or self._driver.round >= end or mesa_time.has_events(model):
            history.take_row(keep=False)
            return True
        if not allowed.skip_rows:
            history.ask_agents()
        return False

    # A round.

    def _take_turns(self, goal: int) -> None:
        """Call the model's `step`. The round moves on even if that leaves out `super().step()`."""
        model, driver = self._model, self._driver
        if not has_own_step(type(model)):
            driver.run_until(goal)
            return
        self._round_of_step = before = driver.round
        try:
            type(model).step(model)
        finally:
            self._round_of_step = None
        if driver.round > before:
            self._has_held_meetings, self.leaves_turns_to_model = True, False
        elif model.running or not self._has_held_meetings:  # or else the step only stopped the run
            if not self._has_held_meetings:
                self._check_round_without_meetings()
            driver.skip_to(before + 1)

    def _check_round_without_meetings(self) -> None:
        """Refuse what only `super().step()` could honour, and say that nothing is compiled."""
        model, options = self._model, self._driver.meetings.turn_options
        if options.activity or options.replays:
            raise InputError(
                "activity and replayed contacts decide the turns of `super().step()`, which "
                f"{type(model).__name__}.step does not call"
            )
        if self.leaves_turns_to_model or not has_a_turn(model.agent_class):
            return
        if not calls_inherited_step(type(model)):
            if model.synchronous:
                raise InputError(NOT_SYNCHRONOUS)
            if self._driver.may_compile:
                warn_of_own_turns(type(model), bool(model.settings["compiled"]))
            self.leaves_turns_to_model = True

    def hold_meetings(self) -> None:
        """Do what `super().step()` does. A second call holds more meetings in the same round."""
        driver, before = self._driver, self._round_of_step
        if before is None:  # the method was called through the class, and not by this clock
            self.step()
            return
        if driver.round > before:
            driver.skip_to(before)
        driver.is_compiled()  # since the code before the call may have changed anything
        driver.run_until(before + 1)
