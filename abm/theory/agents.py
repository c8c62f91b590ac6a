"""A mean field with one equation for each agent, on any network. This is our extension.

    dQᵢ/dt = αᵢ pᵢ (Σⱼ Wᵢⱼ sᵢⱼ pⱼ − cᵢ − Qᵢ),    with t in rounds

Wᵢⱼ is the chance that i picks j, and sᵢⱼ is +1 within a group and −1 between groups. It is eqs
22-24 with the network's own weights, and is what the simulation becomes as α goes to 0. For an
agent with nobody to pick, the sum is 0. W allows for her feed, and her rate for her activity.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from abm.errors import InputError
from abm.models.silence.model import SilenceModel
from abm.networks.blocks import BlockNetwork
from abm.networks.group_names import name_groups
from abm.parameters import Parameter

MAX_TIME = 100_000
_ROUNDS = Parameter(name="rounds", kind=float, low=0)

Heard = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From everyone's p to each agent's weighted sum of it, in her own group and in the others."""


def agent_mean_field(model: SilenceModel, rounds: float) -> pd.DataFrame:
    """Predict each agent's state this many rounds from now, without running the model.

    The table is indexed like `model.agent_frame()`, with the columns group, q, p_express and
    silent, which is true where she is more likely to keep silent than to speak. If some agents
    have nobody to pick, the column alone says who.

    Parameters
    ----------
    model
        A silence model on any network, with fixed ties and no schedule. It is not changed.
    rounds
        How far ahead to predict.

    Examples
    --------
    >>> model = SilenceModel(network="karate", cost=0.9)
    >>> bool(agent_mean_field(model, rounds=2000).silent.all())
    True
    """
    from scipy.integrate import RK45

    alpha, beta, cost = map(model.per_agent, ("alpha", "beta", "cost"))
    fastest = float(np.max(alpha))
    duration = fastest * _ROUNDS.check(rounds)
    if duration > MAX_TIME:
        raise InputError(f"alpha times rounds can be {MAX_TIME:,} at most, not {duration:,.0f}")
    if model.schedule:
        raise InputError("the mean field keeps its parameters fixed; leave out the schedule")
    check_fixed_ties(model)
    network, codes = model.network, model.groups.codes
    blocks = isinstance(network, BlockNetwork)
    heard = _in_blocks(network, codes) if blocks else _on_edges(network.matrix, codes)
    agreeing, dissenting = _chances_per_weight(*heard(np.ones(network.n)), model.per_agent("feed"))
    activity = model.per_agent("activity")
    pace = alpha / (fastest or 1) * activity / np.mean(activity)
    committed = model.per_agent("committed") != 0

    def speaking(q: np.ndarray) -> np.ndarray:
        return np.where(committed, 1, expit(beta * q))

    def rates(_: float, q: np.ndarray) -> np.ndarray:
        own, others = heard(p := speaking(q))
        return pace * p * (agreeing * own - dissenting * others - cost - q)

    # Stepped by hand, because solve_ivp would keep every agent's state at every step.
    solver = RK45(rates, 0, model.state["q"].copy(), duration, rtol=1e-6, atol=1e-8)
    while solver.status == "running":
        solver.step()
    p = speaking(solver.y)
    predicted = model.agent_frame()[["group"]].assign(q=solver.y, p_express=p, silent=p < 0.5)
    if network.some_are_alone:
        predicted["alone"] = network.is_alone
    predicted.attrs["groups"] = list(model.groups.labels)
    return predicted


def rows_by_group(predicted: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Split the table of `agent_mean_field` by the groups' names, in the model's order."""
    labels = predicted.attrs.get("groups") or sorted(predicted["group"].unique())
    parts = (predicted[predicted["group"] == label] for label in labels)
    return dict(zip(name_groups(labels), parts, strict=True))


def check_fixed_ties(model: SilenceModel) -> None:
    """Refuse a model whose ties move, or that replays timed contacts. No theory covers those."""
    if model.ties_move or model.driver.meetings.turn_options.replays:
        raise InputError(
            "the theory keeps its ties fixed; leave out unfollow, or set replay to false"
        )


def _chances_per_weight(own: np.ndarray, others: np.ndarray, feed: Any) -> tuple[Any, Any]:
    """The chance of meeting a neighbour of her own group, and of another, for each unit of weight.

    She meets another group only if all that her feed offers her are from one.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        across = (others / (own + others)) ** feed
        return np.where(own > 0, (1 - across) / own, 0), np.where(others > 0, across / others, 0)


def _on_edges(matrix: sparse.csr_array, groups: np.ndarray) -> Heard:
    agree = np.repeat(groups, np.diff(matrix.indptr)) == groups[matrix.indices]
    within, across = (
        sparse.csr_array(
            (matrix.data * kept, matrix.indices, matrix.indptr), matrix.shape, copy=True
        )
        for kept in (agree, ~agree)
    )
    within.eliminate_zeros()
    across.eliminate_zeros()
    return lambda p: (within @ p, across @ p)


def _in_blocks(network: Any, groups: np.ndarray) -> Heard:
    """From sums over blocks, since their matrix would have N² entries."""
    blocks, weights = network.blocks, network.weights
    shape = len(weights), int(groups.max()) + 1
    cells = np.ravel_multi_index((blocks, groups), shape)
    to_herself = np.diag(weights)[blocks]  # she never picks herself

    def heard(p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_group = weights @ np.bincount(cells, p, np.prod(shape)).reshape(shape)
        others = by_group @ (1 - np.eye(shape[1]))
        return by_group.ravel()[cells] - to_herself * p, others.ravel()[cells]

    return heard
