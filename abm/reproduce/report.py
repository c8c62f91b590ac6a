"""Compute the chosen figures, one to a core at a time, and put their files in a folder."""

import importlib
import os
import tempfile
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from pathlib import Path

import pandas as pd
from joblib import Parallel, cpu_count, delayed

from abm.errors import InputError
from abm.files.atomic import check_replaceable
from abm.files.csv_output import write_csv
from abm.parameters import JOBS, SEED
from abm.reproduce.catalogue import Entry, select
from abm.reproduce.page import Section, render
from abm.support.progress import progress_bar

PAGE, CLAIMS = "index.html", "claims.csv"


def write_report(
    out: str | os.PathLike[str],
    *,
    paper: str | None = None,
    figure: int | None = None,
    quick: bool = False,
    seed: int = 1,
    jobs: int | None = None,
    force: bool = False,
    progress: bool = False,
) -> pd.DataFrame:
    """Write the figures, their data, `claims.csv` and `index.html`, and return the claims.

    A seed gives the same tables with any number of `jobs`, and a figure is the same alone as in the
    whole report. Nothing in the folder changes until every figure is done.

    Parameters
    ----------
    out
        The folder to write into.
    paper
        "expression" or "mistrust". By default both.
    figure
        The number of a single figure. By default all.
    quick
        Whether to simulate fewer runs, which gives wider intervals.
    seed
        The seed from which all runs' seeds are derived.
    jobs
        The number of processes. By default one for each core.
    force
        Whether to replace the files of an earlier report.
    progress
        Whether to show a progress bar.

    Examples
    --------
    >>> claims = write_report("report", paper="expression", figure=1)
    >>> set(claims.figure)
    {1}
    """
    folder, entries, seed = Path(out).expanduser(), select(paper, figure), SEED.check(seed)
    workers = min(JOBS.check(jobs) or cpu_count(), len(entries))
    _check_folder(folder, entries, force)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as name:
        draft = Path(name).resolve()
        results = Parallel(workers, return_as="generator_unordered", batch_size=1)(
            delayed(_write_figure)(entry, quick, seed, draft)
            for entry in sorted(entries, key=lambda entry: -entry.effort)
        )
        sections = []
        with (
            progress_bar(len(entries), "figures", show=progress) as bar,
            warnings.catch_warnings(),
        ):
            # Where psutil is installed, joblib replaces a worker that has grown, and loses nothing.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
            try:
                for section in results:
                    sections.append(section)
                    bar.update()
            except BrokenExecutor:  # which is how the system ends a process that takes too much
                raise InputError(
                    "a worker died, perhaps for lack of memory; try fewer jobs"
                ) from None
        sections.sort(key=lambda section: section.entry)
        claims = pd.DataFrame(_rows(sections))
        write_csv(claims, draft / CLAIMS)
        (draft / PAGE).write_text(render(sections, draft, quick, seed), encoding="utf-8")
        for path in list(draft.iterdir()):
            path.replace(folder / path.name)
    return claims


def _check_folder(folder: Path, entries: list[Entry], force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; give the name of a folder")
    patterns = [PAGE, CLAIMS, *(f"{entry.stem}[.-]*" for entry in entries)]
    taken = [path for pattern in patterns for path in sorted(folder.glob(pattern))]
    if taken and not force:
        raise InputError(f"{taken[0]} exists; choose another folder, or add --force to replace it")
    for path in filter(Path.is_file, taken):
        check_replaceable(path)


def _write_figure(entry: Entry, quick: bool, seed: int, folder: Path) -> Section:
    # Imported here, so that the process that only hands out work starts it sooner.
    from abm.reproduce.study import Scale

    module, function = f"abm.reproduce.{entry.paper}.{entry.function}".split(":")
    study = getattr(importlib.import_module(module), function)(Scale(quick, seed))
    tables = {f"{entry.stem}-{name}.csv": table for name, table in study.more_data.items()}
    tables = {f"{entry.stem}.csv": study.data, **tables}
    for name, table in tables.items():
        write_csv(table, folder / name, float_format="%.10g")
    study.figure.savefig(folder / f"{entry.stem}.png", dpi=200)
    study.figure.set_layout_engine("none")  # laying it out again would take as long as drawing it
    study.figure.savefig(folder / f"{entry.stem}.pdf", dpi=300, metadata={"CreationDate": None})
    return Section(entry, study.caption, study.claims, list(tables))


def _rows(sections: list[Section]) -> Iterator[dict[str, object]]:
    for entry, _, claims, _ in sections:
        for claim in claims:
            yield {
                "paper": entry.paper,
                "figure": entry.number,
                "claim": f"{claim.claim} Test: {claim.test}.",
                "published": claim.published,
                "computed": claim.computed,
                "verdict": claim.verdict,
            }
