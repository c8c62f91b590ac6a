"""What a worker does: build each task's model, run it, and keep its outcome."""

import math
import random
import time
import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from abm.engine.assembly import engine_of
from abm.engine.model import PairModel
from abm.engine.population.tables import agent_columns
from abm.engine.running.fingerprint import fingerprint
from abm.engine.running.lanes import advance_together, can_share_lanes
from abm.engine.seeds import SEED_LIMIT
from abm.errors import InputError
from abm.experiments.column_kinds import to_json
from abm.experiments.running.shared_values import BuiltNetworks, for_one_run, forget_graph
from abm.experiments.running.tasks import Answer, Bundle, Outcome, Shared, Task, pack_table
from abm.support.global_chance import GlobalChance, disposable_chance
from abm.support.installed import is_installed, module_of

_MOST_AGENTS_TOGETHER = 2_000_000
"""Runs that go side by side are all in memory at once, so fewer large ones go together."""
_LONGEST_ERROR = 1000


@dataclass
class Runner:
    """Makes runs. It holds all that they have in common, and each worker gets a copy once.

    Parameters
    ----------
    series
        Which rows of each history to keep: none for 0, one in so many rounds for another number,
        or those of the rounds in a tuple.
    agents
        Whether to keep the agents' final states.
    """

    series: int | tuple[int, ...] = 0
    agents: bool = False
    shared: dict[Shared, Any] = field(default_factory=dict)
    _warnings_shown: set[str] = field(default_factory=set, init=False)

    def share(self, name: str, identity: str, value: Any) -> Shared:
        """Store a value that many tasks use, and return the key that they carry in its place.

        Share everything before a pool starts. Different values need different identities.
        """
        self.shared[shared := Shared(name, identity)] = value
        return shared

    def run(self, bundles: list[Bundle], time_limit: float) -> Answer:
        """Make the runs. Stop early after `time_limit` seconds, so that slow runs get saved."""
        start, outcomes = time.perf_counter(), []
        # Runs seed `random` and `np.random`, and the caller's own streams must not notice.
        with GlobalChance(0), warnings.catch_warnings(record=True) as caught:
            for finished in (some for bundle in bundles for some in self._run_bundle(bundle)):
                outcomes += finished
                if time.perf_counter() - start > time_limit:
                    break
        told = dict.fromkeys((str(w.message), _portable(w.category)) for w in caught)
        return Answer(outcomes, time.perf_counter() - start, list(told))

    def show_warnings(self, answer: Answer) -> None:
        """Show each warning of the runs once, however many runs and workers give it."""
        for text, category in answer.warnings:
            if text not in self._warnings_shown:
                self._warnings_shown.add(text)
                warnings.warn(text, category, stacklevel=2)

    def _build(self, task: Task, built: BuiltNetworks | None = None) -> PairModel:
        """Seed `random` and `np.random` from a task's seed, and build its model."""
        keywords = {
            name: for_one_run(self.shared[value], built) if isinstance(value, Shared) else value
            for name, value in task.keywords.items()
        }
        random.seed(task.seed + SEED_LIMIT)  # the seed itself would repeat `model.random`
        np.random.seed(divmod(task.seed, 2**32))  # noqa: NPY002
        model_class = self.shared[task.model]
        # A model's own __init__ may run some rounds, whose streams must be kept between steps.
        with disposable_chance() if model_class.__init__ is PairModel.__init__ else nullcontext():
            model = model_class(**keywords, rng=task.seed)
        return model

    def _outcome(self, task: Task, model: PairModel) -> Outcome:
        """Collect a finished model's last measures, and its series and agents if wanted."""
        if task.traces:
            return Outcome(task.id, None, fingerprint(model, task.traces))
        history = engine_of(model).history.model_vars
        final = {name: values[-1] for name, values in history.items()} | _group_labels(model)
        if engine_of(model).stopping.is_set:
            final["reached"] = model.reached
        series = agents = None
        if self.series and task.trial_turns is None:
            rows = self._series_rows(np.array(history["round"]))
            series = pack_table({n: [values[row] for row in rows] for n, values in history.items()})
        if self.agents and task.trial_turns is None:
            agents = pack_table({"node": model.network.labels, **agent_columns(model)})
        return Outcome(task.id, None, to_json(final), series, agents)

    def _series_rows(self, rounds: np.ndarray) -> list[int]:
        """Return the positions in a history of the rows that the series keeps."""
        if isinstance(self.series, tuple):
            return np.flatnonzero(np.isin(rounds, self.series)).tolist()
        firsts = np.unique(rounds // self.series, return_index=True)[1]
        return np.union1d(firsts, len(rounds) - 1).tolist()

    def _stops(self, task: Task, model: PairModel) -> list[int]:
        """List the rounds at which to pause a run so that they get a row, ending with its last."""
        rounds, step = task.keywords["rounds"], model.rounds_per_step
        if task.trial_turns is not None:
            return [min(rounds, math.ceil(task.trial_turns / model.network.n))]
        waves = [r for r in self.series if r < rounds] if isinstance(self.series, tuple) else []
        return [*waves, rounds] if any(wave % step for wave in waves) else [rounds]

    def _run_bundle(self, bundle: Bundle) -> Iterator[list[Outcome]]:
        """Yield outcomes as they are ready: one at a time, or many that ran side by side."""
        waiting: list[tuple[Task, PairModel]] = []
        built: BuiltNetworks | None = {} if len(bundle) > 1 else None
        for task in bundle:
            try:
                model = self._build(task, built)
                waits = len(bundle) > 1 and task.trial_turns != 0 and _suits_lanes(model)
            except (Exception, SystemExit) as error:
                yield [_failure(task, error)]
                continue
            if not waits:
                yield [self._run_alone(task, model)]
                continue
            waiting.append((task, model))
            if len(waiting) * model.network.n >= _MOST_AGENTS_TOGETHER:
                yield self._run_together(waiting)
                waiting = []
        if waiting:
            yield self._run_together(waiting)

    def _run_alone(self, task: Task, model: PairModel | None = None) -> Outcome:
        try:
            model = self._build(task) if model is None else model
            for stop in self._stops(task, model):
                if model.running:  # or else another call would go on with a run that has stopped
                    model.advance(max(0, stop - model.round))
            return self._outcome(task, model)
        except (Exception, SystemExit) as error:
            return _failure(task, error)
        finally:
            _free(model)

    def _run_together(self, runs: list[tuple[Task, PairModel]]) -> list[Outcome]:
        """Run models side by side, and again one by one if that may have changed a result.

        That is so if any of them fails, or if building one has changed something that another
        reads, such as a class attribute.
        """
        try:
            if not all(engine_of(model).shortcuts.is_unchanged() for _, model in runs):
                raise _Disturbed
            for stop in self._stops(*runs[0]):
                running = [model for _, model in runs if model.running]
                for error in filter(None, advance_together(running, stop)):
                    raise error
            outcomes = [self._outcome(task, model) for task, model in runs]
        except (Exception, SystemExit):
            outcomes = []
        for _, model in runs:
            _free(model)
        return outcomes or [self._run_alone(task) for task, _ in runs]


class _Disturbed(Exception):
    """Runs that were built one after another no longer see what each would have seen alone."""


def _suits_lanes(model: PairModel) -> bool:
    """Say whether a model should wait, to be run side by side with the rest of its bundle.

    A model that calls Python code in every step is slow, so it is better run and saved at once. A
    model that has used its networkx graph must run at once too: it may have written on the graph,
    and the next model may share that network.
    """
    return "graph" not in vars(model.network) and can_share_lanes(model)


def _free(model: PairModel | None) -> None:
    """Release a model's arrays now, or its reference cycles would keep them for a while."""
    if model is not None:
        for layer in model.driver.layers:
            forget_graph(layer.network)
        model.__dict__.clear()


def _failure(task: Task, error: BaseException) -> Outcome:
    bad_input = isinstance(error, InputError)
    text = str(error) if bad_input else f"{type(error).__name__}: {error}"
    return Outcome(task.id, " ".join(text.split())[:_LONGEST_ERROR], bad_input=bad_input)


def _group_labels(model: PairModel) -> dict[str, str]:
    """Return the columns `group1_label` and so on, unless the labels are just 1, 2 and so on."""
    labels = model.groups.labels if model.groups else ()
    if labels == tuple(range(1, len(labels) + 1)):
        return {}
    return {f"group{number}_label": str(label) for number, label in enumerate(labels, 1)}


def _portable(category: type[Warning]) -> type[Warning]:
    """Return the nearest base class of a warning that another process can import and unpickle."""
    return next(kind for kind in category.__mro__ if is_installed(module_of(kind)))
