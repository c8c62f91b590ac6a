"""Samples until there are enough effective draws, no setting fits, or more runs would not help."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from abm.engine.seeds import SEED_LIMIT
from abm.errors import InputError
from abm.fitting.surveys.misfit import CHECKED_RUNS, closeness, misfit
from abm.fitting.surveys.observations import Runs
from abm.fitting.surveys.observed import Survey
from abm.fitting.surveys.proposal import resample
from abm.fitting.surveys.sampler import Sampler, Scores
from abm.fitting.surveys.simulator import Simulator
from abm.fitting.surveys.weights import relative_error_of_total

FEWEST_EFFECTIVE_DRAWS = 100
"""No answer rests on fewer. If the runs do not give so many, the data's errors are widened."""
MOST_WIDENING = 1.5
"""If the errors had to be widened by more than this, no parameter counts as identified."""
_FEWEST_FOR_EVIDENCE = 25
_FEWEST_DRAWS = 2000
_MOST_UNUSABLE = 0.5
_STAGES_BEFORE_GIVING_UP = 12
_CLEAR_MISFIT = 2.0
_NEAR = 0.05
"""If a run's closeness to the data is above this, there is no need to test for a misfit."""
_ROUGH_DRAWS = 25


@dataclass
class Posterior:
    """Equally weighted draws. Each is a run: a position in the ranges, and a seed."""

    positions: np.ndarray
    seeds: np.ndarray
    effective_draws: float
    widening: float
    """The factor by which the data's errors were widened, which is 1 for an exact answer."""
    log_evidence: float
    log_evidence_error: float
    misses: Runs | None
    """If no setting fits, new runs at the best settings."""
    best_run: Runs
    """The run under which the data are most likely."""


class PosteriorSearch:
    """Drives a `Sampler` with a model's runs."""

    def __init__(self, simulator: Simulator, survey: Survey, seed: int) -> None:
        dimensions, lanes = len(simulator.problem.ranges), simulator.problem.can_use_lanes
        self._simulator, self._survey = simulator, survey
        self._rng = np.random.default_rng(seed)
        self._sampler = Sampler(self._log_likelihood, dimensions, lanes, self._rng)
        self._best_run: Runs
        self._widenings: list[tuple[int, float]] = []

    def run(self, target: int, max_runs: int, on_stage: Callable[[float], object]) -> Posterior:
        """Sample for `target` effective draws. `on_stage` is told how many there are so far."""
        sampler = self._sampler
        next_check = _STAGES_BEFORE_GIVING_UP * sampler.smallest_stage
        while True:
            sampler.add_stage(max_runs - len(sampler))
            on_stage(effective := sampler.effective_draws())
            if effective >= target or len(sampler) >= max_runs:
                return self._posterior(self._misses(1.0))
            if len(sampler) >= next_check:
                # Data that the model cannot reach would use up all the runs to no purpose.
                next_check = 2 * len(sampler)
                if (misses := self._misses(_CLEAR_MISFIT)) is not None:
                    return self._posterior(misses)
                if self._is_hopeless(max_runs):
                    return self._posterior(self._misses(1.0))

    def _is_hopeless(self, max_runs: int) -> bool:
        """Whether the trend so far leaves the errors far too wide even after all the runs."""
        runs, widening = (
            len(self._sampler),
            self._sampler.exponent_for(FEWEST_EFFECTIVE_DRAWS) ** -0.5,
        )
        self._widenings.append((runs, widening))
        if len(self._widenings) < 2:
            return False
        earlier_runs, earlier = self._widenings[-2]
        steps_left = np.log(max_runs / runs) / np.log(runs / earlier_runs)
        return widening * min(1, widening / earlier) ** steps_left > MOST_WIDENING

    def roughly(self, max_runs: int) -> np.ndarray:
        """Draw positions from few runs. Their mean is off by about a fifth of their s.d."""
        sampler = self._sampler
        sampler.smallest_stage //= 2
        while not len(sampler) or (
            len(sampler) < max_runs and sampler.effective_draws() < _ROUGH_DRAWS
        ):
            sampler.add_stage(max_runs - len(sampler))
        return sampler.positions[self._draw(CHECKED_RUNS, _ROUGH_DRAWS)[0]]

    def _log_likelihood(self, positions: np.ndarray, seeds: np.ndarray) -> Scores:
        runs = self._simulator.run(positions, seeds)
        found = self._survey.log_likelihood(runs)
        if not len(self._sampler) and np.isinf(found).mean() > _MOST_UNUSABLE:
            if refusal := self._simulator.first_refusal:
                raise InputError(f"the model refuses most settings in the ranges; {refusal}")
            empty = next(n for n in self._survey.needs if not np.isfinite(runs.values[n]).all())
            when = self._survey.timeline.in_words(empty.time)
            raise InputError(f"most runs have no value of {empty.measure} {when}")
        if found.max() > self._sampler.log_likelihoods.max(initial=-np.inf):
            self._best_run = runs.take(np.array([found.argmax()]))
        if not np.ptp(runs.extra_sd):
            return Scores(found)
        return Scores(found, self._survey.log_likelihood_at_wave_means(runs))

    def _draw(self, count: int, worth: int = FEWEST_EFFECTIVE_DRAWS) -> tuple[np.ndarray, float]:
        """The rows of some runs, in random order, and the exponent that they were weighted with."""
        exponent = self._sampler.exponent_for(worth)
        rows = resample(self._sampler.weights(exponent), count, self._rng)
        return self._rng.permutation(rows), exponent

    def _misses(self, limit: float) -> Runs | None:
        if closeness(self._survey, self._best_run) > _NEAR:
            return None
        positions = self._sampler.positions[self._draw(CHECKED_RUNS)[0]]
        seeds = self._rng.integers(SEED_LIMIT, size=CHECKED_RUNS)
        runs = self._simulator.run(positions, seeds)
        return runs if misfit(self._survey, runs, self._rng) > limit else None

    def _posterior(self, misses: Runs | None) -> Posterior:
        sampler = self._sampler
        exact = sampler.effective_draws()
        rows, exponent = self._draw(max(_FEWEST_DRAWS, round(exact)))
        error = relative_error_of_total(sampler.weights(), sampler.seed_numbers)
        return Posterior(
            sampler.positions[rows],
            sampler.seeds[rows],
            effective_draws=sampler.effective_draws(exponent),
            widening=exponent**-0.5,
            log_evidence=sampler.log_evidence,
            log_evidence_error=error if exact >= _FEWEST_FOR_EVIDENCE else np.inf,
            misses=misses,
            best_run=self._best_run,
        )
