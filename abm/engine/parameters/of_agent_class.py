"""Which of a model's parameters its agents have, and which their class replaces with its own."""

import inspect
from collections.abc import Iterable, Mapping

from abm.engine.compiler.effects import Effects
from abm.engine.population.declarations import (
    Replaceable,
    State,
    class_value,
    property_of,
    states_of,
)
from abm.engine.user_classes import users_classes, users_members
from abm.errors import InputError
from abm.parameters import Parameter


def parameters_of_agents(
    agent_class: type, parameters: Mapping[str, Parameter]
) -> dict[str, Parameter]:
    """Return the parameters that an agent reads as her attributes, like `alpha`.

    If a live parameter and a `State` have the same name, the `State` stores the parameter. One that
    is not live only gives `setup` a starting value for the `State`.
    """
    states, found = states_of(agent_class), {}
    for name, parameter in parameters.items():
        if parameter.per_agent and (parameter.live or name not in states):
            member = getattr(agent_class, name, None)
            if not (inspect.isfunction(member) or isinstance(member, Replaceable)):
                found[name] = parameter
    return found


def class_values(agent_class: type, names: Iterable[str]) -> dict[str, object]:
    """Return the values that an agent class gives these numbers, such as `{"alpha": 0.9}`."""
    names = users_members(agent_class).keys() & names  # none of our own classes has any
    return {
        name: value
        for name in sorted(names)
        if (value := class_value(agent_class, name)) is not None
    }


def refuse_replaced(
    agent_class: type, parameters: Mapping[str, Parameter], given: Iterable[str]
) -> None:
    """Refuse a parameter that is given although the agent class has its own value for it."""
    for name in given if users_classes(agent_class) else ():
        parameter = parameters[name]
        target = parameters[parameter.for_group[0]] if parameter.for_group else parameter
        own = [*[name] * bool(parameter.per_agent), *filter(None, [target.starts])]
        member = getattr(agent_class, name, None) if parameter.per_agent else None
        is_method = inspect.isfunction(member) and parameter.overridable
        if is_method or class_values(agent_class, own) or _is_hidden(agent_class, parameter):
            raise InputError(
                f"{name} would change nothing, since {agent_class.__name__} has its own; "
                "give it in only one place"
            )


def refuse_properties_read_ahead(agent_class: type, parameters: Mapping[str, Parameter]) -> None:
    """Refuse a property that replaces a parameter which the engine reads before a turn."""
    for name in users_members(agent_class).keys() & parameters.keys():
        parameter, member = parameters[name], getattr(agent_class, name)
        is_read_ahead = parameter.per_agent and (parameter.overridable or parameter.starts)
        if is_read_ahead and isinstance(member, property | State):
            raise InputError(
                f"{name} is needed before an agent's turn, so it cannot be a property or a State "
                f"of {agent_class.__name__}; give it as a parameter or a class attribute, or use "
                "another name"
            )


def _is_hidden(agent_class: type, parameter: Parameter) -> bool:
    """Whether a property replaces a parameter, and is sure never to read the model's value."""
    getter = property_of(agent_class, parameter.name) if parameter.per_agent else None
    if getter is None:
        return False
    effects = Effects(None, agent_class, lambda name: ()).add([getter])
    return not (effects.is_unknown or effects.names & {parameter.name, "model"})
