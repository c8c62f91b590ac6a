import networkx as nx
import pytest

import abm
from abm import InputError, SilenceModel


def committed(model):
    return model.agent_frame().query("committed").index.tolist()


def test_a_share_a_list_or_the_best_connected():
    assert len(committed(SilenceModel(committed=0.1))) == 20
    assert committed(SilenceModel(committed=[3, "7"])) == [3, 7]
    assert committed(SilenceModel(n1=1, n2=2, committed=[False, True, True])) == [1, 2]
    in_group = committed(SilenceModel(committed=0.1, committed_group=2))
    assert len(in_group) == 10
    assert min(in_group) >= 100
    strength = dict(nx.karate_club_graph().degree(weight="weight"))
    hubs = sorted(sorted(strength, key=strength.get)[-3:])
    assert (
        committed(SilenceModel(network="karate", committed=3 / 34, committed_by="degree")) == hubs
    )
    with pytest.raises(InputError, match="'nobody', which is not a node"):
        SilenceModel(committed=["nobody"])


def test_committed_agents_always_speak():
    # They hear only each other, so their Q settles at the reward for certain agreement.
    model = SilenceModel(q12=0, cost=5, alpha=0.5, committed=1.0, committed_group=1, rng=1)
    last = model.run(200).iloc[-1]
    assert (last["q1"], last["expressing1"]) == pytest.approx((1 - 5, 1))
    assert last["expressing2"] < 1e-6


@pytest.mark.parametrize("model_class", [abm.MistrustModel, abm.CoupledModel, abm.DeffuantModel])
def test_committed_agents_keep_their_opinions_and_sway_others(model_class):
    model = model_class(n=50, opinion=[0.5] + [0.45] * 49, committed=[0], rng=1)
    model.advance(200)
    opinions = model.agent_frame()["opinion"]
    assert opinions[0] == 0.5
    assert (opinions[1:] > 0.45).all()


def test_measures_can_leave_them_out():
    model = abm.MistrustModel(n=100, committed=0.3, measure_committed=False, rng=1)
    others = model.run(5).iloc[-1], model.agent_frame().query("not committed")
    assert others[0]["opinion_mean"] == pytest.approx(others[1]["opinion"].mean())
    assert others[0]["uncertainty_median"] == others[1]["uncertainty"].median()
    with pytest.raises(InputError, match="leaves nobody"):
        SilenceModel(committed=1.0, measure_committed=False)


def test_zeros_and_ones_mark_agents_and_nothing_between_does():
    assert committed(abm.MistrustModel(n=6, committed=[0, 0, 0, 1, 1, 0])) == [3, 4]
    for given, message in (([0, 0.5, 0], "nothing in between"), ([1, 1], "each node once")):
        with pytest.raises(InputError, match=message):
            abm.MistrustModel(n=3, committed=given)


def test_a_wholly_committed_group_speaks_even_if_it_is_not_measured():
    model = SilenceModel(committed=1, committed_group=1, measure_committed=False, initial_q=-1)
    assert model.regime == "es"
    assert "Group 1 speaks" in model.describe()
    assert "nan" not in model.describe()
