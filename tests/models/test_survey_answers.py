"""Answers on a scale often lie exactly epsilon apart, where rounding must not decide."""

from fractions import Fraction

import numpy as np
import pytest

import abm

ANSWERS = np.arange(11)


def opinions_after(model_class, answers, rounds, scale=(0, 10), **settings):
    model = model_class(n=len(answers), opinion=answers, scale=scale, rng=1, **settings)
    model.advance(rounds)
    return model.state["opinion"]


@pytest.mark.parametrize("epsilon", ["0.1", "0.2", "0.3"])
def test_hegselmann_krause_matches_exact_fractions(epsilon):
    exact = [Fraction(int(answer), 10) for answer in ANSWERS]
    for _ in range(20):
        heard = [[y for y in exact if abs(x - y) <= Fraction(epsilon)] for x in exact]
        exact = [sum(close) / len(close) for close in heard]
    found = opinions_after(abm.HegselmannKrauseModel, ANSWERS, 20, epsilon=float(epsilon))
    assert found == pytest.approx([float(x) for x in exact])
    assert epsilon != "0.2" or found == pytest.approx(0.5)


@pytest.mark.parametrize("compiled", [True, False])
def test_deffuant_bridges_no_gap_of_exactly_epsilon(compiled):
    found = opinions_after(abm.DeffuantModel, ANSWERS, 100, epsilon=0.1, compiled=compiled)
    assert found.tolist() == (ANSWERS / 10).tolist()


@pytest.mark.parametrize(
    ("model_class", "settings"),
    [
        (abm.DeffuantModel, {"epsilon": 0.2}),
        (abm.DeffuantModel, {"epsilon": 0.3, "network": "erdos_renyi", "unfollow": 0.5}),
        (abm.DeffuantModel, {"epsilon": 0.3, "feed": 3}),
        (abm.DeffuantModel, {"network": "erdos_renyi", "unfollow": 1, "follow": "like_minded"}),
        (abm.HegselmannKrauseModel, {"epsilon": 0.1}),
        (abm.CoupledModel, {"alpha": 0.2}),
    ],
)
def test_reverse_coding_mirrors_the_result(model_class, settings):
    answers = np.random.default_rng(1).integers(11, size=110)
    straight = opinions_after(model_class, answers, 10, **settings)
    reverse = opinions_after(model_class, 10 - answers, 10, **settings)
    assert straight == pytest.approx(1 - reverse, abs=1e-9)
