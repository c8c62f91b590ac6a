"""The course of a run: its steps, the changes that its schedule makes, and its end.

A turn is one random agent's chance to act. A round is as many turns as there are agents. A step is
`rounds_per_step` rounds and one row of the history.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from abm.engine.changes import apply_changes
from abm.engine.history import drop_rows_after
from abm.engine.settings import MAX_ROUNDS
from abm.engine.stopping import Until
from abm.errors import InputError
from abm.parameters import Parameter
from abm.support.global_chance import GlobalChance
from abm.support.progress import progress_bar

MAX_HISTORY_CELLS = 100_000_000
ROUNDS = Parameter(name="rounds", kind=int, low=0, high=MAX_ROUNDS)


class Clock:
    """Decides how far a model runs next, and what happens between its rounds.

    The turns themselves are taken by the model's `Driver`.
    """

    def __init__(self, model: Any) -> None:
        self._model = model
        self.end: int | None = model.rounds
        """The round at which the present run stops."""
        self.until: Until | None = None
        self.reached = False
        """Whether `until` held when it was last checked."""
        self.history_width = 1
        """The number of columns in the history."""
        self._schedule = model.settings.schedule
        self._scheduled_up_to = -1
        self._steps_planned = 0
        self._has_held_meetings = False
        self._global_chance: GlobalChance | None = None

    # A run.

    @contextmanager
    def running(self, rounds: int | None) -> Iterator[int]:
        """Set the end of a run of so many more rounds, and give the most steps that it can take.

        Without `rounds`, the run ends at the model's own `rounds`, or else when `until` holds.
        """
        model, most_steps = self._model, MAX_HISTORY_CELLS // self.history_width
        if rounds is None and model.rounds is not None:
            rounds = max(0, model.rounds - model.round)
        elif rounds is None and self.until:
            rounds = min(MAX_ROUNDS, most_steps * model.rounds_per_step)
        rounds = ROUNDS.check(rounds)
        if (steps := -(-rounds // model.rounds_per_step)) > most_steps:
            raise InputError(
                f"{rounds:,} rounds would make {steps:,} rows of history, and {most_steps:,} fit; "
                "raise rounds_per_step"
            )
        self.end, model.running = model.round + rounds, True
        try:
            model.driver.skip_checks(not self._user_code_may_run())
            yield 0 if self.check_until() else steps
        finally:
            self.end = model.rounds
            model.driver.skip_checks(False)
            if self.reached:
                model.running = False

    @contextmanager
    def showing_progress(self) -> Iterator[None]:
        """Show a progress bar for the present run."""
        meetings = self._model.driver.layers[0]
        with progress_bar(self.end or 0, "rounds", self._model.round) as bar:
            meetings.on_block = lambda round_: bar.update(round_ - bar.n)
            try:
                yield
            finally:
                meetings.on_block = None

    @property
    def has_code_for_each_step(self) -> bool:
        """Whether the model has its own `step` or reporters, which need Mesa's own steps."""
        collector = self._model.datacollector
        users_reporters = len(collector.model_reporters) - len(self._schedule.names)
        return bool(self._model.has_own_step() or users_reporters or collector.agent_reporters)

    def _user_code_may_run(self) -> bool:
        """Whether any code of the user's may run between steps, and so change the model."""
        model = self._model
        # From version 3.5, Mesa runs events between steps, of which the next step is always one.
        has_events = len(getattr(model, "_event_list", ())) > 1
        has_own_measures = not model.measures_can_wait or callable(model.settings.option("until"))
        return self.has_code_for_each_step or has_events or has_own_measures

    # Stopping early, and the schedule.

    def set_until(self, given: Any) -> None:
        """Check a value of the parameter `until`, and make it the condition for stopping."""
        until = None if given is None else Until(given)
        if until:
            until.check(self._model)
        self.until = until
        self.check_until()

    def check_until(self) -> bool:
        """Test the condition for stopping, and keep the answer in `reached`."""
        self.reached = self.until is not None and self.until.holds(self._model)
        return self.reached

    def follow_schedule(self) -> None:
        """Apply the changes that are due at the present round, unless that has been done."""
        model = self._model
        if self._scheduled_up_to != model.round:
            if changes := self._schedule.due(model.round, model.settings):
                apply_changes(model, changes)
            self._scheduled_up_to = model.round

    # A step.

    def end_of_step(self) -> int | None:
        """The round at which the next step ends, or None if the run is over."""
        now = self._model.driver.round
        end = now + self._model.rounds_per_step
        if self.end is not None and end > self.end:
            end = self.end
        return None if end <= now or self.reached else end

    def plan_step(self, *, checks_every_round: bool = True) -> Iterator[int]:
        """Yield each round that the caller must run up to, and do what is due in between.

        The step's row is collected at the end. A step after the last only stops the model, since
        `batch_run` in Mesa 3.3 would otherwise lose the last row.
        """
        model, driver = self._model, self._model.driver
        self._steps_planned += 1
        if (end := self.end_of_step()) is None:
            model.running = False
            return
        if model.agent_objects.agents:
            model.agent_objects.check()
        if self._schedule.names or self.until:
            self.follow_schedule()  # in case Ctrl-C came between a round and its changes
            each_round = self.until and checks_every_round
            while driver.round < end and not self.reached:
                yield self._schedule.next_after(
                    driver.round, driver.round + 1 if each_round else end
                )
                self.follow_schedule()
                if each_round or driver.round == end:
                    self.check_until()
        else:
            yield end
        model.datacollector.collect(model)

    def call_own_step(self) -> None:
        """Call a subclass's `step`, and count its rounds even if it leaves out `super().step()`."""
        model = self._model
        if self.end_of_step() is None:
            model.running = False
            return
        planned, columns = self._steps_planned, model.datacollector.model_vars
        rows = max(map(len, columns.values()), default=0)
        self._global_chance = self._global_chance or GlobalChance(model.seed_for("steps"))
        with self._global_chance:
            type(model).step(model)
        if self._steps_planned > planned:
            self._has_held_meetings = True
        elif model.running or not self._has_held_meetings:  # or else the step only stopped the run
            plan = model.driver.meetings.arrangement
            if (plan.activity or plan.replays) and not self._has_held_meetings:
                raise InputError(
                    "activity and replayed contacts decide the turns of `super().step()`, which "
                    f"{type(model).__name__}.step does not call"
                )
            # A row that the step collected itself would carry the number of the round before.
            drop_rows_after(rows, model.datacollector)
            for round_ in self.plan_step(checks_every_round=False):
                model.driver.skip_to(round_)
