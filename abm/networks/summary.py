"""What a network holds and how its file was understood, as `abm network` prints it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from abm.errors import InputError, counted
from abm.networks.cohesion import cohesion
from abm.networks.groups import assign_groups, group_sizes_text, likely_groups, named_group

if TYPE_CHECKING:
    from abm.networks.network import Network

_MOST_LISTED = 12


def summarize(network: "Network") -> dict[str, str]:
    """Return facts about a network by topic, as plain text."""
    edges = network.edge_facts()
    facts = {"file": edges.pop("file")} if "file" in edges else {}
    facts |= {"nodes": f"{network.n:,}"} | edges
    if len(network.attributes.columns):
        facts["attributes"] = _listed([str(name) for name in network.attributes])
    return facts | _group_facts(network)


def tie_facts(matrix: sparse.csr_array, directed: bool, notes: Mapping[str, str]) -> dict[str, str]:
    """Describe the edges' number, direction and weights, beside a file reader's `notes`."""
    edges = f"{matrix.nnz // 2:,}"
    if directed:
        pairs = counted((matrix + matrix.T).nnz // 2, "pair")
        edges = f"{counted(matrix.nnz, 'arc')}, joining {pairs} of nodes"
    direction = "directed" if directed else "undirected"
    if "direction" in notes:
        direction += f" ({notes['direction']})"
    weights = "none"
    if matrix.nnz and ("weights" in notes or (matrix.data != 1).any()):
        low, high = matrix.data.min(), matrix.data.max()
        weights = f"{low:.6g} to {high:.6g}" if low < high else f"all {low:.6g}"
        if notes:
            weights += f", from {notes.get('weights', 'repeated edges')}"
    facts = {topic: notes[topic] for topic in ("file", "format", "node ids") if topic in notes}
    facts |= {"edges": edges, "direction": direction, "weights": weights}
    return facts | {topic: note for topic, note in notes.items() if topic not in facts}


def component_numbers(matrix: sparse.csr_array) -> np.ndarray:
    """Return the number of each node's component, ignoring direction."""
    from scipy.sparse.csgraph import connected_components  # 10 MB that a plain run does not need

    return connected_components(matrix, directed=False)[1]


def reach_facts(matrix: sparse.csr_array, directed: bool) -> dict[str, str]:
    """Describe who is cut off from whom. Components ignore direction."""
    sizes = np.bincount(component_numbers(matrix))
    facts = {
        "isolates": f"{np.count_nonzero(sizes == 1):,}",
        "components": f"{len(sizes):,}; the largest has {counted(sizes.max(initial=0), 'node')}",
    }
    if directed:
        stuck = int(np.sum(np.diff(matrix.indptr) == 0))
        facts["no arc out"] = f"{counted(stuck, 'node')}, with nobody to pick"
    return facts


def _group_facts(network: "Network") -> dict[str, str]:
    if named_group(network) is None:
        facts = {"groups": 'none named; group= takes an attribute, "communities" or "random"'}
        for name, counts in likely_groups(network).items():
            facts[f"group={name}"] = group_sizes_text(counts) + _measured(network, name)
        return facts
    try:
        groups = assign_groups(network)
    except InputError as problem:  # the other facts still stand, and not every model needs groups
        return {"groups": str(problem)}
    ratios = cohesion(network.mixing(groups.codes))
    facts = {"groups": f"{len(groups.labels):,}, by {groups.source}"}
    for code, label in enumerate(groups.labels[:_MOST_LISTED]):
        facts[f"group {code + 1}"] = (
            f'"{label}", {counted(groups.sizes[code], "node")}, '
            f"weight within over weight out {ratios[code]:.4g}"
        )
    if len(ratios) == 2:
        facts |= {"gamma": f"{ratios[0]:.4g}", "delta": f"{ratios[1]:.4g}"}
    return facts


def _measured(network: "Network", name: str) -> str:
    """Gamma and delta as they would be if this attribute gave the groups."""
    column = network.attributes[name]
    if column.nunique() != 2 or column.hasnans:
        return ""
    try:
        groups = assign_groups(network, name)
    except InputError:  # two spellings of one value, which matters only if they are to be groups
        return ""
    gamma, delta = cohesion(network.mixing(groups.codes))
    return f' (gamma {gamma:.4g} for "{groups.labels[0]}", delta {delta:.4g})'


def _listed(items: list[str]) -> str:
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(items[:_MOST_LISTED]) + more
