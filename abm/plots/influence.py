"""What one meeting does to a Bayesian agent (Figures 3 and 5 of the mistrust paper)."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from abm import theory
from abm.plots.legends import legend_below
from abm.plots.palette import BLUE, VERMILION
from abm.plots.style import axes_or_new

Quantity = Literal["compatibility", "opinion_change", "variance_change"]

QUANTITIES: dict[Quantity, str] = {
    "compatibility": "Compatibility, $p^*$",
    "opinion_change": "Change of opinion, $h$",
    "variance_change": "Change of variance, $k$",
}
_GAP = r"Partner's opinion less one's own, $\Delta x$"


def plot_influence(
    quantity: Quantity,
    sigma_i: float,
    sigma_j: float,
    trusts: Sequence[float],
    ax: Axes | None = None,
    *,
    variant: str = "extended",
    reach: float | None = None,
) -> Axes:
    """Draw what one meeting does, against the gap between the two opinions. Peaks get a dot.

    Parameters
    ----------
    quantity
        "compatibility", "opinion_change" or "variance_change".
    sigma_i, sigma_j
        The uncertainties of the listener and of her partner.
    trusts
        The levels of trust. Each gets a curve.
    ax
        The axes to draw on. By default they are those of a new figure.
    variant
        The model's variant.
    reach
        The largest gap to draw. By default it is five standard deviations of the gap.

    Examples
    --------
    >>> ax = plot_influence("opinion_change", 0.1, 0.1, [0.1, 0.7, 0.99])
    """
    ax = axes_or_new(ax)
    reach = reach or 5 * np.hypot(sigma_i, sigma_j)
    gaps = np.linspace(-reach, reach, 601)
    ax.axhline(0, color="0.88", linewidth=0.8, zorder=0)
    for trust in trusts:
        critical = theory.critical_gaps(sigma_i, sigma_j, trust, variant)
        peak = {"opinion_change": critical.opinion_peak, "variance_change": critical.variance_peak}
        dots = [side * peak[quantity] for side in (-1, 1) if peak.get(quantity, np.inf) < reach]
        at = np.union1d(gaps, dots)
        curve = getattr(theory.influence(at, sigma_i, sigma_j, trust, variant), quantity)
        line = "o-" if dots else "-"
        ax.plot(at, curve, line, markevery=np.isin(at, dots), ms=4.5, label=f"Trust {trust:g}")
    ax.set(xlabel=_GAP, ylabel=QUANTITIES[quantity], xlim=(-reach, reach))
    ax.locator_params("x", nbins=6)
    legend_below(ax)
    return ax


def plot_critical_conditions(
    sigma_i: float, sigma_j: float, trust: float, ax: Axes | None = None
) -> Axes:
    """Draw the density of the gap, and the two curves that cross it where h and k peak.

    Parameters
    ----------
    sigma_i, sigma_j
        The uncertainties of the listener and of her partner.
    trust
        The chance that a partner is sincere.
    ax
        The axes to draw on. By default they are those of a new figure.

    Examples
    --------
    >>> ax = plot_critical_conditions(0.1, 0.1, 0.99)
    """
    ax = axes_or_new(ax)
    gaps = np.linspace(0, 5 * np.hypot(sigma_i, sigma_j), 400)
    curves = theory.critical_conditions(gaps, sigma_i, sigma_j, trust)
    ax.axhline(0, color="0.88", linewidth=0.8, zorder=0)
    ax.plot(gaps, curves.density, color="black", label=r"Density $\phi$")
    ax.plot(gaps, curves.opinion, color=BLUE, label="Peak of $h$ (eq. 15)")
    ax.plot(gaps, curves.variance, color=VERMILION, label="Peak of $k$ (eq. 16)")
    for peak, colour in zip(
        theory.critical_gaps(sigma_i, sigma_j, trust), (BLUE, VERMILION), strict=True
    ):
        if peak < gaps[-1]:
            height = theory.critical_conditions(peak, sigma_i, sigma_j, trust).density
            ax.scatter(peak, height, color=colour, edgecolor="black", zorder=3)
    top = curves.density[0]
    ax.set(xlabel=_GAP, ylabel="Density", xlim=(0, gaps[-1]), ylim=(-0.25 * top, 1.1 * top))
    legend_below(ax)
    return ax
