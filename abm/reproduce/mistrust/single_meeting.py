"""Figure 3: what one meeting does, at each distance and trust."""

import numpy as np
import pandas as pd

from abm import theory
from abm.plots.influence import Quantity, plot_influence
from abm.plots.style import new_figure
from abm.reproduce.claims import Claim, judge
from abm.reproduce.study import Scale, Study, stack

SIGMA, REACH = 0.1, 1.0
TRUSTS = (0.01, 0.1, 0.7, 0.99)
RATIOS = (0.5, 1, 2)
"""The partner's uncertainty over one's own."""
_QUANTITIES: tuple[Quantity, ...] = ("opinion_change", "variance_change")


def influence_maps(scale: Scale) -> Study:
    """Figure 3."""
    figure, axes = new_figure(2, len(RATIOS), size=(12, 6.8), sharex=True, sharey="row")
    for row, quantity in zip(axes, _QUANTITIES, strict=True):
        for ax, ratio in zip(row, RATIOS, strict=True):
            plot_influence(quantity, SIGMA, ratio * SIGMA, TRUSTS, ax, reach=REACH).label_outer()
            if ax is not axes[1, 1]:
                ax.get_legend().remove()
    for ax, ratio in zip(axes[0], RATIOS, strict=True):
        ax.set_title(rf"$\sigma_j / \sigma_i$ = {ratio}")
    table = stack({ratio: _curves(ratio) for ratio in RATIOS}, "ratio")

    peaks = np.array(theory.critical_gaps(SIGMA, SIGMA, TRUSTS))  # a row for h and one for k
    heights = table[table.ratio == 1].groupby("trust")[list(_QUANTITIES)].max().to_numpy().T
    low, high = peaks[:, 1] / peaks[:, 0] - 1, peaks[:, 3] - peaks[:, 2]
    flattening = heights[:, 1] / heights[:, 0]
    claims = [
        _matches_the_update(table),
        judge(
            "At low trust, the curves flatten while their peaks stay in place.",
            "the peaks hardly move",
            f"from trust 0.1 to 0.01, h and k shrink {flattening[0]:.0f} and {flattening[1]:.0f} "
            f"times, and their peaks move by {low[0]:.0%} and {low[1]:.0%}",
            "heights fall fivefold or more, and peaks move by under 10%",
            flattening.min() >= 5 and low.max() < 0.1,
            appears=flattening.min() > 1,
        ),
        judge(
            "At trust 0.99, both peaks have clearly moved outwards.",
            "a clear shift",
            f"by {high[0]:.3f} for h and {high[1]:.3f} for k, from trust 0.7",
            "each moves by more than a quarter",
            (high > peaks[:, 2] / 4).all(),
            appears=high.min() > 0,
        ),
    ]
    caption = (
        f"How an agent with σ = {SIGMA} changes on hearing a partner (eq. 12), for three ratios of "
        "their uncertainties. Dots mark the peaks. The settings are ours."
    )
    return Study(figure, caption, table, claims, {})


def _curves(ratio: float) -> pd.DataFrame:
    gap, trust = (axis.ravel() for axis in np.meshgrid(np.linspace(-REACH, REACH, 401), TRUSTS))
    effect = theory.influence(gap, SIGMA, ratio * SIGMA, trust)
    return pd.DataFrame({"trust": trust, "gap": gap, **effect._asdict()})


def _matches_the_update(table: pd.DataFrame) -> Claim:
    update = theory.bayes_update(0, SIGMA, table.gap, table.ratio * SIGMA, table.trust)
    share, p = 1 / (1 + table.ratio**2), update.compatibility
    h = p * table.gap * share
    k = p * share * ((1 - p) * table.gap**2 * share - SIGMA**2)
    error = max(abs(update.opinion - h).max(), abs(update.uncertainty**2 - SIGMA**2 - k).max())
    return judge(
        "Eq. 12 gives the changes that eqs 8-9 make.",
        "exactly",
        f"to {error:.0e} at {len(table):,} points",
        "within 1e-12",
        error < 1e-12,
        appears=True,
    )
