"""Network generators by name, and how a model calls one."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, Self

import networkx as nx

from abm.errors import InputError
from abm.networks.network import Network
from abm.networks.sparse import SparseNetwork
from abm.parameters import Function, Parameter, declared, documented
from abm.support.global_chance import GlobalChance


@dataclass(frozen=True)
class NetworkSource:
    """A way to get a network, and the keywords that it takes."""

    name: str
    function: Callable[..., Any]
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    seeded: bool = False
    """Whether the function has a `seed` keyword, which then gets a seed from the model's."""
    generated: bool = False
    """Whether it is a registered generator, rather than a user's graph or file."""
    uses_chance: bool = False
    """Whether the network may depend on the seed. A generator may use chance without saying so."""

    @classmethod
    def from_generator(cls, function: Callable[..., Any]) -> Self:
        """Read a generator's parameters from its signature."""
        if not hasattr(function, "__name__"):
            raise InputError("a network's generator must be a function written with def")
        name, parameters = function.__name__, declared(function)
        if "rng" in parameters:
            raise InputError(f'{name} must call its source of chance "seed", not "rng"')
        seeded = parameters.pop("seed", None) is not None
        return cls(name, function, parameters, seeded, generated=True, uses_chance=True)

    def build(self, values: Mapping[str, Any], seed: int) -> Network:
        try:
            if self.seeded:
                made = self.function(**values, seed=seed)
            else:
                with GlobalChance(seed) if self.uses_chance else nullcontext():
                    made = self.function(**values)
        except nx.NetworkXException as error:
            raise InputError(f"{self.name}: {error}") from error
        if isinstance(made, nx.Graph):
            made = SparseNetwork.from_graph(made)
        if not isinstance(made, Network):
            raise InputError(f"{self.name} must return a networkx graph, not {type(made).__name__}")
        if made.n == 0:
            raise InputError(f"the network ({self.name}) has no nodes")
        return made


NETWORKS: dict[str, NetworkSource] = {}
"""The registered generators, by name."""


def register_network(function: Function) -> Function:
    """Make a function that returns a networkx graph available as `network="its_name"`.

    Its keywords become parameters. One called `seed` gets a seed derived from the model's.

    Parameters
    ----------
    function
        A function written with `def`. Its name becomes the network's.

    Examples
    --------
    >>> @register_network
    ... def ring(n: int = 100):
    ...     return nx.cycle_graph(n)
    """
    if not callable(function):
        raise InputError("write @register_network alone; the function's name is the network's")
    NETWORKS[function.__name__] = NetworkSource.from_generator(function)
    return function


def built_in_network(function: Function) -> Function:
    """Register and document one of our own generators, which uses chance only if it has a seed."""
    source = NetworkSource.from_generator(documented(function))
    NETWORKS[source.name] = replace(source, uses_chance=source.seeded)
    example = f'>>> model = abm.VoterModel(network="{source.name}")'
    function.__doc__ = f"{function.__doc__}\n\nExamples\n--------\n{example}"
    return function
