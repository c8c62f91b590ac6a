"""What the shape of a posterior says about each parameter, in plain words.

Everything is judged on positions in the ranges, from 0 to 1, over which the prior is flat.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from abm.errors import listed
from abm.fitting.priors import Distribution, Range

_PRIOR_SD = 12**-0.5
_WIDE = 0.6
"""A posterior is wide if its standard deviation is more than this share of the prior's."""
_PRESSING = 0.3
"""It presses on an end if its density there is more than this share of its highest."""
_VALLEY = 0.4
"""Two peaks are two modes if the density between them falls below this share of the lower."""
_LEAST_MODE = 0.05
_TRADE_OFF = 0.5
"""Parameters trade off if knowing the others leaves less than this share of one's s.d."""
_FAR_TAIL = 0.005
"""The data are at odds with a prior if they put the median in this share at either end of it."""
_AT_LIMIT = 1e-3
"""A distribution's lowest draw is a little above the lowest value that it can have."""
_BINS = 200


class Finding(NamedTuple):
    """A sentence for a fit's report."""

    text: str
    unidentified: tuple[str, ...]
    """The parameters that do not count as identified because of it."""


def findings_about(ranges: Mapping[str, Range], positions: np.ndarray) -> list[Finding]:
    """List the reasons why parameters are not identified, judging by the posterior's shape."""
    columns = dict(zip(ranges, positions.T, strict=True))
    found = [f for name in ranges for f in _modes(name, ranges[name], columns[name])]
    # Separate modes would pass for a ridge.
    columns = {n: c for n, c in columns.items() if not any(n in f.unidentified for f in found)}
    alone = {name: list(_of_one(name, ranges[name], column)) for name, column in columns.items()}
    in_a_combination: set[str] = set()
    for name in sorted(columns, key=lambda name: -columns[name].std()):
        if name not in in_a_combination and any(f.unidentified for f in alone[name]):
            for finding in _combination(name, ranges, columns):
                found.append(finding)
                in_a_combination |= set(finding.unidentified)
    return found + [finding for findings in alone.values() for finding in findings]


def _of_one(name: str, span: Range, positions: np.ndarray) -> Iterator[Finding]:
    if positions.std() > _WIDE * _PRIOR_SD:
        low, high = span.values(np.quantile(positions, [0.025, 0.975]))
        yield Finding(
            f"The data do not pin {name} down: it may be anywhere from {low:.3g} to {high:.3g}, "
            f"which is most of its {span}.",
            (name,),
        )
        return
    if isinstance(span, Distribution):
        if abs((middle := np.median(positions)) - 0.5) > 0.5 - _FAR_TAIL:
            yield Finding(
                f"The data pull {name} to {span.values(middle):.3g}, in the far tail of its "
                f"{span}, so that prior holds the answer back. Widen it.",
                (name,),
            )
            return
        # Draws pile up at the last positions of a thin tail, although no end is near.
        positions = (span.values(positions) - span.start) / (span.stop - span.start)
    ends = (
        ("lower", span.start, span.parameter.low, positions),
        ("upper", span.stop, span.parameter.high, 1 - positions),
    )
    for side, end, limit, distances in ends:
        if not _presses(distances):
            continue
        start = f"The posterior of {name} presses on the {side} end of its range, {end:g}"
        is_near_limit = abs(end - limit) < _AT_LIMIT * (span.stop - span.start)
        if end == limit or (is_near_limit and isinstance(span, Distribution)):
            yield Finding(f"{start}, beyond which it has no values.", ())
        else:
            yield Finding(f"{start}, so the range decides the answer. Widen it.", (name,))


def _presses(distances: np.ndarray) -> bool:
    """Compare the draws in a window at the end with those in the fullest such window."""
    ordered = np.sort(distances)
    window = np.ptp(np.quantile(ordered, [0.005, 0.995])) / 10
    fullest = (np.searchsorted(ordered, ordered + window) - np.arange(len(ordered))).max()
    return bool(np.searchsorted(ordered, window) > _PRESSING * fullest)


