"""How often the 95% intervals of `abm.fit` hold the truth: `python -m benchmarks.fit_coverage`.

Each truth is drawn from the prior, so the rate is exactly 95% for a right posterior. The surveys
are simulated here, with none of the fit's own code. Every fit counts, also one that warns.
"""

import argparse
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

import abm


class Design(NamedTuple):
    model: type[abm.PairModel]
    ranges: dict
    fixed: dict
    survey: Callable[..., pd.DataFrame]
    options: dict


def _at_each(times, model, truth):
    """Run the model to the whole round that is nearest to each time."""
    for time in times:
        model.advance(round(time * truth.get("pace", 1)) - model.round)
        yield time


def dated_polls(model, truth, rng):
    """Five polls of 400 in each of three waves, each with its own error beyond sampling."""
    rows = []
    for day in _at_each([0, 100, 300], model, truth):
        date = pd.Timestamp("2020-01-01") + pd.Timedelta(days=day)
        shares = rng.normal(model.measures()["expressing1"], truth["extra_sd"], 5).clip(0, 1)
        rows += [(date, yes / 4) for yes in rng.binomial(400, shares)]
    return pd.DataFrame(rows, columns=["date", "expressing1"]).assign(expressing1_n=400)


def weighted_answers(model, truth, rng):
    """Those with high opinions are likelier to be asked, and their weights make up for it."""
    waves = []
    for round_ in _at_each([2, 6], model, truth):
        opinions = model.state["opinion"]
        chances = rng.lognormal(0, 0.5, len(opinions)) * (1 + 2 * opinions)
        asked = rng.choice(len(opinions), 150, p=chances / chances.sum())
        answers = {"opinion": np.round(1 + 4 * opinions[asked]), "weight": 1 / chances[asked]}
        waves.append(pd.DataFrame({"round": round_, **answers}))
    return pd.concat(waves, ignore_index=True)


def _panel(times, answers_of, model, truth, rng):
    """A hundred people with unequal weights, each of whom misses one wave in five."""
    people = pd.DataFrame({"respondent": range(100), "weight": rng.lognormal(0, 0.4, 100)})
    asked = rng.choice(model.network.n, 100)
    waves = [
        people.assign(round=time, opinion=answers_of(model.state[asked]))[rng.random(100) < 0.8]
        for time in _at_each(times, model, truth)
    ]
    return pd.concat(waves, ignore_index=True)


def panel_of_voters(model, truth, rng):
    return _panel([0, 1, 2], lambda state: state["vote"], model, truth, rng)


def panel_with_noisy_answers(model, truth, rng):
    def answers_of(state):
        return np.round(rng.normal(2 * state["opinion"], 0.2)).clip(0, 2)

    return _panel([0, 10, 30], answers_of, model, truth, rng)


_GROUPS = {"n1": 100, "n2": 100, "q11": 0.3, "q12": 0.1, "q22": 0.2, "alpha": 0.03, "beta": 5}
DESIGNS = {
    "dated polls": Design(
        abm.SilenceModel,
        {"cost": "beta(2, 6)", "pace": (0.05, 0.3), "extra_sd": (0, 0.08)},
        _GROUPS,
        dated_polls,
        {"percent": True},
    ),
    "weighted answers": Design(
        abm.DeffuantModel,
        {"epsilon": (0.1, 0.6), "mu": (0.05, 0.5)},
        {"n": 1000},
        weighted_answers,
        {"scale": (1, 5)},
    ),
    "panel of voters": Design(
        abm.VoterModel, {"vote": (0.05, 0.5), "whim": (0, 0.4)}, {"n": 2000}, panel_of_voters, {}
    ),
    "panel with noisy answers": Design(
        abm.DeffuantModel,
        {"epsilon": (0.2, 0.8), "mu": (0.01, 0.1), "pace": (0.3, 1)},
        {"n": 500},
        panel_with_noisy_answers,
        {"scale": (0, 2), "answer_sd": 0.2},
    ),
}


def one_fit(design: Design, seed: int) -> pd.DataFrame:
    """Simulate a survey and fit it, briefly. Each parameter gets a row."""
    rng = np.random.default_rng([seed, 1])
    truth = {
        name: rng.beta(2, 6) if prior == "beta(2, 6)" else rng.uniform(*prior)
        for name, prior in design.ranges.items()
    }
    of_model = {name: value for name, value in truth.items() if name not in ("pace", "extra_sd")}
    data = design.survey(design.model(**design.fixed, **of_model, rng=rng), truth, rng)
    brief = {"effective_draws": 100, "max_runs": 2000, "jobs": 1, "progress": False}
    with warnings.catch_warnings(action="ignore"):
        fit = abm.fit(
            design.model,
            data,
            design.ranges,
            fixed=design.fixed,
            seed=seed,
            **brief,
            **design.options,
        )
    truths = pd.Series(truth)
    return pd.DataFrame(
        {
            "covered": truths.between(fit.summary["low"], fit.summary["high"]),
            "rank": (fit.draws < truths).mean(),
            "widened": fit.widening > 1,
            "misfit": fit.fits is False,
        }
    )


def coverage(design: Design, fits: int) -> pd.DataFrame:
    """For each parameter, the counts, and the p-value of the truths' ranks being uniform."""
    table = pd.concat(one_fit(design, seed) for seed in range(fits))
    groups = table.groupby(level=0, sort=False)
    # Intervals that are too wide would cover the truth too, but not give it a uniform rank.
    uniform = groups["rank"].agg(lambda ranks: stats.kstest(ranks, "uniform").pvalue)
    return groups[["covered", "widened", "misfit"]].sum().assign(uniform_ranks=uniform)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS), metavar="DESIGN")
    parser.add_argument("--fits", type=int, default=100)
    args = parser.parse_args()
    for name in args.designs:
        print(f"{name}, {args.fits} fits:\n{coverage(DESIGNS[name], args.fits)}\n", flush=True)
