"""What is known of a parameter before the data: a range, or a distribution."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from abm.engine.parameters.distributions import draw, is_distribution
from abm.errors import InputError
from abm.experiments.adapters.keywords import for_range
from abm.experiments.design.samples import check_range, from_unit
from abm.parameters import Parameter, check_names

MAX_UNKNOWNS = 12
_QUANTILES = 2**20
_LEAST_ALLOWED = 0.25
"""A distribution with less than this share among the values that its parameter takes is a slip."""


@dataclass(frozen=True)
class Range:
    """The values that a parameter may have. A position from 0 to 1 stands for each of them."""

    parameter: Parameter
    start: float
    stop: float
    log: bool = False

    def values(self, positions: ArrayLike) -> np.ndarray:
        """The values at some positions. Evenly spread positions give the prior."""
        is_whole = self.parameter.kind is int
        return from_unit(np.asarray(positions), is_whole, self.start, self.stop, self.log)

    def __str__(self) -> str:
        return f"range of {self.start:g} to {self.stop:g}"


@dataclass(frozen=True)
class Distribution(Range):
    """A prior such as "beta(2, 50)".

    Its quantiles are a million sorted draws, so it means just what that text means as a value for
    each agent. It is cut off where the parameter has no values.
    """

    text: str = ""
    quantiles: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False, compare=False)

    def values(self, positions: ArrayLike) -> np.ndarray:
        rows = (np.asarray(positions) * len(self.quantiles)).astype(int)
        return self.quantiles.take(rows, mode="clip")

    def __str__(self) -> str:
        return f"prior, {self.text}"


def read_ranges(given: object, parameters: Mapping[str, Parameter], owner: str) -> dict[str, Range]:
    """Check a user's ranges, which are written as for a sweep's sample or as distributions."""
    if not (isinstance(given, Mapping) and given and all(isinstance(n, str) for n in given)):
        raise InputError(
            'ranges must give each unknown parameter its ends, such as {"cost": [0, 0.5]}'
        )
    if len(given) > MAX_UNKNOWNS:
        raise InputError(
            f"ranges has {len(given)} parameters, and a fit takes {MAX_UNKNOWNS}; fix some of them"
        )
    check_names(given, parameters, owner)
    return {name: _read_range(for_range(parameters[name], r), r) for name, r in given.items()}


def _read_range(parameter: Parameter, given: object) -> Range:
    name = parameter.name
    if parameter.kind not in (int, float) or parameter.choices:
        raise InputError(
            f"{name} is not a number, so it has no range; "
            "fix it, fit once for each of its values, and compare the fits"
        )
    if not isinstance(given, str):
        return Range(parameter, **check_range(parameter, given))
    if not is_distribution(given):
        raise InputError(
            f'give {name} a range such as [0, 1] or a distribution such as "beta(2, 50)", '
            f'not "{given:.60}"'
        )
    draws = draw(name, given, _QUANTILES, seed=0)
    if draws.dtype.kind not in "iuf" or draws.ndim != 1:
        raise InputError(f'the prior of {name}, "{given:.60}", does not give single numbers')
    is_allowed = np.isfinite(draws) & (draws >= parameter.low) & (draws <= parameter.high)
    if parameter.kind is int:
        is_allowed &= draws % 1 == 0
    if is_allowed.mean() < _LEAST_ALLOWED:
        raise InputError(f'{name} must be {parameter.allowed}, and most of "{given:.60}" is not')
    draws = np.sort(draws[is_allowed])
    if draws[0] == draws[-1]:
        raise InputError(f'the prior of {name}, "{given:.60}", has one value; put that in fixed')
    return Distribution(parameter, draws[0], draws[-1], text=given.strip(), quantiles=draws)


def settings_at(ranges: Mapping[str, Range], positions: np.ndarray) -> list[dict[str, float]]:
    """Turn positions from 0 to 1 into the parameters' values."""
    columns = [
        span.values(column).astype(span.parameter.kind).tolist()
        for span, column in zip(ranges.values(), positions.T, strict=True)
    ]
    return [dict(zip(ranges, row, strict=True)) for row in zip(*columns, strict=True)]
