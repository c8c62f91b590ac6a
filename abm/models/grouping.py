"""The parameters that divide a model's agents into groups."""

from typing import Annotated

from abm.engine.assembly import engine_of
from abm.engine.model import PairModel
from abm.engine.seeds import seed_for
from abm.errors import InputError
from abm.networks import Groups, assign_groups, likely_groups
from abm.networks.groups import named_group
from abm.parameters import Param

Group = Annotated[
    str | None,
    Param(
        'Where groups come from: a node attribute, "random" or "communities".',
        overridable=True,
        before_setup=True,
    ),
]
Share = Annotated[
    float,
    Param(
        "Share of agents in group 1, for random groups.",
        0,
        1,
        per_agent=False,
        overridable=True,
        before_setup=True,
    ),
]
EQUAL = 0.5


def optional_groups(model: PairModel) -> Groups | None:
    """Divide the agents as `group` says, or return None if it is not given."""
    if (group := engine_of(model).settings.option("group")) is not None:
        return _groups_by(model, group)
    _check_share(model, None)
    return None


def needed_groups(model: PairModel) -> Groups:
    """Divide the agents as `group` says or, without that, as the network itself does."""
    settings, network = engine_of(model).settings, model.network
    group = settings.option("group")
    # A generated graph with nothing that looks like groups has none to overlook.
    if settings.source.generated and not (group or named_group(network) or likely_groups(network)):
        group = "random"
    return _groups_by(model, group)


def _groups_by(model: PairModel, group: str | None) -> Groups:
    settings = engine_of(model).settings
    group = None if settings.groups_are_in_file else group
    share = EQUAL if settings.option("share") is None else settings["share"]
    seed = seed_for(model.seed, "groups") if group in ("random", "communities") else 0
    groups = assign_groups(model.network, group, share, seed)
    _check_share(model, groups)
    return groups


def _check_share(model: PairModel, groups: Groups | None) -> None:
    settings = engine_of(model).settings
    is_given = settings.option("share") not in (None, settings.parameters["share"].default)
    if is_given and not (groups and groups.source == "random"):
        origin = f"groups come from {groups.source}" if groups else "there are no groups"
        raise InputError(f'share is for group="random", but {origin}')
