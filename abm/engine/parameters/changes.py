"""Changes the parameters of a model that has already been built.

A change can come from `model.set`, from assigning to an attribute such as `model.cost` or
`MyAgent.alpha`, or from the schedule. It is first checked, and then passed on to the settings, the
agents and the network.
"""

from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from abm.engine.compiler.lookups import watch
from abm.engine.meetings.options import MeetingOptions
from abm.engine.parameters.of_agent_class import class_values, refuse_replaced
from abm.engine.parameters.schedule import Schedule, check_live
from abm.engine.population.objects import Population
from abm.engine.running.driver import Driver
from abm.errors import InputError
from abm.parameters import check_names
from abm.support.pickling import DropsCachesOnCopy

if TYPE_CHECKING:
    from abm.engine.model import PairModel


class Changes(DropsCachesOnCopy):
    """Checks and applies the changes to one model's parameters."""

    driver: Driver

    def __init__(
        self,
        model: "PairModel",
        options: MeetingOptions,
        population: Population,
        before_change: Callable[[], None],
    ) -> None:
        self._model, self._options, self._population = model, options, population
        self._settings, self._reader = options.settings, options.reader
        self._numbers, self._before_change = population.numbers, before_change
        parameters = self._settings.parameters
        self.schedule = Schedule(None, {}, {})
        self.is_in_setup = True
        """During `setup`, a parameter may change even if it is not live."""
        self._scheduled_up_to = -1
        self._live = [name for name in self._numbers.parameter_names if parameters[name].live]
        self._class_values = class_values(population.agent_class, self._live)

    def set(self, given: Mapping[str, object]) -> dict[str, object]:
        """Check the values that a user gives, apply them, and return them as they were read."""
        parameters, settings = self._settings.parameters, self._settings
        check_names(given, parameters, self._model.name)
        changes = {name: parameters[name].check(value) for name, value in given.items()}
        for name, value in list(changes.items()):
            if parameters[name].live:
                continue
            if _is_same(value, settings[name]):  # as in `self.n = n`
                del changes[name]
            elif not self.is_in_setup:
                check_live(parameters, name)
            elif parameters[name].before_setup or name in settings.network_keywords:
                raise InputError(
                    f"{name} is needed before `setup`; set it in the body of the class, or give "
                    "it to `super().__init__`"
                )
        refuse_replaced(self._population.agent_class, parameters, changes)
        self.check_effect(changes, settings)
        self.apply(changes)
        return changes

    def apply(self, changes: dict[str, object]) -> None:
        """Apply values that have been checked. If one of them fails, none is applied."""
        settings, reader, numbers = self._settings, self._reader, self._numbers
        changes, network = settings.work_out(changes, settings, reader.network)
        masks = {
            n: m for n, m in reader.affected_by(changes).items() if n in numbers.parameter_names
        }
        after = ChainMap(changes, settings)  # type: ignore[arg-type]
        # Activity by degree is read from the ties as they are after these changes.
        later = reader if network is reader.network else replace(reader, network=network)
        values = {name: later.values_of(name, after) for name in masks}
        self._before_change()
        settings.update(changes)
        self._model.__dict__["network"] = reader.network = network
        for name, mask in masks.items():
            numbers.assign(name, values[name], mask)
        self._population.show(masks)
        self.driver.apply_options()

    def check_effect(self, changes: Mapping[str, object], before: Mapping[str, object]) -> None:
        """Refuse values that are in range, but that would have no effect on this model."""
        self._reader.refuse_overridden(changes, ChainMap(changes, before))  # type: ignore[arg-type]
        self._model._check_values(changes)
        self._options.check(changes)

    # The schedule.

    def start_schedule(self) -> None:
        """Check every scheduled change, so that a bad one fails before the run."""
        settings, reader = self._settings, self._reader
        self.schedule = schedule = Schedule(settings["schedule"], settings.parameters, settings)
        refuse_replaced(self._population.agent_class, settings.parameters, schedule.names)
        planned = dict(settings) if schedule.names else {}
        for round_ in schedule.turning_points:
            changes = schedule.due(round_, planned)
            self.check_effect(schedule.targets(round_), planned)
            planned.update(settings.work_out(changes, planned, reader.network)[0])
            for name in changes.keys() & self._numbers.parameter_names:
                reader.read(name, planned[name])
        self.follow_schedule()

    def take_schedule_of(self, other: "Changes") -> None:
        """Go on under another model's schedule, which must agree with ours on all past rounds."""
        other.schedule.starts = self.schedule.starts
        self.schedule, self._scheduled_up_to = other.schedule, -1
        self._settings.update({"schedule": other._settings["schedule"]})
        self.follow_schedule()

    def follow_schedule(self) -> bool:
        """Apply any changes that are still due at this round, and say whether there were some."""
        if not self.schedule.names or self._scheduled_up_to == (now := self.driver.round):
            return False
        if changes := self.schedule.due(now, self._settings):
            self.apply(changes)
        self._scheduled_up_to = now
        return bool(changes)

    def next_pause(self, limit: int) -> int:
        """Return the next round at which the schedule changes a value, or `limit` if sooner."""
        return self.schedule.next_after(self.driver.round, limit) if self.schedule.names else limit

    # Class attributes.

    def follow_agent_class(self) -> None:
        """Apply any class attribute, such as `MyAgent.alpha`, that has changed since last time."""
        if self._watches and self._watches[0]():
            return
        parameters, before = self._settings.parameters, self._class_values
        now = class_values(self._population.agent_class, self._live)
        changes = {name: parameters[name].default for name in before.keys() - now.keys()}
        changes |= {n: value for n, value in now.items() if not _is_same(value, before.get(n))}
        changes = {n: check_live(parameters, n).check(value) for n, value in changes.items()}
        if changes:
            self.check_effect(changes, self._settings)
            self.apply(changes)
        self._class_values = now
        self._population.setters.clear()
        self._watches[:] = [watch([(self._population.agent_class, name) for name in self._live])]

    @cached_property
    def _watches(self) -> list[Callable[[], bool]]:
        """The test of whether the class is unchanged, once there is one. A copy makes its own."""
        return []


def _is_same(a: object, b: object) -> bool:
    """Unpickling makes an equal value into another object, so identity is not enough."""
    are_plain = all(isinstance(x, int | float | str | list | tuple | np.ndarray) for x in (a, b))
    return a is b or (np.array_equal(a, b) if are_plain else type(a) is type(b) is dict and a == b)  # type: ignore[arg-type]
