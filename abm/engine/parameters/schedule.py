"""Interventions: parameters that change at given rounds, in a step or along a ramp."""

import bisect
import itertools
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from abm.errors import InputError
from abm.parameters import Parameter, check_names

TIMING = {"at", "until", "every"}
"""The keys of a schedule's entry that are not parameters."""
_AT = Parameter(name="a schedule's at", kind=int, low=0)
_UNTIL = Parameter(name="a schedule's until", kind=int, low=0)
_EVERY = Parameter(name="a schedule's every", kind=int, low=1)
_EXAMPLE = 'such as {"at": 100, "cost": 0.3} or {"at": 100, "until": 500, "cost": 0.3}'
_END = operator.attrgetter("until")


class _Change(NamedTuple):
    at: int
    until: int
    every: int
    name: str
    after: Any


class Schedule:
    """Changes such as `{"at": 100, "cost": 0.3}`, which holds from round 100 on.

    With `"until": 500` the value moves there in a straight line, from what it was at round 100.
    It moves once a round, or with `"every": 10` once in ten.
    """

    def __init__(
        self, entries: Any, parameters: Mapping[str, Parameter], settings: Mapping[str, Any]
    ) -> None:
        self._changes: dict[str, list[_Change]] = {}
        """Each parameter's changes, in order."""
        changes = () if entries is None else _read(entries, parameters)
        for change in sorted(changes, key=lambda change: change[:2]):
            at, until, _, name, value = change
            earlier = self._changes.setdefault(name, [])
            if earlier and (at < earlier[-1].until or until == earlier[-1].until):
                raise InputError(f"the schedule changes {name} twice at once, at round {at}")
            before = earlier[-1].after if earlier else settings[name]
            if until > at and not (isinstance(before, int | float) and isinstance(value, float)):
                raise InputError(
                    f"a ramp of {name} needs a decimal number at each end; "
                    f"give {name} a value to start from"
                )
            earlier.append(change)
        self.names = tuple(self._changes)
        self.starts: dict[str, Any] = {}
        """The value from which each parameter's latest ramp began."""
        every_change = itertools.chain(*self._changes.values())
        self.turning_points = sorted({r for c in every_change for r in (c.at, c.until)})

    def due(self, round_: int, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Return the values that take effect at this round.

        It must be called for the first round of a ramp, where it records the ramp's starting value.
        """
        values: dict[str, Any] = {}
        for changes in self._changes.values():
            # One change may end at this round, and the next may begin at it.
            first = bisect.bisect_left(changes, round_, key=_END)
            for at, until, every, name, after in changes[first : first + 2]:
                if round_ == until:
                    values[name] = after
                elif round_ == at:
                    self.starts[name] = values.get(name, settings[name])
                elif at < round_ and (round_ - at) % every == 0:
                    before = self.starts[name]
                    if not isinstance(before, int | float):
                        raise InputError(f"a ramp of {name} needs a number to start from")
                    values[name] = before + (after - before) * (round_ - at) / (until - at)
        return values

    def targets(self, round_: int) -> dict[str, Any]:
        """Return the values of the entries that end at this round."""
        ends = (c[bisect.bisect_right(c, round_, key=_END) - 1] for c in self._changes.values())
        return {change.name: change.after for change in ends if change.until == round_}

    def next_after(self, round_: int, limit: int) -> int:
        """Return the next round at which a value changes, or `limit` if that comes first."""
        for changes in self._changes.values():
            first = bisect.bisect_right(changes, round_, key=_END)
            for at, until, every, *_ in changes[first : first + 1]:
                limit = min(limit, until, at + every * max(0, (round_ - at) // every + 1))
        return limit


def _read(entries: Any, parameters: Mapping[str, Parameter]) -> Iterator[_Change]:
    """Check a schedule's entries, and yield one change for each parameter in each."""
    entries = (
        entries if isinstance(entries, Sequence) and not isinstance(entries, str) else [entries]
    )
    for entry in entries:
        if not (isinstance(entry, Mapping) and "at" in entry and set(entry) - TIMING):
            raise InputError(f"a schedule is a list of changes, {_EXAMPLE}; not {entry!r:.80}")
        values = dict(entry)
        at = _AT.check(values.pop("at"))
        until = _UNTIL.check(values.pop("until", at))
        every = _EVERY.check(values.pop("every", 1))
        if until < at:
            raise InputError(f"a ramp must end after it starts, not at {at} and until {until}")
        check_names(values, parameters, "the schedule")
        for name, value in values.items():
            yield _Change(at, until, every, name, check_live(parameters, name).check(value))


def check_live(parameters: Mapping[str, Parameter], name: str) -> Parameter:
    """Return a parameter's declaration, or refuse it if it cannot change during a run."""
    if not parameters[name].live:
        live = ", ".join(parameter.name for parameter in parameters.values() if parameter.live)
        raise InputError(f"{name} cannot change during a run; these can: {live}")
    return parameters[name]
