"""Writing a sweep's tables as CSV or Parquet files, and reading them back exactly."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from abm.experiments.column_kinds import ColumnKinds, from_frame, to_nullable_frame
from abm.experiments.design.experiment import Experiment
from abm.experiments.record import RECORD
from abm.experiments.storage.tables import BLOCK_ROWS, Tables
from abm.files.atomic import write_draft
from abm.files.csv_output import as_text, from_text, write_csv

PLOT = "plot.png"
SUMMARY = "summary.csv"
SENSITIVITY = "sensitivity.csv"
OUTPUTS = (
    *(f"{name}.{kind}" for name in ("runs", "series", "agents") for kind in ("csv", "parquet")),
    SUMMARY,
    SENSITIVITY,
    PLOT,
    RECORD,
)
"""Every file that a sweep may write, apart from its manifest and its database."""
_LARGEST_READ = 2**30


def planned_files(experiment: Experiment) -> list[str]:
    """List the files that a sweep will write, apart from its manifest and its database."""
    sample, kind = experiment.design.sample, "parquet" if experiment.parquet else "csv"
    wanted = {
        "runs.csv": True,
        "runs.parquet": experiment.parquet,
        SUMMARY: True,
        SENSITIVITY: sample and sample.method == "sensitivity",
        f"series.{kind}": experiment.runner.series,
        f"agents.{kind}": experiment.runner.agents,
        PLOT: experiment.plot is not None,
        RECORD: True,
    }
    return [name for name, is_wanted in wanted.items() if is_wanted]


class TableFiles:
    """Writes a draft of each table in a folder. `Folder.publish` then puts them in place."""

    def __init__(self, tables: Tables, folder: Path) -> None:
        self._folder = folder
        self.drafts: dict[str, Path] = {}
        self.columns: dict[str, ColumnKinds] = {}
        self.guarded = 0
        """How many cells got an apostrophe, so that a spreadsheet does not run them."""
        planned = planned_files(tables.experiment)
        means = self._write_runs_and_summary(tables, planned)
        sample = tables.experiment.design.sample
        # Sobol indices need a mean for every point, which a cancelled sweep may not have.
        if sample and means and sum(map(len, means)) == len(sample):
            indices = sample.indices(pa.concat_tables(means).to_pandas())
            if len(indices):
                with self._writer(SENSITIVITY) as write:
                    write(from_frame(indices))
        for file in planned:
            if (name := Path(file).stem) in ("series", "agents"):
                with self._writer(file) as write:
                    for block in tables.details(name):
                        write(block)

    def _write_runs_and_summary(self, tables: Tables, planned: list[str]) -> list[pa.Table]:
        """Write both in one pass. For a sensitivity analysis, return the settings' means."""
        means = []
        with ExitStack() as stack:
            write_summary = stack.enter_context(self._writer(SUMMARY))
            files = [file for file in planned if Path(file).stem == "runs"]
            writers = [stack.enter_context(self._writer(file)) for file in reversed(files)]
            for block in tables.runs():
                for write in writers:
                    write(block)
                write_summary(summary := tables.summary(block))
                if SENSITIVITY in planned:
                    names = [m for m in tables.measures if f"{m}_mean" in summary.column_names]
                    means.append(summary.select([f"{m}_mean" for m in names]).rename_columns(names))
        return means

    @contextmanager
    def _writer(self, file: str) -> Iterator[Callable[[pa.Table], None]]:
        """Give a function that adds a block of rows to the draft of a file."""
        columns, parquet = ColumnKinds(), None
        with (
            write_draft(self._folder / file) as draft,
            draft.open("wb") as stream,
            ExitStack() as stack,
        ):

            def write(block: pa.Table) -> None:
                nonlocal parquet
                if file.endswith(".parquet"):
                    from pyarrow.parquet import ParquetWriter  # slow to import

                    parquet = parquet or stack.enter_context(ParquetWriter(stream, block.schema))
                    parquet.write_table(block)
                else:
                    for start in range(0, max(1, len(block)), BLOCK_ROWS):
                        part = to_nullable_frame(block.slice(start, BLOCK_ROWS))
                        self.guarded += write_csv(part, stream, header=not (columns or start))
                columns.add_schema(block.schema)

            yield write
        self.drafts[file], self.columns[file] = draft, columns


def read_table_file(path: Path, kinds: Mapping[str, str], names: Sequence[str]) -> pa.Table:
    """Read a sweep's CSV or Parquet file, with exactly the types and values that were written."""
    if path.suffix == ".parquet":
        from pyarrow.parquet import read_table  # slow to import

        return read_table(path, columns=list(names))
    # Arrow needs each row to lie within one block, and a row of arrays may be very long.
    block_size = min(path.stat().st_size + 1, _LARGEST_READ) if "array" in kinds.values() else None
    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(use_threads=False, block_size=block_size),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            column_types={
                as_text(column.name): column.type for column in ColumnKinds(kinds).schema
            },
            include_columns=[as_text(name) for name in names],
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    return pa.table([_unguarded(column) for column in table.columns], names=list(names))


def _unguarded(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    """Take off the apostrophes that keep spreadsheets from running text as a formula."""
    if column.type != pa.string():
        return column
    coded = column.combine_chunks().dictionary_encode()
    words = list(map(from_text, coded.dictionary.to_pylist()))
    return pa.array(words, pa.string()).take(coded.indices)
