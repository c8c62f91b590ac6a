import pandas as pd

from abm.plots.analysis import plot_agent_prediction


def test_agents_are_matched_by_label_and_group_names_stay_text(dots):
    predicted = pd.DataFrame({"group": r"$\x$", "q": [0.1, 0.2]}, index=["a", "b"])
    ax = plot_agent_prediction(predicted, pd.DataFrame({"q": [0.4, 0.3]}, index=["b", "a"]))
    assert sorted(dots(ax)) == [(0.1, 0.3), (0.2, 0.4)]
    ax.figure.draw_without_rendering()  # as a formula, the name would not parse
