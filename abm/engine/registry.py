"""Models by name, for the command line, experiment files and the page."""

from typing import TypeGuard, TypeVar

import mesa

from abm.engine.model import PairModel
from abm.engine.parameters.declarations import own_parameters
from abm.engine.parameters.help import with_parameters
from abm.errors import InputError, suggest

ModelClass = TypeVar("ModelClass", bound=type[mesa.Model])

MODELS: dict[str, type[PairModel]] = {}
MESA_MODELS: dict[str, type[mesa.Model]] = {}
"""Other Mesa models, by the names of their classes. The page cannot show these."""


def is_pair_model(thing: object) -> TypeGuard[type[PairModel]]:
    """Say whether something is the class of a model that is built on `PairModel`."""
    return isinstance(thing, type) and issubclass(thing, PairModel)


def is_plain_mesa(thing: object) -> TypeGuard[type[mesa.Model]]:
    """Say whether something is the class of a Mesa model that is not built on `PairModel`."""
    is_model = isinstance(thing, type) and issubclass(thing, mesa.Model) and thing is not mesa.Model
    return is_model and not is_pair_model(thing)


def register_model(model_class: ModelClass) -> ModelClass:
    """Make a model available by name: `BoundedTrustModel` becomes "bounded_trust".

    Its parameters are added to its docstring, so that `help` shows them.

    Parameters
    ----------
    model_class
        A subclass of `PairModel`. It takes the place of any earlier model of the same name.
        Any other Mesa model gets the name of its class, for sweeps, fits and `abm run`.

    Examples
    --------
    >>> import abm
    >>> @abm.register_model
    ... class CostlySpeechModel(abm.SilenceModel):
    ...     cost = 0.5
    >>> model_named("costly_speech")().cost
    0.5
    """
    if is_plain_mesa(model_class):
        MESA_MODELS[model_class.__name__] = model_class
    elif is_pair_model(model_class):
        model_class.__doc__ = with_parameters(model_class.__doc__, own_parameters(model_class))
        MODELS[model_class.name] = model_class
    else:
        raise InputError(
            f"register_model takes a model's class, not {model_class!r}. Write @register_model "
            'alone above the class, and name = "..." in its body to choose its name'
        )
    return model_class


def model_named(name: str) -> type[PairModel]:
    """Return the model class that is registered under a name.

    Parameters
    ----------
    name
        Such as "silence", in any letter case.

    Examples
    --------
    >>> from abm import VoterModel
    >>> model_named("voter") is VoterModel
    True
    """
    if name.lower() not in MODELS:
        raise InputError(
            f'unknown model "{name}"; {suggest(name, MODELS)} (your own needs --plugin)'
        )
    return MODELS[name.lower()]
