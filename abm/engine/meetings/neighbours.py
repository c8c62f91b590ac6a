"""An agent's neighbours, as Python code sees them."""

from typing import NoReturn, TypeVar

from abm.errors import InputError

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
