import numpy as np
import pytest
from scipy import stats

from abm import Noise
from abm.engine.meetings.upcoming import BLOCK, Meetings
from abm.networks.generators import complete


def blocks(n, law, count=20):
    meetings = Meetings(complete(n), Noise("a", "b", law=law), np.random.SeedSequence(1))
    pairs, noise = [], []
    for _ in range(count):
        meetings.draw()
        pairs.append(meetings.pairs[:, :BLOCK].copy())
        noise.append(meetings.noise[:BLOCK].copy())
    return *np.hstack(pairs), np.concatenate(noise)


@pytest.mark.parametrize("law", ["uniform", "logistic"])
@pytest.mark.parametrize("n", [50, 5_000_000])
def test_draws_follow_their_laws_and_are_independent(n, law):
    first, second, noise = blocks(n, law)
    assert (first != second).all()
    assert max(first.max(), second.max()) < n
    for agents in (first, second):
        assert stats.chisquare(np.bincount(agents // (n // 50))).pvalue > 1e-4
    for name in "ab":
        assert stats.kstest(noise[name], law).pvalue > 1e-4
    later = np.roll(noise["a"], BLOCK)
    correlations = np.corrcoef([first, noise["a"], noise["b"], later]) - np.eye(4)
    assert np.abs(correlations).max() < 4 / np.sqrt(len(first))
