"""Committed agents, who always speak or never change their opinion. This is our extension."""

import numbers
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd

from abm.engine.agent import PairAgent
from abm.engine.assembly import engine_of
from abm.engine.model import PairModel
from abm.engine.parameters.per_agent import Values, share_of
from abm.engine.population.declarations import State
from abm.engine.seeds import seed_for
from abm.errors import InputError
from abm.parameters import Param


class CommittableAgent(PairAgent):
    """An agent who may be committed. What that means is up to her `interact`.

    Examples
    --------
    >>> ann, bob = abm.DeffuantModel(n=2, opinion=[0.4, 0.5], committed=[True, False]).agents
    >>> ann.interact(bob)
    >>> ann.opinion, bob.opinion
    (0.4, 0.45)
    """

    committed = State(0, 1)
    """1 if she is committed, and otherwise 0."""


class CommittableModel(PairModel):
    """A model whose agents honour `committed`.

    Examples
    --------
    >>> class Copier(abm.CommittableAgent, abm.OpinionAgent):
    ...     def interact(self, other):
    ...         if not self.committed:
    ...             self.opinion = other.opinion
    >>> class Copying(abm.OpinionModel, abm.CommittableModel):
    ...     agent_class = Copier
    >>> int(Copying(n=50, committed=0.1).state["committed"].sum())
    5
    """

    committed: Annotated[
        float, Param("Share of agents who never waver (our extension).", 0, 1, live=True)
    ] = 0.0
    committed_by: Annotated[
        Literal["random", "degree"],
        Param(
            "Commit a share at random, or those whom others pick with the most weight.",
            needs="committed",
            before_setup=True,
        ),
    ] = "random"
    committed_group: Annotated[
        int | None,
        Param(
            "The group that a committed share is taken from, if only one.",
            1,
            1000,
            per_agent=False,
            needs="committed",
            before_setup=True,
        ),
    ] = None
    measure_committed: Annotated[bool, Param("Count committed agents in the measures.")] = True

    def _own_forms(self) -> dict[str, Callable[[Any], Values]]:
        return super()._own_forms() | {"committed": self._read_committed}

    def _read_committed(self, given: Any) -> Values:
        """`committed` is a share, a list of nodes, or a yes or no for each node."""
        if isinstance(given, numbers.Real) and not given:
            return 0.0
        flags = np.zeros(self.network.n)
        if isinstance(given, numbers.Real):
            flags[self._candidates[: round(float(given) * len(self._candidates))]] = 1
        else:
            flags[self._listed(given)] = 1
        return flags

    def _check_values(self, given: Mapping[str, object]) -> None:
        super()._check_values(given)
        if isinstance(share := given.get("committed", 0), numbers.Real):
            if share:
                share_of("committed", float(share), len(self._candidates))
        elif self.committed_group or self.committed_by != "random":
            name = "committed_group" if self.committed_group else "committed_by"
            raise InputError(f"{name} is for a share of committed agents, not a list")

    @cached_property
    def _candidates(self) -> np.ndarray:
        """The order in which agents are committed. A larger share includes a smaller one."""
        pool = np.arange(self.network.n)
        if self.committed_group:
            if not self.groups:
                raise InputError("committed_group needs groups; give group= too")
            if self.committed_group > len(self.groups.labels):
                raise InputError(f"committed_group must be from 1 to {len(self.groups.labels)}")
            pool = pool[self.groups.codes == self.committed_group - 1]
        # Shuffled first, so that ties in degree do not favour the first nodes.
        np.random.default_rng(seed_for(self.seed, "committed")).shuffle(pool)
        if self.committed_by == "degree":
            pool = pool[np.argsort(-self.network.strength[pool], kind="stable")]
        return pool

    def _listed(self, given: Any) -> np.ndarray:
        """Read a list of node labels, or a yes or no for each node."""
        if not isinstance(given, str | Mapping | pd.Series):
            given = list(given)
            if not all(isinstance(entry, Hashable) for entry in given):
                raise InputError("committed must be a share, or a flat list of nodes")
            is_yes_or_no = any(isinstance(entry, bool | np.bool_) for entry in given)
            if len(set(given)) == len(given) and not is_yes_or_no:
                positions = self.network.positions(given)
                if (positions < 0).any():
                    stranger = given[positions.argmin()]
                    raise InputError(f"committed lists {stranger!r}, which is not a node")
                return positions
            if len(given) != self.network.n:
                raise InputError(
                    "committed must list each node once, or have 0 or 1 for every node"
                )
        reader = engine_of(self).reader
        flags = np.asarray(reader.read_usual_forms(reader.parameters["committed"], given))
        if (flags % 1).any():
            raise InputError("committed must be 0 or 1 for every node, with nothing in between")
        return np.flatnonzero(flags)

    def _is_measured(self, states: np.ndarray) -> np.ndarray | None:
        if self.measure_committed:
            return None
        is_measured = self.for_each_agent(_is_committed, states) == 0
        if not is_measured.any(axis=1).all():
            raise InputError("everyone is committed, so measure_committed=false leaves nobody")
        return is_measured

    def _arrange_columns(self, columns: dict[str, Any]) -> dict[str, Any]:
        """With `committed` as yes or no, and only where somebody is."""
        columns = super()._arrange_columns(columns)
        committed = columns.pop("committed") != 0
        return {**columns, "committed": committed} if committed.any() else columns


def _is_committed(agent: CommittableAgent) -> float:
    return agent.committed
