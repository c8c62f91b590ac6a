"""What a network holds and how its file was understood, as `abm network` prints it."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from abm.errors import InputError
from abm.networks.cohesion import cohesion
from abm.networks.groups import assign_groups, likely_groups, named_group
from abm.networks.network import Network
from abm.networks.sparse import SparseNetwork

_MOST_LISTED = 12


def summarize(
    network: Network, group: str | None = None, share: float = 0.5, seed: int = 0
) -> dict[str, str]:
    """Facts about a network by topic, as plain text. The keywords are those of `assign_groups`."""
    facts = {"nodes": f"{network.n:,}"}
    if isinstance(network, SparseNetwork):
        facts |= _edge_facts(network) | _reach_facts(network)
    else:
        facts["edges"] = f"{network.edges:,}"
    if len(network.attributes.columns):
        facts["attributes"] = _listed([str(name) for name in network.attributes])
    return facts | _group_facts(network, group, share, seed)


def _edge_facts(network: SparseNetwork) -> dict[str, str]:
    matrix, notes = network.matrix, network.notes
    edges = f"{network.edges:,}"
    if network.directed:
        edges += f" arcs, joining {(matrix + matrix.T).nnz // 2:,} pairs of nodes"
    direction = "directed" if network.directed else "undirected"
    if "direction" in notes:
        direction += f" ({notes['direction']})"
    weights = "none"
    if matrix.nnz and ("weights" in notes or matrix.data.max() != 1 or network.weighted):
        low, high = matrix.data.min(), matrix.data.max()
        weights = f"{low:.6g} to {high:.6g}" if low < high else f"all {low:.6g}"
        if notes:
            weights += f", from {notes.get('weights', 'repeated edges')}"
    facts = {
        "format": notes.get("format", ""),
        "node ids": notes.get("node ids", ""),
        "edges": edges,
        "direction": direction,
        "weights": weights,
        "ignored": notes.get("ignored", ""),
        "records": f"{network.records:,}",
        "merged": _count(network.repeats_merged, "repeated edge"),
        "dropped": _count(network.loops_dropped, "self-loop"),
    }
    if network.zeros_dropped:
        facts["dropped"] += f", {_count(network.zeros_dropped, 'edge')} of weight 0"
    return {topic: text for topic, text in facts.items() if text}


def _reach_facts(network: SparseNetwork) -> dict[str, str]:
    sizes = np.bincount(connected_components(network.matrix, directed=False)[1])
    facts = {
        "isolates": f"{np.count_nonzero(sizes == 1):,}",
        "components": f"{len(sizes):,}; the largest has {_count(sizes.max(), 'node')}",
    }
    if network.directed:
        stuck = int(np.sum(np.diff(network.matrix.indptr) == 0))
        facts["no arc out"] = f"{_count(stuck, 'node')}, with nobody to pick"
    return facts


def _group_facts(network: Network, group: str | None, share: float, seed: int) -> dict[str, str]:
    if group is None and named_group(network) is None:
        facts = {"groups": 'none named; group= takes an attribute, "communities" or "random"'}
        for name, counts in likely_groups(network).items():
            values = _listed([f"{value}: {count:,}" for value, count in counts.items()])
            facts[f"group={name}"] = values + _measured(network, name)
        return facts
    try:
        groups = assign_groups(network, group, share, seed)
    except InputError as problem:  # the other facts still stand, and not every model needs groups
        return {"groups": str(problem)}
    ratios = cohesion(network.mixing(groups.codes))
    facts = {"groups": f"{len(groups.labels):,}, by {groups.source}"}
    for code, label in enumerate(groups.labels[:_MOST_LISTED]):
        facts[f"group {code + 1}"] = (
            f'"{label}", {_count(groups.sizes[code], "node")}, '
            f"weight within over weight out {ratios[code]:.4g}"
        )
    if len(ratios) == 2:
        facts |= {"gamma": f"{ratios[0]:.4g}", "delta": f"{ratios[1]:.4g}"}
    return facts


def _measured(network: Network, name: str) -> str:
    """Gamma and delta as they would be if this attribute gave the groups."""
    column = network.attributes[name]
    if column.nunique() != 2 or column.hasnans:
        return ""
    groups = assign_groups(network, name)
    gamma, delta = cohesion(network.mixing(groups.codes))
    return f' (gamma {gamma:.4g} for "{groups.labels[0]}", delta {delta:.4g})'


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _listed(items: list[str]) -> str:
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(items[:_MOST_LISTED]) + more
