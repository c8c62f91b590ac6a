"""Figure 10: three changes to a network, on the map of equilibria and lived through by agents."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from abm import SilenceModel, theory
from abm.plots.game import plot_regime_map
from abm.plots.legends import legend_below
from abm.plots.palette import BLUE, VERMILION
from abm.plots.style import new_figure
from abm.reproduce.claims import Claim, mean_of, usually
from abm.reproduce.study import Scale, Study, stack

COST, ALPHA, SIZE = 0.1, 0.03, 100
STAGES, ROUNDS_A_STAGE, SETTLING = 40, 2000, 2
"""The weights move in stages, so that agents keep up, after a wait at the start and at the end."""


class NetworkChange(NamedTuple):
    title: str
    weights: dict[str, tuple[float, float]]
    """Each weight's first and last value."""
    start: tuple[float, float]
    """Each group's first Q."""


PATHS = {
    "i": NetworkChange(
        "More ties within both groups",
        {"q11": (0.06, 0.6), "q12": (0.06, 0.06), "q22": (0.06, 0.6)},
        (-0.5, 0.3),
    ),
    "ii": NetworkChange(
        "More ties between the groups",
        {"q11": (0.03, 0.03), "q12": (0.01, 0.6), "q22": (0.05, 0.05)},
        (0.4, 0.4),
    ),
    "iii": NetworkChange(
        "More ties within group 1",
        {"q11": (0.045, 0.6), "q12": (0.06, 0.06), "q22": (0.48, 0.48)},
        (-0.5, 0.5),
    ),
}


def paths(scale: Scale) -> Study:
    """Figure 10."""
    count = scale.size(10, 3)
    runs = {name: _runs(path, scale.seeds(f"path {name}", count)) for name, path in PATHS.items()}
    columns = ["gamma", "delta", "expressing1", "expressing2"]
    means = stack(runs, "path").groupby(["path", "round"])[columns].mean().reset_index()
    axis = np.geomspace(0.03, 16, 200)
    regions = theory.nash_map({"gamma": axis, "delta": axis}, cost=COST)
    claims = [
        _passes("Tighter ties within both groups end the spiral of silence.", runs["i"], "se ee"),
        _passes(
            "More ties between the groups silence first one and then both.", runs["ii"], "ee se ss"
        ),
        _passes("A silent group that tightens its own ties speaks up.", runs["iii"], "se ee"),
    ]
    caption = (
        f"The paper sketches three paths across the map of equilibria (here at c = {COST}). We "
        f"chose their ends, and also took {2 * SIZE} agents along each, at α = {ALPHA} and β = 10 "
        f"(means of {count} runs). Agents hold on to a state while it is stable, so a silent group "
        "speaks up well after the game first allows it to. One that starts much more isolated than "
        "these hardly ever speaks, so it would take far longer still to notice the change."
    )
    return Study(_draw(regions, means), caption, means, claims, {"map": regions})


def _runs(path: NetworkChange, seeds: list[int]) -> pd.DataFrame:
    """Histories along the path, with the γ and δ under which each row was reached."""
    stages = pd.DataFrame(
        {name: np.geomspace(*ends, STAGES) for name, ends in path.weights.items()}
    ).to_dict("records")
    schedule = [
        {"at": (SETTLING + k) * ROUNDS_A_STAGE, **stage} for k, stage in enumerate(stages[1:])
    ]
    settings = {"n1": SIZE, "n2": SIZE, "cost": COST, "alpha": ALPHA, **stages[0]}
    settings |= {"initial_q1": path.start[0], "initial_q2": path.start[1], "schedule": schedule}
    cohesion = pd.DataFrame(
        [theory.two_block_cohesion(SIZE, SIZE, **stage) for stage in stages],
        columns=["gamma", "delta"],
    )
    steps = STAGES + 2 * SETTLING
    by_row = cohesion.iloc[np.clip(np.arange(steps + 1) - SETTLING, 0, STAGES - 1)]
    histories = {
        seed: SilenceModel(**settings, rounds_per_step=ROUNDS_A_STAGE, rng=seed)
        .run(steps * ROUNDS_A_STAGE)
        .join(by_row.reset_index(drop=True))
        for seed in seeds
    }
    return stack(histories, "seed")


def _passes(claim: str, runs: pd.DataFrame, regimes: str) -> Claim:
    changes = runs[runs.regime != runs.groupby("seed").regime.shift()].groupby("seed")
    published = regimes.replace(" ", " → ")
    first, last = (
        " ".join(theory.nash_equilibria(gamma, delta, cost=COST).query("strict").regime)
        for gamma, delta in runs[["gamma", "delta"]].to_numpy()[[0, -1]]
    )
    return usually(
        claim,
        published,
        changes.regime.agg(" → ".join) == published,
        "agents pass through just those regimes",
        f"the last change comes at γ = {mean_of(changes.gamma.last()):.2f}; the game's equilibria "
        f"go from ({first}) to ({last})",
    )


def _draw(regions: pd.DataFrame, means: pd.DataFrame) -> Figure:
    figure, axes = new_figure(3, 2, size=(11.5, 6.4))
    for ax in axes[1:, 0]:
        ax.remove()
    plane = axes[0, 0]
    plane.set_subplotspec(plane.get_gridspec()[:, 0])
    plot_regime_map(regions, plane).set(xscale="log", yscale="log", aspect="equal")
    for axis in (plane.xaxis, plane.yaxis):
        axis.set_major_formatter("{x:g}")
    for ax, (name, path) in zip(axes[:, 1], PATHS.items(), strict=True):
        rows = means[means.path == name]
        first, last = rows[["gamma", "delta"]].to_numpy()[[0, -1]]
        arrow = {"arrowstyle": "-|>", "color": "black", "linewidth": 1.6}
        plane.annotate("", last, first, arrowprops=arrow)
        side = (8, -14) if name == "i" else (-6, 8)
        plane.annotate(f"({name})", first, side, textcoords="offset points", weight="bold")
        for group, colour, style in ((1, BLUE, "-"), (2, VERMILION, "--")):
            speaking = rows[f"expressing{group}"]
            ax.plot(rows["round"], speaking, style, color=colour, label=f"Group {group}")
        ax.set_title(f"({name}) {path.title}", loc="left", fontsize="medium")
        ax.set(ylabel="Share who speak", ylim=(-0.03, 1.03), yticks=[0, 0.5, 1])
        ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.set_xlabel("Round")
    legend_below(ax)
    return figure
