"""Translates expressions."""

import ast
import builtins
import operator
from collections.abc import Callable
from enum import EnumType
from functools import partial

from abm.engine.compiler.arithmetic import fold
from abm.engine.compiler.calls import Calls, Frame
from abm.engine.compiler.formulas import is_array
from abm.engine.compiler.lookups import MISSING
from abm.engine.compiler.plain.builtins import fill_new
from abm.engine.compiler.sequences import are_alike
from abm.engine.compiler.source import Definition, closure_of
from abm.engine.compiler.values import (
    FAILED,
    UNSET,
    Comprehension,
    Condition,
    Formula,
    List,
    Maybe,
    Method,
    Number,
    Primitive,
    Untranslatable,
    Unusable,
    Value,
    is_constant,
    refuse,
)

_REDUCING = (sum, min, max, len)
"""These use each value once and have no effects, so a list that they get need not be built."""


class Expressions(Calls):
    """The part of the translator that handles expressions. `Translator` adds the statements."""

    def store(self, target: ast.expr, value: Value) -> None:
        """Assign to a name, an attribute, an item or a tuple of those."""
        raise NotImplementedError

    def loop_over(self, values: Value, each: Callable[[Value], None]) -> None:
        """Translate a loop in the present function, whose body is what `each` translates."""
        raise NotImplementedError

    def go_on_only_if(self, condition: Condition, rest: Callable[[], None]) -> None:
        """Translate `if not condition: continue`, and then the rest of the loop's body."""
        raise NotImplementedError

    def evaluate(self, node: ast.expr, *, lazily: bool = False) -> Value:
        """Translate an expression, and return its value as a constant or a `Symbol`.

        With `lazily` an array may come as a `Formula`, which the caller must use at once.
        """
        self.path.append(position_of(node))
        try:
            if not (translate := getattr(self, f"_{type(node).__name__.lower()}", None)):
                raise Untranslatable(f"`{ast.unparse(node):.60}` cannot be compiled")
            value = translate(node)
            must_store = isinstance(value, Formula) and not (lazily or self.program.is_trusted)
            return self.arrays.stored(value) if must_store else value
        except Untranslatable as problem:
            self.note(problem)
            return FAILED
        finally:
            self.path.pop()

    def _operand(self, node: ast.expr) -> Value:
        return self.evaluate(node, lazily=True)

    # One method for each kind of node.

    def _call(self, node: ast.Call) -> Value:
        function = self._operand(node.func)
        if any(keyword.arg is None for keyword in node.keywords):
            raise Untranslatable("a call has **keywords")
        first, others = next(iter(node.args), None), node.args[1:]
        is_reduced = any(function is known for known in _REDUCING) and not (others or node.keywords)
        if isinstance(first, ast.ListComp) and is_reduced:
            return self.call(function, self._generatorexp(first))
        callee = function.function if isinstance(function, Method) else function
        is_of_numpy = any(callee is known for known in self.arrays.functions)
        arguments = self._items(node.args, lazily=is_of_numpy or callee is abs)
        keywords = {str(keyword.arg): self.evaluate(keyword.value) for keyword in node.keywords}
        return self.call(function, *arguments, **keywords)

    def _lambda(self, node: Definition) -> Primitive:
        """Translate a function inside another, whose variables it can read while that one runs."""
        frame, signature = self.frames[-1], node.args
        names = [argument.arg for argument in signature.args]
        if (
            signature.defaults
            or signature.vararg
            or signature.kwarg
            or signature.kwonlyargs
            or signature.posonlyargs
        ):
            raise Untranslatable("an inner function has more than plain arguments")

        def call(*values: Value) -> Value:
            if len(values) != len(names) or not any(frame is each for each in self.frames):
                raise Untranslatable(
                    "an inner function gets other arguments, or outlives its maker"
                )
            return self.run_in(
                _scope(frame, dict(zip(names, map(self.kept, values), strict=True))), node
            )

        return Primitive(call)

    def _generatorexp(self, node: ast.GeneratorExp | ast.ListComp) -> Comprehension:
        frame, outermost = self.frames[-1], self.iterable(node.generators[0].iter)
        for part in ast.walk(node):  # `:=` sets a variable of the function, and not of the scope
            if isinstance(part, ast.NamedExpr):
                frame.names[part.target.id] = Unusable(
                    "a variable is set in a comprehension, and used after it"
                )

        def run(
            each: Callable[[Value], None], level: int = 0, names: dict[str, Value] | None = None
        ) -> None:
            scope = _scope(frame, names or {})
            with self.inside(scope):
                is_last = level == len(node.generators)
                clause = node.elt if is_last else node.generators[level].iter
                values = (
                    self.evaluate(clause)
                    if is_last
                    else self.iterable(clause)
                    if level
                    else outermost
                )
            if is_last:
                each(values)
                return

            def one(value: Value) -> None:
                inner, loop = _scope(frame, names or {}), node.generators[level]
                with self.inside(inner):
                    self.store(loop.target, value)
                    kept = self.test(ast.BoolOp(ast.And(), [ast.Constant(True), *loop.ifs]))
                own = {n: v for n, v in inner.names.items() if v is not frame.names.get(n, MISSING)}
                self.go_on_only_if(kept, partial(run, each, level + 1, (names or {}) | own))

            self.loop_over(values, one)

        is_nested, most = len(node.generators) > 1, None
        if not (is_nested or isinstance(outermost, Comprehension | Unusable)):
            series = self.program.series(outermost)
            most = None if series.has else series.length
        return Comprehension(run, most, is_nested)

    def _listcomp(self, node: ast.ListComp) -> List:
        return self.sequences.collect(self._generatorexp(node))

    def _list(self, node: ast.List) -> List:
        is_starred = [isinstance(part, ast.Starred) for part in node.elts]
        if not any(is_starred):
            return self.sequences.literal(self._items(node.elts))
        items = self.program.new_list(tuple(self.path), 2 * len(node.elts) + 8)
        for part in node.elts:
            values = (
                self.evaluate(part.value)
                if isinstance(part, ast.Starred)
                else (self.evaluate(part),)
            )
            self.call(fill_new, items, values)
        return items

    def iterable(self, node: ast.expr) -> Value:
        """Evaluate what is looped over or searched. A list that is written out becomes a tuple."""
        if isinstance(node, ast.List) and not any(isinstance(e, ast.Starred) for e in node.elts):
            return tuple(self._items(node.elts))
        values = self.evaluate(node)
        if isinstance(values, EnumType | str):
            return tuple(values)
        is_ready = isinstance(values, tuple | Comprehension | Unusable)
        return values if is_ready else self.program.series(values)

    def test(self, node: ast.expr) -> Condition:
        """Evaluate a condition. Only its truth matters, so its parts may differ in type."""
        program = self.program
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return program.negate(self.test(node.operand))
        if not isinstance(node, ast.BoolOp):
            try:
                return program.truth(self.evaluate(node))
            except Untranslatable as problem:
                self.note(problem)
                return program.variable(bool)
        is_and, holds = isinstance(node.op, ast.And), self.test(node.values[0])
        for part in node.values[1:]:
            if (goes_on := holds if is_and else program.negate(holds)) is not False:
                second = self._under(goes_on, partial(self.test, part))
                holds = program.both(holds, second) if is_and else program.either(holds, second)
        return holds

    def _searched(self, node: ast.expr) -> Value:
        """Evaluate what stands after `in`. A text stays whole, as `in` looks for a part of it."""
        if isinstance(node, ast.List | ast.Set):
            return self.iterable(ast.List(node.elts))
        values = self.evaluate(node)
        return (
            values
            if isinstance(values, tuple | str | Comprehension)
            else self.program.series(values)
        )

    def _constant(self, node: ast.Constant) -> Value:
        return self.objects.usable(node.value, repr(node.value))

    def _name(self, node: ast.Name) -> Value:
        frame, code = self.frames[-1], self.frames[-1].function.__code__
        if not (node.id in frame.names or node.id in (*code.co_varnames, *code.co_cellvars)):
            return self._outer_name(node.id)
        value, unset = frame.names.get(node.id, UNSET), f"{node.id} is used before it is set"
        if isinstance(value, Maybe) and value.empty is UNSET:
            self.program.fail_if(self.program.negate(value.present), UnboundLocalError, unset)
            return value.value
        return Unusable(unset) if value is UNSET else value

    def _outer_name(self, name: str) -> Value:
        function, objects = self.frames[-1].function, self.objects
        if cell := closure_of(function).get(name):
            return objects.outside(cell, "cell_contents", name, as_constant=self.in_numba)
        if (
            hasattr(builtins, name)
            and objects.read(function.__globals__, name, as_constant=self.in_numba) is MISSING
        ):
            return getattr(builtins, name)
        return objects.outside(function.__globals__, name, name, as_constant=self.in_numba)

    def _namedexpr(self, node: ast.NamedExpr) -> Value:
        self.store(node.target, value := self.evaluate(node.value))
        return value

    def _attribute(self, node: ast.Attribute) -> Value:
        return self.objects.get(self._operand(node.value), node.attr)

    def _tuple(self, node: ast.Tuple) -> tuple[Value, ...]:
        return tuple(self._items(node.elts))

    def _items(self, nodes: list[ast.expr], *, lazily: bool = False) -> list[Value]:
        items: list[Value] = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                items.append(self.evaluate(node, lazily=lazily))
            elif isinstance(values := self.evaluate(node.value), tuple):
                items += values
            else:
                raise refuse(values, "is unpacked with *, where only a tuple may be")
        return items

    def _slice(self, node: ast.Slice) -> slice:
        return slice(
            *(part and self.evaluate(part) for part in (node.lower, node.upper, node.step))
        )

    def _subscript(self, node: ast.Subscript) -> Value:
        return self.get_item(self.evaluate(node.value), self._operand(node.slice))

    def get_item(self, values: Value, index: Value) -> Value:
        values = self.program.present(values)
        if (
            is_constant((values, index))
            and (item := fold(operator.getitem, values, index)) is not None
        ):
            return item
        return (self.arrays if is_array(values) else self.sequences).get(values, index)

    def _binop(self, node: ast.BinOp) -> Value:
        a, b = self._operand(node.left), self._operand(node.right)
        if isinstance(node.op, ast.Pow) and self.in_numba and isinstance(a, Number):
            if not (isinstance(node.right, ast.Constant) and a.kind is float):
                raise Untranslatable("in a function marked @njit, a power must be written out")
            return self.program.compute("{} ** {}", float, a, self.program.number(b))
        return self.operate(type(node.op), a, b)

    def operate(self, operation: type, a: Value, b: Value) -> Value:
        """Translate an operator with two operands of any type."""
        a, b = self.program.present(a), self.program.present(b)
        if is_array(a) or is_array(b):
            return self.arrays.operate(operation, a, b)
        if any(are_alike(value, value) for value in (a, b)):
            return self.sequences.operate(operation, a, b)
        return self.program.binary(operation, a, b)

    def _unaryop(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return self.test(node)
        if is_array(value := self._operand(node.operand)):
            return self.arrays.map(lambda program, x: program.unary(type(node.op), x), value)
        return self.program.unary(type(node.op), value)

    def _ifexp(self, node: ast.IfExp) -> Value:
        test, program = self.test(node.test), self.program
        if isinstance(test, bool):
            return self.evaluate(node.body if test else node.orelse)
        if_true = self._under(test, lambda: self.evaluate(node.body))
        if_false = self._under(program.negate(test), lambda: self.evaluate(node.orelse))
        return program.select(test, if_true, if_false)

    def _boolop(self, node: ast.BoolOp) -> Value:
        first, rest = self.evaluate(node.values[0]), node.values[1:]
        others = rest[0] if len(rest) == 1 else ast.BoolOp(node.op, rest)
        return self._short_circuit(
            first, isinstance(node.op, ast.And), lambda: self.evaluate(others)
        )

    def _compare(self, node: ast.Compare) -> Value:
        def chain(left: Value, position: int) -> Value:
            operation, operand = type(node.ops[position]), node.comparators[position]
            if operation in (ast.In, ast.NotIn):
                right = self._searched(operand)
                found = self.sequences.contains(right, self.kept(left))
                result = (
                    found if operation is ast.In or found is FAILED else self.program.negate(found)
                )
            else:
                result = self._compare_two(operation, left, right := self._operand(operand))
            if position + 1 == len(node.ops):
                return result
            return self._short_circuit(result, True, lambda: chain(right, position + 1))

        return chain(self._operand(node.left), 0)

    def _compare_two(self, operation: type, a: Value, b: Value) -> Value:
        if operation not in (ast.Is, ast.IsNot):
            if is_array(a) or is_array(b):
                return self.arrays.operate(operation, a, b)
            if are_alike(a, b) and not (isinstance(a, tuple) and isinstance(b, tuple)):
                return self.sequences.operate(operation, a, b)
        return self.program.compare(operation, a, b)

    def _short_circuit(self, first: Value, is_and: bool, second: Callable[[], Value]) -> Value:
        """`first and second()`, or `first or second()`."""
        program, holds = self.program, self.program.truth(first)
        goes_on = holds if is_and else program.negate(holds)
        if goes_on is False:
            return first
        if not is_and and isinstance(first, Maybe):  # it is not None where it is the result
            first = first.value
        return program.select(goes_on, self._under(goes_on, second), first)

    def _under(self, condition: Condition, translate: Callable[[], Value]) -> Value:
        """Translate something that Python reaches only if a condition holds."""
        frame = self.frames[-1]
        before = dict(frame.names)
        with self.program.only_if(condition):
            value = translate()
        for name, new in frame.names.items():  # which `:=` may have set
            frame.names[name] = self.program.select(condition, new, before.get(name, UNSET))
        return value


def position_of(node: ast.AST) -> tuple[object, ...]:
    return type(node), *(
        getattr(node, name, 0) for name in ("lineno", "col_offset", "end_col_offset")
    )


def _scope(frame: Frame, names: dict[str, Value]) -> Frame:
    """The scope of a lambda or comprehension, which can read the function's variables."""
    return Frame(frame.function, frame.names | names, frame.place, frame.jitted)
