"""A model's rule written as one function, from which an ordinary agent class is made."""

import copyreg
import math
import types
from abc import ABCMeta
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from abm.engine.agent import PairAgent
from abm.engine.meetings.noise import Noise
from abm.engine.population.declarations import states_of
from abm.engine.user_classes import users_classes, users_members
from abm.errors import InputError
from abm.support.attributes import ComputedAttributes

_OURS = {"__module__": __name__}


@dataclass(frozen=True)
class Rule:
    """What happens when one agent picks another. Give it to a model class as `rule`.

    It becomes the agents' `interact`, and an agent with nobody to pick lets her turn pass.

    Parameters
    ----------
    function
        A function of `(me, other, p, noise)` that changes the two agents. `p` has `directed`,
        `round` and the model's numeric parameters as floats, with `me`'s own where agents differ.
    noise, law
        The names and the distribution of the random numbers in `noise`, as for `Noise`.
    batched
        It may be left out: many pairs are updated at once whenever that is safe and quicker.

    Examples
    --------
    >>> def imitate(me, other, p, noise):
    ...     me.vote = 1 - me.vote if noise.coin < p.whim else other.vote
    >>> rule = Rule(imitate, noise=("coin",))
    """

    function: Callable[[Any, Any, Any, Any], None]
    noise: tuple[str, ...] = ()
    law: Literal["uniform", "logistic"] = "uniform"
    batched: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.function, types.FunctionType):
            raise InputError("a rule must be a plain function; leave off @njit, as we compile it")
        if not isinstance(self.noise, tuple):
            raise InputError('a rule\'s noise must be a tuple of names, such as ("coin",)')
        Noise(*self.noise, law=self.law)  # which checks them


class _FollowsRule(PairAgent):
    """The methods that a rule gives an agent class."""

    _own_numbers: tuple[str, ...]

    def interact(self, other: PairAgent) -> None:
        parameters = ComputedAttributes(self._parameter)
        self.model.rule.function(self, other, parameters, self.draw_noise())

    def act_alone(self) -> None:
        pass

    def _parameter(self, name: str) -> float:
        value = getattr(self if name in self._own_numbers else self.model, name)
        return math.nan if value is None else float(value)


class _MadeFromRule(ABCMeta):
    """The type of the classes made here. No module has them, so a pickle makes them again."""

    arguments: tuple[object, ...]


def following(
    rule: object, model_class: type, agent_class: type[PairAgent], own_numbers: tuple[str, ...]
) -> type[PairAgent]:
    """Return a subclass of an agent class whose `interact` calls the model's rule.

    The rule replaces the methods of our agents, and of those that its model inherits. An agent
    class that is newer than the rule comes first, and reaches the rule through `super()`.
    """
    if not isinstance(rule, Rule):
        raise InputError(f"{model_class.__name__} needs a rule such as `abm.Rule(function)`")
    owner = next(base for base in model_class.__mro__ if "rule" in vars(base))
    inherited = [vars(base).get("agent_class") for base in owner.__mro__[1:]]
    newer = [base for base in users_classes(agent_class) if base not in inherited]
    replaced = [b for b in agent_class.__mro__ if issubclass(b, PairAgent) and b not in newer]
    for name in users_members(agent_class).keys() & states_of(agent_class) & {*own_numbers}:
        if name in rule.function.__code__.co_names:
            raise InputError(f"p.{name} and me.{name} would be one number; rename one of them")
    arguments: Any = agent_class, tuple(replaced), rule.noise, rule.law, own_numbers
    return _make_class(*arguments)


@lru_cache(maxsize=256)
def _make_class(
    agent_class: type,
    replaced: tuple[type, ...],
    noise: tuple[str, ...],
    law: str,
    own_numbers: tuple[str, ...],
) -> Any:
    members = {"meeting_noise": Noise(*noise, law=law), "_own_numbers": own_numbers}
    made = _MadeFromRule(agent_class.__name__, (_FollowsRule, *replaced), members | _OURS)
    if agent_class not in replaced:
        made = _MadeFromRule(agent_class.__name__, (agent_class, made), dict(_OURS))
    made.arguments = agent_class, replaced, noise, law, own_numbers
    return made


copyreg.pickle(_MadeFromRule, lambda made: (_make_class, made.arguments))
