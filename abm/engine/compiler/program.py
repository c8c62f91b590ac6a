"""The lines of arithmetic that one turn comes to.

The lines have no `if`. Both sides of a branch are worked out, and `select` keeps the side that
counts. A processor cannot predict a branch on chance, and without branches many turns can share one
vector instruction. Whatever has an effect is therefore made to depend on the *guard*: the condition
under which Python would have reached it.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

from abm.engine.compiler.values import (
    ANYTHING,
    Agent,
    Condition,
    GroupLabel,
    Number,
    Place,
    Untranslatable,
    Unusable,
    always_from_numpy,
    from_numpy,
    is_constant,
    kind_of,
    refuse,
    widest,
)

MAX_LINES = 3000
FEW_AGENTS = 12_000
"""Up to this many agents fit in the processor's cache, and prefetching would only cost time."""
AGENTS_NUMBER = re.compile(r"<(\w+)\.(\w+)>")
"""How a line names a number of an agent: `<i.q>`. Each kind of loop keeps these in its own way."""
CHECK = re.compile(r"fail_if\((\w+), (\w+), (\d+), (.*)\)")
"""How a line reports an error: a condition, the guard, the number of a `Check`, and a value."""
_TEMPORARY = re.compile(r"\bt\d+\b")


class Check(NamedTuple):
    """An error that Python would raise at some place. `{}` in the message stands for the value."""

    error: type[Exception]
    message: str
    place: Place


