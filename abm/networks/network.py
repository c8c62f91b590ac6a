"""What every network offers: its nodes, its weights, and a partner for each agent."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from abm.errors import InputError, counted
from abm.networks.limits import MAX_GRAPH_EDGES, check_size
from abm.networks.summary import summarize
from abm.support.numba_cache import njit
from abm.support.pickling import DropsCachesOnCopy


@njit(cache=True, inline="always")
def uniform(bits: np.ndarray, k: int) -> float:
    """Read the k-th of some 32- or 64-bit random words as a number in [0, 1)."""
    if bits.itemsize == 4:
        return np.float64(bits[k]) * 2.0**-32
    return np.float64(np.int64(bits[k] >> np.uint64(11))) * 2.0**-53


@njit(cache=True, inline="always")
def below(count: np.uint32, word: np.uint32) -> np.uint64:
    """The whole number below `count` that the low 32 bits of a random word pick."""
    return np.uint64(np.uint32(word)) * np.uint64(count) >> np.uint64(32)


class _EdgeAttributes(dict[str, Any]):
    """The attributes of an edge in `Network.graph`. Its weight cannot be changed."""

    def __setitem__(self, name: str, value: Any) -> None:
        if name == "weight" and self.get(name, value) != value:
            self._refuse()
        super().__setitem__(name, value)

    def __delitem__(self, name: str) -> None:
        if name == "weight":
            self._refuse()
        super().__delitem__(name)

    # dict's own forms of these would go round the two methods above.
    update, pop, popitem, clear = (
        MutableMapping.update,
        MutableMapping.pop,
        MutableMapping.popitem,
        MutableMapping.clear,
    )

    def __ior__(self, other: Any) -> Self:  # type: ignore[override,misc]
        self.update(other)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # a copy belongs to the user

    @staticmethod
    def _refuse() -> None:
        raise InputError(
            "a change to a weight in model.graph would not reach the run; "
            "change model.graph.copy(), and give that to a new model"
        )


class Contacts(NamedTuple):
    """Who met whom and when, sorted by time. Contacts at one time are in the file's order."""

    source: np.ndarray
    """Positions among the network's nodes, as int32."""
    target: np.ndarray
    time: np.ndarray
    """As float64. Dates are Unix seconds."""


