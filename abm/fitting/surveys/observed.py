"""All that was observed, ready to be compared with runs."""

import sys
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.fitting.surveys.observations import Answers, Observation, ObservedValue, Reading, Runs
from abm.fitting.surveys.readings import AnswerScale
from abm.fitting.surveys.timeline import Timeline


@dataclass
class Survey:
    """The observations of one or more tables."""

    observations: list[Observation] = field(default_factory=list)
    timeline: Timeline = field(default_factory=Timeline)
    is_pooled: bool = False
    """Whether rows of different times were put in one wave."""
    answers: AnswerScale | None = None
    """The possible answers, if there are respondents' own opinions."""
    units: dict[str, tuple[float, float]] = field(default_factory=dict)
    """For a measure on the survey's own scale: the value of the model's 0, and of its unit."""
    notes: list[str] = field(default_factory=list)
    """How the tables were read, where a user might expect something else."""

    @property
    def times(self) -> list[int]:
        return sorted({observation.time for observation in self.observations})

    @property
    def needs(self) -> list[Reading]:
        """What must be read from a run."""
        return list(dict.fromkeys(need for each in self.observations for need in each.needs))

    @property
    def answer_names(self) -> tuple[str, ...]:
        return self.answers.names if self.answers else ()

    def without_last(self, waves: int) -> "Survey":
        """The same, with so many waves held out."""
        if waves >= len(times := self.times):
            raise InputError(f"hold_out={waves} leaves none of the {len(times)} wave(s) to fit")
        last = times[-waves - 1]
        return replace(self, observations=[o for o in self.observations if o.time <= last])

    def has_data_of(self, other: "Survey") -> bool:
        """Whether two surveys hold the same observations, with the same errors."""
        with np.printoptions(threshold=sys.maxsize):
            ours, theirs = (sorted(map(repr, survey.observations)) for survey in (self, other))
        return ours == theirs

    def log_likelihood(self, runs: Runs) -> np.ndarray:
        """For each run. It is minus infinity for one that lacks a value."""
        total = np.sum([each.log_likelihood(runs) for each in self.observations], axis=0)
        return np.where(np.isfinite(total), total, -np.inf)

    def log_likelihood_at_wave_means(self, runs: Runs) -> np.ndarray:
        """What the polls' log likelihood would be if each run passed through their waves' means."""
        polls = [each for each in self.observations if not isinstance(each, Answers)]
        waves = defaultdict(list)
        for poll in polls:
            waves[Reading(poll.time, poll.measure)].append(next(poll.points(runs)).value)
        means = {wave: np.full(len(runs.extra_sd), np.mean(each)) for wave, each in waves.items()}
        ideal = Runs({**runs.values, **means}, runs.extra_sd)
        return np.nan_to_num(sum(poll.log_likelihood(ideal) for poll in polls))

    def deviance(self, runs: Runs) -> np.ndarray:
        """How far each run is from what was observed."""
        total = sum(each.deviance(runs, each.observed[np.newaxis])[0] for each in self.observations)
        return np.where(np.isfinite(total), total, np.inf)

    def simulated_deviance(self, runs: Runs, of: Runs, rng: np.random.Generator) -> np.ndarray:
        """Simulate a survey of each run in `of`, and give a row of its distances from `runs`."""
        return np.asarray(sum(o.deviance(runs, o.simulate(of, rng)) for o in self.observations))

    def in_own_units(self, measure: str, values: np.ndarray) -> np.ndarray:
        """A measure's values on the survey's scale."""
        origin, unit = self.units.get(measure, (0, 1))
        return origin + unit * values

    def compared_with(self, runs: Runs) -> pd.DataFrame:
        """Each observed number with its error, and the runs' mean and 95% interval for it."""
        points = (point for each in self.observations for point in each.points(runs))
        return pd.DataFrame(map(self._row, points))

    def _row(self, point: ObservedValue) -> dict[str, object]:
        time, name, value, se, modelled = point
        value, above = self.in_own_units(name, np.array([value, value + se]))
        data = {"time": time, "measure": name, "observed": value, "se": above - value}
        return data | band(self.in_own_units(name, modelled))

    def moves(self, runs: Runs) -> pd.DataFrame | None:
        """How many of a panel went from each answer to each, beside what the runs expect."""
        if self.answers is None:
            return None
        labels, rows = self.answers.labels, []
        for wave in (each for each in self.observations if isinstance(each, Answers)):
            expected = wave.of_agents(runs).mean(axis=0) * wave.sizes[:, np.newaxis]
            for (row, answer), count in np.ndenumerate(wave.observed):
                if before := wave.earlier_answers[row]:
                    move = wave.time, before.time, labels[before.answer], labels[answer]
                    rows.append([*move, count, expected[row, answer]])
        columns = ["time", "since", "from", "to", "respondents", "expected"]
        return pd.DataFrame(rows, columns=columns) if rows else None


def by_wave(table: pd.DataFrame) -> pd.DataFrame:
    """Merge the rows of `compared_with` for one time and measure, weighted by their precision."""
    weights = table["se"] ** -2
    waves = table.assign(weight=weights, part=weights * table["observed"])
    groups = waves.groupby(["time", "measure"])
    merged = groups[list(table.columns.drop(["time", "measure"]))].first()
    merged["observed"] = groups["part"].sum() / groups["weight"].sum()
    merged["se"] = groups["weight"].sum() ** -0.5
    order = {name: place for place, name in enumerate(table["measure"].unique())}
    merged = merged.assign(polls=groups.size()).reset_index()
    merged = merged.sort_values("measure", key=lambda names: names.map(order), kind="stable")
    return merged.sort_values("time", kind="stable", ignore_index=True)


def band(values: np.ndarray) -> dict[str, float]:
    """The mean of some values and the ends of their central 95%. Missing ones are left out."""
    present = values[np.isfinite(values)]
    if not len(present):
        return dict.fromkeys(("mean", "low", "high"), np.nan)
    low, high = np.quantile(present, [0.025, 0.975])
    return {"mean": present.mean(), "low": low, "high": high}
