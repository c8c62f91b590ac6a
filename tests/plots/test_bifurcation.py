import numpy as np

from abm import theory
from abm.plots.bifurcation import plot_bifurcations


def test_stable_branches_are_solid_and_events_are_marked(dots):
    diagram = theory.bifurcations("gamma", (0.01, 10), delta=2.36)
    ax = plot_bifurcations(diagram, group=2)
    styles = {line.get_label(): line.get_linestyle() for line in ax.lines}
    styles = {label: style for label, style in styles.items() if not label.startswith("_")}
    assert styles == {"Unstable": "--"} | {f"Stable ({r})": "-" for r in ("s,e", "e,s", "e,e")}
    np.testing.assert_allclose(sorted(dots(ax)), diagram.events[["at", "q2"]].sort_values("at"))
