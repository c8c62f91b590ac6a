"""What `abm.fit` returns."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.fitting.priors import settings_at
from abm.fitting.surveys.hold_out import describe_scores, score
from abm.fitting.surveys.identification import Finding
from abm.fitting.surveys.observations import CHANGED, Reading, Runs
from abm.fitting.surveys.observed import Survey, band, by_wave
from abm.fitting.surveys.other_paces import OtherPaces, fit_other_paces
from abm.fitting.surveys.posterior import Posterior
from abm.fitting.surveys.problem import PACE, Problem
from abm.fitting.surveys.simulator import Simulator
from abm.fitting.surveys.timeline import Moment
from abm.fitting.wording import as_bullets, as_columns
from abm.plots.axis_labels import Labels
from abm.support.progress import progress_bar

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_REPLAYED_DRAWS = 400


class Sampling(NamedTuple):
    """What came of sampling the posterior, and how it was run."""

    posterior: Posterior
    fits: bool | None
    findings: list[Finding]
    runs: int
    seed: int
    jobs: int | None


class Fit:
    """A model's posterior given some data.

    Attributes
    ----------
    summary
        A row for each parameter: `mean`, `sd`, the 95% interval from `low` to `high`, and whether
        it is `identified`, which means that the data and not its range decide those numbers.
        Unless the pace was fitted, that holds only at the given pace; see `at_other_paces`.
    draws
        Equally weighted draws from the posterior, with a column for each parameter. Some repeat.
    findings
        Sentences that say why a parameter is not identified, and what else is in doubt.
    notes
        Sentences that say how the data were read.
    fits
        True if runs were shown to fit the data, False if no setting in the ranges does, and None
        if neither was shown.
    effective_draws
        The number of independent draws that `draws` is worth.
    widening
        1 for an exact answer, and otherwise the factor by which the data's errors were widened.
    log_evidence, log_evidence_error
        The log of the probability of the data under this model and these ranges, and its standard
        error. That is infinite if too few runs came near the data to tell.
    runs
        The number of runs that were made.

    Examples
    --------
    The draws answer any question about the posterior, such as whether the cost is surely above 0.1.

    >>> waves = {"round": [20, 60, 150], "expressing1": [0.48, 0.42, 0.29]}
    >>> waves["expressing1_n"] = [300] * 3
    >>> result = abm.fit("silence", waves, {"cost": (0, 0.5)}, fixed={"beta": 5}, seed=1, jobs=1)
    >>> bool((result.draws["cost"] > 0.1).mean() > 0.95)
    True
    """

    def __init__(
        self,
        problem: Problem,
        survey: Survey,
        all_waves: Survey,
        measures: Sequence[str],
        sampling: Sampling,
    ) -> None:
        self._problem, self.survey, self._all_waves = problem, survey, all_waves
        self._measures, self._sampling = [*measures, *survey.answer_names], sampling
        posterior, findings = sampling.posterior, sampling.findings
        self.model_name, self.runs, self.fits = problem.model.name, sampling.runs, sampling.fits
        self.draws = pd.DataFrame(settings_at(problem.ranges, posterior.positions))
        unidentified = {name for finding in findings for name in finding.unidentified}
        self.summary = pd.DataFrame(
            {
                "mean": self.draws.mean(),
                "sd": self.draws.std(),
                "low": self.draws.quantile(0.025, interpolation="lower"),
                "high": self.draws.quantile(0.975, interpolation="higher"),
                "identified": [name not in unidentified for name in self.draws],
            }
        ).rename_axis("parameter")
        self.findings, self.notes = [finding.text for finding in findings], list(survey.notes)
        self._pace = problem.value_of(PACE, self.draws.median().to_dict())
        self._assumes_pace = (
            PACE.name in problem.survey_parameters
            and not problem.is_fitted(PACE)
            and survey.times[-1] > 0
        )
        if (start := survey.timeline.start) is not None:
            self.notes.append(f"Round 0 is {start:%Y-%m-%d}, and the pace is the rounds in a day.")
        self.effective_draws, self.widening = posterior.effective_draws, posterior.widening
        self.log_evidence = posterior.log_evidence
        self.log_evidence_error = posterior.log_evidence_error

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables that `abm fit` saves, by name."""
        paces = self.at_other_paces
        tables = {
            "summary": self.summary.reset_index(),
            "draws": self.draws,
            "predictions": self.predictions,
            "held_out": self.held_out,
            "moves": self.moves,
            "other_paces": None if paces is None else paces.reset_index(),
        }
        return {name: table for name, table in tables.items() if table is not None}

    def defaults(self) -> dict[str, object]:
        """Return the values of the model's parameters that were neither fixed nor fitted."""
        (defaults,) = self._problem.experiment().design.defaults(without_given=True).values()
        return defaults

    def __repr__(self) -> str:
        error = self.log_evidence_error
        precision = f"s.e. {error:.2f}" if np.isfinite(error) else "unreliable, and likely too low"
        condition = " at this pace" if self._assumes_pace else ""
        all_is_well = f"The model fits the data, and they identify every parameter{condition}."
        sentences = [*(self.findings or [all_is_well])]
        if self._assumes_pace:
            sentences += self._other_paces.sentences
        if self._scores is not None:
            waves = self._scores["time"].nunique()
            sentences += describe_scores(self._scores, self.survey.answer_names, waves)
        summary = self.summary.rename(columns={"identified": f"identified{condition}"})
        return (
            f"The {self.model_name} model, from {self.runs:,} runs that are worth "
            f"{int(self.effective_draws):,} independent draws:\n\n"
            f"{as_columns(summary, 4)}\n\n"
            f"{as_bullets([*sentences, *self.notes])}\n\n"
            f"Log evidence: {self.log_evidence:.2f} ({precision})."
        )

    @property
    def at_other_paces(self) -> pd.DataFrame | None:
        """Each parameter's mean at `half` the pace, at the pace `given`, and at `twice` that.

        It takes two rough fits, which are made when it is first needed. It is None if the pace
        was fitted, or cannot matter.
        """
        return self._other_paces.means if self._assumes_pace else None

    @cached_property
    def _other_paces(self) -> OtherPaces:
        *_, runs, seed, jobs = self._sampling
        return fit_other_paces(self._problem, self.survey, self.summary, runs, seed, jobs)

    def forecast(
        self,
        rounds: Moment | Iterable[Moment],
        schedule: object = None,
        *,
        jobs: int | None = None,
        cluster: object = None,
        progress: bool = True,
    ) -> pd.DataFrame:
        """Run the fitted model on, and return the mean and the 95% band of each measure.

        Draws from the posterior are replayed with their own seeds, so each passes near the data as
        it did in the fit, and meets new chance after the last wave.

        Parameters
        ----------
        rounds
            The last round, or a list of the rounds that are wanted. They are the data's rounds,
            whatever the pace. For data with dates, give dates or days after the start.
        schedule
            Changes of parameters, as for a model, such as `[{"at": 500, "cost": 0.05}]`. Its
            times are given as `rounds` are.
        jobs, cluster, progress
            As for `abm.fit`. By default it uses as many processes as the fit did.

        Returns
        -------
        pandas.DataFrame
            The columns are `round`, `measure`, `mean`, `low` and `high`, and any `date`.

        Examples
        --------
        >>> result.forecast(1000, schedule=[{"at": 500, "cost": 0.05}])  # doctest: +SKIP
        """
        timeline = self.survey.timeline
        problem = self._problem.with_schedule(timeline, schedule)
        times = timeline.forecast_times(rounds, self._all_waves.times)
        readings = [Reading(time, name) for time in times for name in self._measures]
        table = self._bands(self._replay(problem, readings, jobs, cluster, progress), readings)
        table.attrs["interventions"] = timeline.interventions(problem.schedule)
        return table

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each observed number and its error, beside the fitted model's mean and 95% band.

        Polls that were pooled into a wave share a row, which has their number as `polls`.
        """
        polls = self._polls[self._polls["time"] <= self.survey.times[-1]]
        return self._labelled(by_wave(polls) if self.survey.is_pooled else polls)

    @property
    def held_out(self) -> pd.DataFrame | None:
        """The waves of `hold_out` beside their forecast, or None if none were held out.

        It has the columns of `predictions`, the last fitted wave's value as `no_change`, and the
        two forecasts' `error` and `no_change_error`.
        """
        return None if self._scores is None else self._labelled(self._scores)

    @cached_property
    def moves(self) -> pd.DataFrame | None:
        """How many `respondents` of a panel went `from` one answer `to` another, or else None.

        The earlier answer was given at `since`, and `expected` is the fitted model's number.
        """
        table = self.survey.moves(self._fitted_runs)
        return None if table is None else self._labelled(table)

    def plot(self, forecast: pd.DataFrame | None = None) -> "Figure":
        """Draw the data over the fitted model's 95% band, with a panel for each measure.

        Parameters
        ----------
        forecast
            A table from `forecast`, whose band is drawn in place of the one up to the last wave.

        Examples
        --------
        >>> result.plot(result.forecast(1000)).savefig("forecast.png")  # doctest: +SKIP
        """
        from abm.plots.fits import plot_fit  # only now, so that a fit needs no matplotlib

        bands = self._bands(self._fitted_runs, self._shown) if forecast is None else forecast
        polls, waves = (
            self._labelled(table.assign(held_out=table["time"] > self.survey.times[-1]))
            for table in (self._polls, by_wave(self._polls))
        )
        fixed_changes = self.survey.timeline.interventions(self._problem.schedule)
        changes = bands.attrs.get("interventions", fixed_changes)
        return plot_fit(polls, waves, bands, changes, self._labels, self.survey.answer_names)

    def plot_posterior(self) -> "Figure":
        """Draw each parameter's distribution, and the draws for each pair of parameters.

        Examples
        --------
        >>> result.plot_posterior().savefig("posterior.png")  # doctest: +SKIP
        """
        from abm.plots.posterior import plot_posterior

        ranges = {n: (r.start, r.stop, r.log) for n, r in self._problem.ranges.items()}
        return plot_posterior(self.draws, self.summary, ranges, self._labels)

    @cached_property
    def _labels(self) -> Labels:
        return self._problem.labels()

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        return self.survey.timeline.labelled(table.reset_index(drop=True), self._pace)

    @cached_property
    def _shown(self) -> list[Reading]:
        """The observed measures, at enough times for a band up to the last wave."""
        waves = self._all_waves
        names = dict.fromkeys(need.measure for need in waves.needs if need.measure != CHANGED)
        times = waves.timeline.forecast_times(waves.times[-1], waves.times)
        return [Reading(time, name) for time in times for name in names]

    @cached_property
    def _fitted_runs(self) -> Runs:
        readings = list(dict.fromkeys([*self._shown, *self._all_waves.needs]))
        return self._replay(self._problem, readings, None, None, False)

    @cached_property
    def _polls(self) -> pd.DataFrame:
        return self._all_waves.compared_with(self._fitted_runs)

    @cached_property
    def _scores(self) -> pd.DataFrame | None:
        if (last := self.survey.times[-1]) == self._all_waves.times[-1]:
            return None
        return score(by_wave(self._polls), last)

    def _replay(
        self,
        problem: Problem,
        readings: list[Reading],
        jobs: int | None,
        cluster: object,
        progress: bool,
    ) -> Runs:
        jobs = self._sampling.jobs if jobs is None and cluster is None else jobs
        positions = self._sampling.posterior.positions[:_REPLAYED_DRAWS]
        seeds = self._sampling.posterior.seeds[:_REPLAYED_DRAWS]
        _, firsts, repeats = np.unique(positions, axis=0, return_index=True, return_inverse=True)
        with (
            closing(Simulator(problem, readings, self.survey.answers, jobs, cluster)) as simulator,
            progress_bar(len(firsts), "runs", show=progress) as bar,
        ):
            simulator.on_progress = lambda runs: bar.update(runs - bar.n)
            runs = simulator.run(positions[firsts], seeds[firsts], lanes=False)
        if simulator.refused:
            raise InputError(f"the forecast cannot be made {simulator.first_refusal}")
        return runs.take(repeats.ravel())

    def _bands(self, runs: Runs, readings: list[Reading]) -> pd.DataFrame:
        rows = (
            {"time": time, "measure": name}
            | band(self.survey.in_own_units(name, runs.at(time, name)))
            for time, name, _ in readings
        )
        return self._labelled(pd.DataFrame(rows))
