"""What is to be fitted: a model, its fixed values, and the ranges of the others."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from abm.engine.display.glossary import Kind
from abm.errors import InputError
from abm.experiments.adapters.interface import ModelAdapter
from abm.experiments.design.experiment import Experiment
from abm.experiments.design.named_values import Values
from abm.experiments.overwritten import refuse_overwritten
from abm.experiments.storage.manifest import labels_to_store
from abm.experiments.unseeded import refuse_unseeded
from abm.fitting.priors import Range, read_ranges, settings_at
from abm.plots.axis_labels import Labels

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
    fixed: dict[str, Any]
    folder: Path
    """Where files that the fixed values name are looked for."""

    def with_schedule(self, schedule: Any) -> "Problem":
        """The same, with these changes after any that it has."""
        entries = [*_as_list(self.fixed.get("schedule")), *_as_list(schedule)]
        return replace(self, fixed=self.fixed | {"schedule": entries}) if entries else self

    def experiment(self, rounds: Sequence[int]) -> Experiment:
        """A sweep of one setting, which checks the values and reads any network just once."""
        (middle,) = settings_at(self.ranges, np.full((1, len(self.ranges)), 0.5))
        return Experiment(
            self.model.model_class,
            grid={name: [value] for name, value in middle.items()},
            fixed=self.fixed,
            rounds=max(rounds),
            series=rounds,
            relative_to=self.folder,
        )

    def numeric_measures(self) -> dict[str, Kind | None]:
        """Build the model once, as a trial of the fixed values, and give each measure's kind."""
        experiment = self.experiment([0])
        measures = _first_row(experiment)
        labels = Labels.of_table(_with_labels(measures, experiment))
        return {
            name: labels.kind(name)
            for name, value in measures.items()
            if isinstance(value, int | float) and name != "round"
        }

    def try_runs(self, rounds: int) -> None:
        """Refuse a model that ignores its seed, or overwrites the value of an unknown parameter."""
        experiment = self.experiment([rounds])
        runner, task = experiment.runner, next(experiment.settings()).task(0)
        low, high = settings_at(self.ranges, np.array([[0.1], [0.9]]).repeat(len(self.ranges), 1))
        refuse_unseeded(runner, task, runner.run_here)
        for name in (name for name in self.ranges if low[name] != high[name]):
            refuse_overwritten(runner, task, name, [low[name], high[name]], runner.run_here)

    def labels(self) -> Labels:
        """The words for plots of the fit, with the groups' own names."""
        experiment = self.experiment([0])
        return Labels.of_table(_with_labels(_first_row(experiment), experiment))

    @property
    def can_use_lanes(self) -> bool:
        """Whether settings with one seed have the same meetings, and so can run side by side."""
        return self.model.can_use_lanes(self.ranges, self.fixed)


def _with_labels(measures: Mapping[str, object], experiment: Experiment) -> pd.DataFrame:
    table = pd.DataFrame([measures])
    table.attrs["labels"] = labels_to_store(experiment)
    return table


def _first_row(experiment: Experiment) -> dict[str, Any]:
    """Build the model of an experiment's first run, and return its first measures."""
    task = next(experiment.settings()).task(0)._replace(trial_turns=0)
    (outcome,) = experiment.runner.run_here([task])
    if outcome.error:
        raise InputError(outcome.error)
    return json.loads(outcome.measures)


def _as_list(schedule: Any) -> list[Any]:
    if schedule is None:
        return []
    return list(schedule) if isinstance(schedule, list | tuple) else [schedule]


def check_problem(model: Any, ranges: Any, fixed: Any, folder: Path) -> Problem:
    """Check the names and the ranges of a fit. `Problem.experiment` checks the fixed values.

    Parameters
    ----------
    model, ranges, fixed
        As for `abm.fit`.
    folder
        Where files that the fixed values name are looked for.

    Examples
    --------
    >>> list(check_problem("silence", {"cost": [0, 0.5]}, None, Path()).ranges)
    ['cost']
    """
    if not isinstance(fixed, Mapping | None):
        raise InputError("fixed must be a table of parameters' names and values")
    values, fixed = Values(folder), dict(fixed or {})
    model = values.model(model)
    network = values.network_of(model, fixed)
    ranges = read_ranges(ranges, model.parameters(network and network.value), model.name)
    for name in (*ranges, *fixed):
        if name in _NEVER_FIXED:
            raise InputError(f"leave out {name}: {_NEVER_FIXED[name]}")
        if name in ranges and name in fixed:
            raise InputError(f"{name} has both a range and a fixed value; give only one of them")
    return Problem(model, ranges, fixed, folder)
