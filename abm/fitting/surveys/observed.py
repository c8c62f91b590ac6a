"""All that was observed, ready to be compared with runs."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from abm.fitting.surveys.extra_measures import ExtraMeasure
from abm.fitting.surveys.observations import Answers, Measured, Observation


@dataclass
class Survey:
    """The observations of one or more tables."""

    observations: list[Observation] = field(default_factory=list)
    extra_measures: list[ExtraMeasure] = field(default_factory=list)
    units: dict[str, tuple[float, float]] = field(default_factory=dict)
    """For a measure on the survey's own scale: the value of the model's 0, and of its unit."""
    notes: list[str] = field(default_factory=list)
    """How the tables were read, where a user might expect something else."""

    @property
    def rounds(self) -> list[int]:
        return sorted({observation.round for observation in self.observations})

    @property
    def needs(self) -> list[str]:
        """The measures that a run must record."""
        return list(dict.fromkeys(name for each in self.observations for name in each.needs))

    @property
    def answer_names(self) -> list[str]:
        """The measures that hold the share of each answer, if there are respondents' opinions."""
        return next((each.needs for each in self.observations if isinstance(each, Answers)), [])

    @property
    def degrees_of_freedom(self) -> int:
        return sum(observation.degrees_of_freedom for observation in self.observations)

    def has_data_of(self, other: "Survey") -> bool:
        """Whether two surveys hold the same observations, with the same errors."""
        ours, theirs = (sorted(map(repr, survey.observations)) for survey in (self, other))
        return ours == theirs

    def log_likelihood(self, runs: Measured) -> np.ndarray:
        """For each run. It is minus infinity for one that lacks a value."""
        total = np.sum([each.log_likelihood(runs) for each in self.observations], axis=0)
        return np.where(np.isfinite(total), total, -np.inf)

    def deviance(self, runs: Measured, observed: list[np.ndarray] | None = None) -> np.ndarray:
        """How far each run is from what was observed, or from other values of each observation."""
        values = observed or [each.observed for each in self.observations]
        pairs = zip(self.observations, values, strict=True)
        total = np.sum([each.deviance(runs, value) for each, value in pairs], axis=0)
        return np.where(np.isfinite(total), total, np.inf)

    def in_own_units(self, measure: str, values: np.ndarray) -> np.ndarray:
        """A measure's values on the survey's scale."""
        origin, unit = self.units.get(measure, (0, 1))
        return origin + unit * values

    def beside(self, runs: Measured) -> pd.DataFrame:
        """Each observed number with its error, and the runs' mean and 95% interval for it."""
        rows = []
        for point in (point for each in self.observations for point in each.points(runs)):
            round_, name, value, se = point
            value, se = self.in_own_units(name, np.array([value, value + se]))
            model = band(self.in_own_units(name, runs[round_, name]))
            rows.append(
                {"round": round_, "measure": name, "observed": value, "se": se - value} | model
            )
        return pd.DataFrame(rows)


def band(values: np.ndarray) -> dict[str, float]:
    """Return the mean of some values, and the ends of their central 95%.

    Parameters
    ----------
    values
        One value for each run. Missing ones are left out.

    Examples
    --------
    >>> [float(value) for value in band(np.arange(41.0)).values()]
    [20.0, 1.0, 39.0]
    """
    present = values[np.isfinite(values)]
    if not len(present):
        return dict.fromkeys(("mean", "low", "high"), np.nan)
    low, high = np.quantile(present, [0.025, 0.975])
    return {"mean": present.mean(), "low": low, "high": high}
