"""Refuses a model whose runs do not follow from their seeds."""

import json
from collections.abc import Callable, Iterable

from abm.errors import InputError
from abm.experiments.running.runner import Runner
from abm.experiments.running.tasks import Outcome, Task

_ROUNDS = 2


def refuse_unseeded(
    runner: Runner, task: Task, run: Callable[[list[Task]], Iterable[Outcome]]
) -> None:
    """Make the start of a run twice, and refuse the model if the two differ."""
    model = runner.shared[task.model]
    if model.is_on_engine:
        return
    keywords = task.keywords | {"rounds": min(task.keywords["rounds"], _ROUNDS)}
    outcomes = list(run([Task(k, task.model, keywords, task.seed, k, traces="") for k in (0, 1)]))
    if any(outcome.error for outcome in outcomes):  # which the runs will report
        return
    one, other = (json.loads(outcome.measures, parse_constant=str) for outcome in outcomes)
    if different := [name for name in one | other if one.get(name) != other.get(name)]:
        raise InputError(
            f"two runs of {model.name} with one seed differ in {different[0]}, so its runs could "
            "not be repeated; pass the seed on, as in super().__init__(rng=rng), draw only from "
            "self.random and self.rng, and do not loop over a set of agents"
        )
