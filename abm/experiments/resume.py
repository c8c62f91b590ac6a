"""Which runs a sweep has yet to make, and whether those that it has saved are still right.

A saved run is reused only if all that it read is shown to be unchanged. Its source covers the code,
the values that the code names and the libraries, so a run with another source counts as missing.
The files that it opened are checked here.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np

from abm.experiments.design.experiment import Experiment
from abm.experiments.design.sweep_setting import RuleAndNetwork, SweepSetting
from abm.experiments.inputs.files import UNCHECKABLE, FilesRead
from abm.experiments.running.dispatch import MOST_LANES
from abm.experiments.running.pools import Pool
from abm.experiments.running.tasks import Task
from abm.experiments.storage.store import Store

_SORTED_AT_ONCE = 5000


def mark_stale_runs(experiment: Experiment, store: Store, pool: Pool) -> str:
    """Mark saved runs as outdated if a file that they read has changed.

    It returns, in words, why any saved runs that are not current have to be made again.
    """
    stale: set[bytes] = set()
    changed: FilesRead = {}
    verdicts: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for source in experiment.sources:
        if not (files := store.files_read(source)):
            continue
        if (key := tuple(files.items())) not in verdicts:  # many sources have the same files
            verdicts[key] = pool.changed_files(files)
        if verdicts[key]:
            stale.add(source)
            changed |= {path: files[path] for path in verdicts[key]}
    if stale:
        store.mark_outdated(stale)
    unchecked = [path for path, state in changed.items() if state == UNCHECKABLE]
    if unchecked := [*experiment.unchecked, *unchecked]:
        return f"The runs depend on {unchecked[0]}, which cannot be checked for changes"
    if changed:
        return f"The runs read {min(changed)}, which has changed"
    return "The code, a value that it names or a library has changed"


def files_behind(experiment: Experiment, store: Store) -> FilesRead:
    """Return the files that were read for an experiment's current runs."""
    found = (store.files_read(source) for source in experiment.sources)
    return dict(sorted(item for files in found for item in files.items()))


def count_saved(experiment: Experiment, store: Store) -> tuple[int, int]:
    """Count an experiment's saved runs: those from the present code, and those from other code."""
    current = outdated = 0
    for setting in experiment.distinct_settings():
        current += (found := len(store.finished(setting, experiment.replicates)))
        if found < experiment.replicates:
            outdated += store.count_outdated(setting, experiment.replicates)
    return current, outdated


def missing_tasks(experiment: Experiment, store: Store) -> Iterator[Task]:
    """Yield a task for each run that is not yet saved.

    Runs that can be computed side by side follow one another, so that they reach the same worker.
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
    """
    settings = experiment.distinct_settings()
    if not experiment.paired:
        yield from ([setting] for setting in settings)
        return
    while some := list(islice(settings, _SORTED_AT_ONCE)):
        alike = defaultdict[RuleAndNetwork, list[SweepSetting]](list)
        for setting in some:
            alike[setting.rule_and_network].append(setting)
        for group in alike.values():
            # 70 settings go as 35 and 35, since a narrow group is slow.
            width = math.ceil(len(group) / math.ceil(len(group) / MOST_LANES))
            yield from (group[start : start + width] for start in range(0, len(group), width))
