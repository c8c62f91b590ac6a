"""The reporters that a user gives, in any of the forms that Mesa's DataCollector takes."""

from collections.abc import Mapping
from typing import Any

import mesa

from abm.engine.population.snapshots import snapshot
from abm.errors import InputError


def as_reporters(name: str, given: object) -> dict[Any, Any]:
    """Check the value of `model_reporters` or `agent_reporters`."""
    if not isinstance(given, Mapping | None):
        raise InputError(f"{name} must be a dict, as for mesa.DataCollector")
    return dict(given or {})


def check_collector(given: object) -> mesa.DataCollector:
    """Refuse a `datacollector` that would do more than its reporters say."""
    if type(given) is not mesa.DataCollector:
        raise InputError(
            f"datacollector must be a plain mesa.DataCollector, not {type(given).__name__}; keep "
            "any other under a name of your own, and collect it in the model's `step`"
        )
    return given


class AgentReporter:
    """Wraps an agent reporter.

    Unlike Mesa's own wrappers, it can be pickled. It also records a copy of the value, so that an
    agent who goes on changing a list does not change the earlier rows.
    """

    def __init__(self, reporter: Any) -> None:
        self._reporter = reporter

    def __call__(self, agent: mesa.Agent) -> object:
        reporter = self._reporter
        if isinstance(reporter, str):
            value = attribute_or_none(agent, reporter)
        elif isinstance(reporter, list):
            value = reporter[0](agent, *reporter[1])
        else:
            value = reporter(agent)
        return snapshot(value)


def attribute_or_none(owner: object, name: str) -> object:
    """Read an attribute that may be missing, as Mesa does, but let a property's error through."""
    return getattr(owner, name) if hasattr(type(owner), name) else getattr(owner, name, None)
