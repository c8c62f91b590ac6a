"""The values of a model's parameters and of its network's."""

import secrets
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from abm.engine.schedule import Schedule, check_live
from abm.engine.stopping import Until
from abm.errors import InputError
from abm.networks import Network
from abm.networks.registry import NetworkSource
from abm.parameters import SEED, Parameter, check_names, check_values, replaced, rivals, unmet_needs

MAX_ROUNDS = 10**12
SEED_LIMIT = 10**15
"""Seeds that we make have at most 15 digits, so that a spreadsheet keeps them."""

_OTHER_KEYWORDS = ("network", "rng", "agent_class", "model_reporters", "agent_reporters")


def joined_parameters(model_class: Any, source: NetworkSource) -> dict[str, Parameter]:
    """Join the declarations of a network and of a model. Refuse a name that both need."""
    own = dict(model_class.own_parameters())
    for name in sorted(own.keys() & source.parameters.keys()) if source.generated else ():
        if not own.pop(name).overridable:
            raise InputError(
                f'"{name}" is a parameter of both the {model_class.name} model and the '
                f"{source.name} network; rename the network's"
            )
    return {**source.parameters, **own}


class Settings(dict[str, Any]):
    """The present value of every parameter, by name."""

    def __init__(self, model_class: Any, source: NetworkSource, given: Mapping[str, Any]) -> None:
        self.source, self.given = source, frozenset(given)
        self.parameters = parameters = joined_parameters(model_class, source)
        self.of_network = [n for n, p in source.parameters.items() if parameters[n] is p]
        """The names that go to the network."""
        if "seed" in given:
            raise InputError('unknown parameter "seed"; give it as rng= or, in a command, --seed')
        check_names(given, [*parameters, *_OTHER_KEYWORDS], model_class.name, [model_class])
        super().__init__(check_values(parameters, given))
        entries = () if self["schedule"] is None else self["schedule"]
        self.schedule = Schedule(entries, parameters, self)
        for name, needed in unmet_needs(parameters, given).items():
            if needed not in self.schedule.names:
                raise InputError(f"{name} has no effect without {needed}; give both, or neither")
        if self.option("until") is not None:
            Until(self["until"])

    def option(self, name: str) -> Any:
        """Return an overridable parameter's value, or None if its name now means something else."""
        return self[name] if self.parameters[name].overridable else None

    @property
    def groups_are_in_file(self) -> bool:
        """Whether `group` names two columns of an edge list, which only its reader can follow."""
        is_read = "group" in self.source.parameters and not self.source.generated
        return is_read and "," in str(self["group"])

    def build_network(self, values: Mapping[str, Any], seed_for: Callable[[str], int]) -> Network:
        """Build the network from these values, with a seed that is derived from the model's."""
        seed = seed_for("network") if self.source.uses_chance else 0
        keywords = {name: values[name] for name in self.of_network}
        if self.groups_are_in_file:
            keywords["group"] = values["group"]
        return self.source.build(keywords, seed)

    def implied_by(self, network: Network) -> dict[str, Any]:
        """The values that a generator worked out, such as q11 from gamma."""
        return {name: value for name, value in network.implied.items() if name in self.of_network}

    def work_out(
        self,
        changes: dict[str, Any],
        before: Mapping[str, Any],
        network: Network,
        seed_for: Callable[[str], int],
    ) -> tuple[dict[str, Any], Network]:
        """Return the changes with all values that follow from them, and the network after them.

        Nothing is applied. A change of `gamma`, for example, also gives a new `q11` and a new
        network.
        """
        if changes.keys().isdisjoint(self.of_network):
            return changes, network
        replaced(self.parameters, changes)
        # The later change wins: setting q11 after gamma unsets gamma.
        for name in rivals(self.parameters, changes):
            if self.parameters[name].replaces and before[name] is not None:
                changes = {**changes, check_live(self.parameters, name).name: None}
        after = self.build_network({**before, **changes}, seed_for)
        if not after.labels.equals(network.labels):
            raise InputError(f"{', '.join(changes)} would change the nodes of a running model")
        return changes | self.implied_by(after), after


def with_scenario(keywords: dict[str, Any]) -> dict[str, Any]:
    """Add a Mesa `Scenario`'s values to the keywords. SolaraViz passes one on every reset."""
    scenario = keywords.pop("scenario")
    if not hasattr(scenario, "to_dict"):
        raise InputError(f"scenario must be a Mesa Scenario, not {scenario!r:.60}")
    for name, value in vars(scenario).items():
        if value is not None and not name.startswith("_"):
            if keywords.get(name) is not None and keywords[name] is not value:
                raise InputError(f"{name} is given both in the scenario and beside it")
            keywords[name] = value
    return keywords


def as_seed(rng: Any) -> int:
    """Turn whatever was given as `rng` into a whole number. For None, draw one."""
    if rng is None:
        return secrets.randbelow(SEED_LIMIT)
    if isinstance(rng, np.random.Generator | np.random.BitGenerator | np.random.SeedSequence):
        return int(np.random.default_rng(rng).integers(SEED_LIMIT))
    return SEED.check(rng)
