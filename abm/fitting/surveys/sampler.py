"""Adaptive multiple importance sampling over settings and seeds.

Each run has a setting θ, drawn from a proposal, and a random seed. Its weight is

    prior(θ) × likelihood(data | the run) / proposal(θ).

The seed is drawn from its own prior, so the weighted settings follow the exact posterior, with the
model's chance integrated out, and the mean weight estimates the evidence. Runs are made in stages.
Each stage's proposal is fitted to all the runs so far, and "proposal(θ)" is the mixture of every
stage's, so that no run is wasted (Cornuet, Marin, Mira and Robert 2012).

While few runs come near the data, the proposal is fitted to weights in which the likelihood has an
exponent below 1. For normal errors, an exponent of 1/4 is the same as doubling them.
A part of the likelihood may not depend on a run's luck, such as what the scatter among the polls of
one wave says about `extra_sd`. That part keeps its full weight, since it is no obstacle.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr

from abm.engine.seeds import SEED_LIMIT
from abm.fitting.surveys.proposal import Mixture, Prior, fit_mixture, log_prior
from abm.fitting.surveys.weights import effective_draws, kish_size

LANES = 8
"""How many runs share a seed. More would be a little faster, but be worth fewer draws."""
_LEAST_WORTH_OF_LANES = 0.3
"""Runs go on sharing seeds while they are worth this share of as many independent runs."""
_WIDER, _WIDER_IF_HARD = 0.1, 0.6
"""The share of a proposal that follows wider errors than the rest of it."""
_STAGES_TO_SETTLE = 4
_LEAST_WORTH_OF_A_RUN = 0.05
"""A fit is hard if its runs are worth less than this many draws each, after the first stages."""
_LEAST_EXPONENT = 1e-15
_LEAST_EXPONENT_OF_LUCK = 0.01
"""Below this, as in the first stage, the whole likelihood has to be flattened."""


class Scores(NamedTuple):
    """The log likelihoods of some runs, and the part of each that does not depend on its luck."""

    total: np.ndarray
    without_luck: np.ndarray | float = 0.0


LogLikelihood = Callable[[np.ndarray, np.ndarray], Scores]
"""Makes a run for each row of positions and each seed, and scores them."""


class Sampler:
    """The runs so far. Nothing here depends on timing, so one seed gives one answer.

    `shares_seeds` says whether runs with one seed are faster, as they are in lanes.
    """

    def __init__(
        self,
        log_likelihood: LogLikelihood,
        dimensions: int,
        shares_seeds: bool,
        rng: np.random.Generator,
    ) -> None:
        self._score, self._shares_seeds, self._rng = log_likelihood, shares_seeds, rng
        self.smallest_stage = 128 * max(2, dimensions)
        self._draws_to_adapt = 15 * (dimensions + 1)
        self._stages: list[tuple[int, Prior | Mixture]] = []
        self._scores = np.empty((0, dimensions))
        self._log_proposed = np.empty(0)
        """At each run: the log of the sum, over the stages, of their size times their density."""
        self._log_base_weights = np.empty(0)
        self.positions = np.empty((0, dimensions))
        self.seeds = np.empty(0, np.int64)
        self.seed_numbers = np.empty(0, np.intp)
        self.log_likelihoods = np.empty(0)
        self._without_luck = np.empty(0)

    def __len__(self) -> int:
        return len(self.seeds)

    def add_stage(self, most: int) -> None:
        """Make up to `most` more runs. Stages grow, so that a hard fit needs few of them."""
        size = min(most, max(self.smallest_stage, len(self) // 3 // LANES * LANES))
        proposal = self._next_proposal()
        scores = proposal.draw(size, self._rng)
        width = LANES if self._shares_seeds else 1
        seeds = self._rng.integers(SEED_LIMIT, size=-(-size // width)).repeat(width)[:size]
        log_likelihoods, without_luck = self._score(ndtr(scores), seeds)

        self._stages.append((size, proposal))
        old = np.logaddexp(self._log_proposed, np.log(size) + proposal.log_density(self._scores))
        new = logsumexp([np.log(n) + each.log_density(scores) for n, each in self._stages], axis=0)
        self._log_proposed = np.concatenate([old, new])
        self._scores = np.vstack([self._scores, scores])
        self._log_base_weights = log_prior(self._scores) - self._log_proposed
        self.positions = ndtr(self._scores)
        self.seeds = np.concatenate([self.seeds, seeds])
        self.seed_numbers = np.unique(self.seeds, return_inverse=True)[1]
        self.log_likelihoods = np.concatenate([self.log_likelihoods, log_likelihoods])
        self._without_luck = np.append(self._without_luck, np.broadcast_to(without_luck, size))

    def weights(self, exponent: float = 1.0) -> np.ndarray:
        """The runs' weights, which add up to 1."""
        logs = self._log_base_weights + exponent * self.log_likelihoods
        logs += (min(1, exponent / _LEAST_EXPONENT_OF_LUCK) - exponent) * self._without_luck
        weights = np.exp(logs - logs.max())
        return weights / weights.sum()

    def effective_draws(self, exponent: float = 1.0) -> float:
        return effective_draws(self.positions, self.weights(exponent), self.seed_numbers)

    def exponent_for(self, draws: float) -> float:
        """The largest exponent of the likelihood, up to 1, that leaves so many effective draws."""
        if self.effective_draws() >= draws:
            return 1.0
        low, high = _LEAST_EXPONENT, 1.0
        while high > 1.02 * low:
            middle = (low * high) ** 0.5
            low, high = (middle, high) if self.effective_draws(middle) >= draws else (low, middle)
        return low

    @property
    def log_evidence(self) -> float:
        """The log of the probability of the data, averaged over the prior and the seeds."""
        return float(logsumexp(self._log_base_weights + self.log_likelihoods))

    def _next_proposal(self) -> Prior | Mixture:
        if not self._stages:
            return Prior(self.positions.shape[1])
        exponent = self.exponent_for(self._draws_to_adapt)
        weights = self.weights(exponent)
        if self.effective_draws(exponent) < _LEAST_WORTH_OF_LANES * kish_size(weights):
            self._shares_seeds = False  # the model's own chance matters too much
        # Where a run needs luck to come near the data, a part of the posterior may have had none
        # yet. So the less the runs are worth, the more of them go to the settings around the best.
        worth = self.effective_draws() / len(self)
        is_hard = len(self._stages) >= _STAGES_TO_SETTLE and worth < _LEAST_WORTH_OF_A_RUN
        wider = (self.weights(exponent / 4) + self.weights(exponent / 16)) / 2
        share = _WIDER_IF_HARD if is_hard else _WIDER
        return fit_mixture(self._scores, (1 - share) * weights + share * wider, self._rng)
