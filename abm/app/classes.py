"""The classes of models and of agents that the page offers, by name."""

import sys
from collections.abc import Iterator

from abm.engine.agent import PairAgent
from abm.engine.model import PairModel
from abm.engine.registry import is_pair_model
from abm.engine.user_classes import users_classes
from abm.errors import InputError, suggest
from abm.models import MODELS, model_named
from abm.plugins import loaded_modules


def models() -> dict[str, type[PairModel]]:
    """The registered models, and any others that a plugin defines under a name that is free."""
    others = {
        found.name: found
        for module in loaded_modules()
        for found in vars(module).values()
        if is_pair_model(found)
        if found.__module__ == module.__name__ and hasattr(found, "agent_class")
    }
    return MODELS | {name: found for name, found in others.items() if name not in MODELS}


def model_class(given: object) -> type[PairModel]:
    """Read `model`, which is a name or, in a notebook, a class."""
    if isinstance(given, str):
        return models().get(given.lower()) or model_named(given)
    if is_pair_model(given):
        return given
    raise InputError(f"model must be a name or a subclass of abm.PairModel, not {given!r:.60}")


def agent_classes(model: type[PairModel]) -> dict[str, type[PairAgent]]:
    """The subclasses of a model's agent that a plugin or the notebook defines, by name."""
    usual = getattr(model, "agent_class", PairAgent)
    return {
        found.__name__: found
        for found in _descendants(usual)
        if found in users_classes(found)
        # This leaves out a class that has since been defined anew, as in a notebook.
        if getattr(sys.modules.get(found.__module__), found.__name__, None) is found
    }


def chosen_agent_class(model: type[PairModel], given: object) -> type[PairAgent] | None:
    """Read `agent_class`, which is a class or its name. None stands for the model's usual one."""
    if isinstance(given, type):
        return given
    if not given or given == getattr(model, "agent_class", PairAgent).__name__:
        return None
    if (name := str(given)) not in (known := agent_classes(model)):
        raise InputError(
            f'unknown agent class "{name}" for {model.name}; {suggest(name, known)} '
            "(your own needs --plugin)"
        )
    return known[name]


def _descendants(base: type[PairAgent]) -> Iterator[type[PairAgent]]:
    for child in base.__subclasses__():
        yield child
        yield from _descendants(child)
