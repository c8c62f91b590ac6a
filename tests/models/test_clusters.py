import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from abm import FriedkinJohnsenModel, InputError, MistrustModel, find_clusters


@pytest.mark.parametrize("seed", range(40))
def test_peaks_are_those_that_scipy_finds(seed):
    rng = np.random.default_rng(seed)
    centres = rng.uniform(-0.5 * (seed % 2), 1, rng.integers(1, 9))
    # So many that every prominent peak is beyond noise, which SciPy does not ask.
    opinions = rng.normal(rng.choice(centres, 50_000), rng.uniform(0.003, 0.08))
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


@pytest.mark.parametrize("n", [10, 34, 100, 1000, 10_000])
@pytest.mark.parametrize("ends", [(0, 1), (-1, 1), (0.2, 0.8)])
def test_an_even_spread_has_no_clusters(n, ends):
    rng = np.random.default_rng(n)
    with_clusters = sum(len(find_clusters(rng.uniform(*ends, n))) > 0 for _ in range(100))
    is_often_narrow_by_chance = n == 10 and ends == (0.2, 0.8)
    assert with_clusters <= (10 if is_often_narrow_by_chance else 3)


@pytest.mark.parametrize(
    ("centres", "sd", "n"),
    [
        ([0.5], 0, 1),
        ([0.5], 0.05, 10),
        ([0.5], 0.15, 1000),
        ([0.1, 0.9], 0, 4),
        ([0.3, 0.7], 0.07, 300),
        ([0.2, 0.5, 0.8], 0.01, 34),
        ([0.1, 0.3, 0.5, 0.7, 0.9], 0.001, 25),
    ],
)
def test_real_clusters_are_found_among_few_agents_and_in_broad_hills(centres, sd, n):
    rng = np.random.default_rng(1)
    for _ in range(20):
        found = find_clusters(rng.normal(np.resize(centres, n), sd))
        assert found["opinion"].tolist() == pytest.approx(centres, abs=sd + 0.005)


def test_the_noise_beside_a_cluster_is_not_counted():
    opinions = np.r_[np.zeros(30), np.random.default_rng(1).random(70)]
    assert find_clusters(opinions)["opinion"].tolist() == pytest.approx([0], abs=0.01)


@pytest.mark.parametrize(
    ("model_class", "settings"),
    [(MistrustModel, {"trust": 0}), (FriedkinJohnsenModel, {"stubbornness": 1, "n": 200})],
)
def test_where_nobody_moves_opinions_are_said_to_be_spread_out(model_class, settings):
    model = model_class(rng=1, **settings)
    last = model.run(3).iloc[-1]
    assert (last["clusters"], last["largest_cluster"]) == (0, 0)
    assert model.describe().startswith("Opinions are spread out")
    assert model.live_sentence(model.measures()).startswith("Opinions are spread out")


@pytest.mark.parametrize(("scattered", "is_camp"), [(0, True), (900, False)])
def test_one_peak_is_called_a_camp_only_if_opinions_are_near_it(scattered, is_camp):
    opinions = np.r_[np.full(100, 0.8), np.linspace(0, 1, scattered)]
    model = MistrustModel(n=len(opinions), opinion=opinions, trust=0, rng=1)
    model.advance(1)
    assert model.measures()["clusters"] == 1
    for words in (model.describe(), model.live_sentence(model.measures())):
        assert words.startswith("Opinions form one" if is_camp else "Opinions have one peak")
