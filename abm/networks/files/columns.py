"""Decide whether an edge list has a header, and which columns hold the ends of its edges."""

import re
from typing import NamedTuple

from abm.errors import suggest
from abm.networks.files.contents import WEIGHT_NAMES, Request
from abm.reading import Table, fold, is_number

_NOUN = "(?:node|vertex|user|actor|person|id|name|label|index)*"
_SOURCE = re.compile(f"{_NOUN}(?:source|src|from|sender|ego|origin|follower|start){_NOUN}")
_TARGET = re.compile(
    f"{_NOUN}(?:target|tgt|trg|dst|dest|destination|to|receiver|recipient|alter|followee|end){_NOUN}"
)
_EITHER = re.compile(
    "(?:node|vertex|user|actor|person|id|name|character|author|student|member|friend|agent|account"
    "|column|col|var)+[012ab]?(?:id)?|[vx][12]"
)
_NOT_AN_END = re.compile("|(?:edge)?id|index|row|type|label|t|year|.*date|.*time|timestamp")

KONECT = re.compile(r"%\s*(sym|asym|bip)\b")
HEADER_WORDS = ("source", "target", "from", "to", "weight", "type")


class Columns(NamedTuple):
    names: list[str]  # "column 1" and so on where the file gives none
    named: bool
    skip_first: bool
    source: int
    target: int


def find_columns(table: Table, request: Request) -> Columns:
    first, *rest = (row.cells for row in table.rows)
    commented = table.commented_header()
    skip_first = _is_header(first, rest, request)
    if skip_first:
        header = ["", *first] if has_row_names(table) else first
    elif commented and (
        _is_header(commented, [], request)
        or any(name in WEIGHT_NAMES or _NOT_AN_END.fullmatch(name) for name in map(fold, commented))
    ):  # any comment might have a word for each column, so this one must use a column's name
        header = commented
    else:
        header = []
    width = len(header) or max(len(row.cells) for row in table.rows)
    if width < 2:
        raise table.file.error(
            "an edge needs a source and a target, and this row has one cell", table.rows[0].line
        )
    names = [(header and header[k]) or f"column {k + 1}" for k in range(width)]
    chosen = [
        _ends(header, table)[end] if name is None else column_number(name, names, table)
        for end, name in enumerate((request.source, request.target))
    ]
    if chosen[0] == chosen[1]:
        raise table.file.error(f'"{names[chosen[0]]}" is both ends; give source= and target=')
    return Columns(names, bool(header), skip_first, *chosen)


def column_number(name: str, names: list[str], table: Table) -> int:
    """The position of a column that the user gave by name, or by number from 1."""
    folded = [fold(known) for known in names]
    if fold(name) in folded:
        return folded.index(fold(name))
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return int(name) - 1
    raise table.file.error(f'has no column "{name}"; {suggest(name, names)}')


def named_ends(cells: list[str]) -> tuple[int, int] | None:
    """The columns whose names say that they are the source and the target."""
    source, target = (
        # The shortest, so that "source" is preferred to "source label".
        sorted((len(cell), k) for k, cell in enumerate(cells) if end.fullmatch(fold(cell)))
        for end in (_SOURCE, _TARGET)
    )
    return (source[0][1], target[0][1]) if source and target else None


def _ends(header: list[str], table: Table) -> tuple[int, int]:
    if not header:
        if _starts_with_times([row.cells for row in table.rows]):
            raise table.file.error(
                "column 1 has no name, and its numbers look like times; "
                "say which columns hold the nodes, as in source=2 target=3"
            )
        return 0, 1
    if ends := named_ends(header):
        return ends
    free = [
        k
        for k, name in enumerate(map(fold, header))
        if name not in WEIGHT_NAMES and (len(header) == 2 or not _NOT_AN_END.fullmatch(name))
    ]
    if len(free) < 2:
        raise table.file.error(
            f"cannot tell a source and a target among the columns {', '.join(header)}; "
            "name them with source= and target=",
            table.rows[0].line,
        )
    return free[0], free[1]


def _starts_with_times(rows: list[list[str]]) -> bool:
    """Contact records are often `time i j`, in order of time."""
    if len(rows) < 10 or not all(len(row) > 2 and "".join(row[:3]).isdecimal() for row in rows):
        return False
    times, first, second = ([float(row[k] or 0) for row in rows] for k in range(3))
    rising = times == sorted(times) and times[0] > max(first + second)
    return rising and not set(first).isdisjoint(second)


def _is_header(first: list[str], rest: list[list[str]], request: Request) -> bool:
    folded = [fold(cell) for cell in first]
    asked = [fold(name) for name in request[1:] if name and not is_number(name)]
    if any(name in folded for name in asked) or {"source", "target"} <= set(folded):
        return True
    below = {cell for row in rest for cell in row[:2]}
    if any(map(is_number, first[:2])) or below & set(first[:2]):
        return False
    if named_ends(first) or {"weight", "source", "target"} & set(folded):
        return True
    if any(map(is_number, first)):
        return False
    stems = {fold(cell).rstrip("0123456789") for cell in below}
    if all(_EITHER.fullmatch(name) and name.rstrip("012") not in stems for name in folded[:2]):
        return True
    # Words above numbers. One word above a column of ends may be a node, such as NA.
    numeric = [all(is_number(row[k]) for row in rest if k < len(row)) for k in range(len(first))]
    return (
        bool(rest) and len(first) <= max(map(len, rest)) and (all(numeric[:2]) or any(numeric[2:]))
    )


def has_row_names(table: Table) -> bool:
    """R's write.table starts each row with its number, and gives that column no name."""
    header, *rest = (row.cells for row in table.rows)
    numbered = (row[0] == str(k) and len(row) == len(header) + 1 for k, row in enumerate(rest, 1))
    return len(rest) > 1 and all(numbered)