def _modes(name: str, span: Range, positions: np.ndarray) -> Iterator[Finding]:
    from scipy.signal import find_peaks  # slow to import

    counts, edges = np.histogram(positions, _BINS)
    bandwidth = 0.3 * positions.std() / (edges[1] - edges[0])
    density = np.pad(gaussian_filter1d(counts.astype(float), max(bandwidth, 1.0)), 1)
    peaks, shapes = find_peaks(density, prominence=0)
    peaks = peaks[shapes["prominences"] > (1 - _VALLEY) * density[peaks]]
    valleys = [edges[a + density[a:b].argmin()] for a, b in pairwise(peaks)]
    mode_of_draw = np.searchsorted(valleys, positions)
    modes = [
        f"{span.values(np.median(positions[mode_of_draw == mode])):.3g} ({share:.0%})"
        for mode, share in enumerate(np.bincount(mode_of_draw) / len(positions))
        if share >= _LEAST_MODE
    ]
    if len(modes) > 1:
        count = "two" if len(modes) == 2 else len(modes)
        yield Finding(
            f"The posterior of {name} has {count} modes, near {listed(modes)}. "
            "Its mean may lie between them and fit badly, so look at the draws.",
            (name,),
        )


def _combination(
    name: str, ranges: Mapping[str, Range], columns: Mapping[str, np.ndarray]
) -> Iterator[Finding]:
    """Look for a ridge: other parameters that nearly determine this one."""
    others = [other for other in columns if other != name]
    unexplained = _unexplained(name, others, columns)
    if unexplained > _TRADE_OFF:
        return
    for other in tuple(others):  # drop those that add little
        fewer = [kept for kept in others if kept != other]
        if _unexplained(name, fewer, columns) < min(_TRADE_OFF, 1.25 * unexplained + 0.02):
            others = fewer
    names = [each for each in columns if each in (name, *others)]
    values = np.column_stack([ranges[each].values(columns[each]) for each in names])
    yield Finding(
        f"Only a combination of {listed(names)} is identified{_formula(names, values)}. "
        "Fix one of them from other knowledge, or add data that tell them apart.",
        tuple(names),
    )


def _unexplained(name: str, others: list[str], columns: Mapping[str, np.ndarray]) -> float:
    """The share of a parameter's s.d. that a polynomial in the others leaves."""
    target, terms = columns[name], [np.ones(len(columns[name]))]
    scaled = [(columns[other] - columns[other].mean()) / columns[other].std() for other in others]
    for degree in range(1, 4 if len(others) <= 3 else 2):  # few terms, so that none fits noise
        terms += [np.prod(some, axis=0) for some in combinations_with_replacement(scaled, degree)]
    design = np.column_stack(terms)
    residuals = target - design @ np.linalg.lstsq(design, target, rcond=None)[0]
    return float(residuals.std() / target.std())


def _formula(names: list[str], values: np.ndarray) -> str:
    """The weighted sum or the product of powers that varies least, if either varies little."""
    forms = {"sum": values} | ({"product": np.log(values)} if (values > 0).all() else {})
    spectra = {form: np.linalg.eigh(np.corrcoef(table.T)) for form, table in forms.items()}
    form = min(spectra, key=lambda form: spectra[form].eigenvalues[0])
    if spectra[form].eigenvalues[0] > _TRADE_OFF**2 / 2:
        return ""
    direction = spectra[form].eigenvectors[:, 0] / forms[form].std(axis=0)
    factors = np.array([float(f"{factor:.2g}") for factor in direction / direction[0]])
    low, high = np.quantile(forms[form] @ factors, [0.025, 0.975])
    rest = zip(names[1:], factors[1:], strict=True)
    if form == "product":
        low, high = np.exp([low, high])
        terms = [f" * {name}^{factor:g}".removesuffix("^1") for name, factor in rest]
    else:
        terms = [f" {'+' if factor > 0 else '-'} {abs(factor):g} * {name}" for name, factor in rest]
    return f": {names[0]}{''.join(terms)} is from {low:.3g} to {high:.3g}"
