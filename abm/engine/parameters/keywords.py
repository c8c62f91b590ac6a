"""Gathers what a model was given, in all the places where a Mesa user may write it.

A keyword of the call comes first, together with a Mesa `Scenario`. Then come the attributes that
`__init__` set before it called `super().__init__`, and last the body of the class.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from abm.engine.parameters.declarations import (
    OTHER_KEYWORDS,
    Declarations,
    declarations_of,
    own_parameters,
)
from abm.engine.seeds import as_seed
from abm.engine.user_classes import is_mentioned, users_members
from abm.errors import InputError

if TYPE_CHECKING:
    from abm.engine.model import PairModel

REPORTING = ("model_reporters", "agent_reporters", "datacollector")


class Keywords(NamedTuple):
    """The arguments of one model."""

    declarations: Declarations
    given: dict[str, object]
    """The values of parameters, still unchecked."""
    seed: int
    agent_class: object
    reporters: dict[str, object]
    """The values of `model_reporters`, `agent_reporters` and `datacollector`."""
    scenario: object


def gather_keywords(model: "PairModel", of_call: Mapping[str, object]) -> Keywords:
    """Collect a model's arguments, and remove from it the attributes that held some."""
    model_class, attributes = type(model), model.__dict__
    given = {n: v for n, v in of_call.items() if v is not None or n not in OTHER_KEYWORDS}
    scenario = None if "scenario" in own_parameters(model_class) else given.pop("scenario", None)
    of_scenario = _values_of(scenario, given)
    given |= of_scenario

    members = users_members(model_class)
    others = {name: given.pop(name, attributes.pop(name, None)) for name in OTHER_KEYWORDS}
    seeds = others["rng"], attributes.pop("seed", None), members.get("rng"), members.get("seed")
    reporters = {
        name: getattr(model, name, None) if others.get(name) is None else others[name]
        for name in REPORTING
    }

    network = attributes.get("default_network") if others["network"] is None else others["network"]
    declarations = declarations_of(model_class, network)
    for name in attributes.keys() & declarations.parameters.keys():
        if declarations.source.generated or name not in declarations.network_keywords:
            given.setdefault(name, attributes.pop(name))
    # A scenario may hold more than parameters, if the model looks into it.
    others_of_scenario = of_scenario.keys() - declarations.parameters.keys()
    agent_class = others["agent_class"] or getattr(model_class, "agent_class", None)
    classes = [cls for cls in (model_class, agent_class) if isinstance(cls, type)]
    if others_of_scenario and is_mentioned("scenario", classes):
        given = {name: value for name, value in given.items() if name not in others_of_scenario}
    return Keywords(
        declarations,
        given,
        as_seed(next((seed for seed in seeds if seed is not None), None)),
        agent_class,
        reporters,
        scenario,
    )


def _values_of(scenario: object, beside: Mapping[str, object]) -> dict[str, Any]:
    """Return the values in a Mesa `Scenario`. SolaraViz passes one on every reset."""
    if scenario is None:
        return {}
    if not hasattr(scenario, "to_dict"):
        raise InputError(f"scenario must be a Mesa Scenario, not {scenario!r:.60}")
    values = {n: v for n, v in vars(scenario).items() if v is not None and not n.startswith("_")}
    for name, value in values.items():
        if beside.get(name) is not None and beside[name] is not value:
            raise InputError(f"{name} is given both in the scenario and beside it")
    return values
