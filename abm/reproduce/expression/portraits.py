"""Figure 3, and the claims about the equations of the mean field (sections IV-V)."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from abm import SilenceModel, theory
from abm.plots.phase import plot_phase_plane
from abm.plots.style import new_figure
from abm.reproduce.claims import Claim, judge, mean_of
from abm.reproduce.study import Scale, Study, stack

COHESIONS, COST, BETA = (0.1, 1, 3), 0.1, 10


def portraits(scale: Scale) -> Study:
    """Figure 3."""
    figure, axes = new_figure(1, 3, size=(12.6, 5))
    found, curves = {}, {}
    for ax, cohesion in zip(axes, COHESIONS, strict=True):
        setting: dict[str, Any] = {"gamma": cohesion, "delta": cohesion, "cost": COST, "beta": BETA}
        plot_phase_plane(ax, weighted=False, **setting).set_title(f"γ = δ = {cohesion}")
        found[cohesion] = theory.basins(weighted=False, **setting).points
        curves[cohesion] = theory.nullclines(**setting)
    points = stack(found, "cohesion")
    stable = points[points.stable]
    states = stable.groupby("cohesion").regime.agg(" ".join)
    claims = [
        judge(
            "The portrait changes with cohesion, and each stable state has a basin.",
            "three different portraits",
            "; ".join(f"{names} at {cohesion:g}" for cohesion, names in states.items())
            + f"; the smallest basin covers {stable.share.min():.0%} of the square",
            "three different sets of stable states, and no empty basin",
            states.nunique() == len(COHESIONS) and stable.share.min() > 0,
        ),
        _printed_equations_hold(points),
        *_within_groups(scale),
    ]
    caption = (
        f"The flow of eqs 30-31 at c = {COST} and β = {BETA}. Fixed points lie where the two "
        "nullclines cross, and each basin has the colour of the state that it leads to."
    )
    return Study(figure, caption, points, claims, {"nullclines": stack(curves, "cohesion")})


def _printed_equations_hold(points: pd.DataFrame) -> Claim:
    ratio, p1 = points.cohesion, expit(BETA * points.q1)
    p2 = ratio * p1 - (ratio + 1) * (points.q1 + COST)
    q2 = -np.log(1 / p2 - 1) / BETA  # eq. 32
    balance = (ratio * p2 - p1) / (ratio + 1) - q2 - COST  # eq. 33
    error = max(abs(q2 - points.q2).max(), abs(balance).max())
    return judge(
        "The crossings of the nullclines solve eqs 32-33.",
        "exactly",
        f"all {len(points)} do, to {error:.0e}",
        "within 1e-9",
        error < 1e-9,
        appears=True,
    )


def _within_groups(scale: Scale) -> list[Claim]:
    """Scatter agents about the (e,s) state, and see how fast each group draws together."""
    time, alpha = 2, 0.0002
    rounds, blocks = round(time / alpha), {"n1": 100, "n2": 100, "gamma": 1, "delta": 1}
    rest = theory.fixed_points(1, 1, cost=COST, beta=BETA).set_index("regime").loc["es"]
    start = np.concatenate([q + np.linspace(-0.1, 0.1, 100) for q in (rest.q1, rest.q2)])
    left, means = [], []
    for seed in scale.seeds("spread", scale.size(20, 5)):
        model = SilenceModel(
            **blocks, alpha=alpha, initial_q=start, rounds_per_step=rounds, rng=seed
        )
        before = model.agent_frame().groupby("group").q.agg(np.ptp)
        model.advance(rounds)
        after = model.agent_frame().groupby("group").q
        left.append((after.agg(np.ptp) / before).to_numpy())
        means.append(after.mean().to_numpy())
    speaking, silent = map(mean_of, np.transpose(left))
    q1, q2 = map(mean_of, np.transpose(means))
    bound = np.exp(-time)
    return [
        judge(
            "The range of Q within a group shrinks at least as fast as exp(−t) (eqs 36-37).",
            f"at most {bound:.3f} of it is left at t = {time}",
            f"{speaking:.3f} is left in a speaking group, but {silent:.3f} in a silent one, whose "
            "members seldom learn",
            "within 0.1 of the bound in both groups",
            max(speaking.value, silent.value) < bound + 0.1,
            appears=min(speaking.value, silent.value) < 1,
        ),
        judge(
            "Eq. 25, which sums over group 1 both times, gives the Q2 of the mean field.",
            f"Q2 = {rest.q2:.3f} in the (e,s) state",
            f"the printed sum gives {q1:.3f}, and a sum over group 2 gives {q2:.3f}: a misprint",
            "within 0.01",
            abs(q1.value - rest.q2) < 0.01,
            appears=abs(q2.value - rest.q2) < 0.01,
        ),
    ]
