"""What a survey found, and how likely that is given a run.

A run stands for the population, and a survey measures it with an error of known distribution. Each
method here works on many runs at once.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

Measured = Mapping[tuple[int, str], np.ndarray]
"""For a round and a measure, its value in each of some runs."""

_LEAST_SHARE = 1e-12
_LEAST_SPREAD = 0.01
"""Respondents' answers are taken to differ by at least this much, even in a perfect consensus."""


class ObservedValue(NamedTuple):
    """A number that was observed, for tables and plots."""

    round: int
    measure: str
    value: float
    se: float


@dataclass
class Observation(ABC):
    """One cell of a table of measures, or all the answers of one wave."""

    round: int
    measure: str
    observed: np.ndarray

    @property
    def needs(self) -> list[str]:
        """The measures of a run that it is compared with."""
        return [self.measure]

    @property
    def degrees_of_freedom(self) -> int:
        return 1

    @abstractmethod
    def log_likelihood(self, runs: Measured) -> np.ndarray:
        """The log of the probability or density of what was observed, for each run."""

    @abstractmethod
    def deviance(self, runs: Measured, observed: np.ndarray) -> np.ndarray:
        """How far each run is from an observation, on the scale of a chi-squared statistic."""

    @abstractmethod
    def simulate(self, runs: Measured, rng: np.random.Generator) -> np.ndarray:
        """What a survey of each run might have observed."""

    @abstractmethod
    def points(self, runs: Measured) -> Iterator[ObservedValue]:
        """The observed numbers in the model's units, with their errors at these runs."""


@dataclass
class NormalObservation(Observation):
    """A number with a normal error, in the model's units."""

    se: float = np.nan

    def error(self, runs: Measured) -> np.ndarray:
        return np.asarray(self.se)

    def log_likelihood(self, runs: Measured) -> np.ndarray:
        return -0.5 * (
            self.deviance(runs, self.observed) + np.log(2 * np.pi * self.error(runs) ** 2)
        )

    def deviance(self, runs: Measured, observed: np.ndarray) -> np.ndarray:
        return ((runs[self.round, self.measure] - observed) / self.error(runs)) ** 2

    def simulate(self, runs: Measured, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(runs[self.round, self.measure], self.error(runs))

    def points(self, runs: Measured) -> Iterator[ObservedValue]:
        yield ObservedValue(
            self.round, self.measure, float(self.observed), np.median(self.error(runs))
        )


@dataclass
class SampleMean(NormalObservation):
    """The respondents' mean opinion, whose error follows from the spread of the run's opinions."""

    respondents: float = 1

    @property
    def needs(self) -> list[str]:
        return [self.measure, self.measure.replace("_mean", "_sd")]

    def error(self, runs: Measured) -> np.ndarray:
        return np.maximum(runs[self.round, self.needs[1]], _LEAST_SPREAD) / self.respondents**0.5


@dataclass
class SampleSpread(NormalObservation):
    """The respondents' standard deviation, whose error follows from the run's fourth moment."""

    respondents: float = 2

    @property
    def needs(self) -> list[str]:
        return [self.measure, self.measure.replace("_sd", "_fourth_moment")]

    def error(self, runs: Measured) -> np.ndarray:
        spread, fourth = (runs[self.round, name] for name in self.needs)
        variance, n = np.maximum(spread, _LEAST_SPREAD) ** 2, self.respondents
        of_variance = (np.maximum(fourth, variance**2) - variance**2 * (n - 3) / (n - 1)) / n
        return np.sqrt(of_variance / (4 * variance))


@dataclass
class Counts(Observation):
    """How many respondents gave each of some answers, which is multinomial."""

    @abstractmethod
    def shares(self, runs: Measured) -> np.ndarray:
        """The probability of each answer, with a row for each run."""

    @property
    def respondents(self) -> int:
        return round(self.observed.sum())

    @property
    def degrees_of_freedom(self) -> int:
        # An answer that nobody gave would only blunt the test of fit.
        return max(1, int(np.count_nonzero(self.observed)) - 1)

    def log_likelihood(self, runs: Measured) -> np.ndarray:
        orders = gammaln(self.respondents + 1) - gammaln(self.observed + 1).sum()
        return orders + np.log(self.shares(runs)) @ self.observed

    def deviance(self, runs: Measured, observed: np.ndarray) -> np.ndarray:
        best = xlogy(observed, observed / self.respondents).sum()
        return 2 * (best - np.log(self.shares(runs)) @ observed)

    def simulate(self, runs: Measured, rng: np.random.Generator) -> np.ndarray:
        shares = self.shares(runs)
        return rng.multinomial(self.respondents, shares / shares.sum(axis=1, keepdims=True))

    def points(self, runs: Measured) -> Iterator[ObservedValue]:
        for name, count in zip(self.needs, self.observed, strict=False):
            # Agresti and Coull's error, which is not 0 where nobody or everybody gave an answer.
            share, n = (count + 2) / (self.respondents + 4), self.respondents + 4
            yield ObservedValue(
                self.round, name, count / self.respondents, np.sqrt(share * (1 - share) / n)
            )


@dataclass
class YesOrNo(Counts):
    """A share of the respondents, as the numbers who said yes and no."""

    def shares(self, runs: Measured) -> np.ndarray:
        yes = np.clip(runs[self.round, self.measure], _LEAST_SHARE, 1 - _LEAST_SHARE)
        return np.column_stack([yes, 1 - yes])


@dataclass
class Answers(Counts):
    """Respondents' own opinions. `names` are the measures that hold each answer's share."""

    names: tuple[str, ...] = ()

    @property
    def needs(self) -> list[str]:
        return list(self.names)

    def shares(self, runs: Measured) -> np.ndarray:
        # One respondent in a wave is expected to answer at random. Otherwise a single answer that
        # no agent holds would rule a run out.
        stray = 1 / (self.respondents + 1)
        held = np.column_stack([runs[self.round, name] for name in self.names])
        return (1 - stray) * held + stray / len(self.names)
