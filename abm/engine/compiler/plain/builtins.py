"""Python's own functions on several values, such as `sum` and `sorted`."""

import math
import statistics
import sys
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from abm.engine.compiler.plain import append_to_new, put_in_new
from abm.engine.compiler.values import Value

Key = Callable[[Value], Value] | None
COMPENSATES_SUMS = sys.version_info >= (3, 12)


def fill_new(items: list[Value], values: Iterable[Value]) -> None:
    for value in values:
        append_to_new(items, value)


def fill_room(items: list[Value], values: Iterable[Value]) -> int:
    """Do the same more quickly for a list that is sure to have room, and return the count."""
    count = 0
    for value in values:
        put_in_new(items, count, value)
        count += 1
    return count


def total_of(values: Iterable[Value], start: Value = 0) -> Value:
    for value in values:
        start = start + value
    return start


def compensated_total(values: Iterable[Value], start: Value = 0) -> Value:
    """From version 3.12, Python keeps track of the rounding error by Neumaier's method."""
    total, error = start, 0
    for value in values:
        after = total + value
        error += (total - after) + value if abs(total) >= abs(value) else (value - after) + total
        total = after
    return total + error if math.isfinite(error) else total


def total_of_arrays(values: Iterable[Value], start: Value = 0) -> Value:
    """With no values the result is an array of one number, which broadcasts as a number does."""
    total = None
    for value in values:
        total = np.array(start + value) if total is None else np.array(total + value)
    return np.full(1, start) if total is None else total


def product(values: Iterable[Value], start: Value = 1) -> Value:
    for value in values:
        start = start * value
    return start


def any_of(values: Iterable[Value]) -> bool:
    for value in values:  # noqa: SIM110
        if value:
            return True
    return False


def all_of(values: Iterable[Value]) -> bool:
    for value in values:  # noqa: SIM110
        if not value:
            return False
    return True


def count_of(values: Iterable[Value]) -> int:
    count = 0
    for _ in values:
        count += 1
    return count


def first_of(values: Iterable[Value], *default: Value) -> Value:
    for value in values:
        return value
    if not default:
        raise StopIteration
    return default[0]


def contains(values: Iterable[Value], wanted: Value) -> bool:
    return any_of(value == wanted for value in values)


def extreme(values: Iterable[Value], is_least: bool, key: Key, *default: Value) -> Value:
    """Stand in for `min` or `max`, which keep the first among equals."""
    best: Value = None
    for value in values:
        size = value if key is None else key(value)
        if best is None or (size < best[1] if is_least else size > best[1]):
            best = value, size
    if best is None:
        if default:
            return default[0]
        raise ValueError("min() or max() of nothing")
    return best[0]


def extreme_item(values: Sequence[Value], is_least: bool) -> Value:
    """Do the same more quickly, for values that can be indexed and have no key."""
    if not len(values):
        raise ValueError("min() or max() of nothing")
    best = values[0]
    for k in range(1, len(values)):
        value = values[k]
        best = value if (value < best if is_least else value > best) else best
    return best


def sorting_order(keys: Sequence[Value], reverse: bool) -> list[int]:
    """Return the keys' positions in rising order, by Shell's sort. Equals keep their order."""
    order, gap = list(range(len(keys))), len(keys)
    while gap > 1:
        gap = 1 if gap < 12 else gap * 4 // 9
        for end in range(gap, len(order)):
            moving, k = order[end], end
            while k >= gap:
                other = order[k - gap]
                low, high = (keys[other], keys[moving]) if reverse else (keys[moving], keys[other])
                if not (low < high or (moving < other and not high < low)):
                    break
                order[k] = other
                k -= gap
            order[k] = moving
    return order


def in_order(values: Iterable[Value], *, key: Key = None, reverse: bool = False) -> list[Value]:
    items = list(values)
    keys = items if key is None else [key(item) for item in items]
    return [items[k] for k in sorting_order(keys, reverse)]


def positions_in_slice(length: int, start: int | None, stop: int | None, step: int) -> range:
    lowest, highest = (0, length) if step > 0 else (-1, length - 1)
    first = (lowest if step > 0 else highest) if start is None else _bound(start, length)
    last = (highest if step > 0 else lowest) if stop is None else _bound(stop, length)
    return range(min(max(first, lowest), highest), min(max(last, lowest), highest), step)


def _bound(index: int, length: int) -> int:
    return index + length if index < 0 else index


def quotient_and_remainder(a: Value, b: Value) -> tuple[Value, Value]:
    return a // b, a % b


def distance(p: Sequence[float], q: Sequence[float]) -> float:
    """Stand in for `math.dist`, which may differ from this in the last bit."""
    return math.sqrt(total_of((a - b) * (a - b) for a, b in zip(p, q, strict=True)))


def is_close(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    gap = abs(a - b)
    return a == b or (math.isfinite(gap) and gap <= max(rel_tol * max(abs(a), abs(b)), abs_tol))


def rounded(x: float, digits: int) -> float:
    """Stand in for `round`, which goes by the exact value of x where x · 10ⁿ ends in a half."""
    scale = 10.0 ** abs(digits)
    scaled = x * scale if digits >= 0 else x / scale
    if not abs(scaled) < 2.0**52:
        return x
    whole = float(np.rint(scaled))
    if abs(scaled - whole) == 0.5:
        excess = _product_error(x, scale) if digits >= 0 else (x - scaled * scale)
        if excess:
            whole = scaled + (0.5 if excess > 0 else -0.5)
    return whole / scale if digits >= 0 else whole * scale


def _product_error(a: float, b: float) -> float:
    """The exact a · b less the rounded one, by Dekker's method."""
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return ((a_high * b_high - a * b) + a_high * b_low + a_low * b_high) + a_low * b_low


def _halves(x: float) -> tuple[float, float]:
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high


def each_of(values: Iterable[Value], function: Callable[[Value], None]) -> None:
    for value in values:
        function(value)


def mean_of(values: Iterable[float]) -> float:
    """Stand in for `statistics.mean`, whose exact sum may differ from this in the last bit."""
    total, count = 0.0, 0
    for value in values:
        total, count = total + value, count + 1
    if not count:
        raise statistics.StatisticsError("a mean needs at least one value")
    return float(total) / count


def member_with_value(members: tuple[Value, ...], wanted: Value) -> Value:
    """Stand in for calling an Enum."""
    for member in members:
        if member.value == wanted:
            return member
    raise ValueError("the Enum has no member with that value")
