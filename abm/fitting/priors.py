"""The range of an unknown parameter."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from abm.errors import InputError
from abm.experiments.adapters.keywords import for_range
from abm.experiments.design.samples import check_range, from_unit
from abm.parameters import Parameter, check_names

MAX_UNKNOWNS = 12


class Range(NamedTuple):
    """The values that a parameter may have. A position from 0 to 1 stands for each of them."""

    parameter: Parameter
    start: float
    stop: float
    log: bool = False

    @property
    def is_whole(self) -> bool:
        return self.parameter.kind is int

    def values(self, positions: Any) -> np.ndarray:
        """The values at some positions. Evenly spread positions give the prior."""
        return from_unit(np.asarray(positions), self.is_whole, self.start, self.stop, self.log)

    def __str__(self) -> str:
        return f"{self.start:g} to {self.stop:g}"


def read_ranges(given: Any, parameters: Mapping[str, Parameter], owner: str) -> dict[str, Range]:
    """Check a user's ranges, which are written as for a sweep's sample."""
    if not (isinstance(given, Mapping) and given and all(isinstance(n, str) for n in given)):
        raise InputError(
            'ranges must give each unknown parameter its ends, such as {"cost": [0, 0.5]}'
        )
    if len(given) > MAX_UNKNOWNS:
        raise InputError(
            f"ranges has {len(given)} parameters, and a fit takes {MAX_UNKNOWNS}; fix some of them"
        )
    check_names(given, parameters, owner)
    parameters = {name: for_range(parameters[name], ends) for name, ends in given.items()}
    for name in given:
        if parameters[name].kind not in (int, float) or parameters[name].choices:
            raise InputError(
                f"{name} is not a number, so it has no range; "
                "fix it, fit once for each of its values, and compare the fits"
            )
    return {n: Range(parameters[n], **check_range(parameters[n], r)) for n, r in given.items()}


def settings_at(ranges: Mapping[str, Range], positions: np.ndarray) -> list[dict[str, Any]]:
    """Turn positions from 0 to 1 into the parameters' values."""
    columns = [
        span.values(column).astype(span.parameter.kind).tolist()
        for span, column in zip(ranges.values(), positions.T, strict=True)
    ]
    return [dict(zip(ranges, row, strict=True)) for row in zip(*columns, strict=True)]
