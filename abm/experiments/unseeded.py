"""Refuses a plain Mesa model whose runs do not follow from their seeds and their values."""

import json
from typing import NoReturn

from abm.errors import InputError, suggest
from abm.experiments.adapters.interface import UNUSED_GENERATORS
from abm.experiments.running.runner import Runner
from abm.experiments.running.tasks import RunTasks, Task

_ROUNDS = 2
_ADVICE = "pass the seed on, as in super().__init__(rng=rng)"


def refuse_unseeded(runner: Runner, task: Task, run: RunTasks) -> None:
    """Refuse a model if two runs with one seed differ, or if another seed changes nothing.

    Once its runs are known to repeat, they can also show whether it reads its `**keywords`.
    """
    model = runner.shared[task.model]
    if model.is_on_engine:
        return

    def fingerprints(rounds: int, seeds: list[int]) -> list[dict[str, object]]:
        """A run that fails gives an empty one. The real runs will report its error."""
        keywords = task.keywords | {"rounds": rounds}
        tasks = [
            Task(k, task.model, keywords, seed, k, fingerprint_without="")
            for k, seed in enumerate(seeds)
        ]
        outcomes = sorted(run(tasks), key=lambda outcome: outcome.id)
        return [json.loads(outcome.measures, parse_constant=str) for outcome in outcomes]

    seed, rounds = task.seed, task.keywords["rounds"]
    first, again, reseeded = fingerprints(min(rounds, _ROUNDS), [seed, seed, seed ^ 1])
    different = _differences(first, again)
    # A generator with no seed does no harm if the model never draws from it, even late in a run.
    if different == [UNUSED_GENERATORS] and rounds > _ROUNDS:
        different = _differences(*fingerprints(rounds, [seed, seed]))
    if different and different != [UNUSED_GENERATORS]:
        raise InputError(
            f"two runs of {model.name} with one seed differ in {different[0]}, so its runs could "
            f"not be repeated; {_ADVICE}, draw only from self.random and self.rng, and do not "
            "loop over a set of agents"
        )
    if first and first == reseeded:
        raise InputError(
            f"{model.name} makes the same draws whatever seed it is given, so its replicates would "
            f"be copies of one run; {_ADVICE}"
        )
    for name in model.undeclared:
        if not any(_is_read(name, task, length, run) for length in (min(rounds, _ROUNDS), rounds)):
            declared = [known for known in model.own_parameters if known not in model.undeclared]
            raise InputError(
                f'unknown parameter "{name}" for {model.name}, whose **keywords had no use for it '
                f"in a trial run; {suggest(name, declared)} (if only some runs read it, name it "
                "in the __init__ of a subclass, and pass it on)"
            )


class _Unusable:
    """A value that can be stored and passed on, but fails in arithmetic, a comparison or a test."""

    def __eq__(self, other: object = None) -> NoReturn:
        raise TypeError("this value only stands in for a parameter")

    __bool__ = __eq__


def _is_read(name: str, task: Task, rounds: int, run: RunTasks) -> bool:
    """Whether a run goes differently if a keyword has a value that cannot be used."""
    usual = task.keywords | {"rounds": rounds}
    one, other = run(
        [
            Task(k, task.model, keywords, task.seed, k)
            for k, keywords in enumerate([usual, usual | {name: _Unusable()}])
        ]
    )
    return (one.error, one.measures) != (other.error, other.measures)


def _differences(one: dict[str, object], other: dict[str, object]) -> list[str]:
    return [name for name in one if name in other and one[name] != other[name]]
