"""The finished runs, in SQLite.

Its transactions survive a crash. Its lock keeps a folder to one sweep, and ends with the process.
Each run is saved with its *source*, a hash of the code that made it, and each source with the files
that its runs have read. A run is *current* if its source is still right, and only current runs
reach the tables.
"""

import json
import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from abm.errors import InputError
from abm.experiments.design.sweep_setting import SweepSetting
from abm.experiments.inputs.files import CHANGED_IN_USE, FilesRead
from abm.experiments.running.tasks import Outcome, unpack_table

_FORMAT_1_COLUMNS = ["key", "replicate", "error", "measures", "series", "agents"]
_COLUMNS = "key BLOB, replicate INTEGER, error TEXT, measures TEXT, series BLOB, agents BLOB"
_CURRENT = "FROM runs WHERE key = ? AND source = ? AND replicate < ?"
_SAME_RUN = "FROM runs WHERE key = ? AND replicate = ? AND error IS NULL"
_FILES_TABLE = """
    CREATE TABLE IF NOT EXISTS files_read
    (source BLOB, path BLOB, state TEXT, PRIMARY KEY (source, path));
"""
_UNCHECKED = b""
"""The source of a run that has to be made again. In a store of format 1 the source is NULL."""


class Store:
    """Saves and reads runs. `open_store` makes one."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._was_empty = not self._first("SELECT 1 FROM runs LIMIT 1")
        self._files_saved: dict[bytes, FilesRead] = {}
        self.confirmed = 0
        """How many saved runs have been made again since it was opened, with the same results."""
        self.replaced = 0
        """How many have been made again with other results."""

    def save(self, outcomes: list[Outcome], files_read: FilesRead) -> None:
        """Save runs in one transaction, with all the files that the sweep has read so far.

        Any run may depend on a file that an earlier one has read and kept in memory.

        If one differs from a saved run of the same setting and replicate, the saved one is moved to
        the table `replaced_runs`.
        """
        with self._connection as connection:
            if not self._was_empty:
                for outcome in outcomes:
                    self._compare_with_saved(outcome)
            for source in {outcome.id.source for outcome in outcomes} if files_read else ():
                self._save_files(source, files_read)
            connection.executemany(
                "REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)",
                [
                    (*o.id[:2], o.error, o.measures, o.series, o.agents, o.id.source)
                    for o in outcomes
                ],
            )

    def finished(self, setting: SweepSetting, replicates: int) -> list[int]:
        """List the numbers of a setting's current replicates that ran without an error."""
        query = f"SELECT replicate {_CURRENT} AND error IS NULL ORDER BY replicate"
        found = self._connection.execute(query, (setting.key, setting.source, replicates))
        return [replicate for (replicate,) in found]

    def count_outdated(self, setting: SweepSetting, replicates: int) -> int:
        """How many of a setting's replicates are saved, but not current."""
        query = "SELECT count(*) FROM runs WHERE key = ? AND source IS NOT ? AND replicate < ?"
        return self._first(f"{query} AND error IS NULL", setting.key, setting.source, replicates)[0]

    def read(
        self, setting: SweepSetting, replicates: int, fields: str
    ) -> Iterator[tuple[Any, ...]]:
        """Yield each current replicate of a setting: its number, then the columns in `fields`."""
        query = f"SELECT replicate, {fields} {_CURRENT} ORDER BY replicate"
        return self._connection.execute(query, (setting.key, setting.source, replicates))

    def files_read(self, source: bytes) -> FilesRead:
        """Return the files that were read for the runs of a source."""
        found = self._connection.execute(
            "SELECT path, state FROM files_read WHERE source = ? ORDER BY path", [source]
        )
        return {os.fsdecode(path): state for path, state in found}

    def mark_outdated(self, sources: Collection[bytes]) -> None:
        """Mark the runs of some sources as outdated, so that each is made again before its use."""
        with self._connection as connection:
            connection.create_function("is_stale", 1, sources.__contains__)
            connection.execute("UPDATE runs SET source = ? WHERE is_stale(source)", [_UNCHECKED])
            connection.execute("DELETE FROM files_read WHERE is_stale(source)")

    def count_replaced(self) -> int:
        """How many runs have ever been replaced by ones with other results."""
        return self._first("SELECT count(*) FROM replaced_runs")[0]

    def count_format_1(self) -> int:
        """How many runs of format 1 no later run has confirmed or replaced."""
        return self._first("SELECT count(*) FROM runs WHERE source IS NULL AND error IS NULL")[0]

    def _save_files(self, source: bytes, files: FilesRead) -> None:
        new = files.items() - self._files_saved.setdefault(source, {}).items()
        self._files_saved[source].update(new)
        self._connection.executemany(
            "INSERT INTO files_read VALUES (?, ?, ?) "
            "ON CONFLICT (source, path) DO UPDATE SET state = ? WHERE state != excluded.state",
            [(source, os.fsencode(path), state, CHANGED_IN_USE) for path, state in new],
        )

    def _compare_with_saved(self, outcome: Outcome) -> None:
        run = outcome.id[:2]
        if not (saved := self._first(f"SELECT measures, series, agents {_SAME_RUN}", *run)):
            self._find_in_format_1(outcome)
        elif _same_results(outcome, *saved):
            self.confirmed += 1
        else:
            self._connection.execute(f"INSERT INTO replaced_runs SELECT * {_SAME_RUN}", run)
            self.replaced += 1

    def _find_in_format_1(self, outcome: Outcome) -> None:
        """Look for a run by its results.

        Format 1 put a hash of bytecode in the keys of users' own models, networks and reporters,
        and those keys cannot be worked out now.
        """
        query = "SELECT rowid, measures, series, agents FROM runs WHERE source IS NULL"
        query += " AND replicate = ? AND measures = ?"
        saved = self._first(query, outcome.id.replicate, outcome.measures)
        if saved and _same_results(outcome, *saved[1:]):
            mark = "UPDATE runs SET source = ? WHERE rowid = ?"
            self._connection.execute(mark, (_UNCHECKED, saved[0]))
            self.confirmed += 1

    def _first(self, query: str, *values: Any) -> Any:
        """Run a query, and return its first row or None."""
        return self._connection.execute(query, values).fetchone()


