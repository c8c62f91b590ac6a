"""Writing a network with its nodes' attributes as GEXF or GraphML, for Gephi and the like.

networkx's writers first build the whole document in memory, at over a kilobyte a tie. These write a
block of rows at a time.
"""

import re
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import pandas as pd

from abm.errors import InputError, printable
from abm.networks import Network
from abm.networks.network import list_ties
from abm.support.names import with_prefix

_BLOCK = 20_000
_XML_TYPES = {
    "boolean": "boolean",
    "integer": "long",
    "floating": "double",
    "mixed-integer-float": "double",
}
"""The type in both formats for each kind of column that pandas infers. Any other is a string."""
_DRAWN_BY_GEPHI = {"size", "color", "r", "g", "b", "z", "xpos", "ypos", "zpos", "nodelabel"}
"""Gephi takes a GraphML attribute with such a name for a way to draw, and gives it no column."""
_ENTITIES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_graph(network: Network, nodes: pd.DataFrame, path: Path, description: str = "") -> None:
    """Write a network as GEXF or GraphML, whichever the file's name ends in.

    `nodes` has a row for each node, in the network's order and indexed by label. Its columns `x`
    and `y` are the position, and a column `label`, in any letter case, is what Gephi shows beside
    the node. An empty cell is left out.
    """
    ids = [_escaped(label) for label in nodes.index.tolist()]
    if len(set(ids)) < len(ids):
        twice = pd.Index(ids)[pd.Index(ids).duplicated()][0]
        raise InputError(f'two nodes would both be "{twice}" in a graph file; rename one of them')
    if "label" not in nodes:  # Gephi knows only this spelling
        spellings = [name for name in nodes if str(name).lower() == "label"]
        nodes = nodes.rename(columns=dict.fromkeys(spellings[:1], "label"))
    parts = _gexf if path.suffix.lower() == ".gexf" else _graphml
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        stream.writelines(parts(network, nodes, ids, _escaped(description)))


def _gexf(network: Network, nodes: pd.DataFrame, ids: list[str], description: str) -> Iterator[str]:
    attributes = nodes.drop(columns=["x", "y", "label"], errors="ignore")
    labels = nodes["label"].astype(object) if "label" in nodes else pd.Series(None, nodes.index)
    yield (
        '<gexf xmlns="http://www.gexf.net/1.2draft" '
        'xmlns:viz="http://www.gexf.net/1.2draft/viz" version="1.2">\n'
        f"<meta><creator>opinion-abm</creator><description>{description}</description></meta>\n"
        f'<graph mode="static" defaultedgetype="{_direction(network)}">\n'
        '<attributes class="node" mode="static">\n'
    )
    for key, (name, column) in enumerate(attributes.items()):
        yield f'<attribute id="{key}" title="{_escaped(name)}" type="{_xml_type(column)}"/>\n'
    yield "</attributes>\n<nodes>\n"
    cells = _cells(attributes, lambda key, text: f'<attvalue for="{key}" value="{text}"/>')
    for id_, label, x, y, values in zip(ids, labels, nodes["x"], nodes["y"], cells, strict=True):
        yield (
            f'<node id="{id_}" label="{id_ if pd.isna(label) else _escaped(label)}">'
            f'<attvalues>{values}</attvalues><viz:position x="{x}" y="{y}" z="0.0"/></node>\n'
        )
    yield "</nodes>\n<edges>\n"
    for number, (source, target, weight) in enumerate(_ties(network, ids)):
        yield f'<edge id="{number}" source="{source}" target="{target}" weight="{weight}"/>\n'
    yield "</edges>\n</graph>\n</gexf>\n"


def _graphml(
    network: Network, nodes: pd.DataFrame, ids: list[str], description: str
) -> Iterator[str]:
    yield f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n<desc>{description}</desc>\n'
    # The keys are not the usual d0, d1 and so on, since some versions of Gephi take d3 for a label.
    for key, (name, column) in enumerate(nodes.items()):
        title, kind = _escaped(_name_for_gephi(name, nodes.columns)), _xml_type(column)
        yield f'<key id="a{key}" for="node" attr.name="{title}" attr.type="{kind}"/>\n'
    yield '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n'
    yield f'<graph edgedefault="{_direction(network)}">\n'
    cells = _cells(nodes, lambda key, text: f'<data key="a{key}">{text}</data>')
    for id_, values in zip(ids, cells, strict=True):
        yield f'<node id="{id_}">{values}</node>\n'
    for source, target, weight in _ties(network, ids):
        data = f'<data key="weight">{weight}</data>'
        yield f'<edge source="{source}" target="{target}">{data}</edge>\n'
    yield "</graph>\n</graphml>\n"


def _name_for_gephi(name: Hashable, taken: pd.Index) -> Hashable:
    """Return a name under which Gephi keeps a GraphML attribute, such as `node_size` for `size`."""
    return with_prefix("node_", name, taken) if str(name).lower() in _DRAWN_BY_GEPHI else name


def _direction(network: Network) -> str:
    return "directed" if network.directed else "undirected"


def _xml_type(column: pd.Series) -> str:
    return _XML_TYPES.get(pd.api.types.infer_dtype(column, skipna=True), "string")


def _cells(table: pd.DataFrame, element: Callable[[int, str], str]) -> Iterator[str]:
    """Yield each row's filled cells as XML. `element` takes a column's number and a cell's text."""
    writers = [_WRITERS[_xml_type(column)] for _, column in table.items()]
    for start in range(0, len(table), _BLOCK):
        block = table.iloc[start : start + _BLOCK]
        columns = [[""] * len(block)]  # so that a table with no columns still gives its rows
        for key, (write, (_, column)) in enumerate(zip(writers, block.items(), strict=True)):
            cells = zip(column.tolist(), column.isna().tolist(), strict=True)
            columns.append(["" if empty else element(key, write(cell)) for cell, empty in cells])
        yield from map("".join, zip(*columns, strict=True))


def _ties(network: Network, ids: list[str]) -> Iterator[tuple[str, str, float]]:
    ties = list_ties(network)
    for start in range(0, len(ties.source), _BLOCK):
        sources, targets, weights = (part[start : start + _BLOCK].tolist() for part in ties)
        yield from zip([ids[k] for k in sources], [ids[k] for k in targets], weights, strict=True)


def _escaped(value: Any) -> str:
    """Text that is safe inside XML. XML cannot hold control characters, so they are spelt out."""
    return escape(_NOT_IN_XML.sub(lambda found: printable(found[0]), str(value)), _ENTITIES)


_WRITERS: dict[str, Callable[[Any], str]] = {
    "boolean": lambda cell: "true" if cell else "false",
    "long": str,
    "double": lambda cell: str(cell).replace("inf", "Infinity"),  # as Java, and so Gephi, reads it
    "string": _escaped,
}
