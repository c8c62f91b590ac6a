"""The compiled counterparts of the methods that connect an agent to the engine."""

import ast
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from abm.engine.agent import PairAgent
from abm.engine.compiler.library import generator
from abm.engine.compiler.objects import Objects
from abm.engine.compiler.program import FEW_AGENTS, exclusive, follows_from
from abm.engine.compiler.values import (
    Agent,
    Condition,
    Namespace,
    Number,
    Series,
    Untranslatable,
)
from abm.errors import InputError
from abm.networks import ties

ME = Agent("i")
"""The agent whose turn it is."""

_TIES = "rows, pool, weights, counts"
_MIRRORED = (
    *("random_neighbour", "draw_noise", "neighbours", "ties"),
    *("random_stranger", "friend_of_friend", "move_tie", "_tie_chance"),
)
_NAMES = {id(getattr(vars(PairAgent)[n], "fget", vars(PairAgent)[n])): n for n in _MIRRORED}


class Primitives:
    """Each method here translates the method of the same name in `PairAgent`."""

    def __init__(self, objects: Objects, call: Callable[..., Any], in_a_turn: bool) -> None:
        self._objects, self._program, self._call = objects, objects.program, call
        self._in_a_turn = in_a_turn
        self.draws_neighbours = False
        """Whether she may need more neighbours than were drawn ahead."""
        self._noise_guards: list[Condition] = []
        """The conditions under which the turn's noise has been asked for so far."""
        self._offer_guards: list[list[Condition]] | None = []
        """The same for her neighbours, or None once only the loop can count how many she took."""
        self._program.add("took_noise = False")
        self._program.add("took_offers = 0")

    def find(self, function: Any) -> Callable[..., Any] | None:
        """Return the method that translates a function of `PairAgent`, or None if there is none."""
        if not (name := _NAMES.get(id(function))):
            return None
        if not (self._in_a_turn or name in ("neighbours", "ties")):
            raise Untranslatable(f"{name} is called outside a turn")
        return getattr(self, name)

    def random_neighbour(self, agent: Agent) -> Agent:
        """The neighbours who were drawn ahead for her turn, in order, and after those new draws."""
        program, situation = self._program, self._objects.situation
        taken: Number | int | None = self._offers_taken() if agent == ME else None
        is_her_turn = agent == ME or program.new(f"{agent.index} == i", bool)
        if taken is None:
            self._offer_guards, taken = None, program.new("took_offers", int)
        elif self._offer_guards is not None:
            self._offer_guards.append(list(program.guards))
        is_left = program.both(is_her_turn, program.compare(ast.Lt, taken, situation.offers))
        uses_one = program.both(program.guard, is_left)
        program.add(f"took_offers = took_offers + {program.code(uses_one, int)}")

        options = []
        if is_left is not False:
            options.append(Agent(self._offer(program.select(is_left, taken, 0))))
        if is_left is not True:
            program.guards.append(program.negate(is_left))
            options.append(Agent(self._draw_neighbour(agent)))
            program.guards.pop()
        index = program.select(is_left, options[0], options[-1]).index
        is_there = not situation.some_are_alone and is_left is True
        return Agent(index, is_there or program.new(f"{index} != {agent.index}", bool))

    def _offers_taken(self) -> int | None:
        """How many neighbours she has asked for so far, or None if that varies between turns."""
        guard = self._program.guard
        if self._offer_guards is None or self._program.depth:
            return None
        possible = [g for g in self._offer_guards if not any(exclusive(c, guard) for c in g)]
        return len(possible) if all(follows_from(g, guard) for g in possible) else None

    def _offer(self, k: Any) -> str:
        program = self._program
        row = program.code(program.binary(ast.Add, k, 1))
        if self._objects.situation.ties_move:
            drawn = f"words[{row} - 1, k], pairs[{row}, k]"
            return program.new(f"ties.partner({_TIES}, i, {drawn})", int).code
        return "j" if row == "1" else program.new(f"pairs[{row}, k]", int).code

    def _draw_neighbour(self, agent: Agent) -> str:
        self.draws_neighbours = True
        draw = "ties.draw_neighbour(rows, pool, weights"
        if self._objects.situation.is_of_blocks:
            draw = "blocks.draw_partner(stretches"
        call = self._program.guarded(f"{draw}, further_draws, {agent.index})", agent.index)
        return self._program.new(call, int, prefix="found").code

    def neighbours(self, agent: Agent) -> Series:
        program = self._program

        def item(position: Any) -> Agent:
            place = f"{agent.index}, {program.code(position)}"
            if self._objects.situation.synchronous:  # rows are then read in order
                ahead = f"ties.neighbour(rows, pool, {place} + 48)"
                program.add(f"if len(state) > {FEW_AGENTS}: prefetch(state, {ahead})")
            return Agent(program.new(f"ties.neighbour(rows, pool, {place})", int).code)

        return Series(0, program.new(f'np.int64(rows[{agent.index}]["size"])', int), item=item)

    def ties(self, agent: Agent) -> Series:
        neighbours, program = self.neighbours(agent), self._program

        def item(position: Any) -> tuple[Agent, Number]:
            weight = f"ties.weight(rows, weights, {agent.index}, {program.code(position)})"
            return neighbours.item(position), program.new(weight, float)

        return replace(neighbours, item=item)

    def random_stranger(self, agent: Agent) -> Agent:
        return self._find("random_stranger", agent)

    def friend_of_friend(self, agent: Agent) -> Agent:
        return self._find("friend_of_friend", agent)

    def _find(self, search: str, agent: Agent) -> Agent:
        program = self._program
        call = program.guarded(f"ties.{search}({_TIES}, {agent.index})", agent.index)
        found = program.new(call, int, prefix="found").code
        return Agent(found, program.new(f"{found} != {agent.index}", bool))

    def move_tie(self, agent: Agent, old: Any, new: Any) -> Condition:
        program = self._program
        if not self._objects.situation.ties_move:
            raise Untranslatable("a tie is moved, and the class does not say `moves_ties = True`")
        if new is None:
            return False
        if not (isinstance(old, Agent) and isinstance(new, Agent)):
            raise Untranslatable("a tie is moved from or to something that is not an agent")
        program.guards.append(new.present)
        program.fail_if(program.negate(old.present), AttributeError, 'None has no "index"')
        call = f"ties.move({_TIES}, {agent.index}, {old.index}, {new.index})"
        moved = program.new(program.guarded(call, "True"), bool, prefix="moved")
        program.guards.pop()
        program.fail_if(program.negate(moved), InputError, ties.CANNOT_MOVE)
        return new.present

    def _tie_chance(self, agent: Agent) -> Number:
        program = self._program
        return program.new(
            f"ties.chance(counts, {program.code(program.guard)})", float, prefix="drawn"
        )

    def draw_noise(self, agent: Agent) -> Namespace:
        """The turn's own noise the first time, and after that numbers from `rng`."""
        program, situation, guard = self._program, self._objects.situation, self._program.guard
        noise = {name: Number(f"noise_{name}", float) for name in situation.noise}
        if program.depth or not all(exclusive(guard, earlier) for earlier in self._noise_guards):
            taken = program.new("took_noise", bool)
            draw = generator(program).attribute(
                {"uniform": "random"}.get(situation.law, "logistic")
            )
            program.guards.append(taken)
            noise = {name: program.select(taken, draw.translate(), v) for name, v in noise.items()}
            program.guards.pop()
        # Inside a loop, the guard says nothing about the lines after it.
        self._noise_guards.append(True if program.depth else guard)
        program.add(f"took_noise = took_noise | {program.code(guard)}")

        def attribute(name: str) -> Number:
            if name not in noise:
                raise Untranslatable(f'the noise has no "{name}"')
            return noise[name]

        return Namespace(attribute)
