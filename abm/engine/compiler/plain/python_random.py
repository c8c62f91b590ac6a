"""The class of `model.random`."""

import math
import random
from collections.abc import MutableSequence, Sequence
from typing import TypeVar

from abm.engine.compiler.plain import is_compiled
from abm.engine.compiler.values import LARGEST_WHOLE, Value

Item = TypeVar("Item")
_FEW = 16


class ModelRandom(random.Random):
    """A `random.Random` whose everyday methods can be compiled.

    Agents in Python and compiled agents run this same code, and so draw the same values. It rests
    on `random()` alone, whose numbers Python promises to keep from one version to the next.
    """

    def choice(self, seq: Value) -> Value:
        if not len(seq):
            raise IndexError("Cannot choose from an empty sequence")
        return seq[int(self.random() * len(seq))]

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        values = range(start) if stop is None else range(start, stop, step)
        if not values:
            raise ValueError("empty range for randrange()")
        if not is_compiled() and abs(values.stop - values.start) > LARGEST_WHOLE:
            return super().randrange(start, stop, step)
        return values[int(self.random() * len(values))]

    def randint(self, a: int, b: int) -> int:
        return self.randrange(a, b + 1)

    def shuffle(self, x: MutableSequence[Item]) -> None:
        for k in range(len(x) - 1, 0, -1):
            other = int(self.random() * (k + 1))
            x[k], x[other] = x[other], x[k]

    def sample(self, population: Value, k: int, *, counts: Value = None) -> list[Value]:
        if counts is not None or not (is_compiled() or _is_short_sequence(population)):
            return super().sample(population, k, counts=counts)
        size = len(population)
        if not 0 <= k <= size:
            raise ValueError("Sample larger than population or is negative")
        chosen: list[int] = []
        if k <= _FEW or k * k <= size:  # drawing again after a repeat is then the quicker way
            while len(chosen) < k:
                position = int(self.random() * size)
                if position not in chosen:
                    chosen.append(position)
        else:
            left = list(range(size))
            for last in range(size - 1, size - k - 1, -1):
                position = int(self.random() * (last + 1))
                chosen.append(left[position])
                left[position] = left[last]
        return [population[position] for position in chosen]

    def choices(
        self, population: Value, weights: Value = None, *, cum_weights: Value = None, k: int = 1
    ) -> list[Value]:
        if not is_compiled():  # Python's own gives the same values as the code below
            return super().choices(population, weights, cum_weights=cum_weights, k=k)
        if weights is None and cum_weights is None:
            return [self.choice(population) for _ in range(k)]
        if weights is not None and cum_weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        totals = _running_totals(weights) if cum_weights is None else cum_weights
        if len(totals) != len(population):
            raise ValueError("The number of weights does not match the population")
        if not len(totals):
            raise IndexError("Cannot choose from an empty sequence")
        total = totals[len(totals) - 1]
        if not 0 < total < math.inf:
            raise ValueError("Total of weights must be greater than zero, and finite")
        return [population[_first_above(totals, self.random() * total)] for _ in range(k)]

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """Python's own keeps a second number for the next call, which compiled code cannot."""
        return self.normalvariate(mu, sigma)


def _is_short_sequence(values: object) -> bool:
    return isinstance(values, list) or (isinstance(values, Sequence) and len(values) <= 2**32)


def _running_totals(weights: Value) -> list[float]:
    totals = [float(weight) for weight in weights]
    for k in range(1, len(totals)):
        totals[k] += totals[k - 1]
    return totals


def _first_above(totals: Sequence[float], drawn: float) -> int:
    low, high = 0, len(totals) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if drawn < totals[middle] else (middle + 1, high)
    return low
