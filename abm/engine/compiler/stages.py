"""Splits a turn's lines in two, where they hold a long chain of slow instructions.

A division, a square root and an exponential each wait for the one before. The processor can overlap
only a few such chains, unless they are short. So a first loop works out the first half of the chain
for many turns and saves it, and a second loop does the rest.
"""

import re
from typing import NamedTuple

from abm.engine.compiler.program import AGENTS_NUMBER

SLOW = re.compile(r" / |sqrt\(|exp_of_negative\(")
_ASSIGNMENT = re.compile(r"(t\d+) = (.*)")
_VARIABLE = re.compile(r"\bt\d+\b")
_SHORTEST_CHAIN = 4


class Stages(NamedTuple):
    """The lines of the first loop and of the second."""

    first: list[str]
    second: list[str]
    saved: int
    """How many values the first saves for the second."""


def split(lines: list[str], saved_at: str) -> Stages:
    """Split lines that hold no loop. `saved_at.format(k)` is the place for the k-th saved value."""
    expressions, depth, changed = dict[str, str](), dict[str, int](), set[str]()
    for line in lines:
        if target := AGENTS_NUMBER.match(line):
            changed.add(target[0])
        elif match := _ASSIGNMENT.fullmatch(line):
            name, expression = match.groups()
            used = _VARIABLE.findall(expression)
            # What depends on a number that this turn has already changed must stay in its place.
            if expression not in changed and all(variable in depth for variable in used):
                expressions[name] = expression
                depth[name] = max([0, *map(depth.__getitem__, used)]) + bool(
                    SLOW.search(expression)
                )
    longest = max(depth.values(), default=0)
    if longest < _SHORTEST_CHAIN:
        return Stages([], lines, 0)
    early = [n for n, e in expressions.items() if SLOW.search(e) and depth[n] <= longest // 2]
    same_as = _first_equal(expressions)
    rows = {name: row for row, name in enumerate(dict.fromkeys(map(same_as.__getitem__, early)))}

    needed = set(rows)
    for name in reversed(expressions):
        if name in needed:
            needed.update(_VARIABLE.findall(expressions[name]))
    first = [f"{name} = {expression}" for name, expression in expressions.items() if name in needed]
    first += [f"{saved_at.format(row)} = {name}" for name, row in rows.items()]
    reads = {f"{n} = {expressions[n]}": f"{n} = {saved_at.format(rows[same_as[n]])}" for n in early}
    return Stages(first, [reads.get(line, line) for line in lines], len(rows))


def _first_equal(expressions: dict[str, str]) -> dict[str, str]:
    """Map each variable to the first one that must be equal to it, so that it is saved once."""
    same_as, first_with, negated = dict[str, str](), dict[str, str](), dict[str, str]()
    for name, expression in expressions.items():
        text = _VARIABLE.sub(lambda match: same_as[match[0]], expression)
        if match := re.fullmatch(r"(\S+) ([+*]) (\S+)", text):
            text = f" {match[2]} ".join(sorted((match[1], match[3])))
        elif match := re.fullmatch(r"-(t\d+)", text):
            negated[name] = match[1]
        elif match := re.fullmatch(r"abs\((t\d+)\)", text):
            text = f"abs({negated.get(match[1], match[1])})"
        same_as[name] = first_with.setdefault(text, name)
    return same_as
