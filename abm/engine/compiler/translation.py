"""Translates a function of an agent for a model, or finds a translation that still holds."""

import operator
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, reduce
from typing import TYPE_CHECKING

from abm.engine.compiler import passes
from abm.engine.compiler.attributes import describe_values, values_fit
from abm.engine.compiler.chance import DRAWN_IN_BULK
from abm.engine.compiler.discoveries import Discoveries, Outside
from abm.engine.compiler.lookups import Lookups
from abm.engine.compiler.objects import MODEL, ROUND, ModelFacts, NeedsColumn
from abm.engine.compiler.operations import (
    COPY,
    Block,
    Compute,
    Instruction,
    Operation,
    Read,
    Resource,
    Slot,
    While,
    Write,
    walk,
)
from abm.engine.compiler.primitives import PARTNER
from abm.engine.compiler.program import Check
from abm.engine.compiler.translator import Translator
from abm.engine.compiler.values import (
    ME,
    Number,
    Operand,
    TooLarge,
    Untranslatable,
    Value,
    kind_of,
)
from abm.engine.population.objects import Population

if TYPE_CHECKING:
    from abm.engine.model import PairModel

_MOST_KEPT = 16
_MOST_PASSES = 20
_MOST_OPERATIONS = 5000
"""numba would take minutes for more."""


@dataclass(eq=False)
class Translation:
    """The operations for an agent's turn or a function of her, or else the `problems` with it."""

    facts: ModelFacts
    lookups: Lookups
    found: Discoveries
    problems: list[Untranslatable] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)
    result: Operand = 0.0
    arguments: list[Number] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    draws: list[str] = field(default_factory=list)
    """Variables for random numbers that `draw_method` draws ahead, for a block of turns."""
    draw_method: str = ""
    uses_feed: bool = False
    has_warned: bool = False
    attributes_then: dict[str | Outside, str] = field(default_factory=dict)
    """If there are problems: what the attributes held, which may have been their cause."""
    loops: dict[object, Callable[..., int]] = field(default_factory=dict)
    """The compiled loops that have been made from it."""
    _for_copies: dict[object, "Translation"] = field(default_factory=dict)

    def for_copy(self, states: tuple[str, ...], constants: Mapping[str, float]) -> "Translation":
        """The same operations, for a working copy whose records have the fields `states`.

        The numbers in `constants` become arguments of the loop. One that is zero is written into
        the operations, since it often switches a part of the rule off.
        """
        arguments = {name: Number(f"constant_{name}", float) for name in constants}
        values = arguments | {
            name: 0.0 for name, value in constants.items() if repr(value) == "0.0"
        }
        if (key := (states, *values.items())) not in self._for_copies:
            self._for_copies[key] = replace(
                self,
                facts=self.facts._replace(states=states, columns=()),
                operations=list(_with_constants(self.operations, values)),
                arguments=list(arguments.values()),
                loops={},
                _for_copies={},
            )
        return self._for_copies[key]

    def suits(self, model: "PairModel", population: Population) -> bool:
        """Whether it was made for attributes such as those that a model has now."""
        if not self.problems:
            return values_fit(self.found, model, population)
        return describe_values(self.attributes_then, model, population) == self.attributes_then

    # What its operations declare.

    @cached_property
    def instructions(self) -> list[Instruction]:
        return [each.instruction for each in walk(self.operations) if isinstance(each, Compute)]

    @cached_property
    def writes(self) -> Resource:
        return reduce(operator.or_, (each.writes for each in self.instructions), Resource.NOTHING)

    @cached_property
    def resources(self) -> Resource:
        """All that it reads or writes, beyond the agents' numbers."""
        attributes = [Resource.MEMORY] if self.found.own or self.found.shared else []
        return reduce(
            operator.or_, [*attributes, *(each.reads for each in self.instructions)], self.writes
        )

    @cached_property
    def variables(self) -> set[str]:
        """The variables that are read as values, such as "round_now" or an input."""
        names = {self.result.code} if isinstance(self.result, Number) else set()
        for each in walk(self.operations):
            names.update(each.inputs[1:] if isinstance(each, Read | Write) else each.inputs)
        return names

    @cached_property
    def used(self) -> list[Slot]:
        """The agents' numbers that it reads or sets."""
        return sorted(
            {each.slot for each in walk(self.operations) if isinstance(each, Read | Write)}
        )

    @cached_property
    def written(self) -> list[Slot]:
        """The agents' numbers that it sets, with the partner's first.

        An agent with nobody to pick is her own partner, so her own numbers must be stored last.
        """
        slots = {each.slot for each in walk(self.operations) if isinstance(each, Write)}
        return sorted(slots, reverse=True)

    @cached_property
    def columns(self) -> list[str]:
        """The parameters that it uses and that differ between agents."""
        return [name for name in self.facts.columns if any(name == n for _, n in self.used)]

    @cached_property
    def touches_only_pair(self) -> bool:
        """Whether it touches no numbers but the agent's and her partner's, by no other way."""
        is_pair = all(agent in (ME.index.code, PARTNER.code) for agent, _ in self.used)
        return is_pair and Resource.MEMORY not in self.resources

    @cached_property
    def is_independent(self) -> bool:
        """Whether turns that share no agent can be worked out at the same time."""
        has_loop = any(isinstance(each, While) for each in walk(self.operations))
        return self.touches_only_pair and not (self.resources or has_loop or self.facts.synchronous)

    @cached_property
    def uses_memory(self) -> bool:
        """Whether its loop needs the array `memory`."""
        return bool(
            self.resources & (Resource.MEMORY | Resource.HEAP | Resource.RNG | Resource.PYTHON_RNG)
        )

    @cached_property
    def uses_partner(self) -> bool:
        return PARTNER.code in self.variables or any(
            agent == PARTNER.code for agent, _ in self.used
        )

    @cached_property
    def uses_chance(self) -> bool:
        """Whether it uses a partner or noise that is drawn for the turn."""
        uses_noise = any(f"noise_{name}" in self.variables for name in self.facts.noise)
        return self.uses_offers or uses_noise

    @property
    def uses_offers(self) -> bool:
        return self.uses_partner or Resource.OFFERS in self.resources

    @property
    def uses_round(self) -> bool:
        return ROUND.code in self.variables

    @property
    def may_stop_model(self) -> bool:
        return Outside(MODEL, "running") in self.found.written


