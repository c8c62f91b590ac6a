"""Reads a parameter's values for all agents from the various forms that users may give."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from abm.engine.distributions import draw, is_distribution
from abm.errors import InputError, suggest
from abm.parameters import Parameter


def read_values(model: Any, parameter: Parameter, given: Any) -> Any:
    """Read a number, a node attribute's name, a distribution, a mapping or a list.

    A mapping or a list has a value for each agent, or else for each group.
    """
    if isinstance(given, int | float | None):
        return given
    name, network, groups = parameter.name, model.network, model.groups
    value = given
    if isinstance(given, str):
        value = _from_text(model, parameter, given)
    elif isinstance(given, Mapping | pd.Series):
        entries = dict(given.items())
        value = _from_mapping(model, name, entries)
    try:
        values = np.array(value, dtype=float)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must be {parameter.allowed} for every agent: {error}") from None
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


def _from_mapping(model: Any, name: str, entries: dict[Any, Any]) -> list[Any]:
    """Read a value for each node by its label or, failing that, for each group by its label."""
    network, groups = model.network, model.groups
    by_position = dict(zip(network.positions(entries).tolist(), entries.values(), strict=True))
    missing = next((k for k in range(network.n) if k not in by_position), None)
    if missing is None:
        return [by_position[position] for position in range(network.n)]
    by_text = {str(label): value for label, value in entries.items()}
    if groups and by_text.keys() == set(map(str, groups.labels)):
        return [by_text[str(groups.labels[code])] for code in groups.codes.tolist()]
    raise InputError(f"{name} has no value for node {network.labels[missing]}")


def _from_text(model: Any, parameter: Parameter, text: str) -> np.ndarray:
    name, network = parameter.name, model.network
    if text in network.attributes:
        return network.attributes[text].to_numpy()
    if text.lower() == "degree" and name == "activity":
        return network.degree
    if is_distribution(text):
        return draw(name, text, network.n, model.seed_for(f"values of {name}"))
    hint = "as for attributes, " + suggest(text, map(str, network.attributes))
    if text.lstrip("+-")[:1].isdigit():
        hint = "write numbers like 1000 or 0.25"
    raise InputError(
        f'{name} must be {parameter.allowed}, a distribution such as "uniform(0, 1)" or a node '
        f'attribute, not "{text}"; {hint}'
    )


def by_group(model: Any, name: str, settings: Mapping[str, Any]) -> dict[int, str]:
    """Return the groups that have their own value of a parameter, as in `{0: "cost1"}`."""
    return {
        p.for_group[1] - 1: p.name
        for p in model.parameters.values()
        if p.for_group and p.for_group[0] == name and settings[p.name] is not None
    }


def values_of(model: Any, name: str, settings: Mapping[str, Any]) -> Any:
    """Return a parameter as one number or an array, with each group's own value filled in."""
    values = model.read_values(name, settings[name])
    for code, own in by_group(model, name, settings).items():
        values = np.where(model.groups.codes == code, settings[own], values)
    return values


def affected_by(model: Any, changes: Collection[str]) -> dict[str, np.ndarray | None]:
    """Return, for each agent's number that these changes set, a mask of the agents affected.

    None stands for all agents. Agents outside a mask keep any value that was set for them singly.
    """
    reached: dict[str, Any] = {name: None for name in changes if name in model.per_agent_names}
    for name in changes:
        if (target := model.parameters[name].for_group) and target[0] not in changes:
            members = model.groups.codes == target[1] - 1
            reached[target[0]] = members | reached.get(target[0], False)
    return reached


def refuse_overridden(model: Any, names: Collection[str], settings: Mapping[str, Any]) -> None:
    """Refuse a value such as `cost` if every group has its own, since no agent would get it."""
    for name in names if model.groups else ():
        own = by_group(model, name, settings)
        if len(own) == len(model.groups.labels):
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
