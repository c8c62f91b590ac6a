"""At which rounds a run is measured."""

from collections.abc import Iterable, Mapping
from typing import Any

from abm.engine.parameters.declarations import MAX_ROUNDS
from abm.engine.running.clock import MAX_HISTORY_CELLS
from abm.errors import InputError
from abm.experiments.adapters.interface import ModelAdapter
from abm.parameters import Parameter

_MOST_STEPS = MAX_HISTORY_CELLS // 10
_SPACING = Parameter(name="series (the rounds between its rows)", kind=int, low=0, high=MAX_ROUNDS)
_EVERY_ROUND = Parameter(name="rounds_per_step", kind=int, default=1, low=1)

Series = int | tuple[int, ...]
"""0 for no series, the number of rounds between its rows, or the rounds of its rows in order."""


def check_series(given: Any, rounds: int) -> Series:
    """Check a sweep's `series`, and return it as a spacing or as a sorted tuple of rounds."""
    if isinstance(given, bool):
        return int(given)
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        return _SPACING.check(given)
    one_round = Parameter(name="a round in series", kind=int, low=0, high=rounds)
    if not (listed := {one_round.check(round_) for round_ in given}):
        raise InputError("series lists no rounds; give some, such as [30, 100, 410], or false")
    return tuple(sorted(listed))


def rounds_per_step(
    model: ModelAdapter, fixed: Mapping[str, Any], rounds: int, series: Series
) -> int:
    """Choose the length of a step: the longest that still records the series, as that is fastest.

    It changes no result, since a model leaves out only the rows that nothing could notice. But
    reporters are asked for every row that `model.run` would have, as one may fail in any. A
    `rounds_per_step` among the fixed values is checked and used.
    """
    parameter = model.own_parameters.get("rounds_per_step", _EVERY_ROUND)
    if "rounds_per_step" in fixed:
        step = parameter.check(fixed["rounds_per_step"])
    elif fixed.get("model_reporters"):
        step = parameter.default
    else:  # the runner cuts a step short at each round that a series lists
        step = series if series and isinstance(series, int) else max(rounds, 1)
    if rounds > step * _MOST_STEPS:
        raise InputError(
            f"a run's history would pass {_MOST_STEPS:,} rows; space them more widely, "
            "with series or rounds_per_step"
        )
    return step
