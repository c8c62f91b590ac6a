"""What is to be fitted: a model, its fixed values, and the ranges of the others."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar, cast

import numpy as np
import pandas as pd

from abm.engine.display.glossary import Kind
from abm.errors import InputError
from abm.experiments.adapters.interface import ModelAdapter
from abm.experiments.design.experiment import Experiment
from abm.experiments.design.named_values import NamedValues
from abm.experiments.overwritten import refuse_overwritten
from abm.experiments.storage.manifest import labels_to_store
from abm.experiments.unseeded import refuse_unseeded
from abm.fitting.priors import Range, read_ranges, settings_at
from abm.fitting.surveys.timeline import Schedule, Timeline
from abm.parameters import Parameter
from abm.plots.axis_labels import Labels

T = TypeVar("T")
PACE = Parameter(name="pace", kind=float, low=0, default=1.0, help="Pace")
EXTRA_SD = Parameter(name="extra_sd", kind=float, low=0, default=0.0, help="Error beyond sampling")
_NEVER_FIXED = {
    "rounds": "each run lasts until the data's last round",
    "until": "each run lasts until the data's last round",
    "seed": "each run gets a seed of its own, which follows from the fit's seed",
    "rng": "each run gets a seed of its own, which follows from the fit's seed",
}


@dataclass(frozen=True)
class Problem:
    """A model with some parameters fixed and the others unknown."""

    model: ModelAdapter
    ranges: dict[str, Range]
    fixed: dict[str, object]
    folder: Path
    """Where files that the fixed values name are looked for."""
    survey_parameters: dict[str, Parameter]
    """`pace` and `extra_sd`, which the model never sees, unless it has a parameter of that name."""

    def is_given(self, parameter: Parameter) -> bool:
        """Whether the user has fixed `PACE` or `EXTRA_SD`, or given it a range."""
        return parameter.name in self.survey_parameters.keys() & {*self.ranges, *self.fixed}

    def is_fitted(self, parameter: Parameter) -> bool:
        """Whether `PACE` or `EXTRA_SD` is unknown."""
        return parameter.name in self.survey_parameters and parameter.name in self.ranges

    def value_of(self, parameter: Parameter, setting: Mapping[str, object]) -> float:
        """The value of `PACE` or `EXTRA_SD` in a setting of the unknown parameters."""
        given = {**self.fixed, **setting} if parameter.name in self.survey_parameters else {}
        return parameter.check(given.get(parameter.name, parameter.default))

    def for_model(self, values: Mapping[str, T]) -> dict[str, T]:
        """Some values, without those that belong to the survey."""
        return {name: value for name, value in values.items() if name not in self.survey_parameters}

    @property
    def middle(self) -> dict[str, float]:
        """The median of each prior."""
        return settings_at(self.ranges, np.full((1, len(self.ranges)), 0.5))[0]

    @property
    def schedule(self) -> Schedule:
        """The changes of parameters, on the data's clock. A plain Mesa model has none of ours."""
        return cast(Schedule, self.fixed.get("schedule") or []) if self.model.is_on_engine else []

    def with_schedule(self, timeline: Timeline, more: object = None) -> "Problem":
        """The same, with times for any dates in its schedule, and with more changes after those."""
        own = self.fixed.get("schedule") if self.model.is_on_engine else None
        entries = [*timeline.read_schedule(own), *timeline.read_schedule(more)]
        return replace(self, fixed=self.fixed | {"schedule": entries}) if entries else self

    def experiment(self, rounds: int = 0) -> Experiment:
        """A sweep of one setting, which checks the values and reads any network just once."""
        return Experiment(
            self.model.model_class,
            grid={name: [value] for name, value in self.for_model(self.middle).items()},
            fixed=self.for_model(self.fixed),
            rounds=rounds,
            relative_to=self.folder,
        )

    def numeric_measures(self) -> dict[str, Kind | None]:
        """Build the model once, as a trial of the fixed values, and give each measure's kind."""
        # The schedule may still have dates, which only the data can turn into times.
        fixed = {name: value for name, value in self.fixed.items() if name != "schedule"}
        experiment = (replace(self, fixed=fixed) if self.model.is_on_engine else self).experiment()
        measures = _first_row(experiment)
        labels = Labels.of_table(_with_labels(measures, experiment))
        return {
            name: labels.kind(name)
            for name, value in measures.items()
            if isinstance(value, int | float) and name != "round"
        }

    def try_runs(self, rounds: int) -> None:
        """Refuse a model that ignores its seed, or overwrites the value of an unknown parameter."""
        experiment = self.experiment(rounds)
        runner, task = experiment.runner, next(experiment.settings()).task(0)
        low, high = settings_at(self.ranges, np.array([[0.1], [0.9]]).repeat(len(self.ranges), 1))
        refuse_unseeded(runner, task, runner.run_here)
        for name in (name for name in self.for_model(low) if low[name] != high[name]):
            refuse_overwritten(runner, task, name, [low[name], high[name]], runner.run_here)

    def labels(self) -> Labels:
        """The words for plots of the fit, with the groups' own names."""
        experiment = self.experiment()
        labels = Labels.of_table(_with_labels(_first_row(experiment), experiment))
        words = {name: parameter.help for name, parameter in self.survey_parameters.items()}
        return replace(labels, parameters={**labels.parameters, **words})

    @property
    def measures_by_row(self) -> bool:
        """Whether the model's `measure` works out each row of states from that row alone."""
        return hasattr(getattr(self.model.model_class, "measure", None), "from_state_alone")

    @property
    def can_use_lanes(self) -> bool:
        """Whether settings with one seed have the same meetings, and so can run side by side."""
        varied, fixed = self.for_model(self.ranges), self.for_model(self.fixed)
        return not self.is_fitted(PACE) and self.model.can_use_lanes(varied, fixed)


