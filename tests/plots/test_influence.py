import pytest

from abm.plots.influence import plot_critical_conditions, plot_influence


def test_the_dot_is_on_the_curves_peak(labelled):
    curve = labelled(plot_influence("variance_change", 0.1, 0.1, [0.7]), "Trust 0.7")
    dots = curve.get_xydata()[curve.get_markevery()]
    assert dots[:, 0] == pytest.approx([-0.3457304215, 0.3457304215])
    assert dots[1, 1] == curve.get_ydata().max()


def test_the_crossings_are_marked(dots):
    ax = plot_critical_conditions(0.1, 0.1, 0.99)
    crossings = sorted(x for x, _ in dots(ax))
    assert crossings == pytest.approx([0.3877085539, 0.4952409071])
