"""What a worker does: build each task's model, run it, and keep its outcome."""

import math
import random
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from abm.engine.seeds import SEED_LIMIT
from abm.errors import InputError
from abm.experiments.adapters.interface import Run
from abm.experiments.adapters.shared_values import BuiltNetworks, for_one_run
from abm.experiments.column_kinds import to_json
from abm.experiments.inputs.files import FilesRead, add_files, report_to_watch, watching_files
from abm.experiments.running.tasks import Answer, Outcome, Shared, Task, TaskGroup, pack_table
from abm.support.global_chance import GlobalChance
from abm.support.installed import is_installed, module_of
from abm.support.out_of_memory import out_of_memory_message

_MOST_AGENTS_TOGETHER = 2_000_000
"""Runs that go side by side are all in memory at once, so fewer large ones go together."""
_LONGEST_ERROR = 1000


@dataclass
class Runner:
    """Makes runs. It holds all that they have in common, and each worker gets a copy once.

    `series` says which rows of each history to keep: none for 0, one in so many rounds for another
    number, or those of the rounds in a tuple. `agents` says whether to keep the agents' final
    states.
    """

    series: int | tuple[int, ...] = 0
    agents: bool = False
    shared: dict[Shared, Any] = field(default_factory=dict)
    files_read: FilesRead = field(default_factory=dict, init=False)
    """All that the runs have read so far, here or in workers."""
    _warnings_shown: set[str] = field(default_factory=set, init=False)

    def share(self, name: str, identity: str, value: Any) -> Shared:
        """Store a value that many tasks use, and return the key that they carry in its place.

        Share everything before a pool starts. Different values need different identities.
        """
        self.shared[shared := Shared(name, identity)] = value
        return shared

    def run(self, task_groups: list[TaskGroup], time_limit: float) -> Answer:
        """Make the runs. Stop early after `time_limit` seconds, so that slow runs get saved."""
        start, outcomes = time.perf_counter(), []
        # Runs seed `random` and `np.random`, and the caller's own streams must not notice.
        with (
            GlobalChance(0),
            warnings.catch_warnings(record=True) as caught,
            watching_files() as files,
        ):
            for finished in (
                some for task_group in task_groups for some in self._run_task_group(task_group)
            ):
                outcomes += finished
                if time.perf_counter() - start > time_limit:
                    break
        told = dict.fromkeys((str(w.message), _portable(w.category)) for w in caught)
        return Answer(outcomes, time.perf_counter() - start, list(told), files)

    def run_here(self, tasks: list[Task]) -> list[Outcome]:
        """Make a few runs one by one, in this process."""
        return self.run([[task] for task in tasks], math.inf).outcomes

    def take_note(self, answer: Answer) -> None:
        """Note the files that some runs read, and show each warning once, however many give it."""
        add_files(self.files_read, answer.files_read)
        report_to_watch(answer.files_read)
        for text, category in answer.warnings:
            if text not in self._warnings_shown:
                self._warnings_shown.add(text)
                warnings.warn(text, category, stacklevel=2)

    def start(self, task: Task, built: BuiltNetworks | None = None) -> Run:
        """Seed `random` and `np.random` from a task's seed, and build its model."""
        keywords = {
            name: for_one_run(self.shared[value], built) if isinstance(value, Shared) else value
            for name, value in task.keywords.items()
        }
        random.seed(task.seed + SEED_LIMIT)  # the seed itself would repeat `model.random`
        np.random.seed(divmod(task.seed, 2**32))  # noqa: NPY002
        return self.shared[task.model].start(keywords, task.seed)

    def _outcome(self, task: Task, run: Run) -> Outcome:
        """Collect a finished run's last measures, and its series and agents if wanted."""
        if task.fingerprint_without is not None:
            return Outcome(task.id, None, run.fingerprint(task.fingerprint_without))
        series = agents = None
        if self.series and task.trial_turns is None:
            history = run.history()
            rows = self._series_rows(np.array(history["round"]))
            series = pack_table({n: [values[row] for row in rows] for n, values in history.items()})
        # Only a trial can show whether a plain Mesa model reports its agents.
        if self.agents and (task.trial_turns is None or not self.shared[task.model].is_on_engine):
            agents = pack_table(run.agents())
        return Outcome(task.id, None, to_json(run.final_measures()), series, agents)

    def _series_rows(self, rounds: np.ndarray) -> list[int]:
        """Return the positions in a history of the rows that the series keeps."""
        if isinstance(self.series, tuple):
            return np.flatnonzero(np.isin(rounds, self.series)).tolist()
        firsts = np.unique(rounds // self.series, return_index=True)[1]
        return np.union1d(firsts, len(rounds) - 1).tolist()

    def _stops(self, task: Task, run: Run) -> list[int]:
        """List the rounds at which to pause a run so that they get a row, ending with its last."""
        rounds, step = task.keywords["rounds"], run.rounds_per_step
        waves = [r for r in self.series if r < rounds] if isinstance(self.series, tuple) else []
        return [*waves, rounds] if any(wave % step for wave in waves) else [rounds]

    def _run_task_group(self, task_group: TaskGroup) -> Iterator[list[Outcome]]:
        """Yield outcomes as they are ready: one at a time, or many that ran side by side."""
        waiting: list[tuple[Task, Run]] = []
        built: BuiltNetworks | None = {} if len(task_group) > 1 else None
        for task in task_group:
            try:
                run = self.start(task, built)
                may_wait = len(task_group) > 1 and task.trial_turns != 0
                agents = run.agents_side_by_side() if may_wait else 0
            except (Exception, SystemExit) as error:
                yield [_failure(task, error)]
                continue
            if not agents:
                yield [self._run_alone(task, run)]
                continue
            waiting.append((task, run))
            if len(waiting) * agents >= _MOST_AGENTS_TOGETHER:
                yield self._run_together(waiting)
                waiting = []
        if waiting:
            yield self._run_together(waiting)

    def _run_alone(self, task: Task, run: Run | None = None) -> Outcome:
        try:
            run = run or self.start(task)
            if task.trial_turns is None:
                for stop in self._stops(task, run):
                    run.advance_to(stop)
            else:
                run.try_out(task.trial_turns)
            return self._outcome(task, run)
        except (Exception, SystemExit) as error:
            return _failure(task, error)
        finally:
            if run:
                run.close()

    def _run_together(self, waiting: list[tuple[Task, Run]]) -> list[Outcome]:
        """Run models side by side, and again one by one if that may have changed a result.

        That is so if any of them fails, or if building one has changed something that another
        reads, such as a class attribute.
        """
        (first, run), runs = waiting[0], [run for _, run in waiting]
        try:
            stops = self._stops(first, run)
            if first.trial_turns is not None:
                stops = [min(stops[-1], math.ceil(first.trial_turns / run.agents_side_by_side()))]
            for stop in stops:
                run.advance_together(runs, stop)
            outcomes = [self._outcome(task, run) for task, run in waiting]
        except (Exception, SystemExit):
            outcomes = []
        for run in runs:
            run.close()
        return outcomes or [self._run_alone(task) for task, _ in waiting]


def _failure(task: Task, error: BaseException) -> Outcome:
    bad_input = isinstance(error, InputError)
    text = str(error) if bad_input else f"{type(error).__name__}: {error}"
    text = out_of_memory_message(error) or text
    return Outcome(task.id, " ".join(text.split())[:_LONGEST_ERROR], bad_input=bad_input)


def _portable(category: type[Warning]) -> type[Warning]:
    """Return the nearest base class of a warning that another process can import and unpickle."""
    return next(kind for kind in category.__mro__ if is_installed(module_of(kind)))
