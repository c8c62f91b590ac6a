"""The influence map of an experiment, over those of the fitted rules."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from abm.plots.axis_labels import short_label, wrapped
from abm.plots.style import new_figure

_DASHES = ("-", "--", "-.", ":")
"""Rules often predict the same, and their lines must still be told apart."""


def plot_influence_maps(tables: Mapping[str, pd.DataFrame], rules: Sequence[str]) -> Figure:
    """For each set of trials, the change of opinion by gap, in full and as a share of the gap."""
    figure, axes = new_figure(
        len(tables), 2, size=(9, 3 * len(tables) + 0.6), squeeze=False, sharex=True, sharey="col"
    )
    for (title, table), (in_full, as_share) in zip(tables.items(), axes, strict=True):
        gaps = table["gap"]
        for ax, values in ((in_full, table), (as_share, table.div(gaps, axis=0))):
            for rule, dashes in zip(rules, cycle(_DASHES)):
                ax.plot(gaps, values[rule], dashes, label=short_label(rule))
            margin = (values["observed_high"] - values["observed_low"]) / 2
            label = "Observed, with 95% intervals"
            ax.errorbar(gaps, values["observed"], margin, fmt="o", color="black", ms=4, label=label)
            ax.axhline(0, color="0.88", linewidth=0.8, zorder=0)
        in_full.set_title(wrapped(title, 60), loc="left")
        in_full.set_ylabel("Move towards what was heard")
        as_share.set_ylabel("Move as a share of the gap")
    for ax in axes[-1]:
        ax.set_xlabel("Gap between her opinion and what she heard")
    handles, labels = axes[0, 0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=4, frameon=False)
    return figure
