"""The parameters of a plain Mesa model, which say less about themselves than ours do."""

import contextlib
import json
import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from abm.parameters import REQUIRED, Parameter

_WORDS = {"True": True, "TRUE": True, "False": False, "FALSE": False, "None": None, "inf": math.inf}


@dataclass(frozen=True)
class Keyword(Parameter):
    """A keyword of a constructor. Only an annotation limits it, since `speed=1` may well be 1.5."""

    def check(self, value: object) -> object:
        """Hold a value to any annotation, and text to the kind of the default."""
        if self.kind is object and isinstance(self.default, numbers.Real):
            value = as_typed(self, value)
            if isinstance(value, str):
                kind = bool if isinstance(self.default, bool) else float
                return Parameter(name=self.name, kind=kind).check(value)
        is_finite = isinstance(value, numbers.Real) and math.isfinite(value)
        if isinstance(value, str) or (is_finite and self.kind is not str):
            return super().check(value)
        return value


def as_typed(parameter: Parameter | None, value: object) -> object:
    """Read a word of a command or a cell of a file, which is text unless it spells a value.

    The parameter is None for a name that only the model's `**keywords` can take.
    """
    parameter = parameter or Keyword()
    if not (isinstance(parameter, Keyword) and isinstance(value, str)):
        return value
    if parameter.kind is str or isinstance(parameter.default, str):
        return value
    with contextlib.suppress(ValueError):
        return json.loads(value)
    return _WORDS.get(value, value)


def for_range(parameter: Parameter, given: object) -> Parameter:
    """Return a parameter with the kind of number that it takes within a range.

    If no annotation says so, the range is of whole numbers when its ends and the default are
    written as such, and there is a whole number between the ends.
    """
    if not (isinstance(parameter, Keyword) and parameter.kind is object):
        return parameter
    default = parameter.default
    if not (_is_number(default) or default is None or default is REQUIRED):
        return parameter
    ends = [given.get("start"), given.get("stop")] if isinstance(given, Mapping) else given
    whole = [end for end in ends if isinstance(end, int)] if isinstance(ends, Sequence) else []
    is_whole = len(whole) == 2 and abs(whole[1] - whole[0]) > 1 and not isinstance(default, float)
    return Parameter(name=parameter.name, kind=int if is_whole else float, default=default)


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)
