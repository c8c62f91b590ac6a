"""A sweep from start to end: design, run, store, report."""

import inspect
import os
import sys
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pandas as pd

from abm.errors import InputError
from abm.experiments.design.experiment import Experiment, ModelOrName
from abm.experiments.inputs.files import CHANGED_IN_USE
from abm.experiments.record import RECORD
from abm.experiments.resume import count_saved, files_behind, mark_stale_runs, missing_tasks
from abm.experiments.running.cluster import Cluster
from abm.experiments.running.dispatch import run_tasks
from abm.experiments.running.pools import Pool, ThisProcess, can_fork, cores, local_pool
from abm.experiments.storage.folder import Folder
from abm.experiments.storage.results import Results, runs_in_memory
from abm.experiments.storage.store import Store, open_store
from abm.experiments.storage.table_files import PLOT, TableFiles
from abm.experiments.storage.tables import Tables
from abm.experiments.sweep_plot import plot_tables
from abm.experiments.sweep_report import Progress, Report, showing_progress
from abm.experiments.trial_runs import estimate, try_settings
from abm.files.atomic import write_draft
from abm.parameters import JOBS, check_names

_WORTH_NEW_PROCESSES = 5.0
"""Seconds of work, below which workers that must import everything would only slow a sweep."""


def sweep(
    model: ModelOrName | Sequence[ModelOrName] | None = None,
    grid: Mapping[str, Any] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    cluster: Any = None,
    progress: Progress = True,
    cancel: threading.Event | None = None,
    **design: Any,
) -> pd.DataFrame:
    """Run a model at many settings, and return a row for each run.

    Parameters
    ----------
    model
        A model's class or its name. Any `mesa.Model` will do, and a round is then one `step()`.
        To compare models, give a list here or in the grid.
    grid
        For each parameter a list of values, or a range such as `{"start": 1, "stop": 100,
        "num": 9, "log": True}`. Every combination is run.
    fixed
        Values that all runs share.
    rows
        Settings one by one, as a DataFrame, a list of dicts or a CSV file.
    sample
        Settings drawn from ranges, such as `{"method": "lhs", "points": 100, "ranges": {"cost":
        [0, 0.5]}}`. The other methods are "sobol" and "sensitivity".
    replicates
        The number of runs at each setting.
    rounds
        The length of each run.
    until
        A condition that ends a run sooner, as for a model: `{"opinion_sd": {"below": 0.01}}`.
    seed
        The master seed, from which each run's seed is derived.
    paired
        Whether all settings share each replicate's seed. Differences between settings are then
        more precise, the summary gives them, and settings on one network run much faster.
    baseline
        The swept values with which a paired summary compares the others, such as `{"cost": 0.1}`.
        By default it is the first setting.
    out
        A folder in which runs are saved as they finish. The same call then resumes or extends it.
    series
        Keep the measures of every round (True), of one in so many, or of the rounds in a list.
    agents
        Keep the agents' final states.
    parquet
        Write Parquet files in the folder.
    plot
        Whether the folder gets a plot, or the names of the measures to draw in it.
    jobs
        The number of processes. By default there is one for each core.
    cluster
        A Dask scheduler's address, client or cluster, in place of `jobs`.
    progress
        Whether to show a bar, or a function to call with the runs done and the runs in all.
    cancel
        Set this event, from any thread, to stop the sweep and get the runs finished so far.
    relative_to
        The folder in which the design's files are looked for.

    Returns
    -------
    pandas.DataFrame
        The columns are `run`, `replicate`, `seed`, the parameters, the final measures and `error`.
        Any series and agents are in its attributes `series` and `agents`.

    Examples
    --------
    >>> runs = sweep("silence", {"cost": [0.1, 0.2]}, replicates=5, rounds=100, series=[30, 100])
    >>> len(runs), len(runs.series)
    (10, 20)
    """
    check_names(
        design, _SIGNATURE.parameters, "sweep, whose model's parameters go in fixed or grid"
    )
    experiment = Experiment(model, grid=grid, **design)
    folder = None if out is None else Path(out).expanduser()
    report = run_sweep(
        experiment, folder, jobs=jobs, cluster=cluster, progress=progress, cancel=cancel
    )
    for problem in report.problems():
        warnings.warn(problem, stacklevel=2)
    if report.failed:
        error, where = next(iter(report.errors.items()))
        warnings.warn(
            f"{report.failed:,} of {experiment.runs:,} runs failed, as the error column shows; "
            f"{where}: {error}",
            stacklevel=2,
        )
    return report.runs


def _signature_with_design() -> inspect.Signature:
    """The signature of `sweep`, with the keywords of `Experiment` in place of `**design`."""
    own = inspect.signature(sweep)
    model, grid, *running, _ = own.parameters.values()
    design = [
        p for n, p in inspect.signature(Experiment).parameters.items() if n not in own.parameters
    ]
    return own.replace(parameters=[model, grid, *design, *running])


# So that `help` and a notebook's completion list every keyword, although each is declared once.
sweep.__signature__ = _SIGNATURE = _signature_with_design()  # type: ignore[attr-defined]


