"""Refuses a model whose runs do not follow from their seeds."""

import json
from collections.abc import Callable, Iterable

from abm.errors import InputError
from abm.experiments.adapters.interface import UNUSED_GENERATORS
from abm.experiments.running.runner import Runner
from abm.experiments.running.tasks import Outcome, Task

_ROUNDS = 2
_ADVICE = "pass the seed on, as in super().__init__(rng=rng)"


def refuse_unseeded(
    runner: Runner, task: Task, run: Callable[[list[Task]], Iterable[Outcome]]
) -> None:
    """Refuse a model if two runs with one seed differ, or if another seed changes nothing."""
    model = runner.shared[task.model]
    if model.is_on_engine:
        return

    def fingerprints(rounds: int, seeds: list[int]) -> list[dict[str, object]]:
        """A run that fails gives an empty one. The real runs will report its error."""
        keywords = task.keywords | {"rounds": rounds}
        tasks = [Task(k, task.model, keywords, seed, k, traces="") for k, seed in enumerate(seeds)]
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


def _differences(one: dict[str, object], other: dict[str, object]) -> list[str]:
    return [name for name in one if name in other and one[name] != other[name]]
