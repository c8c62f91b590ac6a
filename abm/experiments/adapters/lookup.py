"""Finds the adapter for a model that is given as a class or by name."""

import mesa

from abm.engine.registry import MESA_MODELS, is_pair_model, is_plain_mesa
from abm.errors import InputError, suggest
from abm.experiments.adapters.interface import ModelAdapter
from abm.experiments.adapters.pair_model import PairAdapter
from abm.models import MODELS
from abm.plugins import loaded_modules


def class_named(name: str) -> type[mesa.Model]:
    """Find a model among the plugins' Mesa classes, the registered models and Mesa's examples."""
    things = [thing for module in loaded_modules() for thing in vars(module).values()]
    users = MESA_MODELS | {thing.__name__: thing for thing in things if is_plain_mesa(thing)}
    if found := users.get(name) or MODELS.get(name.lower()):
        return found
    from mesa import examples  # slow to import, and seldom needed

    known = {n: thing for n, thing in vars(examples).items() if is_plain_mesa(thing)} | users
    if name not in known:
        hint = suggest(name, [*MODELS, *known])
        raise InputError(f'unknown model "{name}"; {hint} (your own needs --plugin)')
    return known[name]


def adapter_for(model: object) -> ModelAdapter:
    """Return the adapter for a model's class or name."""
    model = class_named(model) if isinstance(model, str) else model
    if is_pair_model(model):
        return PairAdapter(model)
    if is_plain_mesa(model):
        from abm.experiments.adapters.mesa_model import MesaAdapter  # it loads much of Mesa

        return MesaAdapter(model)
    raise InputError(
        'model must be a name such as "silence", or a class such as abm.SilenceModel or any other '
        f"mesa.Model, not {model!r:.60}"
    )
