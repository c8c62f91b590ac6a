import gc
import io
import time
import weakref
from typing import Annotated

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import abm
from abm.app import Laboratory, run_recording
from abm.networks import NETWORKS
from abm.plugins import load_plugins


def assert_script_repeats(client):
    """The downloaded Python gives the downloaded tables, to the last bit."""
    exec(client.download("run.py"), namespace := {})
    for name, made in (("history", namespace["history"]), ("agents", namespace["agents"])):
        text = io.StringIO(client.download(f"{name}.csv"))
        saved = pd.read_csv(text, engine="pyarrow", index_col=0)
        made = made.set_index("round") if name == "history" else made
        if "scheduled_activity" in made:  # numbers among words are read back as text
            made = made.astype({"scheduled_activity": str})
        pd.testing.assert_frame_equal(
            saved, made, check_exact=True, check_dtype=False, check_index_type=False
        )


def theory_after(client, *request, **args):
    reply = client.ask(*request, **args)
    while reply.get("pending"):
        time.sleep(0.01)
        reply = client.ask()
    return reply["theory"]


@pytest.mark.parametrize(
    ("link", "first", "second"),
    [
        ("model=silence&committed=0.1", {"q12": "0.2", "beta": 4}, {"cost1": 0.3}),
        ("model=silence&cost1=0.4&q11=0.5", {"gamma": 2}, {"cost1": "", "q11": 0.3}),
        ("model=mistrust&network=karate", {"trust": 0.2}, {"bandwidth": 0.05}),
        ("model=coupled&n=49&opinion_network=lattice", {"cost": 0}, {"trust": 1}),
        ('model=deffuant&n=50&schedule=[{"at":2,"until":9,"mu":0.1}]', {"epsilon": 0.1}, {"mu": 0}),
        ("model=gift&network=wheel", {"generosity": 0.5}, {"generosity": 0.2}),
    ],
)
def test_the_downloaded_python_repeats_a_run_with_changes(connect, plugin, link, first, second):
    load_plugins([plugin])
    client = connect(link)
    assert "error" not in client.opened
    for values in (first, second, first):
        client.ask("set", values=values)
        client.play(13)
    client.ask("set", values=second)
    assert_script_repeats(client)


def test_the_python_keeps_the_weight_that_an_unset_gamma_leaves(connect):
    client = connect("model=silence&q11=0.6")
    for values in ({"gamma": 2}, {"gamma": ""}):
        client.ask("set", values=values)
    client.play(20)
    assert client.model.gamma == pytest.approx(2)
    assert_script_repeats(client)


def test_a_cost_that_both_groups_then_override_is_repeated_too(connect):
    client = connect("model=silence")
    client.play(5)
    for values in ({"cost": 0.5}, {"cost1": 0.2}, {"cost2": 0.3}):
        client.ask("set", values=values)
    client.play(5)
    client.ask("set", values={"cost2": ""})
    client.play(5)
    exec(client.download("run.py"), namespace := {})
    assert namespace["agents"].equals(client.model.agent_frame())


def test_a_third_group_keeps_the_common_cost(connect):
    client = connect("model=silence&network=stochastic_block&blocks=3&cost=0.4&cost1=0&cost2=0.2")
    assert set(client.model.per_agent("cost")) == {0, 0.2, 0.4}


def test_a_move_that_would_make_the_schedule_fail_is_refused_now(connect):
    client = connect('model=silence&schedule=[{"at":10,"gamma":9}]')
    client.play(3)
    assert "unreachable" in client.attempt("set", values={"q12": 1})["error"]
    assert client.play(10)["frame"]["live"]["gamma"] == 9


def test_a_link_can_change_a_preset(connect):
    assert connect("preset=echo_chambers&gamma=2").model.gamma == pytest.approx(2)
    assert connect("preset=consensus&network=karate").model.network.n == 34


def test_one_start_for_everyone_takes_the_place_of_each_groups(connect):
    client = connect("preset=echo_chambers")
    client.ask("set", values={"initial_q": 0.9})
    assert set(client.model.state["q"]) == {0.9}


