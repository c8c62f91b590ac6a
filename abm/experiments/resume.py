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
    """How many of the experiment's runs are saved and current, and how many are outdated."""
    current = outdated = 0
    for setting in experiment.distinct_settings():
        current += (found := len(store.finished(setting, experiment.replicates)))
        if found < experiment.replicates:
            outdated += store.count_outdated(setting, experiment.replicates)
    return current, outdated


def missing_tasks(experiment: Experiment, store: Store) -> Iterator[Task]:
    """The runs to make. Those that can go side by side come one after another."""
    for settings in side_by_side(experiment):
        is_missing = np.ones((experiment.replicates, len(settings)), bool)
        for column, setting in enumerate(settings):
            is_missing[store.finished(setting, experiment.replicates), column] = False
        for replicate, column in np.argwhere(is_missing):
            yield settings[column].task(int(replicate))


def side_by_side(experiment: Experiment) -> Iterator[list[SweepSetting]]:
    """The settings in groups that share their seeds, their rule and their network."""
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
    """Make some of the `saved` runs again, and say whether all give the results in the store."""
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
    """The runs to replay.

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
