"""UCINET's DL format: full and half matrices, edge lists and node lists."""

import re
from collections.abc import Iterator

from abm.files.networks.parsed import ParsedNetwork, check_promised_nodes
from abm.files.networks.records import Records
from abm.files.reading import InputFile

_WORD = re.compile(r'"([^"]*)"|([^\s,]+)')
_SECTION = re.compile(r"(?i)\b((?:(?:row|col(?:umn)?|level|matrix)\s+)?labels|data)\s*:")
_SETTING = re.compile(r"(?i)(?:\blabels\W+)?\bembedded:?|\bformat\s*=.*")  # may follow labels
_LAYOUT = re.compile(r"fullmatrix|upperhalf|lowerhalf|edgelist1|nodelist1")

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
    size, labels = sizes.get("n", sizes.get("nr", 0)), lists.get("row") or lists.get("lab", [])
    if sizes.get("nc", size) != size or sorted(lists.get("col", labels)) != sorted(labels):
        raise file.error("has two kinds of node; save a two-mode network as Pajek or an edge list")
    if data is None or not size or ("format" in head and not _LAYOUT.search(head)):
        raise file.error(f'needs n=, "data:", and a format among {_LAYOUT.pattern}', 1)
    check_promised_nodes(size, file, 1)

    start = text.count("\n", 0, len(text) - len(data)) + 1
    lines = [(line, _words(row)) for line, row in enumerate(data.split("\n"), start)]
    numbers = {label.lower(): (str(k), label) for k, label in enumerate(labels, 1)}

    def node(word: str) -> str:
        """Return a node's number. An embedded label gets the next free one when first seen."""
        if "embedded" not in head:
            return word
        return numbers.setdefault(word.lower(), (str(len(numbers) + 1), word))[0]

    records, names = Records(file), lists.get("lev") or lists.get("mat", [])
    ties = _lists(lines, head) if "list1" in head else _matrices(lines, head, size, file)
    for line, level, source, target, weight in ties:
        values = {"weight": weight} if weight else {}
        if level or names or sizes.get("nm", 1) > 1:
            values["relation"] = names[level] if names[level:] else str(level + 1)
        ends = node(source), target and node(target)
        if target:
            records.add_edge(line, *ends, None, values)
    known = dict(numbers.values())
    if len(known) > size or (labels and len(known) < size):
        raise file.error(f"has {len(known):,} different labels for {size:,} nodes")
    for number in map(str, range(1, size + 1)):
        records.add_node(1, number, {"label": known.get(number, number)} if known else {})
    parsed = records.finish("UCINET DL", None, ["label"])
    parsed.is_matrix = "half" not in head
    return parsed


def _words(text: str) -> list[str]:
    return [quoted or plain for quoted, plain in _WORD.findall(text)]


def _lists(lines: Lines, head: str) -> Iterator[Tie]:
    """Yield the ties of an edge list or node list. One with no target only declares a node."""
    level = 0
    for line, words in lines:
        if words == ["!"]:  # the next relation starts
            level += 1
        elif words:
            targets, weight = (words[1:2], words[2:3]) if "edgelist" in head else (words[1:], [])
            yield from ((line, level, words[0], to, "".join(weight)) for to in targets or [""])


def _matrices(lines: Lines, head: str, size: int, file: InputFile) -> Iterator[Tie]:
    """Yield the ties of one matrix after another. A row may run over several lines."""
    words = [(line, word) for line, row in reversed(lines) for word in row[::-1] if word != "!"]
    embedded, level = "embedded" in head, 0
    try:
        while words:
            top = [words.pop()[1] if embedded else str(k + 1) for k in range(size)]
            yield from ((1, level, label, "", "") for label in top)
            for row in range(size):
                source = words.pop()[1] if embedded else top[row]
                for k in range(row * ("upper" in head), row + 1 if "lower" in head else size):
                    line, entry = (1, "0") if k == row and "absent" in head else words.pop()
                    if entry.strip("0."):
                        yield line, level, source, top[k], entry
            level += 1
    except IndexError:
        raise file.error(f"its entries do not fill a matrix of {size:,} nodes") from None
