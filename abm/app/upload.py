"""A network from the user's own files, which live in a folder that goes with her tab."""

import contextlib
import gzip
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from abm.app.controls import check_agents, checked, describe
from abm.app.node_columns import group_choices, numeric_columns
from abm.app.upload_questions import LABELS, answers_to, as_option, in_dialog_words
from abm.errors import AmbiguousFileError, FileError, InputError, MissingAnswersError
from abm.files.networks import load_network
from abm.files.no_answer import refuse_missing_answers
from abm.files.reading.input_file import ENCODINGS
from abm.models.opinion import scale_ends
from abm.networks import Network
from abm.parameters import Parameter, declared

MAX_UPLOAD_BYTES = 50_000_000
"""The limit for each file, and also for what a compressed file unpacks to."""

_ROWS_SHOWN = 5
_ENCODING_OPTIONS = ("encoding", "node_encoding")
_BROKEN_ARCHIVE = (OSError, EOFError, zlib.error, zipfile.BadZipFile)


def _as_field(keyword: Parameter) -> Parameter:
    """A keyword of `load_network` as the dialog offers it. One of any type is entered as text."""
    if keyword.name in _ENCODING_OPTIONS:
        # Only these are offered, because Python would import a module for any name that was typed.
        return replace(keyword, choices=ENCODINGS)
    return replace(keyword, kind=str) if keyword.kind is object else keyword


OPTIONS = {
    name: _as_field(keyword)
    for name, keyword in declared(load_network).items()
    if name not in ("path", "nodes", "group")
}
"""The options under "How to read it"."""


class Uploaded(NamedTuple):
    """A network, and how to read it again on the user's own machine."""

    network: Network
    file: str | None
    """None for a graph that a notebook gave to `Laboratory`."""
    node_file: str | None
    keywords: dict[str, Any]
    """The other arguments of `load_network`."""

    @property
    def description(self) -> dict[str, Any]:
        """What a link says of it. It has no encoding, since the file may have been saved anew."""
        keywords = {n: v for n, v in self.keywords.items() if n not in _ENCODING_OPTIONS}
        node_table = {"nodes": self.node_file} if self.node_file else {}
        return {"file": self.file, **node_table, **keywords}

    def question_about(self, opinion: str, scale: str) -> dict[str, Any] | None:
        """What the dialog must ask if some people have no answer in the column of opinions."""
        if opinion not in self.network.attributes:
            return None
        try:
            ends = scale_ends(scale) if scale.strip() else ()
            refuse_missing_answers(self.network.attributes[opinion], *ends)
        except MissingAnswersError as error:
            keywords = {
                name: [*_as_list(self.keywords.get(name)), *values]
                for name, values in error.keywords.items()
                if values
            }
            answers = answers_to({"these people gave no answer, so leave them out": keywords})
            return {"problem": f"{error.fault}.", "answers": answers}
        return None


def described_upload(description: object) -> dict[str, Any]:
    """Those parts of what a link says of its upload that the page can use, as text."""
    parts = description if isinstance(description, dict) else {}
    known = ("file", "nodes", "group", *OPTIONS)
    described: dict[str, Any] = {name: as_option(parts[name]) for name in known if name in parts}
    if isinstance(columns := parts.get("columns"), dict):
        described["columns"] = {name: as_option(value) for name, value in columns.items()}
    return described


