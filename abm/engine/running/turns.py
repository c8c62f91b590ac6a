"""Connects the compiled loop to one model's arrays, and reports agents that do not compile."""

import copy
import warnings
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Self

import mesa
import numpy as np

from abm.engine.compiler import loops
from abm.engine.compiler.cache import compile_loop
from abm.engine.compiler.lookups import watch
from abm.engine.compiler.program import Check
from abm.engine.compiler.translation import Translation, translate
from abm.engine.compiler.values import Place, Untranslatable
from abm.engine.meetings.options import MeetingOptions
from abm.engine.meetings.upcoming import Meetings
from abm.engine.population.numbers import AgentNumbers
from abm.engine.population.objects import Population
from abm.engine.running.working_copy import WorkingCopy
from abm.errors import InputError, NotCompiledWarning
from abm.networks import BlockNetwork
from abm.support.python_random import drawing_for, numpy_twin
from abm.support.state_copies import StateCopies

_ENGINE_FOLDER = str(Path(__file__).parents[1])


class Layer(NamedTuple):
    """All that the turns on one of a model's networks work on."""

    model: mesa.Model
    population: Population
    options: MeetingOptions
    meetings: Meetings
    number: int
    """Its position among the model's networks."""
    copies: StateCopies
    next_state: np.ndarray | None
    must_compile: bool

    def translate(self) -> tuple[Translation, list[float]]:
        """Translate an agent's turn. Return the translation and the values of its inputs."""
        meetings, plan = self.meetings, self.meetings.arrangement
        translation, inputs = translate(
            self.model,
            self.population,
            meeting_layer=self.number,
            some_are_alone=meetings.some_are_alone,
            offers=plan.offers,
            is_of_blocks=isinstance(meetings.network, BlockNetwork),
            ties_move=plan.ties_move,
            synchronous=self.next_state is not None,
            fixed=self.options.fixed_during_turns(plan),
            noise=meetings.declared_noise.names,
            law=meetings.declared_noise.law,
        )
        if not translation.problem:
            _refuse_ignored_options(translation)
        return translation, inputs


class CompiledTurns:
    """The compiled loop for one of a model's networks, bound to that model's arrays."""

    translation: Translation
    numbers: np.ndarray
    """The loop's input numbers. The first is the constant 1, which `Arithmetic._power` needs."""

    def __init__(self, layer: Layer) -> None:
        self._layer, self._model, self._meetings = layer, layer.model, layer.meetings
        self._agent_numbers = layer.population.numbers
        self._state = self._agent_numbers.state
        self.refresh()

    def refresh(self) -> None:
        """Translate the turn again, after a change to a parameter, constant, method or network."""
        model, meetings, plan = self._model, self._meetings, self._meetings.arrangement
        translation, inputs = self._layer.translate()
        if translation.problem:
            _refuse_if_needed(translation, self._layer.must_compile)
        self._shared = shared_arguments(model, self._agent_numbers, meetings, translation)
        needs_chance = not plan.in_order or bool(translation.problem) or translation.uses_chance
        if needs_chance != meetings.needs_chance:
            meetings.needs_chance = needs_chance
            meetings.jump_to(meetings.done)
        self.translation, self.numbers = translation, np.array([1.0, *inputs])
        self.draws = np.empty((len(meetings.noise), len(translation.draws)))
        self._draw_ahead = getattr(model.rng, translation.draw_method, None)
        self._failure = np.zeros(2)
        self.__dict__.pop("_fastest", None)
        reads_network = translation.uses_ties or translation.draws_neighbours
        engine_reads = [
            (self._agent_numbers, "column_names"),
            (self._layer.population, "attribute_names"),
            (model, "rng"),
            (meetings, "network" if reads_network else "some_are_alone"),
            (meetings, "arrangement"),
        ]
        self.is_current = watch(translation.lookups.reads_of(model) + engine_reads)

    def on_copy(self, work: WorkingCopy) -> Self:
        """Return a copy of this object whose loop works on a `WorkingCopy`."""
        turns = copy.copy(self)
        turns.__dict__.pop("_fastest", None)
        turns.translation = self.translation.for_copy(work.names, work.constants)
        turns.numbers = np.array([*self.numbers, *work.constants.values()])
        turns._state = work.state
        turns._shared = shared_arguments(
            self._model, self._agent_numbers, self._meetings, turns.translation
        )
        return turns

    def run(self, start: int, stop: int) -> None:
        """Take the turns from `start` to `stop` of the present block."""
        if self._draw_ahead:
            self._draw_ahead(out=self.draws[start:stop])
        if (failed := self._fastest(start, stop)) >= 0:
            if self._form is not loops.one_by_one:  # only that loop knows which check it was
                failed = self._loop(loops.one_by_one)(failed, stop)
            self._meetings.done -= stop - failed - 1
            number, value = self._failure.tolist()
            raise_at(self.translation.checks[int(number)], value)

    @property
    def source(self) -> str:
        """The loop that numba compiles, as Python."""
        return self._form(self.translation, self._arguments())

    @property
    def _form(self) -> Callable[..., str]:
        """The function in `loops` that writes the fastest loop that this turn allows."""
        translation = self.translation
        can = translation.is_independent and translation.written
        return loops.in_batches if can and loops.pays_to_batch(translation) else loops.one_by_one

    @cached_property
    def _fastest(self) -> Callable[[int, int], int]:
        return self._loop(self._form)

    def _loop(self, form: Callable[..., str]) -> Callable[[int, int], int]:
        translation, arguments = self.translation, self._arguments()
        if (key := (form, self._meetings.words.dtype)) not in translation.loops:
            source = form(translation, arguments)
            translation.loops[key] = compile_loop(source, [*arguments.values(), 0, 0])
        loop = partial(translation.loops[key], *arguments.values())
        if not translation.uses_python_generator:
            return loop

        def loop_with_python_generator(start: int, stop: int) -> int:
            with drawing_for(self._model.random, arguments["python_rng"]):
                return loop(start, stop)

        return loop_with_python_generator

    def _arguments(self) -> dict[str, Any]:
        meetings, next_state = self._meetings, self._layer.next_state
        return {
            "state": self._state,
            **self._shared,
            **({} if next_state is None else {"next_state": next_state}),
            **self._layer.copies.arrays,
            "numbers": self.numbers,
            "pairs": meetings.pairs,
            "words": meetings.words,
            "noise": meetings.noise,
            "draws": self.draws,
            "clock": meetings.clock,
            "failure": self._failure,
        }


