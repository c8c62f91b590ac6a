"""UCINET's DL format: full and half matrices, edge lists and node lists."""

import re
from collections.abc import Iterator

from abm.errors import counted
from abm.files.networks.parsed import ParsedNetwork, check_promised_nodes
from abm.files.networks.records import Records
from abm.files.reading import InputFile

_WORD = re.compile(r'"([^"]*)"|([^\s,]+)')
_SECTION = re.compile(r"(?i)\b((?:(?:row|col(?:umn)?|level|matrix)\s+)?labels|data)\s*:")
_SETTING = re.compile(  # these may follow a list of labels
    r"(?i)(?:\b(?:(?:row|col(?:umn)?)\s+)?labels\W+)?\bembedded:?|\b(?:format|diagonal)\s*=.*"
)
_LAYOUTS = {
    "fullmatrix": "fm|full(?:matrix)?",
    "upperhalf": "uh|upper(?:half)?",
    "lowerhalf": "lh|lower(?:half)?",
    "edgelist1": "el1?|edgelist1?",
    "nodelist1": "nl1?|nodelist1?",
    "nodelist1b": "nl1b|nodelist1b",
}
"""Each layout that is read, and the ways to write it after `format=`."""
_TWO_MODES = "has two kinds of node; save a two-mode network as Pajek or an edge list"

Lines = list[tuple[int, list[str]]]  # each line's number and words
Tie = tuple[int, int, str, str, str]  # line, relation from 0, source, target and weight


def read_dl(file: InputFile) -> ParsedNetwork:
    """Read a DL file: a head of settings, then lists of labels, then the data."""
    text = file.read_text()
    head, *rest = _SECTION.split(text)
    sections = {name[:3].lower(): body for name, body in zip(rest[::2], rest[1::2], strict=True)}
    data = sections.pop("dat", None)
    head = " ".join([head, *_SETTING.findall("\n".join(sections.values()))]).lower()
    lists = {name: _words(_SETTING.sub("", body)) for name, body in sections.items()}
    sizes = {name: int(n) for name, n in re.findall(r"\b(n[rcm]?)[\s=]+(\d{1,18})", head)}
    size = sizes.get("n", sizes.get("nr", 0))
    labels = lists.get("row") or lists.get("lab") or lists.get("col", [])
    rows, columns = ([n.lower() for n in side] for side in (labels, lists.get("col") or labels))
    if sizes.get("nc", size) != size or sorted(columns) != sorted(rows):
        raise file.error(_TWO_MODES)
    if data is None or not size:
        raise file.error('needs n= and "data:"', 1)
    check_promised_nodes(size, file, 1)
    layout, embedded = _layout(head, file), _embedded_sides(head)

    start = text.count("\n", 0, len(text) - len(data)) + 1
    lines = [(line, _words(row)) for line, row in enumerate(data.split("\n"), start)]
    numbers = {label.lower(): (str(k), label) for k, label in enumerate(labels, 1)}
    column_nodes = {str(k): numbers[label][0] for k, label in enumerate(columns, 1)}

    def node(word: str, side: str) -> str:
        """Return a node's number. An embedded label gets the next free one when first seen."""
        if side in embedded:
            return numbers.setdefault(word.lower(), (str(len(numbers) + 1), word))[0]
        return column_nodes.get(word, word) if side == "col" else word

    if layout == "nodelist1b":
        if embedded and not labels:
            raise file.error('needs "labels:", since a nodelist1b does not say whose each row is')
        ties = _counted_lists(lines, labels if "row" in embedded else [], size, file)
    elif layout.endswith("list1"):
        ties = _lists(lines, layout)
    else:
        ties = _matrices(lines, layout, head, size, file)
    records, names = Records(file), lists.get("lev") or lists.get("mat", [])
    for line, level, source, target, weight in ties:
        values = {"weight": weight} if weight else {}
        if level or names or sizes.get("nm", 1) > 1:
            values["relation"] = names[level] if names[level:] else str(level + 1)
        ends = source and node(source, "row"), target and node(target, "col")
        if source and target:
            records.add_edge(line, *ends, None, values)
    known = dict(numbers.values())
    if len(known) > size or (labels and len(known) < size):
        raise file.error(f"has {len(known):,} different labels for {size:,} nodes")
    for number in map(str, range(1, size + 1)):
        records.add_node(1, number, {"label": known.get(number, number)} if known else {})
    parsed = records.finish("UCINET DL", None, ["label"])
    parsed.is_matrix, parsed.may_hold_codes = "half" not in layout, True
    return parsed


