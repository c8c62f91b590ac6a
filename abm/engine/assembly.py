"""Builds the parts that run a model, in the one order in which a model starts.

1. The parameters are checked, and the network and the groups are made.
2. The agents' numbers get their parameters, and each `State` its `start`.
3. The model's `setup` runs. The agents are made, and their `__init__` runs, when it first asks for
   them or else after it.
4. The rest of a subclass's `__init__` runs.
5. Round 0 is measured.
"""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from abm.engine import overrides, rule
from abm.engine.agent import PairAgent, has_a_turn
from abm.engine.meetings.options import MeetingOptions
from abm.engine.parameters import of_agent_class
from abm.engine.parameters.changes import Changes
from abm.engine.parameters.declarations import own_parameters
from abm.engine.parameters.keywords import Keywords
from abm.engine.parameters.per_agent import ValueReader
from abm.engine.parameters.settings import Settings
from abm.engine.population.declarations import State, states_of
from abm.engine.population.numbers import AgentNumbers
from abm.engine.population.objects import Population
from abm.engine.running.clock import Clock
from abm.engine.running.driver import Driver
from abm.engine.running.evaluation import Evaluator
from abm.engine.running.history import History
from abm.engine.running.measuring import Measurer
from abm.engine.running.shortcuts import Shortcuts
from abm.engine.running.stopping import Stopping
from abm.engine.seeds import seed_for
from abm.engine.user_classes import has_own_step, users_members
from abm.errors import InputError
from abm.parameters import Parameter
from abm.support.global_chance import GlobalChance

if TYPE_CHECKING:
    from abm.engine.model import PairModel


