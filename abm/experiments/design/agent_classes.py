"""Agent classes by name, for experiment files and the command line."""

import inspect

from abm.engine.agent import PairAgent
from abm.errors import InputError, suggest
from abm.models import MODELS
from abm.plugins import loaded_modules


def agent_class_named(name: str) -> type[PairAgent]:
    """Find an agent class among those of the loaded plugins and of the registered models."""
    things = [getattr(model, "agent_class", None) for model in MODELS.values()]
    things += [thing for module in loaded_modules() for thing in vars(module).values()]
    known = {t.__name__: t for t in things if inspect.isclass(t) and issubclass(t, PairAgent)}
    if name not in known:
        raise InputError(
            f'no plugin has an agent class "{name}" (load one with --plugin FILE.py, or give the '
            f"class itself); {suggest(name, known)}"
        )
    return known[name]
