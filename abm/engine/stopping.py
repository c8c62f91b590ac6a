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


class Until:
    """A function of the model, or conditions on its measures that must all hold."""

    def __init__(self, given: Any) -> None:
        given = _from_text(given) if isinstance(given, str) else given
        self._function = given if callable(given) else None
        self._tests: list[tuple[str, Callable[[Any, Any], bool], Any]] = []
        if self._function:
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

    def check(self, model: Any) -> None:
        """Refuse a condition that could never hold, before the run."""
        now = model.measures() if self._tests else {}
        for measure, test, wanted in self._tests:
            if measure not in now:
                raise InputError(f'until: no measure "{measure}"; {suggest(str(measure), now)}')
            kind = str if isinstance(now[measure], str) else numbers.Real
            for value in wanted if test is _is_among else [wanted]:
                if not isinstance(value, kind):
                    raise InputError(f"until: {measure} is like {now[measure]!r}, never {value!r}")
                model.check_measure(measure, value)

    def holds(self, model: Any) -> bool:
        """Whether the model meets the condition now."""
        if self._function:
            return bool(self._function(model))
        now = model.measures()
        return all(test(now[measure], wanted) for measure, test, wanted in self._tests)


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
