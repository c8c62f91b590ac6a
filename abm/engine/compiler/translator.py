"""Translates statements: assignments, branches, loops and returns."""

import ast
import inspect
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, reduce

from abm.engine.compiler.calls import Branch
from abm.engine.compiler.expressions import Expressions, position_of
from abm.engine.compiler.formulas import is_array
from abm.engine.compiler.operations import COPY, Assign, Break
from abm.engine.compiler.plain import lists
from abm.engine.compiler.sequences import is_list
from abm.engine.compiler.source import Definition
from abm.engine.compiler.value_types import ValueType, join, type_of
from abm.engine.compiler.values import (
    ANYTHING,
    FAILED,
    UNSET,
    Array,
    Comprehension,
    Condition,
    List,
    Number,
    Operand,
    Place,
    Series,
    TooLarge,
    Untranslatable,
    Unusable,
    Value,
    kind_of,
    refuse,
)

_MOST_UNROLLED = 8
_MOST_PASSES = 10**9
"""Ctrl-C cannot stop compiled code, so a `while` loop that never ends must fail by itself."""
# These are stored among a function's variables, under names that no variable can have.
_RESULT, _RETURNED, _BEING_ASSIGNED = "the result", "has returned", "being assigned"


class Translator(Expressions):
    """Walks through a function once, along all the paths that Python might take."""

    def run_body(self, definition: Definition) -> Value:
        frame = self.frames[-1]
        if isinstance(definition, ast.Lambda):
            self._run([ast.copy_location(ast.Return(definition.body), definition)])
        else:
            self._run(definition.body)
        self._leave(frame.returns, {_RESULT: None})
        return self._join(frame.returns).names[_RESULT]

    def _run(self, statements: list[ast.stmt]) -> None:
        program, frame = self.program, self.frames[-1]
        with ExitStack() as branches:
            for statement in statements:
                if program.guards[-1] is False:
                    return
                branches.enter_context(self._where_reached())
                if not program.is_trusted:
                    frame.place = Place(frame.function.__code__.co_filename, statement.lineno)
                    program.place = frame.place
                self.path.append(position_of(statement))
                try:
                    self._translate(statement)
                except Untranslatable as problem:
                    self.note(problem)
                    frame.names.update(dict.fromkeys(_names_set_in(statement), FAILED))
                finally:
                    self.path.pop()

    def _translate(self, statement: ast.stmt) -> None:
        if not (translate := getattr(self, f"_{type(statement).__name__.lower()}", None)):
            first_line = ast.unparse(statement).splitlines()[0]
            raise Untranslatable(f"`{first_line:.60}` cannot be compiled")
        translate(statement)

    # Branches.

    @contextmanager
    def _where_reached(self) -> Iterator[None]:
        """Put the operations of a `with` block under the condition for reaching this line."""
        frame, guard = self.frames[-1], self.program.guards[-1]
        outer, frame.opened = frame.opened, guard
        try:
            with self.program.branch(True if guard is outer else guard):
                yield
        finally:
            frame.opened = outer

    @property
    def _here(self) -> Branch:
        """The branch that is being translated."""
        return Branch(self.program.guards[-1], self.frames[-1].names)

    def _go_on(self, path: Branch) -> None:
        """Continue the translation on another branch."""
        self.program.guards[-1], self.frames[-1].names = path.guard, dict(path.names)

    def _leave(self, exits: list[Branch], names: dict[str, Value], test: Condition = True) -> None:
        """Translate a `return`, `break` or `continue` that is taken if the test holds."""
        program, guard = self.program, self.program.guards[-1]
        exits.append(Branch(program.both(guard, test), dict(names)))
        program.guards[-1] = program.both(guard, program.negate(test))

    def _join(self, paths: list[Branch]) -> Branch:
        """Merge several branches, of which Python takes one at most."""
        return reduce(lambda a, b: self._merge(b.guard, b, a), paths)

    def _merge(self, test: Condition, a: Branch, b: Branch) -> Branch:
        """Merge two branches. Each variable gets its value from `a` if the test holds, else `b`."""
        if a.guard is False or b.guard is False:
            return b if a.guard is False else a
        names = {
            name: self.program.select(test, a.names.get(name, UNSET), b.names.get(name, UNSET))
            for name in a.names | b.names
        }
        return Branch(self.program.either(a.guard, b.guard), names)

    # Assignments.

    def _assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        if isinstance(value, tuple) or len(node.targets) > 1:
            self.frames[-1].names[_BEING_ASSIGNED] = value
        for target in node.targets:
            self.store(target, value)
        self.frames[-1].names.pop(_BEING_ASSIGNED, None)

    def _annassign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.store(node.target, self.evaluate(node.value))

    def _augassign(self, node: ast.AugAssign) -> None:
        target = node.target
        if isinstance(target, ast.Name):
            self.store(target, self._updated(self.evaluate(target), node))
        elif isinstance(target, ast.Attribute):
            old = self.objects.get(owner := self.evaluate(target.value), target.attr)
            new = self._updated(old, node)
            self.objects.set(
                owner, target.attr, new, is_same=new is old and isinstance(new, List | Array)
            )
        else:
            values, index = self.evaluate(target.value), self.evaluate(target.slice)
            self._set_item(values, index, self._updated(self.get_item(values, index), node))

    def _updated(self, old: Value, node: ast.AugAssign) -> Value:
        """Translate an operator such as `+=`, which changes a list or an array in place."""
        old, operation = self.program.present(old), type(node.op)
        value = self.evaluate(node.value, lazily=isinstance(old, Array))
        if isinstance(old, Array):
            self.arrays.update(old, self.arrays.operate(operation, old, value))
        elif isinstance(old, List) and old.type.container in (list, deque) and operation is ast.Add:
            self.call(lists.extend, old, value)
        elif is_list(old):
            raise refuse(old, "is changed by an operator other than +=")
        else:
            return self.kept(self.operate(operation, old, value))
        return old

    def store(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.frames[-1].names[target.id] = (
                value if self.program.is_trusted else self.kept(value)
            )
        elif isinstance(target, ast.Attribute):
            self.objects.set(self.evaluate(target.value), target.attr, value)
        elif isinstance(target, ast.Subscript):
            self._set_item(self.evaluate(target.value), self.evaluate(target.slice), value)
        else:
            assert isinstance(target, ast.Tuple | ast.List)
            for part, item in zip(target.elts, self._unpacked(target.elts, value), strict=True):
                self.store(part.value if isinstance(part, ast.Starred) else part, item)

    def _unpacked(self, targets: list[ast.expr], values: Value) -> list[Value]:
        """Return a value for each of several targets. The one with a star gets a list."""
        program, count = self.program, len(targets)
        if values is FAILED:
            return [FAILED] * count
        if isinstance(values, Comprehension) or getattr(values, "is_iterator", False):
            values = self.sequences.collect(values)
        values, length = program.present(values), program.length(values)
        star = next((k for k, t in enumerate(targets) if isinstance(t, ast.Starred)), count)
        misfit = (
            program.order(ast.NotEq, length, count)
            if star == count
            else program.order(ast.Lt, length, count - 1)
        )
        if misfit is True:
            raise refuse(values, f"is unpacked into {count} names")
        program.fail_if(
            misfit, ValueError, f"{{:g}} values are unpacked into {count} names", length
        )
        items = [
            self.get_item(values, k if k < star else k - count) for k in range(count) if k != star
        ]
        if star < count:
            rest = self.get_item(values, slice(star, star + 1 - count or None))
            items.insert(star, self.sequences.collect(rest))
        return items

    def _set_item(self, values: Value, index: Value, value: Value) -> None:
        values = self.program.present(values)
        (self.arrays if is_array(values) else self.sequences).set(values, index, value)

    def _delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if not isinstance(target, ast.Subscript):
                raise Untranslatable("`del` is applied to something other than an item of a list")
            self.sequences.delete(self.evaluate(target.value), self.evaluate(target.slice))

    # Other statements.

    def _functiondef(self, node: ast.FunctionDef) -> None:
        if node.decorator_list:
            raise Untranslatable("an inner function has a decorator")
        self.frames[-1].names[node.name] = self._lambda(node)

    def _pass(self, node: ast.Pass) -> None:
        pass

    def _expr(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def _return(self, node: ast.Return) -> None:
        result = self.evaluate(node.value) if node.value else None
        self._leave(
            self.frames[-1].returns,
            {_RESULT: result if self.program.is_trusted else self.kept(result)},
        )

    def _assert(self, node: ast.Assert) -> None:
        if __debug__:
            self._fail_if(self.program.negate(self.test(node.test)), AssertionError, node.msg)

    def _raise(self, node: ast.Raise) -> None:
        call = node.exc if isinstance(node.exc, ast.Call) else ast.Call(node.exc, [], [])  # type: ignore[arg-type]
        error = call.func and self.evaluate(call.func)
        if not (inspect.isclass(error) and issubclass(error, Exception) and len(call.args) < 2):
            raise Untranslatable("`raise` needs the class of an error, and a message at most")
        self._fail_if(True, error, next(iter(call.args), None))
        self._leave(self.frames[-1].returns, {_RESULT: ANYTHING})

    def _fail_if(
        self, condition: Condition, error: type[Exception], message: ast.expr | None
    ) -> None:
        """Add a check whose message is a text, or an f-string that holds one number at most."""
        text, numbers = "", list[Value]()
        for part in (
            message.values if isinstance(message, ast.JoinedStr) else filter(None, [message])
        ):
            is_field = isinstance(part, ast.FormattedValue)
            with self.program.only_if(condition):
                value = self.evaluate(part.value if isinstance(part, ast.FormattedValue) else part)
            if isinstance(value, str):
                text += value.replace("{", "{{").replace("}", "}}")
            elif is_field and kind_of(value) in (int, float) and not (numbers or part.format_spec):  # type: ignore[attr-defined]
                text, numbers = text + ("{:.0f}" if kind_of(value) is int else "{}"), [value]
            else:
                raise Untranslatable("an error's message is more than text with one plain number")
        self.program.fail_if(condition, error, text, *numbers)

    def _break(self, node: ast.Break) -> None:
        self._leave(self.frames[-1].breaks, self._here.names)

    def _continue(self, node: ast.Continue) -> None:
        self._leave(self.frames[-1].continues, self._here.names)

    def _if(self, node: ast.If) -> None:
        program = self.program
        test, before = self.test(node.test), self._here
        ends, both_end_here = [], True
        for holds, statements in ((test, node.body), (program.negate(test), node.orelse)):
            guard = program.both(before.guard, holds)
            self._go_on(Branch(guard, before.names))
            self._run(statements)
            ends.append(self._here)
            both_end_here &= self._here.guard is guard
        after = self._merge(test, *ends)
        self._go_on(after._replace(guard=before.guard) if both_end_here else after)

    # Loops.

    def _for(self, node: ast.For) -> None:
        values = self.iterable(node.iter)
        has_break = any(isinstance(part, ast.Break) for part in ast.walk(node))
        if node.orelse or (isinstance(values, Comprehension) and values.is_nested and has_break):
            raise Untranslatable("a loop has an `else`, or breaks out of a nested generator")

        def each(value: Value) -> None:
            self.store(node.target, value)
            self._run(node.body)

        self.loop_over(values, each)

    def loop_over(self, values: Value, each: Callable[[Value], None]) -> None:
        program = self.program
        if isinstance(values, Comprehension):
            values.run(each)
        elif values is FAILED:  # the body may have further problems
            self._unroll(each, (FAILED,))
        elif isinstance(values, tuple):
            self._unroll(each, values)
        else:
            self._loop_over_series(program.series(values), each)

    def _loop_over_series(self, series: Series, each: Callable[[Value], None]) -> None:
        program = self.program

        def one_pass(position: Number) -> None:
            is_within = program.order(ast.Lt, position, series.length)
            program.add(Break(program.negate(series.has(position) if series.has else is_within)))
            each(series.item(position))

        if isinstance(series.length, Number) or series.length > _MOST_UNROLLED or series.has:
            self._repeat(one_pass)
        else:
            self._unroll(lambda position: each(series.item(position)), range(series.length))

    def go_on_only_if(self, condition: Condition, rest: Callable[[], None]) -> None:
        self._leave(self.frames[-1].continues, self._here.names, self.program.negate(condition))
        if self._here.guard is not False:
            with self._where_reached():
                rest()

    def _while(self, node: ast.While) -> None:
        if node.orelse:
            raise Untranslatable("a loop has an `else`")
        program = self.program

        def one_pass(passes: Number) -> None:
            program.add(Break(program.negate(goes_on := self.test(node.test))))
            if not program.is_trusted:
                endless = program.order(ast.GtE, passes, _MOST_PASSES)
                program.fail_if(endless, RuntimeError, "this loop has run {:,.0f} times", passes)
            if goes_on is not False:
                self._run(node.body)

        self._repeat(one_pass)

    def _one_pass(self, body: Callable[[], None]) -> list[Branch]:
        """Translate a loop's body once, and return the branches that left it with `break`."""
        frame, guard = self.frames[-1], self._here.guard
        outer, frame.breaks, frame.continues = (frame.breaks, frame.continues), [], []
        returns = len(frame.returns)
        try:
            with self._where_reached():
                body()
            after = self._join([*frame.continues, self._here])
            has_left = frame.breaks or any(b.guard is not False for b in frame.returns[returns:])
            self._go_on(after if has_left else after._replace(guard=guard))
            return frame.breaks
        finally:
            frame.breaks, frame.continues = outer

    def _unroll(self, each: Callable[[Value], None], values: Iterable[Value]) -> None:
        """Translate a short loop by repeating its body."""
        breaks = []
        for value in values:
            if self._here.guard is not False:
                breaks += self._one_pass(partial(each, value))
        self._go_on(self._join([*breaks, self._here]))

    def _repeat(self, body: Callable[[Number], None]) -> None:
        """Translate a loop whose length is known only at run time. `body` gets the count so far.

        A variable that changes in it needs one type from the start: `total = 0` must be a float if
        floats are added to it. So the body is translated again until no variable needs a wider
        type.
        """
        program, frame = self.program, self.frames[-1]
        guard, returns, opened = self._here.guard, frame.returns, frame.opened
        before = self._here.names | {_RESULT: ANYTHING, _RETURNED: False}
        length, types = len(program.operations), dict[str, ValueType | Unusable]()
        try:
            while True:
                variables, start = self._variables(before, types)
                problems = dict(self.problems)
                running, count = program.compute(COPY, bool, True), program.compute(COPY, int, 0)
                with program.loop(running):
                    self._go_on(Branch(True, start))
                    frame.returns, frame.opened = [], True
                    breaks = self._one_pass(partial(body, count))
                    returned = [
                        Branch(g, start | names | {_RETURNED: True}) for g, names in frame.returns
                    ]
                    goes_on, end = (
                        self._here.guard,
                        self._join([self._here, *breaks, *returned]).names,
                    )
                    changed = (n for n in end if n in types or end[n] is not start.get(n, UNSET))
                    wider = {
                        n: self._wider(types.get(n), before.get(n, UNSET), end[n]) for n in changed
                    }
                    if wider == types:
                        pairs: list[tuple[Number, Operand]] = [
                            (running, goes_on),
                            (count, program.offset(count, 1)),
                        ]
                        for name, parts in variables.items():
                            pairs += zip(parts, self._parts(types[name], end[name]), strict=True)
                        program.add(Assign(tuple(pairs)))
                        break
                # What failed may only have needed the wider types of the others.
                sound = {name: kind for name, kind in wider.items() if kind is not FAILED}
                types, self.problems = (
                    (wider if sound.items() <= types.items() else sound),
                    problems,
                )
                del program.operations[length:]
        finally:
            frame.returns, frame.opened = returns, opened
        result, has_returned = start.pop(_RESULT), start.pop(_RETURNED)
        # Inside another loop of this function, these two names are that loop's.
        self._go_on(Branch(guard, start | {_RESULT: ANYTHING, _RETURNED: False}))
        self._leave(frame.returns, {_RESULT: result}, has_returned)

    def _wider(
        self, known: ValueType | Unusable | None, first: Value, last: Value
    ) -> ValueType | Unusable:
        """Return the type for a variable of a loop, from its values before and after a pass."""
        if isinstance(known, Unusable):
            return known
        try:
            return join(
                known or type_of(self.program.plain(first)), type_of(self.program.plain(last))
            )
        except TooLarge:
            raise
        except Untranslatable as problem:
            return FAILED if problem.is_consequence else Unusable(str(problem))

    def _variables(
        self, before: dict[str, Value], types: dict[str, ValueType | Unusable]
    ) -> tuple[dict[str, list[Number]], dict[str, Value]]:
        """Make the variables that a loop changes. Return their parts, and all names' values."""
        program, variables, start = self.program, {}, dict(before)
        for name, value_type in types.items():
            if isinstance(value_type, Unusable):
                start[name] = value_type
                continue
            first = zip(
                value_type.kinds, self._parts(value_type, before.get(name, UNSET)), strict=True
            )
            variables[name] = [program.compute(COPY, kind, part) for kind, part in first]
            start[name] = value_type.build(program, iter(variables[name]))
        return variables, start

    def _parts(self, value_type: Value, value: Value) -> list[Operand]:
        return value_type.parts(self.program, self.program.plain(value))


def _names_set_in(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.FunctionDef | ast.alias):
            yield getattr(node, "asname", None) or node.name
