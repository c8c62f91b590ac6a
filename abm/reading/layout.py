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
_EXCEL_HINT = re.compile(r'"?sep=."?\W*$')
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
    """Lay out the first lines of a file. A row that names two of `expect` is likely the header."""
    names = {fold(name) for name in expect}
    plain = [line for line in _without(ANY_COMMENT, lines) if line.strip()]
    numbered = 2 * sum(line.lstrip(' \t"')[:1].isdigit() for line in plain) > len(plain)
    separator = _separator(plain if numbered else _without(COMMENT_AMONG_NAMES, lines), names)
    comment = ANY_COMMENT if numbered and separator == " " else COMMENT_AMONG_NAMES
    rows = split(_without(comment, lines), separator)
    rows = rows[_start(rows, names, separator) :]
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


def _without(comment: re.Pattern[str], lines: list[str]) -> list[str]:
    return ["" if comment.match(line) or _EXCEL_HINT.match(line) else line for line in lines]


def _separator(lines: list[str], names: set[str]) -> str:
    filled = [line.strip() for line in lines if line.strip()]
    if len(filled) > 1 and fold(filled[0]) in names and all(map(is_number, filled[1:])):
        return ";"  # one column, in which a comma is a decimal mark
    filled = [line for line in re.sub(r'"[^"]*"', "x", "".join(lines)).split("\n") if line.strip()]
    body = [line.strip(" ") for line in filled[len(filled) // 2 :]]  # below any title
    if any(" " in line for line in body) and all(map(_is_spaced_numbers, body)):
        return " "

    def even_rows(mark: str) -> int:
        holding = [line for line in body if mark in line]
        if mark == ",":
            holding = [line for line in holding if not _SPACED_WITH_DECIMAL_COMMAS.fullmatch(line)]
        # A tie goes to the mark, but not to tabs, which some files mix with spaces.
        if not holding or 2 * len(holding) < len(body) + (mark == "\t"):
            return 0
        return max(Counter(line.count(mark) for line in filled if mark in line).values())

    best = max(_SEPARATORS, key=even_rows)
    return best if even_rows(best) else " "  # the last resort, since names may hold spaces


def _is_spaced_numbers(line: str) -> bool:
    cells = line.split()
    return len(cells) > 1 and all(is_number(cell) and "," not in cell for cell in cells)


def _start(rows: list[Row], names: set[str], separator: str) -> int:
    """How many rows of title stand above the table."""
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    for index, row in enumerate(rows[:_TITLE_ROWS]):
        if len(set(map(fold, row.cells)) & names) > 1 and len(row.cells) >= width:
            if not any(
                len(above.cells) == width and _recurs(above, rows) for above in rows[:index]
            ):
                return index
            break
    for index, row in enumerate(rows[: min(_TITLE_ROWS, len(rows) - 1)]):
        if not _is_title(row, rows[index + 1 :], width, separator):
            return index
    return max(min(_TITLE_ROWS, len(rows) - 1), 0)


def _recurs(row: Row, rows: list[Row]) -> bool:
    """Whether a row starts as data does: with a number, or with a name that others start with."""
    starts = {cell for other in rows if other is not row for cell in other.cells[:2] if cell}
    words = [cell for cell in row.cells[:2] if not is_number(cell)]
    return is_number(row.cells[0]) or not starts.isdisjoint(words)


def _is_title(row: Row, below: list[Row], width: int, separator: str) -> bool:
    """Whether a row can go. A header must stay, and so must data with a fault."""
    if len(row.cells) == width or _recurs(row, below):
        return False
    if len(row.cells) > width:  # a header above empty last columns, but spaces leave none empty
        return separator == " " and not any(map(is_number, row.cells[2:3]))
    header = next((other for other in below if len(other.cells) == width), row)
    return len(row.cells) == 1 or not any(map(is_number, header.cells))
