"""Translates Python's operators, so that they give Python's results and raise its errors."""

import ast
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

from abm.engine.compiler.program import Program
from abm.engine.compiler.values import (
    LARGEST_WHOLE,
    Agent,
    Condition,
    GroupLabel,
    Number,
    Series,
    Symbol,
    Untranslatable,
    Unusable,
    always_from_numpy,
    from_numpy,
    is_constant,
    kind_of,
    refuse,
    widest,
)

_OPERATORS: dict[type, tuple[str, Any]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.FloorDiv: ("//", operator.floordiv),
    ast.Mod: ("%", operator.mod),
    ast.Pow: ("**", operator.pow),
    ast.BitAnd: ("&", operator.and_),
    ast.BitOr: ("|", operator.or_),
    ast.BitXor: ("^", operator.xor),
    ast.Eq: ("==", operator.eq),
    ast.NotEq: ("!=", operator.ne),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
}
_MOST_OPTIONS = 64
_TOO_LARGE = "the whole number {:g} is too large for compiled code; give compiled=False"


class Arithmetic(Program):
    """A `Program` with methods that add the lines for operators and comparisons."""

    def __init__(self, group_labels: Callable[[], tuple[Any, ...]]) -> None:
        super().__init__()
        self.group_labels = group_labels
        """Looks up the labels that a `GroupLabel` may stand for."""
        self.raises_on_zero = True
        """False under numba's error model "numpy", where 1 / 0 is infinite."""
        self.maths_raises = True
        """False in a function marked @njit, where exp(1000) is infinite."""

    @contextmanager
    def errors(self, on_zero: bool, of_maths: bool) -> Iterator[None]:
        """Set, for a `with` block, whether division by zero and `math` functions raise errors."""
        before = self.raises_on_zero, self.maths_raises
        self.raises_on_zero, self.maths_raises = on_zero, of_maths
        yield
        self.raises_on_zero, self.maths_raises = before

    def truth(self, value: Any) -> Condition:
        """Return the condition that `if value:` would test."""
        if isinstance(value, Agent):
            return value.present
        if isinstance(value, tuple) or is_constant(value):
            return bool(value)
        if isinstance(value, Series):
            return self.compare(ast.Lt if value.step > 0 else ast.Gt, value.start, value.stop)
        value = self.number(value)
        return value if value.kind is bool else self.new(f"{value.code} != 0", bool)

    def number(self, value: Any) -> Any:
        """Return a value as a number, or refuse it. A group's label counts if all are numbers."""
        if isinstance(value, GroupLabel):
            value = self.pick(self.group_labels(), value.position)
        if kind_of(value) is None:
            raise refuse(value, "is used as a number")
        return value

    def select(self, condition: Condition, a: Any, b: Any) -> Any:
        labels = [isinstance(value, GroupLabel) for value in (a, b)]
        if any(labels) and (kind_of(a) or kind_of(b)) and all(map(kind_of, self.group_labels())):
            a, b = self.number(a), self.number(b)
        return super().select(condition, a, b)

    def pick(self, options: tuple[Any, ...], position: Number) -> Any:
        """Translate `options[position]`, where the position is known only at run time."""
        if not 0 < len(options) <= _MOST_OPTIONS:
            raise Untranslatable(f"a choice is made among more than {_MOST_OPTIONS} values")
        chosen = options[0]
        for k, option in enumerate(options[1:], 1):
            chosen = self.select(self.compare(ast.Eq, position, k), option, chosen)
        return chosen

    def binary(self, operation: type, a: Any, b: Any) -> Any:
        """Translate an operator with two operands, such as `ast.Add`."""
        if operation not in _OPERATORS:
            raise Untranslatable(f"the operator {operation.__name__} is not supported")
        sign, function = _OPERATORS[operation]
        a, b = self.number(a), self.number(b)
        if is_constant((a, b)) and (result := fold(function, a, b)) is not None:
            return result
        kind = widest(kind_of(a), kind_of(b))
        if sign in "&|^":
            if kind is float:
                raise Untranslatable(f"{sign} is applied to a float")
            return self.new(f"{self.code(a, kind)} {sign} {self.code(b, kind)}", kind, a, b)
        if kind is bool and from_numpy(a, b):
            raise Untranslatable(f"{sign} is applied to NumPy's booleans")
        if operation is ast.Pow:
            return self._power(a, b)
        kind = float if operation is ast.Div else widest(kind, int)
        if sign in ("/", "//", "%") and self.raises_on_zero and not always_from_numpy(a, b):
            self.fail_if(self.compare(ast.Eq, b, 0), ZeroDivisionError, "division by zero")
        if kind is int and sign in "+-*" and bool not in (kind_of(a), kind_of(b)):
            self.check_whole(self.new(f"{self.code(a, float)} {sign} {self.code(b, float)}", float))
        return self.new(f"{self.code(a, kind)} {sign} {self.code(b, kind)}", kind, a, b)

    def check_whole(self, value: Number) -> Condition:
        """Add a check that a float is small enough to be an exact integer, and return it."""
        fits = self.new(f"abs({value.code}) <= {LARGEST_WHOLE}.0", bool)
        self.fail_if(self.negate(fits), OverflowError, _TOO_LARGE, value)
        return fits

    def _power(self, base: Any, exponent: Any) -> Any:
        if float not in (kind_of(base), kind_of(exponent)):
            if not (is_constant(exponent) and 0 <= exponent <= 8):
                raise Untranslatable("a whole number is raised to a whole power; use a float")
            return reduce(lambda a, b: self.binary(ast.Mult, a, b), [base] * exponent, 1)
        # Python calls C's pow. Given constants, the compiler would use x * x or a square root,
        # whose last bit may differ, so they are hidden behind a 1 that it cannot see.
        x, y = self.code(base, float), self.code(exponent, float)
        result = self.new(self.guarded(f"({x} * one) ** ({y} * one)", "0.0"), float, base, exponent)
        if self.maths_raises and not always_from_numpy(base, exponent):
            self.fail_if(self.new(f"({x} == 0) & ({y} < 0)", bool), ZeroDivisionError, "0 ** -y")
            self.check_finite(result, base, exponent, error=OverflowError)
        return result

    def check_finite(self, result: Number, *arguments: Any, error: type[Exception]) -> None:
        """Add the errors that Python's `math` raises where C would return infinity or NaN."""
        finite = " & ".join(f"math.isfinite({self.code(value, float)})" for value in arguments)
        known = " & ".join(f"(not math.isnan({self.code(value, float)}))" for value in arguments)
        overflow = self.new(f"math.isinf({result.code}) & {finite}", bool)
        undefined = self.new(f"math.isnan({result.code}) & {known}", bool)
        self.fail_if(overflow, error, "math range error at {:g}", arguments[0])
        self.fail_if(undefined, ValueError, "math domain error at {:g}", arguments[0])

    def unary(self, operation: type, value: Any) -> Any:
        """Translate a plus or minus sign."""
        value = self.number(value)
        if operation is ast.Invert or (kind_of(value) is bool and from_numpy(value)):
            raise Untranslatable("~, or the sign of a NumPy boolean, is not supported; use `not`")
        if is_constant(value):
            return -value if operation is ast.USub else +value
        kind = widest(value.kind, int)
        return self.new("-" * (operation is ast.USub) + self.code(value, kind), kind, value)

    def compare(self, operation: type, a: Any, b: Any) -> Any:
        """Translate one comparison, such as `ast.Lt`, `ast.In` or `ast.Is`."""
        opposites = {ast.NotIn: ast.In, ast.IsNot: ast.Is}
        if operation in opposites:
            return self.negate(self.compare(opposites[operation], a, b))
        if operation is ast.In:
            if not isinstance(b, tuple):
                raise refuse(b, "is searched with `in`; use a tuple")
            tests = [self.truth(self.compare(ast.Eq, a, option)) for option in b]
            return reduce(self.either, [False, *tests])
        if operation is ast.Is:
            return self._is(a, b)
        sign, function = _OPERATORS[operation]
        if is_constant((a, b)) and (result := fold(function, a, b)) is not None:
            return result
        if sign in ("==", "!=") and not (kind_of(a) and kind_of(b)):
            equal = self._equal(a, b)
            return equal if sign == "==" else self.negate(equal)
        a, b = self.number(a), self.number(b)
        kind = widest(kind_of(a), kind_of(b), int)
        return self.new(f"{self.code(a, kind)} {sign} {self.code(b, kind)}", bool, a, b)

    def _equal(self, a: Any, b: Any) -> Condition:
        """`==` where one side at least is not a number."""
        if isinstance(b, GroupLabel):
            a, b = b, a
        if isinstance(a, GroupLabel):
            if isinstance(b, GroupLabel):
                return self.compare(ast.Eq, a.position, b.position)
            if not is_constant(b):
                return self.compare(ast.Eq, self.number(a), b)
            labels = self.group_labels()
            if b in labels:
                return self.compare(ast.Eq, a.position, labels.index(b))
            doubt = f"no group has the label {b!r}, as the labels are {labels!r:.80}"
            self.doubts.setdefault(self.place, f"{doubt}; `group_number` counts them from 1")
            return False
        if isinstance(a, Agent | None) or isinstance(b, Agent | None):
            return self._is(a, b)
        raise refuse(b if kind_of(a) else a, "is compared")

    def _is(self, a: Any, b: Any) -> Condition:
        for value in (a, b):
            if isinstance(value, Unusable):
                raise refuse(value, "is compared")
        if a is None or b is None:
            other = b if a is None else a
            return self.negate(other.present) if isinstance(other, Agent) else other is None
        if isinstance(a, Agent) and isinstance(b, Agent):
            same = a.index == b.index or self.new(f"{a.index} == {b.index}", bool)
            neither = self.negate(self.either(a.present, b.present))
            return self.either(neither, self.both(self.both(a.present, b.present), same))
        if type(a) is type(b) is bool:
            return a is b
        if all(isinstance(value, Symbol) or is_constant(value) for value in (a, b)):
            raise Untranslatable("`is` compares values that may be equal; use ==")
        return a is b


def fold(function: Any, *constants: Any) -> Any:
    """Call a function on constants now. If it fails, return None, and the loop raises the error."""
    try:
        result = function(*constants)
    except (ArithmeticError, ValueError, TypeError):
        return None
    return result if is_constant(result) else None
