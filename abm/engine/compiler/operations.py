"""The typed operations that a turn is translated into.

Every decision about a turn, such as whether several may be worked out at once, rests on what its
operations declare here. Only `printing` turns them into text.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, Flag, auto
from typing import NamedTuple

from abm.engine.compiler.values import Condition, Number, Operand


class Resource(Flag):
    """What an operation may read or write, other than its variables and the agents' numbers."""

    NOTHING = 0
    RNG = auto()
    PYTHON_RNG = auto()
    OFFERS = auto()
    """The neighbours who were drawn ahead for a turn, beyond the first."""
    FURTHER_DRAWS = auto()
    """The random stream for neighbours who were not drawn ahead."""
    TIES = auto()
    TIE_CHANCE = auto()
    """The random stream for strangers and for decisions about ties."""
    WEIGHTS = auto()
    """Written by a new tie or a new weight, for which the ties need more room."""
    FOLLOWERS = auto()
    MEMORY = auto()
    """Attributes, lists and arrays, which are reached by their addresses."""
    HEAP = auto()
    """The free memory from which new lists and arrays are taken."""


class Cost(Enum):
    """How freely an instruction may be carried out where Python would have skipped it."""

    CHEAP = auto()
    SLOW = auto()
    """It takes long, but the processor can do it for several turns at once."""
    SCALAR = auto()
    """It is harmless, but is done for one turn at a time."""
    GUARDED = auto()
    """It has an effect, is unsafe or is a long call, so it must stay in its branch."""


@dataclass(frozen=True)
class Instruction:
    """A kind of computation. `template` has `{}` for each operand.

    One that writes something and yet is not `GUARDED` gets its branch's condition as `{guard}`.
    """

    template: str
    cost: Cost = Cost.CHEAP
    reads: Resource = Resource.NOTHING
    writes: Resource = Resource.NOTHING
    commutes: bool = False


COPY = Instruction("{}")
SELECT = Instruction("select({}, {}, {})")
AND = Instruction("{} & {}")
MINUS = Instruction("-{}")
ABSOLUTE = Instruction("abs({})")


class Slot(NamedTuple):
    """One number of one agent, such as `("i", "q")`: the variable with her index, and a name."""

    agent: str
    name: str


class Operation:
    """One step of a turn."""

    @property
    def inputs(self) -> list[str]:
        """The variables that it reads."""
        return []

    @property
    def outputs(self) -> list[str]:
        """The variables that it sets."""
        return []


def _names(*operands: Operand | None) -> list[str]:
    return [operand.code for operand in operands if isinstance(operand, Number)]


@dataclass(frozen=True)
class Compute(Operation):
    target: Number | None
    instruction: Instruction
    operands: tuple[Operand, ...]
    guard: Condition = True

    @property
    def inputs(self) -> list[str]:
        return _names(*self.operands, self.guard)

    @property
    def outputs(self) -> list[str]:
        return _names(self.target)


@dataclass(frozen=True)
class Read(Operation):
    target: Number
    slot: Slot

    @property
    def inputs(self) -> list[str]:
        return [self.slot.agent]

    @property
    def outputs(self) -> list[str]:
        return [self.target.code]


@dataclass(frozen=True)
class Write(Operation):
    slot: Slot
    value: Operand
    guard: Condition = True

    @property
    def inputs(self) -> list[str]:
        return [self.slot.agent, *_names(self.value, self.guard)]


@dataclass(frozen=True)
class Fail(Operation):
    """Raises the error of the `Check` with this number, if a condition and the guard both hold."""

    condition: Condition
    check: int
    value: Operand
    guard: Condition = True

    @property
    def inputs(self) -> list[str]:
        return _names(self.condition, self.value, self.guard)


@dataclass(frozen=True)
class Assign(Operation):
    """Gives variables new values all at once, since one's new value may be another's old one."""

    pairs: tuple[tuple[Number, Operand], ...]
    guard: Condition = True

    @property
    def inputs(self) -> list[str]:
        return _names(*(value for _, value in self.pairs), self.guard)

    @property
    def outputs(self) -> list[str]:
        return [variable.code for variable, _ in self.pairs]


@dataclass(frozen=True)
class Comment(Operation):
    text: str


@dataclass(frozen=True)
class Break(Operation):
    """Leaves a loop if a condition holds."""

    condition: Condition

    @property
    def inputs(self) -> list[str]:
        return _names(self.condition)


@dataclass(frozen=True)
class Block(Operation):
    condition: Number
    body: list[Operation] = field(default_factory=list)

    @property
    def inputs(self) -> list[str]:
        return [self.condition.code]


class If(Block):
    """Runs its body if a condition holds. Otherwise the variables that it defines are zero."""


class While(Block):
    """Runs its body again and again, for as long as a condition holds."""


def walk(operations: Iterable[Operation]) -> Iterator[Operation]:
    """Go through some operations and all those inside them."""
    for operation in operations:
        yield operation
        if isinstance(operation, Block):
            yield from walk(operation.body)
