"""Over simulated surveys, 95% intervals hold the truth about 95% of the time.

Each truth is drawn from the prior, so that this is exact for a right posterior. Every survey
counts, also one whose fit warns. The fits are kept short, which only makes the test harder.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import abm

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Too few|No setting|None of the")]
SURVEYS = 100
OF_MISTRUST = {"trust": (0.1, 0.99), "uncertainty": (0.03, 0.3)}


def shares_who_speak(model, rng):
    waves = model.run(120).set_index("round").loc[[20, 60, 120], ["expressing1", "expressing2"]]
    return waves.map(lambda share: rng.binomial(200, share) / 200).assign(n=200)


def spread_of_opinion(model, rng):
    spread = model.run(12).set_index("round").loc[[2, 5, 12], ["opinion_sd"]]
    return (spread + rng.normal(0, 0.02, spread.shape)).assign(opinion_sd_se=0.02)


def answers(model, rng):
    waves = []
    for round_ in (3, 10):
        model.advance(round_ - model.round)
        opinions = rng.choice(model.state["opinion"], 150)
        waves.append(pd.DataFrame({"round": round_, "opinion": np.round(1 + 4 * opinions)}))
    return pd.concat(waves, ignore_index=True)


@pytest.mark.parametrize(
    ("model", "ranges", "fixed", "survey", "options"),
    [
        (
            abm.SilenceModel,
            {"cost": (0, 0.5), "beta": (1, 20)},
            {
                "n1": 40,
                "n2": 80,
                "q11": 0.6,
                "q12": 0.2,
                "q22": 0.15,
                "alpha": 0.03,
                "initial_q": 0.2,
            },
            shares_who_speak,
            {"max_runs": 3000},
        ),
        (abm.MistrustModel, OF_MISTRUST, {"n": 200}, spread_of_opinion, {"max_runs": 3000}),
        # So few runs that most of these fits must widen the errors.
        (abm.MistrustModel, OF_MISTRUST, {"n": 200}, answers, {"max_runs": 1000, "scale": (1, 5)}),
    ],
    ids=["silence", "mistrust", "respondents"],
)
def test_intervals_cover_the_truth(model, ranges, fixed, survey, options):
    rng, rows = np.random.default_rng(1), []
    for seed in range(SURVEYS):
        truth = pd.Series({name: rng.uniform(*ends) for name, ends in ranges.items()})
        data = survey(model(**fixed, **truth, rng=rng), rng)
        result = abm.fit(
            model,
            data,
            ranges,
            fixed=fixed,
            effective_draws=100,
            seed=seed,
            jobs=1,
            progress=False,
            **options,
        )
        ranks = (result.draws < truth).mean()
        rows.append(
            result.summary.assign(
                truth=truth, rank=ranks, fits=result.fits is not False, widened=result.widening > 1
            )
        )
    table = pd.concat(rows)
    table["covered"] = table["truth"].between(table["low"], table["high"])
    print(table.groupby("parameter")[["covered", "fits", "widened", "identified"]].mean())
    for _, part in table.groupby("parameter"):
        assert stats.binomtest(int(part["covered"].sum()), SURVEYS, 0.95).pvalue > 0.005
        # Intervals that are too wide would cover the truth too, but not give it a uniform rank.
        assert stats.kstest(part["rank"], "uniform").pvalue > 0.005
    assert table["fits"].mean() >= 0.98