def run_sweep(
    experiment: Experiment,
    out: Path | None = None,
    *,
    jobs: int | None = None,
    cluster: Any = None,
    progress: Progress = True,
    cancel: threading.Event | None = None,
    return_runs: bool = True,
) -> Report:
    """Run an experiment that has been checked, and return a report of what was done.

    Without `return_runs` the report has no table of runs, and memory stays level however many there
    are.
    """
    if experiment.parquet and not out:
        raise InputError("parquet files are written to a folder; give one as out=")
    folder = Folder(out, experiment) if out else None
    report = Report()
    with ExitStack() as stack:
        # The folder is not touched until the workers are reached and the settings have been tried.
        with closing(_open_pool(experiment, check_jobs(jobs, cluster), cluster)) as pool:
            try_settings(experiment, pool if cluster is None else ThisProcess(experiment.runner))
            store = stack.enter_context(folder.open() if folder else open_store(None))
            stop = cancel.is_set if cancel is not None else lambda: False
            saved = _check_saved_runs(experiment, store, pool, progress) if folder else 0
            done = _make_missing_runs(experiment, store, pool, stop, progress, saved)
        report.reused, report.replaced = saved + store.confirmed, store.replaced
        report.made = done - report.reused
        files_read = files_behind(experiment, store) if folder else experiment.runner.files_read
        report.changed_in_use = [
            path for path, state in files_read.items() if state == CHANGED_IN_USE
        ]

        tables, written = Tables(experiment, store), None
        report.failed, report.errors, report.groups = tables.failed, tables.errors, tables.groups
        cancelled = done < experiment.distinct_runs
        if folder and not (cancelled and folder.has_whole_tables):
            folder.record = folder.record.with_files_read(files_read)
            status = "failures" if tables.failed else "complete"
            status = "cancelled" if cancelled else status
            written = _write_folder(folder, store, tables, status, report)
        if return_runs:
            report.runs = runs_in_memory(tables, written)
    return report


def check_jobs(jobs: Any, cluster: Any) -> int | None:
    """Check the number of worker processes, and return it. None leaves the choice to the sweep."""
    if jobs is not None and cluster is not None:
        raise InputError("give jobs or a cluster, not both: a cluster has its own workers")
    return JOBS.check(jobs)


def _open_pool(experiment: Experiment, jobs: int | None, cluster: Any) -> Pool:
    """Choose where the runs are made: on a cluster, in worker processes or in this process."""
    if cluster is not None:
        return Cluster(experiment.runner, cluster)
    if jobs is None:
        jobs = min(cores(), experiment.distinct_runs)
        if jobs > 1 and not can_fork():
            cost = estimate(experiment)
            if not cost or cost.seconds * experiment.distinct_runs < _WORTH_NEW_PROCESSES:
                jobs = 1
    return local_pool(experiment.runner, jobs)


def _check_saved_runs(experiment: Experiment, store: Store, pool: Pool, progress: Progress) -> int:
    """Return how many saved runs can be reused, and say why any others cannot."""
    reason = mark_stale_runs(experiment, store, pool)
    current, outdated = count_saved(experiment, store)
    if outdated and progress is True:
        print(
            f"{reason}, so the saved runs ({outdated:,}) are being made again and compared.",
            file=sys.stderr,
        )
    return current


def _make_missing_runs(
    experiment: Experiment,
    store: Store,
    pool: Pool,
    stop: Callable[[], bool],
    progress: Progress,
    done: int,
) -> int:
    """Make and save the runs that the store lacks. Return the number saved, including `done`."""
    total = experiment.distinct_runs
    with showing_progress(progress, done, total) as show:
        if done < total and not stop():
            for outcomes in run_tasks(pool, missing_tasks(experiment, store), total - done):
                store.save(outcomes, experiment.runner.files_read)
                show(done := done + len(outcomes))
                if stop():
                    break
    return done


def _write_folder(
    folder: Folder, store: Store, tables: Tables, status: str, report: Report
) -> Results:
    """Write the tables, the plot, the record and the manifest, and note them in the report."""
    files = TableFiles(tables, folder.path)
    drafts, report.guarded = dict(files.drafts), files.guarded
    if (measures := tables.experiment.plot) is not None:
        try:
            figure = plot_tables(files.columns, files.drafts, folder.manifest, measures or None)
            if figure:
                with write_draft(folder.path / PLOT) as draft:
                    figure.savefig(draft)
                drafts[PLOT] = draft
        except Exception as error:  # a plot must never cost the user the runs
            report.plot_error = str(error)
    if status != "cancelled":  # a replay would make all the runs, and so give other tables
        with write_draft(path := folder.path / RECORD) as draft:
            written = {folder.path / name: draft for name, draft in files.drafts.items()}
            folder.record.write(draft, path, written)
        drafts[RECORD] = draft
    facts = {"status": status, "failed": tables.failed, "replaced_runs": store.count_replaced()}
    facts |= {"measures": tables.measures, "groups": tables.groups, "tables": files.columns}
    folder.publish(drafts, facts)
    report.files, report.kept_earlier = list(drafts), folder.kept_earlier
    report.left_behind = store.count_format_1() if folder.is_format_1 else 0
    return Results(folder.path.absolute(), folder.manifest)
