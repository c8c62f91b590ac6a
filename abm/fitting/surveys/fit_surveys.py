"""`abm.fit` from start to end: read the data, sample the posterior, and say what it shows."""

import os
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import mesa

from abm.experiments.adapters.lookup import adapter_for
from abm.files.locations import in_folder
from abm.fitting.data_columns import check_scale
from abm.fitting.surveys.extra_measures import with_measures
from abm.fitting.surveys.identification import Finding, findings_about
from abm.fitting.surveys.posterior import FEWEST_EFFECTIVE_DRAWS, Posterior, PosteriorSearch
from abm.fitting.surveys.problem import Problem, check_problem
from abm.fitting.surveys.simulator import Simulator, open_simulator
from abm.fitting.surveys.survey_fit import Fit
from abm.fitting.surveys.survey_reader import read_survey
from abm.parameters import SEED, Parameter
from abm.support.progress import progress_bar

_DRAWS = Parameter(name="effective_draws", kind=int, low=FEWEST_EFFECTIVE_DRAWS, high=100_000)
_MAX_RUNS = Parameter(name="max_runs", kind=int, low=1000, high=10_000_000)
_MOST_WIDENING = 1.5
"""If the errors had to be widened by more than this, no parameter counts as identified."""
_ANSWER_SD = Parameter(name="answer_sd", kind=float, low=0)


class DoubtfulFitWarning(UserWarning):
    """A fit's answer should not be taken as it stands. The message is also among its findings."""


def fit(
    model: type[mesa.Model] | str,
    data: Any,
    ranges: Mapping[str, Any],
    *,
    fixed: Mapping[str, Any] | None = None,
    scale: Any = None,
    answer_sd: float = 0,
    effective_draws: int = 400,
    max_runs: int = 50_000,
    seed: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    progress: bool = True,
    encoding: str = "utf-8",
    sheet: str | None = None,
    relative_to: str | os.PathLike[str] = "",
) -> Fit:
    """Find the values of a model's parameters that agree with survey waves, and how sure they are.

    Parameters
    ----------
    model
        A model's class or its name. Any `mesa.Model` will do, and a round is then one `step()`.
    data
        A DataFrame, a dict of columns, a CSV file or a workbook, or a list of these. It has a
        column `round`, and any of the model's measures, each with a standard error such as
        `expressing1_se` or a number of respondents such as `expressing1_n`. Or it has a row for
        each respondent, with `round` and `opinion`. Cells may be blank.
    ranges
        The ends of each unknown parameter, such as `{"cost": (0, 0.5)}`. The prior is flat between
        them, or flat in the logarithm with `{"start": 1, "stop": 100, "log": True}`.
    fixed
        The values of other parameters, which otherwise keep their defaults.
    scale
        The lowest and the highest possible opinion in the data, such as `(1, 7)`.
    answer_sd
        How far a respondent's answer strays from her opinion, as an s.d. on that scale.
    effective_draws
        Sampling stops once the runs are worth this many independent draws.
    max_runs
        Sampling also stops after this many runs, and the result then says what is missing.
    seed
        The seed from which all chance follows. The answer does not depend on `jobs` or `cluster`.
    jobs
        The number of processes. By default there is one for each core on Linux, and else one.
    cluster
        A Dask scheduler's address, client or cluster, in place of `jobs`.
    progress
        Whether to show a bar.
    encoding, sheet
        A text file's encoding, and the sheet to read if a workbook has several.
    relative_to
        The folder in which files are looked for.

    Returns
    -------
    Fit
        Print it for the summary and the findings.

    Examples
    --------
    >>> waves = {"round": [50, 200], "expressing1": [0.45, 0.2], "respondents": [500, 500]}
    >>> result = fit("silence", waves, {"cost": (0, 1)}, seed=1, jobs=1)
    >>> list(result.summary.columns)
    ['mean', 'sd', 'low', 'high', 'identified']
    """
    target, max_runs = _DRAWS.check(effective_draws), _MAX_RUNS.check(max_runs)
    seed, problem = SEED.check(seed), check_problem(model, ranges, fixed, Path(relative_to))
    measures = problem.numeric_measures()
    sources = data if isinstance(data, list | tuple) and data else [data]
    survey = read_survey(
        [in_folder(problem.folder, source) for source in sources],
        measures,
        problem.model.has_opinions,
        check_scale(scale),
        _ANSWER_SD.check(answer_sd),
        encoding=encoding,
        sheet=sheet,
    )
    problem.try_runs(max(survey.rounds))
    measured = with_measures(problem.model.model_class, tuple(survey.extra_measures))
    problem = replace(problem, model=adapter_for(measured))

    with (
        open_simulator(problem, survey.rounds, jobs, cluster) as simulator,
        progress_bar(target, "effective draws", show=progress) as bar,
    ):

        def show_runs(runs: int) -> None:
            bar.set_postfix_str(f"{runs:,} runs", refresh=False)
            bar.update(0)

        simulator.on_progress = show_runs
        search = PosteriorSearch(simulator, survey, len(ranges), problem.can_use_lanes, seed)
        posterior = search.run(target, max_runs, lambda n: bar.update(min(int(n), target) - bar.n))

    doubts = list(_doubts(posterior, problem, simulator, target))
    for doubt in doubts:
        warnings.warn(doubt.text, DoubtfulFitWarning, stacklevel=2)
    shape = findings_about(problem.ranges, posterior.positions)
    return Fit(problem, survey, posterior, [*doubts, *shape], list(measures), simulator.runs, jobs)


def _doubts(
    posterior: Posterior, problem: Problem, simulator: Simulator, target: int
) -> Iterator[Finding]:
    """The reasons not to take the answer as it stands."""
    every_name, effective = tuple(problem.ranges), int(posterior.effective_draws)
    if (misses := posterior.misses) is not None:
        outside = (
            misses["observed"].clip(misses["low"], misses["high"]) - misses["observed"]
        ).abs()
        worst = misses.loc[(outside / misses["se"]).idxmax()]
        yield Finding(
            "No setting in the ranges fits the data. At the best ones, "
            f"{worst['measure']} at round {worst['round']} is {worst['low']:.3g} to "
            f"{worst['high']:.3g}, and the data have {worst['observed']:.3g} with a standard error "
            f"of {worst['se']:.2g}. The draws show only where the model misses least. Check the "
            "ranges, the fixed values and the rounds of the waves, or try another model.",
            every_name,
        )
    elif effective < FEWEST_EFFECTIVE_DRAWS:
        yield Finding(
            f"The runs are worth only {effective} draws, which is too few for an answer. "
            "Raise max_runs.",
            every_name,
        )
    elif posterior.widening > 1:
        yield Finding(
            f"Too few of the {simulator.runs:,} runs came near enough to the data, so the draws "
            f"are for errors {posterior.widening:.2f} times as large as the data's, and the "
            "answer is approximate. This happens when the model's own chance outweighs the "
            "survey's. Give the model more agents, or raise max_runs.",
            every_name if posterior.widening > _MOST_WIDENING else (),
        )
    elif effective < target:
        yield Finding(
            f"The {simulator.runs:,} runs are worth {effective} draws and not {target}, so the "
            "ends of the intervals are rough. Raise max_runs.",
            (),
        )
    if simulator.refused:
        yield Finding(
            f"The model refused {simulator.refused:,} of the {simulator.runs:,} settings, which "
            f"count as impossible; {simulator.first_refusal}.",
            (),
        )
