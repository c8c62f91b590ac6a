"""A model's agents and present ties, as a table and as a networkx graph."""

from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
import pandas as pd

from abm.engine.population import attribute_columns
from abm.engine.population.declarations import property_of
from abm.errors import InputError
from abm.networks import BlockNetwork, Network
from abm.networks.layout import given_positions, group_codes, layout
from abm.networks.limits import MAX_GRAPH_EDGES
from abm.networks.network import fill_graph
from abm.networks.tie_counts import count_ties
from abm.support.names import with_prefix

if TYPE_CHECKING:
    from abm.engine.model import PairModel

MAX_GRAPH_NODES = 5_000_000
_ROOM_FOR_A_NODE = 25
"""Gephi draws a node with a radius of 10, so our positions are spread out to leave it this much."""


def check_graph_size(network: Network) -> None:
    """Refuse a network that is too large for a networkx graph or a graph file."""
    if network.n <= MAX_GRAPH_NODES and network.edges <= MAX_GRAPH_EDGES:
        return
    advice = "save the table of agents instead"
    if isinstance(network, BlockNetwork):
        advice = f"everyone is tied to everyone here, so use a sparse network or {advice}"
    raise InputError(
        f"the network has {network.n:,} nodes and {network.edges:,} ties, and a graph can have "
        f"{MAX_GRAPH_NODES:,} nodes and {MAX_GRAPH_EDGES:,} ties; {advice}"
    )


def agent_columns(model: "PairModel", *, for_files: bool = True) -> dict[str, Any]:
    """Her group, her state, the parameters that differ, and her plain attributes.

    With `for_files` all columns hold numbers or text. Otherwise the values keep their types.
    """
    numbers, parameters = model._engine.numbers, model._engine.settings.parameters
    columns = {
        name: numbers.state[name] for name in numbers.state_names if name not in numbers.sizes
    }
    replaced = [n for n in sorted(numbers.parameter_names) if property_of(model.agent_class, n)]
    differing = (*(n for n in numbers.parameter_names if n in numbers.columns), *replaced)
    columns |= {name: model.per_agent(name) for name in differing if parameters[name].live}
    if model.groups:
        labels = pd.Index(model.groups.labels, tupleize_cols=False)
        columns = {"group": labels.take(columns.pop("group_code").astype(np.intp)).array, **columns}
    columns = model._arrange_columns(columns)
    population = model._engine.population
    others = {name: list(numbers.state[name]) for name in numbers.sizes}
    for name, values in (others | attribute_columns.public_attributes(population)).items():
        if (column := attribute_columns.as_array(values)).dtype == object:
            copies = (attribute_columns.copied(v, lambda agent: agent.node) for v in values)
            column = np.fromiter(copies, object, len(values))
        added = attribute_columns.for_files(name, column) if for_files else {name: column}
        columns |= {f"agent_{n}" if n in columns else n: each for n, each in added.items()}
    return columns


def agent_table(model: "PairModel", *, for_files: bool = True) -> pd.DataFrame:
    """Return those columns as a table that is indexed by node label."""
    index = model.network.labels.rename("node")
    return pd.DataFrame(agent_columns(model, for_files=for_files), index=index)


def node_table(model: "PairModel", *, positions: bool, for_files: bool = True) -> pd.DataFrame:
    """Return a row for each agent: her state, her present degree and her node's attributes.

    An attribute whose name is taken gets the prefix `network_`, unless it holds the same values.
    With `positions`, the columns `x` and `y` say where to draw her.
    """
    network, table = model.present_network, agent_table(model, for_files=for_files)
    of_ties = {"degree": count_ties(network)}
    if not np.array_equal(weighted := network.degree, of_ties["degree"]):
        of_ties["weighted_degree"] = weighted
    of_ties |= _positions(model) if positions else {}
    # These keep their names, since other programs look for them. A state of that name gives way.
    table = table.rename(columns={name: f"agent_{name}" for name in of_ties}).assign(**of_ties)

    own = table.reset_index()  # the index's name, "node", is taken too: a file has it as a column
    attributes: dict[object, object] = {}
    for name, column in network.attributes.items():
        if name in own and _same_values(column, own[name]):
            continue
        taken = {*own, *network.attributes, *attributes}
        attributes[with_prefix("network_", name, taken) if name in own else name] = column.array
    return pd.concat([table, pd.DataFrame(attributes, index=table.index)], axis=1)


def to_networkx(model: "PairModel", *, positions: bool) -> nx.Graph:
    """Build a new graph of the present ties, whose nodes hold the columns of `node_table`."""
    check_graph_size(model.network)
    network, table = model.present_network, node_table(model, positions=positions)
    graph = nx.DiGraph() if network.directed else nx.Graph()
    graph.graph.update(model=model.name, round=model.round, seed=model.seed)
    if model.groups:
        graph.graph["group"] = "group"  # so that a model on this graph finds the same groups
    fill_graph(graph, network, table)
    return graph


def _same_values(one: pd.Series, other: pd.Series) -> bool:
    """Compare two columns row by row, whatever their types. Cells may be empty or hold arrays."""
    return one.astype(object).reset_index(drop=True).equals(other.astype(object))


def _positions(model: "PairModel") -> dict[str, np.ndarray]:
    """The positions that came with the network, exactly as they were, or else our own layout."""
    network = model.present_network
    if (places := given_positions(network)) is None:
        places = layout(network, group_codes(network, model.groups))
        places = (places * _ROOM_FOR_A_NODE * np.sqrt(network.n)).round(2)
    return {"x": places[:, 0], "y": places[:, 1]}
