"""Refuses to vary a parameter whose value the user's own code overwrites before it can act."""

from collections.abc import Sequence

from abm.errors import InputError
from abm.experiments.running.runner import Runner
from abm.experiments.running.tasks import RunTasks, Task

_SEEDS = 3
"""One seed might by chance give two nearby values the same start."""
_ROUNDS = 20
"""Long enough for every agent to have had a turn, in which she may overwrite her value."""


def refuse_overwritten(
    runner: Runner,
    task: Task,
    name: str,
    values: Sequence[object],
    run: RunTasks,
) -> None:
    """Refuse a parameter if short runs with different values of it end in the very same model."""
    chosen = task.keywords.get("agent_class")
    owners = runner.shared[task.model].may_overwrite(name, chosen and runner.shared[chosen])
    if not owners or len(values) < 2:
        return
    keywords = task.keywords | {"rounds": min(task.keywords["rounds"], _ROUNDS)}
    for seed in range(_SEEDS):
        trials = [
            Task(k, task.model, keywords | {name: value}, seed, k, fingerprint_without=name)
            for k, value in enumerate(values)
        ]
        outcomes = list(run(trials))
        if any(o.error for o in outcomes) or len({o.measures for o in outcomes}) > 1:
            return
    raise InputError(
        f"varying {name} would change nothing, since the code of {owners} overwrites it; "
        f"let that code build on the given value, or leave {name} out"
    )
