"""Which group each node belongs to."""

from typing import TYPE_CHECKING, Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from abm.errors import InputError, counted, suggest
from abm.networks.group_names import name_groups
from abm.networks.limits import MAX_GRAPH_EDGES, check_size

if TYPE_CHECKING:  # a network's summary describes its groups
    from abm.networks.network import Network

MAX_GROUPS = 1000
_USUAL_NAMES = ("group", "block")
_MOST_LIKELY_GROUPS = 20


class Groups(NamedTuple):
    """A partition of the nodes. Group 1 has code 0 and the first label.

    Examples
    --------
    >>> groups = abm.SilenceModel(network="karate").groups
    >>> groups.labels, groups.sizes.tolist()
    (('Mr. Hi', 'Officer'), [17, 17])
    """

    codes: np.ndarray
    labels: tuple[Any, ...]
    source: str
    """The node attribute that it came from, or "random" or "communities"."""

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.labels))

    @property
    def names(self) -> list[str]:
        """What sentences and figures call the groups."""
        return name_groups(self.labels)

    def __str__(self) -> str:
        parts = [
            f'group {number} is "{label}" ({size:,})'
            if label != number
            else f"group {number} has {size:,}"
            for number, (label, size) in enumerate(zip(self.labels, self.sizes, strict=True), 1)
        ]
        origins = {"random": "drawn at random", "communities": "found as communities"}
        origin = origins.get(self.source, f'by the attribute "{self.source}"')
        return f"{origin}: {', '.join(parts)}"


def named_group(network: "Network") -> str | None:
    """The attribute that gives the groups without asking, if there is one."""
    if network.group is not None:
        return network.group
    return next((n for n in network.attributes if str(n).lower() in _USUAL_NAMES), None)


def likely_groups(network: "Network") -> dict[str, pd.Series]:
    """Return the attributes that could be groups, each with how many nodes hold each value.

    Attributes with more than 20 values count only if there are no others.

    Parameters
    ----------
    network
        Any network.

    Examples
    --------
    >>> from abm import VoterModel
    >>> likely_groups(VoterModel(network="karate").network)["club"].to_dict()
    {'Mr. Hi': 17, 'Officer': 17}
    """
    found = {}
    for name, column in network.attributes.items():
        if name in ("x", "y") or not column.head(1).map(pd.api.types.is_hashable).all():
            continue
        counts = column.value_counts()
        if 2 <= len(counts) <= min(MAX_GROUPS, max(2, network.n // 2)):
            found[name] = counts
    return {name: c for name, c in found.items() if len(c) <= _MOST_LIKELY_GROUPS} or found


def group_sizes_text(counts: pd.Series) -> str:
    """Describe one entry of `likely_groups`, as in "left: 3, right: 2"."""
    if len(counts) > _MOST_LIKELY_GROUPS:
        return f"{len(counts):,} groups"
    return ", ".join(f"{value}: {count:,}" for value, count in counts.items())


def assign_groups(
    network: "Network", group: str | None = None, share: float = 0.5, seed: int = 0
) -> Groups:
    """Put each node in a group.

    Parameters
    ----------
    network
        Any network.
    group
        A node attribute in any letter case, a node table's column by its number from 1,
        "communities" or "random". By default, the network's own. An attribute's values are
        numbered in sorted order, and communities from the largest down.
    share
        The share of nodes that "random" puts in group 1.
    seed
        The seed for "random" and "communities".

    Examples
    --------
    >>> from abm.networks.generators import two_block
    >>> assign_groups(two_block(n1=10, n2=20)).sizes.tolist()
    [10, 20]
    """
    if group is None:
        group = named_group(network)
    if group and group == network.group and hasattr(network, "blocks"):  # numbered already
        return Groups(network.blocks, tuple(range(1, int(network.blocks[-1]) + 2)), group)
    columns = {str(name).lower(): name for name in network.attributes}
    in_table = enumerate(network.attributes.attrs.get("columns", ()), 1)
    numbered = {str(number): name for number, name in in_table if name in network.attributes}
    if group is None:
        raise InputError(f"say which group each node is in: {_ways_to_group(network)}")
    if group in network.attributes:
        groups = _from_attribute(network, group)
    elif group == "random":
        groups = _at_random(network, share, seed)
    elif group == "communities":
        groups = _from_communities(network, seed)
    elif group.lower() in columns:
        groups = _from_attribute(network, columns[group.lower()])
    elif group in numbered:
        groups = _from_attribute(network, numbered[group])
    elif group.lower() in map(str.lower, network.ignored_columns):
        raise InputError(
            f'"{group}" is in the network\'s file, but groups come from a node table; if that file '
            "has a row for each person, as a survey does, give it as nodes= too"
        )
    else:
        hint = suggest(group, [*columns, "random", "communities"])
        raise InputError(f'the nodes have no attribute "{group}"; {hint}')
    if not 2 <= len(groups.labels) <= MAX_GROUPS:
        raise InputError(
            f'group="{group}" gives {counted(len(groups.labels), "group")}, and there must be 2 '
            f"to {MAX_GROUPS:,}; {_ways_to_group(network)}"
        )
    return groups


def _ways_to_group(network: "Network") -> str:
    ways = [
        f'group="{name}" ({group_sizes_text(counts)})'
        for name, counts in likely_groups(network).items()
    ]
    return "use " + " or ".join([*ways, 'group="communities"', 'group="random"'])


def _from_attribute(network: "Network", name: str) -> Groups:
    column = network.attributes[name]
    try:
        codes, values = pd.factorize(column, sort=True)
    except TypeError:
        raise InputError(f'the values of "{name}" are not names or numbers of groups') from None
    if (missing := np.flatnonzero(codes < 0)).size:
        raise InputError(
            f'{missing.size:,} node(s) have no "{name}", such as "{column.index[missing[0]]}"; '
            "every node needs a group"
        )
    spellings: dict[str, Any] = {}
    for value in values[:MAX_GROUPS]:
        if (other := spellings.setdefault(str(value).strip().casefold(), value)) != value:
            raise InputError(
                f'"{name}" has both {other!r} and {value!r}; spell them alike if they are one '
                "group, and more differently if they are two"
            )
    return Groups(codes.astype(np.int32), tuple(values.tolist()), name)


def _at_random(network: "Network", share: float, seed: int) -> Groups:
    size = round(share * network.n)
    if not 0 < size < network.n:
        raise InputError(f"share = {share:g} of {network.n:,} nodes leaves a group empty")
    codes = np.repeat(np.array([0, 1], np.int8), [size, network.n - size])
    np.random.default_rng(seed).shuffle(codes)
    return Groups(codes, (1, 2), "random")


def _from_communities(network: "Network", seed: int) -> Groups:
    """Louvain communities. Isolated nodes, which meet no one, share one last group."""
    check_size(network.edges, MAX_GRAPH_EDGES, "edges in a search for communities")
    # Numbered nodes, because the order of a set of strings differs from one process to the next.
    graph = nx.from_scipy_sparse_array(network.matrix + network.matrix.T)
    found = nx.community.louvain_communities(graph, seed=seed) if network.edges else []
    found = sorted((c for c in found if len(c) > 1), key=lambda c: (-len(c), min(c)))
    codes = np.full(network.n, len(found), np.int32)
    for code, members in enumerate(found):
        codes[list(members)] = code
    return Groups(codes, tuple(range(1, codes.max() + 2)), "communities")
