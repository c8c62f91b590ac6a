"""A sweep of one or two parameters around the page's settings, which runs beside the live model."""

import io
import textwrap
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

import abm
from abm.app.controls import OWN, UPLOAD, read
from abm.app.error_messages import error_message
from abm.app.scenario import Scenario
from abm.app.schedule_entries import last_rounds
from abm.app.upload import Uploaded
from abm.errors import InputError
from abm.networks import Network
from abm.parameters import Parameter, alternatives, check_names

MAX_RUNS = 20_000
_TITLE_WIDTH = 45
_VALUES = Parameter(name="the number of values", kind=int, low=2, high=100)
_REPLICATES = Parameter(name="replicates", kind=int, low=1, high=1000)
_ROUNDS = Parameter(name="rounds", kind=int, low=1, high=100_000)


class _Sweep(NamedTuple):
    job: Future[pd.DataFrame]
    varied: dict[str, Any]
    """A value of each parameter that it varies."""
    settings: dict[str, Any]
    """What all its runs share."""
    total: int

    @property
    def has_results(self) -> bool:
        if not self.job.done() or self.job.exception() or self.job.result().empty:
            return False
        return bool(self.job.result()["error"].isna().any())


class PageSweep:
    """A tab's sweeps. The results of one stay until a later one has results of its own."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1, "abm-sweep")
        self._latest: _Sweep | None = None
        self._shown: _Sweep | None = None
        self._cancelled = threading.Event()
        self._done = 0
        self._ending: dict[str, Any] | None = None
        """What there is to say of the latest sweep, once it has ended."""

    def start(
        self,
        scenario: Scenario,
        uploaded: Uploaded | None,
        axes: list[dict[str, Any]],
        replicates: Any,
        rounds: Any,
    ) -> None:
        """Begin a sweep. An axis has a parameter's `name`, and `start`, `stop` and `num`."""
        if self.news()["running"]:
            raise InputError("an experiment is still running; cancel it first")
        grid = _grid(scenario, axes)
        runs = replicates = read(_REPLICATES, replicates)
        for axis in grid.values():
            runs *= len(axis) if isinstance(axis, list) else axis["num"]
        if runs > MAX_RUNS:
            raise InputError(
                f"the page makes up to {MAX_RUNS:,} runs, not {runs:,}; `abm sweep` makes more"
            )
        rounds = read(_ROUNDS, rounds)
        varied = {axis["name"]: axis["stop"] for axis in axes}
        fixed = _fixed(scenario, uploaded, varied)
        self._cancelled.clear()
        self._done, self._ending = 0, None
        job = self._worker.submit(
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
        settings = fixed | {"model": scenario.model, "seed": scenario.seed}
        self._latest = _Sweep(job, varied, settings, runs)

    def changes(self, scenario: Scenario, uploaded: Uploaded | None) -> list[str]:
        """The settings in which this scenario differs from that of the results."""
        if self._shown is None:
            return []
        before = self._shown.settings
        if scenario.model is not before["model"]:
            return ["model"]
        if _network(scenario, uploaded) != before.get("network"):
            return ["network"]
        now = _fixed(scenario, uploaded, self._shown.varied) | {"seed": scenario.seed}
        names = (now.keys() | before.keys()) - {"model"}
        return sorted(name for name in names if now.get(name) != before.get(name))

    def cancel(self) -> None:
        self._cancelled.set()

    def close(self) -> None:
        self.cancel()
        self._worker.shutdown(wait=False)
        self._latest = self._shown = None

    @property
    def runs(self) -> pd.DataFrame:
        """What `abm.sweep` gave: after a cancel, the runs that had finished."""
        if self._shown is None:
            raise InputError("no experiment has finished yet")
        return self._shown.job.result()

    def news(self) -> dict[str, Any]:
        """The progress and, once the sweep has ended, any problem and the measures to plot."""
        if (latest := self._latest) is None:
            return {"running": False}
        if self._ending is None and latest.job.done():
            self._ending = self._end(latest)
        progress = {"running": self._ending is None, "done": self._done, "total": latest.total}
        return progress | (self._ending or {})

    def plot(self, measure: str) -> bytes:
        """The plot of a measure, as a PNG file."""
        from abm.plots.sweeps import plot_sweep  # matplotlib would slow every start

        picture, figure = io.BytesIO(), plot_sweep(self.runs, measure)
        if reached := self._reached():
            figure.suptitle(textwrap.fill(reached, _TITLE_WIDTH), size="small")
        figure.savefig(picture, format="png")
        return picture.getvalue()

    def _end(self, sweep: _Sweep) -> dict[str, Any]:
        problem = ""
        if isinstance(error := sweep.job.exception(), Exception):
            problem = error_message(error)
        elif self._done and (errors := sweep.job.result()["error"].dropna().tolist()):
            problem = f"{len(errors):,} runs failed, the first with: {errors[0]}"
        if sweep.has_results:
            self._shown = sweep
        measures = self.runs.attrs["measures"] if self._shown else []
        return {
            "problem": problem,
            "measures": [m for m in measures if m == "regime" or is_numeric_dtype(self.runs[m])],
            "reached": self._reached(),
            "areEarlier": bool(measures) and self._shown is not sweep,
        }

    def _reached(self) -> str:
        """Which values the results cover, if their sweep was cancelled."""
        if self._shown is None or len(runs := self.runs) == self._shown.total:
            return ""
        spans = []
        for name in self._shown.varied:
            low, high = runs[name].min(), runs[name].max()
            spans.append(f"{name} = {low:g}" if low == high else f"{name} from {low:g} to {high:g}")
        return (
            f"Cancelled after {len(runs):,} of {self._shown.total:,} runs, "
            f"which cover {' and '.join(spans)}."
        )

    def _report(self, done: int, _total: int) -> None:
        self._done = done


def check_can_vary(scenario: Scenario, names: list[str]) -> None:
    """Refuse a parameter that is no number, or that takes the place of one on the schedule."""
    numeric = {name: p for name, p in scenario.parameters.items() if p.kind in (int, float)}
    check_names(names, numeric, "an experiment")
    for name in names:
        if moved := alternatives(numeric, [name]) & last_rounds(scenario.schedule).keys():
            raise InputError(
                f"{name} takes the place of {min(moved)}, which the schedule moves; "
                f"vary {min(moved)}, or remove it from the schedule"
            )


def _network(scenario: Scenario, uploaded: Uploaded | None) -> Network | str | None:
    if scenario.network == OWN:
        return None
    return uploaded.network if uploaded and scenario.network == UPLOAD else scenario.network


def _fixed(scenario: Scenario, uploaded: Uploaded | None, varied: dict[str, Any]) -> dict[str, Any]:
    """The keywords that all runs share. `varied` has a value of each varied parameter."""
    keywords = scenario.with_values(varied).keywords  # which unsets q11 if gamma is varied
    fixed = {name: value for name, value in keywords.items() if name not in varied}
    network = _network(scenario, uploaded)
    return fixed if network is None else fixed | {"network": network}


def _grid(scenario: Scenario, axes: list[dict[str, Any]]) -> dict[str, Any]:
    names, parameters = [axis["name"] for axis in axes], scenario.parameters
    check_can_vary(scenario, names)
    if len(names) not in (1, 2) or len(set(names)) < len(names):
        raise InputError("an experiment varies one parameter, or two different ones")
    return {name: _axis(parameters[name], axis) for name, axis in zip(names, axes, strict=True)}


def _axis(parameter: Parameter, axis: dict[str, Any]) -> Any:
    """The values to sweep. If only some are allowed, as for a lattice's n, take the nearest."""
    number = replace(parameter, per_agent=False)
    start, stop = read(number, axis["start"]), read(number, axis["stop"])
    num, stops = read(_VALUES, axis["num"]), np.array(parameter.slider or ())
    if len(stops) <= 2 or max(start, stop) > stops[-1]:
        return {"start": start, "stop": stop, "num": num}
    nearest = abs(stops - np.linspace(start, stop, num)[:, np.newaxis]).argmin(axis=1)
    return np.unique(stops[nearest]).tolist()
