"""NumPy's functions on arrays of one dimension. Their first argument is always such an array.

Sums are taken from the first number to the last, so they may differ from NumPy's in the last bit.
"""

import builtins
import math
from collections.abc import Callable

import numpy as np

from abm.engine.compiler.plain import as_numpy, put
from abm.engine.compiler.plain.builtins import (
    all_of,
    any_of,
    product,
    sorting_order,
    total_of,
)
from abm.engine.compiler.values import Value

Vector = Value


def copy_into(target: Vector, values: Vector) -> None:
    for k in range(len(target)):
        if target.ndim > 1:
            copy_into(target[k], values[k])
        else:
            put(target, k, values[k])


def set_at(target: Vector, positions: Vector, values: Vector) -> None:
    for k in range(len(positions)):
        target[_position(positions[k], len(target))] = values[k]


def items_at(a: Vector, positions: Vector) -> Vector:
    return np.array([a[_position(k, len(a))] for k in positions], a.dtype)


def _position(index: int, length: int) -> int:
    if not -length <= index < length:
        raise IndexError("index out of range")
    return index + length if index < 0 else index


def positions_of(mask: Vector, length: int) -> Vector:
    if len(mask) != length:
        raise IndexError("the boolean index has another length than the array")
    return flatnonzero(mask)


def sum(a: Vector) -> Value:
    return as_numpy(total_of(a, 0.0 if a.dtype is float else 0))


def prod(a: Vector) -> Value:
    return as_numpy(product(a, 1.0 if a.dtype is float else 1))


def mean(a: Vector) -> Value:
    return sum(a) / len(a)


def average(a: Vector, *, weights: Vector = None) -> Value:
    if weights is None:
        return mean(a)
    if not np.sum(weights):
        raise ZeroDivisionError("the weights add up to zero")
    return np.dot(a, weights) / np.sum(weights)


def var(a: Vector, *, ddof: int = 0) -> Value:
    gaps = a - mean(a)
    return sum(gaps * gaps) / np.maximum(len(a) - ddof, 0)


def std(a: Vector, *, ddof: int = 0) -> Value:
    return np.sqrt(var(a, ddof=ddof))


def dot(a: Vector, b: Vector) -> Value:
    if len(a) != len(b):
        raise ValueError("the arrays have different lengths")
    return sum(np.multiply(a, b))


def norm(a: Vector, *, ord: float = 2) -> Value:
    if ord == 1:
        return sum(np.abs(a)) * 1.0
    if ord == 2:
        return np.sqrt(sum(a * 1.0 * a))
    return max(np.abs(a)) * 1.0 if ord == math.inf else sum(np.abs(a) ** (ord * 1.0)) ** (1 / ord)


def _position_of_extreme(a: Vector, is_least: bool) -> int:
    """NaN beats every number here, as it does in NumPy."""
    if not len(a):
        raise ValueError("an empty array has no least or greatest value")
    position, best = 0, a[0]
    for k in range(1, len(a)):
        value = a[k]
        if best == best and not (value >= best if is_least else value <= best):
            position, best = k, value
    return position


def argmin(a: Vector) -> Value:
    return as_numpy(_position_of_extreme(a, True))


def argmax(a: Vector) -> Value:
    return as_numpy(_position_of_extreme(a, False))


def min(a: Vector) -> Value:
    return a[argmin(a)]


def max(a: Vector) -> Value:
    return a[argmax(a)]


def any(a: Vector) -> Value:
    return as_numpy(any_of(a))


def all(a: Vector) -> Value:
    return as_numpy(all_of(a))


def count_nonzero(a: Vector) -> Value:
    return sum(a != 0)


def array_equal(a: Vector, b: Vector) -> bool:
    return len(a) == len(b) and all_of(a[k] == b[k] for k in range(len(a)))


def flatnonzero(a: Vector) -> Vector:
    positions, found = np.empty(len(a), int), 0
    for k in range(len(a)):
        put(positions, found, k)  # the next one overwrites it unless it counts
        found += 1 if a[k] else 0
    return positions[:found]


def nonzero(a: Vector) -> tuple[Vector]:
    return (flatnonzero(a),)


def cumsum(a: Vector) -> Vector:
    totals, total = np.empty(len(a), float if a.dtype is float else int), 0
    for k in range(len(a)):
        total += a[k]
        put(totals, k, total)
    return totals


def bincount(a: Vector, *, minlength: int = 0) -> Vector:
    if len(a) and min(a) < 0:
        raise ValueError("bincount needs numbers from 0 up")
    counts = np.zeros(np.maximum(max(a) + 1 if len(a) else 0, minlength), int)
    for value in a:
        put(counts, value, counts[value] + 1)
    return counts


def sort(a: Vector) -> Vector:
    a = np.array(a)
    return items_at(a, argsort(a))


def argsort(a: Vector) -> Vector:
    return np.array(sorting_order([(value != value, value) for value in a], False), int)  # NaN last


def median(a: Vector) -> Value:
    if not len(a) or any(a != a):
        return np.float64(math.nan)
    ordered = sort(a)
    return (ordered[(len(a) - 1) // 2] * 1.0 + ordered[len(a) // 2]) / 2


def tolist(a: Vector) -> list[Value]:
    return [a.dtype(value) for value in a]


def sum_of_rows(rows: Value) -> Vector:
    return builtins.sum(np.asarray(row) for row in rows)


def mean_of_rows(rows: Value) -> Vector:
    return sum_of_rows(rows) / len(rows)


def _by_numpys_function(*functions: Callable[..., Value]) -> dict[Value, Callable[..., Value]]:
    return {getattr(np, function.__name__): function for function in functions}


REDUCTIONS = _by_numpys_function(
    sum, prod, mean, var, std, argmin, argmax, min, max, any, all, count_nonzero, median, average
) | {np.amin: min, np.amax: max}
"""These make one number of a vector. For a matrix they take an `axis`."""
OF_ROWS = {sum: sum_of_rows, mean: mean_of_rows}
"""What stands in for two of those with `axis=0`, on a list of vectors."""
OF_VECTORS = _by_numpys_function(array_equal, flatnonzero, nonzero, cumsum, bincount, sort)
METHODS = (
    *("sum", "prod", "mean", "var", "std", "dot", "argmin", "argmax", "min", "max", "any", "all"),
    *("nonzero", "cumsum", "argsort", "clip", "copy", "round"),
)
"""The methods of an array that do what NumPy's function of the same name does."""
