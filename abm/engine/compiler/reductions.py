"""Python's `sum`, `min` and the like, written out as loops for the translator to read.

Python itself never runs these. Each must give just what the built-in function gives.
"""

import math
import sys
from typing import Any


def _sum(values: Any, total: Any = 0) -> Any:
    for value in values:
        total = total + value
    return total


def _compensated_sum(values: Any, total: Any = 0) -> Any:
    """From version 3.12, Python keeps track of the rounding error by Neumaier's method."""
    error = 0
    for value in values:
        after = total + value
        error += (total - after) + value if abs(total) >= abs(value) else (value - after) + total
        total = after
    return total + error if math.isfinite(error) else total


def _any(values: Any) -> bool:
    for value in values:  # noqa: SIM110
        if value:
            return True
    return False


def _all(values: Any) -> bool:
    for value in values:  # noqa: SIM110
        if not value:
            return False
    return True


def _count(values: Any) -> int:
    count = 0
    for _ in values:
        count += 1
    return count


def contains(values: Any, wanted: Any) -> bool:
    return any(value == wanted for value in values)


def _least(values: Any, key: Any, sign: int, default: Any, has_default: bool, unset: Any) -> Any:
    """Stand in for `min`, or for `max` if `sign` is -1.

    `unset` is the translator's placeholder, which takes on the type of whatever replaces it.
    """
    best, least, found = unset, 0.0, False
    for value in values:
        size = sign * (value if key is None else key(value))
        if not found or size < least:
            best, least, found = value, size, True
    if has_default:
        return best if found else default
    if not found:
        raise ValueError("min() or max() of nothing")
    return best


REDUCTIONS = {
    sum: _compensated_sum if sys.version_info >= (3, 12) else _sum,
    any: _any,
    all: _all,
    len: _count,
    min: _least,
    max: _least,
}
