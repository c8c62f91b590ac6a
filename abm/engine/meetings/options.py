"""The parameters that change who meets whom: `activity`, `feed`, `unfollow` and `replay`.

This file declares them, refuses values that a model cannot use, and sums them up in the
`TurnOptions` from which meetings are drawn.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np

from abm.engine.agent import PairAgent
from abm.engine.meetings.upcoming import MAX_FEED, TurnOptions
from abm.engine.parameters.per_agent import ValueReader, Values
from abm.engine.parameters.settings import Settings
from abm.engine.population.numbers import AgentNumbers
from abm.errors import InputError
from abm.networks import BlockNetwork, Network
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


@dataclass
class MeetingOptions:
    """One model's values of these parameters."""

    settings: Settings
    numbers: AgentNumbers
    reader: ValueReader
    agent_class: type[PairAgent]
    synchronous: bool

    def has(self, name: str) -> bool:
        """Whether the model has this parameter, and no subclass uses its name for another thing."""
        is_kept = name in self.numbers.parameter_names or name == "replay"
        return is_kept and self.settings.parameters[name].overridable

    @cached_property
    def _present(self) -> list[str]:
        return [name for name in _DEFAULTS if self.has(name)]

    def check(self, given: Mapping[str, object]) -> None:
        """Refuse any of these values that the model could not use. They are as a user gave them."""
        if names := [name for name in self._present if name in given]:
            self._check({name: self.reader.read(name, given[name]) for name in names})
        if given.get("replay") is False and self.has("replay") and not self._network.contacts:
            raise InputError("replay is for a network of timed contacts, as read with time=")

    def _check(self, values: Mapping[str, Values]) -> None:
        if "activity" in values and not np.any(values["activity"]):
            raise InputError("activity is 0 for everyone, so nobody could take a turn")
        for name in (name for name, value in values.items() if np.any(value != _DEFAULTS[name])):
            if self._replays:
                raise InputError(
                    f"{name} has no effect while recorded contacts are replayed; "
                    "give replay=false to use the network that they add up to"
                )
            if self.synchronous and name != "unfollow":
                raise InputError(f"{name} has no effect in a model whose agents all update at once")
            if name == "unfollow" and isinstance(self._network, BlockNetwork):
                check_blocks(self._network, movable=True)
            if name == "feed" and not self.has_distance:
                agent = self.agent_class.__name__
                raise InputError(
                    f"feed needs to know who is like-minded; give {agent} a `distance`"
                )

    def turn_options(self, before: TurnOptions) -> TurnOptions:
        """Work out how agents meet from the present values of the parameters.

        `before` is the last turn_options. Its table of activity is reused if that has not changed.
        """
        values = _DEFAULTS | {name: self.numbers.value(name) for name in self._present}
        # Once ties have moved, they stay where they are if `unfollow` goes back to 0.
        ties_move = before.ties_move or self.agent_class.moves_ties
        are_shared = self.numbers.columns.keys().isdisjoint(_DEFAULTS)
        if are_shared and values == _DEFAULTS and not ties_move:
            return TurnOptions(replays=self._replays, in_order=self.synchronous)
        self._check(values)
        activity, choice = values["activity"], None
        if isinstance(activity, np.ndarray) and np.ptp(activity):
            unchanged = before.activity and np.array_equal(before.activity.weights, activity)
            choice = before.activity if unchanged else WeightedChoice(activity)
        ties_move = bool(ties_move or np.any(values["unfollow"]))
        if ties_move and self._replays:
            raise InputError(
                "ties cannot move while recorded contacts are replayed; give replay=false"
            )
        offers = int(np.max(values["feed"]))
        return TurnOptions(choice, offers, ties_move, self._replays, self.synchronous)

    def fixed_during_turns(self, turn_options: TurnOptions) -> tuple[str, ...]:
        """Return the parameters that an agent cannot set in her turn, as turns are drawn ahead."""
        numbers = self.numbers
        if self.synchronous:  # only a State can be held back until the end of the round
            return tuple(
                name for name in numbers.parameter_names if name not in numbers.state_names
            )
        free = "unfollow" if turn_options.ties_move else None
        return tuple(name for name in self._present if name != free)

    @property
    def has_distance(self) -> bool:
        """Whether agents can tell who is like-minded."""
        return bool(self.reader.groups) or self.agent_class.distance is not PairAgent.distance

    @property
    def _network(self) -> Network:
        return self.reader.network

    @property
    def _replays(self) -> bool:
        """Whether the meetings come from the network's timed contacts."""
        contacts = self._network.contacts
        wanted = self.settings.option("replay") is not False
        return bool(contacts and len(contacts.time) and wanted and not self.synchronous)
