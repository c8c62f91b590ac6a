"""Work out from a table's first lines what separates its cells and where it starts."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from abm.reading.cells import fold, is_number

_SEPARATORS = "\t;,|"
_TITLE_ROWS = 20

ANY_COMMENT = re.compile(r"[ \t]*(?:[#%]|```)")
# Among names, `#metoo` is a name, and `#,name` is a header whose first column is called `#`.
COMMENT_AMONG_NAMES = re.compile(r"[ \t]*(?:[#%](?![,;]|\d*[^\W\d])|```)")
_SPACED_WITH_DECIMAL_COMMAS = re.compile(r"[^,\s]+\s+[^,\s]+(?:\s+[^,\s]+(?:(?<=\d),\d+)?)+")


class Row(NamedTuple):
    line: int
    cells: list[str]
    last_line: int  # later than `line` if a quoted cell holds a line break


class Layout(NamedTuple):
    separator: str  # " " stands for any run of spaces and tabs
    comment: re.Pattern[str]
    comments: list[str]  # the comment lines above the table, with their marks
    rows: list[Row]  # the first rows, from the header on if there is one


def find_layout(lines: list[str], expect: Collection[str]) -> Layout:
    """Lay out the first lines of a file. A row that names any of `expect` is likely the header."""
    plain = [line.strip(' \t"') for line in lines if line.strip() and not ANY_COMMENT.match(line)]
    numbered = 2 * sum(line[:1].isdigit() for line in plain) > len(plain)
    comment = ANY_COMMENT if numbered else COMMENT_AMONG_NAMES
    content = [
        "" if comment.match(line) or re.match(r'"?sep=."?\W*$', line) else line for line in lines
    ]
    names = {fold(name) for name in expect}
    separator = _separator(content, names)
    rows = split(content, separator)
    rows = rows[_start(rows, names) :]
    above = lines[: rows[0].line - 1] if rows else lines
    return Layout(separator, comment, [line for line in above if ANY_COMMENT.match(line)], rows)


def split(lines: list[str], separator: str) -> list[Row]:
    """The rows that hold anything, without stray spaces or empty cells at the end."""
    if separator == " ":
        lines = [line.replace("\t", " ") for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    for record in reader:
        cells = [cell.strip() for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(line, cells, reader.line_num))
        line = reader.line_num + 1
    return rows


def _separator(lines: list[str], names: set[str]) -> str:
    filled = [line.strip() for line in lines if line.strip()]
    if len(filled) > 1 and fold(filled[0]) in names and all(map(is_number, filled[1:])):
        return ";"  # one column, in which a comma is a decimal mark
    body = filled[len(filled) // 2 :]  # below any title
    if any(" " in line for line in body) and all(_spaced_numbers(line) for line in body):
        return " "

    def even_rows(separator: str) -> int:
        if separator == ",":
            candidates = [line for line in body if not _SPACED_WITH_DECIMAL_COMMAS.fullmatch(line)]
        else:
            candidates = body
        if 2 * sum(separator in line for line in candidates) < len(body):
            return 0
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return max(Counter(len(row) for row in reader if len(row) > 1).values(), default=0)

    best = max(_SEPARATORS, key=even_rows)
    return best if even_rows(best) else " "  # the last resort, since names may hold spaces


def _spaced_numbers(line: str) -> bool:
    cells = line.split()
    return len(cells) > 1 and all(is_number(cell) and "," not in cell for cell in cells)


def _start(rows: list[Row], names: set[str]) -> int:
    """How many rows of title stand above the table."""
    top = rows[:_TITLE_ROWS]
    named = [len({fold(cell) for cell in row.cells} & names) for row in top]
    if max(named, default=0) > 1:
        return named.index(max(named))
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    for index, row in enumerate(top[:-1]):
        below = rows[index + 1 :]
        if len(row.cells) == width or not _is_title(row, below, width):
            return index
    return max(len(top) - 1, 0)


def _is_title(row: Row, below: list[Row], width: int) -> bool:
    """Whether a row of the wrong width can go. A header, or data with a fault, must stay."""
    first = row.cells[0]
    if is_number(first) or any(first in other.cells[:2] for other in below):
        return False
    if len(row.cells) == 1:
        return True
    # Several words are a title only above something that can be the real header.
    header = next((other for other in below if len(other.cells) == width), None)
    if header is None or any(map(is_number, header.cells)):
        return False
    return len(row.cells) < width
