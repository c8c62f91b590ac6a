"""What is drawn and said of the silence model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from abm.engine.display.panels import (
    NetworkPanel,
    Panel,
    PanelChoice,
    PaperPanel,
    Rows,
    SeriesPanel,
)
from abm.engine.running.measuring import only_measured
from abm.models.sides import crossing_ties_panels, crossing_ties_sentence, percent
from abm.models.silence.lone_agents import lone_agents_now
from abm.models.silence.measures import voice_share
from abm.models.silence.voice import turn_rates
from abm.models.theory_scope import why_no_mean_field
from abm.networks.group_names import as_heading

if TYPE_CHECKING:
    from abm.models.silence.model import SilenceModel

NEARLY_MUTE = 0.1
"""Agents learn only when they speak. If they speak less often than this, their line looks flat."""

_BIFURCATIONS = PanelChoice(
    "Bifurcation parameter",
    {name: PaperPanel("bifurcation", name) for name in ("gamma", "delta", "cost", "beta")},
)


def silence_panels(model: "SilenceModel") -> Rows:
    """A row on who speaks, and a row of theory. Where no theory applies, that row shows mean Q."""
    ties = crossing_ties_panels(model)
    top = [
        NetworkPanel("group", speaking="p_express", title="Who speaks", width=1.7 if ties else 1.2),
        SeriesPanel("expressing", by_group=True, title="Expression over time", width=1.25),
        PaperPanel("voice", width=0.72),
    ]
    below: list[Panel]
    if why_no_mean_field(model) is None:
        phase = PaperPanel("phase")
        below = [*ties, phase] if ties else [phase, PaperPanel("regimes")]
        below.append(_BIFURCATIONS)
    else:
        below = [*ties, SeriesPanel("q", by_group=True, title="Value of speaking over time")]
    return [top, below]


def silence_sentence(model: "SilenceModel", now: Mapping[str, Any]) -> str:
    """Say who speaks, given the model's measures."""
    numbers = range(1, len(now["regime"]) + 1)
    speaking = [g for g in numbers if now["regime"][g - 1] == "e"]
    if len(speaking) == 1:
        sentence = f"Only {model.groups.names[speaking[0] - 1]} mostly speaks"
        if np.isnan(now[f"expressing{speaking[0]}"]):
            sentence += ": all of it is committed, and so it is not measured."
        else:
            sentence += f", with {percent(voice_share(now, speaking[0]))} of the public voice."
    elif len(numbers) == 2:
        sentence = "Both groups mostly speak." if speaking else "Neither group mostly speaks."
    else:
        count = {0: "None", len(numbers): "All"}.get(len(speaking), len(speaking))
        sentence = f"{count} of the {len(numbers)} groups mostly speak."
    sentence += crossing_ties_sentence(now)
    if any(now[f"expressing{g}"] < NEARLY_MUTE for g in numbers):
        sentence += " A silent group learns very slowly, so a flat line may yet turn."
    return " ".join([sentence, *lone_agents_now(model)])


def silence_description(model: "SilenceModel") -> str:
    """Describe the groups, and say how much each speaks."""
    now, codes = model.measures(), only_measured(model, model.groups.codes)
    shares = np.bincount(codes, minlength=len(model.groups.labels)) / len(codes)
    # With unequal turns, the mean over its members is not the share of the group's own chances.
    takes = "it takes {:.0%} of its chances"
    if turn_rates(model) is not None:
        takes = "its members take {:.0%} of their chances on average"
    lines = [f"Groups {model.groups}.", f"gamma = {model.gamma:.3g}, delta = {model.delta:.3g}."]
    for g, (letter, share) in enumerate(zip(now["regime"], shares, strict=True), 1):
        name = as_heading(model.groups.names[g - 1])
        if np.isnan(now[f"expressing{g}"]):
            lines.append(f"{name} speaks: all of it is committed, and so it is not measured.")
            continue
        lines.append(
            f"{name} {'speaks' if letter == 'e' else 'is silent'}: "
            f"{takes.format(now[f'expressing{g}'])}, and with {share:.0%} of the agents "
            f"it has {voice_share(now, g):.0%} of the public voice."
        )
    lines += lone_agents_now(model)
    if idle := np.count_nonzero(model.per_agent("activity") == 0):
        one = "1 agent has activity 0, and so keeps her first Q."
        many = f"{idle:,} agents have activity 0, and so keep their first Q."
        lines.append(one if idle == 1 else many)
    return "\n".join([*lines, f"Regime: {now['regime']}."])
