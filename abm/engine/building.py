"""The steps in building a model that depend on its agent class."""

import inspect
from collections.abc import Container, Iterable, Mapping
from typing import Any

from abm.engine import per_agent
from abm.engine.agent import PairAgent
from abm.engine.declarations import (
    Noise,
    Replaceable,
    State,
    add_number_attributes,
    property_of,
    states_of,
)
from abm.engine.numbers import AgentNumbers
from abm.engine.rule import Rule
from abm.errors import InputError
from abm.parameters import Parameter


def choose_agents(
    model_class: Any, chosen: Any, given: Mapping[str, Any]
) -> tuple[type, dict[str, Any], dict[str, Any]]:
    """Check the agent class, and collect the values that it sets as class attributes.

    Returns three things: the agent class; the model's keywords, with the class's values of
    parameters added; and the class's starting values for any `State`.
    """
    usual = getattr(model_class, "agent_class", None)
    if not (inspect.isclass(usual) and issubclass(usual, PairAgent)):
        raise InputError(f"{model_class.__name__} needs an `agent_class`, a kind of PairAgent")
    agent_class = usual if chosen is None else chosen
    if not (inspect.isclass(agent_class) and issubclass(agent_class, usual)):
        raise InputError(f"agent_class must be a subclass of {usual.__name__}")
    _refuse_methods_for_properties(usual, agent_class)
    parameters = [name for name, p in model_class.own_parameters().items() if p.per_agent]
    values = add_number_attributes(
        usual, agent_class, [*parameters, *states_of(agent_class), "group_code"]
    )
    refuse_replaced(agent_class, model_class.own_parameters(), given, values)
    values = {name: int(v) if isinstance(v, bool) else v for name, v in values.items()}
    starts = {name: values.pop(name) for name in values.keys() - parameters}
    return agent_class, {**given, **values}, starts


def refuse_replaced(
    agent_class: type,
    parameters: Mapping[str, Parameter],
    given: Iterable[str],
    set_by_class: Container[str] = (),
) -> None:
    """Refuse a parameter that is given although the agent class has its own value for it.

    Also refuse a property that replaces a parameter which the engine reads before a turn. `given`
    holds the names that the user gave, and `set_by_class` those that the class sets as attributes.
    """
    agent = agent_class.__name__
    for name, parameter in parameters.items():
        found = getattr(agent_class, name, None) if parameter.per_agent else None
        getter = property_of(agent_class, name) if parameter.per_agent else None
        is_read_ahead = parameter.overridable or parameter.starts
        if is_read_ahead and isinstance(found, property):
            raise InputError(
                f"{name} is needed before an agent's turn, so it cannot be a property or a State "
                f"of {agent}; give it as a parameter or a class attribute, or use another name"
            )
        # A property may build on the parameter, as with `super().trust` or `self.model.trust`.
        ignores = getter and name not in getter.__code__.co_names
        is_method = inspect.isfunction(found) and parameter.overridable
        target = parameter.for_group[0] if parameter.for_group else name
        has_own = name in set_by_class or parameters[target].starts in set_by_class
        if name in given and (ignores or is_method or has_own):
            raise InputError(
                f"{name} would change nothing, since {agent} has its own; give it in only one place"
            )


def numbers_of_agents(model_class: Any, agent_class: type, own: Mapping[str, Parameter]) -> Any:
    """Return the names of the parameters that an agent reads as her attributes, like `alpha`.

    If a live parameter and a `State` have the same name, the `State` stores the parameter. That
    does not apply in a model with a `Rule`, where `p.level` and `me.level` are two different
    numbers. A parameter that is not live only gives `setup` a starting value for the `State`.
    """
    names = set()
    for name, parameter in own.items():
        found = getattr(agent_class, name, None)
        if isinstance(found, State):
            owner = next(base for base in model_class.__mro__ if name in vars(base))
            is_held = parameter.live and getattr(owner, "rule", None) is None
        else:
            is_held = not (inspect.isfunction(found) or isinstance(found, Replaceable))
        if parameter.per_agent and is_held:
            names.add(name)
    return frozenset(names)


