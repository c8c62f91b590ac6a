"""Find a table's separator, comments and title from its first lines."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import zip_longest

from abm.files.reading.cells import SHEET_ERRORS, fold, is_number, is_word

Row = list[str]
HeaderTest = Callable[[Row, list[Row]], bool]
"""Says whether a row holds known column names, given the rows below it."""

_MAX_TITLE_ROWS = 20
# Lines without data: code fences, footnotes, Excel's `sep=;` and the start of a Pajek partition.
_REMARK = r'```|"?(?:Sources?|Notes?): |"?sep=.\W*$|(?i:\*(?:vertices|partition|vector))\s'
ANY_COMMENT = re.compile(rf"[ \t]*(?:[#%]|{_REMARK})")
_SPACED_NUMBERS = re.compile(r"[-+.\deE]++(?:\s++[-+.\deE]++)+\s*")
_SPACED_WITH_DECIMAL_COMMAS = re.compile(r"[^,\s]+\s+[^,\s]+(?:\s+[^,\s]+(?:(?<=\d),\d+)?)+")


def find_separator(lines: list[str], is_header: HeaderTest) -> str:
    """Return the mark that most lines hold equally often, or else " " for any run of spaces."""
    lines = re.sub(r'"[^"]*"', "x", "".join(lines)).strip("\n").split("\n")
    if is_header(lines[:1], []) and all(is_number(line.strip()) for line in lines[1:]):
        return ";"  # there is one column, so a comma is a decimal mark
    body = [line.strip(" ") for line in lines[len(lines) // 2 :]]  # below any title
    if any(" " in line for line in body) and all(map(_SPACED_NUMBERS.fullmatch, body)):
        return " "

    def even_lines(mark: str) -> int:
        holding = [line for line in body if mark in line]
        if mark == ",":
            holding = [line for line in holding if not _SPACED_WITH_DECIMAL_COMMAS.fullmatch(line)]
        # Half of the lines must hold the mark. Tabs need more, as some files mix them with spaces.
        if 2 * len(holding) < len(body) + (mark == "\t"):
            return 0
        return max(Counter(line.count(mark) for line in lines if mark in line).values())

    best = max("\t;,|", key=even_lines)
    return best if even_lines(best) else " "


def comment_pattern(lines: list[str], separator: str) -> str:
    """Return a pattern that matches comments. Among names, `#metoo,ann` is a row and not one."""
    numbered = 2 * sum(line.lstrip(' \t"')[:1].isdigit() for line in lines) > len(lines)
    next_cell = r"[ \t]" if separator == " " else re.escape(separator)
    row = "[,;]" if numbered else rf"[,;]|\w.*{next_cell}"
    row += "".join(f"|{re.escape(error[1:])}" for error in [*SHEET_ERRORS, "#N/A"])
    return rf"[ \t]*(?:[#%](?!{row})|{_REMARK})"


def title_length(rows: list[Row], separator: str, is_header: HeaderTest) -> int:
    """Count the rows above the header or, if there is none, above the first row that fits."""
    width = max(Counter(map(len, rows)).items(), key=lambda item: item[::-1])[0]
    fitting, short_headers = [], []
    for k, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        below = rows[k + 1 :]
        names_below = {cell for other in below for cell in other[:2] if is_word(cell)}
        is_data = not below or is_number(row[0]) or not names_below.isdisjoint(row[:2] + row[-1:])
        wider = len(row) > width and (separator != " " or any(map(is_number, row[2:3])))
        from_r = 1 < len(row) == width - 1 and any(map(is_number, rows[-1]))  # row names have none
        if len(row) == width or wider or from_r or is_data:
            if is_header(row, below):
                return k
            fitting.append(k)
        elif row[1:] and len(row) < width and is_header(row, below):
            short_headers.append(k)  # some columns have no name
        if is_data:
            break
    headers = [k for k in fitting if looks_like_header(rows[k], rows[k + 1 :])]
    return (headers[-1:] or short_headers[-1:] or fitting or [0])[0]


def looks_like_header(row: Row, below: list[Row]) -> bool:
    """Whether a row has words above numbers, or what R and pandas write for unnamed columns."""
    columns = list(zip_longest(*(other[:50] for other in below), fillvalue=""))
    if row == [str(k) for k in range(len(row))]:
        return any(all(map(is_word, cells)) for cells in columns[:2])
    if not row[0] and all(row[1:]) and (row[2:] or is_word(row[-1])):
        return bool(below) and all(columns[0])
    return not any(map(is_number, row[:2])) and any(
        is_word(name) and fold(name) and any(map(is_number, cells)) and not any(map(is_word, cells))
        for name, cells in zip(row, columns, strict=False)
    )