def test_an_upload_does_not_inherit_a_presets_values(connect):
    client, name = connect(), "a" * 70 + ".csv"
    client.ask("set", values={"beta": 4})
    client.upload("edges", name, "source,target\na,b\nb,c\nc,d\n")
    client.ask("use_upload", options={}, group="random")
    assert (client.model.initial_q, client.model.beta) == (0, 4)
    assert name in client.download("run.py")


def test_a_long_run_keeps_a_bounded_history_that_python_repeats(connect, monkeypatch):
    monkeypatch.setattr(run_recording, "MAX_ROWS", 20)
    client, mirror = connect("model=silence"), []
    for rounds in (0, 7, 30, 1, 400, 3, 560):
        for _ in range(rounds or 1):
            rows = client.ask(None, None, min(rounds, 1))["rows"]
            mirror[rows["start"] :] = rows["columns"]["q1"]
    assert rows["stride"] == 64
    assert not any(client.model.datacollector.model_vars.values())
    whole = abm.SilenceModel(rng=1, rounds_per_step=64).run(960)
    assert mirror[-15:] == whole["q1"].tolist()[1:]
    assert_script_repeats(client)


def test_a_model_with_its_own_step_does_not_depend_on_the_frames(connect):
    @abm.register_model
    class DriftModel(abm.DeffuantModel):
        def step(self):
            self.state["opinion"] *= 0.99
            super().step()

    client = connect("model=drift&n=20")
    client.session.run.recording.stride = 64
    client.play(40)
    exec(client.download("run.py"), namespace := {})
    assert namespace["agents"].equals(client.model.agent_frame())


def test_reset_replays_with_the_sliders_as_they_stand(connect):
    client = connect("model=silence&seed=5")
    client.play(20)
    client.ask("set", values={"cost": 0.3})
    expected = abm.SilenceModel(cost=0.3, rng=5)
    expected.advance(50)
    for pieces in ([50], [1, 30, 19]):
        assert client.ask("reset")["frame"]["round"] == 0
        for rounds in pieces:
            client.play(rounds)
        np.testing.assert_array_equal(client.model.state, expected.state)


def test_changes_by_hand_can_be_replayed_as_a_schedule(connect):
    client = connect("model=silence")
    for cost in (0.2, 0.3):
        client.play(10)
        plan = client.ask("set", values={"cost": cost}, gesture=1)["plan"]
    assert plan["schedule"] == [{"at": [10, 20], "cost": [0.2, 0.3]}]
    client.play(10)
    before = client.download("history.csv")
    assert client.ask("replay")["frame"]["locked"] == ["cost"]
    assert "schedule is in charge" in client.attempt("set", values={"cost": 0})["error"]
    assert client.play(30)["frame"]["locked"] == []
    assert client.download("history.csv") == before


@pytest.mark.parametrize(
    ("command", "args", "message"),
    [
        ("set", {"values": {"cost": "lots"}}, "node attribute"),
        ("set", {"values": {"n1": 250_000}}, "up to 250,000 agents"),
        ("set", {"values": {"n1": 2000, "group": "communities"}}, "up to 200,000 ties"),
        ("set", {"values": {"gamma": 1e6}}, "unreachable"),
        ("seed", {"value": "1.5"}, "whole number"),
        ("network", {"name": "upload"}, "upload a network first"),
        ("add_change", {"entry": {"at": 5, "n1": 7}}, "cannot change during a run"),
    ],
)
def test_a_bad_value_gives_a_message_and_leaves_the_run_alone(connect, command, args, message):
    client = connect("model=silence")
    client.play(5)
    assert message in client.attempt(command, **args)["error"]
    client.play(5)
    assert client.model.measures() == abm.SilenceModel(rng=1).run(10).iloc[-1, 1:].to_dict()


def test_a_link_with_a_bad_value_opens_with_the_others(connect):
    client = connect("model=mistrust&network=lattice&n=10&trust=0.3")
    assert "a square n" in client.opened["notice"]
    assert (client.opened["scene"]["network"], client.model.trust) == ("lattice", 0.3)


@pytest.mark.parametrize("model", ["silence", "deffuant"])
def test_every_network_plays(connect, model):
    client = connect(f"model={model}")
    for name in NETWORKS:
        drawing = client.ask("network", name=name)["drawing"]
        assert drawing["places"].shape == (client.model.network.n, 2)
        assert client.play(2)["frame"]["round"] == 2


