"""What a user may give as `network=`: a name, a function, a file, a table or a graph."""

import os
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

from abm.errors import InputError, suggest
from abm.files.locations import in_folder
from abm.networks.network import Network
from abm.networks.registry import NETWORKS, NetworkSource
from abm.parameters import Parameter

SECOND_NETWORK = "opinion_network"
"""The keyword, besides `network`, whose value is a network or says how to read one."""


def network_source(network: Any) -> NetworkSource:
    """Work out what kind of thing was given as `network=`, without building or reading it."""
    if isinstance(network, NetworkSource):
        return network
    if isinstance(network, str) and network in NETWORKS:
        return NETWORKS[network]
    if isinstance(network, Network | nx.Graph):
        return NetworkSource("the given graph", partial(_as_given, network))
    if isinstance(network, pd.DataFrame):
        reader, parameters = _file_reader()
        return NetworkSource("the given DataFrame", partial(reader, network), parameters)
    if callable(network):
        return NetworkSource.from_generator(network)
    if not isinstance(network, str | os.PathLike):
        raise InputError(
            f"network must be a name, a file, a DataFrame or a networkx graph, "
            f"not {type(network).__name__}"
        )
    path = Path(network).expanduser()
    if path.is_file():
        reader, parameters = _file_reader()
        return NetworkSource(str(network), partial(reader, path), parameters)
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"{network}: no such file")
    raise InputError(f'unknown network "{network}"; {suggest(str(network), NETWORKS)}')


def files_in(settings: Mapping[str, Any], folder: Path = Path()) -> list[str]:
    """List the files that a model with these keywords reads: its networks and their node tables.

    A name that is no file, starting from `folder`, is left out.
    """
    found = []
    for name, value in settings.items():
        if name not in ("network", "nodes", SECOND_NETWORK):
            continue
        if isinstance(value, Mapping):  # a second network, with its own keywords
            found += files_in(value, folder)
        elif isinstance(value, str | os.PathLike) and (name == "nodes" or value not in NETWORKS):
            found.append(str(value))
    return [name for name in found if in_folder(folder, name).is_file()]


def _as_given(network: Network | nx.Graph) -> Network | nx.Graph:
    return network


@cache
def _file_reader() -> tuple[Callable[..., Network], dict[str, Parameter]]:
    from abm.files.networks import KEYWORDS, load_network  # its parsers would slow every start

    return load_network, KEYWORDS
