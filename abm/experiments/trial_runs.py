"""Trials before the first run: faults that show only when a model is built, and what runs cost."""

import json
import math
import random
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from abm.errors import InputError
from abm.experiments.design.experiment import Experiment
from abm.experiments.design.sweep_setting import SweepSetting
from abm.experiments.overwritten import refuse_overwritten
from abm.experiments.resume import side_by_side
from abm.experiments.running.dispatch import run_tasks
from abm.experiments.running.pools import Pool, Processes
from abm.experiments.running.tasks import Answer, Outcome, Task, TaskGroup, unpack_table
from abm.experiments.unseeded import refuse_unseeded
from abm.stats.run_summary import check_plotted

_MOST_BUILT = 2000
_MOST_TIMED = 12
_MOST_COMPILED = 8
_WARM_UP_TURNS = 5000
_SECONDS = 2.0
_TIMED_SECONDS = 0.02
_BYTES_A_CELL = 19


class RunCost(NamedTuple):
    """The time and the disk space that an average run takes."""

    seconds: float
    bytes: float


def try_settings(experiment: Experiment, pool: Pool) -> None:
    """Build models before the sweep starts, and raise the error of any that refuses its values.

    A model is built for every setting or, if that takes too long, for settings from all over the
    design. The names of the measures to plot are checked too. Any error other than `InputError` is
    left for the runs to record.
    """
    if isinstance(pool, Processes):
        _compile_once(experiment, pool)
    settings = _spread(experiment, _MOST_BUILT)
    # A plain Mesa model checks no values as it is built, so one setting of it shows enough.
    one_of_each = {setting.model: setting for setting in reversed(settings)}
    settings = [s for s in settings if _is_on_engine(experiment, s) or s is one_of_each[s.model]]
    refusals: dict[int, str | None] = {}
    measures: dict[str, Any] = {}
    deadline = math.inf

    def tasks() -> Iterator[Task]:
        for number, setting in enumerate(settings):
            if refusals or time.monotonic() > deadline:
                return
            yield setting.task(0)._replace(id=number, trial_turns=0)

    for outcomes in run_tasks(pool, tasks(), len(settings)):
        for outcome in outcomes:
            deadline = min(deadline, time.monotonic() + _SECONDS)  # the first may have compiled
            if outcome.bad_input:
                refusals[outcome.id] = outcome.error
            elif experiment.plot:
                measures |= experiment.renamed(json.loads(outcome.measures))
    if refusals:
        where, error = experiment.describe(settings[min(refusals)]), refusals[min(refusals)]
        raise InputError(f"with {where}: {error}" if where else str(error))
    for setting in one_of_each.values():
        refuse_unseeded(experiment.runner, setting.task(0), partial(_run_on, pool))
    _refuse_overwritten(experiment, pool, settings)
    if experiment.plot and measures:
        numbers = [name for name, value in measures.items() if isinstance(value, int | float)]
        known = sorted({*numbers, *measures.keys() & {"regime"}})
        known = known if "reached" in known else [name for name in known if name != "round"]
        check_plotted(experiment.plot, known, experiment.paired)


def _is_on_engine(experiment: Experiment, setting: SweepSetting) -> bool:
    return experiment.runner.shared[setting.model].is_on_engine


def _run_on(pool: Pool, tasks: list[Task]) -> Iterator[Outcome]:
    return chain.from_iterable(run_tasks(pool, iter(tasks), len(tasks)))


def _refuse_overwritten(experiment: Experiment, pool: Pool, settings: list[SweepSetting]) -> None:
    """Try each swept parameter's lowest and highest value, or some if they are not numbers."""
    run = partial(_run_on, pool)
    # A sweep that compares classes may well include one that fixes a value, as its baseline.
    if {"model", "agent_class"} & {*experiment.design.swept}:
        return
    for name in experiment.design.swept:
        having = [setting for setting in settings if name in setting.keywords]
        values = list(dict.fromkeys(setting.keywords[name] for setting in having))
        are_numbers = all(isinstance(value, int | float) for value in values)
        if len(values) > 1:
            ends = [min(values), max(values)] if are_numbers else values[:_MOST_TIMED]
            refuse_overwritten(experiment.runner, having[0].task(0), name, ends, run)


