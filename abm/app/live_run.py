"""A model as it plays: its recording, and the changes that were made to it by hand."""

import copy
import time
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any, Self

import numpy as np

from abm.app.controls import checked
from abm.app.run_recording import NO_DENSITY, Recording, Row
from abm.app.scenario import Scenario
from abm.app.schedule_entries import Entry, as_entry, last_rounds
from abm.app.view import View
from abm.engine.assembly import engine_of
from abm.engine.model import PairModel
from abm.engine.parameters.declarations import MAX_ROUNDS
from abm.errors import InputError
from abm.parameters import alternatives

FRAME_SECONDS = 0.012
"""Work on a frame stops soon after this, so that a pause or a slider never waits long."""


class LiveRun:
    """One model from round 0 on, and the one description of its run.

    That is `exact`. The link, Replay, the downloads and the script are all made from it.
    """

    def __init__(self, scenario: Scenario, model: PairModel, choices: dict[str, str]) -> None:
        self.scenario, self.model, self.view = scenario, model, View(model, choices)
        self.parameters = scenario.parameters
        self._engine = engine_of(model)
        self.recording = Recording()
        self.changes: dict[int, dict[str, Any]] = {}
        """What was set by hand, by round."""
        self.pause_at: int | None = None
        """The round at which a replay ends."""
        self.is_shared = False
        """Whether a notebook's own code has got hold of the model, and so may change it."""
        self._failure: Exception | None = None
        """The error that broke off a round. The run cannot go on, since no script would."""
        self._changed_at: int | None = None
        """The last round in which the model was changed after it had been measured."""
        self._ties_freed_at: int | None = None
        """The round at which a change by hand first let ties move."""
        self._gestures: dict[int, Any] = {}
        self._without_effect: set[str] = set()
        """Parameters that were set and, in the same round, overridden: `cost` by `cost1` and
        `cost2`. A schedule that held all three would be refused, so they enter `changes` only when
        they take effect again."""
        self._scheduled_until = last_rounds(scenario.schedule)
        self._present_row: Row | None = None
        self._record()
        self._clear_history()

    def advance(self, rounds: int) -> bool:
        """Run these rounds, or as many as fit in a frame. Return whether play should stop here."""
        if rounds and self._failure:
            raise self._failure
        model, settings = self.model, self._engine.settings
        goal = model.round + rounds
        own_step = {"rounds_per_step": model.rounds_per_step}
        settings.update({"rounds_per_step": MAX_ROUNDS})  # so that only our rows are measured
        try:
            self._run_towards(goal if self.pause_at is None else min(goal, self.pause_at))
            self.row()  # now, while the model's history still holds its measures
        except Exception as error:
            self._failure = error
            self._forget_present()
            raise
        finally:
            settings.update(own_step)
        self._clear_history()
        if has_arrived := self.pause_at is not None and model.round >= self.pause_at:
            self.pause_at = None
        return has_arrived or not model.running

    def _run_towards(self, goal: int) -> None:
        model, deadline, chunk = self.model, time.perf_counter() + FRAME_SECONDS, 1
        while (now := model.round) < goal:
            model.advance(min(chunk, goal - now, self.recording.rounds_to_next(now)))
            self._forget_present()
            self._record()
            chunk *= 2
            if not model.running or time.perf_counter() > deadline:
                break

    def catch_up(self) -> None:
        """Take in what a notebook's own code has done to the model, such as running it on."""
        if not self.is_shared:
            return
        self._note_change()
        now, recording = self.row(), self.recording
        if recording.next_round < now.round:
            past = {row["round"]: row for row in self.model.history.to_dict("records")}
            while (round_ := recording.next_round) < now.round:
                measures = {name: past.get(round_, {}).get(name) for name in now.measures}
                densities = dict.fromkeys(now.densities, NO_DENSITY)
                recording.add(Row(round_, measures, now.live, densities))
        self._record()

    def change(self, given: Mapping[str, Any], gesture: Any = None) -> None:
        """Set parameters of the running model. Changes with the same `gesture` are one drag."""
        values, now = self._checked(given), self.model.round
        had_fixed_ties = not self.model.ties_move
        self.model.set(**values)
        if had_fixed_ties and self.model.ties_move:
            self._ties_freed_at = now
        names = {*self.changes.get(now, {}), *values, *self._without_effect}
        self._without_effect = set(filter(self._is_overridden, names))
        self.changes[now] = self._as_they_stand(names - self._without_effect)
        self._gestures[now] = object() if gesture is None else gesture
        # A schedule makes a round's changes all at once, so "degree" counts the ties after them.
        of_round = self._engine.changes.schedule.targets(now) | self.changes[now]
        if texts := {n: v for n, v in of_round.items() if isinstance(v, str) and n not in values}:
            self.model.set(**texts)
        self._note_change()
        self._record()

    def take_schedule(self, scenario: Scenario, model: PairModel) -> None:
        """Take the schedule of a scenario and its model, which agree with this run so far."""
        self._engine.changes.take_schedule_of(engine_of(model).changes)
        self.scenario, self.changes = scenario, {}
        self._scheduled_until = last_rounds(scenario.schedule)
        self._note_change()
        self._record()

    @property
    def no_schedule_repeats_it(self) -> bool:
        """Whether `unfollow` went up and back to 0 within this round, which no schedule can say.

        The model then picks partners as it does where ties move, and that gives another run.
        """
        model = self.model
        return model.round == self._ties_freed_at and not np.any(model.per_agent("unfollow"))

    def with_model(self, model: PairModel, choices: dict[str, str]) -> Self:
        """The same run, on a new model of `exact` that is brought to the present round."""
        model.advance(self.model.round)
        twin = copy.copy(self)
        twin.model, twin.view, twin._engine = model, View(model, choices), engine_of(model)
        twin._ties_freed_at = None
        twin._forget_present()
        twin._record()
        return twin

    def scenario_with_change(self, given: Mapping[str, Any]) -> Scenario:
        """The scenario whose schedule also has every change by hand, and this one."""
        values, now = self._checked(given), self.model.round
        replaced = alternatives(self.parameters, values)
        earlier = {n: v for n, v in self.changes.get(now, {}).items() if n not in replaced}
        changes = self.changes | {now: earlier | values}
        steps = [{"at": round_, **each} for round_, each in changes.items()]
        return replace(self.scenario, schedule=[*self.scenario.schedule, *steps])

    @property
    def locked(self) -> list[str]:
        """The parameters that cannot be set by hand, since the schedule will still change them."""
        names = [n for n, until in self._scheduled_until.items() if self.model.round <= until]
        return [*names, *alternatives(self.parameters, names)]

    @property
    def moves(self) -> list[Entry]:
        """The changes by hand since the run began to play, with one entry for a whole drag."""
        steps = [{"at": round_, **values} for round_, values in self.changes.items() if round_]
        drags = groupby(steps, lambda step: (self._gestures[step["at"]], step.keys()))
        return [as_entry(list(drag)) for _, drag in drags]

    @property
    def present(self) -> Scenario:
        """The scenario that starts with the controls as they now stand.

        A parameter that the schedule moves keeps its first value, since a ramp starts from that.
        So does one that would take its place, as gamma does for q11.
        """
        changed = self._without_effect.union(*self.changes.values())
        values = self._as_they_stand(changed | alternatives(self.parameters, changed))
        scheduled = {*self._scheduled_until, *alternatives(self.parameters, self._scheduled_until)}
        return self.scenario.with_values({n: v for n, v in values.items() if n not in scheduled})

    @property
    def exact(self) -> Scenario:
        """The scenario that repeats this run, with the moves as part of its schedule."""
        if self.model.round == 0:
            return self.present
        return replace(self.scenario, schedule=[*self.scenario.schedule, *self.moves])

    def row(self) -> Row:
        """The row of the present round, whether or not the recording keeps it."""
        if self._present_row is None:
            model = self.model
            live = {
                name: self._engine.settings[name] for name, p in self.parameters.items() if p.live
            }
            self._present_row = Row(model.round, self._measures(), live, self.view.densities())
        return self._present_row

    def _checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        values = checked(self.parameters, given)
        if held := values.keys() & self.locked:
            raise InputError(f"the schedule is in charge of {min(held)}; remove it there first")
        return values

    def _is_overridden(self, name: str) -> bool:
        own = self._engine.reader.by_group(name, self._engine.settings)
        return len(own) == self.scenario.group_count

    def _as_they_stand(self, names: set[str]) -> dict[str, Any]:
        """The values to give a model so that these parameters are as they now are.

        If gamma is set, q11 follows from it and is left out. If gamma has been unset, q11 keeps
        the value that gamma gave it, and so is put in.
        """
        now = self._engine.settings
        for name in set(names):
            others = set(self.parameters[name].replaces)
            names = names | others if now[name] is None else names - others
        return {name: now[name] for name in sorted(names)}

    def _record(self) -> None:
        if self.recording.is_due(self.model.round):
            self.recording.add(self.row())

    def _note_change(self) -> None:
        self._changed_at = self.model.round
        self._forget_present()

    def _forget_present(self) -> None:
        self._present_row = None
        self.view.forget_values()

    def _measures(self) -> dict[str, Any]:
        """The present measures. After a step they are in the history, which saves measuring.

        A parameter may have been changed since. Then they are taken again, unless the run could
        notice that.
        """
        has_changed = self.model.round == self._changed_at
        afresh = has_changed and self._engine.shortcuts.now().skip_rows
        return self._engine.history.measures(afresh=afresh)

    def _clear_history(self) -> None:
        """Empty the model's own history, which would grow without end."""
        self._engine.history.clear(keep=not self._engine.shortcuts.now().forget_rows)
