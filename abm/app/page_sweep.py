"""A sweep of one or two parameters around the page's settings, which runs beside the live model."""

import io
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

import abm
from abm.app.controls import UPLOAD
from abm.app.scenario import Scenario
from abm.app.schedule_entries import last_rounds
from abm.app.upload import Uploaded
from abm.errors import InputError
from abm.parameters import Parameter, check_names, rivals

MAX_RUNS = 20_000
_VALUES = Parameter(name="the number of values", kind=int, low=2, high=100)
_REPLICATES = Parameter(name="replicates", kind=int, low=1, high=1000)
_ROUNDS = Parameter(name="rounds", kind=int, low=1, high=100_000)


class PageSweep:
    """A tab's latest sweep, and the settings that it was made with."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1, "abm-sweep")
        self._job: Future[pd.DataFrame] | None = None
        self._cancelled = threading.Event()
        self._progress = (0, 0)
        self._varied: dict[str, Any] = {}
        self._settings: dict[str, Any] = {}

    def start(
        self,
        scenario: Scenario,
        uploaded: Uploaded | None,
        axes: list[dict[str, Any]],
        replicates: Any,
        rounds: Any,
    ) -> None:
        """Begin a sweep. An axis has a parameter's `name`, and `start`, `stop` and `num`."""
        if self._job is not None and not self._job.done():
            raise InputError("an experiment is still running; cancel it first")
        grid = _grid(scenario, axes)
        runs = replicates = _REPLICATES.check(replicates)
        for axis in grid.values():
            runs *= len(axis) if isinstance(axis, list) else axis["num"]
        if runs > MAX_RUNS:
            raise InputError(
                f"the page makes up to {MAX_RUNS:,} runs, not {runs:,}; `abm sweep` makes more"
            )
        rounds = _ROUNDS.check(rounds)
        self._varied = {axis["name"]: axis["stop"] for axis in axes}
        fixed = _fixed(scenario, uploaded, self._varied)
        self._settings = fixed | {"model": scenario.model, "seed": scenario.seed}
        self._cancelled.clear()
        self._progress = (0, runs)
        self._job = self._worker.submit(
            abm.sweep,
            scenario.model,
            grid,
            fixed=fixed,
            replicates=replicates,
            rounds=rounds,
            seed=scenario.seed,
            progress=self._report,
            cancel=self._cancelled,
        )

    def changes(self, scenario: Scenario, uploaded: Uploaded | None) -> list[str]:
        """The settings in which this scenario differs from that of the latest sweep."""
        if not self._settings:
            return []
        if scenario.model is not self._settings["model"]:
            return ["model"]
        if _network(scenario, uploaded) != self._settings["network"]:
            return ["network"]
        now = _fixed(scenario, uploaded, self._varied) | {"seed": scenario.seed}
        names = (now.keys() | self._settings.keys()) - {"model"}
        return sorted(name for name in names if now.get(name) != self._settings.get(name))

    def cancel(self) -> None:
        self._cancelled.set()

    def close(self) -> None:
        self.cancel()
        self._worker.shutdown(wait=False)
        self._job = None

    @property
    def runs(self) -> pd.DataFrame:
        """What `abm.sweep` gave: after a cancel, the runs that had finished."""
        if self._job is None or not self._job.done():
            raise InputError("no experiment has finished yet")
        return self._job.result()

    def news(self) -> dict[str, Any]:
        """The progress and, once the sweep has ended, its measures and any problem."""
        if self._job is None:
            return {"running": False}
        done, total = self._progress
        news: dict[str, Any] = {"running": not self._job.done(), "done": done, "total": total}
        if news["running"]:
            return news
        if error := self._job.exception():
            return {**news, "problem": str(error)}
        errors = self.runs["error"].dropna().tolist() if done else []
        if errors:
            news["problem"] = f"{len(errors):,} runs failed, the first with: {errors[0]}"
        measures = self.runs.attrs["measures"] if done > len(errors) else []
        plotted = [m for m in measures if m == "regime" or is_numeric_dtype(self.runs[m])]
        return {**news, "measures": plotted}

    def plot(self, measure: str) -> bytes:
        """The plot of a measure, as a PNG file."""
        from abm.plots.sweeps import plot_sweep  # matplotlib would slow every start

        picture = io.BytesIO()
        plot_sweep(self.runs, measure).savefig(picture, format="png")
        return picture.getvalue()

    def _report(self, done: int, total: int) -> None:
        self._progress = (done, total)


def check_can_vary(scenario: Scenario, names: list[str]) -> None:
    """Refuse a parameter that is no number, or that takes the place of one on the schedule."""
    numeric = {name: p for name, p in scenario.parameters.items() if p.kind in (int, float)}
    check_names(names, numeric, "an experiment")
    for name in names:
        if moved := rivals(numeric, [name]) & last_rounds(scenario.schedule).keys():
            raise InputError(
                f"{name} takes the place of {min(moved)}, which the schedule moves; "
                f"vary {min(moved)}, or remove it from the schedule"
            )


def _network(scenario: Scenario, uploaded: Uploaded | None) -> Any:
    return uploaded.network if uploaded and scenario.network == UPLOAD else scenario.network


def _fixed(scenario: Scenario, uploaded: Uploaded | None, varied: dict[str, Any]) -> dict[str, Any]:
    """The keywords that all runs share. `varied` has a value of each varied parameter."""
    keywords = scenario.with_values(varied).keywords  # which unsets q11 if gamma is varied
    fixed = {name: value for name, value in keywords.items() if name not in varied}
    return fixed | {"network": _network(scenario, uploaded)}


def _grid(scenario: Scenario, axes: list[dict[str, Any]]) -> dict[str, Any]:
    names, parameters = [axis["name"] for axis in axes], scenario.parameters
    check_can_vary(scenario, names)
    if len(names) not in (1, 2) or len(set(names)) < len(names):
        raise InputError("an experiment varies one parameter, or two different ones")
    return {name: _axis(parameters[name], axis) for name, axis in zip(names, axes, strict=True)}


def _axis(parameter: Parameter, axis: dict[str, Any]) -> Any:
    """The values to sweep. If only some are allowed, as for a lattice's n, take the nearest."""
    start, stop = parameter.check(axis["start"]), parameter.check(axis["stop"])
    num, stops = _VALUES.check(axis["num"]), np.array(parameter.slider or ())
    if len(stops) <= 2 or max(start, stop) > stops[-1]:
        return {"start": start, "stop": stop, "num": num}
    nearest = abs(stops - np.linspace(start, stop, num)[:, np.newaxis]).argmin(axis=1)
    return np.unique(stops[nearest]).tolist()
