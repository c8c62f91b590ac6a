"""The distributions from which settings are drawn.

They are over normal scores: a position u in a range has the score Φ⁻¹(u). The prior is then a
standard normal distribution, and no draw can fall outside a range.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, gammaln, logsumexp, ndtri

from abm.fitting.surveys.weights import kish_size

_DEGREES = 5
"""Of the components' t distributions, whose heavy tails keep the weights from being extreme."""
_FROM_PRIOR = 1 / 16
"""The share of each stage that is drawn from the prior, in case a mode has been missed."""
_MOST_COMPONENTS = 8
_MOST_FITTED = 2000
_EM_STEPS = 15


def log_prior(scores: np.ndarray) -> np.ndarray:
    """Return the log density of the prior at each point. On this scale it is standard normal."""
    return -0.5 * (scores**2 + np.log(2 * np.pi)).sum(axis=1)


class Prior:
    """The proposal of the first stage."""

    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return ndtri(_evenly_spread(count, self.dimensions, rng))

    def log_density(self, scores: np.ndarray) -> np.ndarray:
        return log_prior(scores)


@dataclass
class Mixture:
    """Several multivariate t distributions and a little of the prior.

    With several components it can follow a curved ridge, or two modes.
    """

    shares: np.ndarray
    centres: np.ndarray
    factors: np.ndarray
    """The Cholesky factor of each component's scale matrix."""

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        uniform = _evenly_spread(count, self.centres.shape[1] + 2, rng)
        normal, choice, tail = ndtri(uniform[:, :-2]), uniform[:, -2], uniform[:, -1]
        component = np.searchsorted(np.cumsum(self.shares) * (1 - _FROM_PRIOR), choice)
        from_prior = component == len(self.shares)
        component[from_prior] = 0
        steps = np.einsum("nij,nj->ni", self.factors[component], normal)
        scores = (
            self.centres[component] + steps * np.sqrt(_DEGREES / chdtri(_DEGREES, tail))[:, None]
        )
        return np.where(from_prior[:, None], normal, scores)

    def log_density(self, scores: np.ndarray) -> np.ndarray:
        d = scores.shape[1]
        distances, log_sizes = self.distances(scores)
        peak = (
            gammaln((_DEGREES + d) / 2) - gammaln(_DEGREES / 2) - d / 2 * np.log(_DEGREES * np.pi)
        )
        each = peak - log_sizes - (_DEGREES + d) / 2 * np.log1p(distances / _DEGREES)
        mixed = logsumexp(each + np.log(self.shares * (1 - _FROM_PRIOR)), axis=1)
        return np.logaddexp(mixed, np.log(_FROM_PRIOR) + log_prior(scores))

    def distances(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's squared Mahalanobis distance from each centre, and the log determinants."""
        distances = [
            (np.einsum("ij,nj->ni", inverse, scores - centre) ** 2).sum(axis=1)
            for centre, inverse in zip(self.centres, np.linalg.inv(self.factors), strict=True)
        ]
        return np.column_stack(distances), np.log(np.einsum("kii->ki", self.factors)).sum(axis=1)


def fit_mixture(scores: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> Mixture:
    """Fit a mixture to weighted points, by expectation-maximisation.

    The more effective points there are, the more components it gets.
    """
    d, effective = scores.shape[1], kish_size(weights)
    chosen, repeats = np.unique(resample(weights, _MOST_FITTED, rng), return_counts=True)
    scores, weights = scores[chosen], repeats / _MOST_FITTED
    count = int(np.clip(effective / (5 * (d + 1)), 1, _MOST_COMPONENTS))
    membership = _first_clusters(scores, weights, count, rng)
    for _ in range(_EM_STEPS):
        mixture = _components(scores, weights[:, None] * membership, effective)
        distances, log_sizes = mixture.distances(scores)
        fits = np.log(mixture.shares) - log_sizes - distances / 2
        membership = np.exp(fits - fits.max(axis=1, keepdims=True))
        membership /= membership.sum(axis=1, keepdims=True)
    return mixture


def resample(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Choose rows in proportion to their weights, by systematic resampling."""
    total = np.cumsum(weights)
    return np.searchsorted(total, (np.arange(count) + rng.random()) / count * total[-1], "right")


def _first_clusters(
    scores: np.ndarray, weights: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Put each point with the nearest of some centres that lie far apart, as k-means++ does."""
    spread = np.sqrt(np.diag(_covariance(scores, weights)))
    distances: list[np.ndarray] = []
    chances = weights
    while len(distances) < count and chances.any():
        centre = scores[resample(chances, 1, rng)[0]]
        distances.append((((scores - centre) / spread) ** 2).sum(axis=1))
        chances = weights * np.min(distances, axis=0)
    return np.eye(len(distances))[np.argmin(distances, axis=0)]


def _components(scores: np.ndarray, weights: np.ndarray, effective: float) -> Mixture:
    """A component for each column of weights. One with few points borrows the others' shape."""
    weights = weights[:, weights.sum(axis=0) > 1e-6]
    shares = weights.sum(axis=0)
    own = np.array([_covariance(scores, column) for column in (weights / shares).T])
    points, borrowed = (shares * effective)[:, None, None], scores.shape[1] + 1
    scales = (points * own + borrowed * np.einsum("k,kij->ij", shares, own)) / (points + borrowed)
    centres = np.einsum("nk,ni->ki", weights / shares, scores)
    return Mixture(shares / shares.sum(), centres, np.linalg.cholesky(scales))


def _covariance(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    gaps = scores - np.einsum("n,ni->i", weights, scores)
    return np.einsum("n,ni,nj->ij", weights, gaps, gaps) + 1e-12 * np.eye(scores.shape[1])


def _evenly_spread(count: int, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """A scrambled Sobol sequence: each point is uniform, and so nearly is each group of lanes."""
    from scipy.stats import qmc  # slow to import

    points = qmc.Sobol(dimensions, seed=rng).random_base2((count - 1).bit_length())[:count]
    return points + 2.0**-31  # the middle of its cell, so that none is 0
