"""Translates statements: assignments, branches, loops and returns."""

import ast
import inspect
from collections.abc import Callable
from functools import partial, reduce
from itertools import count
from typing import Any

from abm.engine.compiler.expressions import Branch, Expressions
from abm.engine.compiler.source import Definition
from abm.engine.compiler.values import (
    ANYTHING,
    Agent,
    Comprehension,
    Condition,
    GroupLabel,
    Number,
    Place,
    Series,
    Untranslatable,
    Unusable,
    is_constant,
    refuse,
)

_MOST_UNROLLED = 8
_MOST_PASSES = 10**9
"""Ctrl-C cannot stop compiled code, so a `while` loop that never ends must fail by itself."""
# These two are stored among a function's variables, under names that no variable can have.
_RESULT, _RETURNED = "the result", "has returned"


class Translator(Expressions):
    """Walks through a function once, along all the paths that Python might take."""

    _loop_numbers = count()

    def run_body(self, definition: Definition) -> Any:
        frame = self.frames[-1]
        if isinstance(definition, ast.Lambda):
            self._run([ast.copy_location(ast.Return(definition.body), definition)])
        else:
            self._run(definition.body)
        self._leave(frame.returns, {_RESULT: None})
        return self._join(frame.returns).names[_RESULT]

    def _run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if self.program.guards[-1] is False:
                return
            file = self.frames[-1].function.__code__.co_filename
            place = self.program.place = Place(file, statement.lineno)
            try:
                if not (translate := getattr(self, f"_{type(statement).__name__.lower()}", None)):
                    first_line = ast.unparse(statement).splitlines()[0]
                    raise Untranslatable(f"`{first_line:.60}` cannot be compiled")
                translate(statement)
            except Untranslatable as error:
                error.places.append(place)
                error.in_numba |= self.frames[-1].jitted
                raise

    # Branches.

    @property
    def _here(self) -> Branch:
        """The branch that is being translated."""
        return Branch(self.program.guards[-1], self.frames[-1].names)

    def _go_on(self, path: Branch) -> None:
        """Continue the translation on another branch."""
        self.program.guards[-1], self.frames[-1].names = path.guard, dict(path.names)

    def _leave(self, exits: list[Branch], names: dict[str, Any], test: Condition = True) -> None:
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
            name: self.program.select(test, a.names[name], b.names[name])
            if name in a.names and name in b.names
            else Unusable(f"{name} is not set on every path that leads here")
            for name in a.names | b.names
        }
        return Branch(self.program.either(a.guard, b.guard), names)

    # One method for each kind of statement.

    def _pass(self, node: ast.Pass) -> None:
        pass

    def _expr(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def _assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        for target in node.targets:
            self.store(target, value)

    def _annassign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.store(node.target, self.evaluate(node.value))

    def _augassign(self, node: ast.AugAssign) -> None:
        if not isinstance(target := node.target, ast.Attribute):
            self.store(target, self.evaluate(ast.BinOp(target, node.op, node.value)))
            return
        owner = self.evaluate(target.value)
        old = self.objects.get(owner, target.attr)
        new = self.program.binary(type(node.op), old, self.evaluate(node.value))
        self.objects.set(owner, target.attr, new)

    def store(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.frames[-1].names[target.id] = value
        elif isinstance(target, ast.Attribute):
            self.objects.set(self.evaluate(target.value), target.attr, value)
        elif not isinstance(target, ast.Tuple | ast.List):
            raise Untranslatable(f"`{ast.unparse(target):.60}` is set, and is not a State")
        elif isinstance(value, tuple) and len(value) == len(target.elts):
            for part, item in zip(target.elts, value, strict=True):
                self.store(part, item)
        else:
            raise refuse(value, f"is unpacked into {len(target.elts)} names")

    def _return(self, node: ast.Return) -> None:
        result = self.evaluate(node.value) if node.value else None
        self._leave(self.frames[-1].returns, {_RESULT: result})

    def _assert(self, node: ast.Assert) -> None:
        if __debug__:
            failing = self.program.negate(self.test(node.test))
            self.program.fail_if(failing, AssertionError, self._message(node.msg))

    def _raise(self, node: ast.Raise) -> None:
        call = node.exc if isinstance(node.exc, ast.Call) else ast.Call(node.exc, [], [])  # type: ignore[arg-type]
        error = call.func and self.evaluate(call.func)
        if not (inspect.isclass(error) and issubclass(error, Exception) and len(call.args) < 2):
            raise Untranslatable("`raise` needs the class of an error, and a message at most")
        self.program.fail_if(True, error, self._message(next(iter(call.args), None)))
        self._leave(self.frames[-1].returns, {_RESULT: ANYTHING})

    def _message(self, node: ast.expr | None) -> str:
        text = self.evaluate(node) if node else ""
        if not isinstance(text, str):
            raise Untranslatable("an error's message is more than plain text")
        return text.replace("{", "{{").replace("}", "}}")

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

    def _for(self, node: ast.For) -> None:
        values, store = self.iterable(node.iter), partial(self.store, node.target)
        if isinstance(values, Comprehension):
            values, store = values.values, partial(self._store_if_kept, node.target, values)
        if isinstance(values, Series) and is_constant((values.start, values.stop)):
            numbers = range(values.start, values.stop, values.step)
            values = tuple(map(values.item, numbers)) if len(numbers) <= _MOST_UNROLLED else values
        if node.orelse or not isinstance(values, tuple | Series):
            raise refuse(values, "is looped over, or the loop has an `else`")
        if isinstance(values, tuple):
            self._unroll(store, values, node.body)
            return
        program, counter = self.program, f"counter {next(self._loop_numbers)}"
        self._here.names[counter] = program.new(program.code(values.start), int)

        def begin_pass() -> None:
            now = self._here.names[counter]
            done = program.compare(ast.GtE if values.step > 0 else ast.LtE, now, values.stop)
            program.stop_if(program.truth(done))
            self._here.names[counter] = program.new(f"{program.code(now)} + {values.step}", int)
            store(values.item(now))

        self._repeat(begin_pass, node.body)

    def _store_if_kept(self, target: ast.expr, comprehension: Comprehension, source: Any) -> None:
        kept, value = comprehension.item(source)
        self._leave(self.frames[-1].continues, self._here.names, self.program.negate(kept))
        self.store(target, value)

    def _while(self, node: ast.While) -> None:
        if node.orelse:
            raise Untranslatable("a loop has an `else`")
        program, counter = self.program, f"counter {next(self._loop_numbers)}"
        self._here.names[counter] = 0

        def begin_pass() -> None:
            done = program.negate(self.test(node.test))
            program.stop_if(done)
            passes = program.new(f"{program.code(self._here.names[counter])} + 1", int)
            endless = program.compare(ast.Gt, passes, _MOST_PASSES)
            program.fail_if(endless, RuntimeError, "this loop has run {:,.0f} times", passes)
            self._here.names[counter] = passes

        self._repeat(begin_pass, node.body)

    # Loops.

    def _one_pass(self, begin: Callable[[], None], body: list[ast.stmt]) -> list[Branch]:
        """Translate a loop's body once, and return the branches that left it with `break`."""
        frame = self.frames[-1]
        outer, frame.breaks, frame.continues = (frame.breaks, frame.continues), [], []
        begin()
        self._run(body)
        self._go_on(self._join([*frame.continues, self._here]))
        breaks, (frame.breaks, frame.continues) = frame.breaks, outer
        return breaks

    def _unroll(self, store: Any, values: tuple[Any, ...], body: list[ast.stmt]) -> None:
        """Translate a short loop by repeating its body for each value."""
        breaks = []
        for value in values:
            if self._here.guard is not False:
                breaks += self._one_pass(partial(store, value), body)
        self._go_on(self._join([*breaks, self._here]))

    def _repeat(self, begin: Callable[[], None], body: list[ast.stmt]) -> None:
        """Translate a loop whose length is known only at run time.

        A variable that changes in it needs one type from the start: `total = 0` must be a float if
        floats are added to it. So the body is translated again until no variable needs a wider
        type.
        """
        program, frame = self.program, self.frames[-1]
        guard = self._here.guard
        before: dict[str, Any] = self._here.names | {_RESULT: ANYTHING, _RETURNED: False}
        length, returns, examples = len(program.lines), frame.returns, dict[str, Any]()
        while True:
            start = before | {n: self._variable(before[n], like) for n, like in examples.items()}
            running = self._variable(program.guard, Number("", bool))
            with program.loop(running):
                self._go_on(Branch(True, start))
                frame.returns = []
                breaks = self._one_pass(begin, body)
                returned = [
                    Branch(g, start | names | {_RETURNED: True}) for g, names in frame.returns
                ]
                goes_on, end = self._here.guard, self._join([self._here, *breaks, *returned]).names
                wider = {
                    name: program.select(running, end[name], examples.get(name, before[name]))
                    for name in before
                    if end[name] is not start[name]
                }
                if all(n in examples and _type(v) == _type(examples[n]) for n, v in wider.items()):
                    self._update([*((start[n], end[n]) for n in wider), (running, goes_on)])
                    break
            examples |= wider
            del program.lines[length:]
        frame.returns, result, has_returned = returns, start.pop(_RESULT), start.pop(_RETURNED)
        inside = {
            n: Unusable(f"{n} is first set inside a loop") for n in end.keys() - before.keys()
        }
        # Inside another loop of this function, these two names are that loop's.
        self._go_on(Branch(guard, start | inside | {_RESULT: ANYTHING, _RETURNED: False}))
        self._leave(frame.returns, {_RESULT: result}, has_returned)

    def _variable(self, value: Any, like: Any) -> Any:
        """A variable that a loop can change. It starts as `value`, and has the type of `like`."""
        if isinstance(like, Number):
            code = self.program.code(
                like.kind() if value is ANYTHING else self.program.number(value), like.kind
            )
            return self.program.new(code, like.kind, like, prefix="carried")
        if isinstance(like, Agent):
            agent = _as_agent(value)
            index = self.program.new(agent.index, int, prefix="carried").code
            return Agent(index, self._variable(agent.present, like.present))
        if isinstance(like, GroupLabel):
            return GroupLabel(self._variable(getattr(value, "position", value), like.position))
        if type(like) is tuple:
            values = [ANYTHING] * len(like) if value is ANYTHING else value
            return tuple(map(self._variable, values, like))
        return like

    def _update(self, pairs: list[tuple[Any, Any]]) -> None:
        """Set a loop's variables all at once, since one's new value may be another's old one."""
        program, assignments = self.program, []
        for variable, value in pairs:  # the parts of compound values are appended
            if value is ANYTHING:
                continue
            if isinstance(variable, Number):
                assignments.append(
                    (variable.code, program.code(program.number(value), variable.kind))
                )
            elif isinstance(variable, Agent):
                assignments.append((variable.index, _as_agent(value).index))
                pairs.append((variable.present, _as_agent(value).present))
            elif isinstance(variable, GroupLabel):
                pairs.append((variable.position, value.position))
            elif type(variable) is tuple:
                pairs += zip(variable, value, strict=True)
        program.add(" = ".join(", ".join(side) for side in zip(*assignments, strict=True)))


def _as_agent(value: Any) -> Agent:
    return value if isinstance(value, Agent) else Agent("i", present=False)


def _type(value: Any) -> Any:
    """Return what must stay the same about a value from one pass of a loop to the next."""
    if isinstance(value, Number):
        return value.kind, value.from_numpy, value.is_mixed
    if isinstance(value, Agent):
        return Agent("", _type(value.present))
    if isinstance(value, GroupLabel | Unusable):
        return type(value), value is ANYTHING
    return tuple(map(_type, value)) if type(value) is tuple else (type(value), value)
