"""The range that an experiment suggests: as much of a parameter's slider as the model takes."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import numpy as np

from abm.app.controls import slider_range
from abm.app.page_sweep import check_can_vary
from abm.app.scenario import Scenario
from abm.errors import InputError

_STOPS = 101


def usable_range(scenario: Scenario, name: str, build: Callable[[Scenario], Any]) -> list[float]:
    """The lowest and the highest value on the parameter's slider for which `build` succeeds.

    The limits depend on the other settings: with a weak tie between the groups, gamma can be
    larger. They are found by bisection, outwards from a value that works.
    """
    check_can_vary(scenario, [name])
    parameter = scenario.parameters[name]
    values = list(parameter.slider or ())
    if len(values) <= 2:
        evenly = np.linspace(*slider_range(parameter), _STOPS)
        rounded = evenly.round() if parameter.kind is int else evenly.round(10)
        values = [parameter.kind(value) for value in np.unique(rounded)]
    refusals: list[InputError] = []

    def is_refused(value: float) -> bool:
        try:
            build(scenario.with_values({name: value}))
        except InputError as error:
            refusals.append(error)
            return True
        return False

    def farthest(outwards: list[float]) -> float:
        if len(outwards) == 1 or not is_refused(outwards[-1]):
            return outwards[-1]
        return outwards[bisect_left(outwards, True, lo=1, key=is_refused) - 1]

    now = scenario.values.get(name, parameter.default)
    nearest = [int(abs(np.array(values) - now).argmin())] if isinstance(now, int | float) else []
    for start in (*nearest, 0, len(values) // 2, len(values) - 1):
        if not is_refused(values[start]):
            low, high = farthest(values[start::-1]), farthest(values[start:])
            if low < high:
                return [low, high]
    raise InputError(f"{name} cannot be varied with these settings: {refusals[0]}")
