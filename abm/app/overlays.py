"""The theory that is drawn over a run. It is worked out in a thread, so play never waits for it."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from abm import theory
from abm.app.live_run import LiveRun
from abm.errors import InputError
from abm.models.theory_scope import why_not_the_papers_rule
from abm.theory.setting import typical

_BIFURCATION_SPANS = {
    "gamma": (0.0, 6.0),
    "delta": (0.0, 6.0),
    "cost": (-0.5, 1.0),
    "beta": (0.0, 30.0),
}
_REST_SECONDS = 0.1
"""The least pause between two computations, while a slider or a ramp keeps moving."""
_COHESIONS = np.geomspace(0.02, 50, 200)
_TIMES = np.append(0, np.geomspace(0.02, 1e6, 400))


class Overlays:
    """Computes the theory for the latest settings, and skips those that pass while it is busy."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1, "abm-theory")
        self._job: Future[dict[str, Any]] | None = None
        self._asked: Any = None
        self._asked_at = self._rested_at = 0.0

    def forget(self) -> None:
        """Start again, as for a new run."""
        if self._job is not None:
            self._job.cancel()
        self._job = self._asked = None
        self._rested_at = 0.0

    def news(self, run: LiveRun, live: dict[str, Any]) -> dict[str, Any]:
        """Any `theory` that has become ready, and whether more is `pending`.

        A `theory` of None says that the last one no longer applies.
        """
        model, charts = run.model, run.view.paper_charts
        news = self._collect(self._job, model.ties_move) if self._job and self._job.done() else {}
        wanted = (live, charts, model.round if model.ties_move and "phase" in charts else None)
        if self._job is None and wanted != self._asked and time.monotonic() > self._rested_at:
            self._asked, self._asked_at = wanted, time.monotonic()
            news |= self._begin(model, charts)
        return {**news, "pending": self._job is not None or wanted != self._asked}

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _begin(self, model: Any, charts: dict[str, str | None]) -> dict[str, Any]:
        """Start the work for these charts, or else return the news that there is no theory."""
        try:
            work = _work_for(model, charts)
        except InputError as error:
            self._rested_at = time.monotonic() + _REST_SECONDS
            return _no_theory(error)
        if work is None:
            return {"theory": None}
        self._job = self._worker.submit(work)
        return {}

    def _collect(self, job: Future[dict[str, Any]], ties_move: bool) -> dict[str, Any]:
        """Return the news of a finished job, and set the pause before the next."""
        self._job, now = None, time.monotonic()
        # Ties move in every round, and the theory must not take the frames' time for as long.
        busy = now - self._asked_at if ties_move else 0
        self._rested_at = now + max(_REST_SECONDS, 3 * busy)
        try:
            return {"theory": job.result()}
        except InputError as error:
            return _no_theory(error)


def _no_theory(error: InputError) -> dict[str, Any]:
    return {"theory": {"problem": f"No theory here: {error}."}}


def _work_for(model: Any, charts: dict[str, str | None]) -> Callable[[], dict[str, Any]] | None:
    """The work that these charts need, with all its inputs read from the model now."""
    if "phase" in charts:
        now = model.measures()
        start = (model.round, now["q1"], now["q2"])
        axis = charts.get("bifurcation") or "gamma"
        return partial(_expression, theory.setting_of(model), axis, typical(model, "alpha"), start)
    if "influence" in charts:
        if reason := why_not_the_papers_rule(model):
            raise InputError(reason)
        sigma, trust = typical(model, "uncertainty"), typical(model, "trust")
        return partial(_influence, sigma, trust, model.variant)
    return None


def _expression(
    setting: dict[str, Any], parameter: str, alpha: float, start: tuple[int, float, float]
) -> dict[str, Any]:
    round_, q1, q2 = start
    # Q is an average of its start and of rewards, which lie within 1 of minus the cost. So these
    # bounds hold every fixed point and the whole path.
    rewards = [sign - setting[cost] for cost in ("cost1", "cost2") for sign in (-1, 1)]
    ends = 4 * np.array([-1, 1, q1, q2, *rewards])
    bounds = (np.floor(ends.min()) / 4, np.ceil(ends.max()) / 4)
    basins = theory.basins(bounds, resolution=201, **setting)
    nullclines = theory.nullclines(bounds, points=60, **setting)
    path = theory.trajectory(q1, q2, _TIMES if alpha else [0], **setting)
    return {
        "setting": setting,
        "bounds": bounds,
        "basins": basins.labels,
        "points": basins.points[["q1", "q2", "stable", "regime"]].to_dict("records"),
        "nullclines": _curves(nullclines, "piece", "q1", "q2", "group"),
        "path": {
            "round": round_ + path["t"].to_numpy() / (alpha or 1),
            "q": [path[q].to_numpy() for q in ("q1", "q2")],
            "expressing": [expit(setting["beta"] * path[q].to_numpy()) for q in ("q1", "q2")],
        },
        "nash": _nash(setting["cost1"], setting["cost2"]),
        "bifurcation": _bifurcation(setting, parameter) | {"start": q1},
    }


def _nash(cost1: float, cost2: float) -> dict[str, Any]:
    """The map as a few rectangles, since each of its borders runs along gamma or delta."""
    table = theory.nash_map({"gamma": _COHESIONS, "delta": _COHESIONS}, cost1=cost1, cost2=cost2)
    cells = table["regimes"].cat.codes.to_numpy().reshape(len(_COHESIONS), -1)
    columns, rows = (
        np.append(0, 1 + np.flatnonzero(np.diff(lines, axis=0).any(axis=1)))
        for lines in (cells.T, cells)
    )
    names = table["regimes"].cat.categories
    return {
        "gammas": np.append(_COHESIONS[columns], _COHESIONS[-1]),
        "deltas": np.append(_COHESIONS[rows], _COHESIONS[-1]),
        "regimes": [[names[code].split() for code in row] for row in cells[np.ix_(rows, columns)]],
    }


def _bifurcation(setting: dict[str, Any], parameter: str) -> dict[str, Any]:
    low, high = _BIFURCATION_SPANS[parameter]
    now = setting["cost1" if parameter == "cost" else parameter]
    if parameter == "cost" and setting["cost1"] != setting["cost2"]:
        parameter = "cost1"
    if np.isfinite(now):
        low, high = min(low, np.floor(2.4 * now) / 2), max(high, np.ceil(2.4 * now) / 2)
    found = theory.bifurcations(parameter, (low, high), **setting)
    return {
        "parameter": parameter,
        "span": (low, high),
        "now": now,
        "branches": _curves(found.branches, "branch", "at", "q1", "stable"),
        "events": found.events[["at", "q1"]].to_numpy().tolist(),
    }


def _curves(table: pd.DataFrame, by: str, x: str, y: str, note: str) -> list[dict[str, Any]]:
    return [
        {"x": piece[x].to_numpy(), "y": piece[y].to_numpy(), note: piece[note].iloc[0]}
        for _, piece in table.groupby(by)
    ]


def _influence(sigma: float, trust: float, variant: str) -> dict[str, Any]:
    gaps = np.linspace(0, max(min(1, 12 * sigma), 2 * sigma), 200)
    after = theory.bayes_update(0, sigma, gaps, sigma, trust, variant)
    return {
        "sigma": sigma,
        "trust": trust,
        "gaps": gaps,
        "opinion": after.opinion,
        "uncertainty": after.uncertainty - sigma,
        "trusting": theory.influence(gaps, sigma, sigma, 1, variant).opinion_change,
    }