def make_numbers(model: Any) -> AgentNumbers:
    """Allocate the agents' numbers, and fill in their groups and their parameters."""
    states = states_of(model.agent_class)
    if not states:
        name = model.agent_class.__name__
        raise InputError(f"{name} needs some state, such as `opinion = State()`")
    if model.groups:
        states["group_code"] = State(0, len(model.groups.labels) - 1)
    parameters = {n: p for n, p in model.parameters.items() if n in model.per_agent_names}
    numbers = AgentNumbers(model.network.n, states, parameters)
    if model.groups:
        numbers.assign("group_code", model.groups.codes)
    for name in parameters:
        numbers.assign(name, per_agent.values_of(model, name, model.settings))
    return numbers


def start_states(model: Any, set_by_class: Mapping[str, Any]) -> None:
    """Give each `State` the starting value that a class attribute or its declaration names."""
    for name, state in states_of(model.agent_class).items():
        if state.start is not None and name in model.parameters:
            raise InputError(f"{name} is a parameter of the model, so its State can have no start")
        if (start := set_by_class.get(name, state.start)) is not None:
            form = Parameter(name=name, kind=float, low=state.low, high=state.high, per_agent=True)
            model.agent_numbers.assign(name, per_agent.read_values(model, form, form.check(start)))


def refuse_unstarted_states(model: Any) -> None:
    """Refuse a `State` that nothing has set, if its range does not include 0."""
    for name, state in states_of(model.agent_class).items():
        if not (state.low <= 0 <= state.high or model.state[name].any()):
            raise InputError(
                f"{name} would start at 0, which is outside its range; give it a start, as in "
                f"`{name} = abm.State(low, high, start=...)`, or set it in the model's `setup`"
            )


def _refuse_methods_for_properties(usual: type, agent_class: type) -> None:
    """Refuse a subclass that overrides a property, such as `p_express`, with a method."""
    added = (base for base in agent_class.__mro__ if base not in usual.__mro__)
    for name in (name for base in added for name in vars(base)):
        if property_of(usual, name) and inspect.isfunction(getattr(agent_class, name)):
            raise InputError(f"{agent_class.__name__}.{name} needs @property above its def")


def keep_changed_parameters(model: Any) -> None:
    """Pass on to the agents any parameter that `setup` has assigned to."""
    for name in model.per_agent_names & model.agent_numbers.parameters.keys():
        if (value := vars(model)[name]) is not model.settings[name]:
            model.settings[name] = model.parameters[name].check(value)
            model.agent_numbers.assign(name, per_agent.values_of(model, name, model.settings))


def rule_of(model: Any) -> Rule | None:
    """Return the model's `Rule` or None. Refuse a rule that would never be called."""
    rule, name = model.rule, type(model).__name__
    acts = any(
        getattr(model.agent_class, method) is not getattr(PairAgent, method)
        for method in ("step", "interact")
    )
    if not isinstance(rule, Rule | None) or not (rule or acts or model.has_own_step()):
        raise InputError(
            f"{name} needs a rule: `interact` in its agent class, or `rule = abm.Rule(function)`"
        )
    for base in type(model).__mro__ if rule else ():
        # A model that was written without a rule has agents that may never ask for one.
        if "agent_class" in vars(base) and getattr(base, "rule", None) is None:
            interact = base.agent_class.interact  # type: ignore[attr-defined]
            if interact is not PairAgent.interact and not hasattr(interact, "yields_to_rule"):
                raise InputError(
                    f"{name}'s rule would never run, since {interact.__qualname__} does not call "
                    "it; override `interact` in a subclass of that agent instead"
                )
    return rule


def noise_of(model: Any) -> Noise:
    """Return the declaration of a meeting's random numbers: the rule's, or else the agent's."""
    if rule := model.active_rule:
        return Noise(*rule.noise, law=rule.law)
    return model.agent_class.meeting_noise


def has_own_init(agent_class: type) -> bool:
    """Whether the agent class defines `__init__`, which must then be run for every agent."""
    added = (base for base in agent_class.__mro__ if base not in PairAgent.__mro__)
    return any("__init__" in vars(base) for base in added)


def measures_from_state_alone(model_class: type) -> bool:
    """Whether every `measure` along the class's bases is marked `@from_state_alone`."""
    measures = (vars(base)["measure"] for base in model_class.__mro__ if "measure" in vars(base))
    return all(hasattr(measure, "from_state_alone") for measure in measures)
