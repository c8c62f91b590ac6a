"""Choose the values of a parameter at which to solve, so that no event goes unseen.

All fixed points are solved for at each value, so no branch is missed for want of a starting point.
Values are added wherever neighbours do not match one to one, or a near miss might hide a pair of
events. What still does not match across the narrowest gap is an event.
"""

from collections.abc import Callable

import numpy as np

from abm.errors import InputError
from abm.theory.roots import Roots

Solver = Callable[[np.ndarray], Roots]

FIRST_VALUES = 161
MOST_VALUES = 20_000
NARROWEST = 1e-12
"""The gap at which splitting stops, relative to the parameter where that is above 1."""
FARTHEST = 0.03
"""How far a root may move between two values and still be known again."""
LEAST_SLACK = 1e-8
"""A root with an eigenvalue nearer to 0 than this is blurred by rounding."""


def scan(ends: tuple[float, float], roots_at: Solver) -> tuple[np.ndarray, Roots]:
    """The values and the roots at each. Every gap that `is_broken` is narrow and holds events."""
    low, high = np.arcsinh(ends)  # even steps near 0, geometric ones beyond
    values = np.sinh(np.linspace(low, high, FIRST_VALUES))
    values[[0, -1]] = ends
    roots = roots_at(values)
    while len(values) < MOST_VALUES:
        gaps, links = np.diff(values), pair_up(roots)
        broken = is_broken(roots, links)
        blurred = _is_blurred(roots)
        narrowest = _narrowest(values[1:]) * np.where(blurred[:-1] & blurred[1:], 4000, 1)
        split = (broken | _may_hide(values, roots, links)) & (gaps > narrowest)
        if not split.any():
            return _open_windows(values, roots, np.flatnonzero(broken), roots_at)
        more = _cuts(values, roots, np.flatnonzero(split))
        values, roots = _merge(values, roots, more, roots_at(more))
    raise InputError(
        "over part of this span the fixed points stay too close to a bifurcation to be told apart; "
        "narrow the span, or change another parameter a little"
    )


def pair_up(roots: Roots) -> np.ndarray:
    """For each root but the last value's, its index at the next value, or -1 if it has none."""
    # Far-off roots, which only huge costs give, are compared on a logarithmic scale.
    x, y = np.fmin(np.arcsinh(roots.q), 1e3).transpose(2, 0, 1)  # NaN goes far away

    def distances(rows: np.ndarray, slots: np.ndarray, others: np.ndarray) -> np.ndarray:
        return abs(x[others] - x[rows, slots, None]) + abs(y[others] - y[rows, slots, None])

    rows, slots = np.nonzero(roots.found[:-1])
    ahead = distances(rows, slots, rows + 1)
    onward = ahead.argmin(axis=1)
    mutual = distances(rows + 1, onward, rows).argmin(axis=1) == slots
    close = ahead[np.arange(len(rows)), onward] < FARTHEST
    links = np.full(roots.found[1:].shape, -1)
    links[rows, slots] = np.where(mutual & close, onward, -1)
    return links


def _is_blurred(roots: Roots) -> np.ndarray:
    """For each value, whether rounding could have moved its roots or changed their number."""
    return (roots.slack < LEAST_SLACK).any(axis=1) | (roots.margin < 1e-14)


def _narrowest(values: np.ndarray) -> np.ndarray:
    return NARROWEST * np.maximum(1, abs(values))


def _cuts(values: np.ndarray, roots: Roots, gaps: np.ndarray) -> np.ndarray:
    """Three new values in each gap: its quarters, or its middle and both sides of a likely fold."""
    widths = values[gaps + 1] - values[gaps]
    before, after = (np.clip(roots.margin[side], 1e-300, 1) for side in (gaps, gaps + 1))
    # The margin falls in a straight line to 0 at a fold, and the narrower the gap the straighter.
    guess, doubt = before / (before + after), np.sqrt(widths / np.maximum(1, abs(values[gaps]))) / 2
    fold = (roots.found[gaps] != roots.found[gaps + 1]).any(axis=1) & (
        before + after < 100 * widths
    )
    shares = np.where(fold, [guess - doubt, guess + doubt], [[0.25], [0.75]]).clip(1e-3, 1 - 1e-3)
    return np.r_[values[gaps] + widths / 2, (values[gaps] + widths * shares).ravel()]


