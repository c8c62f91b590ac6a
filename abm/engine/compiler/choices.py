"""Translates choosing between values of any type, and comparing them."""

import ast
from collections.abc import Callable
from enum import Enum
from functools import reduce

from abm.engine.compiler.arithmetic import OPERATORS, Arithmetic, fold
from abm.engine.compiler.value_types import MOST_OPTIONS, code_of, join, type_of
from abm.engine.compiler.values import (
    ANYTHING,
    FAILED,
    UNSET,
    Agent,
    Condition,
    GroupLabel,
    Label,
    Maybe,
    Number,
    Operand,
    Symbol,
    TooLarge,
    Untranslatable,
    Unusable,
    Value,
    is_constant,
    is_word,
    kind_of,
    refuse,
)


class Choices(Arithmetic):
    """Adds labels, agents, tuples and None to the numbers that `Arithmetic` knows."""

    def __init__(self, group_labels: Callable[[], tuple[object, ...]]) -> None:
        super().__init__()
        self.group_labels = group_labels
        """Looks up the labels that a `GroupLabel` may stand for."""

    def plain(self, value: Value) -> Value:
        """Turn a group's label into the number or the text that it is."""
        if isinstance(value, GroupLabel):
            return self.pick(self.group_labels(), value.position)
        return tuple(map(self.plain, value)) if type(value) is tuple else value

    def present(self, value: Value, error: type[Exception] = TypeError) -> Value:
        """Add the error that Python raises if a value is None, and return it as one that is not."""
        if isinstance(value, Maybe | Agent):
            self.fail_if(self.negate(value.present), error, "a value is None where it is used")
            return value.value if isinstance(value, Maybe) else Agent(value.index)
        return value

    def number(self, value: Value) -> Operand:
        value = self.plain(self.present(value))
        if isinstance(value, Label):
            return self.for_each_option(value, self.number)
        if isinstance(value, Enum) and isinstance(value, int | float):
            return super().number(value.value)
        return super().number(value)

    def truth(self, value: Value) -> Condition:
        """Return the condition that `if value:` would test."""
        value = self.plain(value)
        if isinstance(value, Agent):
            return value.present
        if isinstance(value, Maybe):
            with self.only_if(value.present):
                holds = self.truth(value.value)
            return self.both(value.present, holds)
        if isinstance(value, Label):
            return self._is_among(value, bool)
        if isinstance(value, tuple) or is_constant(value):
            return bool(value)
        return self.cast(self.number(value), bool)  # type: ignore[return-value]

    # Choosing.

    def select(self, condition: Condition, a: Value, b: Value) -> Value:
        """Translate `a if condition else b`."""
        if isinstance(condition, bool):
            return a if condition else b
        if a is ANYTHING or b is ANYTHING:
            return b if a is ANYTHING else a
        if a is b or (type(a) is type(b) is str and a == b):
            return a
        if kind_of(a) and kind_of(b):
            return self.select_number(condition, a, b)
        if isinstance(a, Agent | None) and isinstance(b, Agent | None):
            indexes = [agent.index for agent in (a, b) if agent]
            presence = (agent.present if agent else False for agent in (a, b))
            index = self.select(condition, indexes[0], indexes[-1])
            return Agent(index, self.select(condition, *presence))
        if isinstance(a, GroupLabel) and isinstance(b, GroupLabel):
            return GroupLabel(self.select(condition, a.position, b.position))
        if type(a) is tuple and type(b) is tuple and len(a) == len(b):
            return tuple(self.select(condition, *pair) for pair in zip(a, b, strict=True))
        try:
            a, b = self.plain(a), self.plain(b)
            joined = join(type_of(a), type_of(b))
        except TooLarge:
            raise
        except Untranslatable as problem:  # which matters only if the value is used
            return FAILED if problem.is_consequence else Unusable(str(problem))
        pairs = zip(joined.parts(self, a), joined.parts(self, b), strict=True)
        parts = [self.select_number(condition, *pair) for pair in pairs]
        return joined.build(self, iter(parts))

    def pick(self, options: tuple[Value, ...], position: Operand) -> Value:
        """Translate `options[position]` for a position that is known to be in range."""
        if not 0 < len(options) <= MOST_OPTIONS:
            raise Untranslatable(f"a tuple has more than {MOST_OPTIONS} values; make it a list")
        chosen = options[0]
        for k, option in enumerate(options[1:], 1):
            chosen = self.select(self.truth(self.order(ast.Eq, position, k)), option, chosen)
        return chosen

    def for_each_option(self, label: Label, function: Callable[[Value], Value]) -> Value:
        """Translate `function(label)`, by working it out for all that the label may be."""
        chosen = function(label.options[0])
        for option in label.options[1:]:
            is_it = self.order(ast.Eq, label.code, code_of(option))
            chosen = self.select(is_it, function(option), chosen)
        return chosen

    def _is_among(self, label: Label, test: Callable[[Value], object]) -> Condition:
        codes = [code_of(option) for option in label.options if test(option)]
        return reduce(self.either, [False, *(self.order(ast.Eq, label.code, c) for c in codes)])

    # Comparing.

    def compare(self, operation: type, a: Value, b: Value) -> Value:
        """Translate one comparison other than `in`, such as `ast.Lt` or `ast.Is`."""
        for value in (a, b):
            if isinstance(value, Unusable):
                raise refuse(value, "is compared")
        if operation in (ast.Is, ast.IsNot):
            return self._is(a, b) if operation is ast.Is else self.negate(self._is(a, b))
        if is_constant((a, b)) and (result := fold(OPERATORS[operation][1], a, b)) is not None:
            return result
        if kind_of(a) and kind_of(b):
            return self.order(operation, a, b)
        if operation in (ast.Eq, ast.NotEq):
            return self.equal(a, b) if operation is ast.Eq else self.negate(self.equal(a, b))
        if isinstance(a, tuple) and isinstance(b, tuple):
            if not (a and b):
                return self.compare(operation, len(a), len(b))
            rest, first = self.compare(operation, a[1:], b[1:]), self.compare(operation, a[0], b[0])
            return self.select(self.equal(a[0], b[0]), self.truth(rest), self.truth(first))
        return self.order(operation, a, b)

    def equal(self, a: Value, b: Value) -> Condition:
        """Translate `a == b` as a condition."""
        if is_constant((a, b)):
            return bool(a == b)
        if isinstance(a, GroupLabel) and isinstance(b, GroupLabel):
            return self.order(ast.Eq, a.position, b.position)
        for special in (Maybe, GroupLabel, Label):  # so that `a` is the more special one
            if isinstance(a, special) or isinstance(b, special):
                a, b = (a, b) if isinstance(a, special) else (b, a)
                break
        if isinstance(a, Maybe):
            with self.only_if(a.present):
                same = self.equal(a.value, b)
            return self.select(a.present, same, self._is(b, None))
        if isinstance(a, GroupLabel):
            return self._is_group(a, b) if is_constant(b) else self.equal(self.plain(a), b)
        if isinstance(a, Label):
            if is_constant(b):
                return self._is_among(a, lambda option: option == b)
            if isinstance(b, Label) and len({*a.options, *b.options}) == len(
                {*map(code_of, a.options), *map(code_of, b.options)}
            ):
                return self.order(ast.Eq, a.code, b.code)
            return self.for_each_option(a, lambda option: self.equal(option, b))
        if isinstance(a, Agent | None) or isinstance(b, Agent | None):
            return self._is(a, b)
        if isinstance(a, tuple) and isinstance(b, tuple):
            return reduce(self.both, [len(a) == len(b), *map(self.equal, a, b)])
        if any(is_word(value) and not isinstance(value, int | float) for value in (a, b)):
            self.number(b if is_word(a) else a)  # which refuses anything else
            return False
        return self.truth(self.order(ast.Eq, a, b))

    def _is_group(self, group: GroupLabel, wanted: Value) -> Condition:
        if wanted in (labels := self.group_labels()):
            return self.order(ast.Eq, group.position, labels.index(wanted))
        doubt = f"no group has the label {wanted!r}, as the labels are {labels!r:.80}"
        self.suspicious_lines.setdefault(self.place, f"{doubt}; `group_number` counts them from 1")
        return False

    def _is(self, a: Value, b: Value) -> Condition:
        for value in (a, b):
            if isinstance(value, Unusable) and value is not UNSET:
                raise refuse(value, "is compared")
        if a is None or b is None:
            other = b if a is None else a
            return self.negate(other.present) if isinstance(other, Agent | Maybe) else other is None
        if isinstance(a, Maybe) or isinstance(b, Maybe):
            a, b = (a, b) if isinstance(a, Maybe) else (b, a)
            return self.select(a.present, self._is(a.value, b), self._is(None, b))
        if isinstance(a, Agent) and isinstance(b, Agent):
            same = a.index.code == b.index.code or self.order(ast.Eq, a.index, b.index)
            neither = self.negate(self.either(a.present, b.present))
            return self.either(neither, self.both(self.both(a.present, b.present), same))
        if isinstance(a, Agent) or isinstance(b, Agent):
            return False
        if all(_are_members(value) for value in (a, b)):
            codes = (v.code if isinstance(v, Label) else code_of(v) for v in (a, b))
            return self.order(ast.Eq, *codes) if Label in (type(a), type(b)) else a is b
        if all(kind_of(v) is bool and not getattr(v, "from_numpy", False) for v in (a, b)):
            return self.order(ast.Eq, a, b) if Number in (type(a), type(b)) else a is b
        if all(isinstance(value, Symbol) or is_constant(value) for value in (a, b)):
            raise Untranslatable("`is` compares values that may be equal; use ==")
        return a is b


def _are_members(value: Value) -> bool:
    options = value.options if isinstance(value, Label) else (value,)
    return all(isinstance(option, Enum) for option in options)
