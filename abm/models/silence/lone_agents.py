"""Words for the agents who have nobody to pick, and so pull down the share who speak."""

import numpy as np

from abm.engine.model import PairModel
from abm.engine.running.measuring import only_measured
from abm.models.silence.measures import chances_of_speaking
from abm.networks import Groups

_MOST_NAMED = 6


def lone_agents_now(model: PairModel) -> list[str]:
    """`lone_agents_sentences` for the agents whom a model's measures count at present."""
    network, groups = model.present_network, model.groups
    if not network.some_are_alone:
        return []
    chances = only_measured(model, chances_of_speaking(model, model.state[np.newaxis])[0])
    counted = groups and groups._replace(codes=only_measured(model, groups.codes))
    return lone_agents_sentences(chances, only_measured(model, network.is_alone), counted)


def lone_agents_sentences(
    chances: np.ndarray, is_alone: np.ndarray, groups: Groups | None
) -> list[str]:
    """Say how many agents have nobody to pick, if any do, and how much the others speak."""
    if not (count := np.count_nonzero(is_alone)):
        return []
    verb = "has" if count == 1 else "have"
    how_many = f"{count:,} of the {len(is_alone):,} agents {verb} nobody to pick."
    if is_alone.all():
        return [how_many]
    shares = f"{chances[~is_alone].mean():.0%}"
    if groups and len(groups.labels) <= _MOST_NAMED:
        others = [chances[~is_alone & (groups.codes == g)] for g in range(len(groups.labels))]
        named = zip(groups.names, others, strict=True)
        shares = " and ".join(f"{part.mean():.0%} for {name}" for name, part in named if len(part))
    return [how_many, f"Without them, the share who speak is {shares}."]
