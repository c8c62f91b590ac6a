"""Feed tasks to a pool, and try again those whose worker died."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

from abm.experiments.running.pools import Pool
from abm.experiments.running.tasks import Answer, Outcome, Task, TaskGroup

MOST_LANES = 64
"""The most runs in a task group. Wider lanes are no faster."""
_TRIES = 3
_MOST_IN_A_BATCH = 1000
_POLL_SECONDS = 0.1
_DIED = f"its worker died {_TRIES} times; it may need more memory than there is"


def run_tasks(pool: Pool, tasks: Iterable[Task], count: int) -> Iterator[list[Outcome]]:
    """Run tasks on a pool, and yield lists of their outcomes as they come, in any order.

    While nothing finishes it yields an empty list ten times a second, so that the caller can show
    progress or stop. A warning from the runs is shown only once.

    Tasks are taken only as workers need them, so a generator keeps memory flat. `count` is about
    how many there are, so that the workers get even shares. A caller that stops early must close
    the pool.
    """
    queue = _Queue(_task_groups(tasks, pool, count))
    outcomes: list[Outcome] = []
    batch_size, busy = 1, 0
    while True:
        # Batches get shorter towards the end, so that the workers finish together.
        while busy < pool.size and (batch := queue.take(min(batch_size, count // pool.size))):
            pool.submit(batch)
            busy += 1
        yield outcomes  # only now, so that the workers are busy while the caller saves these
        if not busy:
            return
        outcomes = []
        for batch, answer in pool.collect(_POLL_SECONDS):
            busy -= 1
            if answer is None:
                outcomes += queue.retry(batch)
                continue
            outcomes += answer.outcomes
            queue.put_back(batch, answer)
            pool.runner.take_note(answer)
            done = len(answer.outcomes)
            fitting = round(done * pool.batch_seconds / max(answer.seconds, 1e-6))
            batch_size = min(fitting, 8 * done, _MOST_IN_A_BATCH)
        count -= len(outcomes)


def _task_groups(tasks: Iterable[Task], pool: Pool, count: int) -> Iterator[TaskGroup]:
    """Group the tasks that can run side by side, but never so many that a worker is left idle."""
    for _, group in groupby(tasks, _lane_key):
        width = max(1, min(MOST_LANES, math.ceil(count / pool.size)))
        while task_group := list(islice(group, width)):
            yield task_group


def _lane_key(task: Task) -> tuple[Any, ...]:
    """Return what tasks must have in common to go in one task group."""
    length = task.keywords.get("rounds"), task.keywords.get("rounds_per_step")
    return task.seed, task.rule_and_network, length


class _Queue:
    """The task groups that have yet to be sent."""

    def __init__(self, task_groups: Iterator[TaskGroup]) -> None:
        self._new = task_groups
        self._returned: deque[TaskGroup] = deque()
        self._suspects: deque[Task] = deque()
        self._deaths: Counter[Any] = Counter()

    def take(self, size: int) -> list[TaskGroup]:
        """Take whole task groups until they hold `size` tasks. Take at least one, if any."""
        if self._suspects:  # each goes alone, so that one fatal run fails no other
            return [[self._suspects.popleft()]]
        batch: list[TaskGroup] = []
        while size > 0 or not batch:
            task_group = self._returned.popleft() if self._returned else next(self._new, None)
            if task_group is None:
                break
            batch.append(task_group)
            size -= len(task_group)
        return batch

    def put_back(self, batch: list[TaskGroup], answer: Answer) -> None:
        """Queue again the tasks that a worker had no time for."""
        done = {outcome.id for outcome in answer.outcomes}
        for task_group in batch:
            if left := [task for task in task_group if task.id not in done]:
                self._returned.append(left)

    def retry(self, batch: list[TaskGroup]) -> list[Outcome]:
        """Queue again the tasks of a worker that died. Return failures for those out of tries."""
        failures = []
        for task in (task for task_group in batch for task in task_group):
            self._deaths[task.id] += 1
            if self._deaths[task.id] < _TRIES:
                self._suspects.append(task)
            else:
                failures.append(Outcome(task.id, _DIED))
        return failures