class Network(DropsCachesOnCopy, ABC):
    """Who can meet whom. An arc u→v means that u picks v and learns from v.

    A network never changes once it is built, so any number of models can share one.

    Examples
    --------
    >>> club = abm.VoterModel(network="karate").network
    >>> club.n, club.edges, club.directed
    (34, 78, False)
    """

    n: int
    """The number of nodes."""
    directed: bool = False
    group: str | None = None
    """The node attribute that holds the groups, where one has been named."""
    implied: Mapping[str, Any] = {}
    """Values that its generator worked out for parameters that others took the place of."""
    contacts: Contacts | None = None
    """The single contacts that the edges add up, if the network was read with `time=`."""
    own_weights: np.ndarray | None = None
    """The weight of each node's self-loop, if any has one. It is no tie: nobody meets herself."""
    ignored_columns: Sequence[str] = ()
    """The columns or edge attributes of its file that were not used."""
    attributes: pd.DataFrame
    """A row of attributes for each node, indexed by label, in the agents' order."""

    @property
    def labels(self) -> pd.Index:
        """The nodes' own names."""
        return self.attributes.index

    @property
    @abstractmethod
    def matrix(self) -> sparse.csr_array:
        """The weights with which each row's node picks each column's node."""

    @property
    @abstractmethod
    def edges(self) -> int:
        """The number of edges, or of arcs in a directed network."""

    @property
    @abstractmethod
    def strength(self) -> np.ndarray:
        """The total weight with which others pick each node."""

    @property
    def degree(self) -> np.ndarray:
        """The total weight of each node's ties: of arcs, those in and those out together."""
        return (
            self.strength + np.asarray(self.matrix.sum(axis=1)) if self.directed else self.strength
        )

    @property
    @abstractmethod
    def is_alone(self) -> np.ndarray:
        """For each node, whether it has nobody to pick."""

    @cached_property
    def some_are_alone(self) -> bool:
        return bool(self.is_alone.any())

    @cached_property
    def turns_in_contacts(self) -> np.ndarray:
        """Each node's mean number of turns in a round, over a whole pass through the contacts."""
        assert self.contacts is not None
        source, target, _ = self.contacts
        takers = source if self.directed else np.concatenate([source, target])
        return np.bincount(takers, minlength=self.n) * (self.n / len(takers))

    @property
    @abstractmethod
    def identity(self) -> bytes:
        """Equal for two networks on which the same random bits pick the same partners."""

    @abstractmethod
    def pick(self, first: np.ndarray, bits: np.ndarray, second: np.ndarray) -> None:
        """Fill `second` with a partner for each of `first`, by weight, from a random word each.

        A node with nobody to pick gets itself.
        """

    def pick_several(self, first: np.ndarray, bits: np.ndarray, partners: np.ndarray) -> None:
        """`pick` for each row of `bits`, into the same row of `partners`."""
        for row in range(len(bits)):
            self.pick(first, bits[row], partners[row])

    @abstractmethod
    def mixing(self, groups: np.ndarray) -> np.ndarray:
        """The total weight of the arcs from each group to each, given the nodes' group numbers."""

    @property
    def summary(self) -> dict[str, str]:
        """What the network holds and how its file was read, by topic, as `abm network` prints."""
        return summarize(self)

    def edge_facts(self) -> dict[str, str]:
        """The part of `summary` that describes the edges."""
        return {"edges": f"{self.edges:,}"}

    def positions(self, labels: Iterable[Any]) -> np.ndarray:
        """Where these nodes stand, or -1. A label also matches as text, since 7 is typed as "7"."""
        own = self.labels.tolist()
        known = {str(label): k for k, label in enumerate(own)} | {
            label: k for k, label in enumerate(own)
        }
        return np.array([known.get(label, known.get(str(label), -1)) for label in labels], int)

    @cached_property
    def graph(self) -> nx.Graph:
        """The weighted networkx graph. It is frozen, because an edit would not reach a model."""
        check_size(self.edges, MAX_GRAPH_EDGES, "edges in a networkx graph")
        graph = nx.DiGraph() if self.directed else nx.Graph()
        graph.edge_attr_dict_factory = _EdgeAttributes
        if self.group is not None:
            graph.graph["group"] = self.group
        fill_graph(graph, self, self.attributes)
        return nx.freeze(graph)

    def __repr__(self) -> str:
        ties = counted(self.edges, "arc" if self.directed else "edge")
        return f"<{type(self).__name__}: {counted(self.n, 'node')}, {ties}>"


class TieList(NamedTuple):
    """Each tie once. Its two ends are positions among the network's nodes."""

    source: np.ndarray
    target: np.ndarray
    weight: np.ndarray


def list_ties(network: Network) -> TieList:
    """List every edge once, or every arc of a directed network."""
    ties = sparse.coo_array(network.matrix if network.directed else sparse.triu(network.matrix))
    return TieList(ties.row, ties.col, ties.data)


def fill_graph(graph: nx.Graph, network: Network, nodes: pd.DataFrame) -> None:
    """Add a network's nodes and weighted ties to a graph. `nodes` has each node's attributes."""
    labels = nodes.index.tolist()
    graph.add_nodes_from(labels)
    for name, column in nodes.items():
        nx.set_node_attributes(graph, column.dropna().to_dict(), name)
    source, target, weight = list_ties(network)
    label_at = np.fromiter(labels, object, len(labels))
    graph.add_weighted_edges_from(
        zip(label_at[source], label_at[target], weight.tolist(), strict=True)
    )
