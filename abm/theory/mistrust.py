"""How one meeting changes a Bayesian agent, and at which distances it changes her most.

With s² = σᵢ² + σⱼ², z = Δx / s and κ = (1 − p) / p, the opinion change h peaks where

    φ = κ (z² − 1)                 (eq. 15, corrected)

and the variance change k peaks where

    φ = κ (z² − 3) / (z² + 3)      (eq. 16, corrected).

k is below 0 nearer than the first of these distances and above 0 beyond it (eq. 19, corrected).
"""

from __future__ import annotations  # or `help` would spell out all that ArrayLike stands for

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit, wrightomega

from abm.engine.parameters.declarations import own_parameters
from abm.models.mistrust.model import MistrustModel
from abm.models.mistrust.rule import EXTENDED, FIXED, VARIANTS, weigh
from abm.models.mistrust.rule import influence as hearing
from abm.support.numba_cache import njit
from abm.theory.inputs import broadcast, numbers

_VARIANT = own_parameters(MistrustModel)["variant"]
_SIGMAS = (1e-150, 1e150)  # so that their squares are ordinary floats
_OPINIONS = (-1e150, 1e150)


class Update(NamedTuple):
    opinion: Any
    uncertainty: Any
    compatibility: Any


class Influence(NamedTuple):
    compatibility: Any
    """p* (eq. 13)."""
    opinion_change: Any
    """h (eq. 12)."""
    variance_change: Any
    """k (eq. 12)."""


class CriticalGaps(NamedTuple):
    opinion_peak: Any
    """The distance at which i's opinion moves most, and her variance does not change."""
    variance_peak: Any
    """The distance at which her variance grows most."""


class CriticalConditions(NamedTuple):
    density: Any
    """φ (eq. 14)."""
    opinion: Any
    """Meets φ at the opinion peak (eq. 15)."""
    variance: Any
    """Meets φ at the variance peak (eq. 16)."""


def bayes_update(
    x_i: ArrayLike,
    sigma_i: ArrayLike,
    x_j: ArrayLike,
    sigma_j: ArrayLike,
    trust: ArrayLike = MistrustModel.trust,
    variant: str = MistrustModel.variant,
) -> Update:
    """i's belief after she hears j, by the rule that the simulation runs. Arrays broadcast.

    Parameters
    ----------
    x_i, x_j
        The opinion of the listener i and of the speaker j.
    sigma_i, sigma_j
        Their uncertainties (s.d.).
    trust
        The chance that i gives j of being sincere.
    variant
        "fixed", "evolving" or "extended", as in the mistrust model.

    Examples
    --------
    >>> round(bayes_update(0.4, 0.1, 0.6, 0.2, trust=0.7).opinion, 6)
    0.429447
    """
    opinions = {"x_i": numbers("x_i", x_i, *_OPINIONS), "x_j": numbers("x_j", x_j, *_OPINIONS)}
    table = _meetings(broadcast(**opinions, **_beliefs(sigma_i, sigma_j, trust, variant)), variant)
    return Update(*map(_array_or_float, table[:3]))


def influence(
    gap: ArrayLike,
    sigma_i: ArrayLike,
    sigma_j: ArrayLike,
    trust: ArrayLike = MistrustModel.trust,
    variant: str = MistrustModel.variant,
) -> Influence:
    """p*, h and k for a partner whose opinion is `gap` above i's (Figure 3). Arrays broadcast.

    Parameters
    ----------
    gap
        The opinion of j less that of i.
    sigma_i, sigma_j
        The uncertainty (s.d.) of the listener i and of the speaker j.
    trust
        The chance that i gives j of being sincere.
    variant
        "fixed", "evolving" or "extended", as in the mistrust model.

    Examples
    --------
    >>> round(influence(0.2, 0.1, 0.1, trust=1).opinion_change, 6)
    0.1
    """
    gaps = numbers("gap", gap, *_OPINIONS)
    inputs = broadcast(gap=gaps, **_beliefs(sigma_i, sigma_j, trust, variant))
    h, _, compatible, incompatible = _meetings([np.zeros_like(inputs[0]), *inputs], variant)
    gaps, v_i, v_j = inputs[0], inputs[1] ** 2, inputs[2] ** 2
    # Eq. 12. The new variance less the old would keep no digits at a trust of 1e-9.
    share = v_i / (v_i + v_j)
    k = compatible * share * (incompatible * share * gaps**2 - v_i)
    return Influence(
        *map(_array_or_float, (compatible, h, 0 * k if _code(variant) == FIXED else k))
    )