def _with_labels(measures: Mapping[str, object], experiment: Experiment) -> pd.DataFrame:
    table = pd.DataFrame([measures])
    table.attrs["labels"] = labels_to_store(experiment)
    return table


def _first_row(experiment: Experiment) -> dict[str, object]:
    """Build the model of an experiment's first run, and return its first measures."""
    task = next(experiment.settings()).task(0)._replace(trial_turns=0)
    (outcome,) = experiment.runner.run_here([task])
    if outcome.error:
        raise InputError(outcome.error)
    return json.loads(outcome.measures)


def check_problem(given: object, ranges: object, fixed: object, folder: Path) -> Problem:
    """Check the names and the ranges of a fit. `Problem.experiment` checks the fixed values."""
    if not isinstance(fixed, Mapping | None):
        raise InputError("fixed must be a table of parameters' names and values")
    values, fixed = NamedValues(folder), dict(fixed or {})
    model = values.model(given)
    names = [*fixed, *(ranges if isinstance(ranges, Mapping) else ())]
    model.accept(name for name in names if name not in (PACE.name, EXTRA_SD.name))
    network = values.network_of(model, fixed)
    parameters = model.parameters(network and network.value)
    survey_parameters = {
        each.name: each for each in (PACE, EXTRA_SD) if each.name not in parameters
    }
    ranges = read_ranges(ranges, parameters | survey_parameters, model.name)
    for name in (*ranges, *fixed):
        if name in _NEVER_FIXED:
            raise InputError(f"leave out {name}: {_NEVER_FIXED[name]}")
        if name in ranges and name in fixed:
            raise InputError(f"{name} has both a range and a fixed value; give only one of them")
    fixed |= {
        name: each.check(fixed[name]) for name, each in survey_parameters.items() if name in fixed
    }
    if "pace" in survey_parameters and fixed.get("pace") == 0:
        raise InputError("pace must be above 0, or the model would never run")
    return Problem(model, ranges, fixed, folder, survey_parameters)
