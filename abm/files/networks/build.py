"""Make a network of a file's edges: choose the relation, apply the signs, set the direction."""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from abm.errors import counted
from abm.files.networks.edge_attributes import read_attributes
from abm.files.networks.matrix_codes import drop_codes
from abm.files.networks.parsed import ParsedNetwork, ReadOptions, Ties, select
from abm.files.reading.cells import find_name
from abm.networks.sparse import SparseNetwork


def build_network(parsed: ParsedNetwork, options: ReadOptions) -> SparseNetwork:
    """Make the network that the options ask for, with notes on how the file was read."""
    ties = {"source": parsed.source, "target": parsed.target}
    ties |= {} if parsed.is_arc is None else {"arc": parsed.is_arc}
    ties |= read_attributes(parsed, options)
    del parsed.edges  # this text can take more memory than the network will
    pa.default_memory_pool().release_unused()
    ties = _choose_relation(ties, parsed, options.relation)
    ties = drop_codes(ties, parsed, options)
    if options.unweighted and not options.negative:
        ties.pop("weight", None)  # it was read only for its codes, and a negative one counts too
    ties = _apply_signs(ties, parsed, options)
    if options.unweighted:
        ties.pop("weight", None)
        parsed.notes.pop("weights", None)

    stated = bool(ties["arc"].any()) if len(ties.get("arc", ())) else parsed.directed
    if parsed.is_matrix:
        stated = not _is_symmetric(ties, len(parsed.nodes))
        if not (stated or options.directed):  # each edge stands in both triangles
            ties = select(ties, ties["source"] >= ties["target"])
    # Only arcs can be reversed, so asking for that settles what the file leaves open.
    directed = next(way for way in (options.directed, stated, options.reverse) if way is not None)
    reason = "the file does not say" if stated is None else "as the file says"
    parsed.notes["direction"] = reason if options.directed is None else "as asked"
    if directed and options.reverse:
        ties["source"], ties["target"] = ties["target"], ties["source"]
        parsed.notes["direction"] += "; arcs reversed"

    if options.drop_blank:
        ties = _drop_blank(ties, parsed, options.drop_blank)

    nodes = parsed.nodes  # plots look for positions under "x" and "y"
    network = SparseNetwork.from_edges(
        nodes.index,
        ties["source"],
        ties["target"],
        ties.get("weight"),
        directed=directed,
        attributes=nodes.rename(columns={n.upper(): n for n in "xy" if n not in nodes}),
        both_ways=~ties["arc"] if directed and stated and "arc" in ties else None,
        time=ties.get("time"),
    )
    network.notes = {"file": parsed.file.path.name, "format": parsed.format} | parsed.notes
    network.ignored_columns = parsed.ignored
    return network


def _drop_blank(ties: Ties, parsed: ParsedNetwork, attributes: list[str]) -> Ties:
    """Leave out the nodes that have no value of one of these attributes, and their ties."""
    names = [find_name(n, list(parsed.nodes), parsed.file, "node attribute") for n in attributes]
    kept = parsed.nodes[names].notna().all(axis=1).to_numpy()
    if not kept.any():
        raise parsed.file.error(f"no node has a value for {' and '.join(names)}")
    parsed.nodes = parsed.nodes[kept]
    parsed.notes["left out"] = f"{counted(int((~kept).sum()), 'node')} with no {' or '.join(names)}"
    ties = select(ties, kept[ties["source"]] & kept[ties["target"]])
    position = np.cumsum(kept, dtype=np.int32) - 1
    return ties | {end: position[ties[end]] for end in ("source", "target")}


def _is_symmetric(ties: Ties, size: int) -> bool:
    weight = ties.get("weight", np.ones(len(ties["source"])))
    matrix = sparse.csr_array((weight, (ties["source"], ties["target"])), (size, size))
    return not (matrix != matrix.T).nnz


def _choose_relation(ties: Ties, parsed: ParsedNetwork, wanted: list[str]) -> Ties:
    """Keep the wanted relations. Several, such as "likes" and "dislikes", are not added unasked."""
    if "relation" not in ties:
        if wanted:
            raise parsed.file.error(f'has no relation "{wanted[0]}", nor any other')
        return ties
    codes, found = pd.factorize(ties.pop("relation"))
    names = [name or "unnamed" for name in found]
    known = {name.casefold() for name in names}
    unknown = [name for name in wanted if name.casefold() not in {*known, "all"}]
    if unknown or (len(known) > 1 and not wanted):
        choices = {f'you want "{name}"': {"relation": name} for name in names[:12]}
        choices["every relation is a tie, and they add up"] = {"relation": "all"}
        cause = f'has no relation "{unknown[0]}"' if unknown else f"holds {len(known)} relations"
        raise parsed.file.question(f'{cause}; choose one, list several, or add up "all"', choices)
    chosen = {name.casefold() for name in wanted} & known or known
    parsed.notes["relation"] = ", ".join([n for n in names if n.casefold() in chosen][:12])
    return select(ties, np.array([name.casefold() in chosen for name in names], bool)[codes])


def _apply_signs(ties: Ties, parsed: ParsedNetwork, options: ReadOptions) -> Ties:
    """Keep the positive ties. A negative weight or sign is an error without `negative="drop"`."""
    if not (signs := [ties[role] for role in ("weight", "sign") if role in ties]):
        if options.negative:
            raise parsed.file.error("has no weights or signs, so negative= does not apply")
        return ties
    sign = np.minimum(*signs) if signs[1:] else signs[0]
    if count := int(np.count_nonzero(sign < 0)):
        if not options.negative:
            one, other = (parsed.nodes.index[ties[e][sign.argmin()]] for e in ("source", "target"))
            cause = f'the tie from "{one}" to "{other}" is negative, and no model has such ties'
            raise parsed.file.question(
                cause, {"the positive ties are the network": {"negative": "drop"}}
            )
        parsed.notes["negative"] = f"{counted(count, 'tie')} dropped"
    return select(ties, sign > 0) if count or "sign" in ties or options.unweighted else ties
