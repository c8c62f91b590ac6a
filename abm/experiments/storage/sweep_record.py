"""The record of a sweep, from which `abm replay` runs it again."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from abm.engine.agent import PairAgent
from abm.engine.registry import is_pair_model, is_plain_mesa
from abm.errors import InputError
from abm.experiments.adapters.lookup import class_named
from abm.experiments.design.experiment import Experiment
from abm.experiments.record import CODE_AND_VALUES, Record
from abm.models import MODELS
from abm.networks import NETWORKS


def begin_sweep_record(experiment: Experiment) -> Record:
    """Note an experiment's arguments and input files, before its first run."""
    design, given = experiment.design, experiment.given
    # A range stays a range. Any other axis is saved as the list that it became.
    grid = {
        name: axis if isinstance(axis, Mapping) else [_by_name(v) for v in design.grid[name]]
        for name, axis in given["grid"].items()
    }
    arguments = given | {
        "model": _by_name(given["model"]),
        "grid": grid,
        "fixed": {name: _by_name(value) for name, value in design.fixed.items()},
        "rounds": experiment.rounds,
        "replicates": experiment.replicates,
        "seed": experiment.seed,
        "paired": experiment.paired,
        "series": experiment.runner.series,
        "agents": experiment.runner.agents,
        "parquet": experiment.parquet,
        "plot": experiment.plot or experiment.plot is not None,
    }
    table_of_rows = [given["rows"]] if design.rows and design.rows.path else []
    record = Record.begin(
        "sweep",
        {name: value for name, value in arguments.items() if value is not None},
        seed=experiment.seed,
        parameters={"defaults": design.defaults(without_given=True)},
        inputs=[*experiment.values.files, *table_of_rows],
        folder=experiment.values.folder,
    )
    return replace(record, versions=record.versions | {CODE_AND_VALUES: experiment.code_hash})


def _by_name(value: Any) -> Any:
    """A class or a network generator as its name, if `abm replay` could find it by that name."""
    if is_pair_model(value):
        return value.name if MODELS.get(value.name) is value else value
    if is_plain_mesa(value):
        try:
            return value.__name__ if class_named(value.__name__) is value else value
        except InputError:  # a replay will find it in the file that it is given as a plugin
            return value.__name__
    if inspect.isclass(value) and issubclass(value, PairAgent):
        return value.__name__
    if inspect.isfunction(value) and (found := NETWORKS.get(value.__name__)):
        return value.__name__ if found.function is value else value
    return value
