"""Handing one value to many runs, so that no run can spoil it for the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from abm.networks import Network
from abm.networks.registry import NetworkSource

_MOST_KEPT = 8
"""A schedule may ask for a new network in every round, and those must not pile up."""

BuiltNetworks = dict[Any, Network]
"""The networks that one task group has generated, by generator, seed and parameters."""


def for_one_run(value: Any, built: BuiltNetworks | None = None) -> Any:
    """Return a value that many runs share, free of any change that an earlier run has made to it.

    Lists, dicts and arrays are copied. With `built`, a generator reuses a network from there when
    its seed and parameters match.
    """
    if isinstance(value, Network):
        forget_graph(value)
    elif isinstance(value, NetworkSource) and built is not None:
        return _BuildsOnce(**vars(value), built=built)
    elif isinstance(value, np.ndarray):
        return value.copy()
    elif type(value) is list:
        return [entry if type(entry) is float else for_one_run(entry, built) for entry in value]
    elif type(value) is dict:
        return {key: for_one_run(entry, built) for key, entry in value.items()}
    return value


def forget_graph(network: Network) -> None:
    """Drop a network's cached networkx graph, since a run may have written on its nodes."""
    vars(network).pop("graph", None)


@dataclass(frozen=True)
class _BuildsOnce(NetworkSource):
    """A generator that remembers its networks, since drawing one may cost more than a run."""

    built: BuiltNetworks = field(default_factory=dict)

    def build(self, values: Mapping[str, Any], seed: int) -> Network:
        if not all(isinstance(value, str | int | float | None) for value in values.values()):
            return super().build(values, seed)
        if (key := (self.function, seed, *values.items())) not in self.built:
            if len(self.built) >= _MOST_KEPT:
                self.built.clear()
            self.built[key] = super().build(values, seed)
        forget_graph(self.built[key])
        return self.built[key]
