"""Read a table's cells as text, keeping each row's line number."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow

from abm.errors import AmbiguousFileError, InputError
from abm.files.csv_output import from_text
from abm.files.reading import dialect
from abm.files.reading.cells import TEXT, fold
from abm.files.reading.input_file import InputFile, normalize_text
from abm.files.reading.sheets import TableSource, open_input

MAX_LINE = 1_000_000  # characters
MAX_COLUMNS = 20_000
_BLOCK, _FIRST_BLOCK = 1 << 20, 1 << 15  # characters
_SAMPLE_ROWS = 200


def read_table(
    path: TableSource,
    *,
    expect: Collection[str] = (),
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a table with a header: every cell as text, every row indexed by its line number.

    Titles, comments, blank rows, stray spaces and the guard of our own CSV files are left out.
    `expect` has names that the header may hold, which help to tell it from a title.
    """
    names = set(map(fold, expect))
    file = open_input(path, encoding, sheet)
    table = Table(file, lambda row, _: len(names & set(map(fold, row))) >= min(2, len(row)))
    try:
        table.set_header(True)
    except AmbiguousFileError as question:  # whose keywords only `load_network` takes
        raise InputError(question.cause_and_rows) from None
    return table.read()


class Table:
    """A table whose first rows have been looked at. Call `set_header` and then `read`.

    `rows` holds the first rows below any title, and `comments` the comment lines above them.
    `is_header` recognises a header by its names. `rewrite` can change lines before they are split.
    """

    def __init__(
        self, file: InputFile, is_header: dialect.HeaderTest, rewrite: Callable[[str], str] = str
    ) -> None:
        self.file, self._rewrite = file, rewrite
        with file.open_text() as stream:
            text = self._next_text(stream, 1, _BLOCK)
        lines = io.StringIO(text).readlines()
        filled = (line for line in lines if line.strip() and not dialect.ANY_COMMENT.match(line))
        sample = list(islice(filled, _SAMPLE_ROWS)) or lines[:_SAMPLE_ROWS]
        self.separator = file.separator = file.separator or dialect.find_separator(
            sample, is_header
        )
        is_frame = file.header is not None  # a DataFrame has neither comments nor a title
        comment = "(?!)" if is_frame else dialect.comment_pattern(sample, self.separator)
        self._comment = re.compile(comment)

        found = dict(islice(self._parse(self._tidy(text), 1, strict=False), _SAMPLE_ROWS))
        if not (rows := list(map(_trimmed, found.values()))):
            raise file.error("is empty")
        title = 0 if is_frame else dialect.title_length(rows, self.separator, is_header)
        self._lines, self.rows = list(found)[title:], rows[title:]
        self.line, self.width = self._lines[0], max(map(len, self.rows))
        # Empty cells at a row's end count here, since `From,To,` has a third column with no name.
        written = self.rows if self.separator == " " else list(found.values())[title:]
        self._cell_counts = list(map(len, written))
        self._is_quoted = all(lines[k - 1].startswith('"') for k in self._lines)
        if self.width > MAX_COLUMNS:
            raise file.error(f"has more than {MAX_COLUMNS:,} columns")

        first, *rest = self.rows
        self.has_header = is_header(first, rest) or dialect.looks_like_header(first, rest)
        self.comments = "".join(filter(dialect.ANY_COMMENT.match, lines[: self.line - 1]))
        # The last comment may be the header, as in `# source target`.
        last = "".join(self.comments.splitlines()[-1:]).replace('"', "").lstrip("#% \t")
        for names in map(_trimmed, (last.split(self.separator), last.split())):
            if not self.has_header and len(names) == self.width and is_header(names, self.rows):
                self.rows, self._lines = [names, *self.rows], [self.line, *self._lines]
                self._cell_counts.insert(0, len(names))
                self.has_header = True
        file.first_rows = self.rows[:4]

    def set_header(
        self,
        header: bool,
        names: Sequence[str] = (),
        allow_repeats: bool = False,
        row_names: bool | None = None,
    ) -> None:
        """Say whether the first row is a header, and name the columns by `names` or by it.

        A column without a name of its own is `column 1`, `column 2` and so on. `row_names`
        says whether the header lacks a name for the first column, as R's `write.table` has it.
        """
        self.header, body = (self.rows[0], self.rows[1:]) if header else ([], self.rows)
        if not body:
            raise self.file.error("has no rows below its header")
        self._body_line = self._lines[-len(body)]
        self._most_cells = len(names) or self.width
        if header and not names:
            self._complete_header(row_names)
        if self.header[:1] == [""]:
            self.header = ["row name", *self.header[1:]]
        names = names or self.header or [""] * self.width
        unique: dict[str, str] = {}
        for k, name in enumerate(names, 1):
            if name.casefold() in unique and not allow_repeats:
                raise self.file.error(f'two columns are called "{name}"', self.line)
            name = name if name and name.casefold() not in unique else f"column {k}"
            unique[name.casefold()] = name
        self.names = list(unique.values())
        self._unnamed = set(self.names) - set(names)

    def _complete_header(self, row_names: bool | None) -> None:
        """Give the header an empty name for each column that it leaves out."""
        keyword = f"{self.file.keyword_prefix}row_names"
        own, *below = self._cell_counts
        is_one_short = len(below) > 1 and set(below) == {own + 1} == {self.width}
        if row_names is None and is_one_short:
            if not self._is_quoted:  # R quotes its names, unless it is told not to
                cause = (
                    "the header has one name too few; add the name, or put quotes around any cell "
                    f'that holds "{self.separator}"'
                )
                choices = {
                    "the last column has no name": {keyword: False},
                    "the first column has no name, as R writes it": {keyword: True},
                }
                raise self.file.question(cause, choices, self.line)
            row_names = True
        if row_names:
            if len(self.header) >= max(below):
                raise self.file.error(f"every column has a name, so {keyword}= does not apply")
            self.header = ["", *self.header]
        self._most_cells = max(own + is_one_short, len(self.header))
        self.header = self.header + [""] * (min(self.width, self._most_cells) - len(self.header))

    def read(self, skip: Sequence[str] = (), first_block: bool = False) -> pd.DataFrame:
        """Return the rows below the header, without the columns in `skip` or empty unnamed ones."""
        blocks, line = [], self._body_line
        # Each column of a block has a fixed cost, so a wide table needs larger blocks.
        size = max(_FIRST_BLOCK if first_block else _BLOCK, 2000 * len(self.names))
        with self.file.open_text() as stream:
            for _ in range(line - 1):
                stream.readline()
            while text := self._tidy(self._next_text(stream, line, size)):
                block = self._split_with_arrow(text, line)
                block = self._split_with_csv(text, line) if block is None else block
                blocks.append(block.drop(columns=skip) if skip else block)
                line += text.count("\n")
                if first_block:
                    break
        frame = pd.concat(blocks).rename_axis("line")
        for name in frame.columns.difference(blocks[0].columns):  # which began further down
            frame[name] = frame[name].fillna("")
        frame.attrs = {"file": self.file}
        empty = [name for name in self._unnamed if name in frame and (frame[name] == "").all()]
        return frame.drop(columns=empty) if empty else frame

    def _next_text(self, stream: IO[str], line: int, size: int) -> str:
        """Read about `size` characters, and on to the end of the row. They start at `line`."""
        text = stream.read(size)
        for _ in range(100):  # a quoted cell may hold line breaks
            text += (rest := stream.readline(MAX_LINE + 1))
            if len(text) - text.rfind("\n", 0, -1) > MAX_LINE + 1:
                line += text.count("\n", 0, -1)
                raise self.file.error(f"has a line of more than {MAX_LINE:,} characters", line)
            if not (rest and '"' in text and text.count('"') % 2):
                break
        if (place := text.find("\0")) >= 0:
            line += text.count("\n", 0, place)
            raise self.file.error("holds a NUL character; save it as plain UTF-8 text", line)
        return text and self._rewrite(normalize_text(text.removesuffix("\n") + "\n"))

    def _tidy(self, text: str) -> str:
        """Take out the stray spaces that would upset a CSV parser."""
        if self.separator != " ":
            return re.sub(rf'" +(?=[{self.separator}\n])', '"', text) if '" ' in text else text
        text = text.replace("\t", " ")
        while "  " in text:
            text = text.replace("  ", " ")
        return text.replace("\n ", "\n").removeprefix(" ")

    def _split_with_arrow(self, text: str, line: int) -> pd.DataFrame | None:
        """Split a block quickly. Return None unless each line is a plain, complete row."""
        marked = any(mark in text for mark in ("#", "%", "`", ": "))
        if marked and re.search("\n" + self._comment.pattern, "\n" + text):
            return None
        if '"' in text and (text.count('"') % 2 or (self.separator != " " and ' "' in text)):
            return None  # Arrow would not notice an open quote, nor a quote after a space
        if text.count(self.separator, 0, text.find("\n")) == len(self.names):
            text = text.replace(self.separator + "\n", "\n")  # some programs end every cell so
        data, names = text.encode(), self.names
        read = arrow.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
        parse = arrow.ParseOptions(delimiter=self.separator)
        convert = arrow.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        try:
            columns = arrow.read_csv(pa.BufferReader(data), read, parse, convert).columns
        except pa.ArrowInvalid:
            return None
        if len(columns[0]) != text.count("\n"):
            return None
        if not text.isascii() or any(mark in text for mark in ' \t"' if mark != self.separator):
            columns = [pc.utf8_trim_whitespace(cells) for cells in columns]
        if "'" in text and any(pc.any(pc.starts_with(cells, "'")).as_py() for cells in columns):
            columns = [pa.array(map(from_text, cells.to_pylist())) for cells in columns]
        frame = pa.table(columns, names).to_pandas(types_mapper=pd.ArrowDtype)
        frame.index += line
        return frame[(frame != "").any(axis=1)] if (frame.iloc[:, 0] == "").any() else frame

    def _split_with_csv(self, text: str, line: int) -> pd.DataFrame:
        """Split a block slowly, coping with comments, short rows and line breaks in cells."""
        rows = {number: _trimmed(row) for number, row in self._parse(text, line, strict=True)}
        for number, row in rows.items():
            if len(row) > self._most_cells:
                cause = (
                    f'expected {self._most_cells} cells; one with "{self.separator}" needs quotes, '
                    "and a remark beside the table must be deleted"
                )
                raise self.file.error(cause, number)
            while len(self.names) < len(row):  # an unnamed column that was empty so far
                self.names.append(f"column {len(self.names) + 1}")
        for row in rows.values():
            row += [""] * (len(self.names) - len(row))
        return pd.DataFrame(rows.values(), list(rows), self.names, dtype=TEXT)

    def _parse(self, text: str, line: int, strict: bool) -> Iterator[tuple[int, list[str]]]:
        """Yield each row that holds data, with the number of the line on which it starts."""
        first, numbered = line, enumerate(io.StringIO(text), line)
        # A line inside a quoted cell is never a comment, so only a row's first line is tested.
        lines = ("" if k == line and self._comment.match(row) else row for k, row in numbered)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)
        try:
            for row in reader:
                if any(map(str.strip, row)):
                    yield line, row
                line = first + reader.line_num
        except csv.Error:
            raise self.file.error("a quote is never closed, or text follows it", line) from None


def _trimmed(row: list[str]) -> list[str]:
    """Return a row without stray spaces, spreadsheet guards, or empty cells at its end."""
    cells = list(map(str.strip, row))
    while cells and not cells[-1]:
        cells.pop()
    return list(map(from_text, cells)) if "'" in "".join(cells) else cells
