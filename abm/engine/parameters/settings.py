"""The one store of the values of a model's parameters and of its network's."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from abm.engine.parameters.declarations import Declarations, own_parameters
from abm.engine.parameters.schedule import check_live
from abm.engine.seeds import seed_for
from abm.errors import InputError
from abm.networks import Network
from abm.parameters import alternatives, replaced


class Settings(Mapping[str, Any]):
    """The present value of every parameter, by name.

    A value is kept as the model's attribute of that name, as it would be in plain Mesa. It is kept
    here only if the model uses the name for something else, as it does `gamma` and `compiled`.
    """

    def __init__(
        self, model: object, declarations: Declarations, given: Mapping[str, object], seed: int
    ) -> None:
        self._model, self._seed = model, seed
        self.source, self.parameters = declarations.source, declarations.parameters
        self.network_keywords = declarations.network_keywords
        self.given = frozenset(given)
        """The names of the parameters that were given a value when the model was made."""
        self._elsewhere: dict[str, object] = {"compiled": None}
        declared_by_class = {*own_parameters(type(model)), *declarations.from_class_body}
        for name in self.network_keywords.keys() - declared_by_class:
            if hasattr(type(model), name) or name in vars(model):
                self._elsewhere[name] = None
        self.attribute_names = frozenset(self.parameters.keys() - self._elsewhere.keys())
        self.update(declarations.check(given))

    def __getitem__(self, name: str) -> Any:
        return (vars(self._model) if name in self.attribute_names else self._elsewhere)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parameters)

    def __len__(self) -> int:
        return len(self.parameters)

    def update(self, values: Mapping[str, object]) -> None:
        """Store values that have been checked."""
        attributes = vars(self._model)
        for name, value in values.items():
            (attributes if name in self.attribute_names else self._elsewhere)[name] = value

    def option(self, name: str) -> Any:
        """Return an overridable parameter's value, or None if its name now means something else."""
        return self[name] if self.parameters[name].overridable else None

    @property
    def groups_are_in_file(self) -> bool:
        """Whether `group` names two columns of an edge list, which only its reader can follow."""
        is_read = "group" in self.source.parameters and not self.source.generated
        return is_read and "," in str(self["group"])

    def build_network(self, values: Mapping[str, object]) -> Network:
        """Build the network from these values, with a seed that is derived from the model's."""
        seed = seed_for(self._seed, "network") if self.source.uses_chance else 0
        keywords = {keyword: values[name] for name, keyword in self.network_keywords.items()}
        if self.groups_are_in_file:
            keywords["group"] = values["group"]
        return self.source.build(keywords, seed)

    def implied_by(self, network: Network) -> dict[str, object]:
        """The values that a generator worked out, such as q11 from gamma."""
        keywords, implied = self.network_keywords, network.implied
        return {name: implied[keyword] for name, keyword in keywords.items() if keyword in implied}

    def work_out(
        self, changes: dict[str, object], before: Mapping[str, object], network: Network
    ) -> tuple[dict[str, object], Network]:
        """Return the changes with all values that follow from them, and the network after them.

        Nothing is applied. A change of `gamma`, for example, also gives a new `q11` and a new
        network.
        """
        if changes.keys().isdisjoint(self.network_keywords):
            return changes, network
        replaced(self.parameters, changes)
        # The later change wins: setting q11 after gamma unsets gamma.
        for name in alternatives(self.parameters, changes):
            if self.parameters[name].replaces and before[name] is not None:
                changes = {**changes, check_live(self.parameters, name).name: None}
        after = self.build_network(ChainMap(changes, before))  # type: ignore[arg-type]
        if not after.labels.equals(network.labels):
            raise InputError(f"{', '.join(changes)} would change the nodes of a running model")
        return changes | self.implied_by(after), after


class ReadOnlySettings(dict[str, Any]):
    """What `model.settings` gives: a copy of the values, to which nobody can write in vain."""

    def __setitem__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise InputError("model.settings cannot be changed; use model.set, as in set(cost=0.3)")

    update = __setitem__

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return dict, (dict(self),)  # a copy belongs to the user
