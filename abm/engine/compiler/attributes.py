"""Translates reading and setting plain attributes, which are copied into memory for the loop.

Each agent has a record with the parts of her attributes. The values that belong to nobody, such as
the model's, follow a header in the array `memory`, whose address is also that of the heap.
"""

from collections.abc import Iterable
from operator import attrgetter

import mesa

from abm.engine.compiler.containers import HEAP, Containers
from abm.engine.compiler.discoveries import Discoveries, Outside, words_before
from abm.engine.compiler.lookups import MISSING, read, resolve
from abm.engine.compiler.observing import TypeCheck, type_of_all
from abm.engine.compiler.value_types import ValueType, check_can_be_stored, join, type_of
from abm.engine.compiler.values import UNSET, Agent, Number, Untranslatable, Value, Whole
from abm.engine.population.objects import Population
from abm.support.raw_memory import HEAP_WORDS, WORD

ADDRESSES = {"rng": HEAP_WORDS, "python_rng": HEAP_WORDS + 1}
ADDRESSES |= {"records": HEAP_WORDS + 2, "next_records": HEAP_WORDS + 3}
"""The variables of a loop that hold an address, and the word of `memory` that each comes from."""
BINOMIAL = HEAP_WORDS + len(ADDRESSES)
"""Where NumPy keeps the constants for the last binomial distribution."""
SHARED = BINOMIAL + 32
RECORDS = Number("records", int)


def values_of(key: str | Outside, model: mesa.Model, population: Population) -> list[Value]:
    """Return each agent's value of an attribute, or a list of the one value outside them."""
    if isinstance(key, Outside):
        value = read(resolve(model, key.owner), key.name)
        return [UNSET if value is MISSING else value]
    try:
        return list(map(attrgetter(key), population.all()))
    except AttributeError:
        return [getattr(agent, key, UNSET) for agent in population.all()]


def values_fit(found: Discoveries, model: mesa.Model, population: Population) -> bool:
    """Whether all the attributes that a translation uses have values of the types it expects."""
    check = TypeCheck(model)
    types: list[tuple[str | Outside, ValueType]] = [*found.own.items(), *found.shared.items()]
    return all(check.passes(values_of(key, model, population), wanted) for key, wanted in types)


def describe_values(
    keys: Iterable[str | Outside], model: mesa.Model, population: Population
) -> dict[str | Outside, str]:
    """Say for some attributes what type their values have, or why they have none."""
    descriptions = {}
    for key in keys:
        try:
            descriptions[key] = repr(type_of_all(values_of(key, model, population), model, {}))
        except Untranslatable as problem:
            descriptions[key] = str(problem)
    return descriptions


class Attributes:
    def __init__(self, program: Containers, model: mesa.Model, population: Population) -> None:
        self._program, self._model, self._population = program, model, population
        self._found = program.found
        self.refused: dict[str | Outside, str] = {}
        """The attributes whose present values cannot be kept in memory, with the reasons."""

    def get(self, key: str | Outside, agent: Agent | None = None) -> Value:
        """Translate reading an attribute. The result may be `UNSET`."""
        value_type = self._type_of(key)
        return self._program.load(value_type, self._address(key, agent), is_safe=True)

    def set(self, key: str | Outside, agent: Agent | None, value: Value) -> None:
        program, found = self._program, self._found
        own_type = type_of(value := program.plain(value))
        check_can_be_stored(own_type)
        known = self._type_of(key)
        try:
            value_type = join(known, own_type)
        except Untranslatable as problem:
            raise Untranslatable(f'"{getattr(key, "name", key)}" is set, but {problem}') from None
        self._types(key)[key] = value_type
        found.written.add(key)
        program.store(value_type, address := self._address(key, agent), value, is_safe=True)
        program.keep_for(address, own_type)

    def _types(self, key: str | Outside) -> dict[Value, ValueType]:
        return self._found.shared if isinstance(key, Outside) else self._found.own

    def _type_of(self, key: str | Outside) -> ValueType:
        if key not in (types := self._types(key)) and key not in self.refused:
            values = values_of(key, self._model, self._population)
            try:
                types[key] = type_of_all(values, self._model, self._found.seen_lists)
            except Untranslatable as problem:
                self.refused[key] = str(problem)
        if key in self.refused:
            raise Untranslatable(f'"{getattr(key, "name", key)}" is used, and {self.refused[key]}')
        return types[key]

    def _address(self, key: str | Outside, agent: Agent | None) -> Whole:
        program, types = self._program, self._types(key)
        if agent is None:
            return program.offset(HEAP, SHARED + words_before(types, key), WORD)
        record = program.offset(RECORDS, agent.index, words_before(types, None) * WORD)
        return program.offset(record, words_before(types, key), WORD)
