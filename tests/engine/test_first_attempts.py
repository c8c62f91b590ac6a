"""What people write in their first agent or model either works, or says what to write instead."""

import mesa
import networkx as nx
import pytest

import abm
from abm.cli import main


def club():
    graph = nx.karate_club_graph()
    nx.set_node_attributes(graph, {node: node / 100 for node in graph}, "Shyness")
    return {"network": graph, "group": "club", "rng": 1}


def test_a_state_starts_from_a_number_a_distribution_or_a_node_attribute():
    class Shy(abm.QLearner):
        shyness = abm.State(0, 1, start="Shyness")
        courage = abm.State(1, 5, start="integers(1, 6)")
        age = abm.State(start=30)

    state = abm.SilenceModel(agent_class=Shy, **club()).state
    assert state["shyness"].tolist() == [node / 100 for node in range(34)]
    assert (set(state["courage"]), set(state["age"])) == ({1, 2, 3, 4, 5}, {30})


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"courage": abm.State(1, 5)}, "courage would start at 0"),
        ({"courage": abm.State(1, 5, start=7)}, "from 1 to 5, not 7"),
        ({"p_express": lambda self: 0.5}, "p_express needs @property"),
    ],
)
def test_a_declaration_that_cannot_work_is_refused(members, message):
    with pytest.raises(abm.InputError, match=message):
        abm.SilenceModel(agent_class=type("Mine", (abm.QLearner,), members))


class ReadsColumn(abm.QLearner):
    def reward(self, other, answered):
        return -self.Shyness


class Misspells(abm.QLearner):
    def reward(self, other, answered):
        return len(self.neighbour)


class ForgetsReturn(abm.QLearner):
    def reward(self, other, answered):
        super().reward(other, answered)


@pytest.mark.parametrize(
    ("agent_class", "advice"),
    [
        (ReadsColumn, r'abm.State\(start="Shyness"\)'),
        (Misspells, 'did you mean "neighbours"'),
        (ForgetsReturn, "lack its `return`"),
    ],
)
def test_the_advice_fits_the_mistake(agent_class, advice):
    with pytest.raises(abm.InputError, match=advice):
        abm.SilenceModel(agent_class=agent_class, compiled=True, **club())


@pytest.mark.parametrize("compiled", [True, False])
def test_a_group_goes_by_its_number_or_by_its_label(compiled):
    class SecondPaysMore(abm.QLearner):
        def reward(self, other, answered):
            return super().reward(other, answered) - 0.5 * (self.group_number == 2)

    by_number = abm.SilenceModel(agent_class=SecondPaysMore, cost=0, compiled=compiled, **club())
    by_label = abm.SilenceModel(cost={"Officer": 0.5, "Mr. Hi": 0}, **club())
    assert by_number.run(20).equals(by_label.run(20))
    assert by_label.costs.tolist() == [0, 0.5]


def test_a_comparison_with_a_label_that_no_group_has_is_pointed_out():
    class Mistaken(abm.QLearner):
        def reward(self, other, answered):
            return 1.0 if self.group == 2 else 0.0

    with pytest.warns(RuntimeWarning, match="no group has the label 2.*Officer.*group_number"):
        abm.SilenceModel(agent_class=Mistaken, **club()).run(1)


class Gossip(abm.PairAgent):
    knows = abm.State(0, 1, start=[1] + [0] * 19)

    def interact(self, other):
        if other.knows and self.random.random() < self.model.p:
            self.knows = 1


class RumourModel(abm.PairModel):
    agent_class = Gossip

    def __init__(self, p=0.1, **keywords):
        super().__init__(n=20, **keywords)
        self.p = p
        self.datacollector = mesa.DataCollector({"knowers": lambda m: m.state["knows"].sum()})


@pytest.mark.parametrize("given", ["rumour", abm.QLearner, club, mesa.Model])
def test_only_a_models_class_can_be_registered(given):
    with pytest.raises(abm.InputError, match="takes a model's class"):
        abm.register_model(given)


def test_a_model_that_is_written_as_in_mesas_examples(tmp_path):
    abm.register_model(RumourModel)
    out = tmp_path / "run.csv"
    assert main(["run", "rumour", "p=1", "--rounds", "50", "--out", str(out)]) == 0
    assert out.read_text().split()[-1] == "50,20.0"
    assert main(["run", "rumour", "--rounds", "5", "--plot", str(tmp_path / "run.png")]) == 0
    with pytest.raises(abm.InputError, match=r"p: Annotated\[float, abm.Param"):
        abm.sweep(RumourModel, {"p": [0.1, 0.3]}, rounds=5)


def test_a_parameter_that_is_typed_as_an_option(capsys):
    with pytest.raises(SystemExit):
        main(["run", "silence", "--cost", "0.3"])
    assert "name=value" in capsys.readouterr().err


def test_names_that_are_equally_near_are_all_offered():
    with pytest.raises(abm.InputError, match='did you mean "n1" or "n2"'):
        abm.SilenceModel(n=200)
