"""Connects the compiled loop to one model's arrays, and reports agents that do not compile."""

import copy
import warnings
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np

from abm.engine.compiler import loops
from abm.engine.compiler.cache import compile_loop
from abm.engine.compiler.lookups import watch
from abm.engine.compiler.objects import COUNTS_STEPS
from abm.engine.compiler.program import Check
from abm.engine.compiler.translation import Translation, translate
from abm.engine.compiler.values import Place, Untranslatable
from abm.engine.meeting_options import fixed_during_turns
from abm.engine.meetings import Arrangement, Meetings
from abm.engine.working_copy import WorkingCopy
from abm.errors import InputError, NotCompiledWarning
from abm.support.python_random import drawing_for, numpy_twin

_ENGINE_FOLDER = str(Path(__file__).parent)


class CompiledTurns:
    """The compiled loop for one of a model's networks, bound to that model's arrays."""

    translation: Translation
    numbers: np.ndarray
    """The loop's input numbers. The first is the constant 1, which `Arithmetic._power` needs."""

    def __init__(self, model: Any, meetings: Meetings, layer: int) -> None:
        self._model, self._meetings, self._layer = model, meetings, layer
        self._state = model.state
        self.refresh()

    def refresh(self) -> None:
        """Translate the turn again, after a change to a parameter, constant, method or network."""
        model, meetings, plan = self._model, self._meetings, self._meetings.arrangement
        translation, inputs = translate_turn(model, meetings, self._layer)
        if translation.problem:
            refuse_if_needed(model, translation.problem)
        refuse_ignored_options(model, plan, translation)
        if any(name in translation.columns for _, name in translation.written):
            model.agent_numbers.before_change()
            model.measures_can_wait = False  # a copy of the state would not hold these columns
        self._shared = shared_arguments(model, translation)
        needs_chance = not plan.in_order or bool(translation.problem) or translation.uses_chance
        if needs_chance != meetings.needs_chance:
            meetings.needs_chance = needs_chance
            meetings.jump_to(meetings.done)
        self.translation, self.numbers = translation, np.array([1.0, *inputs])
        self.draws = np.empty((len(meetings.noise), len(translation.draws)))
        self._draw_ahead = getattr(model.rng, translation.draw_method, None)
        self._failure = np.zeros(2)
        self.__dict__.pop("_fastest", None)
        engine_reads = [
            (model.agent_numbers, "columns"),
            (model.agent_objects, "attribute_names"),
            (model, "rng"),
            (meetings, "network" if translation.uses_ties else "some_are_alone"),
            (meetings, "arrangement"),
        ]
        self.is_current = watch(translation.lookups.reads_of(model) + engine_reads)

    def on_copy(self, work: WorkingCopy) -> Self:
        """Return a copy of this object whose loop works on a `WorkingCopy`."""
        turns = copy.copy(self)
        turns.__dict__.pop("_fastest", None)
        turns.translation = self.translation.for_copy(work.names, work.constants)
        turns.numbers = np.array([*self.numbers, *work.constants.values()])
        turns._state, turns._shared = work.state, shared_arguments(self._model, turns.translation)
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
        translation, rule = self.translation, self._model.active_rule
        pays = loops.pays_to_batch(translation) or (rule and rule.batched)
        can = translation.is_independent and translation.written
        return loops.in_batches if pays and can else loops.one_by_one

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
        model, meetings = self._model, self._meetings
        return {
            "state": self._state,
            **self._shared,
            **({"next_state": model.driver.next_state} if model.synchronous else {}),
            "numbers": self.numbers,
            "pairs": meetings.pairs,
            "words": meetings.words,
            "noise": meetings.noise,
            "draws": self.draws,
            "clock": meetings.clock,
            "failure": self._failure,
        }


def translate_turn(model: Any, meetings: Meetings, layer: int) -> tuple[Translation, list[float]]:
    """Translate an agent's turn on one layer. Returns the translation and its inputs' values."""
    plan = meetings.arrangement
    return translate(
        model,
        meeting_layer=layer,
        some_are_alone=meetings.some_are_alone,
        offers=plan.offers,
        ties_move=plan.ties_move,
        synchronous=model.synchronous,
        fixed=fixed_during_turns(model),
        noise=meetings.declared_noise.names,
        law=meetings.declared_noise.law,
    )


def refuse_ignored_options(model: Any, plan: Arrangement, translation: Translation) -> None:
    """Refuse `feed` or `unfollow` if the agents' own methods never use it."""
    if translation.problem:
        return
    name = model.agent_class.__name__
    if plan.ties_move and not (model.agent_class.moves_ties or translation.moves_ties):
        raise InputError(f"unfollow has no effect, since {name} never calls `unfollows`")
    if plan.offers > 1 and not translation.uses_later_offers:
        raise InputError(f"feed has no effect, since {name} does not choose among her offers")


def shared_arguments(model: Any, translation: Translation) -> dict[str, Any]:
    """Return the loop's arguments for the columns, ties and generator that a translation uses."""
    arguments = {f"column_{name}": model.agent_numbers.values[name] for name in translation.columns}
    if translation.uses_ties:
        arguments |= model.driver.layers[translation.situation.meeting_layer].ties.arrays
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


def refuse_if_needed(model: Any, problem: Untranslatable) -> None:
    """Raise an error if running in Python instead was forbidden, or could give a wrong result."""
    if model.settings["compiled"]:
        raise InputError(f"{model.agent_class.__name__} cannot be compiled: {explain(problem)}")
    if COUNTS_STEPS in str(problem) and model.rounds_per_step > 1:  # as in a sweep
        raise InputError(f"the run would depend on rounds_per_step: {explain(problem)}")
    if problem.in_numba and "global generator" in str(problem):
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
