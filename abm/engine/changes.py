"""Changes the parameters of a model that has already been built.

A change can come from `model.set`, from assigning to an attribute such as `model.cost` or
`MyAgent.alpha`, or from the schedule. It is first checked, and then passed on to the settings, the
agents and the network.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from abm.engine import building, per_agent
from abm.engine.meeting_options import check_meeting_options
from abm.engine.schedule import check_live
from abm.parameters import check_names

READ_ONLY_ATTRIBUTES = ("network", "agent_class", "state", "seed", "rule")


def set_parameters(model: Any, given: Mapping[str, Any]) -> None:
    """Check the values that a user gives to a running model, and apply them."""
    parameters = model.parameters
    check_names(given, parameters, model.name)
    changes = {name: check_live(parameters, name).check(value) for name, value in given.items()}
    building.refuse_replaced(model.agent_class, parameters, changes)
    _check_effect(model, changes, model.settings)
    if "until" in changes and parameters["until"].overridable:
        model.run_clock.set_until(changes["until"])
    apply_changes(model, changes)


def apply_changes(model: Any, changes: dict[str, Any]) -> None:
    """Apply values that have been checked. If one of them fails, none is applied."""
    settings = model.settings
    changes, network = settings.work_out(changes, settings, model.network, model.seed_for)
    after, affected = settings | changes, per_agent.affected_by(model, changes)
    values = {name: per_agent.values_of(model, name, after) for name in affected}
    model.agent_numbers.before_change()
    settings.update(changes)
    attributes = {name: changes[name] for name in changes.keys() & model.parameter_attributes}
    vars(model).update(attributes, network=network)
    for name, agents in affected.items():
        model.agent_numbers.assign(name, values[name], agents)
    model.driver.arrange()
    if model.active_rule:
        model.active_rule = building.rule_of(model)  # a property may choose it by a parameter


def follow_class_attributes(model: Any, now: dict[str, Any]) -> None:
    """Apply any class attribute, such as `MyAgent.alpha`, that was changed since the last step."""
    before = model.class_values
    changes = {name: model.parameters[name].default for name in before.keys() - now.keys()}
    changes |= {name: value for name, value in now.items() if not _is_same(value, before.get(name))}
    if changes:
        changes = {name: model.parameters[name].check(value) for name, value in changes.items()}
        _check_effect(model, changes, model.settings)
        apply_changes(model, changes)
    model.class_values = now


def _is_same(a: Any, b: Any) -> bool:
    """Unpickling makes an equal value into another object, so identity is not enough."""
    return a is b or bool(np.array_equal(a, b))


def check_settings_and_schedule(model: Any) -> None:
    """Check the given values and every scheduled change, so that a bad one fails before the run."""
    settings, schedule = model.settings, model.settings.schedule
    planned = dict(settings)
    building.refuse_replaced(model.agent_class, model.parameters, schedule.names)
    _check_effect(model, {name: planned[name] for name in settings.given}, planned)
    for round_ in schedule.turning_points:
        changes = schedule.due(round_, planned)
        _check_effect(model, schedule.targets(round_), planned)
        planned.update(settings.work_out(changes, planned, model.network, model.seed_for)[0])
        for name in changes.keys() & model.per_agent_names:
            model.read_values(name, planned[name])


def add_parameter_attributes(model: Any) -> None:
    """Make the network's parameters attributes too, and send assignments to them through `set`.

    A parameter of the network is left out if the model already uses its name for something else.
    """
    settings = model.settings
    unused = {
        n for n in settings.of_network if n not in vars(model) and not hasattr(type(model), n)
    }
    vars(model).update({name: settings[name] for name in unused})
    model.parameter_attributes = frozenset(unused | (model.parameters.keys() - settings.of_network))
    live = (name for name, parameter in model.parameters.items() if parameter.live)
    model.watched_attributes = frozenset(
        (*model.parameter_attributes, *live, *READ_ONLY_ATTRIBUTES)
    )


def _check_effect(model: Any, changes: Mapping[str, Any], before: Mapping[str, Any]) -> None:
    """Refuse values that are in range, but that would have no effect on this model."""
    after = {**before, **changes}
    per_agent.refuse_overridden(model, changes.keys() & model.per_agent_names, after)
    model.check_values(changes)
    check_meeting_options(model, changes)
