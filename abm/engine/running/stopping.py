"""`until=`: the condition at which a run stops."""

import json
import numbers
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from abm.errors import InputError, suggest
from abm.parameters import Parameter

_BOUNDS = {"below": operator.lt, "above": operator.gt}
_TYPED = re.compile(r"\s*(\w+)\s*([<>]|==?)\s*([^\s<>=]+)\s*")
_EXAMPLES = '{"opinion_sd": {"below": 0.01}}, {"regime": "es"} or a function of the model'

Measures = Mapping[str, Any]


class Until:
    """A function of the model, or conditions on its measures that must all hold."""

    def __init__(self, given: object) -> None:
        given = _from_text(given) if isinstance(given, str) else given
        self.function = given if callable(given) else None
        self._tests: list[tuple[str, Callable[[Any, Any], bool], Any]] = []
        if self.function:
            return
        if not (isinstance(given, Mapping) and given):
            raise InputError(f"until must be {_EXAMPLES}; not {given!r:.60}")
        for measure, wanted in given.items():
            if not isinstance(wanted, Mapping):
                values = list(wanted) if isinstance(wanted, list | tuple) else [wanted]
                self._tests.append((measure, _is_among, values))
                continue
            if not wanted or wanted.keys() - _BOUNDS.keys():
                raise InputError(f'until takes "below" or "above" for {measure}, not {wanted}')
            for word, bound in wanted.items():
                bound = Parameter(name=f"until's bound for {measure}", kind=float).check(bound)
                self._tests.append((measure, _BOUNDS[word], bound))

    def check(self, now: Measures, check_value: Callable[[str, object], None]) -> None:
        """Refuse a condition that could never hold, given the present measures."""
        for measure, test, wanted in self._tests:
            if measure not in now:
                raise InputError(f'until: no measure "{measure}"; {suggest(str(measure), now)}')
            kind = str if isinstance(now[measure], str) else numbers.Real
            for value in wanted if test is _is_among else [wanted]:
                if not isinstance(value, kind):
                    raise InputError(f"until: {measure} is like {now[measure]!r}, never {value!r}")
                check_value(measure, value)

    def holds_for(self, now: Measures) -> bool:
        """Whether some measures meet all the conditions."""
        return all(test(now[measure], wanted) for measure, test, wanted in self._tests)


class Stopping:
    """One model's condition for stopping, and whether it has been met."""

    def __init__(self, model: object, check_value: Callable[[str, object], None]) -> None:
        self._model, self._check_value = model, check_value
        self.until: Until | None = None
        self.reached = False
        """Whether `until` held when it was last checked."""

    @property
    def is_set(self) -> bool:
        return self.until is not None

    @property
    def function(self) -> Callable[[object], object] | None:
        return self.until.function if self.until else None

    @property
    def reads_measures(self) -> bool:
        return self.is_set and not self.function

    def set(self, given: object, measure: Callable[[], Measures]) -> None:
        """Check a value of the parameter `until`, and make it the condition."""
        until = None if given is None else Until(given)
        now = measure() if until and not until.function else {}
        if until:
            until.check(now, self._check_value)
        self.until = until
        self.check(lambda: now)

    def check(self, measure: Callable[[], Measures]) -> None:
        """Test the condition, and keep the answer in `reached`."""
        if function := self.function:
            self.reached = bool(function(self._model))
        else:
            self.reached = self.until is not None and self.until.holds_for(measure())


def _is_among(value: Any, values: list[Any]) -> bool:
    return value in values


def _from_text(text: str) -> dict[str, Any]:
    """Read what is easy to type in a shell: `opinion_sd<0.01`, or `regime=es,q1>0.2`."""
    conditions: dict[str, Any] = {}
    for part in text.split(","):
        if not (match := _TYPED.fullmatch(part)):
            raise InputError(f'until="{text:.60}" must be like regime=es or "opinion_sd<0.01"')
        measure, sign, value = match.groups()
        earlier = conditions.get(measure, {})
        if not isinstance(earlier, dict) or (earlier and sign not in "<>"):
            raise InputError(f'until="{text:.60}" asks two things of {measure} at once')
        if sign in "<>":
            conditions[measure] = earlier | {"below" if sign == "<" else "above": value}
        else:
            conditions[measure] = json.loads(value) if re.fullmatch(_NUMBER, value) else value
    return conditions


_NUMBER = r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?"
