import numpy as np

from abm import theory
from abm.plots.phase import plot_phase_plane
from abm.plots.style import new_figure


def test_the_plane_shows_each_layer_once_on_the_given_axes():
    setting = {"gamma": 3, "delta": 3}
    _, ax = new_figure()
    assert plot_phase_plane(ax, start=(0.1, -0.4), **setting) is ax
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert len(labels) == len(set(labels)) == 6
    assert [text.get_text() for text in ax.texts] == ["(s,e)", "(e,e)", "(e,s)"]
    stable = theory.fixed_points(**setting).query("stable")[["q1", "q2"]].to_numpy()
    artists = {artist.get_label(): artist for artist in ax.get_children()}
    np.testing.assert_allclose(artists["Stable state"].get_offsets(), stable)
    path = artists["Path from the start"].get_xydata()
    np.testing.assert_allclose(path[[0, -1]], [(0.1, -0.4), stable[-1]], atol=1e-6)
