"""Values that are not numbers, such as Enums, texts and whole vectors, as colours and as bars."""

from collections import Counter
from collections.abc import Hashable, Sequence
from enum import Enum
from typing import Any

import numpy as np

from abm.app.agent_attributes import readable

_COLOURS = 64
_LEVELS_IN_A_COLOUR = 65536 // _COLOURS
_MOST_NAMED = 8


class Categories:
    """Gives each value of one attribute a colour, which it keeps for the whole run."""

    def __init__(self) -> None:
        self._colours: dict[Hashable, int] = {}

    def scaled(self, values: Sequence[Hashable]) -> dict[str, Any]:
        """Each agent's colour as `levels`, the `count` of values, and the `categories` to name."""
        counts = Counter(values)
        colours = self._colours_of(counts)
        named = list(self._colours)
        if not 0 < len(named) <= _MOST_NAMED:
            named = [value for value, _ in counts.most_common(_MOST_NAMED)]
        categories = [
            {"label": f"{readable(v):.30}", "share": counts[v] / len(values), "colour": colours[v]}
            for v in named
        ]
        return {
            "levels": np.array([colours[v] for v in values], np.uint16) * _LEVELS_IN_A_COLOUR,
            "span": (0, 1),
            "whole": True,
            "count": len(counts),
            "categories": categories,
        }

    def _colours_of(self, present: Counter[Hashable]) -> dict[Hashable, int]:
        """Vectors can take too many values to remember, so theirs come from a hash."""
        vectors = {value: hash(value) % _COLOURS for value in present if isinstance(value, tuple)}
        for value in sorted(present.keys() - vectors.keys() - self._colours.keys(), key=readable):
            for member in [*type(value), value] if isinstance(value, Enum) else [value]:
                self._colours.setdefault(member, len(self._colours) % _COLOURS)
        return self._colours | vectors
