"""Figure 4: camps draw together as trust approaches 1."""

import numpy as np
import pandas as pd

from abm.plots.style import new_figure
from abm.reproduce.claims import Claim, judge, mean_of, share_of, usually
from abm.reproduce.mistrust import runs
from abm.reproduce.study import Scale, Study, stack

SIGMA = 0.1  # inferred
TRUSTS = (0.7, 0.9, 0.99, 0.999, 1)
LOW_TRUSTS = (0.2, 0.4, 0.7)


def towards_full_trust(scale: Scale) -> Study:
    """Figure 4."""
    seeds = scale.seeds("trust", scale.size(30, 9))
    figure, axes = new_figure(1, len(TRUSTS), size=(13, 3.1), sharey=True)
    counts, rows = {}, []
    for ax, trust in zip(axes, TRUSTS, strict=True):
        for seed in seeds:
            model = runs.start(seed, trust=trust, uncertainty=SIGMA)
            opinions = runs.opinions_after(model)
            rows.append({"trust": trust, "seed": seed, **model.measures()})
            if seed == seeds[0]:
                counts[trust] = runs.histogram(opinions, ax, f"Trust {trust}")
    ends = pd.DataFrame(rows)
    spreads = [mean_of(rows.opinion_sd) for _, rows in ends.groupby("trust")]
    almost, full = (ends[ends.trust == trust] for trust in TRUSTS[-2:])
    merged = share_of(almost.clusters == 1)
    claims = [
        judge(
            "As trust approaches 1, final opinions draw towards the centre.",
            "they close in",
            f"s.d. {', '.join(f'{s:.3f}' for s in spreads)} at the five values of trust",
            "the mean s.d. falls at each step",
            (np.diff([spread.value for spread in spreads]) < 0).all(),
        ),
        usually(
            "Full trust ends in consensus.",
            "consensus",
            full.opinion_sd < 1e-3,
            "the s.d. of opinion is under 0.001",
        ),
        judge(
            "At trust 0.999 there is a consensus, but opinions within it still vary.",
            "a loose consensus",
            f"s.d. {spreads[-2]:.3f}, with {mean_of(almost.clusters):.1f} peaks; "
            f"a single one in {merged:.0%} of {len(seeds)} runs",
            "one cluster in most runs, with an s.d. from 0.01 to 0.1",
            merged.value > 0.5 and 0.01 < spreads[-2].value < 0.1,
            appears=0.01 < spreads[-2].value < spreads[0].value / 2,
        ),
        *_pace(scale),
    ]
    caption = (
        f"The opinions of {runs.SETTING} in the extended variant, from one start with σ = {SIGMA} "
        f"(inferred). The claims rest on {len(seeds)} runs at each trust."
    )
    return Study(figure, caption, stack(counts, "trust"), claims, {"runs": ends})


def _pace(scale: Scale) -> list[Claim]:
    seeds = scale.seeds("pace", scale.size(10, 3))
    histories = {
        trust: [
            runs.start(seed, trust=trust, uncertainty=SIGMA, rounds_per_step=1).run(runs.ROUNDS)
            for seed in seeds
        ]
        for trust in LOW_TRUSTS
    }
    times = [
        mean_of([run["round"][run.uncertainty_median < SIGMA / 10].min() for run in group])
        for group in histories.values()
    ]
    counts = {run.clusters.iloc[-1] for group in histories.values() for run in group}
    fit = mean_of(
        [run["round"].corr(np.log(run.uncertainty_median)) for run in histories[runs.TRUST]]
    )
    return [
        judge(
            "Away from 1, trust mostly sets how soon a run settles.",
            "the same end, at another speed",
            f"at trust {', '.join(map(str, LOW_TRUSTS))}, σ falls tenfold in "
            f"{', '.join(f'{time:.0f}' for time in times)} rounds; runs end with "
            f"{' or '.join(map(str, sorted(counts)))} clusters",
            "more trust is faster, and the number of clusters is the same",
            (np.diff([time.value for time in times]) < 0).all() and len(counts) == 1,
            appears=times[0].value > times[-1].value,
        ),
        judge(
            "Uncertainty decays exponentially.",
            "exponentially",
            f"the log of the median σ has correlation {fit:.3f} with time",
            "a correlation below −0.95",
            fit.value < -0.95,
            appears=fit.value < 0,
        ),
    ]
