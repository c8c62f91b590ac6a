"""What a survey found, and how likely that is given a run.

A run stands for the population, and a survey measures it with an error of known distribution. Each
method here works on many runs at once.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, ndtr, xlogy

CHANGED = "changed answer"
"""The measure that is the share of a panel whose answer is not the one that they gave before."""
_LEAST_SHARE = 1e-12
_LEAST_SPREAD = 0.01
"""Respondents' answers are taken to differ by at least this much, even in a perfect consensus."""
_LEAST_EXTRA_SD = 1e-5
"""Less makes no difference to any survey, and would cost the likelihood its digits."""


class Reading(NamedTuple):
    """Something to read from a run."""

    time: int
    measure: str
    since: int | None = None
    """For the moves between answers, the earlier time."""


@dataclass(frozen=True)
class Runs:
    """Some runs of the model. Every array has an entry or a row for each."""

    values: Mapping[Reading, np.ndarray]
    extra_sd: np.ndarray

    def at(self, time: int, measure: str, since: int | None = None) -> np.ndarray:
        return self.values[Reading(time, measure, since)]

    def take(self, rows: np.ndarray) -> "Runs":
        return Runs({key: each[rows] for key, each in self.values.items()}, self.extra_sd[rows])


class ObservedValue(NamedTuple):
    """A number that was observed, for tables and plots."""

    time: int
    measure: str
    value: float
    se: float
    """Its whole error, with any `extra_sd`."""
    modelled: np.ndarray
    """Its value in each run."""


@dataclass
class Observation(ABC):
    """One cell of a table of measures, or all the answers of one wave."""

    time: int
    measure: str
    observed: np.ndarray

    @property
    def needs(self) -> list[Reading]:
        """What it is compared with."""
        return [Reading(self.time, self.measure)]

    @abstractmethod
    def log_likelihood(self, runs: Runs) -> np.ndarray:
        """The log of the probability or density of what was observed, for each run."""

    @abstractmethod
    def deviance(self, runs: Runs, surveys: np.ndarray) -> np.ndarray:
        """How far each of some results is from each run, on the scale of a chi-squared statistic.

        It has a row for each survey and a column for each run.
        """

    @abstractmethod
    def simulate(self, runs: Runs, rng: np.random.Generator) -> np.ndarray:
        """What a survey of each run might have observed."""

    @abstractmethod
    def points(self, runs: Runs) -> Iterator[ObservedValue]:
        """The observed numbers in the model's units, with their errors at these runs."""


