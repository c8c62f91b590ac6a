"""Runs a model at settings of its unknown parameters, on the runner and the pools of sweeps."""

import json
import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from abm.errors import InputError
from abm.experiments.running.cluster import Cluster
from abm.experiments.running.dispatch import run_tasks
from abm.experiments.running.pools import can_fork, cores, local_pool
from abm.experiments.running.tasks import Task
from abm.experiments.sweep import check_jobs
from abm.fitting.priors import settings_at
from abm.fitting.surveys.observations import Reading, Runs
from abm.fitting.surveys.problem import EXTRA_SD, PACE, Problem
from abm.fitting.surveys.readings import AnswerScale
from abm.fitting.surveys.surveyed_run import PACE_KEYWORD, SurveyedModel, rounds_at
from abm.fitting.surveys.timeline import at_pace


class Simulator:
    """Makes runs on a pool, and takes the same readings from each. The caller must close it."""

    def __init__(
        self,
        problem: Problem,
        readings: Sequence[Reading],
        answers: AnswerScale | None,
        jobs: int | None,
        cluster: object = None,
    ) -> None:
        self.problem, experiment = problem, problem.experiment()
        self._setting, runner = next(experiment.settings()), experiment.runner
        self._model = SurveyedModel(problem, readings, answers)
        self._shared_model = runner.share("model", "surveyed", self._model)
        # A worker that cannot be forked takes longer to start than a small fit does.
        jobs = check_jobs(jobs, cluster) or (cores() if can_fork() else 1)
        self._pool = local_pool(runner, jobs) if cluster is None else Cluster(runner, cluster)
        self.on_progress: Callable[[int], object] = lambda runs: None
        """Told the number of runs so far, several times a second."""
        self.runs = 0
        self.refused = 0
        """How many settings the model has refused. `first_refusal` says why."""
        self.first_refusal = ""

    def run(self, positions: np.ndarray, seeds: np.ndarray, lanes: bool = True) -> Runs:
        """Make a run for each row of positions in the ranges. A refused run's values are NaN.

        With `lanes`, consecutive runs with one seed go side by side, which changes no result.
        """
        settings = settings_at(self.problem.ranges, positions)
        tasks = (
            self._task(number, settings[number], seed, lanes)
            for number, seed in enumerate((seeds % self._setting.seed_limit).tolist())
        )
        values = np.full((len(settings), self._model.width), np.nan)
        refusals = []
        for outcomes in run_tasks(self._pool, tasks, len(settings)):
            for outcome in outcomes:
                if outcome.error is None:
                    values[outcome.id] = json.loads(outcome.measures)["values"]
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
        extra_sd = [self.problem.value_of(EXTRA_SD, setting) for setting in settings]
        return Runs(self._model.unpack(values), np.array(extra_sd))

    def close(self) -> None:
        self._pool.close()

    def _task(self, number: int, setting: Mapping[str, float], seed: int, lanes: bool) -> Task:
        problem = self.problem
        pace = problem.value_of(PACE, setting)
        keywords = self._setting.keywords | problem.for_model(setting)
        keywords |= {
            PACE_KEYWORD: pace,
            "rounds": math.ceil(rounds_at(self._model.times, pace)[-1]),
        }
        if problem.schedule:
            keywords["schedule"] = at_pace(problem.schedule, pace)
        return Task(number, self._shared_model, keywords, seed, pace if lanes else (number,))


def _in_words(setting: Mapping[str, float]) -> str:
    return " ".join(f"{name}={value:g}" for name, value in setting.items())
