"""A model's declared panels, as the session describes them to the browser."""

import numpy as np
import pytest

import abm
from abm.models import MODELS
from abm.plots.axis_labels import Labels


@pytest.fixture
def showing(connect):
    """Open a model of opinions that declares these panels."""

    def opened(declared):
        @abm.register_model
        class ShownModel(abm.DeffuantModel):
            panels = declared

        return connect("model=shown&network=karate&mu=uniform(0.1,0.4)")

    return opened


@pytest.mark.slow
def test_every_built_in_model_has_panels_that_can_be_drawn_while_ties_move(connect):
    for name in [name for name, model in MODELS.items() if model.__module__.startswith("abm.")]:
        client = connect(f"model={name}&network=karate")
        cards = client.opened["cards"]
        if "unfollow" in client.session.run.parameters:
            cards = cards + client.ask("set", values={"unfollow": 0.5}).get("cards", [])
        kinds = {card["kind"] for row in cards for card in row}
        assert "network" in kinds
        assert "problem" not in kinds
        assert client.play(2)["frame"]["sentence"].endswith(".")


def test_a_panel_may_show_a_parameter_in_which_agents_differ(showing):
    client = showing([abm.ScatterPanel("mu", "opinion")])
    shown = client.opened["frame"]["values"]["mu"]
    assert shown["span"] == (0, 1)
    np.testing.assert_allclose(shown["levels"] / 65535, client.model.per_agent("mu"), atol=2e-5)


def test_the_page_a_plot_and_a_fit_all_read_the_glossary(connect, tmp_path):
    @abm.register_model
    class TurnoutModel(abm.VoterModel):
        glossary = (
            abm.Quantity("voted", "Turnout", kind="share"),
            abm.Quantity("lead", "Lead of the winner"),
            abm.Quantity("vote", "Ballot"),
        )
        panels = (abm.SeriesPanel("voted"), abm.SeriesPanel("lead"), abm.NetworkPanel("vote"))

        def measure(self, states):
            voted = states["vote"].mean(axis=1)
            return {"voted": voted, "lead": abs(2 * voted - 1)}

    ((voted, lead, network),) = connect("model=turnout").opened["cards"]
    assert (voted["label"], voted["share"]) == ("Turnout", True)
    assert (lead["label"], lead["share"]) == ("Lead of the winner", False)
    assert network["words"] == {"vote": "Ballot"}

    with pytest.raises(abm.InputError, match="since it is not a share"):
        abm.fit(TurnoutModel, {"round": [5], "lead": [0.2], "n": [100]}, {"whim": (0, 1)}, jobs=1)

    abm.sweep(TurnoutModel, {"whim": [0, 0.1]}, rounds=2, jobs=1, out=tmp_path / "runs")
    del MODELS["turnout"]
    labels = Labels.of_table(abm.load_results(tmp_path / "runs").runs)
    assert (labels.measure("voted"), labels.kind("voted")) == ("Turnout", "share")


def test_a_mistake_in_a_glossary_is_named():
    class SloppyModel(abm.VoterModel):
        glossary = abm.Quantity("share", "Turnout")

    with pytest.raises(abm.InputError, match="glossary must be a list of quantities"):
        Labels.of_model(SloppyModel())
    with pytest.raises(abm.InputError, match='did you mean "share"'):
        abm.Quantity("share", "Turnout", kind="shares")


def test_a_single_list_is_broken_into_even_rows(showing):
    cards = showing(4 * [abm.HistogramPanel("opinion")]).opened["cards"]
    assert [len(row) for row in cards] == [2, 2]


@pytest.mark.parametrize(
    ("panel", "problem"),
    [
        (abm.NetworkPanel("opinoin"), 'did you mean "opinion"?'),
        (abm.NetworkPanel("group"), "in no groups"),
        (abm.SeriesPanel("opinion_men"), 'did you mean "opinion_mean"?'),
        (abm.HistogramPanel("age", over_time=True), 'no number called "age"'),
    ],
)
def test_a_mistake_in_a_panel_is_told_in_its_place(showing, panel, problem):
    client = showing([panel, abm.SeriesPanel("opinion_sd")])
    ((faulty, sound),) = client.opened["cards"]
    assert problem in faulty["problem"]
    assert sound["kind"] == "series"
    assert client.play(2)["frame"]["round"] == 2


def test_panels_that_are_no_list_of_panels_are_refused(showing):
    ((card,),) = showing(["opinion"]).opened["cards"]
    assert "must be a list of panels" in card["problem"]


def test_a_state_with_a_size_is_drawn_as_a_vector(connect):
    class Villager(abm.PairAgent):
        culture = abm.State(size=2)

        def interact(self, other):
            self.culture[0] = other.culture[0]

    @abm.register_model
    class CultureModel(abm.PairModel):
        agent_class = Villager

        def setup(self):
            self.state["culture"] = [[0, 1], [0, 1], [0, 1], [1, 0]]

    client = connect("model=culture&n=4")
    shown = client.opened["frame"]["values"]["culture"]
    shares = {each["label"]: each["share"] for each in shown["categories"]}
    assert shares == {"[0, 1]": 0.75, "[1, 0]": 0.25}
    frame = client.ask("choose", label="Colour by", value="culture[0]")["frame"]
    assert frame["values"]["culture[0]"]["levels"].tolist() == [0, 0, 0, 65535]
