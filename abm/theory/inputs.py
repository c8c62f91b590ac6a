"""Checks on the arrays that callers pass."""

import math

import numpy as np
from numpy.typing import ArrayLike

from abm.errors import InputError


def numbers(
    name: str, values: ArrayLike, low: float = -math.inf, high: float = math.inf
) -> np.ndarray:
    """The values as an array of floats, or an error that names them."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number or an array of numbers") from None
    if not array.size:
        raise InputError(f"{name} is empty; give it at least one number")
    outside = ~((low <= array) & (array <= high))
    if outside.any():
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {array[outside][0]:g}")
    return array


def interval(name: str, ends: ArrayLike) -> tuple[float, float]:
    """Two finite numbers, the lower one first."""
    array = numbers(name, ends)
    if array.shape != (2,) or not (np.isfinite(array).all() and array[0] < array[1]):
        raise InputError(f"{name} must be two finite numbers, the lower first, not {ends!s}")
    return float(array[0]), float(array[1])


def broadcast(**arrays: np.ndarray) -> list[np.ndarray]:
    """The arrays in one shape, or an error that gives theirs."""
    try:
        return list(np.broadcast_arrays(*arrays.values()))
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"these shapes do not broadcast together: {shapes}") from None
