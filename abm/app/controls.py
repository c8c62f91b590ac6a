"""Which parameters the page offers, within which limits, and as what kind of control."""

import contextlib
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from abm.engine.model import PairModel
from abm.engine.parameters.declarations import own_parameters, parameters_on
from abm.errors import InputError
from abm.files.sources import SECOND_NETWORK
from abm.networks import NETWORKS, Network
from abm.parameters import REQUIRED, Parameter, check_names

MAX_AGENTS = 250_000
UPLOAD = "upload"
"""The name of the network that a tab's user has uploaded, or that `Laboratory` was given."""
OWN = "own"
"""The name of the network that a model's class brings with it, unless that is a registered one."""

_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_SET_BY_THE_PAGE = ("rounds", "rounds_per_step", "compiled")
_MINOR = (
    *("bandwidth", "share", "activity", "feed", "follow", "committed", "committed_by"),
    *("measure_committed", "extremist_side", "extremist_uncertainty"),
)
"""The sidebar folds these away, like optional parameters, while they have their defaults."""


def offered(model: type[PairModel], network: str) -> dict[str, Parameter]:
    """The parameters that a link or a field may set.

    Free text could name a file, so they are numbers, switches and choices. The exceptions are
    `group`, which is only looked up among the node attributes, `group_names`, which is only shown,
    and `scale`, which is two numbers.
    """
    own = own_parameters(model)
    declared = own if network in (UPLOAD, OWN) else parameters_on(model, network)
    parameters = {}
    for name, parameter in declared.items():
        if name == SECOND_NETWORK:
            sized = tuple(key for key, source in NETWORKS.items() if "n" in source.parameters)
            parameter = replace(parameter, kind=str, choices=sized)
        elif parameter.kind is int and name not in own:
            parameter = replace(parameter, high=min(parameter.high, MAX_AGENTS))
        is_safe_text = name in own and (
            name == "group" or (name in ("group_names", "scale") and parameter.overridable)
        )
        if is_safe_text:
            parameter = replace(parameter, kind=str)
        plain = parameter.kind in (int, float, bool) or parameter.choices
        if (plain or is_safe_text) and name not in _SET_BY_THE_PAGE:
            parameters[name] = parameter
    return parameters


def checked(parameters: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """Check values from a link or from fields. An empty one stands for the default."""
    check_names(given, parameters, "the page")
    values = {}
    for name, value in given.items():
        if isinstance(value, list | tuple | dict):
            raise InputError(f"{name} takes a single value in the page")
        is_empty = value is None or not str(value).strip()
        values[name] = default(parameters[name]) if is_empty else read(parameters[name], value)
    return values


def read(parameter: Parameter, value: Any) -> Any:
    """Check one value. A number may be typed as the page prints it, as in 1,000 or −0.2."""
    if isinstance(value, str):
        value = value.strip()
        with contextlib.suppress(ValueError):
            float(plain := value.replace("−", "-"))
            value = plain
        # In a decimal number, the comma could be meant as the point.
        if parameter.kind is int and _GROUPED_DIGITS.fullmatch(value):
            value = value.replace(",", "")
    return parameter.check(value)


def check_agents(network: Network) -> None:
    """Refuse a network with more nodes than the page can draw."""
    if network.n > MAX_AGENTS:
        raise InputError(
            f"the page takes up to {MAX_AGENTS:,} agents, not {network.n:,}; "
            "Python and `abm run` take more"
        )


def default(parameter: Parameter) -> Any:
    """A parameter's default or, since a page must start somewhere, a value within its range."""
    if parameter.default is not REQUIRED:
        return parameter.default
    if parameter.choices or parameter.kind is bool:
        return (*parameter.choices, False)[0]
    return parameter.kind(sum(slider_range(parameter)) / 2)


def slider_range(parameter: Parameter) -> tuple[float, float]:
    """The range worth exploring: as declared, or else a few times the default."""
    if parameter.slider:
        return parameter.slider[0], parameter.slider[-1]
    usual = parameter.default if isinstance(parameter.default, int | float) else 0
    reach = 5 * abs(usual) or (100 if parameter.kind is int else 1)
    low = parameter.low if math.isfinite(parameter.low) else -reach * (usual < 0)
    high = parameter.high if parameter.high < MAX_AGENTS else max(low, 0) + reach
    return (low if low < high else high - reach), high


def describe(parameter: Parameter) -> dict[str, Any]:
    """What the browser needs to draw a control."""
    control: dict[str, Any] = {
        "name": parameter.name,
        "help": parameter.help,
        "live": parameter.live,
        "optional": parameter.optional,
        "minor": parameter.name in _MINOR or (parameter.optional and parameter.name != "group"),
        "default": default(parameter),
    }
    if parameter.choices or parameter.kind is bool:
        choices = [[str(choice), str(choice)] for choice in parameter.choices]
        return {**control, "choices": choices or [["true", "yes"], ["false", "no"]]}
    if parameter.kind is str:
        return control
    return {
        **control,
        "range": slider_range(parameter),
        "whole": parameter.kind is int,
        "stops": parameter.slider if len(parameter.slider or ()) > 2 else None,
    }
