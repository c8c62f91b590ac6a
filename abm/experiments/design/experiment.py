"""An experiment: a checked design, what to keep of its runs, and a seed for each of them."""

import inspect
import os
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import mesa
import numpy as np

from abm.engine.running.clock import ROUNDS
from abm.errors import InputError
from abm.experiments.column_kinds import ColumnKinds
from abm.experiments.design.combinations import Combination, Design
from abm.experiments.design.measured_rounds import check_series, rounds_per_step
from abm.experiments.design.named_values import NamedValues, digest
from abm.experiments.design.setting_maker import SettingMaker
from abm.experiments.design.sweep_setting import SweepSetting
from abm.experiments.running.runner import Runner
from abm.parameters import SEED, Parameter, check_names
from abm.support.names import renamed_clashes

MAX_RUNS = 10_000_000
_MOST_KEPT = 5000
"""The settings of a larger design are made afresh on each pass, so that memory stays flat."""
_REPLICATES = Parameter(name="replicates", kind=int, low=1, high=MAX_RUNS)

ModelOrName = type[mesa.Model] | str


class Experiment:
    """Everything about a sweep that is known before its first run.

    Making one checks every name and value.

    Parameters
    ----------
    model, grid, fixed, rows, sample, replicates, rounds, until, seed, paired, baseline
        What to run, as for `abm.sweep`.
    series, agents, parquet, plot, relative_to
        What to keep and where to look for files, as for `abm.sweep`.

    Examples
    --------
    >>> experiment = Experiment("silence", grid={"cost": [0.1, 0.2]}, replicates=3, rounds=50)
    >>> experiment.runs, [setting.cells for setting in experiment.settings()]
    (6, [{'cost': 0.1}, {'cost': 0.2}])
    """

    def __init__(
        self,
        model: ModelOrName | Sequence[ModelOrName] | None = None,
        *,
        grid: Mapping[str, Any] | None = None,
        fixed: Mapping[str, Any] | None = None,
        rows: Any = None,
        sample: Mapping[str, Any] | None = None,
        replicates: int = 1,
        rounds: int | None = None,
        until: Any = None,
        seed: int = 0,
        paired: bool = False,
        baseline: Mapping[str, Any] | None = None,
        series: bool | int | Sequence[int] = False,
        agents: bool = False,
        parquet: bool = False,
        plot: bool | str | Sequence[str] = True,
        relative_to: str | os.PathLike[str] = "",
    ) -> None:
        grid, fixed = _as_dict("grid", grid), _as_dict("fixed", fixed)
        if isinstance(model, list | tuple):
            model, grid = None, _with_value(grid, "model", model)
        if until is not None:
            fixed = _with_value(fixed, "until", until)
        if rounds is None and (rounds := fixed.pop("rounds", None)) is None:
            raise InputError("say how long each run is, such as rounds = 2000")
        self.rounds, self.seed = ROUNDS.check(rounds), SEED.check(seed)
        self.replicates = _REPLICATES.check(replicates)
        self.paired, self.parquet = _flag("paired", paired), _flag("parquet", parquet)
        self.plot = _check_plot(plot)
        """The measures to draw, which are the usual ones if it is empty; or None for no plot."""
        self.runner = Runner(check_series(series, self.rounds), _flag("agents", agents))

        self.values = NamedValues(Path(relative_to))
        self.design = Design(
            model, self.values, fixed=fixed, grid=grid, rows=rows, sample=sample, seed=self.seed
        )
        if (runs := self.design.size * self.replicates) > MAX_RUNS:
            raise InputError(f"the design has {runs:,} runs, and the limit is {MAX_RUNS:,}")
        if fixed.get("agent_reporters") and not self.runner.agents:
            raise InputError("agent_reporters fill the table of agents; add agents=True to keep it")
        self.steps = {
            model: rounds_per_step(model, fixed, self.rounds, self.runner.series)
            for model in self.design.models
        }
        self._maker = SettingMaker(
            self.design, self.values, self.runner, self.rounds, self.steps, self.seed, self.paired
        )
        self._kept = list(self._make_all()) if self.design.size <= _MOST_KEPT else None
        self.columns = ColumnKinds(dict.fromkeys(self._maker.columns, "empty"))
        """The parameters' columns in the table of runs."""
        self._taken = {"run", "replicate", "seed", "error", *self.columns}
        self.fixed_identity: dict[str, Any] = {}
        """The identities of the values that the design does not vary."""
        self.sources: set[bytes] = set()
        """The different sources of its settings, of which there are usually few."""
        self._is_listed, self._is_first = self._check_settings()
        self.size = int(self._is_listed.sum())
        """The number of settings, counting each repeat of a row."""
        self.runs = self.size * self.replicates
        self.distinct_runs = int(self._is_first.sum()) * self.replicates
        """The runs that have to be made. A repeated row shows the same runs again."""
        self.baseline = self._check_baseline(_as_dict("baseline", baseline))
        self.given = {
            "model": model,
            "grid": grid,
            "rows": rows,
            "sample": sample,
            "baseline": baseline,
        }
        """The arguments that the other attributes do not keep in the form that they were given."""

    @property
    def unchecked(self) -> list[str]:
        """Descriptions of anything that the code names and that cannot be shown to be unchanged."""
        return self._maker.unchecked

    @property
    def code_hash(self) -> str:
        """A hash of the models, the other code of the design, and the values that they name."""
        return digest(sorted(self._maker.code_hashes.values())).hex()

    def settings(self) -> Iterator[SweepSetting]:
        """Yield the settings in the order of the tables."""
        return (setting for _, setting in compress(self._all(), self._is_listed))

    def distinct_settings(self) -> Iterator[SweepSetting]:
        """Yield the settings, but a repeated row only once."""
        return (setting for _, setting in compress(self._all(), self._is_first))

    def describe(self, setting: SweepSetting) -> str:
        """Write a setting's swept values as `abm run` takes them, such as "cost=0.1 n1=60"."""
        names = [name for name in self.design.swept if setting.cells.get(name) is not None]
        return " ".join(f"{name}={setting.cells[name]}" for name in names)

    def renamed(self, measures: dict[str, Any]) -> dict[str, Any]:
        """Put `final_` before the name of any measure that clashes with another column."""
        if self._taken.isdisjoint(measures):
            return measures
        names = renamed_clashes("final_", measures, self._taken)
        return dict(zip(names, measures.values(), strict=True))

    def _all(self) -> Iterable[tuple[Combination, SweepSetting]]:
        return self._kept or self._make_all()

    def _make_all(self) -> Iterator[tuple[Combination, SweepSetting]]:
        for combination in self.design:
            try:
                yield combination, self._maker.make(combination)
            except InputError as error:
                if self.design.rows:
                    place = self.design.rows.place(combination.row)
                    raise InputError(f"{place}: {error}") from None
                raise

    def _check_settings(self) -> tuple[np.ndarray, np.ndarray]:
        """Check every setting, and collect the tables' columns and the fixed values.

        It returns two arrays with a flag for each setting: whether the tables list it, and whether
        it is the first with its values.
        """
        keys, rows, whole_rows = bytearray(), array("q"), bytearray()
        for combination, setting in self._all():
            self.columns.add(setting.cells)
            self.fixed_identity |= setting.identity
            self.sources.add(setting.source)
            keys += setting.key[:8]
            rows.append(combination.row)
            whole_rows.append(combination.is_whole_row)
        for name in self.design.swept:
            self.fixed_identity.pop(name, None)
        if "model" in self.design.swept and "network" not in self.design.fixed:
            self.fixed_identity.pop("network", None)  # each model has its own default

        short_keys = np.frombuffer(keys, np.int64)
        is_first = _is_first_of_its_kind(short_keys)
        if not is_first.all():
            # Within one row of a table, only a value that the grid has twice gives a repeat.
            self._refuse_repeats(~_is_first_of_its_kind(np.column_stack([short_keys, rows])))
        if sample := self.design.sample:  # Saltelli's formulas need a result for every point
            return is_first | (sample.method == "sensitivity"), is_first
        return is_first | np.frombuffer(whole_rows, bool), is_first

    def _refuse_repeats(self, is_repeat: np.ndarray) -> None:
        """Raise an error that names the first setting that the grid repeats, if there is one."""
        for _, setting in compress(self._all(), is_repeat):
            raise InputError(
                f"the grid has {self.describe(setting) or 'the default setting'} twice, which "
                "would only copy its runs; use replicates to repeat a setting"
            )

    def _check_baseline(self, given: dict[str, Any]) -> dict[str, Any]:
        """Check that some setting matches the baseline, and return it as the tables show it."""
        if not given:
            return {}
        if not self.paired:
            raise InputError("a baseline is for paired differences; add paired = true")
        check_names(given, self.design.swept, "the baseline, which takes swept parameters")
        cells = {name: self.values.label(name, value) for name, value in given.items()}
        if not any(cells.items() <= setting.cells.items() for setting in self.settings()):
            shown = " ".join(f"{name}={value}" for name, value in cells.items())
            raise InputError(f"no setting has {shown}; choose the baseline from the swept values")
        return cells


DESIGN_KEYWORDS = tuple(
    name for name in inspect.signature(Experiment).parameters if name != "relative_to"
)
"""What an experiment file or a record may hold. Its own folder is the `relative_to`."""


def _is_first_of_its_kind(entries: np.ndarray) -> np.ndarray:
    is_first = np.zeros(len(entries), bool)
    is_first[np.unique(entries, return_index=True, axis=0)[1]] = True
    return is_first


def _as_dict(name: str, given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"{name} must be a table of parameters' names and values")
    return dict(given or {})


def _with_value(table: dict[str, Any], name: str, value: Any) -> dict[str, Any]:
    if name in table:
        raise InputError(f"{name} is in two parts of the design; give it in only one")
    return {name: value, **table}


def _flag(name: str, given: Any) -> bool:
    return Parameter(name=name, kind=bool).check(given)


def _check_plot(given: Any) -> list[str] | None:
    if isinstance(given, bool):
        return [] if given else None
    names = [given] if isinstance(given, str) else given
    if not (isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)):
        raise InputError(f"plot must be true, false or a list of measures, not {given!r:.60}")
    return list(names) or None
