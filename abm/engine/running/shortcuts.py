"""The one place that decides which shortcuts a run may take.

A run is defined by its plain form, in which every round calls the model's `step`, follows the
schedule, measures a row and tests `until`. `rounds_per_step` only says which of those rows the
history shows. Anything quicker is allowed only if it is proved that no code could notice.

The proof has two parts. A compiled turn can do only what the compiler has translated. Any other
code that takes part is read by `Effects`. The decision holds while all that code stays in place.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from abm.engine.compiler.effects import OF_THE_MOMENT, Effects, is_our_measure
from abm.engine.compiler.lookups import watch
from abm.engine.overrides import is_fixed_in_model
from abm.engine.population.objects import Population
from abm.engine.running.driver import Driver
from abm.engine.running.evaluation import Evaluator
from abm.engine.running.history import History
from abm.engine.running.stopping import Stopping
from abm.engine.user_classes import has_own_step, users_classes

if TYPE_CHECKING:
    from abm.engine.model import PairModel

_OF_THE_CLOCK = frozenset({"steps", "time", "running", "set", "moves_ties"})
_NO_EFFECTS = Effects(None, object, lambda name: ())


class Allowed(NamedTuple):
    """What a run may leave out. With the defaults it is run in its plain form."""

    skip_rows: bool = False
    """A round needs no measuring unless the history shows its row."""
    forget_rows: bool = False
    """Nothing can read the collector during a round, so it needs only the rows that it shows."""
    skip_seeding: bool = False
    """Nothing can draw from `random` or `np.random`, so those need not follow the model's seed."""
    side_by_side: bool = False
    """Only compiled turns change anything, so the run may share its loop with other runs."""
    join_rounds: bool = False
    """Nothing is due between two rounds, and no turn can tell whether the clock has seen them."""
    join_steps: bool = False
    """Both of those hold, so that between two steps the agents are only read, for a row."""
    measure_together: bool = False
    """As that, and several rows may be measured at once, from copies of the state."""
    measure_later: bool = False
    """As that, and the copies may wait while the caller's own code runs, as between two steps."""


class Shortcuts:
    """Keeps the decision for one model, and makes it again when what it rests on changes."""

    def __init__(
        self,
        model: "PairModel",
        population: Population,
        driver: Driver,
        evaluator: Evaluator,
        history: History,
        stopping: Stopping,
    ) -> None:
        self._model, self._population, self._driver = model, population, driver
        self._evaluator, self._history, self._stopping = evaluator, history, stopping
        self.allowed = Allowed()
        """What `now` returned last."""
        self._tests: list[Callable[[], bool]] = []
        """Together they say whether the decision still holds. There are none before it is made."""

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_tests": []}

    def now(self) -> Allowed:
        """Bring the compiled code up to date, and return what is allowed."""
        self._driver.is_compiled()
        self._evaluator.refresh()
        if not self._still_holds():
            self._history.flush()  # while its copies can still be measured as they would have been
            self._decide()
        return self.allowed

    def may_measure_with_users_code(self) -> bool:
        """A quick answer for round 0, at which nothing has been compiled yet."""
        is_hers = users_classes(type(self._model)) or "measure" in vars(self._model)
        return bool(is_hers or self._history.reporters)

    def is_unchanged(self) -> bool:
        """Whether all that the run reads from outside is as it was at the last call of `now`."""
        return self._driver.is_current() and self._evaluator.is_current() and self._still_holds()

    def _still_holds(self) -> bool:
        for test in self._tests:
            if not test():
                return False
        return bool(self._tests)

    def _decide(self) -> None:
        model, driver, history = self._model, self._driver, self._history
        evaluator, findings, stopping = self._evaluator, self._evaluator.findings, self._stopping
        is_stepped_by_us = driver.runs_compiled and not has_own_step(type(model))

        # Our own measures read no global that could change, and `Evaluator` keeps the agents' code.
        owners = (model, *users_classes(type(model)))
        is_ours = is_our_measure(model.measure) and not any("measure" in vars(o) for o in owners)
        measures = self._effects_of([None if is_ours else "measure", *findings.python_functions])
        reporters = self._effects_of(history.reporters)
        condition = self._effects_of([stopping.function])
        steps = self._effects_of([] if is_stepped_by_us else ["step"], not driver.runs_compiled)
        everything = (measures, reporters, condition, steps)

        forget_rows = not any(effects.may_read_collector for effects in everything)
        skip_rows = forget_rows and not (measures.changes or reporters.changes)
        side_by_side = (
            skip_rows and is_stepped_by_us and not (condition.changes or driver.may_stop_model)
        )
        is_quiet = side_by_side or (
            skip_rows and not driver.runs_compiled and self._ignore_clock(steps)
        )
        join_rounds = is_quiet and not stopping.is_set
        join_steps = join_rounds and side_by_side
        measure_together = (
            join_steps
            and not history.reporters
            and history.takes_many_rows
            and measures.names.isdisjoint(OF_THE_MOMENT)
            and findings.reads_only_states
            and driver.changes_only_state
        )
        self.allowed = Allowed(
            skip_rows,
            forget_rows,
            not any(effects.is_unknown for effects in everything),
            side_by_side,
            join_rounds,
            join_steps,
            measure_together,
            measure_together and is_ours and not findings.may_raise,
        )
        history.follow_measure()
        reads = [(model, "measure"), (type(model), "step"), (driver, "runs_compiled")]
        reads += [
            (driver, "changes_only_state"),
            (driver, "may_stop_model"),
            (evaluator, "findings"),
            (stopping, "until"),
        ]
        reads += [(history, "reporters"), (self._population, "attribute_names")]
        self._tests = [watch(reads), *(e.is_current for e in everything if e.has_users_code)]

    def _ignore_clock(self, turns: Effects) -> bool:
        """Whether turns in Python neither read the count of steps nor steer the run."""
        model = self._model
        steers = any(name in model.settings or is_fixed_in_model(name) for name in turns.assigned)
        return not (has_own_step(type(model)) or steers) and turns.names.isdisjoint(_OF_THE_CLOCK)

    def _effects_of(self, things: list[object], with_agents: bool = False) -> Effects:
        population = self._population
        if not any(things):
            return _NO_EFFECTS
        effects = Effects(self._model, population.agent_class, population.values_of).add(things)
        if with_agents or effects.has_users_code:
            effects.add_special_methods(population.agent_class)
        return effects
