"""Everything that decides a run, checked against the page's limits."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from abm.app.classes import chosen_agent_class, model_class
from abm.app.controls import OWN, UPLOAD, checked, default, offered
from abm.app.presets import OPENING_NETWORKS, PRESETS
from abm.app.schedule_entries import Entry, checked_schedule, steps_of
from abm.engine.agent import PairAgent
from abm.engine.model import PairModel
from abm.engine.parameters.declarations import own_parameters, usual_network
from abm.engine.parameters.distributions import is_distribution
from abm.engine.parameters.schedule import TIMING
from abm.engine.seeds import SEED_LIMIT
from abm.engine.user_classes import is_mentioned, users_members
from abm.errors import InputError, suggest
from abm.networks import NETWORKS
from abm.parameters import REQUIRED, Parameter, alternatives, unmet_needs

SEED = Parameter(name="the seed", kind=int, low=0, high=SEED_LIMIT - 1)
SPEED = Parameter(name="speed", kind=float, low=1, high=100_000)
_USUAL_SPEED = 10
_SPARSE = "watts_strogatz"
_ABOUT_NODES = ("share", "committed_group", "scale")
"""These qualify the groups or a column, and so do not carry over to another network either."""

RawSettings = dict[str, Any]
"""A scenario as a link or `Laboratory` gives it: names and values that have not been checked."""


@dataclass(frozen=True)
class Scenario:
    """A model, its network, its values and its schedule. Methods return changed copies."""

    model: type[PairModel]
    network: str
    """A registered name, `UPLOAD` or `OWN`. It is never a path."""
    seed: int
    speed: float
    """Rounds a second, at which it is best watched."""
    values: dict[str, Any] = field(default_factory=dict)
    """The parameters that do not have their defaults."""
    schedule: list[Entry] = field(default_factory=list)
    preset: str | None = None
    """The preset that it grew from."""
    agent_class: type[PairAgent] | None = None
    """The user's subclass of the model's agent, if she chose one."""
    columns: Collection[str] = field(default=(), compare=False)
    """The network's node attributes, once it is built. "Attitude (1-7)" may be one of them."""
    group_count: int = field(default=2, compare=False)
    """Only a built model knows it. With a third group, `cost` acts beside `cost1` and `cost2`."""

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """Check some settings. If they name no model, they are changes to a preset."""
        given = dict(settings)
        preset = given.pop("preset", None)
        if preset is not None and preset not in PRESETS:
            raise InputError(f'unknown preset "{preset}"; {suggest(preset, PRESETS)}')
        if "model" not in given:
            return cls._from_preset(preset or next(iter(PRESETS)), given)
        model = model_class(given.pop("model"))
        if preset and PRESETS[preset].settings["model"] != model.name:
            preset = None
        seed = SEED.check(given.pop("seed", 1))
        usual_speed = getattr(model, "rounds_per_second", _USUAL_SPEED)
        speed = SPEED.check(given.pop("speed", usual_speed))
        network = given.pop("network", usual := opening_network(model))
        network = usual if network == usual else _known_network(network)
        agent_class = chosen_agent_class(model, given.pop("agent_class", None))
        schedule = given.pop("schedule", [])
        empty = cls(model, network, seed, speed, preset=preset, agent_class=agent_class)
        return empty.with_values(given).with_schedule(schedule)

    @classmethod
    def _from_preset(cls, name: str, changes: RawSettings) -> Self:
        others: RawSettings = {
            key: changes.pop(key) for key in ("seed", "speed", "agent_class") if key in changes
        }
        scenario = cls.of({"preset": name, **PRESETS[name].settings, **others})
        if (network := changes.pop("network", scenario.network)) != scenario.network:
            scenario = cls.of(scenario.settings_on(network))
        schedule = changes.pop("schedule", scenario.schedule)
        return scenario.with_values(changes).with_schedule(schedule)

    @property
    def settings(self) -> RawSettings:
        """The settings from which `of` makes this scenario again."""
        names: RawSettings = {"preset": self.preset, "model": self.model, "network": self.network}
        names["agent_class"] = self.agent_class
        rest = {"seed": self.seed, "schedule": self.schedule or None, "speed": self.speed}
        settings = names | self.values | rest
        return {name: value for name, value in settings.items() if value is not None}

    @property
    def parameters(self) -> dict[str, Parameter]:
        """The parameters that the page offers for this model and network."""
        return offered(self.model, self.network)

    @property
    def keywords(self) -> dict[str, Any]:
        """The values and the schedule as a model takes them.

        Controls are set one at a time, so some may have no effect just yet. A model refuses those.
        """
        parameters, values = self.parameters, dict(self.values)
        values |= {
            name: parameters[name].default for name in unmet_needs(parameters, values).values()
        }
        for name in self.values:
            if self.overridden_by(name):
                del values[name]
        others = {"agent_class": self.agent_class, "schedule": steps_of(self.schedule)}
        return values | {name: value for name, value in others.items() if value}

    @property
    def node_values(self) -> dict[str, Any]:
        """The values that refer to this network's nodes, such as the column of their opinions."""
        own = own_parameters(self.model)
        return {
            name: value
            for name, value in self.values.items()
            if name in own and not own[name].choices
            if name in _ABOUT_NODES or self._is_column(value)
        }

    def _is_column(self, value: object) -> bool:
        return isinstance(value, str) and (value in self.columns or not is_distribution(value))

    @property
    def changes_to_preset(self) -> list[str]:
        """The names of the settings in which it differs from its preset, but for seed and speed."""
        if self.preset is None:
            return []
        mine, original = self.settings, self.of({"preset": self.preset}).settings
        if self.network != original["network"]:
            return ["network"]
        names = {*mine, *original} - {"seed", "speed"}
        return sorted(name for name in names if mine.get(name) != original.get(name))

    def with_values(self, given: Mapping[str, Any]) -> Self:
        """Set these parameters, and unset any that would override them."""
        parameters = self.parameters
        needed = {name: default(p) for name, p in parameters.items() if p.default is REQUIRED}
        given = checked(parameters, given)
        undone = self.in_the_way_of([name for name, value in given.items() if value is not None])
        values = needed | {n: v for n, v in self.values.items() if n not in undone} | given
        changed = {name: v for name, v in values.items() if v != parameters[name].default}
        return replace(self, values=changed)

    def with_schedule(self, entries: Any) -> Self:
        """Replace the schedule."""
        return replace(self, schedule=checked_schedule(self.parameters, entries))

    def overridden_by(self, name: str) -> set[str]:
        """The groups' own values of a parameter, such as `cost1`, if every group has one."""
        parameters = self.parameters
        targets = {n: parameters[n].for_group for n in self.values}
        own = {n for n, target in targets.items() if target and target[0] == name}
        return own if len(own) == self.group_count else set()

    def in_the_way_of(self, names: Collection[str]) -> set[str]:
        """The values that must be unset for these to have an effect, as q11 must for gamma."""
        return alternatives(self.parameters, names).union(*map(self.overridden_by, names))

    def settings_for(self, model: str | type[PairModel]) -> RawSettings:
        """The settings of another model, on the same network if the user chose it."""
        settings: RawSettings = {"model": model, "seed": self.seed}
        if self.network == opening_network(self.model):
            return settings
        own = own_parameters(self.model)
        of_network = {name: value for name, value in self.values.items() if name not in own}
        return settings | {"network": self.network} | of_network

    def settings_on(self, network: str) -> RawSettings:
        """The settings on another network, without those that refer to this one or its nodes."""
        own = own_parameters(self.model)
        dropped = {*(self.values.keys() - own.keys()), *self.node_values, "schedule"}
        if network == UPLOAD and self.preset:  # her own data starts from defaults, as in Python
            original = PRESETS[self.preset].settings
            dropped |= {"preset", *(n for n, v in self.values.items() if v == original.get(n))}
        settings = {name: value for name, value in self.settings.items() if name not in dropped}
        schedule = [entry for entry in self.schedule if entry.keys() - TIMING <= own.keys()]
        return settings | {"network": network} | ({"schedule": schedule} if schedule else {})


def _known_network(name: Any) -> str:
    if not (isinstance(name, str) and name in (*NETWORKS, UPLOAD)):
        raise InputError(f'unknown network "{name}"; {suggest(str(name), NETWORKS)}')
    return name


def opening_network(model: type[PairModel]) -> str:
    """The network on which the page shows a model until its user picks another."""
    usual = OPENING_NETWORKS.get(model, usual_network(model))
    if not (isinstance(usual, str) and usual in NETWORKS):
        return OWN
    is_her_choice = not users_members(model).keys().isdisjoint(("network", "default_network"))
    return _SPARSE if usual == "complete" and not is_her_choice and _needs_ties(model) else usual


def _needs_ties(model: type[PairModel]) -> bool:
    """Where all are tied to all, no tie can move, and going through the neighbours is very slow."""
    agent_class = getattr(model, "agent_class", PairAgent)
    words = ("neighbours", "neighbors", "followers")
    return agent_class.moves_ties or any(is_mentioned(word, [model, agent_class]) for word in words)
