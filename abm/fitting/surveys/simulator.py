"""Runs a model at settings of its unknown parameters, on the runner and the pools of sweeps."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from abm.errors import InputError
from abm.experiments.design.experiment import Experiment
from abm.experiments.running.cluster import Cluster
from abm.experiments.running.dispatch import run_tasks
from abm.experiments.running.pools import Pool, can_fork, cores, local_pool
from abm.experiments.running.tasks import Outcome, Task, unpack_table
from abm.experiments.sweep import check_jobs
from abm.fitting.priors import settings_at
from abm.fitting.surveys.observations import Measured
from abm.fitting.surveys.problem import Problem


class Simulator:
    """Makes runs on a pool, and returns some of their measures at the experiment's rounds."""

    def __init__(self, problem: Problem, experiment: Experiment, pool: Pool) -> None:
        self._ranges, self._pool = problem.ranges, pool
        self._setting = next(experiment.settings())
        self._rounds: Any = experiment.runner.series
        self.on_progress: Callable[[int], object] = lambda runs: None
        """Told the number of runs so far, several times a second."""
        self.runs = 0
        self.refused = 0
        """How many settings the model has refused. `first_refusal` says why."""
        self.first_refusal = ""

    def run(
        self, positions: np.ndarray, seeds: np.ndarray, measures: Sequence[str], lanes: bool = True
    ) -> Measured:
        """Make a run for each row of positions in the ranges. A refused run's values are NaN.

        With `lanes`, consecutive runs with one seed go side by side, which changes no result.
        """
        settings = settings_at(self._ranges, positions)
        model, keywords = self._setting.model, self._setting.keywords
        tasks = (
            Task(number, model, keywords | settings[number], seed, None if lanes else number)
            for number, seed in enumerate((seeds % self._setting.seed_limit).tolist())
        )
        values = np.full((len(self._rounds), len(measures), len(settings)), np.nan)
        refusals = []
        for outcomes in run_tasks(self._pool, tasks, len(settings)):
            for outcome in outcomes:
                if outcome.error is None:
                    values[:, :, outcome.id] = self._measured(outcome, measures)
                elif outcome.bad_input:
                    refusals.append((outcome.id, outcome.error))
                else:
                    place = _in_words(settings[outcome.id])
                    raise InputError(f"the model failed at {place}: {outcome.error}")
            self.runs += len(outcomes)
            self.on_progress(self.runs)
        self.refused += len(refusals)
        if refusals and not self.first_refusal:
            number, error = min(refusals)  # the same one for any number of jobs
            self.first_refusal = f"at {_in_words(settings[number])}: {error}"
        return {
            (round_, name): values[row, column]
            for row, round_ in enumerate(self._rounds)
            for column, name in enumerate(measures)
        }

    def _measured(self, outcome: Outcome, measures: Sequence[str]) -> np.ndarray:
        """A row for each round. A model that has stopped itself keeps its last values."""
        assert outcome.series is not None
        series = unpack_table(outcome.series)
        rows = np.array([series[name].to_pylist() for name in measures], float).T
        if missing := len(self._rounds) - len(rows):
            last = json.loads(outcome.measures)
            rows = np.vstack([rows, np.array([[last[name] for name in measures]] * missing, float)])
        return rows


def _in_words(setting: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={value:g}" for name, value in setting.items())


@contextmanager
def open_simulator(
    problem: Problem, rounds: Sequence[int], jobs: Any, cluster: Any
) -> Iterator[Simulator]:
    """Start the workers, and stop them when the block ends, also after Ctrl-C.

    Parameters
    ----------
    problem
        The model, its fixed values and its ranges.
    rounds
        The rounds at which each run is measured.
    jobs, cluster
        As for `abm.fit`.

    Examples
    --------
    >>> with open_simulator(problem, [20, 60], jobs=2, cluster=None) as simulator:  # doctest: +SKIP
    ...     ...
    """
    jobs, experiment = check_jobs(jobs, cluster), problem.experiment(rounds)
    if cluster is None:
        # A worker that cannot be forked takes longer to start than a small fit does.
        pool = local_pool(experiment.runner, jobs or (cores() if can_fork() else 1))
    else:
        pool = Cluster(experiment.runner, cluster)
    with closing(pool):
        yield Simulator(problem, experiment, pool)
