"""An object whose attributes are worked out by a function."""

from collections.abc import Callable


class ComputedAttributes:
    """Reading its attribute `x` gives `function("x")`. Compiled code can do the same."""

    def __init__(self, function: Callable[[str], object]) -> None:
        self.__function = function

    def __getattr__(self, name: str) -> object:
        return self.__function(name)
