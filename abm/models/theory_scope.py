"""Which runs the papers' theories describe. The page draws them only over those."""

import numbers

import numpy as np

from abm.engine.model import PairModel
from abm.engine.user_classes import users_members
from abm.models.silence.voice import turn_rates

_ONLY_SHOW = ("panels", "live_sentence", "describe")
_ONE_FOR_A_GROUP = ("cost", "alpha", "beta", "feed", "initial_q")


def why_not_the_papers_rule(model: PairModel) -> str | None:
    """Say why a model may no longer follow its paper. A subclass that only sets values does."""
    if model.rule is not None or model.synchronous:
        return f"{type(model).__name__} has a rule of its own"
    for cls in (type(model), model.agent_class):
        for name, member in users_members(cls).items():
            is_code = hasattr(member, "__get__") and name not in ("__dict__", "__weakref__")
            if is_code and name not in _ONLY_SHOW:
                return f"{cls.__name__} has its own {name}"
    return None


def why_no_mean_field(model: PairModel) -> str | None:
    """Say why the theory of two groups, each of like agents, does not describe a silence model."""
    if reason := why_not_the_papers_rule(model):
        return reason
    if model.groups is None or len(model.groups.labels) != 2:
        return "there are more than two groups"
    if np.any(model.per_agent("committed")):
        return "some agents are committed"
    if (rates := turn_rates(model)) is not None and np.ptp(rates):
        return "some agents are more active than others"
    for name in _ONE_FOR_A_GROUP:
        if not isinstance(getattr(model, name), numbers.Real):
            return f"the agents differ in {name}"
    return None
