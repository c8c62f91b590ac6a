"""Rewrites a turn's operations so that they do the same in less time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from abm.engine.compiler.operations import (
    AND,
    Assign,
    Block,
    Break,
    Comment,
    Compute,
    Cost,
    Fail,
    If,
    Operation,
    Read,
    While,
    Write,
    walk,
)
from abm.engine.compiler.values import Condition, Number


def optimise(operations: list[Operation], needed: Iterable[str]) -> list[Operation]:
    """Apply all the passes. `needed` names the variables that are read after the operations."""
    needed = set(needed)
    names = (Number(f"guard{k}", bool) for k in count())
    operations = without_unused(list(_flatten(without_unused(operations, needed), names)), needed)
    uses = Counter(name for operation in walk(operations) for name in operation.inputs)
    return list(_with_zeros(operations, uses + Counter(needed), set()))


def without_unused(operations: list[Operation], needed: set[str]) -> list[Operation]:
    """Drop the operations that have no effect and whose results nobody reads."""
    live = set(needed)
    while True:  # a loop may read what a later line of its body sets
        known = len(live)
        kept = _keep_live(operations, live)
        if len(live) == known:
            return kept


def _keep_live(operations: list[Operation], live: set[str]) -> list[Operation]:
    kept: list[Operation] = []
    for operation in reversed(operations):
        if isinstance(operation, Block):
            operation = replace(operation, body=_keep_live(operation.body, live))
            is_needed = any(not isinstance(each, Comment | Break) for each in operation.body)
            if is_needed and isinstance(operation, While):
                live.update(n for e in operation.body if isinstance(e, Break) for n in e.inputs)
        elif isinstance(operation, Assign):
            pairs = tuple(pair for pair in operation.pairs if pair[0].code in live)
            operation, is_needed = replace(operation, pairs=pairs), bool(pairs)
        elif isinstance(operation, Compute | Read):
            has_effect = isinstance(operation, Compute) and operation.instruction.writes
            is_needed = bool(has_effect) or not live.isdisjoint(operation.outputs)
        else:
            is_needed = True
        if is_needed:
            kept.append(operation)
            live.update(() if isinstance(operation, Break) else operation.inputs)
    return kept[::-1]


def _flatten(
    operations: list[Operation], names: Iterator[Number], guard: Condition = True
) -> Iterator[Operation]:
    """Replace each branch that is cheap and harmless by operations that always run.

    A processor cannot predict a branch on chance, and without branches many turns can share one
    vector instruction. Whatever has an effect then depends on the branch's condition, its *guard*.
    """
    for operation in operations:
        if isinstance(operation, If) and all(map(_may_always_run, walk(operation.body))):
            inner = operation.condition
            if isinstance(guard, Number) and (guard.code, True) not in inner.implies:
                inner = next(names)
                yield Compute(inner, AND, (guard, operation.condition))
            yield from _flatten(operation.body, names, inner)
        elif isinstance(operation, Block):
            yield replace(operation, body=list(_flatten(operation.body, names)))
        elif isinstance(operation, Write | Fail | Assign) or (
            isinstance(operation, Compute) and operation.instruction.writes
        ):
            yield replace(operation, guard=guard)
        else:
            yield operation


def _may_always_run(operation: Operation) -> bool:
    if isinstance(operation, Compute):
        return operation.instruction.cost is not Cost.GUARDED
    return not isinstance(operation, While | Break)


def _with_zeros(
    operations: list[Operation], uses: Counter[str], started: set[str]
) -> Iterator[Operation]:
    """Before each branch, give a value to those of its variables that are also read after it."""
    for operation in operations:
        if isinstance(operation, If):
            inner = list(walk(operation.body))
            own_uses = Counter(name for each in inner for name in each.inputs)
            defined = (each.target for each in inner if isinstance(each, Compute | Read))
            escaping = [
                variable
                for variable in filter(None, defined)
                if uses[variable.code] > own_uses[variable.code] and variable.code not in started
            ]
            started.update(variable.code for variable in escaping)
            yield from (Assign(((variable, variable.kind()),)) for variable in escaping)
        if isinstance(operation, Block):
            operation = replace(operation, body=list(_with_zeros(operation.body, uses, started)))
        yield operation
