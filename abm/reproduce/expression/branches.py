"""Figures 5-9: how the fixed points change with one parameter (section V).

A published threshold is allowed half of the step to which the paper rounds it.
"""

from typing import Any

import numpy as np
import pandas as pd

from abm import SilenceModel, theory
from abm.plots.bifurcation import plot_bifurcations
from abm.plots.style import new_figure
from abm.reproduce.claims import Claim, judge, near
from abm.reproduce.study import Scale, Study

_SYMBOLS = {"gamma": "γ", "delta": "δ", "cost": "c", "cost1": "c1", "cost2": "c2", "beta": "β"}


class Diagram:
    """A bifurcation diagram, and the questions that the paper's claims put to it."""

    def __init__(self, parameter: str, span: tuple[float, float], **setting: Any) -> None:
        self.parameter, self.span, self.setting = parameter, span, setting
        self.found = theory.bifurcations(parameter, span, **setting)
        self.symbol = _SYMBOLS[parameter]

    def nearest(self, kind: str, value: float) -> pd.Series:
        """The event of this kind nearest to a value, or a row of NaN if there is none."""
        events = self.found.events[self.found.events.kind == kind]
        ordered = events.sort_values("at", key=lambda at: abs(at - value), ignore_index=True)
        return ordered.reindex([0]).iloc[0]

    def event(self, claim: str, kind: str, published: float, tolerance: float) -> Claim:
        return near(claim, self.symbol, published, self.nearest(kind, published)["at"], tolerance)

    def points(self, value: float) -> pd.DataFrame:
        return theory.fixed_points(**self.setting, **{self.parameter: value})

    def states(self, claim: str, value: float, stable: str, unstable: int) -> Claim:
        """A claim about all the fixed points at one value of the parameter."""
        points = self.points(value)
        ours = " ".join(sorted(points.regime[points.stable])), (~points.stable).sum()
        published, computed = (
            f"stable: {names}; unstable: {count}" for names, count in ((stable, unstable), ours)
        )
        test = f"the same states at {self.symbol} = {value}"
        return judge(claim, published, computed, test, published == computed, appears=ours[0])

    def symmetric(self) -> Claim:
        rows = [self.points(value) for value in np.linspace(*self.span, 25)]
        error = max(abs(np.sort(points.q1) - np.sort(points.q2)).max() for points in rows)
        return judge(
            "With γ = δ, the two groups have the same diagram.",
            "symmetric",
            f"largest mismatch {error:.0e}",
            f"within 1e-9 at {len(rows)} values of {self.symbol}",
            error < 1e-9,
        )

    def study(self, claims: list[Claim], inferred: str = "") -> Study:
        figure, (left, right) = new_figure(1, 2, size=(10, 4.4), sharey=True)
        plot_bifurcations(self.found, left, group=1)
        plot_bifurcations(self.found, right, group=2, legend=False)
        setting = ", ".join(f"{_SYMBOLS[name]} = {value}" for name, value in self.setting.items())
        caption = f"The fixed points as {self.symbol} changes, with {setting}. {inferred}".strip()
        return Study(figure, caption, self.found.branches, claims, {"events": self.found.events})


def strong_rival(scale: Scale) -> Study:
    """Figure 5."""
    diagram = Diagram("gamma", (0.01, 6), delta=2.36, cost=0.1, beta=10)
    mirrored = theory.bifurcations("delta", diagram.span, gamma=2.36, cost=0.1, beta=10)
    folds = [found.events["at"].round(6).tolist() for found in (diagram.found, mirrored)]
    last = "A last fold removes the state in which group 1 is silent"
    return diagram.study(
        [
            diagram.states("A loosely knit group 1 can only be silent.", 0.4, "se", 0),
            diagram.event("A fold lets group 1 speak alone.", "fold", 0.5, 0.05),
            diagram.event("A second fold lets both groups speak.", "fold", 2, 0.5),
            diagram.states("After those two folds, three states are stable.", 3, "ee es se", 2),
            diagram.event(f"{last} (as the text has it).", "fold", 4.2, 0.05),
            diagram.event(f"{last} (as the caption has it).", "fold", 4.5, 0.05),
            diagram.states("Beyond it, group 1 speaks in every stable state.", 5, "ee es", 1),
            judge(
                "All that holds for γ holds for δ.",
                "the same folds",
                f"folds at δ = {', '.join(f'{at:.4g}' for at in folds[1])}",
                "the same to six decimals",
                folds[0] == folds[1],
            ),
        ]
    )


