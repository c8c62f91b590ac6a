"""`abm reproduce`: the figures and claims of both papers."""

import argparse
from pathlib import Path

from abm.cli import common
from abm.reproduce.catalogue import PAPERS
from abm.reproduce.claims import VERDICTS
from abm.reproduce.report import PAGE, write_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default="report", metavar="FOLDER", help="by default report/"
    )
    parser.add_argument("--paper", type=str.lower, help=f"only {' or '.join(PAPERS)}")
    parser.add_argument("--figure", type=int, metavar="N", help="only the figure with this number")
    parser.add_argument("--quick", action="store_true", help="a reduced version, with fewer runs")
    parser.add_argument("--seed", default=1, help="by default 1")
    parser.add_argument(
        "--jobs", metavar="N", help="processes to use; by default one for each core"
    )
    common.add_force(parser)


def run(args: argparse.Namespace) -> int:
    options = ("paper", "figure", "quick", "seed", "jobs", "force")
    claims = write_report(args.out, progress=True, **{name: vars(args)[name] for name in options})
    tally = ", ".join(f"{(claims.verdict == verdict).sum()} {verdict}" for verdict in VERDICTS)
    reduced = " at reduced scale" if args.quick else ""
    print(f"{len(claims)} claims{reduced}: {tally}.")
    print(f"Open {args.out / PAGE} to see them with the figures.")
    return 0
