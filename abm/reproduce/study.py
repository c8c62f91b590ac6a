"""What the function behind a figure is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from abm.engine.seeds import SEED_LIMIT
from abm.reproduce.claims import Claim


@dataclass(frozen=True)
class Scale:
    """How much to simulate, and from which seed."""

    quick: bool
    seed: int

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def seeds(self, purpose: str, count: int) -> list[int]:
        """Seeds for one set of runs. They do not depend on what else the report holds."""
        sequence = np.random.SeedSequence(self.seed, spawn_key=tuple(purpose.encode()))
        return np.random.default_rng(sequence).integers(SEED_LIMIT, size=count).tolist()


class Study(NamedTuple):
    figure: Figure
    caption: str
    data: pd.DataFrame
    """What the figure shows."""
    claims: list[Claim]
    more_data: dict[str, pd.DataFrame]
    """Further tables, each under the word that ends its file's name."""


def stack(tables: Mapping[Any, pd.DataFrame], name: str) -> pd.DataFrame:
    """One table, whose first column says which of these each row came from."""
    return pd.concat(tables, names=[name]).reset_index(level=0).reset_index(drop=True)
