"""The SHA-256 of a file, by which sweeps and records know whether it has changed."""

import gzip
import hashlib
import zlib
from contextlib import suppress
from pathlib import Path


def file_hash(path: Path) -> str:
    """Return a file's SHA-256, as `sha256sum` prints it."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def table_hash(path: Path) -> str:
    """Return the SHA-256 of a saved table.

    A gzip file is unpacked first, since another version of zlib may pack it into other bytes.
    """
    if path.suffix.lower() == ".gz":
        with suppress(gzip.BadGzipFile, EOFError, zlib.error), gzip.open(path) as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    return file_hash(path)