def _layout(head: str, file: InputFile) -> str:
    """Return the full name of the layout that the settings ask for."""
    given = re.search(r"\bformat[\s=]*(\w*)", head)
    name = given[1] if given else "fullmatrix"
    if not given:  # the word "format" may be left out
        name = next((word for word in re.findall(r"\w+", head) if word in _LAYOUTS), name)
    for layout, spellings in _LAYOUTS.items():
        if re.fullmatch(spellings, name):
            return layout
    if name.endswith("2"):
        raise file.error(_TWO_MODES)
    raise file.error(f'has format "{name[:40]}"; save it in a format among {", ".join(_LAYOUTS)}')


def _embedded_sides(head: str) -> set[str]:
    """Return "row", "col", both or neither: the sides whose labels stand among the data."""
    sides = re.findall(r"(?:\b(row|col)\w*\s+labels\W+)?\bembedded", head)
    return {"row", "col"} if "" in sides else set(sides)


def _words(text: str) -> list[str]:
    return [quoted or plain for quoted, plain in _WORD.findall(text)]


def _lists(lines: Lines, layout: str) -> Iterator[Tie]:
    """Yield the ties of an edge list or node list. One that lacks an end only declares a node."""
    level = 0
    for line, words in lines:
        if words == ["!"]:  # the next relation starts
            level += 1
        elif words:
            targets, weight = (words[1:2], words[2:3]) if "edge" in layout else (words[1:], [])
            yield from ((line, level, words[0], to, "".join(weight)) for to in targets or [""])


def _counted_lists(lines: Lines, labels: list[str], size: int, file: InputFile) -> Iterator[Tie]:
    """Yield the ties of rows that each start with their count. Row k belongs to node k."""
    rows = [(line, words) for line, words in lines if words and words != ["!"]]
    if len(rows) % size:
        raise file.error(f"has {len(rows):,} rows, but needs one for each of its {size:,} nodes")
    for k, (line, (count, *targets)) in enumerate(rows):
        if count != str(len(targets)):
            cause = (
                f'starts with the count "{count[:40]}", but lists {counted(len(targets), "node")}'
            )
            raise file.error(cause, line)
        level, row = divmod(k, size)
        source = labels[row] if labels[row:] else str(row + 1)
        yield from ((line, level, source, target, "") for target in targets)


def _matrices(lines: Lines, layout: str, head: str, size: int, file: InputFile) -> Iterator[Tie]:
    """Yield the ties of one matrix after another. A row may run over several lines."""
    words = [(line, word) for line, row in reversed(lines) for word in row[::-1] if word != "!"]
    embedded, level = _embedded_sides(head), 0
    try:
        while words:
            top = [words.pop()[1] if "col" in embedded else str(k + 1) for k in range(size)]
            if "col" in embedded:  # these labels come first, so they set the nodes' order
                yield from ((1, level, "", label, "") for label in top)
            for row in range(size):
                source = words.pop()[1] if "row" in embedded else str(row + 1)
                yield 1, level, source, "", ""
                for k in range(row * ("upper" in layout), row + 1 if "lower" in layout else size):
                    line, entry = (1, "0") if k == row and "absent" in head else words.pop()
                    if entry.strip("0."):
                        yield line, level, source, top[k], entry
            level += 1
    except IndexError:
        raise file.error(f"its entries do not fill a matrix of {size:,} nodes") from None
