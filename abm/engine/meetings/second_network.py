"""A second network over the same nodes as a first."""

from collections.abc import Mapping
from typing import Any

from abm.errors import InputError
from abm.files.sources import network_source
from abm.networks.network import Network
from abm.networks.sparse import SparseNetwork
from abm.parameters import check_names, check_values


def second_layer(given: Any, first: Network, seed: int) -> Network:
    """Build a network and put its nodes in the order of the first's.

    It is anything that `network=` takes, or a mapping with that and its keywords, such as
    `{"network": "watts_strogatz", "k": 4}`. A generator's `n` is that of the first network.
    """
    keywords = dict(given) if isinstance(given, Mapping) else {"network": given}
    source = network_source(keywords.pop("network", None))
    check_names(keywords, source.parameters, source.name)
    if "n" in source.parameters:
        keywords.setdefault("n", first.n)
    second = source.build(check_values(source.parameters, keywords), seed)
    if second.n != first.n:
        raise InputError(
            f"the two networks must have the same nodes, but have {first.n:,} and {second.n:,}"
        )
    if source.generated or second.labels.equals(first.labels):
        return second  # a generator's labels mean nothing, so its nodes are matched in order
    order = second.positions(first.labels)
    if (order < 0).any():
        raise InputError(f'the second network has no node "{first.labels[order.argmin()]}"')
    return SparseNetwork(second.matrix[order][:, order], first.attributes, second.directed, None)
