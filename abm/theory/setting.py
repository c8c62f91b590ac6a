"""The five numbers on which the theory of two groups depends, and their conversions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from abm.errors import InputError
from abm.networks.cohesion import two_block_cohesion as two_block_cohesion
from abm.networks.cohesion import two_block_weights as two_block_weights
from abm.parameters import Param, check_names, check_values, declared

if TYPE_CHECKING:
    from abm.models.silence.model import SilenceModel

MAX_BETA = 1e6
MAX_COST = 1e6


class Fractions(NamedTuple):
    """Where a member of each group finds her partners: f12 is group 1's share in group 2."""

    f11: Any
    f12: Any
    f21: Any
    f22: Any


class System(NamedTuple):
    """The coefficients of eqs 30-31, in the form that compiled code takes."""

    f11: float
    f12: float
    f21: float
    f22: float
    cost1: float
    cost2: float
    beta: float


@dataclass(frozen=True)
class Setting:
    """A checked setting. `Setting.of` makes one from a caller's keywords."""

    gamma: Annotated[float, Param("Group 1's ties within over its ties to group 2.", 0)]
    delta: Annotated[float, Param("Group 2's ties within over its ties to group 1.", 0)]
    cost1: Annotated[float, Param("Group 1's cost of speaking.", -MAX_COST, MAX_COST)] = 0.1
    cost2: Annotated[float, Param("Group 2's cost of speaking.", -MAX_COST, MAX_COST)] = 0.1
    beta: Annotated[float, Param("How closely speaking follows Q.", 0, MAX_BETA)] = 10.0

    @classmethod
    def of(cls, **given: Any) -> "Setting":
        """Check the keywords. `cost` stands for whichever of `cost1` and `cost2` is not given."""
        check_names(given, NAMES, "the theory")
        given = {name: value for name, value in given.items() if value is not None}
        if "cost" in given:
            given = dict.fromkeys(("cost1", "cost2"), given["cost"]) | given
        # The declarations take finite numbers only, but a group with no ties out has ratio inf.
        apart = {name: math.inf for name in ("gamma", "delta") if _is_inf(given.get(name))}
        return cls(**check_values(_PARAMETERS, given | dict.fromkeys(apart, 0)) | apart)

    @property
    def system(self) -> System:
        return System(*self.systems()[0].tolist())

    def systems(self, **varied: np.ndarray) -> np.ndarray:
        """A row of `System` coefficients for each entry of the arrays that replace parameters."""
        values = vars(self) | varied
        columns = (
            *_fractions(values["gamma"], values["delta"]),
            *map(values.get, System._fields[4:]),
        )
        return np.column_stack(np.broadcast_arrays(*columns))


_PARAMETERS = declared(Setting)
NAMES = ("gamma", "delta", "cost", "cost1", "cost2", "beta")


def _is_inf(value: Any) -> bool:
    return isinstance(value, float | np.floating) and value == math.inf


def vary(axes: Mapping[str, ArrayLike], fixed: Mapping[str, Any]) -> tuple[Setting, dict[str, str]]:
    """Check a setting in which some parameters run over values, and say which axis sets which.

    A varied parameter's own fixed value is set aside, so one set of keywords serves every axis.
    """
    check_names(axes, NAMES, "the theory")
    fixed = {name: value for name, value in fixed.items() if value is not None}
    source = {name: name for name in axes if name != "cost"}
    if "cost" in axes:
        shared = fixed.get("cost1") == fixed.get("cost2")
        costs = [name for name in ("cost1", "cost2") if shared or name not in fixed]
        if not set(costs) - set(source):
            raise InputError("cost has no effect where cost1 and cost2 differ; vary one of those")
        source = dict.fromkeys(costs, "cost") | source
    values = {name: numbers(name, axis) for name, axis in axes.items()}
    for end in (np.min, np.max):
        setting = Setting.of(**fixed | {name: end(values[axis]) for name, axis in source.items()})
    return setting, source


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
        raise InputError(f"{name} must be two finite numbers, the lower first, not {ends}")
    return float(array[0]), float(array[1])


def perceived_fractions(gamma: ArrayLike, delta: ArrayLike) -> Fractions:
    """The shares of each group's partners that agree and disagree with it (eqs 8-9)."""
    return _fractions(numbers("gamma", gamma, 0), numbers("delta", delta, 0))


def _fractions(gamma: Any, delta: Any) -> Fractions:
    own1, own2 = np.minimum(gamma, 1e300), np.minimum(delta, 1e300)  # inf / inf would be NaN
    return Fractions(own1 / (own1 + 1), 1 / (gamma + 1), 1 / (delta + 1), own2 / (own2 + 1))


def cohesion_from_fractions(f11: ArrayLike, f22: ArrayLike) -> tuple[Any, Any]:
    """Gamma and delta from the share of each group's partners that agree with it."""
    own1, own2 = numbers("f11", f11, 0, 1), numbers("f22", f22, 0, 1)
    with np.errstate(divide="ignore"):
        return own1 / (1 - own1), own2 / (1 - own2)


def setting_of(model: "SilenceModel") -> dict[str, float]:
    """The keywords that describe a model of two groups to the theory."""
    labels = list(model.groups.labels)
    if len(labels) != 2:
        raise InputError(f"the theory is of two groups, and this network has {len(labels)}")
    for label, ratio in zip(labels, (model.gamma, model.delta), strict=True):
        if math.isnan(ratio):
            raise InputError(f"group {label} has no ties at all, so it never learns")
    cost1, cost2 = model.costs
    return vars(
        Setting.of(gamma=model.gamma, delta=model.delta, cost1=cost1, cost2=cost2, beta=model.beta)
    )