def _same_results(
    outcome: Outcome, measures: str, series: bytes | None, agents: bytes | None
) -> bool:
    """Compare contents, since another version of a library may pack them into other bytes."""

    def same_table(one: bytes | None, other: bytes | None) -> bool:
        return one == other or bool(one and other and unpack_table(one).equals(unpack_table(other)))

    now, before = (json.loads(text, parse_constant=str) for text in (outcome.measures, measures))
    return (
        outcome.error is None
        and now == before
        and same_table(outcome.series, series)
        and same_table(outcome.agents, agents)
    )


@contextmanager
def open_store(path: Path | None) -> Iterator[Store]:
    """Open a database of runs, and lock it against other sweeps until the block ends.

    The file is made if need be. None gives a temporary database.
    """
    try:
        with closing(sqlite3.connect(path.absolute() if path else "", timeout=0)) as connection:
            # In this mode the log needs no shared memory, so it works on a network drive too.
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            columns = [row[1] for row in connection.execute("PRAGMA table_info(runs)")]
            has_tables = connection.execute("SELECT 1 FROM sqlite_master").fetchall()
            if has_tables and columns[:6] != _FORMAT_1_COLUMNS:  # nothing is written until here
                raise InputError(f"{path} is not a sweep's database; choose another folder")
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.executescript(f"BEGIN EXCLUSIVE; {_upgrade(columns)} {_FILES_TABLE} COMMIT")
            yield Store(connection)
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorname", "")
        if path and code.startswith("SQLITE_BUSY"):
            raise InputError(f"{path.parent} is in use by another sweep") from None
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise InputError(f"{path} is damaged; choose another folder") from None
        raise OSError(f"cannot write {path or 'a temporary file'}: {error}") from error


def _upgrade(columns: list[str]) -> str:
    """The SQL that brings an empty database, or one of format 1, to the present format."""
    if "source" in columns:
        return ""
    return f"""
        CREATE TABLE IF NOT EXISTS runs ({_COLUMNS}, PRIMARY KEY (key, replicate));
        ALTER TABLE runs ADD COLUMN source BLOB;
        CREATE INDEX format_1_runs ON runs (replicate, measures) WHERE source IS NULL;
        CREATE TABLE replaced_runs ({_COLUMNS}, source BLOB);
    """
