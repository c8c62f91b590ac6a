"""Pajek networks (.net) and projects (.paj), whose partitions and vectors become attributes."""

import re
from collections.abc import Iterator

from abm.files.networks.parsed import ParsedNetwork, check_promised_nodes
from abm.files.networks.records import Attributes, Records
from abm.files.reading import InputFile, is_number

_WORD = re.compile(r'"((?:\\"(?!\s|$)|[^"])*)"|(\S+)')
_PER_NODE = ("partition", "vector")
_LINKS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
# Keys that only say how to draw a vertex.
_DRAWING = re.compile("z|ic|bc|bw|lc|la|lr|lphi|fos|font|phi|r|q|x_fact|y_fact|s_size")
_SHAPES = {"ellipse", "box", "diamond", "triangle", "cross", "empty", "house", "man", "woman"}

Rows = list[tuple[int, str]]  # each line's number and text


def read_pajek(file: InputFile) -> ParsedNetwork:
    """Read the sections of a Pajek file, each of which starts with a line such as `*Arcs`."""
    records, size, first_mode = Records(file), 0, 0
    relations: dict[str, str] = {}  # names by number
    owner, owner_title = "network", ""  # what the next *vertices belongs to
    has_matrix = False
    for kind, title, start, rows in _sections(file):
        has_matrix |= kind == "matrix"
        if kind in ("network", "permutation", "cluster", "hierarchy", *_PER_NODE):
            owner, owner_title = kind, title
        elif kind == "vertices" and owner == "network":
            if records.nodes:
                raise file.error("holds a second network; keep one in a file", start)
            if not (sizes := re.match(r"(\d{1,18})\b\s*(\d{1,18})?", title)):
                raise file.error("*vertices must be followed by their number", start)
            size, first_mode = int(sizes[1]), int(sizes[2] or 0)
            check_promised_nodes(size, file, start)
            for k in range(size):
                mode = {"mode": "1" if k < first_mode else "2"} if first_mode else {}
                records.add_node(start, str(k + 1), mode)
            _describe_vertices(rows, records.nodes, file)
        elif kind not in ("vertices", *_LINKS):
            raise file.error(f'unknown section "*{kind}"', start)
        elif kind in _LINKS:
            # A two-mode matrix has a cell for only one direction of each tie.
            arc = kind.startswith("arcs") or (kind == "matrix" and not first_mode)
            relation, name = re.findall(r'(\d*)\s*"?([^"]*)', title)[0]
            if name and (relation or '"' in title):
                relations[relation] = name
            rows = _matrix_rows(rows, size, first_mode, file) if kind == "matrix" else rows
            for line, own, source, target, weight in _links(rows, kind.endswith("list"), relation):
                values = {"weight": weight, "relation": relations.get(own, own)}
                records.add_edge(line, source, target, arc, values)
        elif owner in _PER_NODE:
            if len(words := [word for _, row in rows for word in row.split()]) != size:
                cause = f"the {owner} has {len(words):,} values for {size:,} vertices"
                raise file.error(cause, start)
            for node, value in zip(records.nodes.values(), words, strict=True):
                node[re.sub(r"\.(clu|vec)$", "", owner_title.strip('"')) or owner] = value
    parsed = records.finish("Pajek", False, ["label"])
    parsed.may_hold_codes = has_matrix
    return parsed


def _sections(file: InputFile) -> list[tuple[str, str, int, Rows]]:
    """Return each section's kind, title, line number and rows."""
    sections: list[tuple[str, str, int, Rows]] = []
    for line, text in enumerate(map(str.strip, file.read_text().split("\n")), 1):
        if text.startswith("*"):
            kind, title = re.split(r"[\s:]+", text[1:].strip() + " ", maxsplit=1)
            sections.append((kind.lower(), title.strip(), line, []))
        elif sections and text and text[0] not in "%#":
            sections[-1][3].append((line, text))
    return sections


def _describe_vertices(rows: Rows, nodes: dict[str, Attributes], file: InputFile) -> None:
    """Read each vertex's number and any label, position, shape and `key value` pairs after it."""
    waiting = dict(nodes)
    for line, row in rows:
        number, *words = (quoted or plain for quoted, plain in _WORD.findall(row))
        if (node := waiting.pop(number.lstrip("0"), None)) is None:
            raise file.error(f'"{number[:40]}" is not a new number from 1 to {len(nodes):,}', line)
        values, axes, rest = dict(zip(["label"], words, strict=False)), iter("xyz"), iter(words[1:])
        for word in rest:
            if is_number(word):
                values[next(axes, "z")] = word
            elif word.lower() not in _SHAPES and word[:1] != "[":  # [1-5] is a time span
                values[word] = next(rest, "")
        node |= {key: text for key, text in values.items() if text and not _DRAWING.fullmatch(key)}


def _matrix_rows(rows: Rows, size: int, first_mode: int, file: InputFile) -> Rows:
    """Write a matrix's entries as rows of source, target and weight."""
    height, width = (first_mode, size - first_mode) if first_mode else (size, size)
    if (count := sum(len(row.split()) for _, row in rows)) != height * width:
        raise file.error(f"its *matrix has {count:,} entries, not {height:,} rows of {width:,}")
    entries = ((line, word) for line, row in rows for word in row.split())
    return [
        (line, f"{k // width + 1} {first_mode + k % width + 1} {word}")
        for k, (line, word) in enumerate(entries)
        if word.strip("0.,")
    ]


def _links(rows: Rows, is_list: bool, default: str) -> Iterator[tuple[int, str, str, str, str]]:
    """Yield each link's line, relation, source, target and weight, which may be empty."""
    for line, row in rows:
        relation = default
        if ":" in row and (own := re.match(r"(\d+)\s*:(.*)", row)):
            relation, row = own.groups()
        words = [*row.split(), "", "", "", ""]
        if is_list:
            yield from ((line, relation, words[0], to.lstrip("-"), "") for to in words[1:-4])
        else:  # a drawing key (`c Blue`) or a time span (`[1-5]`) may stand in the weight's place
            drawn = words[2][:1] == "[" or (words[3] and words[2][0].isalpha())
            yield line, relation, words[0], words[1], "" if drawn else words[2]
