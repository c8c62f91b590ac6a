"""An agent's neighbours, as Python code sees them."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Generic, NoReturn, Self, TypeVar, overload

from abm.errors import InputError

if TYPE_CHECKING:
    from abm.engine.agent import PairAgent

Item = TypeVar("Item")
LISTS_OF_NEIGHBOURS = ("neighbours", "neighbors", "followers", "ties")
"""An agent keeps these once she has asked for them, until her ties change."""


class Neighbours(list[Item]):
    """The neighbours that an agent had when she asked. A later change of ties makes a new list."""

    __slots__ = ()

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise InputError(
            "a list of neighbours cannot be changed; copy it with `list()`, or change her ties "
            "with `add_tie` and `cut_tie`"
        )

    append = extend = insert = remove = pop = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (list(self),)


class KeptList(Generic[Item]):
    """A property whose list the agent keeps as an ordinary attribute, which is quick to read."""

    def __init__(self, fget: Callable[[Any], Iterable[Item]]) -> None:
        self.fget, self.__doc__ = fget, fget.__doc__

    @overload
    def __get__(self, agent: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, agent: "PairAgent", owner: type | None = None) -> list[Item]: ...
    def __get__(self, agent: "PairAgent | None", owner: type | None = None) -> object:
        if agent is None:
            return self
        agent._population.has_lists_of_neighbours = True
        agent.__dict__[self.fget.__name__] = kept = Neighbours(self.fget(agent))
        return kept


def drop_kept_lists(
    attributes: dict[str, object], names: Iterable[str] = LISTS_OF_NEIGHBOURS
) -> None:
    """Take an agent's kept lists out of her attributes, unless she has put other things there."""
    for name in names:
        if name in attributes and type(attributes[name]) is Neighbours:
            del attributes[name]
