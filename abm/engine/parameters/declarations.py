"""Which parameters a model class has, and which its network adds."""

import inspect
import operator
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import mesa

from abm.engine.parameters.schedule import Schedule
from abm.engine.running.stopping import Until
from abm.engine.user_classes import is_mentioned, users_members
from abm.errors import InputError
from abm.files.sources import network_source
from abm.networks.registry import NetworkSource
from abm.parameters import (
    REQUIRED,
    Parameter,
    alternatives,
    check_names,
    check_values,
    declared_by_classes,
    unmet_needs,
)

if TYPE_CHECKING:
    from abm.engine.model import PairModel

MAX_ROUNDS = 10**12
OTHER_KEYWORDS = ("network", "rng", "agent_class", "model_reporters", "agent_reporters")
"""The keywords of a model that are not declared as parameters."""

_KNOWN: WeakKeyDictionary[type, tuple[dict[str, Parameter], list[object]]] = WeakKeyDictionary()
"""Each class's declarations, and the defaults that it had when they were read."""


def own_parameters(model_class: type) -> dict[str, Parameter]:
    """Return the declarations of a model class's parameters, with the live ones first."""
    if known := _KNOWN.get(model_class):
        parameters, defaults = known
        if all(map(operator.is_, _defaults(model_class, parameters), defaults)):
            return parameters
    found = declared_by_classes([c for c in model_class.__mro__ if c not in mesa.Model.__mro__])
    for name in _with_new_default(model_class, found):
        if hasattr(default := found[name].default, "__get__"):
            raise InputError(
                f"{name} is a parameter, so {model_class.__name__} cannot make it a property; "
                f"set self.{name} in the model's `setup` or `step`"
            )
        found[name] = replace(found[name], default=found[name].check(default))
    parameters = dict(sorted(found.items(), key=lambda item: _rank(item[1])))
    _KNOWN[model_class] = parameters, _defaults(model_class, parameters)
    return parameters


def _rank(parameter: Parameter) -> int:
    """The model's own live parameters come first, then live options such as `unfollow`."""
    return 2 if parameter.optional or not parameter.live else int(parameter.overridable)


def _defaults(model_class: type, parameters: Mapping[str, Parameter]) -> list[object]:
    return [getattr(model_class, name, REQUIRED) for name in parameters]


def _with_new_default(model_class: type, parameters: Mapping[str, Parameter]) -> list[str]:
    """List the parameters that a user's class gives another default, without declaring them."""
    found = []
    for name in parameters.keys() & users_members(model_class).keys():
        owner = next(base for base in model_class.__mro__ if name in vars(base))
        if name not in inspect.get_annotations(owner) and not inspect.isfunction(vars(owner)[name]):
            found.append(name)
    return found


def usual_network(model_class: "type[PairModel]") -> object:
    """Return the network that a class runs on unless it is given another."""
    for base in model_class.__mro__:
        for name in ("network", "default_network"):
            if name in vars(base):
                return getattr(base, name)
    raise AssertionError("PairModel has a default")


@dataclass(frozen=True)
class Declarations:
    """All the parameters of a model class on one source of networks."""

    model_class: "type[PairModel]"
    source: NetworkSource
    parameters: dict[str, Parameter]
    network_keywords: dict[str, str]
    """For each parameter that goes to the network, the keyword under which it gets it."""
    from_class_body: dict[str, object]
    """The values that the class gives its network, as `n = 50` does."""

    def check(self, given: Mapping[str, object]) -> dict[str, Any]:
        """Check names and ranges without building anything, and return every parameter's value."""
        parameters, model_class = self.parameters, self.model_class
        if "seed" in given:
            raise InputError('unknown parameter "seed"; give it as rng= or, in a command, --seed')
        check_names(given, [*parameters, *OTHER_KEYWORDS], model_class.name, [model_class])
        if self.from_class_body:
            displaced = alternatives(parameters, given.keys() & parameters.keys())
            given = {n: v for n, v in self.from_class_body.items() if n not in displaced} | {
                **given
            }
        values = check_values(parameters, given)
        scheduled = Schedule(values["schedule"], parameters, values).names
        for name, needed in unmet_needs(parameters, given).items():
            if needed not in scheduled and needed not in users_members(model_class):
                raise InputError(f"{name} has no effect without {needed}; give both, or neither")
        if parameters["until"].overridable and values["until"] is not None:
            Until(values["until"])
        return values


def declarations_of(model_class: "type[PairModel]", network: object = None) -> Declarations:
    """Join the declarations of a model class and of whatever was given as `network=`.

    If both have a parameter `p`, the generator's is called `network_p`. But `n` is always the
    number of nodes, and a model's `overridable` parameter gives up its name.
    """
    usual = usual_network(model_class)
    source = network_source(usual if network is None else network)
    own, names = dict(own_parameters(model_class)), {name: name for name in source.parameters}
    for keyword in own.keys() & names.keys():
        if not source.generated:
            del names[keyword]
        elif own[keyword].overridable:
            del own[keyword]
        elif keyword == "n":
            own["n"] = replace(own["n"], per_agent=False)
        else:
            names[keyword] = f"network_{keyword}"
    of_network = {name: _renamed(source.parameters[key], names) for key, name in names.items()}

    is_usual = network is None or (isinstance(network, str) and network == usual)
    members = users_members(model_class) if source.generated else {}
    is_for_network = partial(_is_for_network, model_class, is_usual)
    from_class_body = {
        name: of_network[name].check(members[name])
        for name in filter(is_for_network, members.keys() & of_network.keys() - own.keys())
        if not hasattr(members[name], "__get__")
    }
    for name, value in from_class_body.items():
        of_network[name] = replace(of_network[name], default=value)
    keywords = {name: keyword for keyword, name in names.items()}
    return Declarations(model_class, source, of_network | own, keywords, from_class_body)


def parameters_on(model_class: "type[PairModel]", network: object = None) -> dict[str, Parameter]:
    """Return the declarations of a model's parameters and of its network's, by name."""
    return declarations_of(model_class, network).parameters


def _renamed(parameter: Parameter, names: Mapping[str, str]) -> Parameter:
    replaces = tuple(names.get(name, name) for name in parameter.replaces)
    if (names[parameter.name], replaces) == (parameter.name, parameter.replaces):
        return parameter
    return replace(parameter, name=names[parameter.name], replaces=replaces)


def _is_for_network(model_class: "type[PairModel]", is_usual: bool, name: str) -> bool:
    """Whether a plain class attribute is meant for the generator that has a keyword of its name.

    A constant `k` that the user's code reads stays her own when she tries another generator.
    """
    classes = [model_class, getattr(model_class, "agent_class", object)]
    return is_usual or name == "n" or not is_mentioned(name, classes)