def moderate_rival(scale: Scale) -> Study:
    """Figure 6."""
    diagram = Diagram("gamma", (0.01, 6), delta=1.6, cost=0.1, beta=10)
    both, events = diagram.found.branches.query("q1 > 0 and q2 > 0"), diagram.found.events
    claims = [
        diagram.states("At low γ, only group 2 speaks.", 0.3, "se", 0),
        diagram.event("A fold lets group 1 speak alone.", "fold", 0.4, 0.05),
        judge(
            "Against a looser rival, there are only two bifurcations.",
            "two folds",
            ", ".join(f"{event.kind} at {event.at:.4g}" for event in events.itertuples()),
            "two folds and nothing else",
            events.kind.tolist() == ["fold", "fold"],
            appears=len(events),
        ),
        judge(
            "There is no state in which both groups speak.",
            "none",
            f"{both[both.stable].branch.nunique()} stable branches; both Q are above 0 on an "
            f"unstable one, from γ = {both['at'].min():.2f} to {both['at'].max():.2f}",
            "no stable state has both Q above 0",
            not both.stable.any(),
        ),
        diagram.states("At high γ, only group 1 speaks.", 5, "es", 0),
    ]
    return diagram.study(claims, "c and β are inferred.")


def shared_cost(scale: Scale) -> Study:
    """Figure 7."""
    diagram = Diagram("cost", (-0.2, 0.6), gamma=2.1, delta=2.1, beta=10)
    upsets = diagram.found.events.query("kind == 'pitchfork' and q1 < 0 and stable_change > 0")
    claims = [
        diagram.states("When speaking is costly, everyone is silent.", 0.5, "ss", 0),
        diagram.event("As the cost falls, folds let either group speak alone.", "fold", 0.4, 0.025),
        judge(
            "Silence all round then loses its stability in a pitchfork.",
            "a pitchfork",
            ", ".join(f"a pitchfork at c = {at:.4g}" for at in upsets["at"]) or "none found",
            "one pitchfork on the silent branch, which is stable above it",
            len(upsets) == 1,
        ),
        diagram.event("Another pitchfork lets both groups speak.", "pitchfork", 0.1, 0.025),
        diagram.event("Folds remove the states in which one speaks alone.", "fold", -0.05, 0.025),
        diagram.states("With a cost well below zero, everyone speaks.", -0.1, "ee", 0),
        diagram.symmetric(),
    ]
    return diagram.study(claims, "γ, δ and β were fitted to the published thresholds.")


def own_cost(scale: Scale) -> Study:
    """Figure 8."""
    diagram = Diagram("cost1", (-0.3, 0.6), gamma=2.36, delta=2.36, cost2=0.1, beta=10)
    return diagram.study(
        [
            diagram.states("A group with an urge to speak always does.", -0.1, "ee es", 1),
            diagram.event("A fold lets group 2 speak alone.", "fold", 0, 0.025),
            diagram.event("A fold removes the state in which both speak.", "fold", 0.15, 0.025),
            diagram.event("A fold removes the state in which 1 speaks alone.", "fold", 0.4, 0.025),
            diagram.states("At a higher cost, group 1 is never heard.", 0.5, "se", 0),
        ]
    )


def sharpness(scale: Scale) -> Study:
    """Figure 9."""
    diagram = Diagram("beta", (0, 12), gamma=2.36, delta=2.36, cost=0.1)
    blunt = diagram.points(1)
    largest = blunt[["q1", "q2"]].abs().max(axis=None)
    folds = f"; folds at β = {diagram.nearest('fold', 5)['at']:.4g} create the one-sided states"
    chances = [
        SilenceModel(beta=beta, initial_q=q, rng=0).p_express[0]
        for beta in (0, 1e6)
        for q in (-0.1, 0.1)
    ]
    claims = [
        judge(
            "At β = 0 agents toss a coin, and at a very high β the sign of Q decides (eq. 21).",
            "0.5 and 0.5, then 0 and 1",
            "{:g} and {:g}, then {:g} and {:g}".format(*chances),
            "those chances of speaking at Q = −0.1 and 0.1, within 1e-9",
            np.allclose(chances, [0.5, 0.5, 0, 1], rtol=0, atol=1e-9),
        ),
        judge(
            "At very low β there is one fixed point, with a low Q in both groups.",
            "one, with very low Q",
            f"{len(blunt)} at β = 1, with Q = {largest:.3f}",
            "one, with Q within 0.2 of zero",
            len(blunt) == 1 and largest < 0.2,
            appears=len(blunt) == 1,
        ),
        diagram.event("A first pitchfork comes as β rises.", "pitchfork", 5, 0.5),
        _pitchfork_type("first", "supercritical", diagram.nearest("pitchfork", 5), folds),
        diagram.states("After it, only one group at a time can speak.", 5.5, "es se", 1),
        diagram.event("A second pitchfork lets both groups speak again.", "pitchfork", 6, 0.5),
        _pitchfork_type("second", "subcritical", diagram.nearest("pitchfork", 6)),
        diagram.states("Sharp choices leave three stable states.", 10, "ee es se", 2),
        diagram.symmetric(),
    ]
    return diagram.study(claims)


def _pitchfork_type(which: str, published: str, event: pd.Series, note: str = "") -> Claim:
    return judge(
        f"The {which} pitchfork is {published}.",
        published,
        f"{event.criticality}{note}",
        "the same type",
        event.criticality == published,
        appears=event.kind == "pitchfork",
    )
