"""Reads a parameter's values for all agents from the various forms that users may give."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from abm.engine.parameters.distributions import draw, is_distribution
from abm.engine.seeds import seed_for
from abm.errors import InputError, suggest
from abm.files.no_answer import refuse_missing_answers
from abm.networks import Groups, Network
from abm.parameters import Parameter

Values = float | np.ndarray | None
"""One number that all agents share, or an array with a number for each."""


@dataclass
class ValueReader:
    """Turns what a user gave for a parameter into the agents' values of it."""

    network: Network
    groups: Groups | None
    seed: int
    parameters: Mapping[str, Parameter]
    own_forms: Mapping[str, Callable[[Any], Values]]
    """Readers for the parameters that a model takes in forms of its own, as it does `committed`."""

    def values_of(self, name: str, settings: Mapping[str, Any]) -> Values:
        """Return a parameter as one number or an array, with each group's own value filled in."""
        values: Any = self.read(name, settings[name])
        for code, own in self.by_group(name, settings).items():
            values = np.where(self._group_codes == code, settings[own], values)
        return values

    def read(self, name: str, given: object) -> Values:
        """Read one parameter's value, in any of the forms that it takes."""
        if name in self.own_forms:
            return self.own_forms[name](given)
        return self.read_usual_forms(self.parameters[name], given)

    def read_usual_forms(self, parameter: Parameter, given: object) -> Values:
        """Read a number, a node attribute's name, a distribution, a mapping or a list.

        A mapping or a list has a value for each agent, or else for each group.
        """
        if isinstance(given, int | float | None):
            return given
        name, network, groups = parameter.name, self.network, self.groups
        value = given
        if isinstance(given, str):
            value = self._from_text(parameter, given)
        elif isinstance(given, Mapping | pd.Series):
            value = self._from_mapping(name, dict(given.items()))
        try:
            values = np.array(value, dtype=float)
        except (ValueError, TypeError) as error:
            wanted = f"{name} must be {parameter.allowed} for every agent"
            raise InputError(f"{wanted}: {error}") from None
        if values.ndim != 1:
            raise InputError(f"{name} must be a flat list, not a table of shape {values.shape}")
        if len(values) != network.n:
            if groups is None or len(values) != len(groups.labels):
                raise InputError(f"{name} has {values.size:,} values for {network.n:,} agents")
            values = values[groups.codes]
        fits = np.isfinite(values) & (values >= parameter.low) & (values <= parameter.high)
        if parameter.kind is int:
            fits &= values == np.floor(values)
        if not fits.all():
            bad = int(fits.argmin())
            origin = f', from "{given}"' if isinstance(given, str) else ""
            raise InputError(
                f"{name} must be {parameter.allowed}, not {values[bad]} "
                f'(node "{network.labels[bad]}"{origin})'
            )
        return values

    def _from_mapping(self, name: str, entries: dict[object, object]) -> list[object]:
        """Read a value for each node by its label or, failing that, for each group by its label."""
        network, groups = self.network, self.groups
        by_position = dict(zip(network.positions(entries).tolist(), entries.values(), strict=True))
        missing = next((k for k in range(network.n) if k not in by_position), None)
        if missing is None:
            return [by_position[position] for position in range(network.n)]
        by_text = {str(label): value for label, value in entries.items()}
        if groups and by_text.keys() == set(map(str, groups.labels)):
            return [by_text[str(groups.labels[code])] for code in groups.codes.tolist()]
        raise InputError(f"{name} has no value for node {network.labels[missing]}")

    def _from_text(self, parameter: Parameter, text: str) -> np.ndarray:
        name, network = parameter.name, self.network
        if text in network.attributes:
            refuse_missing_answers(network.attributes[text])
            return network.attributes[text].to_numpy()
        if text.lower() == "degree" and name == "activity":
            return network.degree
        if is_distribution(text):
            return draw(name, text, network.n, seed_for(self.seed, f"values of {name}"))
        hint = "as for attributes, " + suggest(text, map(str, network.attributes))
        if text.lstrip("+-")[:1].isdigit():
            hint = "write numbers like 1000 or 0.25"
        raise InputError(
            f'{name} must be {parameter.allowed}, a distribution such as "uniform(0, 1)" or a node '
            f'attribute, not "{text}"; {hint}'
        )

    # Parameters such as `cost1`, which give one group its own value of another.

    @property
    def _group_codes(self) -> np.ndarray:
        if self.groups is None:
            raise InputError("a value for one group needs groups; give group= too")
        return self.groups.codes

    @cached_property
    def _for_groups(self) -> dict[str, dict[int, str]]:
        found: dict[str, dict[int, str]] = {}
        for name, parameter in self.parameters.items():
            if parameter.for_group:
                target, number = parameter.for_group
                found.setdefault(target, {})[number - 1] = name
        return found

    def by_group(self, name: str, settings: Mapping[str, object]) -> dict[int, str]:
        """Return the groups that have their own value of a parameter, as in `{0: "cost1"}`."""
        candidates = self._for_groups.get(name, {})
        return {code: own for code, own in candidates.items() if settings[own] is not None}

    def affected_by(self, changes: Collection[str]) -> dict[str, np.ndarray | None]:
        """Return, for each parameter that these changes set, a mask of the agents affected.

        None stands for all agents. Those outside a mask keep any value of their own.
        """
        reached: dict[str, Any] = dict.fromkeys(changes)
        for name in changes:
            if (target := self.parameters[name].for_group) and target[0] not in changes:
                members = self._group_codes == target[1] - 1
                reached[target[0]] = members | reached.get(target[0], False)
        return reached

    def refuse_overridden(self, names: Collection[str], settings: Mapping[str, object]) -> None:
        """Refuse a value such as `cost` if every group has its own, since no agent would get it."""
        for name in names:
            own = self.by_group(name, settings)
            if self.groups and len(own) == len(self.groups.labels):
                raise InputError(
                    f"{name} would change nothing, since {' and '.join(own.values())} are set; "
                    f"leave out {name}, or one of those"
                )


def share_of(name: str, share: float, count: int) -> int:
    """Return how many of `count` agents a share is. Refuse a share above 0 that rounds to 0."""
    if share > 0 and round(share * count) == 0:
        raise InputError(
            f"{name} = {share:g} of {count:,} agents is nobody; give 0, or over {0.5 / count:.3g}"
        )
    return round(share * count)
