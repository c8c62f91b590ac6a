"""Opinion clusters: the peaks of the smoothed histogram of opinions.

A peak counts if its prominence is at least a tenth of the tallest peak's height, and if it stands
out from sampling noise. Counting by gaps between opinions does not work, because a few stragglers
chain clusters into a false consensus.
"""

import math

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.models.peak_evidence import peaks_beyond_noise
from abm.support.numba_cache import njit

_LEAST_PROMINENCE = 0.1
_BINS_PER_BANDWIDTH = 4
_REACH = 4 * _BINS_PER_BANDWIDTH  # the Gaussian is cut off at four standard deviations
_MOST_BINS = 1_000_000
_OFFSETS = np.arange(-_REACH, _REACH + 1) / _BINS_PER_BANDWIDTH
_GAUSSIAN = np.exp(-0.5 * _OFFSETS**2)


def find_clusters(opinions: np.ndarray, bandwidth: float = 0.02) -> pd.DataFrame:
    """A row for each cluster: the `opinion` at its peak, and its `share` of the agents.

    Neighbouring clusters are divided at the lowest point between their peaks. Opinions that are
    spread evenly have no clusters, and give no rows.

    Parameters
    ----------
    opinions
        The opinion of each agent.
    bandwidth
        The s.d. of the Gaussian that smooths the histogram.

    Examples
    --------
    >>> find_clusters(np.repeat([0.2, 0.8], [25, 75])).share.tolist()
    [0.25, 0.75]
    """
    if not np.size(opinions):
        raise InputError("there are no opinions in which to find clusters")
    places, shares = clusters(np.asarray(opinions, dtype=float).ravel(), bandwidth)
    return pd.DataFrame({"opinion": places, "share": shares})


@njit(cache=True, nogil=True, error_model="numpy")
def clusters(opinions: np.ndarray, bandwidth: float) -> tuple[np.ndarray, np.ndarray]:
    """The place and the share of each cluster."""
    width = bandwidth / _BINS_PER_BANDWIDTH
    low, high, outside = 0.0, 1.0, 0
    for k in range(len(opinions)):
        outside += not (opinions[k] >= 0) & (opinions[k] <= 1)
    if outside:
        # A loop compiles half a second sooner than `opinions.min()` and `opinions.max()`.
        low, high = math.inf, -math.inf
        for opinion in opinions:
            low, high = min(low, opinion), math.inf if math.isnan(opinion) else max(high, opinion)
    if not (high - low) / width < _MOST_BINS:
        raise InputError("opinions are not finite, or span too many bandwidths to find clusters")
    # Empty bins at each end let a peak at the very edge count.
    origin, scale = np.floor(low / width) - _REACH - 1.5, 1 / width
    counts = np.zeros(int(high * scale - origin) + _REACH + 2, np.int32)
    for k in range(len(opinions)):
        counts[np.uint32(opinions[k] * scale - origin)] += 1
    density = np.zeros(len(counts))
    before, so_far = np.empty(len(counts) + 1, np.int64), 0  # the number of agents before each bin
    before[-1] = len(opinions)
    for k in range(len(counts)):
        before[k] = so_far
        if counts[k]:
            so_far += counts[k]
            for offset in range(len(_GAUSSIAN)):
                density[np.uint64(k - _REACH + offset)] += counts[k] * _GAUSSIAN[offset]

    peaks = peaks_beyond_noise(_prominent_peaks(density), before, density, width)
    places, shares = np.empty(len(peaks)), np.empty(len(peaks))
    start = 0
    for k, peak in enumerate(peaks):
        stop = peak + density[peak : peaks[k + 1]].argmin() if k + 1 < len(peaks) else len(counts)
        places[k] = (peak + origin + 0.5) * width
        shares[k] = (before[stop] - before[start]) / len(opinions)
        start = stop
    return places, shares


@njit(cache=True, nogil=True)
def _prominent_peaks(density: np.ndarray) -> np.ndarray:
    """The tops between which the curve falls and rises again by the least prominence.

    These are `scipy.signal.find_peaks`'s, found in one pass and with no call into Python, except
    that two equal tops with a shallow dip between them are one peak.
    """
    tallest = 0.0
    for height in density:
        tallest = max(tallest, height)
    drop = _LEAST_PROMINENCE * tallest
    peaks, found = np.empty(len(density), np.int64), 0
    extreme, rising = 0, False
    for k in range(len(density)):
        change = density[k] - density[extreme] if rising else density[extreme] - density[k]
        if change > 0:
            extreme = k
        elif -change >= drop:
            peaks[found] = extreme
            found += rising
            extreme, rising = k, not rising
    return peaks[:found]
