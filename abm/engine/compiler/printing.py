"""Writes operations as lines of Python for numba."""

import math
from collections.abc import Callable, Iterable, Iterator

from abm.engine.compiler.operations import (
    Assign,
    Block,
    Break,
    Comment,
    Compute,
    Fail,
    Operation,
    Read,
    Slot,
    While,
    Write,
)
from abm.engine.compiler.values import Condition, Number, Operand, kind_of


def text_of(operand: Operand) -> str:
    if isinstance(operand, Number):
        return operand.code
    if math.isnan(operand):
        return "math.nan"
    text = "math.inf" if math.isinf(operand) else repr((kind_of(operand) or int)(abs(operand)))
    return f"(-{text})" if math.copysign(1, operand) < 0 else text


def lines_of(
    operations: Iterable[Operation], place: Callable[[Slot], str], failure: str
) -> Iterator[str]:
    """Write the lines for one kind of loop.

    `place` gives the code for an agent's number. `failure` is the line for a check, with fields for
    the `condition`, the `guard`, the same as a `hidden_guard` that the optimiser cannot see
    through, the `check` and the `value`.
    """
    for operation in operations:
        match operation:
            case Compute(target, instruction, operands, guard):
                code = instruction.template.format(*map(text_of, operands), guard=text_of(guard))
                yield f"{target.code} = {code}" if target else code
            case Read(target, slot):
                yield f"{target.code} = {place(slot)}"
            case Write(slot, value, guard):
                yield f"{place(slot)} = {_chosen(guard, value, place(slot))}"
            case Fail(condition, check, value, guard):
                parts = {"condition": condition, "guard": guard, "check": check, "value": value}
                texts = {name: text_of(part) for name, part in parts.items()}
                yield failure.format(**texts, hidden_guard=_hidden(guard))
            case Assign(pairs, guard):
                values = (_chosen(guard, value, variable.code) for variable, value in pairs)
                yield f"{', '.join(operation.outputs)} = {', '.join(values)}"
            case Break(condition):
                yield f"if {text_of(condition)}: break"
            case Comment(text):
                yield f"# {text}"
            case Block(condition, body):
                is_loop = isinstance(operation, While)
                yield f"while {condition.code}:" if is_loop else f"if {_as_one_test(condition)}:"
                yield from (f"    {line}" for line in lines_of(body, place, failure))


def _chosen(guard: Condition, new: Operand, old: str) -> str:
    return text_of(new) if guard is True else f"select({text_of(guard)}, {text_of(new)}, {old})"


def _as_one_test(condition: Number) -> str:
    """Keep the optimiser from testing the parts of `a and b` one by one."""
    return _hidden(condition) if len(condition.implies) > 1 else condition.code


def _hidden(condition: Condition) -> str:
    return f"opaque({condition.code})" if isinstance(condition, Number) else text_of(condition)
