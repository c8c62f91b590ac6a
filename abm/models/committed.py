"""Committed agents, who always speak or never change their opinion. This is our extension."""

import numbers
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.models.agent import PairAgent, State
from abm.models.base import PairModel
from abm.parameters import Param


class CommittableAgent(PairAgent):
    committed = State(0, 1)
    """1 if she is committed, and otherwise 0."""


class CommittableModel(PairModel):
    """A model whose rule honours `committed`."""

    committed: Annotated[
        float,
        Param("Share of agents who are committed, or a list of them.", 0, 1, per_agent=True),
    ] = 0.0
    committed_by: Annotated[
        Literal["random", "degree"],
        Param("Commit a share at random, or those whom others pick with the most weight."),
    ] = "random"
    measure_committed: Annotated[bool, Param("Count committed agents in the measures.")] = True

    def setup(self) -> None:
        super().setup()
        if not isinstance(self.committed, numbers.Real):
            self.state["committed"][self._listed(self.committed)] = 1
        elif self.committed:
            pool = self._candidates()
            # Shuffled first, so that ties in degree do not favour the first nodes.
            np.random.default_rng(self.seed_for("committed")).shuffle(pool)
            if self.committed_by == "degree":
                pool = pool[np.argsort(-self.network.strength[pool], kind="stable")]
            self.state["committed"][pool[: round(self.committed * len(pool))]] = 1

    def _candidates(self) -> np.ndarray:
        """The agents that a committed share is taken from."""
        return np.arange(self.network.n)

    def _listed(self, given: Any) -> np.ndarray:
        """Read a list of node labels, or a yes or no for each node."""
        if isinstance(given, str | dict | pd.Series):
            return np.flatnonzero(self.per_agent("committed"))
        given = list(given)
        if given and all(isinstance(entry, bool | np.bool_) for entry in given):
            return np.flatnonzero(self.per_agent("committed"))
        # As text, since a file's node "7" is typed as 7.
        position = {str(label): k for k, label in enumerate(self.network.labels)}
        try:
            return np.array([position[str(label)] for label in given], dtype=int)
        except KeyError as error:
            raise InputError(f"committed lists {error}, which is not a node") from None

    def counted(self, agents: np.ndarray) -> np.ndarray:
        if self.measure_committed:
            return agents
        if agents["committed"].all():
            raise InputError("everyone is committed, so measure_committed=false leaves nobody")
        return agents[agents["committed"] == 0]

    def _measure(self, states: np.ndarray) -> dict[str, np.ndarray]:
        if self.measure_committed:
            return self.measure(states)
        rows = [self.measure(self.counted(row)[np.newaxis]) for row in states]
        return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}

    def agent_columns(self) -> dict[str, Any]:
        """With `committed` as yes or no, and only where somebody is."""
        columns = super().agent_columns()
        committed = columns.pop("committed") != 0
        return {**columns, "committed": committed} if committed.any() else columns
