"""At which rounds a run is measured."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from abm.engine.clock import MAX_HISTORY_CELLS
from abm.engine.model import PairModel
from abm.engine.settings import MAX_ROUNDS
from abm.errors import InputError
from abm.parameters import Parameter

_MOST_STEPS = MAX_HISTORY_CELLS // 10
_SPACING = Parameter(name="series (the rounds between its rows)", kind=int, low=0, high=MAX_ROUNDS)

Series = int | tuple[int, ...]
"""0 for no series, the number of rounds between its rows, or the rounds of its rows in order."""


def check_series(given: Any, rounds: int) -> Series:
    """Check a sweep's `series`, and return it as a spacing or as a sorted tuple of rounds.

    Parameters
    ----------
    given
        True, False, the number of rounds between rows, or a list of rounds.
    rounds
        The length of each run.

    Examples
    --------
    >>> check_series(True, 100), check_series([100, 30], 100)
    (1, (30, 100))
    """
    if isinstance(given, bool):
        return int(given)
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        return _SPACING.check(given)
    one_round = Parameter(name="a round in series", kind=int, low=0, high=rounds)
    if not (listed := {one_round.check(round_) for round_ in given}):
        raise InputError("series lists no rounds; give some, such as [30, 100, 410], or false")
    return tuple(sorted(listed))


def rounds_per_step(
    model: type[PairModel], fixed: Mapping[str, Any], rounds: int, series: Series
) -> int:
    """Choose the length of a step: the longest that still records the series, as that is fastest.

    A model with its own `step`, or with reporters, would notice the difference, so it keeps its
    default.

    Parameters
    ----------
    model
        The model's class.
    fixed
        The sweep's fixed values. A `rounds_per_step` among them is checked and used.
    rounds, series
        The length of each run, and the result of `check_series`.

    Examples
    --------
    >>> rounds_per_step(abm.VoterModel, {}, 1000, series=50)
    50
    """
    parameter = model.own_parameters()["rounds_per_step"]
    if "rounds_per_step" in fixed:
        step = parameter.check(fixed["rounds_per_step"])
    else:  # the runner cuts a step short at each round that a series lists
        wanted = series if series and isinstance(series, int) else max(rounds, 1)
        step = model.longest_step(wanted, has_reporters=bool(fixed.get("model_reporters")))
    if isinstance(series, tuple) and model.has_own_step():
        waves = [round_ for round_ in series if round_ < rounds]
        if missed := [wave for wave in waves if wave % step]:
            raise InputError(
                f"series has round {missed[0]}, which the model's own steps of {step} rounds pass "
                f"over; set rounds_per_step to {math.gcd(*waves)}"
            )
    if rounds > step * _MOST_STEPS:
        raise InputError(
            f"a run's history would pass {_MOST_STEPS:,} rows; space them more widely, "
            "with series or rounds_per_step"
        )
    return step
