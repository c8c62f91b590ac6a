"""`abm sweep`: run an experiment file."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm.auto import tqdm

from abm.cli.common import add_force, add_plugin, load_recorded_plugins
from abm.cli.output_checks import check_outputs, check_plot_name
from abm.errors import InputError, counted
from abm.files.atomic import atomic_write

if TYPE_CHECKING:
    from abm.experiments import Experiment
    from abm.experiments.sweep_report import Report

_PLOT_BYTES = 150_000
_RESUME = "Any finished runs are saved, and the same command goes on from them."
_EXAMPLE = """an experiment file:
  model = "silence"
  rounds = 2000
  replicates = 50
  seed = 1
  paired = true
  [fixed]
  n1 = 60
  [grid]
  cost = [0.05, 0.1, 0.2]
  q11 = { start = 0.01, stop = 0.2, num = 20 }

The same command resumes a sweep that was stopped, and extends one that has gained replicates or
grid values. The exit status is 1 if any run failed."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLE
    parser.add_argument("file", type=Path, metavar="FILE.toml", help="the experiment")
    parser.add_argument("--out", type=Path, metavar="DIR", help="the folder for the results")
    parser.add_argument("--jobs", metavar="N", help="worker processes (default: one a core)")
    parser.add_argument("--cluster", metavar="ADDRESS", help="run on this Dask scheduler")
    parser.add_argument("--replicates", metavar="N", help="in place of the file's number")
    parser.add_argument("--parquet", action="store_true", help="write Parquet files")
    parser.add_argument(
        "--plot", type=Path, metavar="FILE.pdf", help="also save the plot as .pdf, .svg or .png"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="check the design, and estimate time and disk"
    )
    parser.add_argument("--quiet", action="store_true", help="print only errors")
    add_force(parser)
    add_plugin(parser)


def run(args: argparse.Namespace) -> int:
    if not (args.out or args.dry_run):
        raise InputError("say where the results go, such as --out results, or add --dry-run")
    from abm.experiments import Experiment, read_experiment  # slow, which --help should not be
    from abm.experiments.sweep import run_sweep

    if args.plot and args.out:
        _check_plot(args.plot, args.out, args.force)
    load_recorded_plugins(args.plugin)
    given = read_experiment(args.file)
    if args.replicates is not None:
        given["replicates"] = args.replicates
    if args.parquet:
        given["parquet"] = True
    try:
        experiment = Experiment(**given)
    except InputError as error:
        raise InputError(f"{args.file}: {error}") from None
    if not args.quiet:
        print(*_describe_design(experiment), sep="\n", flush=True)
    try:
        if args.dry_run:
            print(_dry_run(experiment, args))
            return 0
        report = run_sweep(
            experiment,
            args.out,
            jobs=args.jobs,
            cluster=args.cluster,
            progress=not args.quiet,
            return_runs=False,
        )
    except KeyboardInterrupt:
        print(f"\nabm: interrupted. {_RESUME}", file=sys.stderr)
        return 130
    except OSError as error:
        raise OSError(f"{error}. {_RESUME}") from error

    has_plot = args.plot and _save_plot(experiment, args.out, args.plot)
    if not args.quiet:
        print(*_describe_report(report, args.out), sep="\n")
        if has_plot:
            print(f"Saved {args.plot}.")
    for problem in report.problems():
        print(f"abm: {problem}", file=sys.stderr)
    if report.failed:
        errors = "".join(f"\n  {where}: {error}" for error, where in report.errors.items())
        print(
            f"abm: {counted(report.failed, 'run')} failed; the same command tries again.{errors}",
            file=sys.stderr,
        )
    return int(report.failed > 0)


def _check_plot(path: Path, out: Path, force: bool) -> None:
    from abm.experiments.storage.table_files import PLOT

    check_plot_name(path)
    if path.resolve() == (out / PLOT).resolve():
        raise InputError(f"the sweep writes {path} by itself; give --plot another name")
    if path.parent.exists() or path.parent.resolve() != out.resolve():  # which the sweep will make
        check_outputs([path], force)


def _save_plot(experiment: "Experiment", out: Path, path: Path) -> bool:
    """Draw the finished sweep's plot again. Return False if no run gave anything to draw."""
    from abm.experiments import load_results
    from abm.experiments.sweep_plot import plot_tables

    manifest = load_results(out).manifest
    paths = {name: out / name for name in manifest["tables"]}
    if figure := plot_tables(manifest["tables"], paths, manifest, experiment.plot or None):
        with atomic_write(path) as draft:
            figure.savefig(draft)
    return figure is not None


def _describe_design(experiment: "Experiment") -> Iterator[str]:
    names = [model.name for model in experiment.design.models]
    replicate = "paired replicate" if experiment.paired else "replicate"
    yield (
        f"{counted(experiment.runs, 'run')} of the {' and '.join(names)} "
        f"model{'s' * (len(names) > 1)}: {counted(experiment.size, 'setting')}, "
        f"{counted(experiment.replicates, replicate)}, {counted(experiment.rounds, 'round')}."
    )
    for owner, unused in experiment.design.unused().items():
        kind = "model" if len(names) > 1 else "network"
        yield f"The {kind} {owner} does not take {', '.join(unused)}."


def _describe_report(report: "Report", out: Path) -> Iterator[str]:
    for network, labels in report.groups.items():
        groups = ", ".join(f'group {k} is "{label}"' for k, label in enumerate(labels.values(), 1))
        yield f"On {network or 'the network'}, {groups}."
    yield f"Made {counted(report.made, 'run')} and reused {report.reused:,}."
    yield f"Wrote {', '.join(report.files)} in {out}."
    if report.guarded:
        from abm.files.csv_output import guard_notice  # it imports pandas

        yield guard_notice(report.guarded)
    if report.kept_earlier and not (report.replaced or report.left_behind):
        yield f"The tables of the earlier release are kept in {report.kept_earlier}."


def _dry_run(experiment: "Experiment", args: argparse.Namespace) -> str:
    from abm.experiments.running.pools import ThisProcess, cores
    from abm.experiments.storage.folder import Folder
    from abm.experiments.sweep import check_jobs
    from abm.experiments.trial_runs import estimate, try_settings

    jobs = check_jobs(args.jobs, args.cluster) or cores()
    if args.out:
        Folder(args.out, experiment)  # which refuses a folder that the sweep could not use
    try_settings(experiment, ThisProcess(experiment.runner))
    if (cost := estimate(experiment)) is None:
        raise InputError("every trial run failed; run the sweep to see the errors")
    jobs = 1 if args.cluster else min(jobs, experiment.runs)
    disk = tqdm.format_sizeof(cost.bytes * experiment.runs + _PLOT_BYTES, "B")
    return (
        f"Estimated time: {_duration(cost.seconds * experiment.distinct_runs / jobs)} on "
        f"{counted(jobs, 'core')}, for all the runs. Estimated disk: {disk}. Nothing was written."
    )


def _duration(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(max(1, round(seconds)), "second")
