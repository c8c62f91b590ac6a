import shutil
import subprocess

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image, ImageSequence

import abm
from abm.plots import save_movie
from abm.plots.palette import VERMILION


def vermilion_in_the_network(path):
    """For each frame, the number of pixels in its left half that have the second colour."""
    with Image.open(path) as movie:
        frames = [np.array(frame.convert("RGB")) / 255 for frame in ImageSequence.Iterator(movie)]
    networks = [frame[:, : frame.shape[1] // 2] for frame in frames]
    return [(abs(half - to_rgb(VERMILION)).max(axis=2) < 0.1).sum() for half in networks]


@pytest.mark.parametrize(
    "settings",
    [
        {"rounds_per_step": 4, "unfollow": 0.5},
        {"until": {"expressing1": {"above": 0.6}}, "alpha": 0.05},
        {"schedule": {"at": 9, "cost": 0.5}},
    ],
)
@pytest.mark.slow
def test_filming_changes_nothing_in_the_run(settings, tmp_path):
    filmed, plain = (abm.SilenceModel(network="karate", rng=1, **settings) for _ in range(2))
    save_movie(filmed, tmp_path / "run.gif", 50, frames=4)
    assert filmed.history.equals(plain.run(50))
    with Image.open(tmp_path / "run.gif") as movie:
        assert 2 < movie.n_frames <= 4


def test_the_frames_show_a_group_falling_silent(tmp_path):
    model = abm.SilenceModel(initial_q=0.5, cost1=-1, cost2=2, alpha=0.05, rng=1)
    save_movie(model, tmp_path / "run.gif", 100, frames=2)
    first, last = vermilion_in_the_network(tmp_path / "run.gif")
    assert 0 < last < first / 2  # only the dots' outlines are left


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="no ffmpeg")
def test_an_mp4_has_every_frame(tmp_path):
    save_movie(abm.VoterModel(n=20, rng=1), tmp_path / "run.mp4", 4)
    command = ["ffmpeg", "-i", tmp_path / "run.mp4", "-s", "2x2", "-pix_fmt", "gray"]
    pixels = subprocess.run([*command, "-f", "rawvideo", "-"], capture_output=True, check=True)
    assert len(pixels.stdout) == 5 * 2 * 2


@pytest.mark.parametrize(
    ("name", "message"),
    [("run.mp4", "needs the program ffmpeg"), ("run.avi", "must end in"), ("no/a.gif", "folder")],
)
def test_a_movie_that_cannot_be_saved_is_refused_before_the_run(
    name, message, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", "")
    model = abm.VoterModel()
    with pytest.raises(abm.InputError, match=message):
        save_movie(model, tmp_path / name, 10)
    assert model.round == 0


@pytest.mark.slow
@pytest.mark.parametrize(("before", "after"), [("ignorant", "told"), (False, True)])
def test_an_attribute_that_is_no_number_colours_the_frames(before, after, tmp_path):
    class Listener(abm.PairAgent):
        def __init__(self, model):
            super().__init__(model)
            self.status = before

        def step(self):
            self.status = after

    class NewsModel(abm.PairModel):
        agent_class = Listener

        def measure(self, states):
            return {"told": (states["status"] == after).mean(axis=1)}

    save_movie(NewsModel(n=30, rng=1, compiled=False), tmp_path / "run.gif", 10, frames=2)
    first, last = vermilion_in_the_network(tmp_path / "run.gif")
    assert last > 10 * first > 0  # at first there is only the legend's dot
