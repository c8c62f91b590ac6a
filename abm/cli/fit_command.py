"""`abm fit`: fit a model or a rule as a file says, and save the tables and the plots."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from abm.cli.common import add_force, add_plugin, load_recorded_plugins
from abm.cli.fit_outputs import fit_and_save, possible_files
from abm.cli.output_checks import check_outputs
from abm.errors import InputError

if TYPE_CHECKING:
    from abm.fitting.fit_file import FitFile

_EXAMPLE = """a file for survey waves, with columns such as round, expressing1 and expressing1_se:
  model = "silence"
  data = "survey.csv"
  [ranges]
  cost = [0, 0.5]
  beta = [1, 20]
  [fixed]
  n1 = 120
  [forecast]
  rounds = 1000
  schedule = [{ at = 500, cost = 0.05 }]

polls as they are published add lines such as these, above the first table:
  columns = { End = "date", Yes = "share", SampleSize = "respondents" }
  percent = true
  date_format = "%m/%d/%Y"
  hold_out = 2

a file for an experiment's trials, with the columns before, heard and after:
  trials = "trials.csv"
  scale = [0, 100]

Several files for the same survey are compared by their evidence, and each gets a folder in DIR."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLE
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE.toml", help="what to fit")
    parser.add_argument("--out", type=Path, metavar="DIR", help="the folder for the results")
    parser.add_argument("--jobs", metavar="N", help="worker processes for a survey's runs")
    parser.add_argument("--cluster", metavar="ADDRESS", help="run them on this Dask scheduler")
    parser.add_argument("--quiet", action="store_true", help="print only errors and warnings")
    add_force(parser)
    add_plugin(parser)


def run(args: argparse.Namespace) -> int:
    from abm.files.csv_output import guard_notice  # slow, which --help should not be
    from abm.fitting.fit_file import read_fit_file
    from abm.fitting.wording import as_columns

    load_recorded_plugins(args.plugin)
    files = [read_fit_file(path) for path in args.files]
    compared = len(files) > 1
    if compared and any(file.has_trials for file in files):
        raise InputError("give a file of trials by itself; its rules are compared with one another")
    if len({file.path.stem.casefold() for file in files}) < len(files):
        raise InputError("two of the files have the same name; give each its own")
    if args.out:
        _check_folder(
            [args.out / name for name in possible_files(files, compared)], files, args.force
        )
    running = {"jobs": args.jobs, "cluster": args.cluster, "progress": not args.quiet}
    done = fit_and_save(files, args.out, compared=compared, **running)

    if done.guarded:
        print(guard_notice(done.guarded), file=sys.stderr)
    if args.quiet:
        return 0
    for file, result in zip(files, done.results, strict=True):
        print(f"{file.path}: {result}\n" if compared else f"{result}\n")
    if done.comparison is not None:
        print(as_columns(done.comparison, 4))
    if args.out:
        print(f"Wrote {', '.join(dict.fromkeys(n.parts[0] for n in done.saved))} in {args.out}.")
    else:
        print("Nothing was saved. Add --out DIR for the tables, the plots and any forecast.")
    return 0


def _check_folder(paths: list[Path], files: "list[FitFile]", force: bool) -> None:
    """Refuse, before any work, a folder that cannot be made or files that would be lost."""
    inputs = {path.resolve() for file in files for path in file.input_files}
    for path in paths:
        if path.resolve() in inputs:
            raise InputError(
                f"{path} is the data, and a result would replace it; choose another --out"
            )
        nearest = next(folder for folder in path.absolute().parents if folder.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(f"{nearest} is not a folder that you can write to")
    check_outputs([path for path in paths if path.exists()], force)
