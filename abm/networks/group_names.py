"""Groups and regimes in words, for plots and for the theory's answers."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def name_groups(labels: Iterable[Any], attribute: str | None = None) -> list[str]:
    """Return what to call each group in a sentence: its own name, if it has one.

    Parameters
    ----------
    labels
        The groups' labels, in order.
    attribute
        The node attribute that holds them, which explains a label that is only a number.

    Examples
    --------
    >>> name_groups(["left", "right"]), name_groups([1, 2]), name_groups([0, 1], "party")
    (['left', 'right'], ['group 1', 'group 2'], ['party 0', 'party 1'])
    """
    names = [str(label) for label in labels]
    if names == [str(number) for number in range(1, len(names) + 1)]:
        return [f"group {name}" for name in names]
    if not all(_NUMBER.fullmatch(name) or name in ("True", "False") for name in names):
        return names
    # Plain "group 1" means the first group everywhere else, so it cannot stand for the label 1.
    is_telling = attribute and attribute.lower() != "group"
    return [f"{attribute} {name}" if is_telling else f'group "{name}"' for name in names]


def regime_in_words(regime: str, names: Sequence[str] = ()) -> str:
    """Say who speaks in a regime.

    Parameters
    ----------
    regime
        A letter for each group: "e" if it expresses its opinion, and "s" if it is silent.
    names
        The groups' names, from `name_groups`. Without them the groups are numbered.

    Examples
    --------
    >>> regime_in_words("se", ["left", "right"]), regime_in_words("ee")
    ('only right speaks', 'both groups speak')
    """
    if len(names) != len(regime):
        names = name_groups(range(1, len(regime) + 1))
    speakers = [name for name, letter in zip(names, regime, strict=True) if letter == "e"]
    if len(speakers) in (0, len(regime)):
        everyone = "both groups" if len(regime) == 2 else "all groups"
        return f"{everyone} {'speak' if speakers else 'are silent'}"
    if len(speakers) == 1:
        return f"only {speakers[0]} speaks"
    return f"only {', '.join(speakers[:-1])} and {speakers[-1]} speak"
