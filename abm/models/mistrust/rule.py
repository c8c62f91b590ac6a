"""Bayesian updating under mistrust (Adams, White and Araujo 2021): the equations and the agent.

An agent's belief is a normal distribution with mean x and standard deviation σ. She takes a partner
to be sincere with probability p, the trust, and otherwise to say anything at all (eq. 7). Her new
belief is the normal with the mean and variance of the posterior. With v = σ², w = vᵢ / (vᵢ + vⱼ)
and Δx = xⱼ − xᵢ:

    p* = p φ / (p φ + 1 − p),  where φ is the N(0, vᵢ + vⱼ) density at Δx     (eqs 10-11)
    x' = xᵢ + p* w Δx                                                         (eq. 8)
    v' = vᵢ (1 − p* w) + p* (1 − p*) (w Δx)²                                  (eq. 9)

That is the "extended" variant. In "evolving" she assumes σⱼ = σᵢ (eqs 4-6), and in "fixed" her σ
also never changes (eqs 4-5). The code never subtracts from 1, because the printed forms lose all
their digits as σ shrinks and end in NaN.
"""

import math
from typing import Self

from abm.engine.population.declarations import FromModel, State
from abm.models.committed import CommittableAgent
from abm.models.opinion import OpinionAgent
from abm.support.exponential import exp_of_negative
from abm.support.numba_cache import njit

VARIANTS = ("fixed", "evolving", "extended")
FIXED, EVOLVING, EXTENDED = range(3)
LEAST_UNCERTAINTY = 1e-100
"""σ shrinks exponentially in a cluster, and without a floor its square would underflow."""

_NEGLIGIBLE = 1e-30
_NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)


@njit(cache=True, forceinline=True, error_model="numpy")
def weigh(gap: float, precision: float, trust: float) -> tuple[float, float]:
    """The compatibility p* and its complement, where precision is 1 / (vᵢ + vⱼ) (eqs 10-11)."""
    density = _NORMAL_PEAK * math.sqrt(precision) * exp_of_negative(-0.5 * gap * gap * precision)
    # With full trust p* is 1, even where the density has underflowed to 0.
    sincere, insincere = 1.0 if trust == 1 else trust * density, 1 - trust
    scale = 1 / (sincere + insincere)
    return sincere * scale, insincere * scale


@njit(cache=True, forceinline=True, error_model="numpy")
def influence(
    gap: float, sigma_i: float, sigma_j: float, trust: float, variant: int
) -> tuple[float, float, float]:
    """How far i's opinion moves when she hears j across this gap, her new uncertainty, and p*."""
    v_i = sigma_i * sigma_i
    v_j = sigma_j * sigma_j if variant == EXTENDED else v_i
    precision = 1 / (v_i + v_j)
    compatible, incompatible = weigh(abs(gap), precision, trust)
    weight = v_i * precision
    pull = weight * gap
    # Too small to change the variance, and slow to work out as it would pass through denormals.
    doubt = pull if min(weight, compatible) > _NEGLIGIBLE else 0.0
    variance = v_i * (incompatible + compatible * (v_j * precision))  # eqs 6 and 9
    variance += compatible * incompatible * doubt * doubt
    uncertainty = sigma_i if variant == FIXED else math.sqrt(variance)
    return compatible * pull, uncertainty, compatible  # eqs 4 and 8


class BayesianAgent(CommittableAgent, OpinionAgent):
    """Her belief is a normal distribution: its mean is her opinion, its s.d. her uncertainty.

    Override `hear` to change how she learns, or `interact` to change who learns from whom.

    Examples
    --------
    With full trust, and equally sure of themselves, two agents meet halfway.

    >>> ann, bob = abm.MistrustModel(n=2, opinion=[0.2, 0.6], trust=1).agents
    >>> ann.interact(bob)
    >>> round(ann.opinion, 2), round(bob.opinion, 2)
    (0.4, 0.4)
    """

    uncertainty = State(LEAST_UNCERTAINTY)
    trust = FromModel()

    def interact(self, other: Self) -> None:
        """Hear `other`, who also hears her unless the model's `update` is "listener"."""
        if self.model.ties_move:
            self.unfollows(other, 1 - self.compatibility(other))
        gap, uncertainty = other.opinion - self.opinion, self.uncertainty
        self.hear(gap, other.uncertainty)
        if self.model.update == "both":
            other.hear(-gap, uncertainty)
        elif self.model.update == "sequential":
            other.hear(self.opinion - other.opinion, self.uncertainty)

    def hear(self, gap: float, their_uncertainty: float) -> None:
        """Learn from an opinion that lies this far from her own."""
        if not self.committed:
            shift, uncertainty, _ = self._influence(gap, their_uncertainty)
            self.opinion += shift
            self.uncertainty = max(uncertainty, LEAST_UNCERTAINTY)

    def compatibility(self, other: Self) -> float:
        """How likely she thinks it that `other` is sincere: p*."""
        return self._influence(other.opinion - self.opinion, other.uncertainty)[2]

    def _influence(self, gap: float, their_uncertainty: float) -> tuple[float, float, float]:
        variant = VARIANTS.index(self.model.variant)
        return influence(gap, self.uncertainty, their_uncertainty, self.trust, variant)