class Upload:
    """Receives an "edges" file and perhaps a "nodes" file, and reads them."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="abm-upload-")
        self._files: dict[str, Path] = {}
        self._names: dict[str, str] = {}

    def receive(self, role: str, name: str, offset: int, data: bytes) -> None:
        """Add a piece to a file. The piece at offset 0 starts it anew, and no name removes it."""
        folder = Path(self._folder.name, {"edges": "edges", "nodes": "nodes"}[role])
        folder.mkdir(exist_ok=True)
        if offset == 0 and role in self._files:
            self._files.pop(role).unlink()
        if not name:
            return
        self._names[role] = name
        safe = re.sub(r'[\\/:*?"<>|\x00-\x1f]|^\.+$', "_", name)[-60:]
        with self._files.setdefault(role, folder / safe).open("ab") as file:
            _check_size(safe, file.tell() + len(data))
            file.write(data)

    def read(self, options: Mapping[str, Any], group: str | None = None) -> Uploaded:
        """Read the files with these options."""
        if "edges" not in self._files:
            raise InputError("choose a network file first")
        lists = {name: as_option(v) for name, v in options.items() if isinstance(v, list)}
        values: dict[str, Any] = checked(OPTIONS, {**options, **dict.fromkeys(lists)}) | lists
        keywords = {name: v for name, v in values.items() if v != OPTIONS[name].default}
        if group:
            keywords["group"] = group
        edges, nodes = self._files["edges"], self._files.get("nodes")
        for path in self._files.values():
            _check_size(path.name, _unpacked_size(path))
        network = load_network(edges, nodes=nodes, **keywords)
        check_agents(network)
        node_file = self._names["nodes"] if nodes else None
        return Uploaded(network, self._names["edges"], node_file, keywords)

    def preview(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Return what was understood and the columns to choose from, or else a question."""
        try:
            network = self.read(options).network
        except AmbiguousFileError as error:
            asked = {"rows": "\n".join(error.rows), "answers": answers_to(error.choices)}
            return {"problem": self.reworded(error.cause), **asked}
        except InputError as error:
            rows = _first_rows(error.path) if isinstance(error, FileError) and error.path else ""
            return {"problem": self.reworded(str(error)), "rows": rows}
        facts = [[k, in_dialog_words(text)] for k, text in network.summary.items()]
        return {
            "facts": [fact for fact in facts if not fact[0].startswith("group")],
            "groups": group_choices(network),
            "columns": numeric_columns(network),
        }

    def reworded(self, message: str) -> str:
        """A message in the dialog's words, and without the server's folders."""
        for path in self._files.values():
            message = message.replace(f"{path.parent}{os.sep}", "")
        return in_dialog_words(message)

    def close(self) -> None:
        self._folder.cleanup()


def option_controls() -> list[dict[str, Any]]:
    """What the browser needs to draw the fields under "How to read it"."""
    order = [*(name for name in LABELS if name in OPTIONS), *OPTIONS]
    return [
        describe(OPTIONS[name]) | {"label": LABELS.get(name, name), "unset": "as the file suggests"}
        for name in dict.fromkeys(order)
    ]


def _as_list(option: str | list[str] | None) -> list[str]:
    return option.split(",") if isinstance(option, str) else option or []


def _first_rows(path: Path) -> str:
    """The start of a file, if it is text."""
    if not zipfile.is_zipfile(path):
        with contextlib.suppress(*_BROKEN_ARCHIVE), _open(path) as stream:
            text = stream.read(4000).decode("utf-8-sig", "replace")
            lines = [f"{line:.200}" for line in text.splitlines()[:_ROWS_SHOWN]]
            return "" if "\0" in text else "\n".join(lines)
    return ""


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as stream:
        is_gzipped = stream.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if is_gzipped else path.open("rb")


def _unpacked_size(path: Path) -> int:
    """The size of what a file holds, counted no further than the limit."""
    with contextlib.suppress(*_BROKEN_ARCHIVE):  # which the reader then reports in its own words
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                return sum(member.file_size for member in archive.infolist())
        with _open(path) as stream:
            return len(stream.read(MAX_UPLOAD_BYTES + 1))
    return 0


def _check_size(name: str, size: int) -> None:
    if size > MAX_UPLOAD_BYTES:
        raise InputError(
            f"{name} holds more than {MAX_UPLOAD_BYTES // 10**6} MB, the page's limit; "
            "Python and `abm run` take larger files"
        )
