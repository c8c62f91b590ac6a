"""Finished runs, in SQLite. Its transactions survive a crash, and its lock keeps a folder to one
sweep and ends with the process."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from abm.errors import InputError
from abm.experiments.runner import Outcome

_TABLE = """CREATE TABLE IF NOT EXISTS runs (
    key BLOB, replicate INTEGER, error TEXT, measures TEXT, series BLOB, agents BLOB,
    PRIMARY KEY (key, replicate)
)"""
_OF_POINT = "FROM runs WHERE key = ? AND replicate < ?"


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def save(self, outcomes: list[Outcome]) -> None:
        """Save all of these or, after a crash, none."""
        with self._connection as connection:
            connection.executemany("REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)", outcomes)

    def finished(self, key: bytes, replicates: int) -> Iterator[int]:
        """A setting's replicates that ran without an error."""
        query = f"SELECT replicate {_OF_POINT} AND error IS NULL"
        return (replicate for (replicate,) in self._connection.execute(query, (key, replicates)))

    def read(self, key: bytes, replicates: int, fields: str) -> Iterator[tuple[Any, ...]]:
        """Each of a setting's replicates, in order, with some of its `Outcome`'s fields."""
        query = f"SELECT replicate, {fields} {_OF_POINT} ORDER BY replicate"
        return self._connection.execute(query, (key, replicates))


@contextmanager
def open_store(path: Path | None) -> Iterator[Store]:
    """Open and lock a store, or with no path make a temporary one."""
    try:
        with closing(sqlite3.connect(path.absolute() if path else "", timeout=0)) as connection:
            # In this mode the log needs no shared memory, so it works on a network drive too.
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.executescript(f"BEGIN EXCLUSIVE; {_TABLE}; COMMIT")
            yield Store(connection)
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorname", "")
        if path and code.startswith("SQLITE_BUSY"):
            raise InputError(f"{path.parent} is in use by another sweep") from None
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise InputError(f"{path} is damaged; choose another folder") from None
        raise OSError(f"cannot write {path or 'a temporary file'}: {error}") from error
