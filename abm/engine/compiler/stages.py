"""Splits a turn's operations in two, where they hold a long chain of slow instructions.

A division, a square root and an exponential each wait for the one before. The processor can overlap
only a few such chains, unless they are short. So a first loop works out the first half of the chain
for many turns and saves it, and a second loop does the rest.
"""

from collections.abc import Hashable
from typing import NamedTuple

from abm.engine.compiler.operations import (
    ABSOLUTE,
    MINUS,
    Assign,
    Block,
    Compute,
    Cost,
    Instruction,
    Operation,
    Read,
    Slot,
    Write,
)
from abm.engine.compiler.passes import without_unused
from abm.engine.compiler.values import Number

_SHORTEST_CHAIN = 4


class Stages(NamedTuple):
    """The operations of the first loop and of the second."""

    first: list[Operation]
    second: list[Operation]
    saved: int
    """How many values the first saves for the second."""


def split(operations: list[Operation], saved_at: str) -> Stages:
    """Split a turn that has no branch. `saved_at.format(k)` is the place for the k-th value."""
    if any(isinstance(operation, Block) for operation in operations):
        return Stages([], operations, 0)
    movable = _movable(operations)
    depth: dict[str, int] = {}
    for name, operation in movable.items():
        depth[name] = max([0, *(depth.get(n, 0) for n in operation.inputs)]) + is_slow(operation)
    if (longest := max(depth.values(), default=0)) < _SHORTEST_CHAIN:
        return Stages([], operations, 0)
    early = [name for name in movable if is_slow(movable[name]) and depth[name] <= longest // 2]
    same_as = _first_equal(movable)
    rows = {name: row for row, name in enumerate(dict.fromkeys(map(same_as.__getitem__, early)))}

    first = without_unused([*movable.values()], set(rows))
    for name, row in rows.items():
        saving = Instruction(f"{saved_at.format(row)} = {{}}")
        first.append(Compute(None, saving, (Number(name, float),)))
    reads = {
        movable[name]: Compute(Number(name, float), Instruction(saved_at.format(row)), ())
        for name, row in ((name, rows[same_as[name]]) for name in early)
    }
    second = [reads.get(each, each) if isinstance(each, Compute) else each for each in operations]
    return Stages(first, second, len(rows))


def is_slow(operation: Operation) -> bool:
    return isinstance(operation, Compute) and operation.instruction.cost is Cost.SLOW


def _movable(operations: list[Operation]) -> dict[str, Compute | Read]:
    """Find the operations that do not depend on anything which the turn has changed before them."""
    movable: dict[str, Compute | Read] = {}
    changed = set[Slot]()
    fixed = {name for each in operations if isinstance(each, Assign) for name in each.outputs}
    for each in operations:
        if isinstance(each, Write):
            changed.add(each.slot)
        elif isinstance(each, Compute | Read) and each.target:
            is_stale = isinstance(each, Read) and each.slot in changed
            if is_stale or not fixed.isdisjoint([*each.inputs, *each.outputs]):
                fixed.add(each.target.code)
            else:
                movable[each.target.code] = each
    return movable


def _first_equal(operations: dict[str, Compute | Read]) -> dict[str, str]:
    """Map each variable to the first one that must be equal to it, so that it is saved once."""
    same_as, first_with, negated = dict[str, str](), dict[Hashable, str](), dict[str, str]()
    for name, operation in operations.items():
        if isinstance(operation, Read):
            same_as[name] = first_with.setdefault(operation.slot, name)
            continue
        instruction = operation.instruction
        operands = [
            same_as.get(each.code, each.code) if isinstance(each, Number) else repr(each)
            for each in operation.operands
        ]
        if instruction.commutes:
            operands.sort()
        elif instruction == MINUS:
            negated[name] = operands[0]
        elif instruction == ABSOLUTE:
            operands = [negated.get(operands[0], operands[0])]
        same_as[name] = first_with.setdefault((instruction, *operands), name)
    return same_as
