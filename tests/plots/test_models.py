"""The network, the history and the opinions of a model."""

import networkx as nx
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

import abm
from abm.models import MODELS
from abm.plots import plot_history, plot_measures, plot_network, plot_opinions
from abm.plots.axis_labels import Labels
from abm.plots.palette import BLUE, VERMILION

PLACES = {"a": (-1, -1), "b": (1, -1), "c": (1, 1), "d": (-1, 1)}


def square(left="Green", right="Tory", **settings):
    graph = nx.path_graph(PLACES)
    for node, (x, y) in PLACES.items():
        graph.add_node(node, x=x, y=y, party=left if x < 0 else right)
    return abm.SilenceModel(network=graph, group="party", rng=1, **settings)


def colour_at(ax, place):
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    x, y = ax.transData.transform(place).round().astype(int)
    return np.asarray(canvas.buffer_rgba())[-y, x, :3] / 255


def test_each_agent_is_at_her_place_in_her_groups_colour_and_white_if_silent(dots):
    ax = plot_network(square(initial_q={"a": 9, "b": 9, "c": -9, "d": 9}))
    scale = max(dots(ax))[0]
    expected = {"a": BLUE, "b": VERMILION, "c": "white", "d": BLUE}
    for node, place in PLACES.items():
        assert colour_at(ax, scale * np.array(place)) == pytest.approx(to_rgb(expected[node]), 0.02)
    lines = [line for ties in ax.findobj(LineCollection) for line in ties.get_segments()]
    drawn = {frozenset(map(tuple, np.sign(line))) for line in lines}
    assert drawn == {frozenset((PLACES[u], PLACES[v])) for u, v in ("ab", "bc", "cd")}


def test_the_history_has_a_line_under_each_groups_name(labelled):
    history = (model := square()).run(20)
    ax = plot_history(model)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Round", "Share who speak")
    for name, column in (("Green", "expressing1"), ("Tory", "expressing2")):
        assert (
            labelled(ax, name).get_xydata().tolist() == history[["round", column]].values.tolist()
        )


def test_the_bars_are_the_histogram_of_opinions():
    model = abm.MistrustModel(n=300, rng=1)
    bars = plot_opinions(model).patches
    counts, _ = np.histogram(model.state["opinion"], len(bars), (0, 1))
    assert [bar.get_height() for bar in sorted(bars, key=lambda bar: bar.get_x())] == (
        pytest.approx(counts / 300)
    )


@pytest.mark.parametrize("name", list(MODELS))
@pytest.mark.slow
def test_every_model_is_drawn_on_the_given_axes_in_words(name, words):
    model = MODELS[name](network="karate", rng=1)
    history = model.run(3)
    figure = Figure()
    for plot, ax in zip(
        (plot_network, plot_history, plot_opinions), figure.subplots(3), strict=True
    ):
        assert plot(model, ax) is ax
    assert not [text for text in words(figure) | words(plot_measures(model)) if "_" in text]
    assert all(
        map(Labels.of_model(model).kind, history.drop(columns="round").select_dtypes("number"))
    )


@pytest.mark.parametrize("plot", [plot_network, plot_history, plot_opinions])
def test_a_groups_name_stays_text(plot, words):
    ax = plot(square(r"$\x$", "_b\x1b"))
    ax.figure.draw_without_rendering()  # as a formula, the first name would not parse
    assert {r"\$\x\$", r"_b\x1b"} <= words(ax)


def test_a_model_of_ones_own_can_name_its_measures():
    class TurnoutModel(abm.VoterModel):
        glossary = (abm.Quantity("share", "Turnout"),)

    assert plot_history(TurnoutModel()).get_ylabel() == "Turnout"
    assert Labels().measure("my_measure") == "My measure"


def test_a_pdf_has_no_type_3_font_which_journals_refuse(tmp_path):
    plot_history(square()).figure.savefig(tmp_path / "history.pdf")
    content = (tmp_path / "history.pdf").read_bytes()
    assert b"/FontFile2" in content and b"/Type3" not in content


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot_history(square(), measure="expresing"), 'did you mean "expressing'),
        (lambda: plot_network(square(), colour="partie"), 'did you mean "party"'),
        (lambda: plot_network(square().history), "takes a model, not a DataFrame"),
        (lambda: plot_network(abm.VoterModel(n=100_001)), "can show 100,000 agents"),
    ],
)
def test_bad_input_is_named(draw, message):
    with pytest.raises(abm.InputError, match=message):
        draw()


@pytest.mark.parametrize(("cell", "message"), [(None, "is empty for every"), ([1], "holds lists")])
def test_an_attribute_that_cannot_be_shown_is_named(cell, message):
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, dict.fromkeys(graph, cell), "tags")
    with pytest.raises(abm.InputError, match=message):
        plot_opinions(abm.VoterModel(network=graph), column="tags")