class Program:
    """Collects the lines of a turn. Its methods accept constants as well as `Symbol`s."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.checks: list[Check] = []
        self.doubts: dict[Place, str] = {}
        """Lines that run as in Python, but are very likely mistakes."""
        self.guards: list[Condition] = [True]
        """For each function that has been entered, the condition of its present line."""
        self.place = Place("", 0)
        self.depth = 0
        """How many loops the present line is in."""
        self._count = 0

    def add(self, line: str) -> None:
        """Append a line, indented for the loops that it is in."""
        if len(self.lines) > MAX_LINES:
            raise Untranslatable(f"a turn comes to more than {MAX_LINES:,} operations")
        self.lines.append("    " * self.depth + line)

    def new(self, code: str, kind: type, *operands: Any, prefix: str = "t") -> Number:
        """Add a line that assigns an expression to a new variable, and return the variable.

        A line with the default prefix is dropped later if its variable is never used.
        """
        self._count += 1
        self.add(f"{prefix}{self._count} = {code}")
        is_mixed = from_numpy(*operands) and not always_from_numpy(*operands)
        return Number(f"{prefix}{self._count}", kind, from_numpy(*operands), is_mixed)

    def draw(self, code: str, kind: type) -> Number:
        """Add a random draw that is made only if Python would make it. It is never dropped."""
        return self.new(self.guarded(code, repr(kind())), kind, prefix="drawn")

    def guarded(self, code: str, otherwise: str) -> str:
        """Return an expression that evaluates `code` only if the present guard holds."""
        guard = self.guard
        return code if guard is True else f"{code} if opaque({self.code(guard)}) else {otherwise}"

    def code(self, value: Any, kind: type | None = None) -> str:
        """A number as text for a line, converted to `kind` if that is given."""
        if (own := kind_of(value)) is None:
            raise refuse(value, "is used as a number")
        kind = kind or own
        if isinstance(value, Number) and own is bool and kind is float:
            return f"select({value.code}, 1.0, 0.0)"  # which is quicker than a conversion
        if isinstance(value, Number):
            return value.code if kind is own else f"np.{kind.__name__}64({value.code})"
        if not math.isfinite(value):
            return f"({value}".replace("inf", "math.inf").replace("nan", "math.nan") + ")"
        text = repr(kind(value))
        return f"({text})" if text.startswith("-") else text

    def fail_if(
        self, condition: Condition, error: type[Exception], message: str, value: Any = 0.0
    ) -> None:
        """Add a check that raises an error if a condition and the present guard both hold."""
        if condition is not False and not exclusive(guard := self.guard, condition):
            parts = (
                self.code(condition),
                self.code(guard),
                len(self.checks),
                self.code(value, float),
            )
            self.add(f"fail_if({', '.join(map(str, parts))})")
            self.checks.append(Check(error, message, self.place))

    @contextmanager
    def loop(self, running: Number) -> Iterator[None]:
        """Put the lines of a `with` block inside `while running:`."""
        self.add(f"while {running.code}:")
        guards, self.guards = self.guards, [True]
        self.depth += 1
        yield
        self.guards, self.depth = guards, self.depth - 1

    def stop_if(self, condition: Condition) -> None:
        """Add a `break`. It must come before any line of the loop's body that has an effect."""
        self.add(f"if {self.code(condition)}: break")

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
        return replace(self.new(f"{a.code} & {b.code}", bool), implies=_facts(a) | _facts(b))

    def either(self, a: Condition, b: Condition) -> Condition:
        """Translate `a or b`."""
        if isinstance(a, bool):
            return a or b
        if isinstance(b, bool):
            return b or a
        return replace(self.new(f"{a.code} | {b.code}", bool), implies=_facts(a) & _facts(b))

    def negate(self, a: Condition) -> Condition:
        """Translate `not a`."""
        if isinstance(a, bool):
            return not a
        if a.opposite:
            return a.opposite
        facts = frozenset({(a.code, False)})
        return replace(
            self.new(f"not {a.code}", bool), implies=facts, opposite=replace(a, from_numpy=False)
        )

    def select(self, condition: Condition, a: Any, b: Any) -> Any:
        """`a if condition else b`, for values of any type."""
        if isinstance(condition, bool):
            return a if condition else b
        if a is ANYTHING or b is ANYTHING:
            return b if a is ANYTHING else a
        if a is b or (is_constant(a) and is_constant(b) and repr(a) == repr(b)):
            return a
        if a is True and b is False:
            return replace(condition, from_numpy=False)
        if a is False and b is True:
            return self.negate(condition)
        if b is condition and kind_of(a) is bool and not from_numpy(a, b):  # `b and a`
            return self.both(condition, a)
        if kind_of(a) and kind_of(b):
            kind = widest(kind_of(a), kind_of(b))
            sides = f"{self.code(a, kind)}, {self.code(b, kind)}"
            chosen = self.new(f"select({condition.code}, {sides})", kind, a, b)
            if chosen.from_numpy and not (always_from_numpy(a) and always_from_numpy(b)):
                chosen = replace(chosen, is_mixed=True)
            odds = _log_odds(a), _log_odds(b)
            if None not in odds and not is_constant(odds):
                return replace(chosen, log_odds=self.select(condition, *odds))
            return chosen
        if isinstance(a, Agent | None) and isinstance(b, Agent | None):
            return self._select_agent(condition, a, b)
        if isinstance(a, GroupLabel) and isinstance(b, GroupLabel):
            return GroupLabel(self.select(condition, a.position, b.position))
        if type(a) is tuple and type(b) is tuple and len(a) == len(b):
            return tuple(self.select(condition, *pair) for pair in zip(a, b, strict=True))
        unusable = [value for value in (a, b) if isinstance(value, Unusable)]
        return (*unusable, Unusable("a value is not a number on every path that leads here"))[0]

    def _select_agent(self, condition: Number, a: Agent | None, b: Agent | None) -> Agent:
        indexes = list(dict.fromkeys(agent.index for agent in (a, b) if agent))
        if len(indexes) == 2:
            indexes = [self.new(f"select({condition.code}, {', '.join(indexes)})", int).code]
        presence = (agent.present if agent else False for agent in (a, b))
        return Agent(indexes[0], self.select(condition, *presence))

    def without_unused_lines(self, result: str) -> list[str]:
        """Return the lines without those whose results are never used, which saves compile time."""
        uses = Counter(_TEMPORARY.findall(" ".join([*self.lines, result])))
        kept = []
        for line in reversed(self.lines):
            target = _TEMPORARY.match(line.lstrip())
            if target and uses[target[0]] == 1:
                uses.subtract(_TEMPORARY.findall(line))
            else:
                kept.append(line)
        return kept[::-1]


def exclusive(a: Condition, b: Condition) -> bool:
    """Whether two conditions are known never to hold together."""
    if isinstance(a, bool) or isinstance(b, bool):
        return a is False or b is False
    return any((code, not holds) in _facts(b) for code, holds in _facts(a))


def follows_from(conditions: list[Condition], known: Condition) -> bool:
    """Whether some conditions are known to hold whenever another does."""
    facts = frozenset() if isinstance(known, bool) else _facts(known)
    return all(c is True or (c is not False and (c.code, True) in facts) for c in conditions)


def _log_odds(value: Any) -> Number | float | None:
    """The log-odds of a probability, if they are known without taking a logarithm."""
    return value.log_odds if isinstance(value, Number) else {0: -math.inf, 1: math.inf}.get(value)


def _facts(condition: Number) -> frozenset[tuple[str, bool]]:
    return condition.implies | {(condition.code, True)}
