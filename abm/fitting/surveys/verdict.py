"""Whether the model fits, and any reasons not to take the answer as it stands."""

from collections.abc import Iterator

import pandas as pd
from scipy.special import chdtrc

from abm.fitting.surveys.identification import Finding
from abm.fitting.surveys.misfit import closeness
from abm.fitting.surveys.observations import Runs
from abm.fitting.surveys.observed import Survey, by_wave
from abm.fitting.surveys.posterior import FEWEST_EFFECTIVE_DRAWS, MOST_WIDENING, Posterior
from abm.fitting.surveys.problem import EXTRA_SD, Problem
from abm.fitting.surveys.simulator import Simulator

_UNLIKELY = 0.002
"""Data whose p-value is below this are not put down to chance."""


def judge(
    problem: Problem, survey: Survey, posterior: Posterior, simulator: Simulator, target: int
) -> tuple[bool | None, list[Finding]]:
    """Say whether the model fits, which is None if that was not shown, and what to warn of."""
    every_name = tuple(problem.ranges)
    refusals = list(_refusals(simulator))
    # No model can fit two polls that rule each other out, so they say nothing against this one.
    if text := _disagreement(survey, survey.compared_with(posterior.best_run), problem):
        return None, [Finding(text, every_name), *refusals]
    if posterior.misses is not None:
        return False, [Finding(_misfit(survey, posterior.misses, problem), every_name), *refusals]
    findings = list(_too_few_runs(posterior, every_name, simulator.runs, target))
    is_shown = not any(finding.unidentified for finding in findings)
    if is_shown and closeness(survey, posterior.best_run) < _UNLIKELY:
        is_shown = False
        text = (
            f"None of the {simulator.runs:,} runs came as near to the data as their errors allow, "
            "so it was not shown that the model fits, although it was not ruled out. "
            f"Compare the two in the plot. {_about_extra_sd(problem)}"
        )
        findings.append(Finding(text, every_name))
    return is_shown or None, [*findings, *refusals]


def _about_extra_sd(problem: Problem) -> str:
    if problem.is_fitted(EXTRA_SD):
        return "Check that the range of extra_sd reaches high enough."
    if problem.is_given(EXTRA_SD):
        return "If the polls err by more than the fixed extra_sd, raise it or give it a range."
    return "Real polls err by more than sampling; to allow for that, give extra_sd a range."


def _disagreement(survey: Survey, polls: pd.DataFrame, problem: Problem) -> str | None:
    """Cochran's test of whether the polls within each wave measure one and the same value."""
    waves = by_wave(polls)
    if len(waves) == len(polls):
        return None
    polls = polls.merge(waves, on=["time", "measure"], suffixes=("", " of wave"))
    squares = ((polls["observed"] - polls["observed of wave"]) / polls["se"]) ** 2
    if chdtrc(len(polls) - len(waves), squares.sum()) >= _UNLIKELY:
        return None
    worst = polls.loc[squares.idxmax()]
    wave = polls[(polls["time"] == worst["time"]) & (polls["measure"] == worst["measure"])]
    low, high = (wave.loc[row] for row in wave["observed"].agg(["idxmin", "idxmax"]))
    return (
        "The polls disagree with one another by more than their errors allow, so no model could "
        f"fit them all. For {worst['measure']} {survey.timeline.in_words(worst['time'])}, one has "
        f"{low['observed']:.3g} and another {high['observed']:.3g}, with standard errors of "
        f"{low['se']:.2g} and {high['se']:.2g}. {_about_extra_sd(problem)}"
    )


def _worst_miss(survey: Survey, runs: Runs) -> str:
    """Name the number that is furthest from the runs, in standard errors."""
    table, when = by_wave(survey.compared_with(runs)), survey.timeline.in_words
    outside = (table["observed"].clip(table["low"], table["high"]) - table["observed"]).abs()
    distances = outside / table["se"]
    if (moves := survey.moves(runs)) is not None:
        # The square root of a count has a standard error of about a half.
        of_moves = 2 * (moves["respondents"] ** 0.5 - moves["expected"] ** 0.5).abs()
        if of_moves.max() > max(distances.max(), 2):
            time, _, before, after, count, expected = moves.loc[of_moves.idxmax()]
            return (
                f"At the best ones, {expected:.1f} respondents go from answer {before:g} to "
                f"{after:g} {when(int(time))}, and the data have {count:.0f}."
            )
    if distances.max() < 1:
        return "Runs come near each value by itself, but none follows them all."
    worst = table.loc[distances.idxmax()]
    return (
        f"At the best ones, {worst['measure']} {when(worst['time'])} is {worst['low']:.3g} to "
        f"{worst['high']:.3g}, and the data have {worst['observed']:.3g} with a standard error of "
        f"{worst['se']:.2g}."
    )


def _misfit(survey: Survey, runs: Runs, problem: Problem) -> str:
    reason = _worst_miss(survey, runs)
    return (
        f"No setting in the ranges fits the data. {reason} The draws show only where the model "
        "misses least. Check the ranges, the fixed values and the pace, or try another model. "
        f"{_about_extra_sd(problem)}"
    )


def _too_few_runs(
    posterior: Posterior, every_name: tuple[str, ...], runs: int, target: int
) -> Iterator[Finding]:
    if (effective := int(posterior.effective_draws)) < FEWEST_EFFECTIVE_DRAWS:
        yield Finding(
            f"The runs are worth only {effective} draws, which is too few for an answer. "
            "Raise max_runs.",
            every_name,
        )
    elif posterior.widening > 1:
        is_far = posterior.widening > MOST_WIDENING
        yield Finding(
            f"Too few of the {runs:,} runs came near enough to the data, so the draws "
            f"are for errors {posterior.widening:.2f} times as large as the data's, and the "
            f"answer is approximate.{' It was not shown that the model fits.' * is_far} "
            "This happens when the model's own chance outweighs the survey's, or when it cannot "
            "follow the data. Give the model more agents, or raise max_runs.",
            every_name if is_far else (),
        )
    elif effective < target:
        yield Finding(
            f"The {runs:,} runs are worth {effective} draws and not {target}, so the "
            "ends of the intervals are rough. Raise max_runs.",
            (),
        )


def _refusals(simulator: Simulator) -> Iterator[Finding]:
    if simulator.refused:
        yield Finding(
            f"The model refused {simulator.refused:,} of the {simulator.runs:,} settings, which "
            f"count as impossible; {simulator.first_refusal}.",
            (),
        )
