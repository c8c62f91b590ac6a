"""What the translation of a turn finds out that earlier lines of the same turn depend on.

`total = []` cannot be translated until a later line shows what the list will hold. So a turn is
translated again and again, until a whole pass has discovered nothing new.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from abm.engine.compiler.value_types import Fact, ListType, ValueType, as_stored


class Outside(NamedTuple):
    """An attribute or a variable that is not an agent's, such as a list on the model."""

    owner: object
    """An `InModel`, or else the class, the cell or the module's dict itself."""
    name: str

    def __hash__(self) -> int:
        return hash(self.name)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Outside) or self.name != other.name:
            return False
        return self.owner is other.owner or (
            not isinstance(self.owner, dict) and self.owner == other.owner
        )


@dataclass
class Discoveries:
    own: dict[str, ValueType] = field(default_factory=dict)
    """The type of each plain attribute of the agents that is used."""
    shared: dict[Outside, ValueType] = field(default_factory=dict)
    written: set[str | Outside] = field(default_factory=set)
    """Those of both kinds that are assigned to."""
    lists: dict[Hashable, ListType] = field(default_factory=dict)
    """The type of the lists that each place in the code makes."""
    seen_lists: dict[int, ListType] = field(default_factory=dict)
    """The type of each list that the attributes held, by its `id`."""
    changes_arrays: bool = False
    copied_vectors: set[str] = field(default_factory=set)
    """Each `State` with a size that is assigned to while its old value may still be in use."""
    changes_ties: bool = False
    reads_neighbours: bool = False

    @property
    def copies_neighbours(self) -> bool:
        """Whether a list of neighbours must be a copy, since ties may change while it is in use."""
        return self.changes_ties and self.reads_neighbours

    @property
    def changes_objects(self) -> bool:
        """Whether anything is changed that Python holds, other than the agents' numbers."""
        lists = any({Fact.STORED, Fact.CHANGED} <= each.facts for each in self.lists_in_attributes)
        return bool(self.written) or self.changes_arrays or lists

    @property
    def lists_in_attributes(self) -> list[ListType]:
        types = (*self.own.values(), *self.shared.values())
        return [inner for each in types for inner in each.walk() if isinstance(inner, ListType)]

    def summary(self) -> str:
        """Finish a pass, and return a text that is the same after the next if that adds nothing."""
        self.own = {name: as_stored(kind) for name, kind in self.own.items()}
        self.shared = {key: as_stored(kind) for key, kind in self.shared.items()}
        types = self.own, [*self.shared.values()], [*self.lists.values()]
        return repr((types, len(self.written), len(self.copied_vectors), self.copies_neighbours))


def words_before(types: Mapping[str, ValueType] | Mapping[Outside, ValueType], key: object) -> int:
    """Return where an attribute begins in a record of them all, or for None the record's length."""
    position = 0
    for other, value_type in types.items():
        if key is not None and other == key:
            break
        position += len(value_type.kinds)
    return position
