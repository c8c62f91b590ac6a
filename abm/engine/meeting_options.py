"""The parameters that change who meets whom: `activity`, `feed`, `unfollow` and `replay`.

This file declares them, refuses values that a model cannot use, and sums them up in the
`Arrangement` from which meetings are drawn.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np

from abm.engine.agent import PairAgent
from abm.engine.meetings import MAX_FEED, Arrangement
from abm.errors import InputError
from abm.networks import BlockNetwork
from abm.networks.sparse import WeightedChoice
from abm.networks.ties import check_blocks
from abm.parameters import Param

Activity = Annotated[
    float,
    Param(
        'How often she takes a turn, relative to others; or "degree".',
        0,
        live=True,
        overridable=True,
    ),
]
Feed = Annotated[
    int,
    Param(
        "Neighbours offered in a turn, of whom she meets the most like-minded.",
        1,
        MAX_FEED,
        slider=(1, 10),
        live=True,
        overridable=True,
    ),
]
Replay = Annotated[
    bool, Param("Replay a network's timed contacts; false uses their sum.", overridable=True)
]
Unfollow = Annotated[
    float, Param("Chance of moving a tie after a disagreement.", 0, 1, live=True, overridable=True)
]
"""A model whose agents call `unfollows` declares `unfollow: Unfollow = 0.0`."""
Follow = Annotated[
    Literal["random", "friend_of_friend", "like_minded"],
    Param("To whom a tie moves.", live=True, needs="unfollow", overridable=True),
]
"""It also declares `follow: Follow = "random"`."""

_DEFAULTS = {"activity": 1.0, "feed": 1, "unfollow": 0.0}


def check_meeting_options(model: Any, given: Mapping[str, Any]) -> None:
    """Refuse any of these values that the model could not use. They are as a user gave them."""
    if names := [name for name in _DEFAULTS if name in given and _has(model, name)]:
        _check_arrangement(model, {name: model.read_values(name, given[name]) for name in names})
    if given.get("replay") is False and _has(model, "replay") and not model.network.contacts:
        raise InputError("replay is for a network of timed contacts, as read with time=")


def _check_arrangement(model: Any, values: Mapping[str, Any]) -> None:
    if "activity" in values and not np.any(values["activity"]):
        raise InputError("activity is 0 for everyone, so nobody could take a turn")
    for name in (name for name, value in values.items() if np.any(value != _DEFAULTS[name])):
        if _replays(model):
            raise InputError(
                f"{name} has no effect while recorded contacts are replayed; "
                "give replay=false to use the network that they add up to"
            )
        if model.synchronous and name != "unfollow":
            raise InputError(f"{name} has no effect in a model whose agents all update at once")
        if name == "unfollow" and isinstance(model.network, BlockNetwork):
            check_blocks(model.network, movable=True)
        if name == "feed" and not _has_distance(model):
            agent = model.agent_class.__name__
            raise InputError(f"feed needs to know who is like-minded; give {agent} a `distance`")


def arrangement_of(model: Any, before: Arrangement) -> Arrangement:
    """Work out how agents meet from the present values of the parameters.

    `before` is the last arrangement. Its table of activity is reused if activity has not changed.
    """
    values = {
        n: model.agent_numbers.values[n] if _has(model, n) else v for n, v in _DEFAULTS.items()
    }
    are_defaults = all(type(values[n]) is type(v) and values[n] == v for n, v in _DEFAULTS.items())
    if are_defaults and not (before.ties_move or model.agent_class.moves_ties):
        return Arrangement(replays=_replays(model), in_order=model.synchronous)
    _check_arrangement(model, values)
    activity, choice = values["activity"], None
    if isinstance(activity, np.ndarray) and np.ptp(activity):
        unchanged = before.activity and np.array_equal(before.activity.weights, activity)
        choice = before.activity if unchanged else WeightedChoice(activity)
    # Once ties have moved, they stay where they are if `unfollow` goes back to 0.
    ties_move = before.ties_move or model.agent_class.moves_ties or np.any(values["unfollow"])
    if ties_move and _replays(model):
        raise InputError("ties cannot move while recorded contacts are replayed; give replay=false")
    offers = int(np.max(values["feed"]))
    return Arrangement(choice, offers, bool(ties_move), _replays(model), model.synchronous)


def fixed_during_turns(model: Any) -> tuple[str, ...]:
    """Return the parameters that an agent cannot set in her turn, as turns are drawn ahead."""
    moving = model.driver.layers[0].arrangement.ties_move
    names = [
        name for name in _DEFAULTS if _has(model, name) and not (moving and name == "unfollow")
    ]
    # If all update at once, only a State can be held back until the end of the round.
    return tuple(model.agent_numbers.parameters if model.synchronous else names)


def network_measures(model: Any, states: np.ndarray, rounds: list[int]) -> dict[str, np.ndarray]:
    """Compute `time` if contacts are replayed, or `tie_gap` if ties may move."""
    meetings, settings = model.driver.layers[0], model.settings
    if meetings.arrangement.replays:
        return {"time": meetings.times(rounds)}
    named = "unfollow" in settings.given or "unfollow" in settings.schedule.names
    may_move = named and model.can_unfollow and not isinstance(model.network, BlockNetwork)
    if not ((may_move or meetings.arrangement.ties_move) and _has_distance(model)):
        return {}
    arcs = model.network.edges * (1 if model.directed else 2)
    return {
        "tie_gap": model.for_each_agent(_distance_across_ties, states).sum(axis=1)
        / (arcs or np.nan)
    }


def _distance_across_ties(agent: PairAgent) -> float:
    total = 0.0
    for other in agent.neighbours:
        total += agent.distance(other)
    return total


def _has_distance(model: Any) -> bool:
    return bool(model.groups) or model.agent_class.distance is not PairAgent.distance


def _has(model: Any, name: str) -> bool:
    """Whether the model has this parameter, and no subclass uses its name for something else."""
    is_kept = name in model.per_agent_names or name == "replay"
    return is_kept and model.parameters[name].overridable


def _replays(model: Any) -> bool:
    """Whether the meetings come from the network's timed contacts."""
    contacts = model.network.contacts
    wanted = model.settings.option("replay") is not False
    return bool(contacts and len(contacts.time) and wanted and not model.synchronous)