def _refuse_ignored_options(translation: Translation) -> None:
    """Refuse `feed` or `unfollow` if the agents' own methods never use it."""
    situation = translation.situation
    name, moves_ties = situation.agent_class.__name__, situation.agent_class.moves_ties  # type: ignore[attr-defined]
    if situation.ties_move and not (moves_ties or translation.moves_ties):
        raise InputError(f"unfollow has no effect, since {name} never calls `unfollows`")
    if situation.offers > 1 and not translation.uses_feed:
        raise InputError(f"feed has no effect, since {name} does not choose among her offers")


def shared_arguments(
    model: mesa.Model, numbers: AgentNumbers, meetings: Meetings, translation: Translation
) -> dict[str, Any]:
    """Return the loop's arguments for the columns, ties and generator that a translation uses."""
    arguments: dict[str, Any] = {
        f"column_{name}": numbers.columns[name] for name in translation.columns
    }
    if translation.uses_ties:
        arguments |= meetings.ties.arrays
    if translation.draws_neighbours:
        arguments |= meetings.arrays_for_draws
    if translation.uses_generator:
        arguments["rng"] = model.rng
    if translation.uses_python_generator:
        arguments["python_rng"] = numpy_twin(model.random)
    return arguments


def raise_at(check: Check, value: float) -> NoReturn:
    """Raise the error that Python would have, with a traceback that ends at the agent's line."""
    file, line = check.place
    code = compile("\n" * (line - 1) + "raise error", file, "exec").replace(co_name="compiled code")
    exec(code, {"error": check.error(check.message.format(value))})
    raise AssertionError


def explain(problem: Untranslatable) -> str:
    """Say which line keeps an agent from being compiled."""
    if not problem.places:
        return str(problem)
    file, line = _place_of(problem)
    return f"{Path(file).name}, line {line}: {problem}"


def _place_of(problem: Untranslatable) -> Place:
    """Return the innermost line of the problem that is in an agent's code, not the engine's."""
    outside = (place for place in problem.places if not place.file.startswith(_ENGINE_FOLDER))
    return next(outside, (*problem.places, Place("opinion-abm", 0))[0])


def _refuse_if_needed(translation: Translation, must_compile: bool) -> None:
    """Raise an error if running in Python instead was forbidden, or could give a wrong result."""
    name, problem = translation.situation.agent_class.__name__, translation.problem
    assert problem
    if must_compile:
        raise InputError(f"{name} cannot be compiled: {explain(problem)}")
    if problem.in_numba and problem.draws_globally:
        # There it would be numba's own generator, which no seed of ours reaches.
        raise InputError(f"the run could not be replayed: {explain(problem)}")


def warn_once(translation: Translation) -> None:
    """Warn that the agents run in Python and name the line that is the cause, once."""
    if translation.problem and not translation.has_warned:
        translation.has_warned = True
        name, problem = translation.situation.agent_class.__name__, translation.problem
        file, line = _place_of(problem)
        warnings.warn_explicit(
            f"{name} runs in Python, which gives the same results but is far slower. "
            f"{explain(problem)}. Give compiled=False to say that this is meant.",
            NotCompiledWarning,
            file,
            line,
        )
