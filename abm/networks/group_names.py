"""Groups and regimes in words, for plots and for the theory's answers."""

import re
from collections.abc import Iterable, Sequence

from abm.errors import listed

_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def name_groups(labels: Iterable[object]) -> list[str]:
    """Return what to call each group: its label if that is a name, or else "group 1" and so on.

    A label that is a number is never shown, as the label 1 may belong to group 2.
    """
    names = [str(label) for label in labels]
    if all(_NUMBER.fullmatch(name) or name in ("True", "False") for name in names):
        return [f"group {number}" for number in range(1, len(names) + 1)]
    return names


def as_heading(name: str) -> str:
    """Write a group's name for a legend or the start of a sentence. A user's own keeps its case."""
    return re.sub(r"^group ", "Group ", name)


def with_group_names(text: str, names: Sequence[str]) -> str:
    """Put the groups' names in the place of "group 1", "Group 2" and so on."""

    def named(found: re.Match[str]) -> str:
        if not 0 < (number := int(found[1])) <= len(names):
            return found[0]
        return as_heading(names[number - 1]) if found[0][0] == "G" else names[number - 1]

    return re.sub(r"\b[Gg]roup (\d+)\b", named, text)


def regime_in_words(regime: str, names: Sequence[str] = ()) -> str:
    """Say who speaks in a regime.

    A regime has a letter for each group: "e" if it expresses its opinion, and "s" if it is silent.
    """
    if len(names) != len(regime):
        names = name_groups(range(1, len(regime) + 1))
    speakers = [name for name, letter in zip(names, regime, strict=True) if letter == "e"]
    if len(speakers) in (0, len(regime)):
        everyone = "both groups" if len(regime) == 2 else "all groups"
        return f"{everyone} {'speak' if speakers else 'are silent'}"
    return f"only {listed(speakers)} {'speaks' if len(speakers) == 1 else 'speak'}"