def _with_constants(
    operations: list[Operation], values: Mapping[str, Operand]
) -> Iterator[Operation]:
    for each in operations:
        if isinstance(each, Block):
            yield replace(each, body=list(_with_constants(each.body, values)))
        elif isinstance(each, Read) and each.slot.name in values:
            yield Compute(each.target, COPY, (values[each.slot.name],))
        else:
            yield each


def translate(
    model: "PairModel",
    population: Population,
    function: Callable[..., object] | None = None,
    arguments: tuple[float, ...] = (),
    **turn_options: Value,
) -> tuple[Translation, list[float]]:
    """Translate `function(agent, *arguments)` or, if no function is given, the agent's turn.

    Returns the translation and the present values of its inputs. `turn_options` are the fields of a
    `ModelFacts` that describe a turn, such as `offers`. An earlier translation is reused if
    everything that it read is unchanged.
    """
    while True:
        numbers = population.numbers
        facts = ModelFacts(
            type(model),
            population.agent_class,
            tuple(numbers.limits.items()),
            numbers.whole,
            numbers.state_names,
            tuple(numbers.sizes.items()),
            numbers.column_names,
            population.attribute_names,
            **turn_options,
        )
        kinds = tuple(map(kind_of, arguments))
        kept = _translations(facts, function, kinds)
        for translation in kept:
            inputs = translation.lookups.inputs_from(model)
            if inputs is not None and translation.suits(model, population):
                return translation, inputs
        try:
            translation = _translate(model, population, facts, function, kinds)
        except NeedsColumn as needed:
            numbers.column(*needed.args)
        else:
            kept[:] = [translation, *kept[:_MOST_KEPT]]
            return translation, translation.lookups.inputs_from(model) or []


@lru_cache(maxsize=256)
def _translations(facts: ModelFacts, function: Value, kinds: tuple[type, ...]) -> list[Translation]:
    """Return the list in which the translations for these arguments are cached."""
    return []


def _translate(
    model: "PairModel", population: Population, facts: ModelFacts, function: Value, kinds: Value
) -> Translation:
    found, arguments = Discoveries(), [Number(f"argument{k}", kind) for k, kind in enumerate(kinds)]
    for _ in range(_MOST_PASSES):
        known = found.summary()
        translator = Translator(model, population, facts, found, in_a_turn=function is None)
        result = _one_pass(translator, function, arguments)
        if found.summary() == known:
            break
    else:
        translator.note(Untranslatable("the types of its lists or attributes never settle"))
    found.seen_lists.clear()
    objects, program = translator.objects, translator.program
    translation = Translation(facts, objects.lookups, found)
    if not translator.problems:
        needed = [result.code] if isinstance(result, Number) else []
        translation.operations = passes.optimise(program.operations, needed)
        if sum(1 for _ in walk(translation.operations)) > _MOST_OPERATIONS:
            translator.note(TooLarge(f"a turn comes to more than {_MOST_OPERATIONS:,} operations"))
    if translator.problems:
        keys = [*found.own, *found.shared, *objects.attributes.refused]
        then = describe_values(keys, model, population)
        return Translation(
            facts, objects.lookups, found, [*translator.problems.values()], attributes_then=then
        )
    for place, doubt in program.suspicious_lines.items():
        warnings.warn_explicit(doubt, RuntimeWarning, *place)
    translation.result, translation.arguments, translation.checks = (
        result,
        arguments,
        program.checks,
    )
    translation.uses_feed = objects.uses_feed
    if function is None:
        _draw_ahead(translation)
    return translation


def _one_pass(translator: Translator, function: Value, arguments: list[Number]) -> Operand:
    objects, program = translator.objects, translator.program
    try:
        objects.check_agent_class()
        if function is not None:
            return program.cast(program.number(translator.call(function, ME, *arguments)), float)
        translator.call(objects.get(ME, "step"))
        if objects.facts.layers > 1 and program.found.changes_objects:
            raise Untranslatable("agents who meet on two networks change more than their States")
    except Untranslatable as problem:
        translator.note(problem)
    return 0.0


def _draw_ahead(translation: Translation) -> None:
    """If every turn makes the same draws of one kind, NumPy can make them for a block at once."""
    operations = translation.operations
    draws = [
        e
        for e in walk(operations)
        if isinstance(e, Compute) and Resource.RNG in e.instruction.writes
    ]
    kinds = {draw.instruction for draw in draws}
    if (
        len(kinds) == 1
        and kinds <= DRAWN_IN_BULK.keys()
        and all(draw in operations for draw in draws)
    ):
        translation.operations = [each for each in operations if each not in draws]
        translation.draws = [name for draw in draws for name in draw.outputs]
        translation.draw_method = DRAWN_IN_BULK[kinds.pop()]