@dataclass
class NormalObservation(Observation):
    """A number with a normal error, in the model's units."""

    se: float = np.nan

    def sampling_error(self, runs: Runs) -> np.ndarray:
        return np.asarray(self.se)

    def error(self, runs: Runs) -> np.ndarray:
        return np.hypot(self.sampling_error(runs), runs.extra_sd)

    def log_likelihood(self, runs: Runs) -> np.ndarray:
        (deviance,) = self.deviance(runs, self.observed[np.newaxis])
        return -0.5 * (deviance + np.log(2 * np.pi * self.error(runs) ** 2))

    def deviance(self, runs: Runs, surveys: np.ndarray) -> np.ndarray:
        return ((runs.at(self.time, self.measure) - surveys[:, np.newaxis]) / self.error(runs)) ** 2

    def simulate(self, runs: Runs, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(runs.at(self.time, self.measure), self.error(runs))

    def points(self, runs: Runs) -> Iterator[ObservedValue]:
        error, modelled = np.nanmedian(self.error(runs)), runs.at(self.time, self.measure)
        yield ObservedValue(self.time, self.measure, float(self.observed), error, modelled)


@dataclass
class SampleStatistic(NormalObservation):
    """A number whose error follows from its respondents and from a second measure of the run."""

    respondents: float = 2
    second_measure: str = ""

    @property
    def needs(self) -> list[Reading]:
        return [*super().needs, Reading(self.time, self.second_measure)]


class SampleMean(SampleStatistic):
    """The respondents' mean opinion, whose error follows from the spread of the run's opinions."""

    def sampling_error(self, runs: Runs) -> np.ndarray:
        return np.maximum(runs.values[self.needs[1]], _LEAST_SPREAD) / self.respondents**0.5


class SampleSpread(SampleStatistic):
    """The respondents' standard deviation, whose error follows from the run's fourth moment."""

    def sampling_error(self, runs: Runs) -> np.ndarray:
        spread, fourth = (runs.values[reading] for reading in self.needs)
        variance, n = np.maximum(spread, _LEAST_SPREAD) ** 2, self.respondents
        of_variance = (np.maximum(fourth, variance**2) - variance**2 * (n - 3) / (n - 1)) / n
        return np.sqrt(of_variance / (4 * variance))


@dataclass
class Counts(Observation):
    """How many gave each answer, with a row for each set of respondents and a column an answer.

    A row is multinomial. With `extra_sd` it is Dirichlet-multinomial: its respondents come from a
    population whose shares are off by that much. Weighted counts need not be whole.
    """

    @abstractmethod
    def shares(self, runs: Runs) -> np.ndarray:
        """The probability of each answer, by run, row and answer."""

    @property
    def sizes(self) -> np.ndarray:
        """The number of respondents in each row."""
        return self.observed.sum(axis=1).round(9)

    def log_likelihood(self, runs: Runs) -> np.ndarray:
        orders = gammaln(self.sizes + 1).sum() - gammaln(self.observed + 1).sum()
        shares, precision = self._population(runs)
        if precision is None:
            return orders + np.log(shares).reshape(len(shares), -1) @ self.observed.ravel()
        priors = shares * precision[:, :, np.newaxis]
        of_answers = (gammaln(priors + self.observed) - gammaln(priors)).sum(axis=2)
        of_rows = gammaln(precision + self.sizes) - gammaln(precision)
        return orders + (of_answers - of_rows).sum(axis=1)

    def deviance(self, runs: Runs, surveys: np.ndarray) -> np.ndarray:
        shares, precision = self._population(runs)
        # The multinomial deviance, over the factor by which `extra_sd` raises the variance.
        worth = np.ones(shares.shape[:2])
        if precision is not None:
            worth = (precision + 1) / (precision + np.maximum(self.sizes, 1))
        best = xlogy(surveys, surveys / surveys.sum(axis=2, keepdims=True)).sum(axis=2)
        logs = (np.log(shares) * worth[:, :, np.newaxis]).reshape(len(shares), -1)
        return 2 * (best @ worth.T - surveys.reshape(len(surveys), -1) @ logs.T)

    def simulate(self, runs: Runs, rng: np.random.Generator) -> np.ndarray:
        shares, precision = self._population(runs)
        if precision is not None:
            shares = rng.gamma(shares * precision[:, :, np.newaxis]) + _LEAST_SHARE
        sizes = np.maximum(self.sizes.round(), 1).astype(int)
        return rng.multinomial(sizes, shares / shares.sum(axis=2, keepdims=True))

    def _population(self, runs: Runs) -> tuple[np.ndarray, np.ndarray | None]:
        """The mean shares, and the precision of the Dirichlet distribution if there is one."""
        shares = self.shares(runs)
        if not runs.extra_sd.any():
            return shares, None
        sd = np.maximum(runs.extra_sd, _LEAST_EXTRA_SD)[:, np.newaxis, np.newaxis]
        # A share cannot err below 0, so one near 0 errs upwards on average. This is the mean of a
        # normal distribution whose negative values count as 0.
        z = shares / sd
        shares = shares * ndtr(z) + sd * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        shares /= shares.sum(axis=2, keepdims=True)
        return shares, np.maximum((shares * (1 - shares) / sd**2).mean(axis=2) - 1, 1)

    def _point(
        self, measure: str, count: float, total: float, modelled: np.ndarray, runs: Runs
    ) -> ObservedValue:
        # Agresti and Coull's error, which is not 0 where nobody or everybody gave an answer.
        share = (count + 2) / (total + 4)
        se = np.hypot(np.sqrt(share * (1 - share) / (total + 4)), np.median(runs.extra_sd))
        return ObservedValue(self.time, measure, count / total, se, modelled)


@dataclass
class YesOrNo(Counts):
    """A share of the respondents, as the numbers who said yes and no."""

    def shares(self, runs: Runs) -> np.ndarray:
        yes = np.clip(runs.at(self.time, self.measure), _LEAST_SHARE, 1 - _LEAST_SHARE)
        return np.column_stack([yes, 1 - yes])[:, np.newaxis]

    def points(self, runs: Runs) -> Iterator[ObservedValue]:
        modelled = runs.at(self.time, self.measure)
        yield self._point(self.measure, self.observed[0, 0], self.sizes[0], modelled, runs)


class EarlierAnswer(NamedTuple):
    """When some respondents last answered, and the number of their answer."""

    time: int
    answer: int


@dataclass
class Answers(Counts):
    """Respondents' own opinions in one wave, with a row for those who said the same before."""

    names: tuple[str, ...] = ()
    """The measures that hold each answer's share."""
    earlier_answers: tuple[EarlierAnswer | None, ...] = (None,)
    """For each row. It is None for those who answer for the first time."""

    @property
    def needs(self) -> list[Reading]:
        moves = (
            Reading(self.time, CHANGED, before.time) for before in self.earlier_answers if before
        )
        return [*(Reading(self.time, name) for name in self.names), *moves]

    def shares(self, runs: Runs) -> np.ndarray:
        # One respondent in a wave is expected to answer at random. Otherwise a single answer that
        # no agent holds would rule a run out.
        stray = 1 / (self.sizes.sum() + 1)
        return (1 - stray) * self.of_agents(runs, stray) + stray / len(self.names)

    def of_agents(self, runs: Runs, stray: float = _LEAST_SHARE) -> np.ndarray:
        """The shares of the answers among the agents whose last answer was that of each row."""
        held = np.column_stack([runs.at(self.time, name) for name in self.names])
        rows = []
        for before in self.earlier_answers:
            if before is None:
                rows.append(held)
                continue
            # Her earlier answer may have been the stray one, and then she is like any agent.
            moved = runs.at(self.time, CHANGED, before.time)[:, before.answer]
            moved = (1 - stray) * moved + stray / len(self.names) * held
            rows.append(moved / moved.sum(axis=1, keepdims=True))
        return np.stack(rows, axis=1)

    def points(self, runs: Runs) -> Iterator[ObservedValue]:
        for name, count in zip(self.names, self.observed.sum(axis=0), strict=True):
            yield self._point(name, count, self.sizes.sum(), runs.at(self.time, name), runs)
        if rows := [row for row, before in enumerate(self.earlier_answers) if before]:
            same = [before.answer for before in self.earlier_answers if before]
            total = self.sizes[rows].sum()
            changed = max(0, total - self.observed[rows, same].sum())
            modelled = 1 - self.of_agents(runs)[:, rows, same] @ self.sizes[rows] / total
            yield self._point(CHANGED, changed, total, modelled, runs)
