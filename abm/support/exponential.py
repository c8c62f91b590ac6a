"""An exponential function that compiled loops can work out for several numbers at once."""

import math

import numpy as np

from abm.support.numba_cache import njit

_LOG2_E = 1 / math.log(2)
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # n * high is exact
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest whole number in the low bits
_C = tuple(1 / math.factorial(power) for power in range(14))


@njit(cache=True, forceinline=True)
def exp_of_negative(x: float) -> float:
    """e^x for x ≤ 0, to a few units in the last place, and exactly 0 below -708.

    A call to libm's `exp` would stop a loop from being vectorised. With x = n ln 2 + r, this is 2^n
    times the Taylor series of e^r, grouped so that its terms can be worked out side by side.
    """
    shifted = x * _LOG2_E + _ROUNDER
    n = shifted - _ROUNDER
    r = x - n * _LN2_HIGH - n * _LN2_LOW
    r2 = r * r
    r4 = r2 * r2
    low = (_C[2] + _C[3] * r) + (_C[4] + _C[5] * r) * r2
    middle = (_C[6] + _C[7] * r) + (_C[8] + _C[9] * r) * r2
    high = (_C[10] + _C[11] * r) + (_C[12] + _C[13] * r) * r2
    series = 1 + (r + r2 * (low + r4 * (middle + r4 * high)))
    power = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return 0.0 if x < -708 else series * power


@njit(cache=True, forceinline=True, error_model="numpy")
def expit(x: float) -> float:
    """1 / (1 + e^-x), with all its digits in both tails."""
    odds = exp_of_negative(-abs(x))
    return (1.0 if x > 0 else odds) / (1 + odds)


def happens(chance: float, noise: float) -> bool:
    """Decide an event that has this chance, given a standard logistic random number.

    If the chance came from `expit`, compiled code compares its log-odds with the noise. That is the
    same decision, and needs no exponential.
    """
    return chance > expit(noise)
