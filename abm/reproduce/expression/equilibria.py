"""Figures 1 and 2, and the claims about the silence game (section III)."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd

from abm import SilenceModel, theory
from abm.plots.game import plot_regime_map
from abm.plots.style import new_figure
from abm.reproduce.claims import Claim, judge, mean_of, near, usually
from abm.reproduce.study import Scale, Study

COST = 0.2  # inferred
ALONE, TOGETHER = COST / (1 - COST), (1 + COST) / (1 - COST)
"""The published cohesion above which a group can speak alone, and beside the other."""
POPULATION, Q12 = 100, 0.2


def regimes(scale: Scale) -> Study:
    """Figure 1."""
    step = 0.01
    axis = np.arange(step / 2, 2.5, step)  # the centres of cells, so none lies on a threshold
    table = theory.nash_map({"gamma": axis, "delta": axis}, cost=COST)
    figure, ax = new_figure(size=(5.4, 5.8))
    plot_regime_map(table, ax).set_aspect("equal")
    for level, label in ((ALONE, "c / (1 − c)"), (TOGETHER, "(1 + c) / (1 − c)")):
        for line in (ax.axvline, ax.axhline):
            line(level, color="0.25", linestyle=":", linewidth=0.9)
        ax.text(level, 1.01, label, transform=ax.get_xaxis_transform(), ha="center", va="bottom")

    weaker, stronger = (pick(table.gamma, table.delta) for pick in (np.minimum, np.maximum))
    between = table[(stronger > ALONE) & (weaker < TOGETHER)]
    one_sided = ((between.es | between.se) & ~between.ee).mean()
    mixed = theory.nash_equilibria(3, 3, cost=COST).query("not pure")
    claims = [
        judge(
            "When speaking has a cost, silence all round is an equilibrium (eq. 18).",
            "for every γ and δ",
            f"in {table.ss.mean():.0%} of {len(table):,} cells",
            "in every cell",
            table.ss.all(),
        ),
        near(
            "A group can speak alone once its cohesion passes c / (1 − c) (eqs 14-17).",
            "γ or δ",
            ALONE,
            stronger[table.es | table.se].min() - step / 2,
            step,
        ),
        near(
            "Both groups can speak once both cohesions pass (1 + c) / (1 − c) (eqs 12-13).",
            "γ and δ",
            TOGETHER,
            weaker[table.ee].min() - step / 2,
            step,
        ),
        judge(
            "Between those thresholds one group can speak, but never both.",
            "throughout",
            f"in {one_sided:.0%} of {len(between):,} cells",
            "in every cell",
            one_sided == 1,
        ),
        judge(
            "There are also mixed equilibria, in which agents are indifferent.",
            "they exist, and are fragile",
            f"{len(mixed)} at γ = δ = 3, of which {mixed.strict.sum()} are strict",
            "at least one, and none strict",
            len(mixed) and not mixed.strict.any(),
        ),
        *_ten_agents(),
    ]
    caption = f"The pure Nash equilibria for each pair of cohesions, at c = {COST} (inferred)."
    return Study(figure, caption, table, claims, {})


def _ten_agents() -> list[Claim]:
    """Work from the ties of a small network, trying eqs 10-11 on every choice of actions."""
    model = SilenceModel(n1=4, n2=6, q11=0.9, q12=0.2, q22=0.5, rng=0)
    weights, group = nx.to_numpy_array(model.graph), model.groups.codes
    agreement = np.where(group[:, None] == group, weights, -weights) / weights.sum(axis=0)
    profiles = np.array(list(itertools.product((False, True), repeat=len(group))))
    equilibria = profiles[((profiles @ agreement > COST) == profiles).all(axis=1)]
    split = sum(
        len(set(zip(group, profile, strict=True))) > len(model.groups.labels)
        for profile in equilibria
    )
    own = agreement.clip(min=0).sum(axis=0)[[0, -1]]
    f11, _, _, f22 = theory.perceived_fractions(model.gamma, model.delta)
    fractions = judge(
        "γ and δ alone give the shares of partners who agree (eqs 2-9).",
        f"{f11:.4f} and {f22:.4f}, in a network of ten",
        f"{own[0]:.4f} and {own[1]:.4f}, from its ties",
        "within 1e-12",
        abs(own - [f11, f22]).max() < 1e-12,
        appears=True,
    )
    alike = judge(
        "In a pure equilibrium, all members of a group act alike.",
        "always",
        f"of all {len(profiles):,} profiles of ten agents, {len(equilibria)} are equilibria and "
        f"{split} of those split a group",
        "no equilibrium splits a group",
        len(equilibria) and not split,
    )
    return [alike, fractions]


def group_sizes(scale: Scale) -> Study:
    """Figure 2."""
    sizes, weights = np.linspace(1, 99, 295), np.linspace(0, 1, 201)
    table = theory.nash_size_map(sizes, weights, n=POPULATION, q12=Q12, cost=COST)
    figure, ax = new_figure(size=(6.6, 6))
    plot_regime_map(table, ax)
    gamma, delta = (table[name].to_numpy().reshape(len(weights), -1) for name in ("gamma", "delta"))
    levels = [ALONE, 0.75, TOGETHER, 4, 10]
    lines = {"colors": "0.15", "linewidths": 0.9}
    ax.contour(sizes, weights, gamma, levels, **lines)
    ax.contour(sizes, weights, delta, levels, linestyles="dashed", **lines)
    top = ax.secondary_xaxis("top", xlabel="γ along each solid curve")
    top.set_xticks(np.interp(levels, gamma[-1], sizes), [f"{level:g}" for level in levels])

    mirror = abs(gamma - delta[:, ::-1]).max()
    twenty = table[np.isclose(table.n1, 20)]
    least = {
        (regime, cost): theory.critical_minority(POPULATION, Q12, regime=regime, cost=cost) or 0
        for regime, cost in (("ee", COST), ("ee", 0.1), ("es", COST))
    }
    claims = [
        judge(
            "The curves of constant γ and δ mirror each other about equal group sizes.",
            "symmetric about N1 = 50",
            f"largest mismatch {mirror:.0e}",
            "within 1e-9",
            mirror < 1e-9,
        ),
        judge(
            "With 20 of 100 agents in one group, no weights let both groups speak.",
            "(e,e) is out of reach",
            f"γ reaches {twenty.gamma.max():.3g} and needs {TOGETHER:.3g}",
            "no weight up to 1 gives (e,e)",
            not twenty.ee.any(),
        ),
        near(
            "At q12 = 0.2, both groups can speak only if the minority has at least 22% of agents.",
            "least percentage",
            22,
            least["ee", COST] or np.nan,
            0.5,
            f"that is at c = {COST}, and it is {least['ee', 0.1]} at c = 0.1; the paper gives no c",
        ),
        judge(
            "A minority can speak alone, unless it is too small for any cohesion to help.",
            "there is a least size",
            f"{least['es', COST]} of {POPULATION} agents",
            "the least size is above 2 and below half",
            2 < least["es", COST] < POPULATION / 2,
        ),
        _minority_dominates(scale),
    ]
    caption = (
        f"The pure Nash equilibria as {POPULATION} agents are divided between the groups, with "
        f"q12 = {Q12} and c = {COST} (inferred). γ is constant on solid curves, and δ on their "
        "dashed mirror images."
    )
    return Study(figure, caption, table, claims, {})


def _minority_dominates(scale: Scale) -> Claim:
    blocks = {"n1": 30, "n2": 70, "q11": 1, "q12": Q12, "q22": 0.1}
    ends = pd.concat(
        SilenceModel(**blocks, cost=COST, rounds_per_step=2000, rng=seed).run(2000).tail(1)
        for seed in scale.seeds("minority", scale.size(50, 20))
    )
    return usually(
        "A close-knit minority can dominate what is said, with no help from mass media.",
        "it can",
        ends.regime == "es",
        "30 agents with γ = 2.1 silence 70 with δ = 1.2, from an equal start",
        f"their share of the voice is {mean_of(ends.voice_share1):.1%}",
    )
