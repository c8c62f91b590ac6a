"""The compiled counterparts of the methods that connect an agent to the engine."""

import ast
from collections.abc import Callable
from dataclasses import replace

from abm.engine.agent import PairAgent
from abm.engine.compiler.containers import HEAP
from abm.engine.compiler.objects import Objects
from abm.engine.compiler.operations import COPY, Assign, Cost, Instruction, Resource
from abm.engine.compiler.program import exclusive, follows_from
from abm.engine.compiler.values import (
    ME,
    Agent,
    Condition,
    Namespace,
    Number,
    Series,
    Untranslatable,
    Value,
    Whole,
    refuse,
)
from abm.errors import InputError
from abm.networks import ties
from abm.support.raw_memory import WORD

PARTNER = Number("j", int)
FEW_AGENTS = 12_000
"""Up to this many agents fit in the processor's cache, and prefetching would only cost time."""

_MIRRORED = (
    *("random_neighbour", "draw_noise", "neighbours", "followers", "ties", "tie_weight"),
    *("random_stranger", "friend_of_friend", "move_tie", "_set_tie", "_tie_chance"),
)
_ONLY_READING = ("neighbours", "followers", "ties", "tie_weight")
_NAMES = {id(getattr(vars(PairAgent)[n], "fget", vars(PairAgent)[n])): n for n in _MIRRORED}

_TIES, _GUARDED, _ALL = Resource.TIES, Cost.GUARDED, "rows, pool, weights, counts"
_OFFER = Instruction("pairs[{}, k]", reads=Resource.OFFERS)
_OFFER_NOW = Instruction(
    f"ties.partner({_ALL}, i, words[{{0}} - 1, k], pairs[{{0}}, k])", reads=_TIES | Resource.OFFERS
)
_DRAW_IN_ROW = Instruction(
    "ties.draw_neighbour(rows, pool, weights, further_draws, {})",
    _GUARDED,
    _TIES,
    Resource.FURTHER_DRAWS,
)
_DRAW_IN_BLOCKS = Instruction(
    "np.int64(blocks.draw_partner(stretches, further_draws, {}))",
    _GUARDED,
    writes=Resource.FURTHER_DRAWS,
)
_FOLLOWERS_ROW = Instruction("ties.row_of_followers(counts, {})", reads=_TIES | Resource.FOLLOWERS)
_ROW_SIZE = Instruction('np.int64(rows[{}]["size"])', reads=_TIES)
_ROW = Instruction('address_of(pool) + 4 * np.int64(rows[{}]["start"])', reads=_TIES)
_WEIGHTS = Instruction('address_of(weights) + {1} * np.int64(rows[{0}]["start"])', reads=_TIES)
_WEIGHTS_STEP = Instruction(f"{WORD} * np.int64(len(weights) > 1)", reads=_TIES)
_COPY = Instruction("copy_of({}, {}, {})", _GUARDED, reads=Resource.HEAP)
NEIGHBOUR = Instruction("load_index({} + 4 * {})", _GUARDED, reads=_TIES)
_NEIGHBOUR_IN_ORDER = replace(
    NEIGHBOUR, template=f"ties.read_in_order(state, {FEW_AGENTS}, {{}} + 4 * {{}})"
)
_TIE_WEIGHT = Instruction("ties.weight_between(rows, pool, weights, {}, {})", _GUARDED, _TIES)
_MOVE = Instruction(f"ties.move({_ALL}, {{}}, {{}}, {{}})", _GUARDED, writes=_TIES)
_SET_TIE = Instruction(f"ties.set_weight({_ALL}, {{}}, {{}}, {{}})", _GUARDED, writes=_TIES)
_TIE_CHANCE = Instruction("ties.chance(counts, {guard})", reads=_TIES, writes=Resource.TIE_CHANCE)


