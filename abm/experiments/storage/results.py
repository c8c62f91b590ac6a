"""A sweep's results as DataFrames, from its folder or straight from its store."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa

from abm.errors import InputError, suggest
from abm.experiments.column_kinds import to_frame
from abm.experiments.storage.manifest import MANIFEST, Manifest, labels_to_store, read_manifest
from abm.experiments.storage.table_files import read_table_file
from abm.experiments.storage.tables import Tables
from abm.parameters import Parameter

_DETAILS = ("series", "agents")
_TABLE = Parameter(
    name="the table", kind=str, choices=("runs", "summary", *_DETAILS, "sensitivity")
)


@dataclass
class Results:
    """A folder's tables, each read when it is first asked for. One that was not kept is None.

    Examples
    --------
    >>> _ = abm.sweep("voter", grid={"n": [10, 20]}, replicates=3, rounds=5, out="votes", jobs=1)
    >>> results = load_results("votes")
    >>> len(results.runs), len(results.summary)
    (6, 2)
    """

    folder: Path
    manifest: Manifest = field(repr=False)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run, as `abm.sweep` returned them."""
        runs = self.read("runs")
        has_details = any(Path(file).stem in _DETAILS for file in self.manifest["tables"])
        return Runs.of(runs, _DetailsOnDisk(self.folder, self.manifest)) if has_details else runs

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each setting."""
        return self.read("summary")

    @cached_property
    def series(self) -> pd.DataFrame | None:
        """A row for each run and recorded round."""
        return self.read("series")

    @cached_property
    def agents(self) -> pd.DataFrame | None:
        """A row for each run and agent, at the end."""
        return self.read("agents")

    @cached_property
    def sensitivity(self) -> pd.DataFrame | None:
        """Sobol indices for each measure and parameter."""
        return self.read("sensitivity")

    def read(self, name: str, columns: Sequence[str] | None = None) -> Any:
        """Read one table from the disk. Return None if the sweep did not keep it.

        Parameters
        ----------
        name
            "runs", "summary", "series", "agents" or "sensitivity".
        columns
            The columns to read, which saves memory in a large table. By default all are read.

        Examples
        --------
        >>> load_results("results").read("series", ["run", "round", "q1"])  # doctest: +SKIP
        """
        name = _TABLE.check(name)
        files = [f"{name}.{kind}" for kind in ("parquet", "csv")]
        if not (file := next((file for file in files if file in self.manifest["tables"]), None)):
            return None
        path, kinds = self.folder / file, self.manifest["tables"][file]
        for column in (column for column in columns or () if column not in kinds):
            raise InputError(f'{path} has no column "{column}"; {suggest(column, kinds)}')
        try:
            table = read_table_file(path, kinds, columns or list(kinds))
        except (pa.ArrowException, FileNotFoundError) as error:
            raise InputError(
                f"{path} is not as the sweep left it ({error}); move it away if it is there, and "
                "run the sweep again to restore it"
            ) from None
        return _described(table, self.manifest)


def load_results(folder: str | os.PathLike[str]) -> Results:
    """Open what a sweep wrote.

    Parameters
    ----------
    folder
        The sweep's `out`.

    Returns
    -------
    Results
        It has `runs`, `summary`, `series`, `agents`, `sensitivity` and `manifest`.

    Examples
    --------
    >>> load_results("results").summary[["cost", "voice_share1_mean"]]  # doctest: +SKIP
    """
    folder = Path(folder).expanduser().absolute()
    if (manifest := read_manifest(folder)) is None:
        raise InputError(f"{folder} is not a sweep's folder: it has no {MANIFEST}")
    if manifest["status"] == "unfinished":
        raise InputError(f"the sweep in {folder} has not finished; run it again to finish it")
    return Results(folder, manifest)


class Runs(pd.DataFrame):
    """The runs of a sweep that kept series or agents: a DataFrame with those two as attributes.

    A table made from this one, by selecting rows for instance, is a plain DataFrame.
    """

    _metadata: ClassVar[list[str]] = ["_details"]

    @classmethod
    def of(cls, runs: pd.DataFrame, details: Any) -> "Runs":
        """`details` is any object that has `series` and `agents`."""
        made = cls(runs)
        made.attrs, made._details = runs.attrs, details
        return made

    @property
    def series(self) -> pd.DataFrame | None:
        """A row for each run and recorded round."""
        return self._details.series

    @property
    def agents(self) -> pd.DataFrame | None:
        """A row for each run and agent, at the end."""
        return self._details.agents


class _DetailsOnDisk(Results):
    """The series and agents of one sweep, read from its folder when they are first used.

    If a later sweep has rewritten the folder, they are refused, since its runs may have other
    numbers.
    """

    def read(self, name: str, columns: Sequence[str] | None = None) -> Any:
        now = read_manifest(self.folder) or self.manifest
        if now.get("file_hashes") != self.manifest.get("file_hashes"):
            raise InputError(
                f"a later sweep has changed {self.folder}; open it again with abm.load_results"
            )
        return super().read(name, columns)


@dataclass
class _DetailsInMemory:
    series: pd.DataFrame | None = None
    agents: pd.DataFrame | None = None


def runs_in_memory(tables: Tables, written: Results | None) -> pd.DataFrame:
    """Build the DataFrame that `abm.sweep` returns.

    If the sweep has `written` a folder, series and agents are read from there when they are first
    used.
    """
    experiment = tables.experiment
    about = {
        "labels": labels_to_store(experiment),
        "swept": experiment.design.swept,
        "measures": tables.measures,
        "paired": experiment.paired,
        "baseline": experiment.baseline,
    }
    runs = _described(pa.concat_tables(tables.runs()), about)
    if not (kept := [name for name in _DETAILS if getattr(experiment.runner, name)]):
        return runs
    if written:
        return Runs.of(runs, _DetailsOnDisk(written.folder, written.manifest))
    details = {name: _described(pa.concat_tables(tables.details(name)), about) for name in kept}
    return Runs.of(runs, _DetailsInMemory(**details))


def _described(table: pa.Table, about: Mapping[str, Any]) -> pd.DataFrame:
    """A DataFrame whose `attrs` tell summaries and plots which columns are which."""
    frame = to_frame(table)
    frame.attrs = {name: list(about[name]) for name in ("swept", "measures")}
    frame.attrs["labels"] = about.get("labels")  # a folder of format 1 has none
    if about.get("paired"):
        frame.attrs |= {"paired": True, "baseline": dict(about["baseline"])}
    return frame
