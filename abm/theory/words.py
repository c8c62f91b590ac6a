"""The theory of one model in plain words, as `abm analyze --details` prints it."""

import math
import re
import textwrap
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import counted
from abm.models import MistrustModel, SilenceModel
from abm.networks.blocks import BlockNetwork
from abm.networks.group_names import regime_in_words, with_group_names
from abm.theory.agents import rows_by_group
from abm.theory.attraction import basins, destination
from abm.theory.maps import regime_as_pair
from abm.theory.mistrust import critical_gaps, influence
from abm.theory.nash import nash_equilibria
from abm.theory.setting import NAMES, perceived_fractions, position_of, setting_of, typical
from abm.theory.tipping import block_tipping_points, tipping_points

NO_LEARNING = "At alpha = 0 nobody learns, so the agents stay where they start."
_NO_BREAK = "\N{NO-BREAK SPACE}"


def explain_silence(model: SilenceModel) -> str:
    """Describe a model's cohesion, equilibria, stable states, outcome and tipping points."""
    setting: dict[str, Any] = setting_of(model)
    start = position_of(model)
    points = basins(**setting).points
    end, papers_end = (int(destination(*start, weighted=w, **setting)) for w in (True, False))
    sections = [
        _structure(setting),
        _equilibria(setting),
        _states(points),
        _fate(start, points.loc[end], points.loc[papers_end])
        if typical(model, "alpha")
        else NO_LEARNING,
        _tipping(model, points, end),
    ]
    return with_group_names("\n\n".join(sections), model.groups.names)


def paragraph(*sentences: str) -> str:
    """Join sentences, and break them into lines for a terminal."""
    # A group stays on one line with its number, where `with_group_names` can find it.
    text = re.sub(r"(?<=roup) (?=\d)", _NO_BREAK, " ".join(sentences))
    return textwrap.fill(text, 100).replace(_NO_BREAK, " ")


def _named(regime: str) -> str:
    return f"{regime_as_pair(regime)}, where {regime_in_words(regime)}"


def _structure(setting: dict[str, float]) -> str:
    shares = perceived_fractions(setting["gamma"], setting["delta"])
    return (
        f"gamma = {setting['gamma']:.4g}: {shares.f11:.0%} of group 1's partners agree with it.\n"
        f"delta = {setting['delta']:.4g}: {shares.f22:.0%} of group 2's partners agree with it."
    )


def _equilibria(setting: dict[str, float]) -> str:
    table = nash_equilibria(**setting)
    lines = ["Nash equilibria (e: expresses, s: silent)"]
    for row in table.sort_values("pure", ascending=False, kind="stable").itertuples():
        if row.pure:
            weak = "" if row.strict else " (weak)"
            text = f"{regime_as_pair(row.regime)}  {regime_in_words(row.regime)}{weak}"
        else:
            text = f"mixed  group 1 speaks {row.p1:.1%} of the time and group 2 {row.p2:.1%}"
        lines.append(f"  {text}{'; one end of a line of equilibria' if row.continuum else ''}")
    return "\n".join(lines)


def _states(points: pd.DataFrame) -> str:
    lines = ["Stable states of learning"]
    for row in points[points.stable].itertuples():
        lines.append(
            f"  {regime_as_pair(row.regime)}  Q = ({row.q1:+.3f}, {row.q2:+.3f}), "
            f"speaking {row.p1:.0%} and {row.p2:.0%} of the time; "
            f"{row.share:.0%} of starts in [-1, 1] end here"
        )
    return "\n".join(lines)


def _fate(start: tuple[float, float], end: pd.Series, papers_end: pd.Series) -> str:
    opening = f"The start Q = ({start[0]:.3g}, {start[1]:.3g})"
    if not end.stable:
        return paragraph(opening, "is on the boundary between basins, so chance decides the run.")
    sentences = [f"{opening} leads to {_named(end.regime)}."]
    if papers_end.name != end.name and papers_end.stable:
        other = regime_as_pair(papers_end.regime)
        sentences.append(f"The paper's eqs 30-31, in which silent agents learn too, give {other}.")
    return paragraph(*sentences, "The larger alpha is, the more often chance overturns this.")


def tipping_points_of(model: SilenceModel) -> tuple[dict[str, float], pd.DataFrame]:
    """Return the present value of each parameter that can tip a model, and its tipping points."""
    setting = setting_of(model)
    shared = {"cost": setting["cost1"]} if setting["cost1"] == setting["cost2"] else {}
    values = {name: (setting | shared)[name] for name in NAMES if name in setting | shared}
    tips = tipping_points(**setting)
    if blocks := _two_blocks(model):
        rest: dict[str, Any] = {name: setting[name] for name in ("cost1", "cost2", "beta")}
        values, tips = blocks | values, pd.concat([block_tipping_points(**blocks, **rest), tips])
    return values, tips


