"""The controls that the sidebar shows for a run, worded so that they are true of it."""

import re
from typing import Any

import numpy as np

from abm.app.controls import describe
from abm.app.live_run import LiveRun
from abm.app.node_columns import group_choices, numeric_columns
from abm.engine.assembly import engine_of
from abm.engine.model import PairModel
from abm.engine.parameters.declarations import own_parameters
from abm.errors import InputError
from abm.models.committed import CommittableModel
from abm.networks import BlockNetwork
from abm.networks.group_names import with_group_names
from abm.networks.groups import named_group

_TRIAL_CHANGES: dict[str, dict[str, Any]] = {
    "activity": {"activity": 2.0},
    "feed": {"feed": 2},
    "unfollow": {"unfollow": 0.5},
    "follow": {"unfollow": 0.5},
    "replay": {"replay": False},
}
"""A control is left out if the model would refuse this change, as where no tie can move."""
_UNEQUAL_ACTIVITY = [
    ["exponential(1)", "unequal, by chance"],
    ["lognormal(0, 1.5)", "a few take most turns"],
]


def controls_of(run: LiveRun) -> list[dict[str, Any]]:
    """What the browser needs to draw each control."""
    model, own = run.model, own_parameters(type(run.model))
    controls: dict[str, dict[str, Any]] = {
        name: describe(parameter)
        | {"ofNetwork": name in engine_of(model).settings.network_keywords}
        for name, parameter in run.parameters.items()
        if _can_act(model, name)
    }
    mine = {name: c for name, c in controls.items() if name in own and not c["ofNetwork"]}
    columns = numeric_columns(model.network)
    if "group" in mine:
        mine["group"]["choices"] = group_choices(model.network)
        if "group" not in run.scenario.values:
            mine["group"]["unset"] = _usual_groups(model)
    if "opinion" in mine and "scale" in mine and columns:
        mine["opinion"] |= {"columns": columns, "minor": False}
    if "activity" in mine and own["activity"].overridable:
        # One number for all would change nothing, since it is relative.
        positive = [[name, name] for name, low, _ in columns if low >= 0]
        degree = [["degree", "by degree"]] if _degrees_may_differ(model) else []
        choices = [["1", "all alike"], *degree, *_UNEQUAL_ACTIVITY, *positive]
        mine["activity"] |= {"choices": choices, "range": None, "typed": True}
        mine["activity"]["help"] = "How often she takes a turn, relative to others."
    if "committed_group" in mine and model.groups:
        numbered = [[str(number), name] for number, name in enumerate(model.groups.names, 1)]
        mine["committed_group"] |= {"choices": numbered, "unset": "all groups", "range": None}
    if model.groups:
        for control in controls.values():
            if control["ofNetwork"] and not groups_are_the_networks(model):
                control["help"] = _about_blocks(control["help"])
            else:
                control["help"] = with_group_names(control["help"], model.groups.names)
    return list(controls.values())


def groups_are_the_networks(model: PairModel) -> bool:
    """Whether the model's groups are those that its network's parameters speak of."""
    return bool(model.groups and model.groups.source == named_group(model.network))


def _usual_groups(model: PairModel) -> str:
    """What the list of groups calls its first entry, which leaves `group` unset."""
    if model.groups is None:
        return "none"
    source = model.groups.source
    return "the network’s own" if source == "group" else f"default ({source})"


def _about_blocks(text: str) -> str:
    """Call a network's own groups blocks, to tell them from the groups in the charts."""
    return re.sub(r"\b([Gg])roup", lambda found: "Block" if found[1] == "G" else "block", text)


def _degrees_may_differ(model: PairModel) -> bool:
    """The weights of several blocks may be equal for now, but a slider can change them."""
    network = model.network
    if isinstance(network, BlockNetwork):
        return len(network.sizes) > 1
    return bool(np.ptp(network.degree))


def _can_act(model: PairModel, name: str) -> bool:
    if name == "committed_group" and isinstance(model, CommittableModel):
        return model.groups is not None
    if name == "share" and engine_of(model).settings.parameters[name].overridable:
        return model.groups is not None and model.groups.source == "random"
    if name in _TRIAL_CHANGES and engine_of(model).settings.parameters[name].overridable:
        try:
            engine_of(model).options.check(_TRIAL_CHANGES[name])
        except InputError:
            return False
    return True
