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
from abm.app.upload_questions import LABELS, in_dialog_words, question_from
from abm.errors import AmbiguousFileError, InputError, as_typed
from abm.files.networks import load_network
from abm.files.reading.input_file import ENCODINGS
from abm.networks import Network
from abm.parameters import Parameter, declared

MAX_UPLOAD_BYTES = 50_000_000
"""The limit for each file, and also for what a compressed file unpacks to."""

_ROWS_SHOWN = 5
_BROKEN_ARCHIVE = (OSError, EOFError, zlib.error, zipfile.BadZipFile)


def _as_field(keyword: Parameter) -> Parameter:
    """A keyword of `load_network` as the dialog offers it. One of any type is entered as text."""
    if keyword.name.endswith("encoding"):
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
    file: str
    node_file: str | None
    keywords: dict[str, Any]
    """The other arguments of `load_network`."""

    @property
    def description(self) -> dict[str, Any]:
        """What a link says of it. It has no encoding, since the file may have been saved anew."""
        keywords = {n: v for n, v in self.keywords.items() if not n.endswith("encoding")}
        node_table = {"nodes": self.node_file} if self.node_file else {}
        return {"file": self.file, **node_table, **keywords}


def described_upload(description: Any) -> dict[str, str]:
    """Those parts of a link's `Uploaded.description` that the dialog can use, as text."""
    items = description.items() if isinstance(description, dict) else ()
    known = ("file", "nodes", "group", *OPTIONS)
    return {name: f"{as_typed(value):.200}" for name, value in items if name in known}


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
        """Read the files with these options. An error does not name the server's folder."""
        if "edges" not in self._files:
            raise InputError("choose a network file first")
        values = checked(OPTIONS, options)
        keywords = {name: v for name, v in values.items() if v != OPTIONS[name].default}
        if group:
            keywords["group"] = group
        edges, nodes = self._files["edges"], self._files.get("nodes")
        for path in self._files.values():
            _check_size(path.name, _unpacked_size(path))
        try:
            network = load_network(edges, nodes=nodes, **keywords)
        except InputError as error:
            folders = re.escape(self._folder.name + os.sep) + r"(edges|nodes)."
            if isinstance(error, AmbiguousFileError):
                raise AmbiguousFileError(re.sub(folders, "", error.doubt), error.choices) from None
            raise InputError(re.sub(folders, "", str(error))) from None
        check_agents(network)
        node_file = self._names["nodes"] if nodes else None
        return Uploaded(network, self._names["edges"], node_file, keywords)

    def preview(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Return what was understood and the columns to choose from, or else a question."""
        try:
            network = self.read(options).network
        except InputError as error:
            question = question_from(error)
            return question | {"rows": question["rows"] or self._first_rows(str(error))}
        facts = [[k, in_dialog_words(text)] for k, text in network.summary.items()]
        return {
            "facts": [fact for fact in facts if not fact[0].startswith("group")],
            "groups": group_choices(network),
            "columns": numeric_columns(network),
        }

    def close(self) -> None:
        self._folder.cleanup()

    def _first_rows(self, message: str) -> str:
        """The start of the file that a message is about, if it is text."""
        for path in self._files.values():
            if message.startswith(path.name) and not zipfile.is_zipfile(path):
                with contextlib.suppress(*_BROKEN_ARCHIVE), _open(path) as stream:
                    text = stream.read(4000).decode("utf-8-sig", "replace")
                    lines = [f"{line:.200}" for line in text.splitlines()[:_ROWS_SHOWN]]
                    return "" if "\0" in text else "\n".join(lines)
        return ""


def option_controls() -> list[dict[str, Any]]:
    """What the browser needs to draw the fields under "How to read it"."""
    order = [*(name for name in LABELS if name in OPTIONS), *OPTIONS]
    return [
        describe(OPTIONS[name]) | {"label": LABELS.get(name, name), "unset": "as the file suggests"}
        for name in dict.fromkeys(order)
    ]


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
