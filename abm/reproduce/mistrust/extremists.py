"""Figure 6: extremists under mistrust, and a search for the panels that do not reproduce."""

import itertools
from typing import Any

import numpy as np
import pandas as pd

from abm import MistrustModel, find_clusters
from abm.plots.style import new_figure
from abm.reproduce.claims import Claim, judge, mean_of, near, share_of, usually
from abm.reproduce.mistrust import runs
from abm.reproduce.mistrust.variants import UNCERTAINTIES, consensus_from, sweep_uncertainty
from abm.reproduce.study import Scale, Study, stack

SHARE = 0.23  # fitted to panels b and c
SIDES: dict[str, dict[str, Any]] = {
    "no extremists": {"extremists": 0},
    "extremists at 0": {"extremists": SHARE, "extremist_side": "low"},
    "extremists at 0 and 1": {"extremists": SHARE, "extremist_side": "both"},
}
ROWS = ((0.7, "both"), (0.999, "both"), (0.999, "sequential"))
"""Each row's trust and update order. The last row is ours."""
RUNS_OF_C = 100
"""Its clusters wander most from run to run."""
UPDATES = ("both", "sequential", "listener")
SHARES = (0.05, 0.1, SHARE, 0.35, 0.5, 0.9)
LENGTHS = (5, 50, 500)


def extremists(scale: Scale) -> Study:
    """Figure 6."""
    count = scale.size(50, 8)
    figure, axes = new_figure(3, 3, size=(11.5, 7.6), sharex=True, sharey=True)
    counts, panels = {}, {}
    layout = zip("abcdefghi", axes.flat, itertools.product(ROWS, SIDES), strict=True)
    for letter, ax, ((trust, update), side) in layout:
        seeds = scale.seeds("extremists", RUNS_OF_C if letter == "c" else count)
        models = [_start(seed, trust=trust, update=update, **SIDES[side]) for seed in seeds]
        panels[letter] = pd.DataFrame(map(_outcome, models)).assign(seed=seeds)
        title = f"({letter}) Trust {trust}, {side}" + ", in turn" * (update == "sequential")
        counts[letter] = runs.histogram(runs.opinions_after(models[0]), ax, title)
    search = _search(scale.seeds("search", scale.size(5, 1)))
    claims = [
        *(_consensus(letter, panels[letter]) for letter in "ad"),
        *_one_side(panels["b"]),
        *_both_sides(panels["c"]),
        *_high_trust(panels, scale),
        _cluster_at_one(panels["e"], search),
    ]
    caption = (
        f"The opinions of {runs.SETTING}, from σ = 0.2 and with extremists at σ = 0.14. Their "
        f"share, {SHARE:.0%}, was fitted to panels b and c. Panels g-i are ours: they repeat d-f "
        "with partners who update in turn, which is closer to what the paper says of e and f. "
        f"The claims rest on {RUNS_OF_C} runs of panel c and {count} of each other one."
    )
    more = {"runs": stack(panels, "panel"), "search": search}
    return Study(figure, caption, stack(counts, "panel"), claims, more)


def _start(seed: int, **settings: Any) -> MistrustModel:
    return runs.start(seed, uncertainty=0.2, extremist_uncertainty=0.14, **settings)


def _outcome(model: MistrustModel) -> dict[str, float]:
    """Run a model, and measure all that the paper says of any panel."""
    first, x = model.agent_frame()["opinion"].to_numpy(), pd.Series(runs.opinions_after(model))
    peaks = find_clusters(x.to_numpy()).opinion.to_numpy()
    # A small group beside a tall spike is no peak of the whole, so b's is measured apart.
    outside = x > peaks[0] + 0.15
    at_own_end = abs(x - np.where(first == 0, peaks[0], peaks[-1])) < 0.05
    return {
        "clusters": len(peaks),
        "lowest_peak": peaks[0],
        "highest_peak": peaks[-1],
        "at_peaks": runs.share_at_peaks(x.to_numpy(), peaks),
        "extremists_at_nearest_peak": at_own_end[(first == 0) | (first == 1)].mean(),
        "lowest_cluster_sd": x[~outside].std(),
        "rest_share": outside.mean(),
        "rest_median": x[outside].median(),
        "rest_sd": x[outside].std(),
        "share_under_01": (x < 0.1).mean(),
        "share_02_to_06": x.between(0.2, 0.6).mean(),
        "share_over_08": (x > 0.8).mean(),
    }


def _consensus(letter: str, ends: pd.DataFrame) -> Claim:
    return usually(
        f"6{letter}: without extremists, agents reach consensus.",
        "consensus",
        (ends.clusters == 1) & (ends.at_peaks > 0.95),
        "one cluster, with 95% of agents within 0.01 of its peak",
        f"at {mean_of(ends.lowest_peak):.3f}",
    )


