"""Who speaks, group by group."""

import numpy as np
from numba import njit

from abm.models.silence.rule import p_express

_CHUNK = 512


def regime(*q: float) -> str:
    """A letter for each group's Q: "e" where it is more likely to express than not, else "s"."""
    return str(_regimes(np.array([q]))[0])


def _regimes(q: np.ndarray) -> np.ndarray:
    """The regime of each row. A group with nobody to measure counts as silent."""
    return np.where(q > 0, "e", "s").ravel().view(f"U{q.shape[1]}")


def group_measures(states: np.ndarray, groups: int, beta: float) -> dict[str, np.ndarray]:
    """Each group's mean Q (eq. 25), mean chance of speaking and share of all that is said."""
    q, expressing, voice = _by_group(states, groups, beta)
    return {
        **{f"q{g + 1}": q[g] for g in range(groups)},
        **{f"expressing{g + 1}": expressing[g] for g in range(groups)},
        **{f"voice_share{g + 1}": voice[g] for g in range(groups if groups > 2 else 1)},
        "regime": _regimes(q.T),
    }


@njit(cache=True, nogil=True, error_model="numpy")
def chances(agents: np.ndarray, beta: float, out: np.ndarray) -> None:
    """Write each agent's probability of speaking into `out`."""
    for k in range(len(agents)):
        p = p_express(agents[k].q, beta)
        out[k] = 1.0 if agents[k].committed else p


@njit(cache=True, nogil=True, error_model="numpy")
def _by_group(states: np.ndarray, groups: int, beta: float) -> np.ndarray:
    result = np.empty((3, groups, len(states)))
    sums, p = np.empty((groups, 3)), np.empty(_CHUNK)
    for row in range(len(states)):
        sums[:] = 0
        for start in range(0, states.shape[1], _CHUNK):
            agents = states[row, start : start + _CHUNK]
            chances(agents, beta, p)
            _add_by_group(agents, p, sums)
        spoken = sums[:, 1].sum()
        for g in range(groups):
            result[0, g, row] = sums[g, 0] / sums[g, 2]
            result[1, g, row] = sums[g, 1] / sums[g, 2]
            result[2, g, row] = sums[g, 1] / spoken
    return result


@njit(cache=True, nogil=True)
def _add_by_group(agents: np.ndarray, p: np.ndarray, sums: np.ndarray) -> None:
    """Members of a group mostly stand together, so each run of them is added up in registers."""
    k = 0
    while k < len(agents):
        first, code, q, spoken = k, agents[k].group_code, 0.0, 0.0
        while k < len(agents) and agents[k].group_code == code:
            q, spoken, k = q + agents[k].q, spoken + p[k], k + 1
        if not 0 <= code < len(sums):
            raise ValueError("an agent's group_code is not one of the model's groups")
        sums[int(code), 0] += q
        sums[int(code), 1] += spoken
        sums[int(code), 2] += k - first
