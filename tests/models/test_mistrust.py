import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import norm

import abm
from abm import InputError, MistrustModel
from abm.models.mistrust.rule import VARIANTS, influence


def posterior(x_i, sigma_i, x_j, sigma_j, trust, variant):
    shift, uncertainty, compatibility = influence(x_j - x_i, sigma_i, sigma_j, trust, variant)
    return x_i + shift, uncertainty, compatibility


def test_update_matches_the_reference(reference):
    for case in reference("bayes_updates"):
        before = [float(case[name]) for name in ("x_i", "sigma_i", "x_j", "sigma_j", "trust")]
        after = posterior(*before, VARIANTS.index(case["variant"]))
        expected = [case[name] for name in ("opinion", "uncertainty", "compatibility")]
        assert after == pytest.approx(expected, rel=1e-11, abs=0), case


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.floats(0, 1),
    st.floats(0.03, 0.4),
    st.floats(0, 1),
    st.floats(0.03, 0.4),
    st.floats(0, 0.999),
)
def test_update_matches_quadrature_of_the_posterior(x_i, sigma_i, x_j, sigma_j, trust):
    def density(x, mean, sigma):
        return math.exp(-0.5 * ((x - mean) / sigma) ** 2) / sigma * norm.pdf(0)

    def moment(power):
        def weighted(theta):
            likelihood = trust * density(x_j, theta, sigma_j) + 1 - trust
            return (theta - x_i) ** power * density(theta, x_i, sigma_i) * likelihood

        return quad(weighted, -5, 6, points=np.linspace(-0.5, 1.5, 9), epsabs=1e-13)[0]

    mass, shift, square = moment(0), moment(1), moment(2)
    opinion, uncertainty, _ = posterior(x_i, sigma_i, x_j, sigma_j, trust, 2)
    assert opinion == pytest.approx(x_i + shift / mass, abs=1e-8)
    assert uncertainty**2 == pytest.approx(square / mass - (shift / mass) ** 2, abs=1e-8)


@pytest.mark.slow
def test_ensembles_match_the_reference(reference):
    runs = 60
    for case in reference("mistrust_ensembles"):
        chosen = {name: case[name] for name in ("variant", "trust", "uncertainty", "n", "rounds")}
        spreads = [
            MistrustModel(**chosen, rounds_per_step=50, rng=seed).run()["opinion_sd"].iloc[-1]
            for seed in range(runs)
        ]
        error = case["opinion_sd_between_runs"] * math.sqrt(1 / runs + 1 / case["runs"])
        assert np.mean(spreads) == pytest.approx(case["opinion_sd_mean"], abs=4 * error), case


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("update", ["both", "listener", "sequential"])
def test_who_learns_from_which_values(variant, update):
    i, j, code = (0.4, 0.1), (0.6, 0.2), VARIANTS.index(variant)
    model = MistrustModel(
        n=2, opinion=[0.4, 0.6], uncertainty=[0.1, 0.2], variant=variant, update=update
    )
    model.agents[0].interact(model.agents[1])
    i_after = posterior(*i, *j, 0.7, code)[:2]
    heard = {"both": i, "sequential": i_after}.get(update)
    j_after = posterior(*j, *heard, 0.7, code)[:2] if heard else j
    assert model.agent_frame().to_numpy().tolist() == [list(i_after), list(j_after)]


def test_on_a_directed_graph_only_the_listener_learns():
    model = MistrustModel(network=nx.DiGraph([("fan", "star")]), opinion=[0.4, 0.5], rng=1)
    model.advance(100)
    assert model.update == "listener"
    assert model.agent_frame().loc["star"].tolist() == [0.5, 0.1]
    assert model.agent_frame().loc["fan", "opinion"] > 0.49
    assert MistrustModel().update == "both"


@pytest.mark.parametrize("trust", [0, 0.7, 1])
@pytest.mark.parametrize("variant", VARIANTS)
def test_long_runs_stay_finite(trust, variant):
    model = MistrustModel(n=100, trust=trust, variant=variant, uncertainty=0.2, rng=1)
    start = model.agent_frame()
    history, end = model.run(3000), model.agent_frame()
    assert np.isfinite(history).all(axis=None)
    assert (end["uncertainty"] > 0).all()
    assert end["opinion"].between(start["opinion"].min(), start["opinion"].max()).all()
    if trust == 0:
        assert end.equals(start)
    if trust == 1 and variant != "extended":
        assert history["opinion_sd"].iloc[-1] < 1e-12


