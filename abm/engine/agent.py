"""The base class of all agents."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar

import mesa

from abm.engine.meetings.neighbours import KeptList, drop_kept_lists
from abm.engine.meetings.noise import Noise
from abm.engine.population.declarations import Replaceable
from abm.errors import InputError
from abm.networks import ties as network_ties
from abm.support.pickling import DropsCachesOnCopy

if TYPE_CHECKING:
    from abm.engine.population.objects import Population, Setter
    from abm.engine.running.python_turns import PythonTurns

Agent = TypeVar("Agent", bound="PairAgent")
_PLAIN_ASSIGNMENTS: "Mapping[str, Setter]" = defaultdict(lambda: object.__setattr__)

_ROUNDING = 1e-12
"""Distances that differ by less are equal, as are those to the answers on either side of hers."""


class PairAgent(DropsCachesOnCopy, mesa.Agent):
    """An agent who picks a partner and interacts with her.

    Her methods are the model: the engine compiles them, those of a subclass too. She has an
    attribute for each `State` of her class, and one for each numeric parameter of her model.

    Examples
    --------
    >>> import abm
    >>> class Follower(abm.OpinionAgent):
    ...     def interact(self, other):
    ...         self.opinion = other.opinion
    >>> abm.OpinionModel(agent_class=Follower, n=20, rng=1).run(200)["clusters"].iloc[-1].item()
    1
    """

    model: Any
    """Her model. Its class, and so its parameters, are not known here."""
    index: int
    """Her row in `model.state`."""
    meeting_noise = Noise()
    """The random numbers that `draw_noise` gives."""
    moves_ties = False
    """Set it to True in a class whose agents make, cut, reweigh or move ties."""
    feed: int
    group_code: float
    unfollow: float
    _population: "Population"
    _turns: "PythonTurns"
    _setters: "Mapping[str, Setter]" = _PLAIN_ASSIGNMENTS
    """For each name, what an assignment to it does. Her population gives her its own."""
    _plain_names: Container[str] = ()
    """The names for which it does nothing special. This saves a call."""

    def __init__(self, model: mesa.Model) -> None:
        if "_population" not in vars(self):
            model.register_agent(self)  # which explains that only the model makes agents
        super().__init__(model)

    # A turn.

    def step(self) -> None:
        """Take a turn: choose a partner, and interact with her or else act alone."""
        other = self.choose_partner()
        if other is None:
            self.act_alone()
        else:
            self.interact(other)

    def choose_partner(self) -> Self | None:
        """Return the most like-minded of the `feed` neighbours offered, or None if she has none."""
        best = self.random_neighbour()
        if self.model._largest_feed > 1 and best is not None:
            least = self.distance(best)
            for k in range(1, self.model._largest_feed):
                other: Any = self.random_neighbour()
                distance = self.distance(other)
                if distance < least - _ROUNDING and k < self.feed:
                    best, least = other, distance
        return best

    def interact(self, other: Any) -> None:
        """Meet the agent whom she has picked. Override it, or give the model a `rule`.

        Parameters
        ----------
        other
            Her partner. The method may change both agents.
        """
        raise InputError("the agents need an `interact`, or their model a `rule`")

    def act_alone(self) -> None:
        """Take a turn in which she has nobody to pick. By default nothing happens."""

    def distance(self, other: Any) -> float:
        """Return how unlike her another agent is. Between groups it is 1, and within a group 0.

        Feeds, `follow="like_minded"` and the measure `tie_gap` use it.

        Parameters
        ----------
        other
            Any agent of the model.
        """
        return 0.0 if self.group == other.group else 1.0

    def unfollows(self, other: Any, disagreement: float = 1.0) -> bool:
        """Move her tie away from `other` with probability `unfollow`, and return whether she did.

        Parameters
        ----------
        other
            The neighbour whom she has just met.
        disagreement
            Whether they disagreed, as True or False or as a probability.

        Examples
        --------
        >>> import abm
        >>> class Touchy(abm.DeffuantAgent):
        ...     def interact(self, other):
        ...         if not self.unfollows(other, self.distance(other) > 0.1):
        ...             self.opinion = other.opinion
        """
        if not (self.model.ties_move and self.model._can_unfollow):
            return False
        if self._tie_chance() >= self.unfollow * disagreement:
            return False
        return self.move_tie(other, self.choose_to_follow())

    def choose_to_follow(self) -> Self | None:
        """Return the stranger who gets a moved tie, as `follow` says, or None if there is none."""
        if self.model.follow == "friend_of_friend":
            found = self.friend_of_friend()
            return self.random_stranger() if found is None else found
        best = self.random_stranger()
        if self.model.follow == "like_minded" and best is not None:
            for _ in range(1, 20):
                other = self.random_stranger()
                if self.distance(other) < self.distance(best) - _ROUNDING:
                    best = other
        return best

    # Her access to the engine. Each of these has a compiled counterpart in `compiler.primitives`.

    def random_neighbour(self) -> Self | None:
        """Draw one of her neighbours by weight, afresh at each call. None if she has none.

        Examples
        --------
        >>> import abm
        >>> class Conformist(abm.VoterAgent):
        ...     def interact(self, other):
        ...         if other.vote == self.random_neighbour().vote:
        ...             self.vote = other.vote
        """
        turns = self._turns
        if turns.waiting is not self:
            return turns.further_neighbour(self.index)
        turns.waiting = None
        return turns.first_offer

    @KeptList
    def neighbours(self) -> Iterable[Self]:
        """The agents whom she can pick."""
        return self._list_row(self.index)

    @KeptList
    def neighbors(self) -> Iterable[Self]:
        """The same as `neighbours`, in Mesa's spelling."""
        return self.neighbours

    @KeptList
    def followers(self) -> Iterable[Self]:
        """The agents who can pick her. Unless the network is directed, they are her neighbours."""
        self._ties.keep_followers()
        return self._list_row(self._ties.followers_row + self.index)

    @KeptList
    def ties(self) -> Iterable[tuple[Self, float]]:
        """Each of her neighbours, with the weight of their tie."""
        return zip(self.neighbours, self._ties.weights_of(self.index), strict=True)

    def _list_row(self, row: int) -> Iterable[Any]:
        return map(self._population.agents.__getitem__, self._turns.meetings.ties.row(row))

    def tie_weight(self, other: Self) -> float:
        """Return the weight of her tie to another agent, which is 0 if she has none.

        Parameters
        ----------
        other
            Any agent of the model.

        Examples
        --------
        >>> import abm
        >>> first, second, *_ = abm.VoterModel(network="karate").agents
        >>> first.tie_weight(second)
        4.0
        """
        return self._turns.meetings.ties.bound[network_ties.weight_between](self.index, other.index)

    def random_stranger(self) -> Self | None:
        """A random agent to whom she has no tie, or None if there is none."""
        return self._find(network_ties.random_stranger)

    def friend_of_friend(self) -> Self | None:
        """A random stranger two steps along the ties, or None if twenty tries find none."""
        return self._find(network_ties.friend_of_friend)

    def move_tie(self, old: Self, new: Self | None) -> bool:
        """Move one of her ties, with its weight, and return whether it moved.

        Her class must say `moves_ties = True`.

        Parameters
        ----------
        old
            The neighbour who loses the tie.
        new
            The stranger who gets it. With None, the tie stays.

        Examples
        --------
        >>> import abm
        >>> class Restless(abm.DeffuantAgent):
        ...     moves_ties = True
        ...     def interact(self, other):
        ...         self.move_tie(other, self.random_stranger())
        """
        if not (own := self._ties).movable:
            self._refuse_change_of_ties()
        if new is None:
            return False
        if not own.bound[network_ties.move](self.index, old.index, new.index):
            raise InputError(network_ties.CANNOT_MOVE)
        self._population.forget_neighbours((self, old, new))
        return True

    def add_tie(self, other: Self, weight: float = 1.0) -> None:
        """Make a tie to another agent. If she has one already, it gets the new weight.

        Her class must say `moves_ties = True`, as for any change of ties. Unless the network is
        directed, the other gets the same tie to her.

        Parameters
        ----------
        other
            Any other agent of the model.
        weight
            A number above 0. She picks her neighbours in proportion to it.

        Examples
        --------
        >>> import abm
        >>> class Sociable(abm.DeffuantAgent):
        ...     moves_ties = True
        ...     def interact(self, other):
        ...         if (stranger := self.friend_of_friend()) is not None:
        ...             self.add_tie(stranger)
        """
        if not weight > 0:
            raise InputError("a new tie needs a weight above 0")
        self._set_tie(other, weight)

    def cut_tie(self, other: Self) -> None:
        """Cut her tie to a neighbour.

        Parameters
        ----------
        other
            One of her neighbours.

        Examples
        --------
        >>> import abm
        >>> class Touchy(abm.DeffuantAgent):
        ...     moves_ties = True
        ...     def interact(self, other):
        ...         if self.distance(other) > 0.5:
        ...             self.cut_tie(other)
        """
        if not self.tie_weight(other):
            raise InputError("a tie can only be cut to a neighbour")
        self._set_tie(other, 0.0)

    def set_tie_weight(self, other: Self, weight: float) -> None:
        """Give her tie to another agent a new weight.

        Parameters
        ----------
        other
            Any other agent of the model. If she has no tie to that agent, it is made.
        weight
            A number from 0 up. A weight of 0 cuts the tie.

        Examples
        --------
        >>> import abm
        >>> class Loyal(abm.DeffuantAgent):
        ...     moves_ties = True
        ...     def interact(self, other):
        ...         self.set_tie_weight(other, self.tie_weight(other) + 1)
        """
        self._set_tie(other, weight)

    def _set_tie(self, other: Self, weight: float) -> None:
        own = self._turns.meetings.ties
        if not own.movable:
            self._refuse_change_of_ties()
        if own.set_weight(self.index, other.index, weight):
            self._population.forget_neighbours((self, other))
        elif "ties" in self.__dict__ or "ties" in other.__dict__:
            self._population.forget_neighbours((self, other), ("ties",))

    def _refuse_change_of_ties(self) -> NoReturn:
        raise InputError(f"to change ties, {type(self).__name__} must say `moves_ties = True`")

    def _tie_chance(self) -> float:
        """A uniform random number for a decision about a tie. It is faster than `self.rng`."""
        return network_ties.chance(self._ties.counts, True)

    def _find(self, search: Callable[..., int]) -> Any:
        found = self._ties.bound[search](self.index)
        return None if found == self.index else self._population.agents[found]

    @property
    def _ties(self) -> network_ties.Ties:
        return self._turns.meetings.ties

    def draw_noise(self) -> Any:
        """Return an object with a fresh random number for each name in `meeting_noise`.

        Examples
        --------
        >>> import abm
        >>> class Fickle(abm.OpinionAgent):
        ...     meeting_noise = abm.Noise("coin")
        ...     def interact(self, other):
        ...         if self.draw_noise().coin < 0.5:
        ...             self.opinion = other.opinion
        """
        return self._turns.take_noise()

    @Replaceable
    def group(self) -> object:
        """The label of her group, or None if the model has no groups."""
        groups = self.model.groups
        return groups and groups.labels[int(self._row.group_code)]

    @Replaceable
    def group_number(self) -> int | None:
        """The number of her group, from 1, as in `cost1` and `expressing1`; or None."""
        return None if self.group is None else int(self.group_code) + 1

    @property
    def node(self) -> object:
        """The label of her node in the network."""
        return self._population.node_labels[self.index]

    @cached_property
    def _row(self) -> Any:
        return self._population.numbers.rows[self.index]

    def __setattr__(self, name: str, value: object) -> None:
        if name in self._plain_names:
            self.__dict__[name] = value
        else:
            self._setters[name](self, name, value)

    def __getstate__(self) -> dict[str, object]:
        drop_kept_lists(state := super().__getstate__())
        return state

    def __reduce__(self) -> tuple[object, ...]:
        """Leave her attributes to her population, or a chain of agents would overflow the stack."""
        return _unfilled, (type(self),), {"_population": self._population}

    def __copy__(self) -> Self:
        twin = _unfilled(type(self))
        twin.__dict__.update(self.__dict__)
        return twin


def has_a_turn(agent_class: type[PairAgent]) -> bool:
    """Whether a class says what its agents do in a turn."""
    return agent_class.step is not PairAgent.step or agent_class.interact is not PairAgent.interact


def _unfilled(agent_class: type[Agent]) -> Agent:
    return agent_class.__new__(agent_class)
