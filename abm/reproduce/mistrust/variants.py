"""Figures 1 and 2: the extended model against the two that it builds on."""

import numpy as np
import pandas as pd

import abm
from abm.experiments import summarise
from abm.models.mistrust.rule import VARIANTS
from abm.plots.style import new_figure
from abm.reproduce.claims import Claim, judge, mean_of, near, share_of, usually
from abm.reproduce.mistrust import runs
from abm.reproduce.mistrust.updates import update_claims
from abm.reproduce.study import Scale, Study, stack

THRESHOLDS = {"fixed": 0.08, "evolving": 0.12, "extended": 0.14}
UNCERTAINTIES = np.arange(2, 21) / 100
GRID = UNCERTAINTIES[::2]
"""The grid that the paper's thresholds imply."""
POLARISING = 0.05
"""An uncertainty at which every variant polarises."""
RESOLUTIONS = (1e-2, 1e-3, 1e-4)


def cluster_counts(scale: Scale) -> Study:
    """Figure 1."""
    count = scale.size(20, 5)
    ends = sweep_uncertainty(VARIANTS, UNCERTAINTIES, count, scale)
    table = summarise(ends).filter(regex="^(variant|uncertainty|runs|clusters_.*)$")
    figure, ax = new_figure(size=(6.4, 4.3))
    claims = []
    for variant, marker in zip(VARIANTS, "s^o", strict=True):
        rows, own = table[table.variant == variant], ends[ends.variant == variant]
        style = {"marker": marker, "markersize": 4, "label": variant.capitalize()}
        colour = ax.plot(rows.uncertainty, rows.clusters_mean, **style)[0].get_color()
        band = rows.clusters_low, rows.clusters_high
        ax.fill_between(rows.uncertainty, *band, color=colour, alpha=0.2, linewidth=0)
        ax.axvline(THRESHOLDS[variant], ymax=0.45, color=colour, linestyle=":", linewidth=1.2)
        claims.append(
            near(
                f"In the {variant} variant, consensus begins at a certain initial uncertainty.",
                "σ",
                THRESHOLDS[variant],
                consensus_from(own[own.uncertainty.isin(GRID)]),
                0.005,
                f"that is on a grid of 0.02, and it is {consensus_from(own):g} on one of 0.01",
            )
        )
    ax.plot([], [], ":", color="0.3", label="Published start of consensus")
    ax.set(
        xlabel="Initial uncertainty, σ", ylabel="Number of clusters", xticks=GRID, ylim=(0, None)
    )
    ax.legend(frameon=False)
    caption = (
        f"Clusters among {runs.SETTING} at trust {runs.TRUST}: means of {count} runs, with 95% "
        "intervals. Consensus begins at the least σ from which most runs end in one cluster."
    )
    return Study(figure, caption, table, [*claims, *_trends(ends)], {"runs": ends})


def sweep_uncertainty(
    variants: tuple[str, ...], values: np.ndarray, count: int, scale: Scale, update: str = "both"
) -> pd.DataFrame:
    """A row for the end of each run."""
    return abm.sweep(
        abm.MistrustModel,
        grid={"variant": list(variants), "uncertainty": values.tolist()},
        fixed={"n": runs.AGENTS, "trust": runs.TRUST, "update": update},
        replicates=count,
        rounds=runs.ROUNDS,
        seed=scale.seeds("uncertainty", 1)[0],
        jobs=1,  # the report's other figures have the other cores
        progress=False,
    )


def consensus_from(ends: pd.DataFrame) -> float:
    """The least uncertainty from which on most runs end in one cluster, or NaN."""
    agreed = (ends.clusters == 1).groupby(ends.uncertainty).mean() > 0.5
    return agreed.index[agreed[::-1].cummin()[::-1]].min()


