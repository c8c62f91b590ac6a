"""Keeps as many settings as work together, when they do not all work."""

from collections.abc import Callable
from typing import TypeVar

from abm.app.scenario import RawSettings
from abm.errors import InputError

Made = TypeVar("Made")
_FIRST = ("model", "preset", "network")
"""These decide what the other settings mean."""


def keep_what_works(
    settings: RawSettings, make: Callable[[RawSettings], Made]
) -> tuple[Made, RawSettings, dict[str, str]]:
    """Call `make` with all the settings or, if it refuses them, with those that it accepts.

    Returns what it made, the settings that were kept, and the reason for leaving out each other.
    """
    try:
        return make(settings), settings, {}
    except InputError:
        pass
    made: Made | None = None
    kept: RawSettings = {}
    reasons = dict.fromkeys([*(name for name in _FIRST if name in settings), *settings], "")
    for _ in range(2):  # a setting may need a later one, as `share` needs `group`
        for name in list(reasons):
            try:
                made = make(kept | {name: settings[name]})
            except InputError as error:
                reasons[name] = str(error)
            else:
                kept[name] = settings[name]
                del reasons[name]
    return make(kept) if made is None else made, kept, reasons


def left_out_message(reasons: dict[str, str]) -> str:
    """Say which settings were left out, and why the first few were."""
    names = ", ".join(f"{name:.30}" for name in list(reasons)[:12])
    why = " ".join(f"({reason:.300})" for reason in list(reasons.values())[:2])
    return f"Left out {names} {why}. The other settings are kept."
