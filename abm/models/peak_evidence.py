"""Tells the peaks of a histogram of opinions from the bumps that any random sample has.

Each test asks whether the bins around a peak hold more agents than they would if agents fell at
random over those bins and some others. The evidence is the log of the likelihood ratio. Windows of
several widths are tried, so that a few agents of one mind count, and so does a broad hill.
"""

import math

import numpy as np

from abm.support.numba_cache import njit

_LEAST_EVIDENCE = 9.0
"""With this, fewer than 1 in 100 even spreads of ten or more agents show a cluster."""
_LEAST_EXCESS = 1.1
"""A window must also be a tenth fuller than chance, as in a huge sample any bump is significant."""
NARROW_SD = 0.11
"""Opinions with a smaller s.d. are a cluster whatever their shape, being so close together."""
_USUAL_BIN_WIDTH = 0.005
_FOOT = 4
"""The agents within so many bins of a peak, which is one bandwidth, are at that peak."""


@njit(cache=True, nogil=True, error_model="numpy")
def peaks_beyond_noise(
    peaks: np.ndarray, before: np.ndarray, density: np.ndarray, bin_width: float
) -> np.ndarray:
    """Keep the peaks that real valleys divide. If one is left, it must rise above an even spread.

    `peaks` are bins of the smoothed histogram `density`. `before` has the number of agents before
    each bin, and then that of all agents.
    """
    found, valleys = len(peaks), np.empty(len(peaks))
    for k in range(found - 1):
        valleys[k] = _valley_evidence(peaks[k], peaks[k + 1], before, density, bin_width)
    while found > 1:
        weakest = 0
        for k in range(found - 1):
            weakest = k if valleys[k] < valleys[weakest] else weakest
        if valleys[weakest] >= _LEAST_EVIDENCE:
            return peaks[:found]
        # The lower of its two peaks goes, and the valleys on either side of that become one.
        lower = weakest + (density[peaks[weakest + 1]] < density[peaks[weakest]])
        found -= 1
        for k in range(lower, found):
            peaks[k], valleys[k] = peaks[k + 1], valleys[k + 1]
        if 0 < lower < found:
            left, right = peaks[lower - 1], peaks[lower]
            valleys[lower - 1] = _valley_evidence(left, right, before, density, bin_width)
    return peaks[: int(_rises_above_even_spread(peaks[0], before, bin_width))]


@njit(cache=True, nogil=True, error_model="numpy")
def _valley_evidence(
    left: int, right: int, before: np.ndarray, density: np.ndarray, bin_width: float
) -> float:
    """The evidence that the valley between two peaks is emptier than both of them."""
    if right - left > 2 * _FOOT and before[right - _FOOT] == before[left + _FOOT + 1]:
        # Nobody is between them. Beside a cluster of one mind, even one agent then stands apart.
        of_one_mind = max(before[left + 1] - before[left], before[right + 1] - before[right])
        evidence = _evidence(of_one_mind, before[-1], bin_width)
        if evidence >= _LEAST_EVIDENCE:
            return evidence
    floor, k = density[left], left
    while k < right and floor > 0:
        floor, k = min(floor, density[k]), k + 1
    halfway = (floor + min(density[left], density[right])) / 2
    start, stop = left, right + 1
    while density[start] > halfway:
        start += 1
    while density[stop - 1] > halfway:
        stop -= 1
    agents, bins = before[stop] - before[start], stop - start
    of_left = _peak_evidence(left, start - left, before, agents, bins)
    of_right = _peak_evidence(right, right + 1 - stop, before, agents, bins)
    return min(of_left, of_right)


@njit(cache=True, nogil=True, error_model="numpy")
def _peak_evidence(
    peak: int, to_valley: int, before: np.ndarray, in_valley: int, valley_bins: int
) -> float:
    """The best evidence that a window around a peak is fuller than a valley, or enough of it."""
    best, radius = 0.0, 0
    while radius < to_valley and best < _LEAST_EVIDENCE:
        start, stop = max(peak - radius, 0), min(peak + radius + 1, len(before) - 1)
        agents, bins = before[stop] - before[start], stop - start
        best = max(best, _evidence(agents, agents + in_valley, bins / (bins + valley_bins)))
        radius = 2 * radius + 1
    return best


@njit(cache=True, nogil=True, error_model="numpy")
def _rises_above_even_spread(peak: int, before: np.ndarray, bin_width: float) -> bool:
    """Whether some window around a peak is fuller than the opinions' range, or that is narrow."""
    first, last, everyone = 0, len(before) - 2, before[-1]
    while before[first + 1] == 0:
        first += 1
    while before[last] == everyone:
        last -= 1
    span, radius = last - first, 0
    # Finer bins give chance more places at which to raise a peak.
    enough = _LEAST_EVIDENCE + math.log(max(1.0, _USUAL_BIN_WIDTH / bin_width))
    while radius < span:
        start, stop = max(peak - radius, first), min(peak + radius, last) + 1
        agents, chance = before[stop] - before[start], (stop - start) / span
        is_fuller = agents > _LEAST_EXCESS * chance * everyone
        if is_fuller and _evidence(agents, everyone, chance) >= enough:
            return True
        radius += 1 + radius // 2
    total = squares = 0.0
    for k in range(first, last + 1):
        agents, distance = before[k + 1] - before[k], (k - peak) * bin_width
        total, squares = total + agents * distance, squares + agents * distance**2
    return squares / everyone - (total / everyone) ** 2 < NARROW_SD**2


@njit(cache=True, nogil=True, error_model="numpy")
def _evidence(inside: int, agents: int, chance: float) -> float:
    """The evidence that more agents are inside a window than its `chance` of each would give."""
    expected, outside = chance * agents, agents - inside
    if inside <= expected:
        return 0.0
    evidence = inside * math.log(inside / expected)
    return evidence + outside * math.log(outside / (agents - expected)) if outside else evidence
