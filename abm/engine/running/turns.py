"""Connects the compiled loop to one model's arrays."""

import copy
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self

import numpy as np

from abm.engine.compiler import loops
from abm.engine.compiler.cache import compile_loop
from abm.engine.compiler.lookups import watch
from abm.engine.compiler.operations import Resource
from abm.engine.compiler.program import Check
from abm.engine.compiler.translation import Translation, translate
from abm.engine.meetings.options import MeetingOptions
from abm.engine.meetings.upcoming import Meetings
from abm.engine.population.numbers import AgentNumbers
from abm.engine.population.objects import Population
from abm.engine.running.memory import Memory
from abm.engine.running.not_compiled import refuse_if_needed
from abm.engine.running.working_copy import WorkingCopy
from abm.errors import InputError
from abm.networks import BlockNetwork
from abm.support.state_copies import StateCopies

if TYPE_CHECKING:
    from abm.engine.model import PairModel


class Layer(NamedTuple):
    """All that the turns on one of a model's networks work on."""

    model: "PairModel"
    population: Population
    options: MeetingOptions
    meetings: Meetings
    number: int
    """Its position among the model's networks."""
    count_of_layers: int
    copies: StateCopies
    next_state: np.ndarray | None
    must_compile: bool

    def translate(self) -> tuple[Translation, list[float]]:
        """Translate an agent's turn. Return the translation and the values of its inputs."""
        meetings, plan = self.meetings, self.meetings.turn_options
        translation, inputs = translate(
            self.model,
            self.population,
            meeting_layer=self.number,
            layers=self.count_of_layers,
            some_are_alone=meetings.some_are_alone,
            offers=plan.offers,
            is_of_blocks=isinstance(meetings.network, BlockNetwork),
            ties_move=plan.ties_move,
            synchronous=self.next_state is not None,
            fixed=self.options.fixed_during_turns(plan),
            noise=meetings.declared_noise.names,
            law=meetings.declared_noise.law,
        )
        if not translation.problems:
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
        model, meetings, plan = self._model, self._meetings, self._meetings.turn_options
        translation, inputs = self._layer.translate()
        if translation.problems:
            refuse_if_needed(translation, self._layer.must_compile)
        self.memory = (
            Memory(model, self._layer.population, translation) if translation.uses_memory else None
        )
        if not self.load():
            raise InputError("an attribute of the agents or the model changes each time it is read")
        needs_chance = not plan.in_order or bool(translation.problems) or translation.uses_chance
        needs_partners = bool(translation.problems) or translation.uses_offers
        if (needs_chance, needs_partners) != (meetings.needs_chance, meetings.needs_partners):
            meetings.needs_chance, meetings.needs_partners = needs_chance, needs_partners
            meetings.jump_to(meetings.done)
        self.translation, self.numbers = translation, np.array([1.0, *inputs])
        self.draws = np.empty((len(meetings.noise), len(translation.draws)))
        self._draw_ahead = getattr(model.rng, translation.draw_method, None)
        self._failure = np.zeros(2)
        self._ties = meetings.ties if Resource.TIES in translation.resources else None
        self._tie_arrays: object = None
        """The arrays of the ties to which the loop is bound."""
        self.__dict__.pop("_fastest", None)
        reads_network = translation.resources & (Resource.TIES | Resource.FURTHER_DRAWS)
        engine_reads = [
            (self._agent_numbers, "column_names"),
            (self._layer.population, "attribute_names"),
            (model, "rng"),
            (meetings, "network" if reads_network else "some_are_alone"),
            (meetings, "turn_options"),
        ]
        self.is_current = watch(translation.lookups.reads_of(model) + engine_reads)

    def load(self) -> bool:
        """Take in the attributes that the loop uses. Return False if their types have changed."""
        return self.memory is None or self.memory.load()

    def on_copy(self, work: WorkingCopy) -> Self:
        """Return a copy of this object whose loop works on a `WorkingCopy`."""
        turns = copy.copy(self)
        turns.__dict__.pop("_fastest", None)
        turns.translation = self.translation.for_copy(work.names, work.constants)
        turns.numbers = np.array([*self.numbers, *work.constants.values()])
        turns._state = work.state
        return turns

    def run(self, start: int, stop: int) -> None:
        """Take the turns from `start` to `stop` of the present block."""
        if self._draw_ahead:
            self._draw_ahead(out=self.draws[start:stop])
        while True:
            if self.memory:
                self.memory.begin(self._model.rng, self._model.random)
            if self._ties and self._ties.arrays is not self._tie_arrays:
                self.__dict__.pop("_fastest", None)
            if (start := self._fastest(start, stop)) < 0:
                return
            if self._form is not loops.one_by_one:  # only that loop knows which check it was
                start = self._loop(loops.one_by_one)(start, stop)
            number, value = self._failure.tolist()
            if number != loops.NEEDS_ROOM:
                self._meetings.done -= stop - start - 1
                raise_at(self.translation.checks[int(number)], value)
            if self.memory:
                self.memory.tidy()
            if self._ties and Resource.WEIGHTS in self.translation.resources:
                self._ties.make_room()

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
            examples, makes_arrays = [*arguments.values(), 0, 0], form is loops.in_batches
            translation.loops[key] = compile_loop(source, examples, makes_arrays=makes_arrays)
        self._tie_arrays = self._ties and self._ties.arrays
        return partial(translation.loops[key], *arguments.values())

    def _arguments(self) -> dict[str, Any]:
        meetings, next_state = self._meetings, self._layer.next_state
        return {
            "state": self._state,
            **shared_arguments(self._agent_numbers, meetings, self.translation, self.memory),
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
    facts = translation.facts
    name, moves_ties = facts.agent_class.__name__, facts.agent_class.moves_ties  # type: ignore[attr-defined]
    if facts.ties_move and not (moves_ties or Resource.TIES in translation.writes):
        raise InputError(f"unfollow has no effect, since {name} never calls `unfollows`")
    if facts.offers > 1 and not translation.uses_feed:
        raise InputError(f"feed has no effect, since {name} does not choose among her offers")


def shared_arguments(
    numbers: AgentNumbers, meetings: Meetings, translation: Translation, memory: Memory | None
) -> dict[str, Any]:
    """Return the loop's arguments for the columns, ties and memory that a translation uses."""
    arguments = {f"column_{name}": numbers.columns[name] for name in translation.columns}
    if Resource.FOLLOWERS in translation.resources:
        meetings.ties.keep_followers()
    if Resource.TIES in translation.resources:
        arguments |= meetings.ties.arrays
    if Resource.FURTHER_DRAWS in translation.resources:
        arguments |= meetings.arrays_for_draws
    return arguments | ({"memory": memory.words} if memory else {})


def raise_at(check: Check, value: float) -> NoReturn:
    """Raise the error that Python would have, with a traceback that ends at the agent's line."""
    file, line = check.place
    code = compile("\n" * (line - 1) + "raise error", file, "exec").replace(co_name="compiled code")
    exec(code, {"error": check.error(check.message.format(value))})
    raise AssertionError
