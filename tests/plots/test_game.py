import numpy as np
from matplotlib.collections import QuadMesh

from abm import theory
from abm.plots.game import plot_equilibria, plot_regime_map


def test_each_cell_has_the_colour_that_the_legend_gives_its_regimes():
    ax = plot_regime_map(theory.nash_map({"gamma": [0, 1, 3], "delta": [0, 3]}, cost=0.2))
    key = {patch.get_label(): patch.get_facecolor() for patch in ax.get_legend().legend_handles}
    (mesh,) = ax.findobj(QuadMesh)
    cells = mesh.to_rgba(mesh.get_array())
    np.testing.assert_allclose(cells[0, 1], key["(e,s) (s,s)"])
    np.testing.assert_allclose(cells[1, 0], key["(s,e) (s,s)"])
    assert len(set(key.values())) == 5


def test_strict_and_mixed_equilibria_are_told_apart():
    ax = plot_equilibria(theory.nash_equilibria(3, 3, cost=0.1))
    counts = {dots.get_label(): len(dots.get_offsets()) for dots in ax.collections}
    assert counts == {"Strict": 4, "Mixed": 5}
