"""The values along one axis of a grid: a list, or a linear or logarithmic range."""

import math
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.parameters import Parameter, check_names

MAX_VALUES = 1_000_000
_EXAMPLE = "{ start = 0.1, stop = 0.5, num = 5 }"


def axis(name: str, given: Any, whole: bool) -> list[Any]:
    """List the values that a grid gives one parameter.

    If the parameter takes only `whole` numbers, a range with `num` is rounded.
    """
    if isinstance(given, Mapping):
        return _range(name, given, whole)
    if isinstance(given, str | nx.Graph | pd.DataFrame) or not isinstance(given, Iterable):
        return [given]
    values = list(islice(given, MAX_VALUES + 1))
    if not 0 < len(values) <= MAX_VALUES:
        raise InputError(f"the grid must give {name} from 1 to {MAX_VALUES:,} values")
    if isinstance(given, np.ndarray) and given.ndim == 1 and given.dtype == float:
        return _tidied(given)
    # A set's order changes from one process to the next, and the order of the runs must not.
    return sorted(values, key=str) if isinstance(given, set | frozenset) else values


def bounds(name: str, given: Mapping[str, Any]) -> tuple[float, float, bool]:
    """Check a range, and return its two ends and whether it is logarithmic."""
    if not {"start", "stop"} <= given.keys():
        raise InputError(f"the range of {name} needs a start and a stop")
    start, stop = (
        Parameter(name=f"the {end} of {name}", kind=float).check(given[end])
        for end in ("start", "stop")
    )
    log = Parameter(name=f"log for {name}", kind=bool).check(given.get("log", False))
    if log and min(start, stop) <= 0:
        raise InputError(f"a log range of {name} must start and stop above 0")
    return start, stop, log


def tidy(value: float) -> float:
    """Round away floating-point error, so that 0.3 gets the same seeds in any range.

    It keeps 12 significant digits.
    """
    return float(f"{value:.12g}")


def _tidied(values: np.ndarray) -> list[float]:
    """An array without the rounding error of `np.arange`. A value such as 1/3 keeps its digits."""
    step = np.diff(values[:2]).sum()
    is_range = len(values) > 2 and np.allclose(np.diff(values), step, rtol=1e-9, atol=0)
    # In a range, every value may carry the error of the largest, so that 0 comes out as 5e-17.
    sizes = np.full(len(values), abs(values).max()) if is_range else abs(values)
    tidied = []
    for value, error in zip(values.tolist(), (1e-15 * sizes).tolist(), strict=True):
        rounded = 0.0 if abs(value) < error else tidy(value)
        tidied.append(rounded if abs(rounded - value) < error else value)
    return tidied


def _range(name: str, given: Mapping[str, Any], whole: bool) -> list[Any]:
    check_names(given, ("start", "stop", "num", "step", "log"), f"the range of {name}")
    start, stop, log = bounds(name, given)
    if ("num" in given) == ("step" in given) or (log and "step" in given):
        raise InputError(
            f"the range of {name} needs either num or, if linear, step; such as {_EXAMPLE}"
        )
    if "step" in given:
        step = Parameter(name=f"the step of {name}", kind=float).check(given["step"])
        steps = tidy((stop - start) / step) if step else -1
        if not 0 <= steps < MAX_VALUES:
            raise InputError(
                f"steps of {step:g} do not take {name} from {start:g} to {stop:g} "
                f"in up to {MAX_VALUES:,} values"
            )
        values = start + step * np.arange(math.floor(steps) + 1)
    else:
        count = Parameter(name=f"num for {name}", kind=int, low=1, high=MAX_VALUES)
        values = (np.geomspace if log else np.linspace)(start, stop, count.check(given["num"]))
    if whole and "num" in given:
        return list(dict.fromkeys(round(value) for value in values.tolist()))
    if not log:
        values[abs(values) < 1e-13 * abs(stop - start)] = 0
    return [tidy(value) for value in values.tolist()]
