"""The parameters that an agent class sets as class attributes, such as `alpha = 0.9`."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from abm.engine.compiler.lookups import watch
from abm.engine.declarations import add_number_attributes


class ClassAttributes:
    """What one agent class sets for some live parameters. Models of the same classes share it."""

    def __init__(self, usual_class: type, agent_class: type, names: tuple[str, ...]) -> None:
        self._usual_class, self._agent_class, self._names = usual_class, agent_class, names
        self._values: dict[str, Any] = {}
        self._is_current: Callable[[], bool] = lambda: False

    def values(self) -> dict[str, Any]:
        """Return the values by name. It is the very same dict for as long as none has changed."""
        if not self._is_current():
            self._values = add_number_attributes(self._usual_class, self._agent_class, self._names)
            self._is_current = watch([(self._agent_class, name) for name in self._names])
        return self._values


def class_attributes_of(model: Any) -> ClassAttributes:
    """Return the class attributes of a model's agents, for that model's live parameters."""
    names = tuple(name for name in sorted(model.per_agent_names) if model.parameters[name].live)
    return _shared(type(model).agent_class, model.agent_class, names)


_shared = lru_cache(maxsize=256)(ClassAttributes)
