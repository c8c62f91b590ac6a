"""Trials before the first run: faults that show only when a model is built, and what runs cost."""

import contextlib
import random
import time
from collections.abc import Sequence
from typing import NamedTuple

from abm.errors import InputError
from abm.experiments.experiment import Experiment
from abm.experiments.point import Point
from abm.experiments.runner import Runner
from abm.experiments.summary import check_plotted

_MOST_BUILT = 2000
_MOST_TIMED = 12
_SECONDS = 2.0
_TRIAL_SECONDS = 0.01
_BYTES_A_CELL = 19


class Cost(NamedTuple):
    """What an average run takes."""

    seconds: float
    bytes: float


def try_building(
    experiment: Experiment, plotted: Sequence[str] = (), *, own_code: bool = False
) -> None:
    """Build a model for every setting or, if that takes too long, for settings from all over.

    Users' own code is left to the workers, since it could end this process, unless `own_code` or
    there are names of `plotted` measures to check.
    """
    spent, measures = 0.0, set[str]()
    for number, point in enumerate(_spread(experiment, _MOST_BUILT)):
        if point.own_code and not (own_code or plotted):
            continue
        start = time.perf_counter()
        try:
            with experiment.runner.built(point.task(0)) as model:
                if number == 0:
                    model.advance(min(1, experiment.rounds))  # loads the loop once, for every fork
                if plotted:
                    history = experiment.renamed(model.datacollector.model_vars)
                    measures |= {n for n, rows in history.items() if _can_plot(n, rows[-1])}
        except InputError as error:
            where = experiment.describe(point)
            raise InputError(f"with {where}: {error}" if where else str(error)) from None
        except Exception:
            pass  # not a fault of the design; the run will record it
        spent += (time.perf_counter() - start) * (number > 0)
        if spent > _SECONDS:
            break
    if measures:
        check_plotted(plotted, sorted(measures))


def _can_plot(name: str, value: object) -> bool:
    return name == "regime" or not (name == "round" or isinstance(value, str))


def estimate(experiment: Experiment) -> Cost | None:
    """Time the first rounds of a few settings. None if all of them fail."""
    costs: list[Cost] = []
    points = _spread(experiment, _MOST_TIMED, ends=False)
    with contextlib.suppress(Exception), experiment.runner.built(points[0].task(0)) as model:
        model.advance(1)  # compiling is not a run's cost
    deadline = time.perf_counter() + _SECONDS
    for point in points:
        with contextlib.suppress(Exception):
            costs.append(_cost(experiment.runner, point))
        if time.perf_counter() > deadline:
            break
    return Cost(*(sum(part) / len(costs) for part in zip(*costs, strict=True))) if costs else None


def _cost(runner: Runner, point: Point) -> Cost:
    start = time.perf_counter()
    with runner.built(task := point.task(0)) as model:
        built, done = time.perf_counter(), 0
        while done < runner.rounds and time.perf_counter() - built < _TRIAL_SECONDS:
            model.advance(rounds := min(3 * done + 1, runner.rounds - done))
            done += rounds
        ran = time.perf_counter()
        outcome = runner.outcome(task, model)
        seconds = (ran - built) * runner.rounds / max(done, 1)
        seconds += built - start + time.perf_counter() - ran
        measures = len(model.datacollector.model_vars)
        cells = 3 + len(point.cells) + 3 * measures  # a measure is in the store too, with its name
        if runner.series:
            cells += (runner.rounds // max(runner.series, runner.step) + 1) * (measures + 2)
        if runner.agents:
            cells += model.network.n * len(model.agent_columns())
    return Cost(seconds, cells * _BYTES_A_CELL + len(outcome.agents or b""))


def _spread(experiment: Experiment, most: int, ends: bool = True) -> list[Point]:
    """Some settings in a shuffled order, after the two ends, where faults are likeliest."""
    size = experiment.size
    chosen = random.Random(0).sample(range(size), min(most, size))
    wanted = dict.fromkeys([0, size - 1, *chosen] if ends else chosen)
    points = {k: point for k, point in enumerate(experiment.points()) if k in wanted}
    return [points[k] for k in wanted]
