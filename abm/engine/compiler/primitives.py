"""The compiled counterparts of the methods that connect an agent to the engine."""

import ast
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from abm.engine.agent import PairAgent
from abm.engine.compiler.library import generator
from abm.engine.compiler.objects import MODEL, Objects
from abm.engine.compiler.program import FEW_AGENTS, exclusive
from abm.engine.compiler.values import (
    Agent,
    Condition,
    Namespace,
    Number,
    Series,
    Untranslatable,
    kind_of,
)
from abm.errors import InputError
from abm.networks import ties

ME = Agent("i")
"""The agent whose turn it is."""
NO_SUCH_OFFER = "there is no offer {:g}; raise feed"

_TIES = "rows, pool, weights, counts"
_MIRRORED = (
    *("offer", "draw_noise", "apply_rule", "neighbours", "ties"),
    *("random_stranger", "friend_of_friend", "move_tie", "tie_chance"),
)
_NAMES = {id(getattr(vars(PairAgent)[n], "fget", vars(PairAgent)[n])): n for n in _MIRRORED}


class Primitives:
    """Each method here translates the method of the same name in `PairAgent`."""

    def __init__(self, objects: Objects, call: Callable[..., Any], in_a_turn: bool) -> None:
        self._objects, self._program, self._call = objects, objects.program, call
        self._in_a_turn = in_a_turn
        self._noise_guards: list[Condition] = []
        """The conditions under which the turn's noise has been asked for so far."""
        self._program.add("took_noise = False")

    def find(self, function: Any) -> Callable[..., Any] | None:
        """Return the method that translates a function of `PairAgent`, or None if there is none."""
        if not (name := _NAMES.get(id(function))):
            return None
        if not (self._in_a_turn or name in ("neighbours", "ties")):
            raise Untranslatable(f"{name} is called outside a turn")
        return getattr(self, name)

    def offer(self, agent: Agent, k: Any = 0) -> Agent:
        program, situation = self._program, self._objects.situation
        if agent != ME or kind_of(k) is not int:
            raise Untranslatable("only the agent whose turn it is has offers, numbered from 0")
        bounds = program.compare(ast.GtE, k, 0), program.compare(ast.Lt, k, situation.offers)
        fits = program.both(*map(program.truth, bounds))
        program.fail_if(program.negate(fits), IndexError, NO_SUCH_OFFER, k)
        row = program.code(program.binary(ast.Add, program.select(fits, k, 0), 1))
        if situation.ties_move:
            drawn = f"words[{row} - 1, k], pairs[{row}, k]"
            index = program.new(f"ties.partner({_TIES}, i, {drawn})", int).code
        else:
            index = "j" if row == "1" else program.new(f"pairs[{row}, k]", int).code
        return Agent(index, not situation.some_are_alone or program.new(f"{index} != i", bool))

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

    def tie_chance(self, agent: Agent) -> Number:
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

    def apply_rule(self, agent: Agent, other: Agent) -> None:
        objects = self._objects
        if (rule := objects.get(MODEL, "active_rule")) is None:
            raise Untranslatable("the agents have no `interact`, and the model has no `rule`")
        noise = self.draw_noise(agent) if objects.get(rule, "noise") else None
        checked, objects.checks_ranges = objects.checks_ranges, False
        function = objects.get(rule, "function")
        with self._program.errors(on_zero=False, of_maths=False):
            self._call(function, agent, other, objects.rule_parameters(agent), noise)
        objects.checks_ranges = checked
