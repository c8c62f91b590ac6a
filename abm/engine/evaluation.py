"""Calls a function on every agent for a measure, without changing the run."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

from abm.engine.agent import PairAgent
from abm.engine.compiler import loops
from abm.engine.compiler.cache import compile_loop
from abm.engine.compiler.translation import Translation, translate
from abm.engine.python_code import restoring_variables
from abm.engine.turns import shared_arguments
from abm.support.global_chance import GlobalChance
from abm.support.python_random import numpy_twin


def for_each_agent(
    model: Any, function: Callable[..., float], states: np.ndarray, arguments: tuple[Any, ...]
) -> tuple[np.ndarray, bool]:
    """Compute `function(agent, *arguments)` for each agent in each row of `states`.

    Returns the values, and whether they depend only on the state and the parameters. If they depend
    on more, they are right only for the present state, so the history must not put off measuring.
    """
    if model.settings["compiled"] is not False:
        translation, inputs = translate(model, function, arguments)
        if not translation.problem and (translation.touches_only_pair or not translation.written):
            out = _compiled(model, translation, states, np.array([1.0, *inputs, *arguments]))
            if out is not None:
                return out, _reads_only_agents(model, translation)
    return _in_python(model, function, states, arguments), False


def _compiled(
    model: Any, translation: Translation, states: np.ndarray, numbers: np.ndarray
) -> np.ndarray | None:
    """Run the compiled function. Return None if it fails, so that Python can raise the error."""
    given = shared_arguments(model, translation) | {"numbers": numbers}
    if "rng" in given:
        given["rng"] = np.random.default_rng(_seed_of_measures(model))
    if "python_rng" in given:
        given["python_rng"] = numpy_twin(random.Random(_seed_of_measures(model)))
    if translation.uses_round:
        given["round_now"] = model.round
    states, out = np.ascontiguousarray(states), np.empty(states.shape)
    if not translation.loops:
        source = loops.for_each_agent(translation, given)
        translation.loops["each"] = compile_loop(source, [states, *given.values(), out])
    return out if translation.loops["each"](states, *given.values(), out) < 0 else None


def _reads_only_agents(model: Any, translation: Translation) -> bool:
    """Whether the function reads nothing but the agents' numbers and the model's parameters."""
    draws = translation.uses_generator or translation.uses_python_generator
    others = draws or translation.uses_round or translation.uses_ties
    return not others and translation.lookups.only_parameters


def _in_python(
    model: Any, function: Callable[..., float], states: np.ndarray, arguments: tuple[Any, ...]
) -> np.ndarray:
    """Call the function on the agent objects, and then undo whatever it has changed."""
    agents, out, states = model.agent_objects.all(), np.empty(states.shape), states.copy()
    namespaces = [model.__dict__, model.agent_numbers.parameters]
    if model.agent_objects.attribute_names:
        namespaces += [agent.__dict__ for agent in agents]
    added = (base for base in model.agent_class.__mro__ if base not in PairAgent.__mro__)
    methods = [member for base in added for member in vars(base).values()]
    with (
        restoring_variables(namespaces, methods),
        GlobalChance(seed := _seed_of_measures(model)),
    ):
        model.rng, model.random = np.random.default_rng(seed), random.Random(seed)
        for row, state in zip(out, states, strict=True):
            model.state[:] = state
            for agent in agents:
                try:
                    row[agent.index] = function(agent, *arguments)
                except AttributeError:  # such as one that she gets only in her first meeting
                    row[agent.index] = np.nan
    return out


def _seed_of_measures(model: Any) -> int:
    """Measures get generators of their own, so that they take no numbers from the run's."""
    return model.seed_for(f"measures {model.round}")
