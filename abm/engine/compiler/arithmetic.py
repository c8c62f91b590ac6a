"""Translates Python's operators on numbers, so that they give its results and raise its errors."""

import ast
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce

from abm.engine.compiler.operations import MINUS, Cost, Instruction
from abm.engine.compiler.program import Program
from abm.engine.compiler.values import (
    FRACTION_BIT,
    LARGEST_WHOLE,
    NUMPY_BIT,
    WHOLE_BIT,
    Condition,
    Number,
    Operand,
    Untranslatable,
    Value,
    always_from_numpy,
    from_numpy,
    is_constant,
    kind_of,
    refuse,
    tag_of,
    widest,
)

OPERATORS: dict[type, tuple[str, Callable[[Value, Value], Value]]] = {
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
_DIVISIONS: dict[type, Cost] = {ast.Div: Cost.SLOW, ast.FloorDiv: Cost.SCALAR, ast.Mod: Cost.SCALAR}
_ON_BITS = (ast.BitAnd, ast.BitOr, ast.BitXor)
_ON_NUMPY_BOOLEANS = {ast.Add: ast.BitOr, ast.Mult: ast.BitAnd}
_SMALL_STEP = 2**10
_TOO_LARGE = "the whole number {:g} is too large for compiled code; give compiled=False"
# Python calls C's pow. Given constants, the compiler would use x * x or a square root, whose last
# bit may differ, so they are hidden behind a 1 that it cannot see.
_POWER = Instruction("({0} * {2}) ** ({1} * {2})", Cost.GUARDED)
ONE = Number("one", float)


class Arithmetic(Program):
    """A `Program` with methods that add the operations for operators on numbers."""

    def __init__(self) -> None:
        super().__init__()
        self.raises_on_zero = True
        """False under numba's error model "numpy", where 1 / 0 is infinite."""
        self.maths_raises = True
        """False in a function marked @njit, where exp(1000) is infinite."""

    @contextmanager
    def errors(self, on_zero: bool, of_maths: bool) -> Iterator[None]:
        """Set, for a `with` block, whether division by zero and `math` functions raise errors."""
        before = self.raises_on_zero, self.maths_raises
        self.raises_on_zero, self.maths_raises = on_zero, of_maths
        try:
            yield
        finally:
            self.raises_on_zero, self.maths_raises = before

    def number(self, value: Value) -> Operand:
        """Return a value as a number, or refuse it."""
        if kind_of(value) is None:
            raise refuse(value, "is used as a number")
        return value

    def whole(self, value: Value, use: str) -> Number | int:
        """Return a value as a whole number, or refuse it."""
        if kind_of(value := self.number(value)) is float:
            if not (isinstance(value, Number) and value.tag):
                raise Untranslatable(f"a float {use}; put it in `int()`")
            is_float = self.compute(f"{{}} & {FRACTION_BIT} != 0", bool, value.tag)
            self.fail_if(is_float, TypeError, f"the float {{}} {use}", value)
        whole = self.cast(value, int)
        return whole if isinstance(whole, Number) else int(whole)

    def binary(self, operation: type, a: Value, b: Value) -> Value:
        """Translate an operator with two operands, such as `ast.Add`."""
        if operation not in OPERATORS:
            raise Untranslatable(f"the operator {operation.__name__} is not supported")
        sign, function = OPERATORS[operation]
        a, b = self.number(a), self.number(b)
        if is_constant((a, b)) and (result := fold(function, a, b)) is not None:
            return result
        kind = widest(kind_of(a), kind_of(b))
        if operation in _ON_BITS:
            if kind is float:
                raise Untranslatable(f"{sign} is applied to a float")
            return self._apply(Instruction(f"{{}} {sign} {{}}"), kind, kind, a, b, bits=0)
        if kind is bool and from_numpy(a, b) and operation is not ast.Div:
            if operation in _ON_NUMPY_BOOLEANS and always_from_numpy(a, b):
                return self.binary(_ON_NUMPY_BOOLEANS[operation], a, b)
            raise Untranslatable(f"{sign} is applied to NumPy's booleans; put one in `int()`")
        if operation is ast.Pow:
            return self._power(a, b)
        kind = float if operation is ast.Div else widest(kind, int)
        if operation in _DIVISIONS:
            if self.raises_on_zero and not always_from_numpy(a, b):
                is_error = self.both(self.order(ast.Eq, b, 0), self._are_pythons(a, b))
                self.fail_if(is_error, ZeroDivisionError, "division by zero")
        elif kind is int and not self.is_trusted and not _stays_small(operation, a, b):
            self.check_whole(self._apply(Instruction(f"{{}} {sign} {{}}"), float, float, a, b))
        cost, commutes = _DIVISIONS.get(operation, Cost.CHEAP), operation in (ast.Add, ast.Mult)
        instruction = Instruction(f"{{}} {sign} {{}}", cost, commutes=commutes)
        return self._apply(instruction, kind, kind, a, b)

    def _are_pythons(self, a: Operand, b: Operand) -> Condition:
        """Whether neither number is NumPy's, which would divide by zero with no error."""
        return not from_numpy(a, b) or self.compute(
            f"({{}} | {{}}) & {NUMPY_BIT} == 0", bool, tag_of(a), tag_of(b)
        )

    def _apply(
        self,
        instruction: Instruction,
        kind: type,
        of: type,
        *operands: Value,
        bits: int = WHOLE_BIT,
    ) -> Number:
        """Carry out an instruction on operands that are all converted to the kind `of`."""
        converted = (self.cast(operand, of) for operand in operands)
        result = self.compute(instruction, kind, *converted)
        if kind is bool and of is not bool:  # a comparison
            return self.typed(result, *operands, mask=NUMPY_BIT)
        is_division = instruction.cost is Cost.SLOW
        return self.typed(result, *operands, bits=bits | (FRACTION_BIT if is_division else 0))

    def check_whole(self, value: Number) -> Condition:
        """Add a check that a float is small enough to be an exact integer, and return it."""
        if self.is_trusted:
            return True
        fits = self.compute("abs({}) <= {}", bool, value, float(LARGEST_WHOLE))
        self.fail_if(self.negate(fits), OverflowError, _TOO_LARGE, value)
        return fits

    def _power(self, base: Value, exponent: Value) -> Value:
        if (
            float not in (kind_of(base), kind_of(exponent))
            and is_constant(exponent)
            and 0 <= exponent <= 8
        ):
            return reduce(lambda a, b: self.binary(ast.Mult, a, b), [base] * int(exponent), 1)
        x, y = self.cast(base, float), self.cast(exponent, float)
        # A whole number to a whole power is whole, unless that power is negative.
        fraction = self.select_number(self.order(ast.Lt, exponent, 0), 0.0, 0)
        result = self.typed(self.compute(_POWER, float, x, y, ONE), base, exponent, fraction)
        if self.maths_raises and not always_from_numpy(base, exponent):
            is_pole = self.compute("({} == 0) & ({} < 0)", bool, x, y)
            self.fail_if(is_pole, ZeroDivisionError, "0 ** -y")
            self.check_finite(result, x, y, error=OverflowError)
        if float not in (
            kind_of(base),
            kind_of(exponent),
        ):  # it may be a fraction, and so is a float
            self.check_whole(result)
        return result

    def check_finite(self, result: Number, *arguments: Operand, error: type[Exception]) -> None:
        """Add the errors that Python's `math` raises where C would return infinity or NaN."""
        for test, of_arguments, raised, message in (
            ("math.isinf({})", " & math.isfinite({})", error, "math range error at {:g}"),
            ("math.isnan({})", " & (not math.isnan({}))", ValueError, "math domain error at {:g}"),
        ):
            failing = self.compute(test + of_arguments * len(arguments), bool, result, *arguments)
            self.fail_if(failing, raised, message, arguments[0])

    def unary(self, operation: type, value: Value) -> Value:
        """Translate a plus sign, a minus sign or `~`."""
        value = self.number(value)
        if kind_of(value) is bool and from_numpy(value):
            if operation is not ast.Invert or not always_from_numpy(value):
                raise Untranslatable("a NumPy boolean is given a sign or `~`; use `not`")
            return self.binary(ast.BitXor, value, True)
        if operation is ast.Invert:
            return self.binary(ast.BitXor, value, -1)
        if not isinstance(value, Number):
            return -value if operation is ast.USub else +value
        kind = widest(value.kind, int)
        return (
            self._apply(MINUS, kind, kind, value)
            if operation is ast.USub
            else self.cast(value, kind)
        )

    def order(self, operation: type, a: Value, b: Value) -> Value:
        """Translate a comparison of two numbers, such as `ast.Lt`."""
        sign, function = OPERATORS[operation]
        a, b = self.number(a), self.number(b)
        if is_constant((a, b)):
            return bool(function(a, b))
        kind = widest(kind_of(a), kind_of(b), int)
        return self._apply(Instruction(f"{{}} {sign} {{}}"), bool, kind, a, b)


def _stays_small(operation: type, a: Operand, b: Operand) -> bool:
    """Whether a whole result is so near an operand that no run could take it beyond 64 bits."""
    most = 1 if operation is ast.Mult else _SMALL_STEP
    return any(x.kind is bool if isinstance(x, Number) else abs(x) <= most for x in (a, b))


def fold(function: Callable[..., Value], *constants: Value) -> Value:
    """Call a function on constants now. If it fails, return None, and the loop raises the error."""
    try:
        result = function(*constants)
    except (ArithmeticError, LookupError, ValueError, TypeError):
        return None
    return result if is_constant(result) else None
