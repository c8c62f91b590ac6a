"""What `abm.fit` returns."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from abm.engine.running.clock import ROUNDS
from abm.errors import InputError
from abm.fitting.priors import settings_at
from abm.fitting.surveys.identification import Finding
from abm.fitting.surveys.observations import Measured
from abm.fitting.surveys.observed import Survey, band
from abm.fitting.surveys.posterior import Posterior
from abm.fitting.surveys.problem import Problem
from abm.fitting.surveys.simulator import open_simulator
from abm.fitting.wording import as_bullets, as_columns
from abm.plots.axis_labels import Labels
from abm.support.progress import progress_bar

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_REPLAYED_DRAWS = 400
_ROUNDS_IN_A_BAND = 50
MAX_FORECAST_ROUNDS = 2000


class Fit:
    """A model's posterior given some data.

    Attributes
    ----------
    summary
        A row for each parameter: `mean`, `sd`, the 95% interval from `low` to `high`, and whether
        it is `identified`, which means that the data and not its range decide those numbers.
    draws
        Equally weighted draws from the posterior, with a column for each parameter. Some repeat.
    findings
        Sentences that say why a parameter is not identified, and what else is in doubt.
    notes
        Sentences that say how the data were read.
    fits
        False if no setting in the ranges fits the data.
    effective_draws
        The number of independent draws that `draws` is worth.
    widening
        1 for an exact answer, and otherwise the factor by which the data's errors were widened.
    log_evidence, log_evidence_error
        The log of the probability of the data under this model and these ranges, and its standard
        error. That is infinite if too few runs came near the data to tell.
    runs
        The number of runs that were made.
    """

    def __init__(
        self,
        problem: Problem,
        survey: Survey,
        posterior: Posterior,
        findings: Sequence[Finding],
        measures: Sequence[str],
        runs: int,
        jobs: int | None,
    ) -> None:
        self._problem, self.survey, self._posterior = problem, survey, posterior
        self._measures = [*measures, *survey.answer_names]
        self._jobs = jobs
        self.model_name, self.runs = problem.model.name, runs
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
        self.findings, self.notes = [finding.text for finding in findings], survey.notes
        self.fits = posterior.misses is None
        self.effective_draws, self.widening = posterior.effective_draws, posterior.widening
        self.log_evidence = posterior.log_evidence
        self.log_evidence_error = posterior.log_evidence_error

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that `abm fit` saves, by name."""
        summary = self.summary.reset_index()
        return {"summary": summary, "draws": self.draws, "predictions": self.predictions}

    def defaults(self) -> dict[str, Any]:
        """The values of the model's parameters that were neither fixed nor fitted."""
        (defaults,) = self._problem.experiment([0]).design.defaults(without_given=True).values()
        return defaults

    def __repr__(self) -> str:
        error = self.log_evidence_error
        precision = f"s.e. {error:.2f}" if np.isfinite(error) else "unreliable, and likely too low"
        findings = self.findings or ["The model fits the data, and they identify every parameter."]
        return (
            f"The {self.model_name} model, from {self.runs:,} runs that are worth "
            f"{int(self.effective_draws):,} independent draws:\n\n"
            f"{as_columns(self.summary, 4)}\n\n"
            f"{as_bullets([*findings, *self.notes])}\n\n"
            f"Log evidence: {self.log_evidence:.2f} ({precision})."
        )

    def forecast(
        self,
        rounds: int | Iterable[int],
        schedule: Any = None,
        *,
        jobs: int | None = None,
        cluster: Any = None,
        progress: bool = True,
    ) -> pd.DataFrame:
        """Run the fitted model on, and return the mean and the 95% band of each measure.

        Draws from the posterior are replayed with their own seeds, so each passes near the data as
        it did in the fit, and meets new chance after the last wave.

        Parameters
        ----------
        rounds
            The last round, or a list of the rounds that are wanted.
        schedule
            Changes of parameters, as for a model, such as `[{"at": 500, "cost": 0.05}]`.
        jobs, cluster, progress
            As for `abm.fit`. By default it uses as many processes as the fit did.

        Returns
        -------
        pandas.DataFrame
            The columns are `round`, `measure`, `mean`, `low` and `high`.

        Examples
        --------
        >>> result.forecast(1000, schedule=[{"at": 500, "cost": 0.05}])  # doctest: +SKIP
        """
        problem = self._problem.with_schedule(schedule)
        wanted = forecast_rounds(rounds, self.survey.rounds)
        return self._bands(self._replay(problem, wanted, self._measures, jobs, cluster, progress))

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each observed number and its error, beside the fitted model's mean and 95% band."""
        return self.survey.beside(self._fitted_runs)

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

        bands = self._bands(self._fitted_runs) if forecast is None else forecast
        return plot_fit(self.predictions, bands, self._labels, self.survey.answer_names)

    def plot_posterior(self) -> "Figure":
        """Draw each parameter's distribution, and the draws for each pair of parameters.

        Examples
        --------
        >>> result.plot_posterior().savefig("posterior.png")  # doctest: +SKIP
        """
        from abm.plots.fits import plot_posterior

        ranges = {n: (r.start, r.stop, r.log) for n, r in self._problem.ranges.items()}
        return plot_posterior(self.draws, self.summary, ranges, self._labels)

    @cached_property
    def _labels(self) -> Labels:
        return self._problem.labels()

    @cached_property
    def _fitted_runs(self) -> Measured:
        rounds = forecast_rounds(self.survey.rounds[-1], self.survey.rounds)
        return self._replay(self._problem, rounds, self.survey.needs, None, None, False)

    def _replay(
        self,
        problem: Problem,
        rounds: list[int],
        measures: list[str],
        jobs: int | None,
        cluster: Any,
        progress: bool,
    ) -> Measured:
        jobs = self._jobs if jobs is None and cluster is None else jobs
        positions = self._posterior.positions[:_REPLAYED_DRAWS]
        seeds = self._posterior.seeds[:_REPLAYED_DRAWS]
        _, firsts, repeats = np.unique(positions, axis=0, return_index=True, return_inverse=True)
        with (
            open_simulator(problem, rounds, jobs, cluster) as simulator,
            progress_bar(len(firsts), "runs", show=progress) as bar,
        ):
            simulator.on_progress = lambda runs: bar.update(runs - bar.n)
            runs = simulator.run(positions[firsts], seeds[firsts], measures, lanes=False)
        if simulator.refused:
            raise InputError(f"the forecast cannot be made {simulator.first_refusal}")
        return {key: values[repeats.ravel()] for key, values in runs.items()}

    def _bands(self, runs: Measured) -> pd.DataFrame:
        return pd.DataFrame(
            {"round": round_, "measure": name} | band(self.survey.in_own_units(name, values))
            for (round_, name), values in runs.items()
        )


def forecast_rounds(given: Any, waves: Sequence[int]) -> list[int]:
    """List the rounds that a forecast reports: those given, or some up to one, with the waves."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        listed = sorted({ROUNDS.check(round_) for round_ in given})
        if not 0 < len(listed) <= MAX_FORECAST_ROUNDS:
            raise InputError(f"a forecast takes from 1 to {MAX_FORECAST_ROUNDS:,} rounds in a list")
        return listed
    last = ROUNDS.check(given)
    spacing = max(1, -(-last // _ROUNDS_IN_A_BAND))
    passed = (wave for wave in waves if wave < last)
    return sorted({*range(0, last, spacing), *passed, last})
