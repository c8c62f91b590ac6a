"""From whatever a user gives as `network=` to a `Network`: a name, a path or a graph."""

import os
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import networkx as nx
import numpy as np

from abm.errors import InputError, suggest
from abm.networks.network import Network
from abm.networks.sparse import SparseNetwork
from abm.origin import package_of
from abm.parameters import Parameter, declared

Generator = TypeVar("Generator", bound=Callable[..., Any])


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

    @property
    def uses_chance(self) -> bool:
        """Ours say so with a `seed` keyword. A user's function may use it without saying."""
        return self.seeded or (self.generated and package_of(self.function) != "abm")

    def build(self, values: Mapping[str, Any], seed: int) -> Network:
        try:
            if self.seeded:
                made = self.function(**values, seed=seed)
            else:
                with _global_chance(seed) if self.uses_chance else nullcontext():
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


@contextmanager
def _global_chance(seed: int) -> Iterator[None]:
    """Seed the generators that networkx falls back on, and then put them back as they were."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


NETWORKS: dict[str, NetworkSource] = {}
"""The registered generators, by name."""


def register_network(function: Generator) -> Generator:
    """Make a function that returns a networkx graph available as `network="its_name"`.

    Its keywords become parameters. One called `seed` gets a seed derived from the model's.

    Examples
    --------
    >>> @register_network
    ... def ring(n: int = 100):
    ...     return nx.cycle_graph(n)
    """
    if not callable(function):
        raise InputError("write @register_network alone; the function's name is the network's")
    NETWORKS[function.__name__] = _from_function(function)
    return function


def _from_function(function: Callable[..., Any]) -> NetworkSource:
    if not hasattr(function, "__name__"):
        raise InputError("a network's generator must be a function written with def")
    parameters = declared(function)
    if "rng" in parameters:
        raise InputError(f'{function.__name__} must call its source of chance "seed", not "rng"')
    seeded = parameters.pop("seed", None) is not None
    return NetworkSource(function.__name__, function, parameters, seeded, generated=True)


def network_source(network: Any) -> NetworkSource:
    """Work out what kind of thing was given as `network=`, without building or reading it."""
    if isinstance(network, NetworkSource):
        return network
    if isinstance(network, str) and network in NETWORKS:
        return NETWORKS[network]
    if isinstance(network, Network | nx.Graph):
        return NetworkSource("the given graph", partial(_as_given, network))
    if callable(network):
        return _from_function(network)
    if not isinstance(network, str | os.PathLike):
        raise InputError(
            f"network must be a name, a file or a networkx graph, not {type(network).__name__}"
        )
    path = Path(network).expanduser()
    if path.is_file():
        reader, parameters = _file_reader()
        return NetworkSource(str(network), partial(reader, path), parameters)
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"{network}: no such file")
    raise InputError(f'unknown network "{network}"; {suggest(str(network), NETWORKS)}')


def _as_given(network: Network | nx.Graph) -> Network | nx.Graph:
    return network


@cache
def _file_reader() -> tuple[Callable[..., Network], dict[str, Parameter]]:
    from abm.networks.files import load_network  # its parsers would slow every start

    _path, *keywords = declared(load_network).values()
    return load_network, {keyword.name: keyword for keyword in keywords}
