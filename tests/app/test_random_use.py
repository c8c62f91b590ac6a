"""Whatever a user does, the link and the script repeat her run, and Reset still works."""

import random

import numpy as np
import pytest

from abm.app.controls import slider_range
from abm.models import MODELS

BUILT_IN = sorted(name for name, model in MODELS.items() if model.__module__.startswith("abm."))
SMALL_NETWORKS = ["two_block", "k_block", "karate", "stochastic_block", "watts_strogatz"]


def random_value(rng, parameter):
    if parameter.choices or parameter.kind not in (int, float):
        return rng.choice(["", *(parameter.choices or ["random", "true", "false"])])
    low, high = slider_range(parameter)
    if parameter.kind is int:
        return rng.randint(int(low), int(min(high, low + 60)))
    return rng.choice(["", low, high, *(round(rng.uniform(low, high), 2) for _ in range(5))])


def random_request(rng, run):
    live = [name for name, parameter in run.parameters.items() if parameter.live]
    name = rng.choice(live if rng.random() < 0.7 else list(run.parameters))
    values = {name: random_value(rng, run.parameters[name])}
    at = rng.choice([0, run.model.round]) + rng.randrange(4)
    entry = {"at": at, **values} | rng.choice([{}, {"until": at + 5}])
    requests = [
        (12, "set", {"values": values, "gesture": rng.randrange(2)}),
        (3, "add_change", {"entry": entry}),
        (1, "remove_change", {"entry": rng.choice(run.exact.schedule or [entry])}),
        (1, "reset", {}),
        (1, "replay", {}),
        (1, "network", {"name": rng.choice(SMALL_NETWORKS)}),
    ]
    return rng.choices(requests, [weight for weight, *_ in requests])[0][1:]


def play_to(client, round_):
    while client.model.round < round_:
        client.ask(None, None, round_ - client.model.round)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 12))]
)
def test_the_link_and_the_script_repeat_any_run(connect, caplog, seed):
    rng = random.Random(seed)
    model = rng.choice(BUILT_IN) if seed % 2 else "silence"
    client = connect(f"model={model}&network={rng.choice(SMALL_NETWORKS)}")
    for _ in range(40):
        command, args = random_request(rng, client.session.run)
        link = client.attempt(command, **args)["plan"]["link"]
        print(command, args)  # which pytest shows after a failure
        play_to(client, client.model.round + rng.randrange(4))

        copy = connect(link)
        assert not copy.opened.keys() & {"error", "notice"}, link
        play_to(copy, client.model.round)
        np.testing.assert_array_equal(copy.model.state, client.model.state, link)
    exec(client.download("run.py"), namespace := {})
    np.testing.assert_array_equal(namespace["model"].state, client.model.state)
    client.ask("reset")
    assert not caplog.records  # which only an error other than bad input leaves
