"""The methods of a NumPy `Generator` that choose among values, built on its other draws."""

import numpy as np

from abm.engine.compiler.values import Value

_TOLERANCE = 2.0**-26
"""By this much the chances may miss 1, as in NumPy."""


def positions(rng: Value, count: int, size: int | None, replace: bool, p: Value) -> Value:
    """Draw the position, or the array of positions, that `rng.choice` takes its result from."""
    if count < 1 and size != 0:
        raise ValueError("there is nothing to choose from")
    if p is not None:
        totals = np.cumsum(p)
        if len(p) != count or np.min(p) < 0 or not abs(totals[count - 1] - 1) <= _TOLERANCE:
            raise ValueError("p needs a chance for each value, and they must add up to 1")
        if size is None:
            return _by_chance(rng, totals)
        if not replace:
            return _distinct_by_chance(rng, np.array(p, float), size)
        return np.array([_by_chance(rng, totals) for _ in range(size)], int)
    if size is None or replace:
        return rng.integers(count, size=size)
    return _distinct(rng, count, size)


def _by_chance(rng: Value, totals: Value) -> int:
    drawn, last, position = rng.random(), totals[len(totals) - 1], 0
    for total in totals:
        position += 1 if total / last <= drawn else 0
    return position


def _distinct_by_chance(rng: Value, chances: Value, size: int) -> Value:
    """Draw as many as are still wanted and keep the new ones, until there are enough."""
    if np.count_nonzero(chances) < size:
        raise ValueError("the sample is larger than the number of values with a chance")
    chosen: list[int] = []
    while len(chosen) < size:
        totals = np.cumsum(chances)
        for _ in range(size - len(chosen)):
            position = _by_chance(rng, totals)
            if chances[position]:
                chosen.append(position)
                chances[position] = 0
    return np.array(chosen, int)


def _distinct(rng: Value, count: int, size: int) -> Value:
    """Shuffle the end of all the positions if many are wanted, and else use Floyd's method."""
    if not 0 <= size <= count:
        raise ValueError("the sample is larger than the population")
    if count > 10_000 and size > count // 50:
        chosen = list(range(count))
    else:
        chosen = []
        for last in range(count - size, count):
            drawn = int(rng.integers(last + 1))
            chosen.append(last if drawn in chosen else drawn)
    for k in range(len(chosen) - 1, max(len(chosen) - size, 1) - 1, -1):
        other = rng.integers(k + 1)
        chosen[k], chosen[other] = chosen[other], chosen[k]
    return np.array(chosen[len(chosen) - size :], int)


def shuffle(rng: Value, x: Value) -> None:
    for k in range(len(x) - 1, 0, -1):
        other = rng.interval(k)
        x[k], x[other] = x[other], x[k]


def permuted_positions(rng: Value, count: int) -> Value:
    order = np.arange(count)
    shuffle(rng, order)
    return order
