"""From the store to tables, in the design's order and a block at a time."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from abm.experiments.column_kinds import ColumnKinds, from_frame, of_kind, to_nullable_frame
from abm.experiments.design.experiment import Experiment
from abm.experiments.design.sweep_setting import SweepSetting
from abm.experiments.running.tasks import unpack_table
from abm.experiments.storage.store import Store
from abm.stats.differences import paired_differences
from abm.stats.run_summary import GROUP_LABEL, MOST_SHARES, regimes_in, summarise_groups
from abm.support.names import renamed_clashes

BLOCK_ROWS = 50_000
_BLOCK_RUNS = 2000
_MOST_ERRORS = 5


class Tables:
    """The tables of an experiment's current runs.

    Making this object reads the runs once, to learn the columns. Its methods then fill them.
    """

    def __init__(self, experiment: Experiment, store: Store) -> None:
        self.experiment, self._store = experiment, store
        self.failed = 0
        self.errors: dict[str, str] = {}
        """The first few different errors, each with the run in which it first came up."""
        self.groups: dict[str, dict[str, str]] = {}
        """The groups' labels on each network whose groups have names."""

        found, values = ColumnKinds(), defaultdict[str, set[Any]](set)
        for run, setting, _, error, text in self._saved("error, measures"):
            found.add(measures := self._measures(text))
            for name, value in measures.items():
                if len(values[name]) <= MOST_SHARES and isinstance(value, str | int | float):
                    values[name].add(value)
            if error:
                self._note_failure(run, setting, error)
            elif "group1_label" in measures:
                labels = {name: v for name, v in measures.items() if GROUP_LABEL.fullmatch(name)}
                self.groups.setdefault(setting.cells.get("network", ""), labels)

        may_stop_early = "reached" in found or values["round"] - {experiment.rounds}
        self.measures = [name for name in found if name != "round" or may_stop_early]
        self._summarised = [name for name in self.measures if found[name] != "array"]
        self._regimes = regimes_in(
            {n: of_kind(list(values[n]), found[n]).to_pandas() for n in self._summarised}
        )
        ids = dict.fromkeys(("run", "replicate", "seed"), "int")
        self._columns = ColumnKinds({**ids, **experiment.columns, **found, "error": "text"})

    def runs(self, only: Callable[[SweepSetting], bool] | None = None) -> Iterator[pa.Table]:
        """Yield the table of runs in blocks, each with all the replicates of its settings.

        If `only` is given, it chooses the settings.
        """
        rows = (self._row(*saved) for saved in self._saved("error, measures", only))
        block = self._columns.table([])
        while more := list(islice(rows, _BLOCK_RUNS)):
            block = pa.concat_tables([block, self._columns.table(more)])
            last_setting_starts = more[-1]["run"] - more[-1]["replicate"]
            if cut := int(block["run"].to_numpy().searchsorted(last_setting_starts)):
                yield block[:cut]
                block = block[cut:]
        yield block

    def summary(self, block: pa.Table) -> pa.Table:
        """Summarise one block of `runs`, with a row for each of its settings."""
        swept, runs = self.experiment.design.swept, self._to_summarise(block)
        settings = block["run"].to_numpy() // self.experiment.replicates
        summary = summarise_groups(runs, settings, swept, self._summarised, self._regimes)
        if self.experiment.paired:
            baseline, runs_there = self._baseline
            others = [name for name in swept if name not in baseline]
            found = paired_differences(runs, settings, runs_there, others, self._summarised)
            summary = pd.concat([summary, found], axis=1)
        return from_frame(summary)

    def details(self, name: str) -> Iterator[pa.Table]:
        """Yield the "series" or the "agents" in blocks, with each run's number and swept values."""
        front = ColumnKinds(
            {n: self._columns[n] for n in ("run", "replicate", *self.experiment.design.swept)}
        )
        own = ColumnKinds()
        for *_, packed in self._saved(name):
            if packed:
                own.add_schema(pa.ipc.open_stream(packed).schema)
        names = [*front, *renamed_clashes(f"{name}_", own, front)]

        def joined(runs: list[dict[str, Any]], tables: list[pa.Table]) -> pa.Table:
            repeats = np.repeat(np.arange(len(runs)), [len(table) for table in tables])
            left = front.table(runs).take(repeats) if runs else front.table([])
            right = pa.concat_tables([own.table([]), *tables])
            return pa.table([*left.columns, *right.columns], names=names)

        runs: list[dict[str, Any]] = []
        tables: list[pa.Table] = []
        rows, schema = 0, own.schema
        for run, setting, replicate, packed in self._saved(name):
            if packed:
                if rows > BLOCK_ROWS or len(runs) > _BLOCK_RUNS:
                    yield joined(runs, tables)
                    runs, tables, rows = [], [], 0
                runs.append({"run": run, "replicate": replicate, **setting.cells})
                table = unpack_table(packed)
                tables.append(table if table.schema == schema else own.conform(table))
                rows += len(tables[-1])
        yield joined(runs, tables)

    @cached_property
    def _baseline(self) -> tuple[dict[str, Any], pd.DataFrame]:
        """The baseline's values, which by default are the first setting's, and its runs."""
        cells = self.experiment.baseline
        if not cells and (first_run := next(self._saved("error"), None)):
            _, setting, *_ = first_run
            cells = {name: setting.cells[name] for name in self.experiment.design.swept}
        runs = self.runs(only=lambda setting: cells.items() <= setting.cells.items())
        return cells, self._to_summarise(pa.concat_tables(runs))

    def _to_summarise(self, runs: pa.Table) -> pd.DataFrame:
        names = ["seed", *self.experiment.design.swept, *self._summarised, "error"]
        return to_nullable_frame(runs.select(names))

    def _saved(
        self, fields: str, only: Callable[[SweepSetting], bool] | None = None
    ) -> Iterator[tuple[Any, ...]]:
        """For each saved run: its number, its setting, its replicate and these fields."""
        replicates = self.experiment.replicates
        for number, setting in enumerate(self.experiment.settings()):
            if only is None or only(setting):
                for row in self._store.read(setting, replicates, fields):
                    yield number * replicates + row[0], setting, *row

    def _measures(self, text: str) -> dict[str, Any]:
        return self.experiment.renamed(json.loads(text))

    def _row(
        self, run: int, setting: SweepSetting, replicate: int, error: str, measures: str
    ) -> dict[str, Any]:
        ids = {"run": run, "replicate": replicate, "seed": setting.seed(replicate)}
        return {**ids, **setting.cells, **self._measures(measures), "error": error}

    def _note_failure(self, run: int, setting: SweepSetting, error: str) -> None:
        self.failed += 1
        if len(self.errors) < _MOST_ERRORS and error not in self.errors:
            values = self.experiment.describe(setting)
            self.errors[error] = f"run {run} ({values})" if values else f"run {run}"
