"""The five numbers on which the theory of two groups depends, and their conversions."""

from __future__ import annotations  # or `help` would spell out all that ArrayLike stands for

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from abm.engine.parameters.declarations import own_parameters
from abm.errors import InputError
from abm.models.silence.model import SilenceModel
from abm.networks.cohesion import block_cohesion
from abm.networks.cohesion import two_block_cohesion as two_block_cohesion
from abm.networks.cohesion import two_block_weights as two_block_weights
from abm.parameters import REQUIRED, Parameter, check_names, check_values
from abm.theory.inputs import numbers

NAMES = ("gamma", "delta", "cost", "cost1", "cost2", "beta")
_PARAMETERS = {
    name: Parameter(name=name, kind=float, low=0, default=REQUIRED) for name in NAMES[:2]
} | {name: replace(own_parameters(SilenceModel)[name], per_agent=False) for name in NAMES[2:]}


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

    gamma: float
    delta: float
    cost1: float
    cost2: float
    beta: float

    @classmethod
    def of(cls, **given: Any) -> Setting:
        """Check the keywords. `cost` stands for whichever of `cost1` and `cost2` is not given."""
        check_names(given, NAMES, "the theory")
        given = {name: value for name, value in given.items() if value is not None}
        # The declarations take finite numbers only, but a group with no ties out has ratio inf.
        apart = {name: math.inf for name in ("gamma", "delta") if _is_inf(given.get(name))}
        values = check_values(_PARAMETERS, given | dict.fromkeys(apart, 0)) | apart
        cost = values.pop("cost")
        return cls(**{name: cost if value is None else value for name, value in values.items()})

    @property
    def system(self) -> System:
        return System(*self.systems()[0].tolist())

    def systems(self, **varied: np.ndarray) -> np.ndarray:
        """A row of `System` coefficients for each entry of the arrays that replace parameters."""
        values = vars(self) | varied
        fractions = _fractions(values["gamma"], values["delta"])
        rest = values["cost1"], values["cost2"], values["beta"]
        return np.column_stack(np.broadcast_arrays(*fractions, *rest))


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


def perceived_fractions(gamma: ArrayLike, delta: ArrayLike) -> Fractions:
    """The shares of each group's partners that agree and disagree with it (eqs 8-9).

    Parameters
    ----------
    gamma, delta
        Group 1's and group 2's weight of ties within over its weight of ties out (eqs 6-7).

    Examples
    --------
    >>> float(perceived_fractions(gamma=3, delta=1).f11)
    0.75
    """
    return _fractions(numbers("gamma", gamma, 0), numbers("delta", delta, 0))


def _fractions(gamma: Any, delta: Any) -> Fractions:
    own1, own2 = np.minimum(gamma, 1e300), np.minimum(delta, 1e300)  # inf / inf would be NaN
    return Fractions(own1 / (own1 + 1), 1 / (gamma + 1), 1 / (delta + 1), own2 / (own2 + 1))


def block_ratios(n1: Any, n2: Any, q11: Any, q12: Any, q22: Any) -> dict[str, np.ndarray]:
    """Gamma and delta of two blocks as keywords for the theory, which cannot take NaN."""
    between = np.maximum(q12, 1e-200)  # at 0, a group with no ties within would give 0 / 0
    return {
        "gamma": block_cohesion(n1, n2, q11, between),
        "delta": block_cohesion(n2, n1, q22, between),
    }


def cohesion_from_fractions(f11: ArrayLike, f22: ArrayLike) -> tuple[Any, Any]:
    """Gamma and delta from the share of each group's partners that agree with it.

    Parameters
    ----------
    f11, f22
        The share of group 1's partners, and of group 2's, who are of the same group.

    Examples
    --------
    >>> [float(ratio) for ratio in cohesion_from_fractions(0.75, 0.5)]
    [3.0, 1.0]
    """
    own1, own2 = numbers("f11", f11, 0, 1), numbers("f22", f22, 0, 1)
    with np.errstate(divide="ignore"):
        return own1 / (1 - own1), own2 / (1 - own2)


def setting_of(model: SilenceModel) -> dict[str, float]:
    """The keywords that describe a model of two groups, with its present ties, to the theory.

    Parameters
    ----------
    model
        A silence model with two groups, no committed agents, and one beta and feed for all.

    Examples
    --------
    >>> setting_of(SilenceModel(gamma=2, delta=1, cost=0.3))["cost1"]
    0.3
    """
    if model.per_agent("committed").any():
        raise InputError("the theory of two groups has no committed agents")
    labels = list(model.groups.labels)
    if len(labels) != 2:
        raise InputError(f"the theory is of two groups, and this network has {len(labels)}")
    for label, ratio in zip(labels, (model.gamma, model.delta), strict=True):
        if math.isnan(ratio):
            raise InputError(f"group {label} has no ties at all and no cohesion")
    beta, feed = map(model.per_agent, ("beta", "feed"))
    if np.ptp(beta) or np.ptp(feed):
        raise InputError("the theory of two groups needs one beta and one feed for all agents")
    # She meets the other group only if all her offers are from it, with chance 1 / (1 + γ)^feed.
    gamma, delta = (
        ratio if np.max(feed) == 1 else (1 + ratio) ** int(np.max(feed)) - 1
        for ratio in (model.gamma, model.delta)
    )
    cost1, cost2 = model.costs
    return vars(Setting.of(gamma=gamma, delta=delta, cost1=cost1, cost2=cost2, beta=np.max(beta)))


def typical(model: Any, name: str) -> float:
    """A parameter's value or, where agents differ in it, their median."""
    return float(np.median(model.per_agent(name)))


def position_of(model: SilenceModel) -> tuple[float, float]:
    """Where a model of two groups now stands in the plane of Q1 and Q2 (eq. 25).

    Parameters
    ----------
    model
        A silence model with two groups.

    Examples
    --------
    >>> position_of(SilenceModel(initial_q1=0.5, initial_q2=-0.25))
    (0.5, -0.25)
    """
    measures = model.measures()
    return measures["q1"], measures["q2"]
