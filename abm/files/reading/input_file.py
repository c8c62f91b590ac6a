"""Open a user's file, gzipped or not, and make errors that name it."""

import codecs
import gzip
import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

from abm.errors import AmbiguousFileError, Choices, FileError, InputError

# A packed file may unpack to whichever is larger. Real networks shrink 3 to 30 times.
MAX_UNPACKED_BYTES = 100_000_000
MAX_UNPACKED_RATIO = 100
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .xls
ENCODINGS = ("utf-8", "utf-16", "cp1252")
"""Those that an error may suggest. Nearly anything is valid cp1252, so it comes last."""

# How some files start that people take for data. A few of them could pass for text.
_NOT_TEXT = {
    "a PDF": rb"%PDF-\d",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|(?s:RIFF....WEBP)"
    rb"|%!PS|(?:<[?!][^>]*>\s*)*<svg\b",
    "a Stata file": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\0",
    "an SPSS file": rb"\$FL[23]@",
    "an R data file": rb"RDX[23]\n|X\n\0\0",
}
_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x19]")


class InputFile:
    """A file that exists and is safe to unpack. `size` is its unpacked size in bytes."""

    separator: str | None = None  # of a table's cells, once that is known
    header: bool | None = None  # whether a table's first row is its header, if that is known
    first_rows: Sequence[list[str]] = ()  # of a table, to show beside a question
    keyword_prefix = ""  # "node_" for a node table, as in `node_encoding`

    def __init__(self, path: str | os.PathLike[str], encoding: str = "utf-8") -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"expected the name of a file, not a {type(path).__name__}")
        self.path = Path(path).expanduser()
        try:
            b"\xff".decode(encoding, "ignore")  # also fails for a codec such as "zip"
        except (LookupError, ValueError, TypeError):
            raise InputError(f'unknown encoding "{encoding}"; try "cp1252" or "utf-16"') from None
        self.encoding = codecs.lookup(encoding).name
        if not self.path.is_file():
            raise self.error("is not a file" if self.path.exists() else "no such file")
        try:
            with self.path.open("rb") as stream:
                self.magic = stream.read(4)
            self.size = self._unpacked_size()
            if self.magic not in WORKBOOK_MAGIC:
                self._refuse_binary()
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as problem:
            raise self.error(f"cannot be read: {problem}") from None

    def __deepcopy__(self, memo: object) -> "InputFile":
        return self  # pandas copies a column's `attrs`, which hold its file, at every operation

    def error(self, cause: str, line: int | None = None) -> InputError:
        """Return an error that names this file and, if given, the line."""
        error = FileError(f"{self.path}{'' if line is None else f', line {line}'}: {cause}")
        error.path = self.path
        return error

    def question(self, cause: str, choices: Choices, line: int | None = None) -> InputError:
        """Return an error that shows the first rows, and the keywords for each way to read them."""
        rows = [f"{'  '.join(row):.90}" for row in self.first_rows]
        return AmbiguousFileError(f"{self.error(cause, line)}.", choices, rows)

    def has_same_rows(self, other: "InputFile") -> bool:
        """Whether two tables start alike, as one file, sheet or DataFrame given twice does."""
        return self.first_rows == other.first_rows

    def open_bytes(self) -> IO[bytes]:
        """Open the file, and unpack it if it is gzipped."""
        gzipped = self.magic.startswith(b"\x1f\x8b")
        return cast(IO[bytes], gzip.open(self.path)) if gzipped else self.path.open("rb")

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """Open the file as text, without a byte-order mark and with `\\n` ending each line."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        try:
            with io.TextIOWrapper(self.open_bytes(), encoding) as stream:
                yield stream
        except UnicodeError:
            # Advice that failed in its turn would send the user round in a circle.
            readable = [other for other in ENCODINGS if self._is_text_in(other)][:1]
            keyword = f"{self.keyword_prefix}encoding"
            choices = {f"it is {other.upper()} text": {keyword: other} for other in readable}
            cause = f"is not {self.encoding} text; save it as UTF-8, or give its encoding"
            raise self.question(cause, choices) from None

    def read_text(self) -> str:
        with self.open_text() as stream:
            return normalize_text(stream.read())

    def _refuse_binary(self) -> None:
        """Refuse a file that no encoding would make readable."""
        with self.open_bytes() as stream:
            start = stream.read(1 << 13)
        kinds = [kind for kind, opening in _NOT_TEXT.items() if re.match(opening, start)]
        # UTF-16 and UTF-32 are the only encodings in which text is full of such bytes.
        is_wide = self.encoding.startswith(("utf-16", "utf-32"))
        is_wide |= start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if not is_wide and b"\0" in start and _CONTROL_BYTE.search(start):
            kinds.append("a binary file")
        if kinds:
            raise self.error(f"is not text but {kinds[0]}; export its data as CSV or .xlsx")

    def _is_text_in(self, encoding: str) -> bool:
        with suppress(UnicodeError), io.TextIOWrapper(self.open_bytes(), encoding) as stream:
            return all("\0" not in block for block in iter(lambda: stream.read(1 << 20), ""))
        return False

    def _unpacked_size(self) -> int:
        packed = self.path.stat().st_size
        limit = max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * packed)
        if self.magic == b"PK\x03\x04":
            with zipfile.ZipFile(self.path) as archive:
                size = sum(member.file_size for member in archive.infolist())
        else:
            with self.open_bytes() as stream:  # seeking unpacks without keeping the data
                size = stream.seek(limit + 1) if isinstance(stream, gzip.GzipFile) else packed
        if size > limit:
            raise self.error(
                f"unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB and more than "
                f"{MAX_UNPACKED_RATIO} times its size; if you trust it, unpack it first"
            )
        return size


def normalize_text(text: str) -> str:
    """Encode accents and spaces one way, so that names which look the same are equal."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ")