def _merge(
    values: np.ndarray, roots: Roots, more: np.ndarray, found: Roots
) -> tuple[np.ndarray, Roots]:
    values, order = np.unique(np.concatenate([values, more]), return_index=True)
    return values, Roots(*(np.concatenate(pair)[order] for pair in zip(roots, found, strict=True)))


def keeps_kind(roots: Roots, links: np.ndarray) -> np.ndarray:
    """For each root but the last value's, whether it goes on to the next value unchanged."""
    kinds = roots.unstable_directions
    return (links >= 0) & (kinds[:-1] == np.take_along_axis(kinds[1:], links, axis=1))


def is_broken(roots: Roots, links: np.ndarray) -> np.ndarray:
    """For each gap, whether a root on either side has no counterpart of its own kind."""
    counts = roots.found.sum(axis=1)
    return keeps_kind(roots, links).sum(axis=1) < np.maximum(counts[:-1], counts[1:])


def _may_hide(values: np.ndarray, roots: Roots, links: np.ndarray) -> np.ndarray:
    """For each gap, whether it is beside a dip that could conceal two events that undo each other.

    On a branch such a dip shows in an eigenvalue. Away from all branches it shows in the margin.
    """
    slack = roots.slack + LEAST_SLACK  # the floors keep rounding errors from looking like dips
    change = np.where(links >= 0, np.take_along_axis(slack[1:], links, axis=1) / slack[:-1], np.nan)
    dips = _is_dip(change[:-1], np.take_along_axis(change[1:], links[:-1], axis=1)).any(axis=1)
    margin = np.minimum(roots.margin, 1) + 1e-13
    in_reach = margin[1:-1] < 4 * (values[2:] - values[:-2])
    # The margin also dips at an event, but that gap is being split anyway.
    steady = np.diff(roots.found.sum(axis=1)) == 0
    in_reach &= steady[:-1] & steady[1:]
    dips |= in_reach & _is_dip(margin[1:-1] / margin[:-2], margin[2:] / margin[1:-1])
    return np.r_[dips, False] | np.r_[False, dips]


def _is_dip(inward: np.ndarray, onward: np.ndarray) -> np.ndarray:
    """Whether a quantity that changes by these two factors has a minimum that might reach 0."""
    return (inward <= 1) & (onward >= 1) & ((inward < 0.85) | (onward > 1 / 0.85))


def _open_windows(
    values: np.ndarray, roots: Roots, gaps: np.ndarray, roots_at: Solver
) -> tuple[np.ndarray, Roots]:
    """Widen each gap that holds events, until the roots on both sides are sharp."""
    if not len(gaps):
        return values, roots
    centres = (values[gaps] + values[gaps + 1]) / 2
    reach = np.maximum(2 * _narrowest(centres), values[gaps + 1] - values[gaps])
    while True:
        sides = np.clip([centres - reach, centres + reach], values[0], values[-1])
        blurred = _is_blurred(roots_at(sides.ravel())).reshape(sides.shape)
        widen = blurred.any(axis=0) & (reach < 1e5 * _narrowest(centres))
        if not widen.any():
            break
        reach[widen] *= 4
    low, high = np.sort(sides)
    apart = low[1:] > high[:-1]  # windows that overlap become one
    low, high = low[np.r_[True, apart]], high[np.r_[apart, True]]
    outside = ~((values[:, None] > low) & (values[:, None] < high)).any(axis=1)
    kept, edges = Roots(*(column[outside] for column in roots)), np.concatenate([low, high])
    return _merge(values[outside], kept, edges, roots_at(edges))
