"""The base class of all agents."""

from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

import mesa

from abm.engine.declarations import Noise, Replaceable
from abm.engine.neighbours import Neighbours
from abm.engine.rule import RuleParameters
from abm.errors import InputError
from abm.networks import ties
from abm.support.pickling import DropsCachesOnCopy

Method = TypeVar("Method", bound=Callable[..., None])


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
    index: int
    """Her row in `model.state`."""
    meeting_noise = Noise()
    """The random numbers that `draw_noise` gives."""
    moves_ties = False
    """Set it to True in a class that calls `move_tie` itself."""
    feed: int
    group_code: float
    unfollow: float

    def __init__(self, model: Any) -> None:
        self.__dict__.update(model=model, index=len(model.agent_objects.agents))
        super().__init__(model)

    # A turn.

    def step(self) -> None:
        """Take a turn: choose a partner, and interact with her or else act alone."""
        other = self.choose_partner()
        if other is None:
            self.act_alone()
        else:
            self.interact(other)

    def choose_partner(self) -> Any:
        """Return the most like-minded of the `feed` neighbours offered, or None if she has none."""
        best = self.offer()
        if self.model.offers > 1 and best is not None:
            least = self.distance(best)
            for k in range(1, self.model.offers):
                other = self.offer(k)
                distance = self.distance(other)
                if distance < least and k < self.feed:
                    best, least = other, distance
        return best

    def interact(self, other: Any) -> None:
        """Meet the agent whom she has picked. Override it, or give the model a `rule`.

        Parameters
        ----------
        other
            Her partner. The method may change both agents.
        """
        self.apply_rule(other)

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
        if not (self.model.ties_move and self.model.can_unfollow):
            return False
        if self.tie_chance() >= self.unfollow * disagreement:
            return False
        return self.move_tie(other, self.choose_to_follow())

    def choose_to_follow(self) -> Any:
        """Return the stranger who gets a moved tie, as `follow` says, or None if there is none."""
        if self.model.follow == "friend_of_friend":
            found = self.friend_of_friend()
            return self.random_stranger() if found is None else found
        best = self.random_stranger()
        if self.model.follow == "like_minded" and best is not None:
            for _ in range(1, 20):
                other = self.random_stranger()
                if self.distance(other) < self.distance(best):
                    best = other
        return best

    # Her access to the engine. Each of these has a compiled counterpart in `compiler.primitives`.

    def offer(self, k: int = 0) -> Any:
        """Return a neighbour who was drawn by weight for this turn, or None if she has none.

        Parameters
        ----------
        k
            Which of the `feed` neighbours that were drawn, counted from 0.
        """
        return self.model.driver.offer(self, k)

    @Replaceable
    def neighbours(self) -> Sequence[Any]:
        """The agents whom she can pick."""
        return Neighbours(self, with_weights=False)

    @Replaceable
    def ties(self) -> Sequence[tuple[Any, float]]:
        """Each of her neighbours, with the weight of their tie."""
        return Neighbours(self, with_weights=True)

    def random_stranger(self) -> Any:
        """A random agent to whom she has no tie, or None if there is none."""
        return self._find(ties.random_stranger)

    def friend_of_friend(self) -> Any:
        """A random stranger two steps along the ties, or None if twenty tries find none."""
        return self._find(ties.friend_of_friend)

    def move_tie(self, old: Any, new: Any) -> bool:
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
        own = self.model.driver.meetings.ties
        if not own.movable:
            raise InputError(f"to move ties, {type(self).__name__} must say `moves_ties = True`")
        if new is not None and not ties.move(
            *own.arrays.values(), self.index, old.index, new.index
        ):
            raise InputError(ties.CANNOT_MOVE)
        return new is not None

    def tie_chance(self) -> float:
        """A uniform random number for a decision about a tie. It is faster than `self.rng`."""
        return ties.chance(self.model.driver.meetings.ties.counts, True)

    def _find(self, search: Any) -> Any:
        found = search(*self.model.driver.meetings.ties.arrays.values(), self.index)
        return None if found == self.index else self.model.agent_objects.all()[found]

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
        return self.model.driver.take_noise()

    def apply_rule(self, other: Any) -> None:
        """Call the model's `Rule` for a meeting with `other`."""
        model = self.model
        if (rule := model.active_rule) is None:
            raise InputError(f"{type(self).__name__} needs an `interact`, or its model a `rule`")
        noise = self.draw_noise() if rule.noise else None
        checked, model.agent_numbers.checks_ranges = model.agent_numbers.checks_ranges, False
        try:
            rule.function(self, other, RuleParameters(self), noise)
        finally:
            model.agent_numbers.checks_ranges = checked

    @Replaceable
    def group(self) -> Any:
        """The label of her group, or None if the model has no groups."""
        groups = self.model.groups
        return groups and groups.labels[int(self._row.group_code)]

    @Replaceable
    def group_number(self) -> int | None:
        """The number of her group, from 1, as in `cost1` and `expressing1`; or None."""
        return None if self.group is None else int(self.group_code) + 1

    @property
    def node(self) -> Any:
        """The label of her node in the network."""
        return self.model.agent_objects.node_labels[self.index]

    @cached_property
    def _row(self) -> Any:
        return self.model.agent_numbers.rows[self.index]

    def __setattr__(self, name: str, value: Any) -> None:
        _set_attribute(self, name, value)
        # Compiled code reads the class's attributes, so it must be told if an agent has her own.
        own = self.__dict__
        if (name in own or name == "__class__") and "model" in own:
            own["model"].agent_objects.note_attribute(name)


_set_attribute = object.__setattr__


def unless_model_has_rule(interact: Method) -> Method:
    """Wrap an agent's `interact`, so that the model's `rule` runs instead if it has one."""

    @wraps(interact)
    def choose(self: PairAgent, other: PairAgent) -> None:
        if self.model.active_rule is None:
            interact(self, other)
        else:
            self.apply_rule(other)

    vars(choose)["yields_to_rule"] = True
    return cast(Method, choose)
