"""Refuses to vary a parameter whose value the user's own code overwrites before it can act."""

from collections.abc import Callable, Iterable, Sequence

from abm.engine.parameters.declarations import own_parameters
from abm.engine.user_classes import may_assign
from abm.errors import InputError
from abm.experiments.running.runner import Runner
from abm.experiments.running.tasks import Outcome, Task

_SEEDS = 3
"""One seed might by chance give two nearby values the same start."""
_ROUNDS = 20
"""Long enough for every agent to have had a turn, in which she may overwrite her value."""


def refuse_overwritten(
    runner: Runner,
    task: Task,
    name: str,
    values: Sequence[object],
    run: Callable[[list[Task]], Iterable[Outcome]],
) -> None:
    """Refuse a parameter if short runs with different values of it end in the very same model."""
    model_class = runner.shared[task.model]
    chosen = task.keywords.get("agent_class")
    agent_class = runner.shared[chosen] if chosen else model_class.agent_class
    parameters = own_parameters(model_class)
    if name not in parameters or len(values) < 2:
        return
    target = parameters[(parameters[name].for_group or (name,))[0]]
    if not may_assign({name, target.name, target.starts or name}, [model_class, agent_class]):
        return
    keywords = task.keywords | {"rounds": min(task.keywords["rounds"], _ROUNDS)}
    for seed in range(_SEEDS):
        trials = [
            Task(k, task.model, keywords | {name: value}, seed, k, traces=name)
            for k, value in enumerate(values)
        ]
        outcomes = list(run(trials))
        if any(o.error for o in outcomes) or len({o.measures for o in outcomes}) > 1:
            return
    raise InputError(
        f"varying {name} would change nothing, since the code of {model_class.__name__} or of "
        f"{agent_class.__name__} overwrites it; let that code build on the given value, or leave "
        f"{name} out"
    )
