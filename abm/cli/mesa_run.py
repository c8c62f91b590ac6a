"""One run of a plain Mesa model, for `abm run` and `abm replay`."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from abm.cli.run_outputs import RunOutputs, begin_run_record, save_tables
from abm.errors import InputError
from abm.experiments.adapters.interface import Run
from abm.experiments.adapters.keywords import as_typed
from abm.experiments.adapters.lookup import adapter_for
from abm.experiments.column_kinds import to_nullable_frame
from abm.experiments.design.experiment import Experiment
from abm.experiments.inputs.files import watching_files
from abm.experiments.running.tasks import Task, pack_table, unpack_table
from abm.experiments.unseeded import refuse_unseeded
from abm.parameters import SEED
from abm.plugins import blame
from abm.support.progress import progress_bar

_PAUSES = 100
"""How often a run pauses to move its progress bar."""


class FinishedRun(NamedTuple):
    """What `run_mesa_and_save` did."""

    seed: int
    measures: dict[str, object]
    saved: list[Path]
    guarded: int


def run_mesa_and_save(
    name: str, settings: Mapping[str, object], outputs: RunOutputs
) -> FinishedRun:
    """Make the run that a sweep would make with these settings and this seed, and save it."""
    for option in ("attributes", "graph", "plot", "movie"):
        if getattr(outputs, option):
            raise InputError(
                f"--{option} is for models built on abm.PairModel; {name} has --out and --agents"
            )
    parameters = adapter_for(name).own_parameters
    fixed = {key: as_typed(parameters.get(key), value) for key, value in settings.items()}
    given_seed = fixed.pop("rng", None)
    if "seed" in fixed:
        raise InputError('unknown parameter "seed"; give it as --seed')
    experiment = Experiment(name, fixed=fixed, series=True, agents=bool(outputs.agents))
    runner, setting = experiment.runner, next(experiment.settings())
    seed = secrets.randbelow(setting.seed_limit) if given_seed is None else SEED.check(given_seed)
    task = setting.task(0)._replace(seed=seed)

    (defaults,) = experiment.design.defaults().values()
    record = begin_run_record(name, settings, outputs, seed, defaults | setting.cells, inputs=[])
    with watching_files() as files:
        (trial,) = runner.run_here([task._replace(trial_turns=0)])
        if trial.bad_input:
            raise InputError(str(trial.error))
        refuse_unseeded(runner, task, runner.run_here)
        try:
            run = _run_to_end(experiment, task)
            agents = _as_frame(run.agents()).set_index("AgentID") if outputs.agents else None
        except Exception as error:
            if isinstance(error, InputError | MemoryError) or blame(error):
                raise  # `main` has its own words for these
            raise InputError(f"{name} failed: {type(error).__name__}: {error}") from error
    record = record and record.with_files_read(files)
    saved, guarded = save_tables(_as_frame(run.history()), agents, outputs, record)
    return FinishedRun(seed, run.final_measures(), saved, guarded)


def _run_to_end(experiment: Experiment, task: Task) -> Run:
    with progress_bar(experiment.rounds, "rounds") as bar:
        run = experiment.runner.start(task)
        for part in range(1, _PAUSES + 1):
            run.advance_to(round_ := experiment.rounds * part // _PAUSES)
            bar.update(round_ - bar.n)
    return run


def _as_frame(columns: Mapping[str, object]) -> pd.DataFrame:
    """A table whose cells are those that a sweep would write."""
    return to_nullable_frame(unpack_table(pack_table(columns)))