def _trends(ends: pd.DataFrame) -> list[Claim]:
    counts = ends.pivot_table("clusters", "uncertainty", "variant")[list(VARIANTS)]
    rise = counts.loc[GRID].diff().max(axis=None)
    polarised = ends[ends.uncertainty < THRESHOLDS["extended"]]
    by_replicate = polarised.pivot_table("clusters", "replicate", "variant")
    means = {variant: mean_of(by_replicate[variant]) for variant in VARIANTS}
    return [
        judge(
            "In every variant, more uncertain agents form fewer clusters.",
            "the same falling trend",
            ", ".join(f"{v} {c.iloc[0]:.1f} to {c.iloc[-1]:.1f}" for v, c in counts.items()),
            "the mean count falls overall, and never rises by 0.25 in a step of 0.02",
            rise < 0.25 and (counts.iloc[0] > counts.iloc[-1]).all(),
        ),
        judge(
            "The extended variant forms more clusters than the other two.",
            "more",
            "mean count below σ = 0.14: " + ", ".join(f"{v} {m:.2f}" for v, m in means.items()),
            "its mean is the highest",
            means["extended"].value > max(means["fixed"].value, means["evolving"].value),
        ),
    ]


def final_opinions(scale: Scale) -> Study:
    """Figure 2."""
    seeds = scale.seeds("opinions", scale.size(100, 40))
    figure, axes = new_figure(1, 3, size=(11, 3.4), sharey=True)
    counts, shapes = {}, {}
    for ax, variant in zip(axes, VARIANTS, strict=True):
        models = [runs.start(seed, variant=variant, uncertainty=POLARISING) for seed in seeds]
        ends = list(map(runs.opinions_after, models))
        counts[variant] = runs.histogram(ends[0], ax, variant.capitalize())
        shapes[variant] = pd.DataFrame(map(_shape, ends)).assign(seed=seeds)
    fixed, evolving, extended = shapes.values()
    pieces = evolving[[f"pieces_at_{gap:g}" for gap in RESOLUTIONS]]
    tight, loose = mean_of(extended.crowded), mean_of(evolving.crowded)
    claims = [
        usually(
            "With fixed uncertainty, agents form a few sharp camps, as under bounded confidence.",
            "sharp, separate clusters",
            (fixed.clusters > 1) & (fixed.at_peaks > 0.95),
            "several clusters, with 95% of agents within 0.01 of a peak",
        ),
        usually(
            "With evolving uncertainty, opinions fragment: a closer look shows more groups.",
            "structure at every scale",
            (pieces.to_numpy()[:, 1:] > 3 * pieces.to_numpy()[:, :-1]).all(axis=1),
            "each tenfold zoom more than triples the groups",
            "gaps of 0.01, 0.001 and 0.0001 part "
            f"{', '.join(f'{mean_of(column):.0f}' for _, column in pieces.items())} groups",
        ),
        judge(
            "The extended variant's clusters are tighter than the evolving one's.",
            "tighter",
            f"{tight:.0%} of agents against {loose:.0%}, and tighter in "
            f"{share_of(extended.crowded > evolving.crowded):.0%} of pairs of runs",
            "on average, more agents have 1% of the population within 0.001 of them",
            tight.value > loose.value,
        ),
        *update_claims(),
    ]
    caption = (
        f"The opinions of {runs.SETTING} at trust {runs.TRUST} and σ = {POLARISING} (our choice), "
        f"from one start. The claims rest on {len(seeds)} runs of each variant."
    )
    more = {"runs": stack(shapes, "variant")}
    return Study(figure, caption, stack(counts, "variant"), claims, more)


def _shape(opinions: np.ndarray) -> dict[str, float]:
    """How sharp, how fragmented and how crowded one run's opinions are."""
    peaks, x = abm.find_clusters(opinions).opinion.to_numpy(), np.sort(opinions)
    close = np.searchsorted(x, x + 0.001) - np.searchsorted(x, x - 0.001)
    return {
        "clusters": len(peaks),
        "at_peaks": runs.share_at_peaks(x, peaks),
        "crowded": np.mean(close >= 0.01 * len(x)),
        **{f"pieces_at_{gap:g}": 1 + np.sum(np.diff(x) > gap) for gap in RESOLUTIONS},
    }
