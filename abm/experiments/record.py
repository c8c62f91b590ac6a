"""The record that is saved beside a run, a sweep or a fit: what made it, and how to make it again.

A record is a small JSON file. It holds no date, so the same work gives the same record.
"""

import gzip
import hashlib
import json
import os
import platform
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import numpy as np

from abm.errors import InputError
from abm.experiments.source_code import PACKAGE, code_in, is_installed, module_of, release_hash
from abm.plugins import LOADED, loaded_modules

RECORD = "record.json"
"""Its name in the folder of a sweep or a fit. That of `run.csv` is `run.csv.record.json`."""
RECORD_FORMAT = 1
KINDS = ("run", "sweep", "fit")
_PACKAGES = ("opinion-abm", "mesa", "numpy", "numba", "networkx", "scipy", "pandas", "pyarrow")
_LARGEST_RECORD = 500_000_000


@dataclass(frozen=True)
class Record:
    """What made some results. `Record.begin` makes one before the work, and `write` saves it.

    Examples
    --------
    >>> record = Record.begin("run", {"model": "voter", "rng": 7}, seed=7, parameters={})
    >>> record.seed, record.versions["opinion-abm"] == versions()["opinion-abm"]
    (7, True)
    """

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
    """The SHA-256 of each file of data that was read."""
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

        Parameters
        ----------
        kind, arguments, seed, parameters
            As described for the attributes of these names.
        inputs
            The files of data, as the arguments name them.
        folder
            The folder in which those are looked for.
        """
        objects: list[str] = []
        code = {path: relative_path(folder, path) for path in code_files()}
        return cls(
            kind=kind,
            seed=seed,
            arguments=_as_json(arguments, "", objects),
            parameters=_as_json(parameters, "", []),
            folder=str(folder.resolve()),
            inputs={
                Path(name).as_posix(): file_hash(folder / Path(name).expanduser())
                for name in inputs
            },
            plugins=[code[path] for path in LOADED],
            code={name: file_hash(path) for path, name in code.items()},
            python_objects=objects,
            versions=versions(),
        )

    def write(self, draft: Path, path: Path, tables: Mapping[Path, Path]) -> None:
        """Save the record, with the hashes of the tables that the work gave.

        Parameters
        ----------
        draft, path
            The file to write, and the name that it will be given.
        tables
            For each table, its path to be and the file that holds it now.
        """
        home = path.parent
        outputs = {relative_path(home, table): table_hash(now) for table, now in tables.items()}
        # Only a relative path, so that the files can move together and it tells nobody where.
        folder = relative_path(home, Path(self.folder)) if self.inputs or self.code else "."
        fields = asdict(replace(self, folder=folder, outputs=outputs))
        text = json.dumps({"record_format": RECORD_FORMAT, **fields}, indent=2, ensure_ascii=False)
        draft.write_text(f"{text}\n", "utf-8", errors="backslashreplace", newline="\n")


def record_beside(table: Path) -> Path:
    """Return where the record of a run's history is kept.

    Parameters
    ----------
    table
        The history's file.

    Examples
    --------
    >>> record_beside(Path("run.csv")).name
    'run.csv.record.json'
    """
    return table.with_name(f"{table.name}.{RECORD}")


def read_record(path: Path) -> Record:
    """Read a record, and turn its `folder` into a path from the current folder.

    Parameters
    ----------
    path
        The record's file.

    Examples
    --------
    >>> read_record(Path("results/record.json")).seed  # doctest: +SKIP
    1
    """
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
    """Say whether a file is a record that this release can read.

    Parameters
    ----------
    path
        Any path.

    Examples
    --------
    >>> is_record(Path("no such file"))
    False
    """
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


def file_hash(path: Path) -> str:
    """Return a file's SHA-256, as `sha256sum` prints it.

    Parameters
    ----------
    path
        Any file.

    Examples
    --------
    >>> file_hash(Path("edges.csv")) == record.inputs["edges.csv"]  # doctest: +SKIP
    True
    """
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def table_hash(path: Path) -> str:
    """Return the SHA-256 of a saved table. A gzip file holds the time, so it is unpacked first.

    Parameters
    ----------
    path
        The table's file.

    Examples
    --------
    >>> table_hash(Path("run.csv.gz")) == file_hash(Path("run.csv"))  # doctest: +SKIP
    True
    """
    if path.suffix.lower() == ".gz":
        with suppress(gzip.BadGzipFile, EOFError), gzip.open(path) as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    return file_hash(path)


@cache
def versions() -> dict[str, str]:
    """Return the versions of Python, of this package and of the libraries that shape its results.

    `source` is a hash of this package's files that compute a run. If the package was installed
    from git or runs from a clone, `commit` is there too, with "-dirty" if files have been edited.

    Examples
    --------
    >>> {"python", "opinion-abm", "numpy", "source"} <= versions().keys()
    True
    """
    found = {"python": platform.python_version(), **{n: metadata.version(n) for n in _PACKAGES}}
    commit = _commit_of_clone(PACKAGE) or _commit_of_install()
    return found | ({"commit": commit} if commit else {}) | {"source": release_hash()}


def _commit_of_clone(package: Path) -> str | None:
    if not all((package.parent / name).exists() for name in (".git", "pyproject.toml")):
        return None
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--", "."]
    try:
        status = subprocess.run(command, cwd=package, capture_output=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):  # git is missing, or refuses the folder
        return None
    first, *lines = status.stdout.decode(errors="replace").splitlines()
    is_edited = any(not line.startswith("#") for line in lines)
    return first.removeprefix("# branch.oid ") + "-dirty" * is_edited


def _commit_of_install() -> str | None:
    """The commit that pip notes for `pip install git+...` (PEP 610)."""
    origin = json.loads(metadata.distribution("opinion-abm").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")


def code_files() -> list[Path]:
    """List the loaded plugins, and the modules of the user's own that their code names.

    Examples
    --------
    >>> [path.name for path in code_files()]  # doctest: +SKIP
    ['helpers.py', 'my_agents.py']
    """
    modules = {module_of(thing) for thing in code_in(loaded_modules())}
    files = [getattr(module, "__file__", None) for module in modules if not is_installed(module)]
    return sorted({*LOADED, *(Path(file).resolve() for file in files if file)})


def relative_path(folder: Path, path: Path) -> str:
    """Write a path as a record holds it: from a folder, and with forward slashes.

    Parameters
    ----------
    folder, path
        Where the path is to start, and where it leads.

    Examples
    --------
    >>> relative_path(Path("results"), Path("data/edges.csv"))
    '../data/edges.csv'
    """
    try:
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    except ValueError:  # on Windows, the two are on different drives
        return path.resolve().as_posix()


def _as_json(value: Any, place: str, objects: list[str]) -> Any:
    """Turn a value into JSON's types. Add to `objects` the place of any part that does not fit."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return str(value)
    if isinstance(value, Mapping):
        return {str(k): _as_json(v, f"{place}.{k}".lstrip("."), objects) for k, v in value.items()}
    if isinstance(value, list | tuple | range):
        return [_as_json(entry, place, objects) for entry in value]
    if place not in objects:
        objects.append(place)
    return f"<{getattr(value, '__name__', type(value).__name__)}>"
