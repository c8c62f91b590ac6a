"""Sums up all that the rest of a run depends on, to tell whether a given value has left a trace."""

import hashlib
import io
import secrets
from types import FunctionType

import cloudpickle
import mesa

from abm.engine.assembly import engine_of
from abm.engine.compiler.mentions import mentions_in
from abm.engine.compiler.source import definition_of, reachable
from abm.engine.compiler.values import Untranslatable
from abm.engine.model import PairModel
from abm.engine.user_classes import users_classes

_BOOKKEEPING = {"_engine", "_population", "_setters", "_plain_names", "_turns", "_row"}
_BOOKKEEPING |= {"datacollector", "step", "network"}
_OF_MESA = {*vars(mesa.Model()), "_scenario"} - {"rng", "random"}


def fingerprint(model: PairModel, parameter: str) -> str:
    """Hash a model's history, state and attributes. Equal hashes mean that the runs stay equal.

    The model's own note of `parameter` is left out if only the agents' numbers can act on the run.
    """
    engine, left_out = engine_of(model), _BOOKKEEPING | _OF_MESA
    numbers, declared = engine.numbers, engine.settings.parameters[parameter]
    is_in_arrays = parameter in (*numbers.columns, *numbers.state_names)
    if (is_in_arrays or declared.starts or declared.for_group) and not _is_read(model, parameter):
        left_out = left_out | {parameter}
    attributes = [
        sorted((name, value) for name, value in vars(owner).items() if name not in left_out)
        for owner in (model, *engine.population.agents)
    ]
    parts = attributes, numbers.columns, engine.history.model_vars, model.network.identity
    stream = io.BytesIO()
    try:
        _Pickler(stream).dump(parts)
    except Exception:  # what cannot be compared may differ
        return secrets.token_hex()
    return hashlib.sha256(stream.getvalue()).hexdigest()


class _Pickler(cloudpickle.Pickler):
    fast = True  # equal values then give equal bytes, whether or not they are one object

    def persistent_id(self, value: object) -> object:
        """Write the model and its agents as references, since their attributes are listed apart."""
        return (
            getattr(value, "index", "model") if isinstance(value, mesa.Agent | mesa.Model) else None
        )


def _is_read(model: PairModel, name: str) -> bool:
    """Whether the user's code may read the model's attribute of this name."""
    for owner, holder in ((type(model), "self"), (model.agent_class, "model")):
        members = [member for base in users_classes(owner) for member in vars(base).values()]
        for function in reachable(members, into_classes=False):
            try:
                is_function = isinstance(function, FunctionType)
                paths = mentions_in(definition_of(function)).paths if is_function else ()
            except Untranslatable:
                return True
            if any(path[-2:] in ((holder, name), ("model", name)) for path in paths):
                return True
    return False