@pytest.mark.parametrize(
    ("side", "low", "high"), [("both", 115, 115), ("low", 230, 0), ("high", 0, 230)]
)
def test_extremists(side, low, high):
    agents = MistrustModel(extremists=0.23, extremist_side=side, rng=1).agent_frame()
    extreme = agents["opinion"].isin([0, 1])
    assert ((agents["opinion"] == 0).sum(), (agents["opinion"] == 1).sum()) == (low, high)
    assert agents["uncertainty"].equals(extreme.map({True: 0.14, False: 0.1}))


def test_starts_come_from_a_number_an_array_a_mapping_or_an_attribute():
    graph = nx.path_graph("abc")
    nx.set_node_attributes(graph, {"a": 0.1, "b": 0.2, "c": 0.9}, "view")
    for opinion in ("view", np.array([0.1, 0.2, 0.9]), {"c": 0.9, "b": 0.2, "a": 0.1}):
        agents = MistrustModel(network=graph, opinion=opinion, uncertainty=0.3).agent_frame()
        assert agents.to_numpy().tolist() == [[0.1, 0.3], [0.2, 0.3], [0.9, 0.3]]


@pytest.mark.parametrize("n", [501, 20_000])
def test_measures_match_numpy(n):
    model = MistrustModel(n=n, rng=3)
    last, agents = model.run(7).iloc[-1], model.agent_frame()
    assert last["opinion_mean"] == pytest.approx(agents["opinion"].mean(), rel=1e-12)
    assert last["opinion_sd"] == pytest.approx(agents["opinion"].std(ddof=0), rel=1e-12)
    assert last["uncertainty_median"] == agents["uncertainty"].median()


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"trust": 1.2}, "trust must be a number from 0 to 1, not 1.2"),
        ({"uncertainty": 0}, "uncertainty must be a number from 1e-100"),
        ({"variant": "extnded"}, "variant must be one of fixed, evolving, extended"),
        ({"opinion": "view"}, 'or a node attribute, not "view"'),
        ({"n": 3, "opinion": [0, math.nan, 1]}, 'not nan (node "1")'),
        ({"n": 3, "opinion": {0: 0.5}}, "opinion has no value for node 1"),
    ],
)
def test_bad_values_are_refused(chosen, message):
    with pytest.raises(InputError) as caught:
        MistrustModel(**chosen)
    assert message in str(caught.value)


@pytest.mark.parametrize("model_class", [MistrustModel, abm.CoupledModel])
def test_survey_answers_need_their_scale(model_class):
    answers = np.random.default_rng(1).integers(1, 8, 100)
    with pytest.raises(InputError, match=r"these are from 1 to 7; say what scale"):
        model_class(n=100, opinion=answers)
    with pytest.raises(InputError, match="opinions must be from 1 to 5"):
        model_class(n=100, opinion=answers, scale=(1, 5))
    rescaled = model_class(n=100, opinion=(answers - 1) / 6, rng=1).run(5)
    for scale in ((1, 7), "(1, 7)", "1,7"):
        assert model_class(n=100, opinion=answers, scale=scale, rng=1).run(5).equals(rescaled)


@pytest.mark.parametrize("model_class", [MistrustModel, abm.CoupledModel, abm.DeffuantModel])
def test_opinions_are_reported_by_group(model_class):
    model = model_class(network="karate", group="club", opinion="uniform(0, 1)", rng=1)
    last, by_club = model.run(5).iloc[-1], model.agent_frame().groupby("group")["opinion"]
    assert [last["opinion_mean1"], last["opinion_mean2"]] == pytest.approx(by_club.mean().tolist())
    assert [last["opinion_sd1"], last["opinion_sd2"]] == pytest.approx(by_club.std(ddof=0).tolist())
    assert f"Officer has mean {by_club.mean()['Officer']:.3f}" in model.describe()
    assert "opinion_mean1" not in model_class(network="karate").history


def test_the_words_count_those_who_listen_to_nobody():
    graph = nx.DiGraph([("fan", "star"), ("critic", "star")])
    graph.add_node("hermit")
    assert "2 of the 4 agents listen to nobody" in MistrustModel(network=graph).describe()
    assert "1 of the 4 agents" in MistrustModel(network=graph, update="both").describe()
    assert "nobody" not in MistrustModel().describe()
