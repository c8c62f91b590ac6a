"""GML. networkx refuses repeated edges, repeated labels and accents, which real files have."""

import html
import re
from collections.abc import Iterator

from abm.files.networks.parsed import ParsedNetwork
from abm.files.networks.records import Records
from abm.files.reading import InputFile

_GAP = r"(?:\s++|#.*+)*+"  # spaces and comments
_KEY = r"(?P<key>[^\W\d][\w.-]*+)"
_VALUE = r'(?P<open>\[)|"(?P<text>[^"]*+)"|(?P<word>[^\s\[\]"]++)'
_PAIR = re.compile(rf"{_GAP}(?:{_KEY}{_GAP}(?:{_VALUE})|(?P<close>\])|(?P<other>\S+)|\Z)")
_ENTITY = re.compile(r"&#?\w+;")
_TRUE = ("1", "true")
_MAX_DEPTH = 50


def read_gml(file: InputFile) -> ParsedNetwork:
    """Read GML, as Mark Newman's collection, Gephi, igraph and networkx write it."""
    records = Records(file)
    directions = []  # one for each graph
    for path, line, values in _lists(file):
        if path == "/graph/node":
            records.add_node(line, values.pop("id", None), values)
        elif path == "/graph/edge":
            source, target = values.pop("source", ""), values.pop("target", "")
            arc = values.pop("directed").lower() in _TRUE if "directed" in values else None
            records.add_edge(line, source, target, arc, values)
        elif path == "/graph":
            directions.append(values.get("directed", "0").lower() in _TRUE)
    if len(directions) != 1:
        raise file.error(f'expected one "graph [ ... ]", found {len(directions)}')
    return records.finish("GML", directions[0], ["label", "name"])


def _lists(file: InputFile) -> Iterator[tuple[str, int, dict[str, str]]]:
    """Yield each `key [ ... ]` as it closes: its path of keys, its line, and its plain values."""
    text, line, counted = file.read_text(), 1, 0
    path, values = "", dict[str, str]()
    opened = [(path, line, values)]
    for pair in _PAIR.finditer(text):
        kind, key = pair.lastgroup, pair["key"]
        if kind == "word":
            values[key] = pair[kind]
        elif kind == "text":
            values[key] = _ENTITY.sub(lambda entity: html.unescape(entity[0]), pair[kind])
        elif kind == "close" and path:
            if path.endswith("/node/graphics"):
                opened[-2][2].update({axis: values[axis] for axis in "xy" if axis in values})
            yield opened.pop()
            path, _, values = opened[-1]
        elif kind is not None:
            start = pair.start("key" if key else kind)
            line, counted = line + text.count("\n", counted, start), start
            if kind != "open":
                raise file.error(f'expected a key and its value, not "{pair[kind][:40]}"', line)
            if len(opened) > _MAX_DEPTH:
                raise file.error(f"lists are nested more than {_MAX_DEPTH} deep", line)
            path, values = f"{path}/{key.lower()}", {}
            opened.append((path, line, values))
    if opened[1:]:
        key = path.rpartition("/")[2]
        raise file.error(f'"{key} [" is never closed; is the file cut short?', opened[-1][1])
