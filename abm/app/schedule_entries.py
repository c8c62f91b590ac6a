"""A schedule as the page holds it: the entries that a model takes, and drags of a slider.

A drag is one entry that lists its steps, as in `{"at": [10, 14, 19], "cost": [0.2, 0.25, 0.4]}`.
It counts as one change, and still repeats the run exactly, which a ramp would not.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from abm.app.controls import checked
from abm.engine.parameters.schedule import TIMING
from abm.errors import InputError
from abm.parameters import Parameter

Entry = dict[str, Any]

MAX_ENTRIES = 300
MAX_STEPS = 30_000
_ROUNDS = {name: Parameter(name=name, kind=int, low=0) for name in TIMING}


def checked_schedule(parameters: Mapping[str, Parameter], entries: Any) -> list[Entry]:
    """Check the names and values. The model checks the rounds, and that nothing overlaps."""
    if isinstance(entries, str):
        raise InputError("the link's schedule is cut short or mistyped")
    if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        raise InputError('a schedule is a list of changes, such as [{"at": 100, "cost": 0.3}]')
    steps = len(steps_of(entries))
    for count, most, what in ((len(entries), MAX_ENTRIES, "changes"), (steps, MAX_STEPS, "steps")):
        if count > most:
            raise InputError(
                f"a schedule in the page holds {most:,} {what}, not {count:,}; "
                "the Python under Download has no such limit"
            )
    known = {**parameters, **_ROUNDS}
    return [as_entry([checked(known, step) for step in steps_of([entry])]) for entry in entries]


def steps_of(entries: Iterable[Entry]) -> list[Entry]:
    """The entries as a model takes them, with one for each step of a drag."""
    steps = []
    for entry in entries:
        rounds = entry.get("at")
        if not isinstance(rounds, list):
            steps.append(entry)
        elif rounds and all(isinstance(v, list) and len(v) == len(rounds) for v in entry.values()):
            rows = zip(*entry.values(), strict=True)
            steps += [dict(zip(entry, row, strict=True)) for row in rows]
        else:
            raise InputError("a change that lists several rounds needs a value for each of them")
    return steps


def as_entry(steps: list[Entry]) -> Entry:
    """Join steps that set the same parameters into one entry."""
    return steps[0] if len(steps) == 1 else {name: [s[name] for s in steps] for name in steps[0]}


def first_round(entry: Entry) -> int:
    """The round at which an entry begins."""
    return min(step["at"] for step in steps_of([entry]))


def last_rounds(entries: Iterable[Entry]) -> dict[str, int]:
    """Each parameter that the entries change, with the round at which they finish with it."""
    ends: dict[str, int] = {}
    for step in steps_of(entries):
        for name in step.keys() - TIMING:
            ends[name] = max(step["at"], step.get("until", 0), ends.get(name, 0))
    return ends
