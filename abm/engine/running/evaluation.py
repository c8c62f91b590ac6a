"""Calls a function on every agent for a measure, without changing the run."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from abm.engine.compiler import loops
from abm.engine.compiler.cache import compile_loop
from abm.engine.compiler.effects import Effects
from abm.engine.compiler.lookups import watch
from abm.engine.compiler.plain.python_random import ModelRandom
from abm.engine.compiler.translation import Translation, translate
from abm.engine.population.objects import Population
from abm.engine.running.driver import Driver
from abm.engine.running.memory import Memory
from abm.engine.running.python_code import restoring_variables
from abm.engine.running.turns import shared_arguments
from abm.engine.seeds import seed_for
from abm.engine.user_classes import users_classes
from abm.errors import InputError
from abm.support.global_chance import GlobalChance
from abm.support.pickling import DropsCachesOnCopy

if TYPE_CHECKING:
    from abm.engine.model import PairModel

AgentFunction = Callable[..., float]
_MOST_KEPT = 32


class _Prepared(NamedTuple):
    """A function with its arguments, ready to be called on all agents."""

    function: AgentFunction
    arguments: tuple[float, ...]
    translation: Translation | None
    """None if it runs in Python."""
    numbers: np.ndarray
    is_current: Callable[[], bool]
    memory: Memory | None = None


class Findings(NamedTuple):
    """What the decision about shortcuts must know of the functions that measures have used."""

    python_functions: tuple[AgentFunction, ...] = ()
    reads_only_states: bool = True
    """Whether all are compiled, and need neither the round, nor the ties, nor chance."""
    may_raise: bool = False


class Evaluator(DropsCachesOnCopy):
    """Keeps each function as it was compiled, so that earlier states can be measured later."""

    def __init__(
        self,
        model: "PairModel",
        population: Population,
        driver: Driver,
        seed: int,
        before_change: Callable[[], None],
    ) -> None:
        self._model, self._population, self._driver = model, population, driver
        self._seed, self._before_change = seed, before_change
        self._shape = population.numbers.state.shape
        self.findings = Findings()
        self.selection: tuple[np.ndarray, np.ndarray] | None = None
        """While only some agents are measured: everyone's records, and a mask of those agents."""
        self.keeps_old_code = False
        """True while earlier states are measured, which a later change of code must not reach."""

    @cached_property
    def _prepared(self) -> dict[tuple[object, ...], _Prepared]:
        return {}

    def for_each_agent(
        self, function: AgentFunction, states: np.ndarray, arguments: tuple[float, ...]
    ) -> np.ndarray:
        """Compute `function(agent, *arguments)` for each agent in each row of `states`."""
        if self.selection and states.shape[1] < len(self.selection[0]):
            # An agent is known by her row, so everyone is asked and the others are dropped after.
            everyone, is_measured = self.selection
            return self.for_each_agent(function, everyone[np.newaxis], arguments)[:, is_measured]
        if states.dtype != self._population.numbers.state.dtype or states.shape[1:] != self._shape:
            raise InputError("for_each_agent needs states as `measure` gets them, with all agents")
        known = self._prepared.get((getattr(function, "__code__", function), arguments))
        if not (
            known and known.function is function and (self.keeps_old_code or known.is_current())
        ) or (known.memory and not known.memory.load()):
            known = self._prepare(function, arguments)
        if known.translation and (out := self._compiled(known, states)) is not None:
            return out
        try:
            return self._in_python(function, states, arguments)
        except AttributeError as error:
            error.add_note("A measure asked the agent for this. Measures begin before any turn.")
            raise

    def is_current(self) -> bool:
        return all(known.is_current() for known in self._prepared.values())

    def refresh(self) -> None:
        """Prepare again each function whose code or inputs have changed."""
        for known in self._prepared.values():
            if not known.is_current():  # which replaces its entry, and adds none
                self._prepare(known.function, known.arguments)

    def _prepare(self, function: AgentFunction, arguments: tuple[float, ...]) -> _Prepared:
        self._before_change()
        model, population = self._model, self._population
        known = _Prepared(function, arguments, None, np.empty(0), _always)
        if self._driver.may_compile:
            translation, inputs = translate(model, population, function, arguments)
            reads = [(population.numbers, "column_names"), (population, "attribute_names")]
            known = known._replace(is_current=watch(translation.lookups.reads_of(model) + reads))
            # The loop keeps one agent's numbers in variables, so only writes to those are dropped.
            is_harmless = translation.touches_only_pair or not translation.written
            if is_harmless and not (translation.problems or translation.found.changes_objects):
                numbers = np.array([1.0, *inputs, *arguments])
                memory = Memory(model, population, translation) if translation.uses_memory else None
                known = known._replace(translation=translation, numbers=numbers, memory=memory)
        prepared = self._prepared
        prepared[getattr(function, "__code__", function), arguments] = known
        if len(prepared) > _MOST_KEPT:
            del prepared[list(prepared)[-2]]  # the earliest are those of the model's own measures
        self._note(known)
        return known

    def _note(self, known: _Prepared) -> None:
        """Add what a function does to the findings. They only ever become more cautious."""
        functions, reads_only_states, may_raise = self.findings
        if translation := known.translation:
            reads_only_states &= not (translation.resources or translation.uses_round)
            may_raise |= bool(translation.checks)
        else:
            codes = [getattr(function, "__code__", function) for function in functions]
            if getattr(known.function, "__code__", known.function) not in codes:
                functions = (*functions, known.function)
            reads_only_states = False
        if (findings := Findings(functions, reads_only_states, may_raise)) != self.findings:
            self.findings = findings

    def _compiled(self, known: _Prepared, states: np.ndarray) -> np.ndarray | None:
        """Run the compiled function. Return None if it fails, so that Python raises the error."""
        translation, driver = known.translation, self._driver
        assert translation
        given = shared_arguments(
            self._population.numbers, driver.layers[0], translation, known.memory
        )
        given["numbers"] = known.numbers
        if translation.uses_round:
            given["round_now"] = driver.round
        table, out = np.empty((len(translation.used), loops.TABLE_WIDTH)), np.empty(states.shape)
        arguments = np.ascontiguousarray(states), *given.values(), table, out
        if not translation.loops:
            source = loops.for_each_agent(translation, given)
            translation.loops["each"] = compile_loop(source, arguments)
        if known.memory:
            seed = self._seed_of_round()
            known.memory.begin(np.random.default_rng(seed), ModelRandom(seed))
        try:
            return out if translation.loops["each"](*arguments) < 0 else None
        finally:
            if known.memory:
                known.memory.end()

    def _in_python(
        self, function: AgentFunction, states: np.ndarray, arguments: tuple[float, ...]
    ) -> np.ndarray:
        """Call the function on the agent objects, and then undo whatever it may have changed."""
        model, population, state = self._model, self._population, self._population.numbers.state
        agents = population.all()
        effects = self._effects_of(function)
        is_present = len(states) == 1 and np.shares_memory(states, state)
        if is_present and not (effects.changes or effects.is_unknown):
            return np.array([[function(agent, *arguments) for agent in agents]], float)

        namespaces = [model.__dict__, population.numbers.columns, *(a.__dict__ for a in agents)]
        streams = [array for layer in self._driver.layers for array in layer.positions_in_streams]
        methods = [m for c in users_classes(population.agent_class) for m in vars(c).values()]
        column_names = population.numbers.column_names
        out, states, seed = np.empty(states.shape), states.copy(), self._seed_of_round()
        namespaces.append(dict(enumerate(streams)))
        with restoring_variables(namespaces, methods), GlobalChance(seed):
            model.__dict__.update(rng=np.random.default_rng(seed), random=ModelRandom(seed))
            for row, earlier in zip(out, states, strict=True):
                state[:] = earlier
                row[:] = [function(agent, *arguments) for agent in agents]
        population.numbers.column_names = column_names
        return out

    def _effects_of(self, function: AgentFunction) -> Effects:
        known, population = self._effects.get(function), self._population
        if not (known and known.is_current()):
            if len(self._effects) > _MOST_KEPT:
                self._effects.clear()
            known = Effects(self._model, population.agent_class, population.values_of)
            self._effects[function] = known.add([function])
        return known

    @cached_property
    def _effects(self) -> dict[AgentFunction, Effects]:
        return {}

    def _seed_of_round(self) -> int:
        """Measures get generators of their own, so that they take no numbers from the run's."""
        return seed_for(self._seed, f"measures {self._driver.round}")


def _always() -> bool:
    return True