class Engine:
    """The parts of one model. Other packages get it with `engine_of(model)`."""

    def __init__(self, model: "PairModel", keywords: Keywords) -> None:
        self._model, attributes = model, model.__dict__
        declared = own_parameters(type(model))
        overrides.check_model_class(type(model), set(declared))
        agent_class = _checked_agent_class(type(model), keywords.agent_class)

        own = {n: p for n, p in keywords.declarations.parameters.items() if p is declared.get(n)}
        of_agents = of_agent_class.parameters_of_agents(agent_class, own)
        of_agent_class.refuse_properties_read_ahead(agent_class, own)
        of_agent_class.refuse_replaced(agent_class, own, keywords.given.keys() & own.keys())
        given = keywords.given | of_agent_class.class_values(agent_class, of_agents)
        self.settings = settings = Settings(model, keywords.declarations, given, model.seed)
        attributes["_engine"] = self
        attributes["network"] = network = settings.build_network(settings)
        settings.update(settings.implied_by(network))
        _check_size(model)
        attributes["groups"] = groups = model._find_groups()
        overrides.check_agent_class(agent_class, type(model), has_groups=groups is not None)
        if model.rule is not None:
            agent_class = rule.following(model.rule, type(model), agent_class, tuple(of_agents))
        attributes["agent_class"] = agent_class
        _check_that_agents_act(model)

        states = states_of(agent_class)
        states |= {"group_code": State(0, len(groups.labels) - 1)} if groups else {}
        self.numbers = numbers = AgentNumbers(network.n, states, of_agents, settings)
        attributes["state"] = numbers.state
        self.reader = ValueReader(
            network, groups, model.seed, settings.parameters, model._own_forms()
        )
        self.options = options = MeetingOptions(
            settings, numbers, self.reader, agent_class, bool(model.synchronous)
        )
        attributes["_can_unfollow"] = options.has("unfollow")
        self.population = population = Population(model, agent_class, numbers, self._flush)
        self.changes = changes = Changes(model, options, population, self._flush)
        self.driver = changes.driver = driver = Driver(
            model, population, options, model._networks(), changes.follow_agent_class
        )
        self.evaluator = Evaluator(model, population, driver, model.seed, self._flush)
        self.measurer = Measurer(model, options, driver, self.evaluator)
        self.history = attributes["datacollector"] = history = History(
            model, self.measurer, driver.copies, settings
        )
        self.stopping = stopping = Stopping(model, model._check_measure)
        self.shortcuts = Shortcuts(model, population, driver, self.evaluator, history, stopping)
        self.clock = Clock(model, population, driver, history, stopping, self.shortcuts, changes)
        for name, reporters in keywords.reporters.items():
            history.use_reporters(name, reporters)
        self.own_starts: set[str] = set()
        """The `State`s whose start the agent class gives."""

    def __getstate__(self) -> dict[str, object]:
        self._flush()  # a copy of the model could no longer measure the waiting rows as they were
        return self.__dict__

    def _flush(self) -> None:
        self.history.flush()

    def set_up(self) -> None:
        """Give the agents their first values."""
        model, settings, changes = self._model, self.settings, self.changes
        changes.check_effect({name: settings[name] for name in settings.given}, settings)
        self._fill_in_numbers()
        self.driver.apply_options()
        with GlobalChance(seed_for(model.seed, "setup")):
            model.setup()
            if "__init__" in users_members(self.population.agent_class):
                self.population.all()
        changes.is_in_setup = False
        self.clock.end = model.rounds

    def _fill_in_numbers(self) -> None:
        numbers, reader, agent_class = self.numbers, self.reader, self.population.agent_class
        if reader.groups:
            numbers.assign("group_code", reader.groups.codes)
        for name in numbers.parameter_names:
            numbers.assign(name, reader.values_of(name, self.settings))
        others = (name for name in numbers.state_names if name not in numbers.parameter_names)
        for name, start in of_agent_class.class_values(agent_class, others).items():
            low, high = numbers.limits[name]
            form = Parameter(name=name, kind=float, low=low, high=high, per_agent=True)
            if name in numbers.sizes:  # each of a vector's numbers gets draws of its own
                for k, column in enumerate(numbers.state[name].T):
                    part = replace(form, name=f"{name}_{k}")
                    column[:] = reader.read_usual_forms(part, form.check(start))
            else:
                numbers.assign(name, reader.read_usual_forms(form, form.check(start)))
            self.own_starts.add(name)

    def begin(self) -> None:
        """Check the finished start, and measure round 0. Later calls do nothing."""
        model, history, settings = self._model, self.history, self.settings
        if history.has_begun:
            return
        if self.changes.is_in_setup:
            raise InputError("a model cannot run, and has no history, until its `setup` is over")
        model._finish_start()
        self._refuse_unstarted_states()
        self.population.show(self.numbers.state_names)
        self.changes.start_schedule()
        history.scheduled = scheduled = self.changes.schedule.names
        is_named = "unfollow" in settings.given or "unfollow" in scheduled
        self.measurer.expects_moves = is_named and self.options.has("unfollow")
        self.driver.apply_options()
        self.clock.begin()
        self.stopping.set(settings.option("until"), history.measures)
        if settings["compiled"] or self.options.synchronous:
            self.driver.is_compiled()  # now, since it may refuse the agents or the network

    def _refuse_unstarted_states(self) -> None:
        """Refuse a `State` that nothing has set, if its range does not include 0."""
        for name in self.numbers.state_names:
            low, high = self.numbers.limits[name]
            if not (low <= 0 <= high or np.any(self.numbers.state[name])):
                raise InputError(
                    f"{name} would start at 0, which is outside its range; give it a start, as in "
                    f"`{name} = abm.State(low, high, start=...)`, or set it in the model's `setup`"
                )

    def is_parameter(self, name: str) -> bool:
        """Whether an assignment to the model's attribute of this name sets a parameter."""
        if (parameter := self.settings.parameters.get(name)) is None:
            return False
        return parameter.live or name in self.settings.attribute_names or name == "compiled"

    def set_parameters(self, given: Mapping[str, object]) -> None:
        """Check and apply the values that a user sets. If one is refused, none is applied."""
        stopping = self.stopping
        before = stopping.until, stopping.reached
        is_condition = "until" in given and self.settings.parameters["until"].overridable
        if is_condition and self.history.has_begun:
            stopping.set(given["until"], partial(self.history.measures, afresh=True))
        try:
            self.changes.set(given)
        except BaseException:
            stopping.until, stopping.reached = before
            raise


def engine_of(model: "PairModel") -> Engine:
    """Return the parts that run a model."""
    return model._engine


def _checked_agent_class(model_class: type, chosen: object) -> type[PairAgent]:
    usual = getattr(model_class, "agent_class", PairAgent if chosen else None)
    if not (inspect.isclass(usual) and issubclass(usual, PairAgent)):
        raise InputError(f"{model_class.__name__} needs an `agent_class`, a kind of PairAgent")
    if not (inspect.isclass(chosen) and issubclass(chosen, usual)):
        raise InputError(f"agent_class must be a subclass of {usual.__name__}")
    return chosen


def _check_that_agents_act(model: "PairModel") -> None:
    if not (has_a_turn(model.agent_class) or has_own_step(type(model))):
        raise InputError(
            f"{type(model).__name__} needs a rule: `interact` in its agent class, or "
            "`rule = abm.Rule(function)`"
        )


def _check_size(model: "PairModel") -> None:
    """Refuse an attribute `n` that the network did not follow, having no such parameter."""
    wanted, n = getattr(model, "n", None), model.network.n
    is_parameter = "n" in model._engine.settings.network_keywords
    if isinstance(wanted, int) and wanted != n and not is_parameter:
        sizes = [name for name in model._engine.settings.network_keywords if name[:1] == "n"]
        way = f"set {' and '.join(sizes)}" if sizes else "give it a generator that takes n"
        raise InputError(
            f"{type(model).__name__} has n = {wanted:,}, but its network has {n:,} nodes; {way}"
        )
