"""The parameters that divide a model's agents into groups."""

from typing import Annotated, Any

from abm.errors import InputError
from abm.networks import Groups, assign_groups
from abm.parameters import Param

Group = Annotated[
    str | None,
    Param('Where groups come from: a node attribute, "random" or "communities".', overridable=True),
]
Share = Annotated[
    float,
    Param(
        "Share of agents in group 1, for random groups.", 0, 1, per_agent=False, overridable=True
    ),
]
EQUAL = 0.5


def groups_by(model: Any, group: str | None) -> Groups:
    """Divide the agents. With no `group`, use the groups that the network names itself."""
    group = None if model.settings.groups_are_in_file else group
    share = EQUAL if model.settings.option("share") is None else model.share
    seed = model.seed_for("groups") if group in ("random", "communities") else 0
    groups = assign_groups(model.network, group, share, seed)
    check_share(model, groups)
    return groups


def check_share(model: Any, groups: Groups | None) -> None:
    share = model.settings.option("share")
    if share not in (None, type(model).share) and not (groups and groups.source == "random"):
        origin = f"groups come from {groups.source}" if groups else "there are no groups"
        raise InputError(f'share is for group="random", but {origin}')
