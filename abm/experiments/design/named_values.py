"""Values that do not fit in a cell: models, networks, files, lists and users' code.

Each gets a label, which the tables show, and an identity, which is its name or a hash of its
contents. Seeds are derived from the identity. A worker gets each value once, and tasks refer
to it by that identity.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.experiments.adapters.interface import REPORTERS, ModelAdapter
from abm.experiments.adapters.lookup import adapter_for
from abm.experiments.design.agent_classes import agent_class_named
from abm.files.hashes import file_hash
from abm.files.locations import in_folder
from abm.files.sources import SECOND_NETWORK, network_source
from abm.networks import Network
from abm.networks.blocks import BlockNetwork
from abm.networks.registry import NETWORKS
from abm.networks.sparse import SparseNetwork
from abm.parameters import check_names, check_values

_LONGEST_CELL = 2000


class NamedValue(NamedTuple):
    """A value that does not fit in a cell."""

    label: str
    """What the tables show in its place."""
    identity: str
    """The same for equal values, on any machine. A file or a graph is known by its contents."""
    value: Any


class NamedValues:
    """Works out each value's label and identity once, however many settings share it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._seen: dict[Any, tuple[NamedValue, Any]] = {}
        self._read: dict[str, NamedValue] = {}
        self._code_by_name: dict[str, Any] = {}
        self._adapters: dict[str, ModelAdapter] = {}
        self.has_our_models = False
        """If not, names such as `network` and `agent_class` are parameters like any other."""
        self.hashes: dict[str, str] = {}
        """The SHA-256 of each network file and graph, by label."""
        self.files: list[str] = []
        """The files among them, as the design names them."""
        self.networks: dict[str, Network] = {}
        """Each network that was given as a file, a table or a graph, by label."""
        self.long: dict[str, Any] = {}
        """Lists too long for a cell, by label."""

    def model(self, given: Any) -> ModelAdapter:
        """Return a model's adapter, given its class or its name."""
        return self._once(given, self._model).value

    def network(self, given: Any) -> NamedValue:
        """Label a network, given as a name, a function, a graph, a file or a table."""
        return self._once(given, self._network)

    def network_of(self, model: ModelAdapter, given: Mapping[str, object]) -> NamedValue | None:
        """Label the network on which a model runs with these keywords, if it runs on one."""
        if model.default_network is None:
            return None
        network = given.get("network")
        return self.network(model.default_network if network is None else network)

    def named(self, name: str, given: Any) -> NamedValue | None:
        """Label the value of any other parameter. Return None if it fits in a cell as it is."""
        if given is not None and name in REPORTERS:
            return self._once(given, self._reporters)
        if given is not None and self.has_our_models:
            if name == "agent_class":
                return self._once(given, self._agent_class)
            if name == SECOND_NETWORK:
                return self._once(given, self._layer)
            if name == "nodes" and isinstance(given, str | os.PathLike):
                return self._once(given, self._file)
            if name == "nodes" and isinstance(given, pd.DataFrame):
                return self._once(given, self._table)
        if isinstance(given, str | int | float | np.generic | None):
            return None
        return self._once(given, self._other)

    def label(self, name: str, given: Any) -> Any:
        """Return any parameter's value as the tables show it."""
        if name == "model":
            return self.model(given).name
        is_network = name == "network" and given is not None and self.has_our_models
        named = self.network(given) if is_network else self.named(name, given)
        return named.label if named else scalar(given)

    @staticmethod
    def needs_reading(network: NamedValue) -> bool:
        """Whether a network has yet to go through `read`."""
        return isinstance(network.value, Path | pd.DataFrame)

    def read(self, file: NamedValue, options: Mapping[str, Any]) -> NamedValue:
        """Read the network in a file or a table, only once for each choice of options."""
        nodes = self.named("nodes", options.get("nodes"))
        identity = digest([file.identity, {**options, "nodes": nodes and nodes.identity}]).hex()
        if identity not in self._read:
            source = network_source(file.value)
            check_names(options, source.parameters, file.label)
            options = {**options, "nodes": nodes and nodes.value}
            network = source.build(check_values(source.parameters, options), 0)
            self._read[identity] = NamedValue(file.label, identity, network)
            is_second_reading = file.label in self.networks
            label = f"{file.label}, {identity[:8]}" if is_second_reading else file.label
            self.networks[label] = network
        return self._read[identity]

    def _once(self, given: Any, make: Any) -> NamedValue:
        """Return `make(given)`, and remember the result for the next call with that object."""
        key = make.__name__, given if isinstance(given, str | os.PathLike) else id(given)
        if key not in self._seen:
            self._seen[key] = make(given), given  # kept, so that its id is not used again
        return self._seen[key][0]

    def _model(self, given: Any) -> NamedValue:
        found = adapter_for(given)
        model = self._adapters.setdefault(found.name, found)
        if model.model_class is not found.model_class:
            raise InputError(
                f'two models are both called "{model.name}"; rename one of the classes'
            )
        self.has_our_models |= model.is_on_engine
        return NamedValue(model.name, model.name, model)

    def _network(self, given: Any) -> NamedValue:
        if isinstance(given, str) and given in NETWORKS:
            # The generator itself goes to the workers, since they may not have it registered.
            return self._code(NETWORKS[given].function)._replace(value=NETWORKS[given])
        if isinstance(given, str | os.PathLike):
            path = Path(given)
            if not (path.suffix or len(path.parts) > 1 or (self.folder / path).is_file()):
                network_source(given)  # a mistyped name, for which this has the message
            return self._file(given)
        if isinstance(given, pd.DataFrame):
            return self._table(given)
        if isinstance(given, nx.Graph | Network):
            network = SparseNetwork.from_graph(given) if isinstance(given, nx.Graph) else given
            return self._graph(given, network, sent=network)
        source = network_source(given)  # which refuses anything but a function
        return self._code(given)._replace(value=source)

    def _layer(self, given: Any) -> NamedValue:
        """A second network, alone or in a mapping with its keywords."""
        options = dict(given) if isinstance(given, Mapping) else {"network": given}
        network = self.network(options.pop("network", None))
        label = network.label
        if options:
            label = self._other({"network": label, **options}).label
        if self.needs_reading(network):
            return self.read(network, options)._replace(label=label)
        identity = digest([network.identity, _plain(options)]).hex()
        return NamedValue(label, identity, {"network": network.value, **options})

    def _agent_class(self, given: Any) -> NamedValue:
        if not isinstance(given, str | type):
            raise InputError(f"agent_class must be a class or its name, not {given!r:.60}")
        return self._code(agent_class_named(given) if isinstance(given, str) else given)

    def _reporters(self, given: Any) -> NamedValue:
        """Reporters shape no seed, so they need no identity."""
        if not (isinstance(given, Mapping) and all(isinstance(name, str) for name in given)):
            raise InputError(
                "model_reporters and agent_reporters must give each measure a name, "
                f'such as {{"ratio": "gamma"}}, not {given!r:.60}'
            )
        return NamedValue(", ".join(given), "", dict(given))

    def _code(self, given: Any) -> NamedValue:
        if self._code_by_name.setdefault(name := given.__name__, given) is not given:
            raise InputError(f'two functions are both called "{name}"; give each its own name')
        return NamedValue(name, name, given)

    def _file(self, given: Any) -> NamedValue:
        path = in_folder(self.folder, given)
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        self.hashes[str(given)] = file_hash(path)
        self.files.append(str(given))
        return NamedValue(str(given), self.hashes[str(given)], path)

    def _table(self, given: pd.DataFrame) -> NamedValue:
        identity = hashlib.sha256(given.to_csv(lineterminator="\n").encode()).hexdigest()
        self.hashes[label := f"table-{identity[:8]}"] = identity
        return NamedValue(label, identity, given)

    def _graph(self, given: Any, network: Network, sent: Any) -> NamedValue:
        identity = _network_hash(network)
        label = str(getattr(given, "name", ""))
        if not label or label in NETWORKS or self.hashes.get(label, identity) != identity:
            label = f"{label or 'graph'}-{identity[:8]}"
        self.hashes[label], self.networks[label] = identity, network
        return NamedValue(label, identity, sent)

    def _other(self, given: Any) -> NamedValue:
        if isinstance(given, nx.Graph):
            return self._graph(given, SparseNetwork.from_graph(given), sent=given)
        if hasattr(given, "__qualname__"):
            return self._code(given)
        if isinstance(given, os.PathLike):
            return NamedValue(str(given), str(given), given)
        try:
            plain = _plain(given)
        except TypeError:
            import joblib  # slow to import, and seldom needed

            identity = joblib.hash(given)
            label = f"{type(given).__name__}-{identity[:8]}"
            return NamedValue(str(given) if isinstance(given, Enum) else label, identity, given)
        label, identity = json.dumps(plain, separators=(",", ":")), digest(plain).hex()
        if len(label) > _LONGEST_CELL:
            self.long[label := f"list-{identity[:8]}"] = plain
        return NamedValue(label, identity, given)


