"""A network from the user's own files, which live in a folder that goes with her tab."""

import contextlib
import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from abm.app.controls import check_agents, checked, describe
from abm.app.node_columns import group_choices, is_like_a_number, numeric_columns
from abm.errors import AmbiguousFileError, FileError, InputError, MissingAnswersError, as_typed
from abm.files.networks import load_network
from abm.files.no_answer import refuse_missing_answers
from abm.files.reading.input_file import ENCODINGS, WORKBOOK_MAGIC, InputFile
from abm.models.opinion import scale_ends
from abm.networks import Network
from abm.parameters import Parameter, declared

MAX_UPLOAD_BYTES = 50_000_000
"""The limit for each file, and also for what a compressed file unpacks to."""

_ROWS_SHOWN = 5
_ENCODING_OPTIONS = ("encoding", "node_encoding")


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
LABELS = {
    "source": "Ties start in",
    "target": "Ties end in",
    "weight": "Weights",
    "time": "Times",
    "directed": "Directed",
    "reverse": "Reverse the arcs",
    "header": "Header row",
    "row_names": "Row names",
    "matrix": "Matrix",
    "two_mode": "Two kinds of node",
    "relation": "Relation",
    "negative": "Negative ties",
    "component": "Component",
    "missing": "Marks for nobody",
    "ignore_case": "Ignore letter case",
    "drop_blank": "Leave out if blank",
    "sheet": "Sheet",
    "encoding": "Encoding",
    "node_id": "Node ids",
    "node_missing": "Marks for no answer",
    "node_row_names": "Node row names",
    "node_sheet": "Node sheet",
    "node_encoding": "Node encoding",
}
"""The dialog's label for each of those options, in the order in which it shows them."""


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
            answers = [["these people gave no answer, so leave them out", keywords]]
            return {"problem": f"{error.fault}.", "answers": answers}
        return None


def described_upload(description: object) -> dict[str, Any]:
    """Those parts of what a link says of its upload that the page can use, as text."""
    parts = description if isinstance(description, dict) else {}
    known = ("file", "nodes", "group", *OPTIONS)
    described = _as_options({name: parts[name] for name in known if name in parts})
    if isinstance(columns := parts.get("columns"), dict):
        described["columns"] = _as_options(columns)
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
        lists = _as_options({name: v for name, v in options.items() if isinstance(v, list)})
        values: dict[str, Any] = checked(OPTIONS, {**options, **dict.fromkeys(lists)}) | lists
        keywords = {name: v for name, v in values.items() if v != OPTIONS[name].default}
        if group:
            keywords["group"] = group
        edges, nodes = self._files["edges"], self._files.get("nodes")
        for role, path in self._files.items():
            encoding = (role == "nodes" and values.get("node_encoding")) or values.get("encoding")
            _check_size(path.name, InputFile(path, encoding or "utf-8").size)
        network = load_network(edges, nodes=nodes, **keywords)
        check_agents(network)
        node_file = self._names["nodes"] if nodes else None
        return Uploaded(network, self._names["edges"], node_file, keywords)

    def preview(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Return what was understood and the columns to choose from, or else a question."""
        try:
            network = self.read(options).network
        except AmbiguousFileError as error:
            answers = [[when, _as_options(keywords)] for when, keywords in error.choices.items()]
            rows = "\n".join(error.rows)
            return {"problem": self.without_folders(error.cause), "rows": rows, "answers": answers}
        except InputError as error:
            rows = _first_rows(error.path) if isinstance(error, FileError) and error.path else ""
            return {"problem": self.without_folders(str(error)), "rows": rows}
        # The facts end with those on the groups, which the user has yet to choose.
        facts = takewhile(lambda fact: fact[0] != "groups", network.summary.items())
        return {
            "facts": list(facts),
            "groups": group_choices(network),
            "columns": numeric_columns(network),
            "likeNumbers": list(filter(is_like_a_number, network.attributes)),
        }

    def without_folders(self, message: str) -> str:
        """A message that names her files without the folders in which the server keeps them."""
        for path in self._files.values():
            message = message.replace(f"{path.parent}{os.sep}", "")
        return message

    def close(self) -> None:
        self._folder.cleanup()


def option_controls() -> list[dict[str, Any]]:
    """What the browser needs to draw the fields under "How to read it"."""
    return [
        describe(OPTIONS[name]) | {"label": label, "unset": "as the file suggests"}
        for name, label in LABELS.items()
    ]


def _as_options(keywords: Mapping[str, object]) -> dict[str, Any]:
    """Keywords with their values as text. A list stays one, since a name may hold a comma."""
    return {
        name: list(map(str, value)) if isinstance(value, list) else as_typed(value)
        for name, value in keywords.items()
    }


def _as_list(option: str | list[str] | None) -> list[str]:
    return option.split(",") if isinstance(option, str) else option or []


def _first_rows(path: Path) -> str:
    """The start of a file, if it is text."""
    with contextlib.suppress(InputError), InputFile(path).open_bytes() as stream:
        if not (start := stream.read(4000)).startswith(WORKBOOK_MAGIC) and b"\0" not in start:
            lines = start.decode("utf-8-sig", "replace").splitlines()
            return "\n".join(f"{line:.200}" for line in lines[:_ROWS_SHOWN])
    return ""


def _check_size(name: str, size: int) -> None:
    if size > MAX_UPLOAD_BYTES:
        raise InputError(
            f"{name} holds more than {MAX_UPLOAD_BYTES // 10**6} MB, the page's limit; "
            "Python and `abm run` take larger files"
        )