def test_the_theory_follows_the_sliders(connect):
    client = connect("model=silence&gamma=1&delta=2.36")
    for gamma in (0.5, 2, 3):
        theory = theory_after(client, "set", values={"gamma": gamma})
    assert [point["regime"] for point in theory["points"] if point["stable"]] == ["se", "ee", "es"]
    folds = [at for at, _ in theory["bifurcation"]["events"]]
    assert folds == pytest.approx([0.489081, 2.140291, 4.130389], abs=1e-6)
    # The paper's thresholds, c / (1 - c) and (1 + c) / (1 - c).
    assert theory["nash"]["gammas"][1:-1] == pytest.approx([1 / 9, 11 / 9], rel=0.04)
    assert theory["nash"]["regimes"][0] == [["ss"], ["es", "ss"], ["es", "ss"]]


def test_the_theory_copes_with_groups_that_never_meet(connect):
    client = connect("model=silence")
    assert theory_after(client, "set", values={"q12": 0})["setting"]["gamma"] == np.inf
    assert "no ties at all" in theory_after(client, "set", values={"q11": 0})["problem"]


def test_the_influence_curve_peaks_where_the_paper_says(connect):
    theory = theory_after(connect("model=mistrust&n=10"), "set", values={"trust": 0.99})
    assert theory["gaps"][theory["opinion"].argmax()] == pytest.approx(0.3877, abs=0.003)


def test_a_frame_shows_the_agents_as_they_are(connect):
    client = connect("model=coupled&n=500&committed=0.2&measure_committed=false")
    client.play(30)
    frame, agents = client.ask(None, None, 0, 7)["frame"], client.model.agent_frame()
    opinions, speaking = frame["values"]["opinion"]["levels"], frame["speaking"]["p_express"]
    np.testing.assert_allclose(opinions / 65535, agents["opinion"], atol=2e-5)
    np.testing.assert_allclose(speaking / 255, agents["p_express"], atol=0.002)
    (histogram,) = [chart for chart in frame["charts"] if chart and "voiced" in chart]
    free = agents[~agents["committed"]]
    for name, weights in (("shares", np.ones(400)), ("voiced", free["p_express"])):
        shares = np.histogram(free["opinion"], 100, (0, 1), weights=weights)[0] / weights.sum()
        np.testing.assert_allclose(histogram[name].cumsum(), shares.cumsum(), atol=0.01)
    assert float(dict(frame["agent"]["facts"])["q"]) == pytest.approx(agents["q"][7], rel=0.005)


def test_a_request_that_is_repeated_counts_once(monkeypatch):
    widget, rounds = Laboratory(model="deffuant", n=50), []
    monkeypatch.setattr(widget, "send", lambda reply, _: rounds.append(reply["frame"]["round"]))
    step = {"rounds": 1}
    for number, request in [(1, {"do": "open"}), (2, step), (2, step), (3, step)]:
        widget._handle_custom_msg({"view": "a", "number": number, **request}, [])
    widget.close()
    assert rounds == [0, 1, 1, 2]


def test_closing_the_widget_frees_its_model():
    widget = Laboratory(model="deffuant", n=50)
    widget.session.answer({"do": "open"})
    model = weakref.ref(widget.session.run.model)
    assert model().network.n == 50
    widget.close()
    gc.collect()
    assert model() is None


def test_a_model_with_its_own_long_step_plays_as_in_python(connect, monkeypatch):
    monkeypatch.setattr("abm.app.live_run.FRAME_SECONDS", 60)  # or a busy machine cuts frames short

    @abm.register_model
    class DriftingModel(abm.DeffuantModel):
        rounds_per_step: Annotated[int, abm.Param("Rounds in a step.", 1, per_agent=False)] = 5

        def step(self):
            self.state["opinion"] *= 0.99
            super().step()

    client = connect("model=drifting&n=30&seed=3")
    assert [client.ask(None, None, 2)["frame"]["round"] for _ in range(5)] == [2, 4, 6, 8, 10]
    client.play(10)
    expected = DriftingModel(n=30, rng=3)
    expected.run(20)
    assert client.model.state["opinion"].tolist() == expected.state["opinion"].tolist()
    assert_script_repeats(client)


