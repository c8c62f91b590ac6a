"""The parameters that divide a model's agents into groups."""

from collections.abc import Iterable, Mapping
from typing import Annotated

from abm.engine.assembly import engine_of
from abm.engine.model import PairModel
from abm.engine.seeds import seed_for
from abm.errors import InputError
from abm.networks import Groups, assign_groups, likely_groups
from abm.networks.group_names import name_groups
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
GroupNames = Annotated[
    object,
    Param(
        "Names for the groups in their order, such as Liberal,Conservative.",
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
    if engine_of(model).settings.option("group_names") is not None:
        raise InputError("group_names needs groups; give group= too")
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
    names = settings.option("group_names")
    return groups if names is None else groups._replace(labels=_new_labels(groups, names))


def _new_labels(groups: Groups, given: object) -> tuple[str, ...]:
    """Read names in the groups' order, as a list or as text, or a mapping from the old labels."""
    if isinstance(given, Mapping):
        by_label = {str(label): name for label, name in given.items()}
        is_complete = by_label.keys() == set(map(str, groups.labels))
        given = [by_label[str(label)] for label in groups.labels] if is_complete else []
    elif isinstance(given, str):
        given = given.removeprefix("[").removesuffix("]").split(",")
    parts = list(given) if isinstance(given, Iterable) and not isinstance(given, set) else []
    names = tuple(part.strip() if isinstance(part, str) else "" for part in parts)
    if not (all(names) and len(set(names)) == len(names) == len(groups.labels)):
        raise InputError(
            f"group_names must give each of the {len(groups.labels):,} groups a name of its own, "
            f'as in "Liberal,Conservative" or by label; the groups are {groups!s:.300}'
        )
    if tuple(name_groups(names)) != names:
        raise InputError("group_names must be words, as numbers would be taken for the groups' own")
    return names


def _check_share(model: PairModel, groups: Groups | None) -> None:
    settings = engine_of(model).settings
    is_given = settings.option("share") not in (None, settings.parameters["share"].default)
    if is_given and not (groups and groups.source == "random"):
        origin = f"groups come from {groups.source}" if groups else "there are no groups"
        raise InputError(f'share is for group="random", but {origin}')
