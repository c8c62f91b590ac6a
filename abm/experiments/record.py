"""The record that is saved beside a run, a sweep or a fit: what made it, and how to make it again.

A record is a small JSON file. It holds no date, so the same work gives the same record.
"""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from abm.errors import InputError
from abm.experiments.inputs.files import MISSING, UNCHECKABLE
from abm.experiments.inputs.imports import modules_behind
from abm.experiments.versions import versions
from abm.files.hashes import file_hash, table_hash
from abm.files.locations import in_folder, relative_path
from abm.plugins import DATA_READ, LOADED, loaded_modules

RECORD = "record.json"
"""Its name in the folder of a sweep or a fit. That of `run.csv` is `run.csv.record.json`."""
RECORD_FORMAT = 1
CODE_AND_VALUES = "code_and_values"
"""Among a sweep's versions, the hash of its loaded code and of the values that it names."""
KINDS = ("run", "sweep", "fit")
_LARGEST_RECORD = 500_000_000


@dataclass(frozen=True)
class Record:
    """What made some results. `Record.begin` makes one before the work, and `write` saves it."""

    kind: str
    """One of "run", "sweep" and "fit"."""
    seed: int | dict[str, int]
    """The seed. Fits that are compared each have their own."""
    arguments: dict[str, Any]
    """What was asked for. A replay asks for the same."""
    parameters: dict[str, Any]
    """The values that the model had, with its defaults, for a reader."""
    folder: str
    """Where the paths of inputs and plugins start. It is saved as a path from the record."""
    inputs: dict[str, str]
    """The SHA-256 of each file of data that was read, and the state of each folder that was listed
    and each file that was looked for in vain."""
    plugins: list[str]
    code: dict[str, str]
    """The SHA-256 of each plugin, and of the user's modules that the plugins use."""
    python_objects: list[str]
    """The arguments that were Python objects, such as a graph, which a file cannot hold."""
    versions: dict[str, str]
    outputs: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each table that was saved, by its path from the record's own folder."""

    @classmethod
    def begin(
        cls,
        kind: str,
        arguments: Mapping[str, Any],
        *,
        seed: int | dict[str, int],
        parameters: Mapping[str, Any],
        inputs: Iterable[str | Path] = (),
        folder: Path = Path(),
    ) -> Self:
        """Note what some work starts from. Call it first, since files may change while it runs.

        `inputs` are the files of data as the arguments name them, starting from `folder`.
        """
        objects: list[str] = []
        code = {path: relative_path(folder, path) for path in code_files()}
        record = cls(
            kind=kind,
            seed=seed,
            arguments=_as_json(arguments, "", objects),
            parameters=_as_json(parameters, "", []),
            folder=str(folder.resolve()),
            inputs={Path(name).as_posix(): file_hash(in_folder(folder, name)) for name in inputs},
            plugins=[code[path] for path in LOADED],
            code={name: file_hash(path) for path, name in code.items()},
            python_objects=objects,
            versions=versions(),
        )
        for plugin in LOADED:
            record = record.with_files_read(DATA_READ.get(plugin, {}))
        return record

    def with_files_read(self, files: Mapping[str, str]) -> Self:
        """Add to the inputs the files and folders that the user's own code has read."""
        folder, inputs = Path(self.folder), dict(self.inputs)
        known = {in_folder(folder, name).resolve() for name in (*inputs, *self.code)}
        for name, state in sorted(files.items()):
            path = Path(name).resolve()
            # A file elsewhere that the code names in full does not move with the study.
            stays = Path(name).is_absolute() and not path.is_relative_to(folder)
            if state == UNCHECKABLE or path in known:
                continue
            if (state != MISSING and path.exists()) or (state == MISSING and not stays):
                inputs[path.as_posix() if stays else relative_path(folder, path)] = state
        return replace(self, inputs=inputs)

    def write(self, draft: Path, path: Path, tables: Mapping[Path, Path]) -> None:
        """Save the record, with the hashes of the tables that the work gave.

        It is written to `draft`, and will be renamed to `path`. `tables` leads from each table's
        final path to the file that holds it now.
        """
        home = path.parent
        outputs = {relative_path(home, table): table_hash(now) for table, now in tables.items()}
        # Only a relative path, so that the files can move together and it tells nobody where.
        folder = relative_path(home, Path(self.folder)) if self.inputs or self.code else "."
        fields = asdict(replace(self, folder=folder, outputs=outputs))
        text = json.dumps({"record_format": RECORD_FORMAT, **fields}, indent=2, ensure_ascii=False)
        draft.write_text(f"{text}\n", "utf-8", errors="backslashreplace", newline="\n")


def record_beside(table: Path) -> Path:
    """Return where the record of a run's history is kept."""
    return table.with_name(f"{table.name}.{RECORD}")


def read_record(path: Path) -> Record:
    """Read a record, and turn its `folder` into a path from the current folder."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        fields = json.loads(path.read_bytes()) if path.stat().st_size <= _LARGEST_RECORD else {}
        is_newer = fields.pop("record_format") > RECORD_FORMAT
        is_sound = is_newer or _is_sound(Record(**fields))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        is_sound = False
    if not is_sound:
        raise InputError(f"{path} is damaged, or is not the record of a run, a sweep or a fit")
    if is_newer:
        raise InputError(f"{path} was written by a newer opinion-abm; upgrade to use it")
    return Record(**fields | {"folder": str(path.parent / fields["folder"])})


def is_record(path: Path) -> bool:
    """Say whether a file is a record that this release can read."""
    try:
        return bool(read_record(path))
    except InputError:
        return False


def _is_sound(record: Record) -> bool:
    tables = (record.inputs, record.code, record.versions, record.outputs)
    texts = [record.folder, *record.plugins, *record.python_objects]
    texts += [text for table in tables for text in table.values()]
    has_parts = record.kind in KINDS and isinstance(record.arguments, dict) and record.outputs
    return bool(has_parts) and all(isinstance(text, str) for text in texts)


def code_files() -> list[Path]:
    """List the loaded plugins, and the modules of the user's own that they import."""
    files = [getattr(module, "__file__", None) for module in modules_behind(loaded_modules())]
    return sorted({*LOADED, *(Path(file).resolve() for file in files if file)})


def _as_json(value: Any, place: str, objects: list[str]) -> Any:
    """Turn a value into JSON's types. Add to `objects` the place of any part that does not fit."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return str(value)
    # JSON's keys are text, so a mapping from numbers would come back as another mapping.
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {k: _as_json(v, f"{place}.{k}".lstrip("."), objects) for k, v in value.items()}
    if isinstance(value, list | tuple | range):
        return [_as_json(entry, place, objects) for entry in value]
    if place not in objects:
        objects.append(place)
    return f"<{getattr(value, '__name__', type(value).__name__)}>"