def _tipping(model: SilenceModel, points: pd.DataFrame, end: int) -> str:
    values, tips = tipping_points_of(model)
    lines = ["Nearest tipping points, moving one parameter at a time"]
    for name, value in values.items():
        own = tips[tips.parameter == name]
        # Show the nearest one on each side, and any at which the outcome from this start is lost.
        nearest = own.groupby(own.distance > 0).head(1)
        shown = own[own["at"].isin(nearest["at"]) | (own.topples == end)]
        texts = [_tip(rows, points, end) for _, rows in shown.groupby("at", sort=False)]
        for line, text in enumerate(texts or ["none"]):
            heading = f"{name} = {value:.5g}" if line == 0 else ""
            lines.append(f"  {heading:<17}{text}")
    return "\n".join(lines)


def _two_blocks(model: SilenceModel) -> dict[str, Any]:
    """The sizes and weights, if the model's groups are the blocks of the paper's network."""
    if "q12" not in model.settings or not isinstance(network := model.network, BlockNetwork):
        return {}
    if np.max(model.per_agent("feed")) > 1 or not np.array_equal(
        network.blocks, model.groups.codes
    ):
        return {}
    (n1, n2), ((q11, q12), (_, q22)) = network.sizes.tolist(), network.weights.tolist()
    return {"n1": n1, "n2": n2, "q11": q11, "q12": q12, "q22": q22}


def _tip(events: pd.DataFrame, points: pd.DataFrame, end: int) -> str:
    """One value of a parameter, and all that happens there."""
    changes = []
    for event in events.itertuples():
        state = regime_as_pair(points.regime[event.topples] if event.topples >= 0 else event.regime)
        if event.criticality == "supercritical":
            change = "splits in two" if event.gained > 0 else "merges with its mirror image"
        else:
            change = "appears" if event.gained > 0 else "is lost"
        aside = ", the outcome above," if event.topples == end else ""
        changes.append(f"{state}{aside} {change}")
    at, distance = events["at"].iloc[0], events.distance.iloc[0]
    by = f" ({distance:+.3g})" if math.isfinite(distance) else ""
    return f"{f'at {at:.4g}{by}':<25}{'; '.join(changes)}"


def explain_agents(predicted: pd.DataFrame, rounds: int) -> str:
    """Say how much of each group falls silent, from a prediction for each agent."""
    lines = [f"Agent by agent, on the network itself, after {counted(rounds, 'round')}"]
    for name, rows in rows_by_group(predicted).items():
        lines.append(
            f"  {name}: {rows.silent.sum():,} of {len(rows):,} agents are silent, "
            f"and it speaks {rows.p_express.mean():.0%} of the time"
        )
        if "alone" in rows and 0 < (alone := rows.alone.sum()) < len(rows):
            rest = rows.p_express[~rows.alone].mean()
            lines[-1] += f", or {rest:.0%} without the {alone:,} with nobody to pick"
    return "\n".join(lines)


def explain_mistrust(model: MistrustModel) -> str:
    """Describe what one meeting does, between ordinary agents and with an extremist."""
    sigma, trust, variant = typical(model, "uncertainty"), typical(model, "trust"), model.variant
    sections = [f"Trust {trust:g}, {variant} variant."]
    partners = {"another like her": sigma}
    if model.extremists and variant == "extended":  # the only one that sees a partner's uncertainty
        extreme = model.extremist_uncertainty
        partners[f"an extremist of uncertainty {extreme:.3g}"] = extreme
    for name, other in partners.items():
        lines = _meeting(sigma, other, trust, variant)
        heading = f"When an agent of uncertainty {sigma:.3g} meets {name}"
        sections.append("\n  ".join([heading, *lines]))
    return "\n\n".join(sections)


def _meeting(own: float, other: float, trust: float, variant: str) -> list[str]:
    if trust == 0:
        return ["she believes nothing that she hears, so nothing changes."]
    if trust == 1:
        share = influence(1, own, other, trust, variant).opinion_change
        return [f"she moves {share:.0%} of the way to her partner, however far apart they are."]
    gaps, limits = (critical_gaps(own, other, p, variant) for p in (trust, 0))
    at_peak = influence(gaps.opinion_peak, own, other, trust, variant)
    lines = [
        f"their compatibility is {influence(0, own, other, trust, variant).compatibility:.3g} "
        "if they agree exactly, and falls with distance.",
        f"her opinion moves most, by {at_peak.opinion_change:.3g}, at a distance of "
        f"{gaps.opinion_peak:.4g} ({limits.opinion_peak:.4g} as trust goes to 0).",
    ]
    if variant == "fixed":
        return [*lines, "her uncertainty never changes."]
    gain = influence(gaps.variance_peak, own, other, trust, variant).variance_change
    return [
        *lines,
        "a nearer partner makes her surer, and a farther one less sure.",
        f"her variance grows most, by {gain:.3g}, at a distance of "
        f"{gaps.variance_peak:.4g} ({limits.variance_peak:.4g} as trust goes to 0).",
    ]
