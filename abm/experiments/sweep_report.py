"""What a sweep tells its user: its progress, and an account of what it did."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from abm.experiments.storage.table_files import PLOT
from abm.stats.run_summary import summarise as summarise  # public as abm.experiments.summarise
from abm.support.progress import progress_bar

Progress = bool | Callable[[int, int], object]
"""Whether to show a bar, or a function to call with the runs done and the runs in all."""


@dataclass
class Report:
    """What a sweep did."""

    made: int = 0
    """Runs that are new, or that came out differently from the saved ones."""
    reused: int = 0
    """Saved runs whose results stand, whether or not they had to be made again to show it."""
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
    changed_in_use: list[str] = field(default_factory=list)
    """Files that the runs read, and that changed while the sweep went on."""
    plot_error: str | None = None
    runs: pd.DataFrame | None = None

    def problems(self) -> list[str]:
        """List what the user must be told even by a quiet sweep, apart from failed runs."""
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
        if self.changed_in_use:
            found.append(
                f"{self.changed_in_use[0]} changed while the runs were reading it, so they may "
                "not agree with one another; run the sweep again"
            )
        if self.plot_error:
            found.append(f"the runs are saved, but {PLOT} could not be drawn: {self.plot_error}")
        return found


@contextmanager
def showing_progress(
    progress: Progress, done: int, total: int
) -> Iterator[Callable[[int], object]]:
    """Show a sweep's progress. This gives a function to call with the number of runs done."""
    if callable(progress):
        progress(done, total)
        yield lambda done: progress(done, total)
    else:
        with progress_bar(total, "runs", done, show=progress) as bar:
            yield lambda done: bar.update(done - bar.n)
