import io
import time

import pandas as pd
import pytest

import abm

COST = {"name": "cost", "start": "0", "stop": "0.4", "num": "3"}


def finished(client):
    while (news := client.ask()["experiment"])["running"]:
        time.sleep(0.01)
    return news


@pytest.mark.slow
def test_it_gives_the_runs_of_abm_sweep(connect):
    client = connect("model=silence&n1=20&seed=4")
    client.ask("set", values={"beta": 5})
    sizes = {"name": "n2", "start": 10, "stop": 30, "num": 2}
    client.ask("sweep", axes=[COST, sizes], replicates="2", rounds="30")
    news = finished(client)
    assert (news["done"], news["total"]) == (12, 12)
    assert "voice_share1" in news["measures"]

    saved = pd.read_csv(io.StringIO(client.download("experiment.csv")), engine="pyarrow")
    expected = abm.sweep(
        "silence",
        {"cost": [0, 0.2, 0.4], "n2": [10, 30]},
        fixed={"n1": 20, "beta": 5},
        replicates=2,
        rounds=30,
        seed=4,
        jobs=1,
        progress=False,
    )
    for column in ("seed", "cost", "n2", "q1"):
        assert saved[column].tolist() == expected[column].tolist()


@pytest.mark.parametrize(
    ("axes", "replicates", "message"),
    [
        ([COST, COST], 1, "two different ones"),
        ([], 1, "varies one parameter"),
        ([{**COST, "name": "network"}], 1, 'unknown parameter "network"'),
        ([{**COST, "name": "n1", "start": 1, "stop": 1e7}], 1, "250,000"),
        ([{**COST, "num": 100}], 1000, "up to 20,000 runs"),
    ],
)
def test_a_bad_design_is_refused_at_once(connect, axes, replicates, message):
    reply = connect("model=silence").attempt("sweep", axes=axes, replicates=replicates, rounds=5)
    assert message in reply["error"]
    assert not reply["experiment"]["running"]


def test_gamma_is_not_varied_while_the_schedule_moves_q11(connect):
    client, axes = connect("preset=hysteresis"), [{**COST, "name": "gamma"}]
    for reply in (
        client.attempt("suggest_range", name="gamma"),
        client.attempt("sweep", axes=axes, replicates=1, rounds=5),
    ):
        assert "vary q11, or remove it from the schedule" in reply["error"]


def test_a_setting_that_cannot_be_built_is_reported(connect):
    client = connect("model=silence&q11=0.5")
    client.ask("sweep", axes=[{**COST, "name": "gamma", "stop": 1000}], replicates=1, rounds=5)
    assert "unreachable" in finished(client)["problem"]


@pytest.mark.slow
def test_cancel_keeps_the_finished_runs_while_the_model_plays_on(connect):
    client = connect("model=silence")
    client.ask("sweep", axes=[COST], replicates=1000, rounds=50_000)
    while not client.play(1)["experiment"]["done"]:
        time.sleep(0.05)
    client.ask("cancel_sweep")
    news = finished(client)
    assert 0 < news["done"] < news["total"]
    assert client.download("experiment.csv").count("\n") == 1 + news["done"]
    assert f"{news['done']:,} of 3,000 runs, which cover cost" in news["reached"]
    assert client.ask("plot_sweep", measure="q1")["file"].startswith(b"\x89PNG")


def test_a_range_takes_only_values_that_the_network_has(connect):
    client = connect("model=deffuant&network=lattice")
    client.ask(
        "sweep", axes=[{"name": "n", "start": 9, "stop": 50, "num": 3}], replicates=1, rounds=1
    )
    finished(client)
    assert pd.read_csv(io.StringIO(client.download("experiment.csv")))["n"].tolist() == [9, 25, 49]
