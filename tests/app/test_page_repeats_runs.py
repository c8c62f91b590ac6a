"""Replay, the schedule and the downloads all describe the run that was on the screen."""

import io

import networkx as nx
import pytest

import abm

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]


def step(tab):
    tab.click("Step")
    tab.settle()


def test_replay_plays_the_last_run_and_not_an_older_one(tab):
    tab.open("model=silence&speed=100").settle()
    step(tab)
    tab.field("cost slider").press("End")
    tab.click("Reset")
    tab.add_change("cost", "−0.2", at=5, until=15)
    step(tab)
    step(tab)
    history = tab.history()
    assert history["scheduled_cost"][[0, 20]].tolist() == [1, -0.2]
    tab.replay_to(20)
    assert tab.history().equals(history)
    tab.click("Reset")
    tab.replay_to(20)
    assert tab.history().equals(history)


def test_a_change_that_lies_ahead_keeps_the_run_and_a_past_one_says_that_it_does_not(tab):
    tab.open("model=silence&speed=100").settle()
    step(tab)
    tab.add_change("cost", "0.5", at=10, until=25)
    tab.add_change("beta", "3", at="1,000")
    assert (tab.round, tab.changes) == (10, ["cost to 0.5 over 10–25", "beta to 3 at round 1,000"])
    step(tab)
    tab.click("Remove beta to 3 at round 1,000")
    step(tab)
    expected = abm.SilenceModel(schedule=[{"at": 10, "until": 25, "cost": 0.5}], rng=1).run(30)
    assert tab.history()["q1"].tolist() == expected["q1"].tolist()

    tab.click("Remove cost to 0.5 over 10–25")
    tab.settle()
    assert tab.round == 0
    assert "went back to round 0" in tab.message
    tab.replay_to(30)
    assert tab.round == 30


def test_replay_repeats_two_changes_of_one_round(tab):
    tab.open("model=silence&speed=100").unfold()
    step(tab)
    tab.type("q12", "0.9")
    tab.choose("activity", "degree")
    step(tab)
    agents = tab.agents()
    tab.replay_to(20)
    assert tab.agents().equals(agents)


def test_the_history_and_the_network_after_ties_began_to_move(tab):
    tab.open("model=deffuant&network=watts_strogatz&speed=100").unfold()
    step(tab)
    tab.type("unfollow", "0.5")
    step(tab)
    exec(tab.download("Python for this run"), namespace := {})
    history, model = tab.history(), namespace["model"]
    assert history["tie_gap"].notna().all()
    assert history["tie_gap"].tolist() == namespace["history"]["tie_gap"].tolist()

    graph = nx.read_gexf(io.BytesIO(tab.download("Network (GEXF)")), node_type=int)
    assert nx.utils.edges_equal(graph.edges, model.graph.edges)
    assert not nx.utils.edges_equal(graph.edges, model.network.graph.edges)
    assert [graph.nodes[k]["opinion"] for k in range(200)] == model.state["opinion"].tolist()
