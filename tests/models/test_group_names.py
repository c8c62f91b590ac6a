import networkx as nx
import pytest

import abm
from abm.plots.axis_labels import Labels
from abm.theory import agent_mean_field, words

NAMES = ("Liberal", "Conservative")


@pytest.fixture
def blogs():
    graph = nx.cycle_graph(10)
    nx.set_node_attributes(graph, {node: int(node > 3) for node in graph}, "value")
    return {"network": graph, "group": "value"}


@pytest.mark.parametrize(
    "given", [NAMES, "Liberal, Conservative", {1: "Conservative", "0": "Liberal"}]
)
def test_names_reach_tables_and_words_and_leave_the_run_alone(blogs, given):
    model = abm.SilenceModel(**blogs, group_names=given, rng=1)
    assert model.run(20).equals(abm.SilenceModel(**blogs, rng=1).run(20))
    assert model.agent_frame()["group"].tolist() == ["Liberal"] * 4 + ["Conservative"] * 6
    assert [line.split()[0] for line in model.describe().splitlines()[2:4]] == list(NAMES)
    by_agent = words.explain_agents(agent_mean_field(model, 10), 10).splitlines()[1]
    assert by_agent.startswith("  Liberal:") and "of 4 agents" in by_agent
    assert "group" not in words.explain_silence(model).replace("groups", "")


@pytest.mark.parametrize(("given", "second"), [(None, "group 2"), (",".join(NAMES), NAMES[1])])
def test_a_model_and_a_sweep_call_a_group_the_same(blogs, given, second):
    settings = blogs | {"group_names": given}
    runs = abm.sweep("silence", {"cost": [0, 1], **settings}, rounds=1, jobs=1)
    for labels in (Labels.of_table(runs), Labels.of_model(abm.SilenceModel(**settings))):
        assert labels.measure("expressing2") == f"Share who speak: {second}"


@pytest.mark.parametrize("given", ["a", "a,a", "a,", "a,b,c", {0: "a"}, {1: "a", 2: "b"}, 3, "2,1"])
def test_names_that_do_not_fit_are_refused(blogs, given):
    with pytest.raises(abm.InputError, match="group_names must"):
        abm.SilenceModel(**blogs, group_names=given)


def test_names_need_groups():
    with pytest.raises(abm.InputError, match="give group= too"):
        abm.DeffuantModel(group_names=NAMES)


def test_renaming_the_groups_of_a_sweep_changes_its_names_and_no_run(tmp_path):
    def sweep(**fixed):
        design = {"replicates": 2, "rounds": 20, "jobs": 1, "plot": False, "progress": False}
        return abm.sweep("silence", {"cost": [0, 0.2]}, fixed=fixed, out=tmp_path, **design)

    plain = sweep()
    for names, second in (("Left,Right", "Right"), ("Us,Them", "Them"), (["Red", "Blue"], "Blue")):
        named = sweep(group_names=names)
        assert named[list(plain)].equals(plain)
        assert set(named["group2_label"]) == {second}