def _one_side(ends: pd.DataFrame) -> list[Claim]:
    second = ends[ends.rest_share >= 0.01]
    return [
        near("6b: a dense cluster forms.", "x", 0.2, mean_of(ends.lowest_peak), 0.05),
        _holds_extremists("6b: the extremists end in that cluster.", ends),
        near(
            "6b: a second cluster forms.",
            "x",
            0.6,
            mean_of(second.rest_median),
            0.05,
            f"it holds {mean_of(ends.rest_share):.1%} of the agents",
        ),
        usually(
            "6b: the second cluster is the more diffuse.",
            "more diffuse",
            ends.rest_sd > ends.lowest_cluster_sd,
            "its s.d. is the larger",
            f"{mean_of(ends.rest_sd):.3f} against at most {ends.lowest_cluster_sd.max():.3f}",
        ),
    ]


def _both_sides(ends: pd.DataFrame) -> list[Claim]:
    split = ends[ends.clusters == 2]
    return [
        usually("6c: agents split in two.", "two clusters", ends.clusters == 2, "two clusters"),
        near("6c: one cluster is on the low side.", "x", 0.3, mean_of(split.lowest_peak), 0.05),
        near("6c: the other is on the high side.", "x", 0.7, mean_of(split.highest_peak), 0.05),
        _holds_extremists("6c: extremists end in the cluster nearer to their start.", ends),
    ]


def _holds_extremists(claim: str, ends: pd.DataFrame) -> Claim:
    share = mean_of(ends.extremists_at_nearest_peak)
    test = "95% of them end within 0.05 of its peak"
    return judge(claim, "they do", f"{share:.1%} do", test, share.value > 0.95, share.value > 0.5)


def _high_trust(panels: dict[str, pd.DataFrame], scale: Scale) -> list[Claim]:
    e, f, e_in_turn, f_in_turn = (panels[letter] for letter in "efhi")
    ends = sweep_uncertainty(
        ("extended",), UNCERTAINTIES[10:16], scale.size(20, 5), scale, "sequential"
    )
    return [
        usually(
            "6e: no cluster forms near 0, where the extremists began.",
            "none",
            e.share_under_01 < 0.01,
            "under 1% of agents end below 0.1",
        ),
        usually(
            "6e: opinions scatter into several clusters, mostly between 0.2 and 0.6.",
            "several clusters",
            (e.clusters > 1) & (e.share_02_to_06 > 0.5),
            "more than one cluster, and most agents in that range",
            f"one spike at {mean_of(e.lowest_peak):.2f} holds {mean_of(e.at_peaks):.1%}. Updating "
            f"in turn (panel h) breaks it up: {mean_of(e_in_turn.at_peaks):.0%} are at a peak and "
            f"{mean_of(e_in_turn.share_02_to_06):.0%} in that range",
        ),
        usually(
            "6f: opinions stay diffuse, with neither consensus nor clear camps.",
            "diffuse",
            f.at_peaks < 0.5,
            "under half of the agents are within 0.01 of a peak",
            f"a spike holds {mean_of(f.at_peaks):.0%}. Updating in turn (panel i) is diffuse in "
            f"{share_of(f_in_turn.at_peaks < 0.5):.0%} of runs, but moves Figure 1's extended "
            f"threshold from 0.14 to {consensus_from(ends):g}",
        ),
    ]


def _search(seeds: list[int]) -> pd.DataFrame:
    """Panel e under every update order, share of extremists and length of run."""
    rows = []
    for update, share, seed in itertools.product(UPDATES, SHARES, seeds):
        settings = {"update": update, "extremists": share}
        model = _start(seed, trust=0.999, extremist_side="low", **settings)
        for rounds in LENGTHS:
            high = np.mean(runs.opinions_after(model, rounds) > 0.8)
            rows.append({**settings, "rounds": rounds, "seed": seed, "share_over_08": high})
    return pd.DataFrame(rows)


def _cluster_at_one(ends: pd.DataFrame, search: pd.DataFrame) -> Claim:
    settings = search.groupby(["update", "extremists", "rounds"]).share_over_08.mean()
    update, share, rounds = settings.idxmax()
    return judge(
        "6e: a cluster forms near 1, though every extremist began at 0.",
        "in run after run",
        f"{mean_of(ends.share_over_08):.3%} of agents end above 0.8. Over {len(settings)} settings "
        f"of update order, extremist share and run length, the most is {settings.max():.2%} "
        f"(update={update}, {share:.0%} extremists, {rounds} rounds)",
        "1% of agents end above 0.8 in most runs; it would differ if another setting gave that",
        share_of(ends.share_over_08 >= 0.01).value > 0.5,
        appears=settings.max() >= 0.01,
    )
