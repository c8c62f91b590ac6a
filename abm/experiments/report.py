"""What a sweep tells its user: its progress, its plot, and an account of what it did."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from abm.experiments.columns import to_frame
from abm.experiments.storage.table_files import (
    PLOT,
    SENSITIVITY,
    SUMMARY,
    read_table_file,
)
from abm.stats.summary import summarise as summarise  # public as abm.experiments.summarise
from abm.support.progress import progress_bar

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Progress = bool | Callable[[int, int], object]
"""Whether to show a bar, or a function to call with the runs done and the runs in all."""


@dataclass
class Report:
    """What a sweep did."""

    made: int = 0
    """Runs that are new, or that came out differently from the saved ones."""
    reused: int = 0
    """Saved runs whose results stand, whether or not they had to be replayed to show it."""
    replaced: int = 0
    """Saved runs that came out differently."""
    left_behind: int = 0
    """Runs of a format 1 folder that no run of this sweep has matched."""
    failed: int = 0
    errors: dict[str, str] = field(default_factory=dict)
    """The first few different errors, each with a run that gave it."""
    groups: dict[str, dict[str, str]] = field(default_factory=dict)
    """The groups' labels on each network whose groups have names."""
    files: list[str] = field(default_factory=list)
    guarded: int = 0
    """Cells that got an apostrophe, so that a spreadsheet does not run them as formulas."""
    kept_earlier: Path | None = None
    """Where the folder's earlier tables were kept, if they were."""
    plot_error: str | None = None
    runs: pd.DataFrame | None = None

    def problems(self) -> list[str]:
        """What the user must be told, even by a quiet sweep, besides any failed runs."""
        found = []
        if self.replaced:
            where = self.kept_earlier or "the table replaced_runs of runs.sqlite"
            found.append(
                f"{self.replaced:,} of the saved runs came out differently, since the code, its "
                "data or the release has changed. So all were made again; the earlier results "
                f"are kept in {where}"
            )
        elif self.left_behind:
            found.append(
                f"{self.left_behind:,} runs of an earlier release were not reused, since they come "
                "out differently now or are no part of this design; the earlier results are kept "
                f"in {self.kept_earlier or 'runs.sqlite'}"
            )
        if self.plot_error:
            found.append(f"the runs are saved, but {PLOT} could not be drawn: {self.plot_error}")
        return found


@contextmanager
def showing_progress(
    progress: Progress, done: int, total: int
) -> Iterator[Callable[[int], object]]:
    """Give a function to call with the number of runs done so far."""
    if callable(progress):
        progress(done, total)
        yield lambda done: progress(done, total)
    else:
        with progress_bar(total, "runs", done, show=progress) as bar:
            yield lambda done: bar.update(done - bar.n)


def plot_tables(
    tables: Mapping[str, Mapping[str, str]],
    paths: Mapping[str, Path],
    about: Mapping[str, Any],
    measures: Sequence[str] | None,
) -> "Figure | None":
    """Draw the plot that fits a sweep's table files. Return None if no run gave a measure.

    Parameters
    ----------
    tables
        For each file's name, the kinds of its columns.
    paths
        For each file's name, where the file or its draft is.
    about
        The sweep's manifest.
    measures
        What to draw, or None for the usual measures.

    Examples
    --------
    >>> plot_tables(files.columns, files.drafts, folder.manifest, ["regime"])  # doctest: +SKIP
    """
    from abm.plots import sweeps as plots  # only now, so that workers have no matplotlib

    def read(file: str, names: list[str]) -> pd.DataFrame:
        table = to_frame(read_table_file(paths[file], tables[file], names))
        table.attrs = {"swept": about["swept"], "labels": about["labels"]}
        return table

    columns = list(tables[SUMMARY])
    if not any(name.endswith("_mean") for name in columns):
        return None
    shown = plots.measures_to_plot(columns, measures)
    if SENSITIVITY in tables:
        return plots.plot_indices(read(SENSITIVITY, list(tables[SENSITIVITY])), shown)
    # A summary may have millions of rows, so only the columns that are drawn are read.
    needed = {*about["swept"], *plots.columns_to_plot(columns, shown)}
    return plots.plot_summary(read(SUMMARY, [name for name in columns if name in needed]), shown)