def test_the_page_shows_a_property_that_replaces_a_state(connect):
    class Stubborn(abm.QLearner):
        @property
        def committed(self):
            return self.index < 2

        @property
        def cost(self):
            return self.index / 4

    @abm.register_model
    class StubbornModel(abm.SilenceModel):
        agent_class = Stubborn
        panels = (abm.NetworkPanel("cost"),)

    frame = connect("model=stubborn&n1=2&n2=2").opened["frame"]
    assert frame["committed"].tolist() == [1, 1, 0, 0]
    costs = frame["values"]["cost"]["levels"] / 65535
    np.testing.assert_allclose(costs, [0, 0.25, 0.5, 0.75], atol=1e-4)


def test_the_theory_is_withdrawn_once_agents_are_committed(connect):
    client = connect("model=silence")
    assert "path" in theory_after(client)
    assert theory_after(client, "set", values={"committed": 0.3}) is None
    assert "path" in theory_after(client, "set", values={"committed": 0})


def test_the_shares_of_people_follow_who_is_counted(connect):
    client = connect("model=silence&n1=100&n2=100&measure_committed=false&committed_group=1")
    client.play(3)
    charts = client.ask("set", values={"committed": 0.5})["frame"]["charts"]
    (voice,) = filter(None, charts)
    np.testing.assert_allclose(voice["people"], [1 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("link", "changes"),
    [
        ("model=silence", [{"activity": "degree"}, {"q12": 0.9}]),
        ('model=silence&schedule=[{"at":3,"activity":"degree"}]', [{"q12": 0.9}]),
        ("model=deffuant&network=karate", [{"unfollow": 0.5}, {"unfollow": 0}]),
        ("model=deffuant&network=karate", [{"unfollow": 0}]),
    ],
)
def test_the_python_repeats_several_changes_in_one_round(connect, link, changes):
    client = connect(link)
    client.play(3)
    for values in changes:
        client.ask("set", values=values)
    client.play(10)
    assert_script_repeats(client)


def test_replay_after_another_seed_keeps_the_moves_and_the_seed(connect):
    client = connect("model=silence")
    client.play(4)
    client.ask("set", values={"cost": 0.6})
    client.ask("seed", value="9")
    assert client.ask("replay")["plan"]["schedule"] == [{"at": 4, "cost": 0.6}]
    assert (client.model.seed, client.model.cost) == (9, 0.1)


def test_a_run_that_cannot_be_shown_does_not_replace_the_one_on_show(connect, monkeypatch):
    client = connect("model=silence")
    client.play(3)
    with monkeypatch.context() as patch:
        patch.setattr("abm.app.session.scene_of", lambda runs: 1 / 0)
        assert "ZeroDivisionError" in client.attempt("model", name="deffuant")["error"]
    reply = client.ask()
    assert (reply["scene"]["model"], reply["frame"]["round"]) == ("silence", 3)


def test_a_notebook_may_run_the_laboratorys_model_itself():
    lab = Laboratory(model=abm.DeffuantModel, network=nx.path_graph(9), seed=2)
    lab.model.step()
    lab.model.run(4)
    assert lab.history.equals(abm.DeffuantModel(network=nx.path_graph(9), rng=2).run(5))
    lab.close()


def test_a_model_plays_on_the_graph_that_its_class_names(connect):
    @abm.register_model
    class StarModel(abm.DeffuantModel):
        network = nx.star_graph(6)

    client = connect("model=star")
    client.play(3)
    assert client.model.network.n == 7
    assert_script_repeats(client)


def test_running_out_of_memory_gets_a_plain_message_and_keeps_the_run(connect, caplog):
    @abm.register_model
    class GreedyModel(abm.DeffuantModel):
        def setup(self):
            self.memories = np.empty(2**60, np.uint8)

    client = connect("model=silence")
    assert client.attempt("model", name="greedy")["error"].startswith("Python is out of memory")
    assert not caplog.records
    assert client.play(2)["frame"]["round"] == 2