def critical_gaps(
    sigma_i: ArrayLike,
    sigma_j: ArrayLike,
    trust: ArrayLike = MistrustModel.trust,
    variant: str = MistrustModel.variant,
) -> CriticalGaps:
    """The distances at which h and k peak. Arrays broadcast.

    At trust 0 they are the limits s and √3 s (eqs 17, corrected, and 18). At trust 1 they are
    infinite. The variance peak is NaN in the fixed variant, whose variance never changes.

    Parameters
    ----------
    sigma_i, sigma_j
        The uncertainty (s.d.) of the listener i and of the speaker j.
    trust
        The chance that i gives j of being sincere.
    variant
        "fixed", "evolving" or "extended", as in the mistrust model.

    Examples
    --------
    >>> [round(gap, 6) for gap in critical_gaps(0.1, 0.1, trust=0.7)]
    [0.232527, 0.34573]
    """
    own, other, p = broadcast(**_beliefs(sigma_i, sigma_j, trust, variant))
    s = np.hypot(own, other)
    log_odds = logit(p) - np.log(s * math.sqrt(2 * math.pi))  # of p* at a distance of 0
    # Eq. 15 reads u e^u = odds / (2 √e) for u = (z² − 1) / 2, which is Lambert's equation.
    opinion = 1 + 2 * wrightomega(log_odds - 0.5 - math.log(2))
    variance = np.vectorize(_variance_peak, otypes=[float])(log_odds)
    if _code(variant) == FIXED:
        variance *= np.nan
    return CriticalGaps(
        _array_or_float(s * np.sqrt(opinion)), _array_or_float(s * np.sqrt(variance))
    )


def _variance_peak(log_odds: float) -> float:
    """The z² that solves eq. 16, written as z² tanh(z² / 4 − log_odds / 2) = 3."""
    from scipy.optimize import brentq

    if log_odds == math.inf:
        return math.inf
    top = 2 * max(log_odds, 0) + 10
    return brentq(lambda z2: z2 * math.tanh(z2 / 4 - log_odds / 2) - 3, 3, top, xtol=1e-14)


def critical_conditions(
    gap: ArrayLike, sigma_i: ArrayLike, sigma_j: ArrayLike, trust: ArrayLike = MistrustModel.trust
) -> CriticalConditions:
    """The curves whose crossings are the critical gaps (Figure 5). Arrays broadcast.

    Parameters
    ----------
    gap
        The opinion of j less that of i.
    sigma_i, sigma_j
        The uncertainty (s.d.) of the listener i and of the speaker j.
    trust
        The chance that i gives j of being sincere.

    Examples
    --------
    >>> curves = critical_conditions(critical_gaps(0.1, 0.1).opinion_peak, 0.1, 0.1)
    >>> math.isclose(curves.density, curves.opinion)
    True
    """
    gaps = numbers("gap", gap, *_OPINIONS)
    beliefs = _beliefs(sigma_i, sigma_j, numbers("trust", trust, 1e-300, 1), "extended")
    gaps, own, other, p = broadcast(gap=gaps, **beliefs)
    s = np.hypot(own, other)
    z2, kappa = (gaps / s) ** 2, (1 - p) / p
    curves = np.exp(-z2 / 2) / (s * math.sqrt(2 * math.pi)), kappa * (z2 - 1)
    return CriticalConditions(*map(_array_or_float, (*curves, kappa * (z2 - 3) / (z2 + 3))))


def _code(variant: str) -> int:
    return VARIANTS.index(_VARIANT.check(variant))


def _beliefs(
    sigma_i: ArrayLike, sigma_j: ArrayLike, trust: ArrayLike, variant: str
) -> dict[str, np.ndarray]:
    """The checked uncertainties, with j's as i takes it to be, and the trust."""
    own, other = numbers("sigma_i", sigma_i, *_SIGMAS), numbers("sigma_j", sigma_j, *_SIGMAS)
    own, other = broadcast(sigma_i=own, sigma_j=other)
    assumed = other if _code(variant) == EXTENDED else own
    return {"sigma_i": own, "sigma_j": assumed, "trust": numbers("trust", trust, 0, 1)}


def _array_or_float(values: np.ndarray) -> Any:
    return values if values.ndim else float(values)


def _meetings(inputs: list[np.ndarray], variant: str) -> np.ndarray:
    """The new opinion, the new uncertainty, p* and 1 − p*, each in the shape of the inputs."""
    table = _meet_each(np.reshape(inputs, (len(inputs), -1)), _code(variant))
    return table.reshape(-1, *inputs[0].shape)


@njit(cache=True, nogil=True, error_model="numpy")
def _meet_each(inputs: np.ndarray, variant: int) -> np.ndarray:
    table = np.empty((4, inputs.shape[1]))
    for k in range(inputs.shape[1]):
        x_i, x_j, sigma_i, sigma_j, trust = inputs[:, k]
        shift, table[1, k], table[2, k] = hearing(x_j - x_i, sigma_i, sigma_j, trust, variant)
        table[0, k] = x_i + shift
        table[3, k] = weigh(abs(x_j - x_i), 1 / (sigma_i**2 + sigma_j**2), trust)[1]
    return table
