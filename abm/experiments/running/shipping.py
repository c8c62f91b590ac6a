"""Packing a runner for workers that cannot import the user's own code."""

import inspect
from contextlib import suppress
from types import FunctionType

import cloudpickle

from abm.engine.compiler.source import definition_of
from abm.engine.compiler.values import Untranslatable
from abm.errors import InputError
from abm.experiments.inputs.code import CodeHash
from abm.experiments.running.runner import Runner
from abm.networks import Network
from abm.support.installed import is_installed, module_of


def pack_runner(runner: Runner) -> bytes:
    """Pickle a runner, together with any code from a script, a notebook or a plugin."""
    values = [value for value in runner.shared.values() if not isinstance(value, Network)]
    users_code = CodeHash(values).users_code
    for function in (thing for thing in users_code if isinstance(thing, FunctionType)):
        with suppress(Untranslatable):  # the run will say so
            definition_of(function)  # which stays on it, so that a worker needs no file to compile
    code = [thing for thing in users_code if not is_installed(module_of(thing))]
    for thing in code:  # a worker could not look up the names in postponed annotations
        with suppress(NameError):  # imported only for type checkers, so it declares no parameter
            thing.__annotations__ = inspect.get_annotations(thing, eval_str=True)
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = {m for m in map(module_of, code) if m and m.__name__ not in registered}
    try:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        return cloudpickle.dumps(runner)
    except Exception as error:
        raise InputError(
            f"the experiment cannot be sent to workers: {error}; use jobs=1"
        ) from error
    finally:
        for module in modules:
            with suppress(ValueError):  # it was never registered
                cloudpickle.unregister_pickle_by_value(module)