class Primitives:
    """Each public method here translates the method of the same name in `PairAgent`."""

    def __init__(self, objects: Objects, in_a_turn: bool) -> None:
        self._objects, self._program, self._in_a_turn = objects, objects.program, in_a_turn
        self._facts = objects.facts
        self._noise_guards: list[Condition] = []
        """The conditions under which the turn's noise has been asked for so far."""
        self._offer_guards: list[list[Condition]] | None = []
        """The same for her neighbours, or None once only the loop can count how many she took."""
        self._took_noise = self._program.compute(COPY, bool, False)
        self._took_offers = self._program.compute(COPY, int, 0)

    def find(self, function: object) -> Callable[..., Value] | None:
        """Return the method that translates a function of `PairAgent`, or None if there is none."""
        if not (name := _NAMES.get(id(function))):
            return None
        if not (self._in_a_turn or name in _ONLY_READING):
            raise Untranslatable(f"{name} is called outside a turn")
        return getattr(self, name)

    # Partners.

    def random_neighbour(self, agent: Agent) -> Agent:
        """The neighbours who were drawn ahead for her turn, in order, and after those new draws."""
        program, facts = self._program, self._facts
        taken: Whole | None = self._offers_taken() if agent == ME else None
        is_her_turn = agent == ME or program.order(ast.Eq, agent.index, ME.index)
        if taken is None:
            self._offer_guards, taken = None, program.compute(COPY, int, self._took_offers)
        elif self._offer_guards is not None:
            self._offer_guards.append(list(program.guards))
        is_left = program.both(is_her_turn, program.order(ast.Lt, taken, facts.offers))
        count = program.offset(self._took_offers, program.whole(is_left, "is counted"))
        program.add(Assign(((self._took_offers, count),)))

        options = []
        if is_left is not False:
            options.append(self._offer(program.offset(program.select(is_left, taken, 0), 1)))
        if is_left is not True:
            with program.only_if(program.negate(is_left)):
                draw = _DRAW_IN_BLOCKS if facts.is_of_blocks else _DRAW_IN_ROW
                options.append(program.compute(draw, int, agent.index))
        index = program.select(is_left, options[0], options[-1])
        is_there = not facts.some_are_alone and is_left is True
        return Agent(index, is_there or program.order(ast.NotEq, index, agent.index))

    def _offers_taken(self) -> int | None:
        """How many neighbours she has asked for so far, or None if that varies between turns."""
        guard = self._program.guard
        if self._offer_guards is None or self._program.depth:
            return None
        possible = [g for g in self._offer_guards if not any(exclusive(c, guard) for c in g)]
        return len(possible) if all(follows_from(g, guard) for g in possible) else None

    def _offer(self, row: Whole) -> Number:
        if self._facts.ties_move:
            return self._program.compute(_OFFER_NOW, int, row)
        return PARTNER if row == 1 else self._program.compute(_OFFER, int, row)

    def random_stranger(self, agent: Agent) -> Agent:
        return self._search("random_stranger", agent)

    def friend_of_friend(self, agent: Agent) -> Agent:
        return self._search("friend_of_friend", agent)

    def _search(self, name: str, agent: Agent) -> Agent:
        search = Instruction(f"ties.{name}({_ALL}, {{}})", _GUARDED, _TIES, Resource.TIE_CHANCE)
        found = self._program.compute(search, int, agent.index)
        return Agent(found, self._program.order(ast.NotEq, found, agent.index))

    # Reading ties.

    def neighbours(self, agent: Agent) -> Series:
        return self._row(agent.index)

    def followers(self, agent: Agent) -> Series:
        return self._row(self._program.compute(_FOLLOWERS_ROW, int, agent.index))

    def _row(self, row: Number) -> Series:
        program = self._program
        program.found.reads_neighbours = True
        size = program.compute(_ROW_SIZE, int, row)
        start = self._kept(program.compute(_ROW, int, row), program.offset(0, size, 4))
        is_in_order = self._facts.synchronous and not program.found.copies_neighbours
        read = _NEIGHBOUR_IN_ORDER if is_in_order else NEIGHBOUR
        return Series(size, lambda k: Agent(program.compute(read, int, start, k)), is_list=True)

    def _kept(self, address: Number, size: Whole) -> Number:
        """Return the address of some bytes, or of a copy if ties may change while they are read."""
        program = self._program
        return (
            program.compute(_COPY, int, HEAP, address, size)
            if program.found.copies_neighbours
            else address
        )

    def ties(self, agent: Agent) -> Series:
        neighbours, program = self.neighbours(agent), self._program
        step = program.compute(_WEIGHTS_STEP, int)  # which is 0 if one weight stands for them all
        weights = program.compute(_WEIGHTS, int, agent.index, step)
        weights = self._kept(weights, program.offset(WORD, neighbours.length, step))

        def item(position: Whole) -> tuple[Agent, Number]:
            weight = Instruction("load_float({})", _GUARDED, reads=_TIES)
            return neighbours.item(position), program.compute(
                weight, float, program.offset(weights, position, step)
            )

        return replace(neighbours, item=item)

    def tie_weight(self, agent: Agent, other: Value) -> Number:
        return self._program.compute(_TIE_WEIGHT, float, agent.index, self._index_of(other))

    def _index_of(self, other: Value) -> Number:
        if not isinstance(other, Agent):
            raise refuse(other, "is used as the end of a tie")
        return self._program.present(other, AttributeError).index

    # Changing ties.

    def move_tie(self, agent: Agent, old: Value, new: Value) -> Condition:
        program = self._program
        self._note_change()
        if new is None:
            return False
        with program.only_if(program.truth(new)):
            moved = program.compute(
                _MOVE, bool, agent.index, self._index_of(old), self._index_of(new)
            )
            program.fail_if(program.negate(moved), InputError, ties.CANNOT_MOVE)
        return new.present

    def _set_tie(self, agent: Agent, other: Value, weight: Value) -> None:
        program = self._program
        self._note_change()
        weight = program.cast(program.number(weight), float)
        change = _SET_TIE if weight == 0 else replace(_SET_TIE, writes=_TIES | Resource.WEIGHTS)
        outcome = program.compute(change, int, agent.index, self._index_of(other), weight)
        for code, message in ties.REFUSALS.items():
            program.fail_if(program.order(ast.Eq, outcome, code), InputError, message, weight)

    def _note_change(self) -> None:
        if not self._facts.ties_move:
            raise Untranslatable("a tie is changed, and the class does not say `moves_ties = True`")
        self._program.found.changes_ties = True

    # Chance that is drawn ahead.

    def _tie_chance(self, agent: Agent) -> Number:
        return self._program.compute(_TIE_CHANCE, float)

    def draw_noise(self, agent: Agent) -> Namespace:
        """The turn's own noise the first time, and after that numbers from `rng`."""
        program, facts, guard = self._program, self._facts, self._program.guard
        noise = {name: Number(f"noise_{name}", float) for name in facts.noise}
        if program.depth or not all(exclusive(guard, earlier) for earlier in self._noise_guards):
            taken = program.compute(COPY, bool, self._took_noise)
            draw = self._objects.chance.rng.attribute(
                "random" if facts.law == "uniform" else "logistic"
            )
            with program.only_if(taken):
                drawn = {name: draw.translate() for name in noise}
            noise = {name: program.select(taken, drawn[name], noise[name]) for name in noise}
        # Inside a loop, the guard says nothing about the lines after it.
        self._noise_guards.append(True if program.depth else guard)
        program.add(Assign(((self._took_noise, True),)))

        def attribute(name: str) -> Number:
            if name not in noise:
                raise Untranslatable(f'the noise has no "{name}"')
            return noise[name]

        return Namespace(attribute)
