"""Fits every rule to one set of trials, and puts the results in tables in the trials' own units."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from abm.fitting.updates.least_squares import RuleFit, fit_rule
from abm.fitting.updates.predictor import Predictor
from abm.fitting.updates.rules import IN_UNITS_OF_OPINION, Candidate
from abm.stats.intervals import margin_of_mean

_BINS = 15
_WIDE = 1 / 3
"""A parameter is not identified if its interval covers more than this share of its range."""


class RuleTables(NamedTuple):
    """`UpdatesFit` describes them."""

    summary: pd.DataFrame
    parameters: pd.DataFrame
    influence: pd.DataFrame


def compare_rules(
    rules: Mapping[str, Candidate],
    trials: pd.DataFrame,
    width: float,
    folds: int,
    seed: int,
    on_rule: Callable[[], object],
) -> RuleTables:
    """Fit each rule, with the same folds of participants, and put the results in tables."""
    fold_of_trial = pd.factorize(trials["participant"], sort=True)[0] % folds
    fits: dict[str, RuleFit] = {}
    for name, candidate in rules.items():
        fits[name] = fit_rule(Predictor(candidate, trials, seed), trials, fold_of_trial, seed)
        on_rule()
    summary = [_errors(name, fit, fits["constant"], trials, width) for name, fit in fits.items()]
    parameters = [row for n, fit in fits.items() for row in _estimates(n, rules[n], fit, width)]
    return RuleTables(
        pd.DataFrame(summary).set_index("rule"),
        pd.DataFrame(parameters).set_index(["rule", "parameter"]),
        _influence(trials, fits) * width,
    )


def _errors(
    name: str, fit: RuleFit, constant: RuleFit, trials: pd.DataFrame, width: float
) -> dict[str, Any]:
    """A rule's errors, and by how much it beats the constant share on held-out participants."""
    ours, theirs = _rms(fit.held_out_errors), _rms(constant.held_out_errors)
    margin = _margin(constant.held_out_errors**2 - fit.held_out_errors**2, trials["participant"])
    margin = margin and margin / (ours + theirs)  # since a² − b² = (a − b)(a + b)
    return {
        "rule": name,
        "rmse": width * _rms(fit.predicted - trials["after"].to_numpy()),
        "rmse_held_out": width * ours,
        "gain": width * (theirs - ours),
        "gain_low": width * (theirs - ours - margin),
        "gain_high": width * (theirs - ours + margin),
    }


def _estimates(
    rule: str, candidate: Candidate, fit: RuleFit, width: float
) -> Iterator[dict[str, Any]]:
    for (name, span), best, ends in zip(
        candidate.ranges.items(), fit.best, fit.intervals, strict=True
    ):
        values = span.values(np.array([best, *ends])) * (
            width if name in IN_UNITS_OF_OPINION else 1
        )
        # Reaching a value that the model cannot pass, such as a share of 0, is an answer.
        could_go_on = [span.start > span.parameter.low, span.stop < span.parameter.high]
        is_cut_off = ((ends == [0, 1]) & could_go_on).any()
        yield {
            "rule": rule,
            "parameter": name,
            **dict(zip(("estimate", "low", "high"), values, strict=True)),
            "identified": not (is_cut_off or np.ptp(ends) > _WIDE),
        }


def _influence(trials: pd.DataFrame, fits: Mapping[str, RuleFit]) -> pd.DataFrame:
    """The mean change of opinion, observed and predicted, for trials with about the same gap.

    Trials on either side are pooled, with a change towards what was heard as positive.
    """
    before = trials["before"].to_numpy()
    gaps = trials["heard"].to_numpy() - before
    afters = {"observed": trials["after"].to_numpy()} | {n: f.predicted for n, f in fits.items()}
    changes = pd.DataFrame(
        {name: np.sign(gaps) * (after - before) for name, after in afters.items()}
    )
    changes.insert(0, "gap", np.abs(gaps))
    changes = changes[gaps != 0]
    # Rounded, so that gaps which are equal on the trials' own scale stay together.
    count = int(np.clip(len(changes) // 20, 2, _BINS))
    edges = np.quantile(changes["gap"].round(9), np.arange(1, count) / count)
    bins = changes.groupby(np.searchsorted(edges, changes["gap"].round(9)))
    table = bins.mean()
    margins = [
        _margin(part["observed"].to_numpy(), trials["participant"].iloc[part.index])
        for _, part in bins
    ]
    table.insert(2, "observed_low", table["observed"] - margins)
    table.insert(3, "observed_high", table["observed"] + margins)
    return table.reset_index(drop=True)


def _rms(errors: np.ndarray) -> float:
    return float(np.sqrt((errors**2).mean()))


def _margin(values: np.ndarray, people: pd.Series) -> float:
    """Half the 95% interval of a mean over trials, allowing for each person's being alike."""
    totals = pd.Series(values - values.mean()).groupby(people.to_numpy()).sum()
    return float(margin_of_mean(totals.std(), len(totals)) * len(totals) / len(values))
