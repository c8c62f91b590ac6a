"""Which runs a sweep has yet to make, and whether those that it has saved are still right.

A folder never mixes runs from different code, data or releases. Two checks see to that:

- Each run is saved with a hash of its source code. A run with another hash counts as missing.
- The hash cannot see data files or global variables, so some saved runs are replayed. If one comes
  out differently, all of them count as missing.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from abm.experiments.design.experiment import Experiment
from abm.experiments.design.sweep_setting import SweepSetting
from abm.experiments.running.dispatch import MOST_LANES, run_tasks
from abm.experiments.running.pools import Pool
from abm.experiments.running.tasks import Task
from abm.experiments.storage.store import Store

_SORTED_AT_ONCE = 5000
_MOST_EXTRA_REPLAYS = 200
_EXTRA_SHARE = 0.1
_EXTRA_SECONDS = 2.0


def count_saved(experiment: Experiment, store: Store) -> tuple[int, int]:
    """Count an experiment's saved runs: those from the present code, and those from other code.

    Parameters
    ----------
    experiment, store
        The experiment, and the database of its folder.

    Examples
    --------
    >>> from abm.experiments.storage.store import open_store
    >>> with open_store(None) as store:
    ...     count_saved(Experiment("voter", rounds=5), store)
    (0, 0)
    """
    current = outdated = 0
    for setting in experiment.distinct_settings():
        current += (found := len(store.finished(setting, experiment.replicates)))
        if found < experiment.replicates:
            outdated += store.count_outdated(setting, experiment.replicates)
    return current, outdated


def missing_tasks(experiment: Experiment, store: Store) -> Iterator[Task]:
    """Yield a task for each run that is not yet saved.

    Runs that can be computed side by side follow one another, so that they reach the same worker.

    Parameters
    ----------
    experiment, store
        The experiment, and the database of its folder.

    Examples
    --------
    >>> from abm.experiments.storage.store import open_store
    >>> with open_store(None) as store:
    ...     len(list(missing_tasks(Experiment("voter", replicates=3, rounds=5), store)))
    3
    """
    for settings in side_by_side(experiment):
        is_missing = np.ones((experiment.replicates, len(settings)), bool)
        for column, setting in enumerate(settings):
            is_missing[store.finished(setting, experiment.replicates), column] = False
        for replicate, column in np.argwhere(is_missing):
            yield settings[column].task(int(replicate))


def side_by_side(experiment: Experiment) -> Iterator[list[SweepSetting]]:
    """Yield the settings in groups whose runs can be computed together, in vector lanes.

    Such settings share their seeds, their rule and their network. Unless the sweep is paired, each
    setting is a group by itself.

    Parameters
    ----------
    experiment
        The experiment.

    Examples
    --------
    >>> paired = Experiment("silence", grid={"cost": [0, 1]}, rounds=5, paired=True)
    >>> [len(group) for group in side_by_side(paired)]
    [2]
    """
    settings = experiment.distinct_settings()
    if not experiment.paired:
        yield from ([setting] for setting in settings)
        return
    while some := list(islice(settings, _SORTED_AT_ONCE)):
        families = defaultdict[Any, list[SweepSetting]](list)
        for setting in some:
            families[setting.family].append(setting)
        for family in families.values():
            # 70 settings go as 35 and 35, since a narrow group is slow.
            width = math.ceil(len(family) / math.ceil(len(family) / MOST_LANES))
            yield from (family[start : start + width] for start in range(0, len(family), width))


def replays_agree(
    experiment: Experiment, store: Store, pool: Pool, saved: int, stop: Callable[[], bool]
) -> bool:
    """Make a sample of the saved runs again, and return whether all give their saved results.

    Parameters
    ----------
    experiment, store
        The experiment, and the database of its folder.
    pool
        Where to make the runs.
    saved
        How many runs are saved, which limits the size of the sample.
    stop
        A function that returns True once the user has cancelled the sweep.

    Examples
    --------
    >>> if not replays_agree(experiment, store, pool, 100, lambda: False):  # doctest: +SKIP
    ...     store.distrust_all()
    """
    agree = True

    def tasks() -> Iterator[Task]:
        for task in _replays(experiment, store, saved):
            if not agree:
                return
            yield task

    for outcomes in run_tasks(pool, tasks(), min(saved, experiment.size)):
        agree = agree and all(map(store.has_same, outcomes))
        if stop():
            break
    return agree


def _replays(experiment: Experiment, store: Store, saved: int) -> Iterator[Task]:
    """Yield the tasks of the saved runs that are to be made again as a check.

    Every setting that is about to gain runs has its last one replayed, which at most doubles the
    new work. Then come enough other settings to try each value of each swept parameter, and then
    first replicates, for as long as these take a moment or are a small share of the saved runs.
    """
    values_tried: set[tuple[str, Any]] = set()
    lasts: list[Task] = []
    firsts: list[Task] = []
    replayed = 0
    for settings in side_by_side(experiment):
        for setting in settings:
            if not (finished := store.finished(setting, experiment.replicates)):
                continue
            values = {("source", setting.source), *setting.cells.items()}
            if len(finished) < experiment.replicates:
                replayed += 1
                yield setting.task(finished[-1])
            elif len(lasts) < _MOST_EXTRA_REPLAYS and not values <= values_tried:
                lasts.append(setting.task(finished[-1]))
            else:
                continue
            if len(firsts) < _MOST_EXTRA_REPLAYS and not values <= values_tried:
                values_tried |= values
                firsts += [setting.task(finished[0])] if len(finished) > 1 else []
    deadline = time.monotonic() + _EXTRA_SECONDS
    for number, task in enumerate([*lasts, *firsts][:_MOST_EXTRA_REPLAYS], replayed):
        if number >= _EXTRA_SHARE * saved and time.monotonic() > deadline:
            return
        yield task
