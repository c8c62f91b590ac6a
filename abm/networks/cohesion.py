"""Gamma and delta, the structural parameters of the expression paper.

A group's cohesion is its weight of ties within itself over its weight of ties to other groups.
Gamma is that of group 1 and delta that of group 2.
"""

from typing import Any

import numpy as np

from abm.errors import InputError
from abm.networks.limits import MAX_NODES
from abm.parameters import Parameter


def cohesion(mixing: np.ndarray) -> np.ndarray:
    """Each group's cohesion on any network, from the table that `Network.mixing` gives.

    It is infinite for a group with no ties out, and NaN for one with no ties at all.
    """
    within = np.diag(mixing)
    with np.errstate(divide="ignore", invalid="ignore"):
        return within / (mixing - np.diag(within)).sum(axis=1)


def block_cohesion(own: Any, other: Any, within: Any, between: Any) -> Any:
    """The cohesion of one of two weighted blocks (eqs 6-7). Arrays broadcast.

    `own` and `other` are the sizes of the two blocks, which need not be whole.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide((own - 1) * within, other * between)


def two_block_cohesion(n1: int, n2: int, q11: float, q12: float, q22: float) -> tuple[float, float]:
    """Return gamma and delta of two weighted blocks.

    Parameters
    ----------
    n1, n2
        The sizes of the groups.
    q11, q12, q22
        The weight of a tie within group 1, between the groups, and within group 2.

    Examples
    --------
    >>> two_block_cohesion(n1=11, n2=20, q11=1, q12=0.25, q22=0)
    (2.0, 0.0)
    """
    n1, n2 = _checked(int, 1, MAX_NODES, n1=n1, n2=n2)
    q11, q12, q22 = _checked(float, 0, np.inf, q11=q11, q12=q12, q22=q22)
    return float(block_cohesion(n1, n2, q11, q12)), float(block_cohesion(n2, n1, q22, q12))


def two_block_weights(
    n1: int, n2: int, gamma: float, delta: float, q12: float | None = None
) -> tuple[float, float, float]:
    """Return the weights q11, q12 and q22, none above 1, that give two blocks this gamma and delta.

    Parameters
    ----------
    n1, n2
        The sizes of the groups.
    gamma, delta
        The cohesion of group 1 and of group 2.
    q12
        The weight between the groups. Only ratios of weights matter, so by default it is chosen to
        make the largest weight 1.

    Examples
    --------
    >>> two_block_weights(n1=11, n2=20, gamma=2, delta=0, q12=0.25)
    (1, 0.25, 0.0)
    """
    n1, n2 = _checked(int, 1, MAX_NODES, n1=n1, n2=n2)
    gamma, delta = _checked(float, 0, np.inf, gamma=gamma, delta=delta)
    q12 = Parameter(name="q12", kind=float, low=0, high=1, optional=True).check(q12)
    ratio1 = weight_ratio("gamma", gamma, n1, n2, q12)
    ratio2 = weight_ratio("delta", delta, n2, n1, q12)
    if q12 is None:
        q12 = 1 / max(1, ratio1, ratio2)
    return min(1, ratio1 * q12), q12, min(1, ratio2 * q12)


def _checked(kind: type, low: float, high: float, **values: object) -> list[Any]:
    return [Parameter(name=n, kind=kind, low=low, high=high).check(v) for n, v in values.items()]


def weight_ratio(name: str, target: float, own: int, other: int, q12: float | None) -> float:
    """Solve eq. 6 or 7 for the weight within a group over the weight between the groups."""
    unreachable = f"{name} = {target:g} is unreachable with groups of {own:,} and {other:,}"
    if q12 == 0 or np.isinf(target):
        raise InputError(f"{unreachable}: {name} is infinite exactly when q12 is 0")
    if target == 0:
        return 0.0
    if own == 1:
        raise InputError(f"{unreachable}: a group of one has no ties within itself")
    ratio = target * other / (own - 1)
    if q12 is not None and ratio * q12 > 1 + 1e-12:
        raise InputError(
            f"{unreachable} and q12 = {q12:g}: a weight of 1 within the group gives only "
            f"{target / (ratio * q12):.4g}; lower q12 to {1 / ratio:.4g} or less"
        )
    return ratio
