"""`abm.fit` from start to end: read the data, sample the posterior, and say what it shows."""

import datetime
import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

import mesa

from abm.engine.display.glossary import Kind
from abm.errors import InputError
from abm.files.locations import in_folder
from abm.fitting.data_columns import check_scale
from abm.fitting.data_tables import Source
from abm.fitting.surveys.answer_table import AgentsHold
from abm.fitting.surveys.identification import findings_about
from abm.fitting.surveys.measure_table import LARGEST_SHARE_ERROR
from abm.fitting.surveys.observed import Survey
from abm.fitting.surveys.posterior import FEWEST_EFFECTIVE_DRAWS, PosteriorSearch
from abm.fitting.surveys.problem import EXTRA_SD, PACE, Problem, check_problem
from abm.fitting.surveys.simulator import Simulator
from abm.fitting.surveys.survey_fit import Fit, Sampling
from abm.fitting.surveys.survey_reader import MAX_OBSERVATIONS, SurveyOptions, read_survey
from abm.fitting.surveys.verdict import judge
from abm.parameters import SEED, Parameter
from abm.support.progress import progress_bar

_DRAWS = Parameter(name="effective_draws", kind=int, low=FEWEST_EFFECTIVE_DRAWS, high=100_000)
_MAX_RUNS = Parameter(name="max_runs", kind=int, low=1000, high=10_000_000)
_ANSWER_SD = Parameter(name="answer_sd", kind=float, low=0)
_PERCENT = Parameter(name="percent", kind=bool)
_DATE_FORMAT = Parameter(name="date_format", kind=str, optional=True)
_MAX_WAVES = Parameter(name="max_waves", kind=int, low=2, high=MAX_OBSERVATIONS, optional=True)
_HOLD_OUT = Parameter(name="hold_out", kind=int, low=0)


class DoubtfulFitWarning(UserWarning):
    """A fit's answer should not be taken as it stands. The message is also among its findings."""


def fit(
    model: type[mesa.Model] | str,
    data: Source | Sequence[Source],
    ranges: Mapping[str, object],
    *,
    fixed: Mapping[str, object] | None = None,
    columns: Mapping[str, str] | None = None,
    where: Mapping[str, object] | None = None,
    percent: bool = False,
    date_format: str | None = None,
    start: str | datetime.date | None = None,
    max_waves: int | None = None,
    scale: Sequence[float] | None = None,
    answer_sd: float = 0,
    hold_out: int = 0,
    effective_draws: int = 400,
    max_runs: int = 50_000,
    seed: int = 0,
    jobs: int | None = None,
    cluster: object = None,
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
        A DataFrame, a dict of columns, a CSV or Stata file or a workbook, or a list of these. It
        has a column `round` or `date`, and any of the model's measures, each with a standard error
        such as `expressing1_se` or a number of respondents such as `expressing1_n`. Or it has a
        row for each answer, with `opinion` and perhaps `weight` and `respondent`.
    ranges
        The prior of each unknown parameter. `{"cost": (0, 0.5)}` is flat between two ends,
        `{"start": 1, "stop": 100, "log": True}` is flat in the logarithm, and text such as
        `"beta(2, 50)"` is a distribution of NumPy's. Two more names may be here or in `fixed`.
        `pace` is the model's rounds in a day, or in one of the data's rounds. `extra_sd` is each
        poll's error beyond sampling, on the model's scale.
    fixed
        The values of other parameters, which otherwise keep their defaults.
    columns
        Our names for the table's own, as in `{"End": "date", "Yes": "share"}`.
    where
        The rows to use, as in `{"Category": "impeach"}`. A list allows several values.
    percent
        Whether shares and their standard errors are in percent.
    date_format
        The spelling of the dates, such as `"%m/%d/%Y"`, unless it is year-month-day.
    start
        The date of round 0. By default it is the earliest in the data.
    max_waves
        Rows that are close in time are pooled into so many waves. By default dates are pooled
        into 24, and rounds are left as they are.
    scale
        The lowest and the highest possible opinion in the data, such as `(1, 7)`.
    answer_sd
        How far a respondent's answer strays from her opinion, as an s.d. on that scale.
    hold_out
        So many of the last waves are left out of the fit, and forecast. See `Fit.held_out`.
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
    options = SurveyOptions(
        columns=columns,
        where=where,
        encoding=encoding,
        sheet=sheet,
        scale=check_scale(scale),
        answer_sd=_ANSWER_SD.check(answer_sd),
        percent=_PERCENT.check(percent),
        date_format=_DATE_FORMAT.check(date_format),
        start=start,
        max_waves=_MAX_WAVES.check(max_waves),
    )
    sources = data if isinstance(data, list | tuple) and data else [data]
    sources = [in_folder(problem.folder, source) for source in sources]
    all_waves = read_survey(sources, measures, _what_agents_hold(problem, measures), options)
    survey = all_waves.without_last(_HOLD_OUT.check(hold_out))
    _check_against_data(problem, survey, measures)
    problem = problem.with_schedule(survey.timeline)
    problem.try_runs(survey.times[-1])

    with (
        closing(Simulator(problem, survey.needs, survey.answers, jobs, cluster)) as simulator,
        progress_bar(target, "effective draws", show=progress) as bar,
    ):

        def show_runs(runs: int) -> None:
            bar.set_postfix_str(f"{runs:,} runs", refresh=False)
            bar.update(0)

        simulator.on_progress = show_runs
        search = PosteriorSearch(simulator, survey, seed)
        posterior = search.run(target, max_runs, lambda n: bar.update(min(int(n), target) - bar.n))

    fits, findings = judge(problem, survey, posterior, simulator, target)
    for finding in findings:
        warnings.warn(finding.text, DoubtfulFitWarning, stacklevel=2)
    findings += findings_about(problem.ranges, posterior.positions)
    sampling = Sampling(posterior, fits, findings, simulator.runs, seed, jobs)
    return Fit(problem, survey, all_waves, list(measures), sampling)


def _what_agents_hold(problem: Problem, measures: Mapping[str, Kind | None]) -> AgentsHold:
    if problem.model.has_opinions:
        return "an opinion"
    # Only a measure that works row by row can be asked about each agent alone.
    return "a side" if problem.measures_by_row and measures.get("share") == "share" else None


def _check_against_data(
    problem: Problem, survey: Survey, measures: Mapping[str, Kind | None]
) -> None:
    """Refuse a missing pace for dates, and an `extra_sd` in percentage points."""
    if survey.timeline.start is not None and not problem.is_given(PACE):
        if PACE.name not in problem.survey_parameters:
            raise InputError("dates need the fit's pace, but the model has its own; rename that")
        raise InputError(
            "the data have dates, so say how many rounds the model runs in a day: give pace a "
            'range, as in ranges={"pace": (0.01, 1)}, or a value, as in fixed={"pace": 0.1}'
        )
    are_shares = all(measures.get(each.measure, "share") == "share" for each in survey.observations)
    if are_shares and (sd := problem.value_of(EXTRA_SD, problem.middle)) > LARGEST_SHARE_ERROR:
        raise InputError(
            f"an extra_sd of {sd:.3g} is more than a share can err by; write 3 points as 0.03, "
            "also with percent=True"
        )