def scalar(value: Any) -> Any:
    """Return a value in its standard form: a NumPy number as a Python one, and -0.0 as 0.0."""
    value = value.item() if isinstance(value, np.generic) else value
    return value + 0.0 if isinstance(value, float) else value


def as_cell(value: Any) -> Any:
    """Return a value as a table's cell holds it: a number, text or None."""
    return value if isinstance(value, str | int | float | None) else str(value)


def digest(content: Any) -> bytes:
    """Return the SHA-256 of some content, whatever the order of its dicts' keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).digest()


def _plain(value: Any) -> Any:
    """Lists, dicts, numbers and text, with one spelling for 1 and 1.0."""
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        value = value.tolist()
    if isinstance(value, Mapping | pd.Series):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple | range):
        return [_plain(entry) for entry in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, partial):  # whose text has an address in it
        return _plain([value.func, value.args, value.keywords])
    if isinstance(value, os.PathLike) or callable(value):
        return getattr(value, "__name__", None) or str(value)
    raise TypeError


def _network_hash(network: Network) -> str:
    if isinstance(network, BlockNetwork):  # whose matrix may not fit in memory
        arrays = [network.sizes, network.weights]
    else:
        matrix = network.matrix.sorted_indices()
        arrays = [matrix.indptr, matrix.indices, matrix.data]
    found = hashlib.sha256(f"{network.directed} {network.group}".encode())
    for array in arrays:
        found.update(np.ascontiguousarray(array, "<f8").data)
    found.update(network.attributes.to_csv(lineterminator="\n").encode())
    return found.hexdigest()
