"""The figures that take no long simulation, against values computed elsewhere."""

import pandas as pd
import pytest

from abm.reproduce.expression import branches
from abm.reproduce.mistrust import peaks, updates, variants
from abm.reproduce.study import Scale

QUICK = Scale(quick=True, seed=1)


def failures(claims):
    return [(c.published, c.computed.split(";")[0]) for c in claims if c.verdict != "reproduced"]


@pytest.mark.parametrize(
    ("figure", "events", "expected"),
    [
        (
            branches.strong_rival,
            [0.489081, 2.140291, 4.130389],
            [("γ = 4.2", "γ = 4.13"), ("γ = 4.5", "γ = 4.13")],
        ),
        (branches.moderate_rival, [0.405376, 4.099690], []),
        (branches.shared_cost, [-0.048602, 0.108504, 0.246335, 0.403441], []),
        (branches.own_cost, [-0.018428, 0.137503, 0.412892], []),
        (branches.sharpness, [4.903262, 5.028617, 6.032970], [("supercritical", "subcritical")]),
    ],
)
def test_bifurcation_figures(figure, events, expected):
    study = figure(QUICK)
    assert study.more_data["events"]["at"].round(6).unique() == pytest.approx(events, abs=2e-6)
    assert failures(study.claims) == expected


def test_a_missing_bifurcation_is_not_reproduced():
    diagram = branches.Diagram("gamma", (0.01, 0.4), delta=2.36, cost=0.1, beta=10)
    assert diagram.event("A fold.", "fold", 0.5, 0.05).verdict == "not reproduced"


def test_the_printed_equations_miss_the_true_peaks():
    found = failures(peaks.critical_distances(QUICK).claims)
    assert [computed for _, computed in found[:5]] == [
        "Δx = 0.2325",
        "Δx = 0.3457",
        "Δx / s = 1",
        "ratio = 1.732",
        "shrinks, then grows",
    ]


def test_only_the_limit_of_compatibility_differs_among_the_updates():
    assert failures(updates.update_claims()) == [("p* = 1", "p* = 0.8681")]


def test_consensus_must_last_to_count():
    ends = pd.DataFrame({"uncertainty": [0.1, 0.2, 0.3, 0.4], "clusters": [1, 2, 1, 1]})
    assert variants.consensus_from(ends) == 0.3
    assert pd.isna(variants.consensus_from(ends[:2]))


def test_each_purpose_and_seed_has_its_own_runs():
    seeds = [Scale(True, seed).seeds(purpose, 5) for seed in (1, 2) for purpose in "ab"]
    assert len({seed for group in seeds for seed in group}) == 20
    assert Scale(False, 1).seeds("a", 50)[:5] == seeds[0]
