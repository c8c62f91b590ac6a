"""What the theory predicts for one model, in the two or three sentences of `abm analyze`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import counted
from abm.models import MistrustModel, SilenceModel
from abm.models.silence.lone_agents import lone_agents_sentences
from abm.networks.group_names import regime_in_words
from abm.theory.attraction import basins, destination
from abm.theory.mistrust import critical_gaps, influence
from abm.theory.setting import position_of, setting_of, typical
from abm.theory.words import NO_LEARNING, paragraph, tipping_points_of

_MOST_NAMED = 6


def answer_silence(model: SilenceModel) -> str:
    """Say who ends up speaking, what else could happen, and what would tip it."""
    setting: dict[str, Any] = setting_of(model)
    names, points = model.groups.names, basins(**setting).points
    stable = points[points.stable]
    end = int(destination(*position_of(model), **setting))
    is_learning = typical(model, "alpha") > 0
    if not (is_learning and points.stable[end]):
        first = (
            "This start is on the boundary between outcomes, so chance decides the run."
            if is_learning
            else NO_LEARNING
        )
        return paragraph(first, f"Learning can end where {_outcomes(stable, names)}.")

    outcome, others = points.loc[end], stable.drop(index=end)
    sentences = [
        f"From this start, {regime_in_words(outcome.regime, names)} in the end: "
        f"{_chances([outcome.p1, outcome.p2], names)}.",
        f"Another start, or chance, could end where {_outcomes(others, names)}."
        if len(others)
        else "No other outcome is stable.",
    ]
    values, tips = tipping_points_of(model)
    tips = tips[(tips.topples == end) & np.isfinite(tips.distance)]
    if len(tips):
        # The parameters have different units, so nearness is the share by which one must change.
        tip = tips.iloc[np.argmin((tips.distance / tips.value).abs().fillna(0).to_numpy())]
        sentences.append(
            f"The nearest tipping point is at {tip.parameter} = {tip['at']:.3g} (now "
            f"{values[tip.parameter]:.3g}), beyond which the outcome from this start is lost."
        )
    return paragraph(*sentences)


def answer_agents(model: SilenceModel, predicted: pd.DataFrame, rounds: int) -> str:
    """Say who ends up speaking, from a prediction for each agent."""
    names, chances = model.groups.names, predicted.p_express.groupby(model.groups.codes).mean()
    regime = "".join(np.where(chances > 0.5, "e", "s"))
    if len(names) <= _MOST_NAMED:
        outcome = f"{regime_in_words(regime, names)}: {_chances(chances.tolist(), names)}"
    else:
        outcome = f"{regime.count('e'):,} of the {len(names):,} groups speak"
    return paragraph(
        f"After {counted(rounds, 'round')}, {outcome}.",
        *lone_agents_sentences(
            predicted.p_express.to_numpy(), model.network.is_alone, model.groups
        ),
        f"Of the {len(predicted):,} agents, {predicted.silent.sum():,} are then mostly silent.",
        "This follows each agent's expected path, from which chance can turn a single run.",
    )


def answer_mistrust(model: MistrustModel) -> str:
    """Say what one meeting does to a typical agent at the start."""
    sigma, trust, variant = typical(model, "uncertainty"), typical(model, "trust"), model.variant
    scope = "The theory covers one meeting; `abm run` shows which camps form."
    if trust == 0:
        return paragraph(
            "At trust 0 an agent believes nothing that she hears, so nothing changes.", scope
        )
    if trust == 1:
        return paragraph(
            "At trust 1 an agent moves 50% of the way to a partner like her, however far apart "
            "they are.",
            scope,
        )
    gap = critical_gaps(sigma, sigma, trust, variant).opinion_peak
    move = influence(gap, sigma, sigma, trust, variant).opinion_change
    return paragraph(
        f"An agent of uncertainty {sigma:.3g} is moved most, by {move:.3g}, by an opinion that is "
        f"{gap:.3g} from her own, and ever less by those further away.",
        "Her uncertainty never changes."
        if variant == "fixed"
        else "A partner nearer than that makes her surer, and one further away less sure.",
        scope,
    )


def _chances(chances: Sequence[float], names: Sequence[str]) -> str:
    parts = [f"{name} {chance:.0%}" for name, chance in zip(names, chances, strict=True)]
    parts[0] = f"{names[0]} takes {chances[0]:.0%} of its chances to speak"
    return f"{', '.join(parts[:-1])}, and {parts[-1]}"


def _outcomes(states: pd.DataFrame, names: Sequence[str]) -> str:
    """Name each state, with how often the groups speak there, since two may share a regime."""
    return ", or where ".join(
        f"{regime_in_words(state.regime, names)} ({state.p1:.0%} and {state.p2:.0%})"
        for state in states.itertuples()
    )
