import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from abm import InputError, MistrustModel, find_clusters


@pytest.mark.parametrize("seed", range(40))
def test_peaks_are_those_that_scipy_finds(seed):
    rng = np.random.default_rng(seed)
    centres = rng.uniform(-0.5 * (seed % 2), 1, rng.integers(1, 9))
    opinions = rng.normal(rng.choice(centres, 3000), rng.uniform(0.003, 0.08))
    places = np.arange(-300, 500) * 0.005
    counts, _ = np.histogram(opinions, places - 0.0025)
    density = gaussian_filter1d(counts.astype(float), 4, mode="constant")
    peaks, _ = find_peaks(density, prominence=0.1 * density.max())
    found = find_clusters(opinions)
    assert found["opinion"].to_numpy() == pytest.approx(places[peaks])
    assert found["share"].sum() == pytest.approx(1)


def test_peaks_at_the_ends_count_and_stragglers_do_not_chain_them():
    opinions = np.r_[np.zeros(700), np.ones(300), np.linspace(0, 1, 50)]
    found = find_clusters(opinions)
    assert found["opinion"].tolist() == pytest.approx([0, 1])
    assert found["share"].tolist() == pytest.approx([0.7, 0.3], abs=0.04)


def test_the_bandwidth_is_a_parameter():
    start = {"n": 4, "opinion": [0.4, 0.4, 0.4, 0.5]}
    assert MistrustModel(**start).measures()["largest_cluster"] == 0.75
    assert MistrustModel(**start, bandwidth=0.1).measures()["clusters"] == 1


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e12])
def test_opinions_that_cannot_be_binned_are_refused(bad):
    with pytest.raises(InputError, match="not finite"):
        find_clusters(np.array([0.5, bad, 0.2]))


@pytest.mark.parametrize("opinions", [[], [0.5, np.nan, 0.3], [-np.inf], [np.inf, 1]])
def test_opinions_that_have_no_histogram_are_refused(opinions):
    with pytest.raises(ValueError, match="opinions"):
        find_clusters(np.array(opinions))
