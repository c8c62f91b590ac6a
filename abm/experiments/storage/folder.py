"""A sweep's folder: whether it may be used, and how its files are replaced without any loss.

The sweep replaces or deletes a file only if the manifest has that file's hash. Any other file is
the user's, even under one of the sweep's names.
"""

import csv
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from abm.errors import InputError
from abm.experiments.design.experiment import Experiment
from abm.experiments.storage.manifest import (
    MANIFEST,
    Manifest,
    differences,
    manifest_text,
    new_manifest,
    read_manifest,
    write_manifest,
)
from abm.experiments.storage.store import Store, open_store
from abm.experiments.storage.sweep_record import begin_sweep_record
from abm.experiments.storage.table_files import OUTPUTS, planned_files
from abm.files.atomic import (
    check_replaceable,
    link_or_copy,
    remove_leftovers,
    replace_together,
    write_draft,
)
from abm.files.csv_output import as_text
from abm.files.hashes import file_hash

STORE = "runs.sqlite"
EARLIER = "earlier"


class Folder:
    """The folder of one experiment. Making this object checks the folder, and changes nothing."""

    def __init__(self, path: Path, experiment: Experiment) -> None:
        self.path = path
        self.manifest = new_manifest(experiment)
        self.record = begin_sweep_record(experiment)
        self._planned = planned_files(experiment)
        self._old = self._check()
        self.kept_earlier: Path | None = None
        """Where `publish` kept the earlier tables, if it did."""

    @contextmanager
    def open(self) -> Iterator[Store]:
        """Make the folder if need be, lock it against other sweeps, and give its store."""
        self.path.mkdir(parents=True, exist_ok=True)
        if read_manifest(self.path) is None:
            # The manifest comes first, so that a database without one is never ours.
            write_manifest(self.path, self.manifest)
        with open_store(self.path / STORE) as store:
            self._old = self._check()  # another sweep may have come and gone since the first look
            self._remove_leftovers()
            self._record_versions(self._old or self.manifest)
            try:
                yield store
            finally:
                self._remove_leftovers()

    @property
    def is_format_1(self) -> bool:
        return bool(self._old and self._old["format_version"] == 1)

    @property
    def has_whole_tables(self) -> bool:
        """Whether it has the tables of a sweep that ran to its end."""
        return bool(self._old and self._old["tables"] and self._old["status"] != "cancelled")

    def publish(self, drafts: dict[str, Path], facts: dict[str, Any]) -> None:
        """Put new files in place of the old ones, all together or not at all.

        `drafts` has each new file's name and its finished draft. `facts` are added to the manifest.
        """
        old = self._old or self.manifest
        self._check_files(old, list(drafts))  # the user may have opened one while the runs went on
        ours = [name for name in old["files"] if self._is_unchanged(old, name)]
        stale = [self.path / name for name in ours if name not in drafts]
        if old["tables"] and (self.is_format_1 or facts["replaced_runs"] > old["replaced_runs"]):
            self.kept_earlier = self._keep_earlier([*ours, MANIFEST])

        hashes = {name: [file_hash(draft)] for name, draft in drafts.items()}
        final = self.manifest | facts | {"files": list(drafts), "file_hashes": hashes}
        # After a crash half way, each file may be the old one or the new one.
        either = {name: [file_hash(self.path / name), *hashes.get(name, [])] for name in ours}
        meanwhile = final | {"status": "unfinished", "file_hashes": hashes | either}
        meanwhile["files"] = list(meanwhile["file_hashes"])
        with write_draft(self.path / MANIFEST) as draft:
            draft.write_text(manifest_text(meanwhile))
        try:
            replace_together([self.path / name for name in (MANIFEST, *drafts)], remove=stale)
        except OSError:
            if self.kept_earlier and read_manifest(self.path) == old:
                shutil.rmtree(self.kept_earlier, ignore_errors=True)  # they are all still here
            raise
        write_manifest(self.path, final)
        self.manifest = final

    def _check(self) -> Manifest | None:
        """Refuse a folder that holds something else. Return its manifest, if it has one."""
        folder = self.path
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file; give the name of a folder")
        if (old := read_manifest(folder)) is None:
            for name in (*OUTPUTS, STORE):
                if (folder / name).exists():
                    raise InputError(f"{folder} has a {name} but no sweep; choose another folder")
            return None
        if difference := next(differences(old, self.manifest), None):
            raise InputError(
                f"{folder} holds a different experiment ({difference}); choose another folder"
            )
        if old["tables"] and not (folder / STORE).exists():
            raise InputError(
                f"{folder} has lost its {STORE}, so its tables are the only copy of its runs; "
                "choose another folder"
            )
        self._check_files(old, self._planned)
        return old

    def _check_files(self, old: Manifest, names: list[str]) -> None:
        """Refuse to write these files if that would fail, or destroy something of the user's."""
        for name in names:
            if (path := self.path / name).exists():
                if name not in old["files"]:
                    raise InputError(f"the sweep did not write {path}; move it out of the way")
                check_replaceable(path)
                if not self._is_unchanged(old, name):
                    raise InputError(
                        f"{path} has been changed since the sweep wrote it, and would be replaced; "
                        "rename it or move it, and run the sweep again"
                    )

    def _is_unchanged(self, old: Manifest, name: str) -> bool:
        """Whether a file is there, and is one that the sweep wrote."""
        if name not in OUTPUTS or not (path := self.path / name).is_file():
            return False
        if old["format_version"] > 1:
            return file_hash(path) in old["file_hashes"].get(name, ())
        # Format 1 has no hashes. A new column shows, and `publish` keeps the files in any case.
        if path.suffix == ".csv" and name in old["tables"] and old["status"] != "unfinished":
            with path.open(encoding="utf-8", errors="replace", newline="") as stream:
                return next(csv.reader(stream), []) == list(map(as_text, old["tables"][name]))
        return True

    def _keep_earlier(self, names: list[str]) -> Path:
        """Copy these files to the next of earlier/1, earlier/2 and so on."""
        folders = (self.path / EARLIER / str(number) for number in count(1))
        folder = next(folder for folder in folders if not folder.exists())
        folder.mkdir(parents=True)
        for name in names:
            link_or_copy(self.path / name, folder / name)
        return folder

    def _record_versions(self, old: Manifest) -> None:
        """Note the versions of the packages that have made any of the folder's runs."""
        now, before = self.manifest["versions"], [*old["earlier_versions"], old["versions"]]
        self.manifest["earlier_versions"] = [versions for versions in before if versions != now]
        if now not in before:
            # The old manifest describes the old tables, so it stays for as long as they do.
            old["earlier_versions"].append(now)
            write_manifest(self.path, old)

    def _remove_leftovers(self) -> None:
        for name in (*OUTPUTS, MANIFEST):
            remove_leftovers(self.path / name)
