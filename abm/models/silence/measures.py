"""Who speaks, agent by agent and group by group."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from abm.engine.model import PairModel
from abm.models.silence.rule import Speaker
from abm.support.numba_cache import njit

_GOLDEN = (math.sqrt(5) - 1) / 2
_TINY = 1e-12


def chances_of_speaking(
    model: PairModel, states: np.ndarray, trials: int | None = None
) -> np.ndarray:
    """Each agent's probability of speaking, by her own `p_express` or her own `speaks`."""
    return model.for_each_agent(_chance, states, trials or max(4, 512 // model.network.n))


def _chance(agent: Speaker, trials: int) -> float:
    if type(agent).speaks is Speaker.speaks:
        return agent.p_express
    return _tried_chance(agent, trials)


def _tried_chance(agent: Speaker, trials: int) -> float:
    """Only `speaks` knows what it does, so it is tried on noise that is spread evenly.

    The noise at which `p_express` would have her speak is tried apart from the rest. That makes the
    result exact for a `speaks` that keeps the usual decision, or always overrules it. Agents get
    different points, so that the errors cancel in a group's mean.
    """
    p, offset = agent.p_express, (agent.index + 0.5) * _GOLDEN % 1
    kept, added = 0, 0
    for trial in range(trials):
        place = (trial + offset) / trials
        kept += bool(agent.speaks(_logit(p * place)))
        added += bool(agent.speaks(_logit(p + (1 - p) * place)))
    return p * (kept / trials) + (1 - p) * (added / trials)


def _logit(chance: float) -> float:
    chance = min(max(chance, 1e-300), 1 - _TINY)
    return math.log(chance / (1 - chance))


def group_measures(
    states: np.ndarray, groups: int, chances: np.ndarray, heard: np.ndarray
) -> dict[str, np.ndarray]:
    """Each group's mean Q (eq. 25), mean chance of speaking and share of all that is said.

    A group's letter in the regime is "e" if it takes more than half of its chances, and else "s".
    """
    q, expressing, voice = _by_group(states, groups, chances)
    if heard is not chances:  # some agents have more turns than others
        voice = _by_group(states, groups, heard)[2]
    # NaN is a group of only committed agents who are left out of the measures. They always speak.
    letters = np.where(expressing.T <= 0.5, "s", "e")
    return {
        **{f"q{g + 1}": q[g] for g in range(groups)},
        **{f"expressing{g + 1}": expressing[g] for g in range(groups)},
        **{f"voice_share{g + 1}": voice[g] for g in range(groups if groups > 2 else 1)},
        "regime": letters.ravel().view(f"U{groups}"),
    }


def voice_share(measures: Mapping[str, Any], group: int) -> float:
    """A group's share of the public voice. Of two groups, only the first has a measure for it."""
    return measures.get(f"voice_share{group}", 1 - measures["voice_share1"])


@njit(cache=True, nogil=True, error_model="numpy")
def _by_group(states: np.ndarray, groups: int, chances: np.ndarray) -> np.ndarray:
    result, sums = np.empty((3, groups, len(states))), np.empty((groups, 3))
    for row in range(len(states)):
        sums[:] = 0
        # In chunks, because the rounding error of a sum grows with its length.
        for start in range(0, states.shape[1], 512):
            _add_by_group(states[row, start : start + 512], chances[row, start:], sums)
        spoken = sums[:, 1].sum()
        for g in range(groups):
            result[0, g, row] = sums[g, 0] / sums[g, 2]
            result[1, g, row] = sums[g, 1] / sums[g, 2]
            result[2, g, row] = sums[g, 1] / spoken
    return result


@njit(cache=True, nogil=True)
def _add_by_group(agents: np.ndarray, p: np.ndarray, sums: np.ndarray) -> None:
    """Members of a group mostly stand together, so each run of them is added up in registers."""
    k, one, size = np.uint64(0), np.uint64(1), np.uint64(len(agents))  # unsigned is quicker
    while k < size:
        first, code, q, spoken = k, agents[k].group_code, 0.0, 0.0
        while k < size and agents[k].group_code == code:
            q, spoken, k = q + agents[k].q, spoken + p[k], k + one
        if not 0 <= code < len(sums):
            raise ValueError("an agent's group_code is not one of the model's groups")
        sums[int(code), 0] += q
        sums[int(code), 1] += spoken
        sums[int(code), 2] += k - first
