"""Drawing a sweep's plot from its table files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from abm.experiments.column_kinds import to_frame
from abm.experiments.storage.table_files import SENSITIVITY, SUMMARY, read_table_file
from abm.stats.run_summary import measures_in

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_tables(
    tables: Mapping[str, Mapping[str, str]],
    paths: Mapping[str, Path],
    about: Mapping[str, Any],
    measures: Sequence[str] | None,
) -> "Figure | None":
    """Draw the plot that fits a sweep's table files. Return None if no run gave a measure.

    For each file's name, `tables` has the kinds of its columns and `paths` has the file or its
    draft. `about` is the sweep's manifest.
    """
    from abm.plots import sweeps as plots  # only now, so that workers have no matplotlib

    def read(file: str, names: list[str]) -> pd.DataFrame:
        table = to_frame(read_table_file(paths[file], tables[file], names))
        table.attrs = {"swept": about["swept"], "labels": about["labels"]}
        return table

    columns = list(tables[SUMMARY])
    if not measures_in(columns):
        return None
    shown = plots.measures_to_plot(columns, measures)
    if SENSITIVITY in tables:
        return plots.plot_indices(read(SENSITIVITY, list(tables[SENSITIVITY])), shown)
    # A summary may have millions of rows, so only the columns that are drawn are read.
    needed = {*about["swept"], *plots.columns_to_plot(columns, shown)}
    return plots.plot_summary(read(SUMMARY, [name for name in columns if name in needed]), shown)
