"""Collects the operations of a turn, and keeps track of the conditions under which they run."""

import math
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from abm.engine.compiler.operations import (
    AND,
    SELECT,
    Compute,
    Fail,
    If,
    Instruction,
    Operation,
    Resource,
    While,
)
from abm.engine.compiler.values import (
    Condition,
    Number,
    Operand,
    Place,
    TooLarge,
    Value,
    Whole,
    always_from_numpy,
    as_pythons,
    from_numpy,
    kind_of,
    refuse,
    tag_of,
    widest,
)

MAX_OPERATIONS = 100_000
NUMPY_TYPES: dict[type, type] = {bool: np.bool_, int: np.int64, float: np.float64}


class Check(NamedTuple):
    """An error that Python would raise at some place. `{}` in the message stands for the value."""

    error: type[Exception]
    message: str
    place: Place


class Program:
    """The operations so far. Its methods accept constants as well as `Number`s."""

    def __init__(self) -> None:
        self.operations: list[Operation] = []
        """The body of the branch or loop that is being translated, or else the whole turn."""
        self.checks: list[Check] = []
        self.suspicious_lines: dict[Place, str] = {}
        """Lines that run as in Python, but are very likely mistakes."""
        self.guards: list[Condition] = [True]
        """For each function that has been entered, the condition of its present line."""
        self.place = Place("", 0)
        self.is_trusted = False
        """Whether the present line is the compiler's own, whose indexes need no check."""
        self.depth = 0
        """How many loops the present line is in."""
        self.memory_writes = 0
        """How many operations so far may have changed an array that is already in use."""
        self._count = 0

    def add(self, operation: Operation) -> None:
        self.operations.append(operation)

    def variable(self, kind: type) -> Number:
        self._count += 1
        if self._count > MAX_OPERATIONS:
            raise TooLarge("a turn comes to too many operations")
        return Number(f"t{self._count}", kind)

    def compute(self, instruction: Instruction | str, kind: type, *operands: Operand) -> Number:
        """Add an operation that sets a new variable. A text is cheap arithmetic with no effect."""
        instruction = Instruction(instruction) if isinstance(instruction, str) else instruction
        self.add(Compute(target := self.variable(kind), instruction, operands))
        return target

    def do(self, instruction: Instruction, *operands: Operand) -> None:
        """Add an operation that has an effect and no result."""
        assert instruction.writes is not Resource.NOTHING
        self.add(Compute(None, instruction, operands))

    def cast(self, value: Value, kind: type) -> Operand:
        """Return a number as one of this kind."""
        if (own := kind_of(value)) is None:
            raise refuse(value, "is used as a number")
        if own is kind:
            return value
        if not isinstance(value, Number):
            return (NUMPY_TYPES[kind] if from_numpy(value) else kind)(value)
        if kind is bool:
            return self.compute("{} != 0", bool, value)
        if own is bool and kind is float:  # this is quicker than a conversion
            return _converted(self.compute(SELECT, float, value, 1.0, 0.0), value)
        return _converted(self.compute(f"np.{kind.__name__}64({{}})", kind, value), value)

    def typed(self, result: Number, *sources: Value, bits: int = 0, mask: int = -1) -> Number:
        """Give a result the type that it has in Python, from those of the numbers behind it.

        Its tag has their bits and these `bits`, as far as they are in the `mask`.
        """
        is_mixed = from_numpy(*sources) and not always_from_numpy(*sources)
        result = replace(result, from_numpy=from_numpy(*sources), is_mixed=is_mixed)
        tags = list(map(tag_of, sources))
        known = reduce(operator.or_, (tag for tag in tags if isinstance(tag, int)), bits)
        if known & mask == tag_of(result):
            return result
        varying = [tag for tag in tags if isinstance(tag, Number)]
        template = f"({'{} | ' * len(varying)}{known}) & {mask}"
        return replace(result, tag=self.compute(template, int, *varying))

    def offset(self, start: Whole, position: Whole, step: Whole = 1) -> Whole:
        """Compute `start + position * step` for addresses and positions, which need no check."""
        if not (isinstance(position, Number) or isinstance(step, Number)):
            if not isinstance(start, Number):
                return start + position * step
            return self.compute("{} + {}", int, start, position * step) if position else start
        if step == 1:
            return position if start == 0 else self.compute("{} + {}", int, start, position)
        return self.compute("{} + {} * {}", int, start, position, step)

    def fail_if(
        self, condition: Condition, error: type[Exception], message: str, value: Value = 0.0
    ) -> None:
        """Add a check that raises an error if a condition holds."""
        if condition is not False and not any(exclusive(g, condition) for g in self.guards):
            self.add(Fail(condition, len(self.checks), self.cast(value, float)))
            self.checks.append(Check(error, message, self.place))

    # Branches and loops.

    @contextmanager
    def branch(self, condition: Condition) -> Iterator[None]:
        """Put the operations of a `with` block inside an `if`."""
        outer = self.operations
        if condition is False:
            self.operations = []
        elif isinstance(condition, Number):
            self.add(block := If(condition))
            self.operations = block.body
        try:
            yield
        finally:
            self.operations = outer

    @contextmanager
    def only_if(self, condition: Condition) -> Iterator[None]:
        """Do as `branch` does, for a part of a line that Python does not always reach."""
        self.guards.append(condition)
        try:
            with self.branch(condition):
                yield
        finally:
            self.guards.pop()

    @contextmanager
    def loop(self, running: Number) -> Iterator[None]:
        """Put the operations of a `with` block inside `while running:`."""
        self.add(block := While(running))
        outer = self.operations, self.guards, self.depth
        self.operations, self.guards, self.depth = block.body, [True], self.depth + 1
        try:
            yield
        finally:
            self.operations, self.guards, self.depth = outer

    # Conditions.

    @property
    def guard(self) -> Condition:
        """The condition under which Python would reach the present line."""
        return reduce(self.both, self.guards)

    def both(self, a: Condition, b: Condition) -> Condition:
        """Translate `a and b`, simplified where one of them implies or excludes the other."""
        if isinstance(a, bool):
            return a and b
        if isinstance(b, bool):
            return b and a
        if exclusive(a, b):
            return False
        if (b.code, True) in _facts(a):
            return a
        return replace(self.compute(AND, bool, a, b), implies=_facts(a) | _facts(b))

    def either(self, a: Condition, b: Condition) -> Condition:
        """Translate `a or b`."""
        if isinstance(a, bool):
            return a or b
        if isinstance(b, bool):
            return b or a
        return replace(self.compute("{} | {}", bool, a, b), implies=_facts(a) & _facts(b))

    def negate(self, a: Condition) -> Condition:
        """Translate `not a`."""
        if not isinstance(a, Number):
            return not a
        if a.opposite:
            return a.opposite
        facts, opposite = frozenset({(a.code, False)}), as_pythons(a)
        return replace(self.compute("not {}", bool, a), implies=facts, opposite=opposite)

    def select_number(self, condition: Condition, a: Operand, b: Operand) -> Operand:
        """Translate `a if condition else b`."""
        if isinstance(condition, bool):
            return a if condition else b
        if a is b or (not isinstance(a, Number) and repr(a) == repr(b)):
            return a
        if a is True and b is False:
            return as_pythons(condition)
        if a is False and b is True:
            return self.negate(condition)
        if b is condition and kind_of(a) is bool and not from_numpy(a, b):  # `b and a`
            return self.both(condition, a)  # type: ignore[arg-type]
        kind = widest(kind_of(a), kind_of(b))
        chosen = self.compute(SELECT, kind, condition, self.cast(a, kind), self.cast(b, kind))
        is_mixed = from_numpy(a, b) and not (always_from_numpy(a) and always_from_numpy(b))
        tags = tag_of(a), tag_of(b)
        is_fixed = isinstance(tags[0], int) and tags[0] == tags[1]
        tag = None if is_fixed else self.compute(SELECT, int, condition, *tags)
        chosen = replace(chosen, from_numpy=from_numpy(a, b), is_mixed=is_mixed, tag=tag)
        first, second = _log_odds(a), _log_odds(b)
        if first is None or second is None or Number not in (type(first), type(second)):
            return chosen
        return replace(chosen, log_odds=self.select_number(condition, first, second))  # type: ignore[arg-type]


def _converted(result: Number, source: Number) -> Number:
    return replace(result, from_numpy=source.from_numpy, is_mixed=source.is_mixed)


def exclusive(a: Condition, b: Condition) -> bool:
    """Whether two conditions are known never to hold together."""
    if isinstance(a, bool) or isinstance(b, bool):
        return a is False or b is False
    return any((code, not holds) in _facts(b) for code, holds in _facts(a))


def follows_from(conditions: list[Condition], known: Condition) -> bool:
    """Whether some conditions are known to hold whenever another does."""
    facts = frozenset() if isinstance(known, bool) else _facts(known)
    return all(c is True or (c is not False and (c.code, True) in facts) for c in conditions)


def _log_odds(value: Operand) -> Number | float | None:
    """The log-odds of a probability, if they are known without taking a logarithm."""
    if isinstance(value, Number):
        return value.log_odds
    return -math.inf if value == 0 else math.inf if value == 1 else None


def _facts(condition: Number) -> frozenset[tuple[str, bool]]:
    return condition.implies | {(condition.code, True)}
