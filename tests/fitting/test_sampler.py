"""The sampler against posteriors that are known exactly. Functions stand in for the models."""

import numpy as np
import pytest
from scipy import stats

from abm.fitting.surveys.proposal import fit_mixture
from abm.fitting.surveys.sampler import Sampler, Scores
from abm.fitting.surveys.weights import effective_draws, kish_size, relative_error_of_total


def sampled(log_likelihood, dimensions, draws=400, seed=0):
    sampler = Sampler(
        lambda *run: Scores(log_likelihood(*run)), dimensions, True, np.random.default_rng(seed)
    )
    while not len(sampler) or sampler.effective_draws() < draws:
        sampler.add_stage(10**6)
    return sampler


def noisy(positions, seeds):
    """An observation of 0.5 with error 0.02, of a run that has chance of 0.02 from its seed."""
    chance = 0.02 * stats.norm.ppf((seeds % 10**6 + 0.5) / 10**6)
    return stats.norm.logpdf(0.5, positions[:, 0] + chance, 0.02)


def test_the_stated_precision_is_the_real_one_although_runs_share_seeds():
    sd, errors_of_mean, errors_of_evidence = np.hypot(0.02, 0.02), [], []
    for seed in range(30):
        sampler = sampled(noisy, 1, draws=100, seed=seed)
        weights = sampler.weights()
        mean = weights @ sampler.positions[:, 0]
        errors_of_mean.append((mean - 0.5) / sd * np.sqrt(sampler.effective_draws()))
        # The true evidence is 1, since the likelihood is a density in the position too.
        error = relative_error_of_total(weights, sampler.seed_numbers)
        errors_of_evidence.append(sampler.log_evidence / error)
    assert 0.4 < np.sqrt(np.mean(np.square(errors_of_mean))) < 1.3
    assert 0.4 < np.sqrt(np.mean(np.square(errors_of_evidence))) < 1.3


def test_a_narrow_posterior_in_four_dimensions():
    truth = stats.multivariate_normal([0.2, 0.4, 0.6, 0.9], 1e-4 * (0.3 * np.eye(4) + 0.7))
    sampler = sampled(lambda positions, _: truth.logpdf(positions), 4)
    weights = sampler.weights()
    assert weights @ sampler.positions == pytest.approx(truth.mean, abs=0.002)
    assert np.cov(sampler.positions.T, aweights=weights) == pytest.approx(truth.cov, rel=0.25)
    assert sampler.log_evidence == pytest.approx(0, abs=0.15)


def test_two_modes_keep_their_shares():
    low, high = (stats.multivariate_normal([at, at], 4e-4) for at in (0.2, 0.75))
    sampler = sampled(lambda x, _: np.logaddexp(np.log(3) + low.logpdf(x), high.logpdf(x)), 2)
    assert sampler.weights() @ (sampler.positions[:, 0] < 0.5) == pytest.approx(0.75, abs=0.05)
    assert sampler.log_evidence == pytest.approx(np.log(4), abs=0.15)


def test_a_proposal_draws_from_its_own_density():
    rng = np.random.default_rng(1)
    points = np.vstack([rng.normal(-1, 0.3, (300, 2)), rng.normal(1, 0.1, (100, 2))])
    mixture = fit_mixture(points, np.full(400, 1 / 400), rng)
    drawn, other = mixture.draw(8192, rng), stats.multivariate_normal([-1, -1], 0.05)
    assert np.exp(other.logpdf(drawn) - mixture.log_density(drawn)).mean() == pytest.approx(1, 0.03)


def test_copies_with_one_seed_count_once():
    positions = np.random.default_rng(1).random((200, 1)).repeat(8, axis=0)
    weights, seeds = np.full(1600, 1 / 1600), np.arange(200).repeat(8)
    assert kish_size(weights) == pytest.approx(1600)
    assert effective_draws(positions, weights, seeds) == pytest.approx(200, rel=0.02)


def test_one_lucky_seed_is_one_draw():
    positions, seeds = np.random.default_rng(1).random((80, 2)), np.arange(10).repeat(8)
    assert effective_draws(positions, (seeds == 3) / 8, seeds) == 1