def _compile_once(experiment: Experiment, pool: Processes) -> None:
    """Run each rule briefly in one worker, so that the others find it compiled on the disk.

    Workers that are forked later start sooner still if this process has loaded it.
    """
    groups: dict[Any, list[SweepSetting]] = {}
    for settings in islice(side_by_side(experiment), _MOST_BUILT):
        if _is_on_engine(experiment, settings[0]):
            groups.setdefault((settings[0].rule_and_network.rule, len(settings)), settings)
    for settings in islice(groups.values(), _MOST_COMPILED):
        task_group = _warm_up(settings)
        pool.submit([task_group])
        while not (replies := pool.collect(1)):
            pass
        _, answer = replies[0]
        if answer:  # otherwise it killed the worker, and would kill this process too
            pool.runner.take_note(answer)
            if pool.forks:
                _run_here(experiment, task_group)


def estimate(experiment: Experiment) -> RunCost | None:
    """Estimate the cost of an average run, by timing the first rounds of a few settings.

    It returns None if all of these trial runs fail.
    """
    groups = [[setting] for setting in _spread(experiment, _MOST_TIMED, ends=False)]
    if experiment.paired:
        groups = list(islice(side_by_side(experiment), _MOST_BUILT))
        groups = random.Random(0).sample(groups, min(len(groups), _MOST_TIMED))
    costs, deadline = [], math.inf
    for settings in groups:
        _run_here(experiment, _warm_up(settings))  # compiling is not a run's cost
        deadline = min(deadline, time.monotonic() + _SECONDS)
        if cost := _cost(experiment, settings):
            costs.append(cost)
        if time.monotonic() > deadline:
            break
    return (
        RunCost(*(sum(part) / len(costs) for part in zip(*costs, strict=True))) if costs else None
    )


def _cost(experiment: Experiment, settings: list[SweepSetting]) -> RunCost | None:
    """Time ever longer runs of these settings, and extrapolate to their real length."""
    runner, rounds = experiment.runner, 0

    def seconds_a_run() -> tuple[float, Answer]:
        answer = _run_here(experiment, _shortened(settings, rounds))
        return answer.seconds / len(answer.outcomes), answer

    overhead, answer = seconds_a_run()
    seconds, enough = overhead, 2 * answer.seconds + _TIMED_SECONDS
    while rounds < experiment.rounds and seconds * len(settings) < enough:
        rounds = min(8 * rounds + 1, experiment.rounds)
        seconds, answer = seconds_a_run()
    if (outcome := answer.outcomes[0]).error:
        return None
    seconds = overhead + max(0, seconds - overhead) * experiment.rounds / max(rounds, 1)

    measures = len(json.loads(outcome.measures))
    cells = 3 + len(settings[0].cells) + 3 * measures  # a measure is in the store too, by name
    if isinstance(runner.series, tuple):
        cells += len(runner.series) * (measures + 2)
    elif runner.series:
        spacing = max(runner.series, settings[0].keywords["rounds_per_step"])
        cells += (experiment.rounds // spacing + 1) * (measures + 2)
    if outcome.agents:
        cells += math.prod(unpack_table(outcome.agents).shape)
    return RunCost(seconds, cells * _BYTES_A_CELL + len(outcome.agents or b""))


def _run_here(experiment: Experiment, task_group: TaskGroup) -> Answer:
    answer = experiment.runner.run([task_group], _TIMED_SECONDS)
    experiment.runner.take_note(answer)
    return answer


def _warm_up(settings: list[SweepSetting]) -> TaskGroup:
    """Return tasks that run just long enough to compile all that the real ones will use."""
    return [setting.task(0)._replace(trial_turns=_WARM_UP_TURNS) for setting in settings]


def _shortened(settings: list[SweepSetting], rounds: int) -> TaskGroup:
    """Return the task of each setting's first replicate, cut to so many rounds."""
    return [s.task(0)._replace(keywords={**s.keywords, "rounds": rounds}) for s in settings]


def _spread(experiment: Experiment, most: int, ends: bool = True) -> list[SweepSetting]:
    """Pick up to `most` settings at random.

    With `ends`, the design's first and last settings come before them, since extreme values are the
    likeliest to be refused.
    """
    size = experiment.size
    chosen = random.Random(0).sample(range(size), min(most, size))
    wanted = dict.fromkeys([0, size - 1, *chosen] if ends else chosen)
    found = {k: setting for k, setting in enumerate(experiment.settings()) if k in wanted}
    return [found[k] for k in wanted]
