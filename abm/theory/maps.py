"""The table that the maps of regimes share: a row for each cell, with x changing fastest."""

import itertools
import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from abm.errors import InputError
from abm.theory.inputs import numbers

REGIMES = {"ee": (1, 1), "es": (1, 0), "se": (0, 1), "ss": (0, 0)}
MAX_CELLS = 1001**2

_LABELS = [
    " ".join(itertools.compress(REGIMES, present))
    for present in itertools.product((False, True), repeat=len(REGIMES))
]


def regime_as_pair(regime: str) -> str:
    """A regime as the paper writes it: "es" becomes "(e,s)"."""
    return f"({','.join(regime)})"


def grid(axes: Mapping[str, ArrayLike]) -> dict[str, np.ndarray]:
    """Every combination of the axes' values."""
    if len(axes) != 2:
        raise InputError(f"a map needs the values of two parameters, not of {len(axes)}")
    values = [numbers(name, axis).ravel() for name, axis in axes.items()]
    if (cells := math.prod(map(len, values))) > MAX_CELLS:
        raise InputError(f"a map can have {MAX_CELLS:,} cells, not {cells:,}; give fewer values")
    return {name: cells.ravel() for name, cells in zip(axes, np.meshgrid(*values), strict=True)}


def regime_table(cells: Mapping[str, np.ndarray], present: np.ndarray) -> pd.DataFrame:
    """The cells, a true-or-false column for each regime, and `regimes`, which names those true."""
    labels = pd.Categorical.from_codes(np.array([8, 4, 2, 1]) @ present, _LABELS)
    columns = dict(zip(REGIMES, present, strict=True))
    return pd.DataFrame({**cells, **columns, "regimes": labels.remove_unused_categories()})
