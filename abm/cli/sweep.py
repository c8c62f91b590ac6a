"""`abm sweep`: run an experiment file."""

import argparse
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm.auto import tqdm

from abm.cli.common import add_plugin
from abm.errors import InputError

if TYPE_CHECKING:
    from abm.experiments import Experiment
    from abm.experiments.sweeping import Plot

_PLOT_BYTES = 150_000
_RESUME = "Any finished runs are saved, and the same command goes on from them."
_EXAMPLE = """an experiment file:
  model = "silence"
  rounds = 2000
  replicates = 50
  seed = 1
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
        "--dry-run", action="store_true", help="check the design, and estimate time and disk"
    )
    parser.add_argument("--quiet", action="store_true", help="print only errors")
    add_plugin(parser)


def run(args: argparse.Namespace) -> int:
    if not (args.out or args.dry_run):
        raise InputError("say where the results go, such as --out results, or add --dry-run")
    from abm.batch import plotter  # these take seconds, which --help should not
    from abm.experiments import Experiment, conduct, read_experiment
    from abm.plugins import load_plugins

    tqdm.set_lock(threading.RLock())  # its own would start a process, which outlives kill -9
    load_plugins(args.plugin)
    given = read_experiment(args.file)
    if args.replicates is not None:
        given["replicates"] = args.replicates
    if args.parquet:
        given["parquet"] = True
    try:
        plot = plotter(given.pop("plot", True))
        experiment = Experiment(**given)
    except InputError as error:
        raise InputError(f"{args.file}: {error}") from None
    say = (lambda *_, **__: None) if args.quiet else print
    say(
        f"{_count(experiment.runs, 'run')} of the {experiment.model.name} model: "
        f"{_count(experiment.size, 'setting')}, {_count(experiment.replicates, 'replicate')}, "
        f"{_count(experiment.rounds, 'round')}.",
        flush=True,
    )
    for network, names in experiment.design.unused().items():
        say(f"The network {network} does not take {', '.join(names)}.")
    if args.dry_run:
        print(_dry_run(experiment, plot, args))
        return 0

    try:
        report = conduct(
            experiment,
            args.out,
            jobs=args.jobs,
            cluster=args.cluster,
            progress=not args.quiet,
            keep=False,
            plot=plot,
        )
    except KeyboardInterrupt:
        print(f"\nabm: interrupted. {_RESUME}", file=sys.stderr)
        return 130
    except OSError as error:
        raise OSError(f"{error}. {_RESUME}") from error
    for network, labels in report.groups.items():
        groups = ", ".join(f'group {k} is "{label}"' for k, label in enumerate(labels.values(), 1))
        say(f"On {network or 'the network'}, {groups}.")
    say(f"Made {_count(report.made, 'run')} and reused {report.reused:,}.")
    say(f"Wrote {', '.join(report.files)} in {args.out}.")
    if report.plot_error:
        print(f"abm: {report.plot_error}", file=sys.stderr)
    if report.failed:
        errors = "".join(f"\n  {where}: {error}" for error, where in report.errors.items())
        print(
            f"abm: {_count(report.failed, 'run')} failed; the same command tries again.{errors}",
            file=sys.stderr,
        )
    return int(report.failed > 0)


def _dry_run(experiment: "Experiment", plot: "Plot | None", args: argparse.Namespace) -> str:
    from abm.experiments import folder, pools, probe, sweeping

    jobs = sweeping.check_jobs(args.jobs, args.cluster) or pools.cores()
    if args.out:
        folder.check_folder(args.out, folder.new_manifest(experiment, bool(plot)))
    probe.try_building(experiment, plot.measures if plot else (), own_code=True)
    if (cost := probe.estimate(experiment)) is None:
        raise InputError("every trial run failed; run the sweep to see the errors")
    jobs = 1 if args.cluster else min(jobs, experiment.runs)
    disk = tqdm.format_sizeof(cost.bytes * experiment.runs + _PLOT_BYTES, "B")
    return (
        f"Estimated time: {_duration(cost.seconds * experiment.runs / jobs)} on "
        f"{_count(jobs, 'core')}, for all the runs. Estimated disk: {disk}. Nothing was written."
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _duration(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return _count(round(seconds / length), unit)
    return _count(max(1, round(seconds)), "second")
