"""Measures that a survey needs and a model does not record by itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from abm.engine.model import PairModel
from abm.engine.running.measuring import from_state_alone


@dataclass(frozen=True)
class AnswerShares:
    """The share of agents who would give each answer.

    Parameters
    ----------
    names
        A measure's name for each answer.
    edges
        The opinions at which one answer gives way to the next.
    answer_sd
        The standard deviation of a normal error between an opinion and the answer.
    """

    names: tuple[str, ...]
    edges: tuple[float, ...]
    answer_sd: float

    def __call__(self, states: np.ndarray) -> dict[str, np.ndarray]:
        room = np.array(self.edges)[:, None, None] - states["opinion"]
        below = (ndtr(room / self.answer_sd) if self.answer_sd else room > 0).mean(axis=2)
        return dict(zip(self.names, np.diff(below, axis=0, prepend=0, append=1), strict=True))


@dataclass(frozen=True)
class FourthMoment:
    """The fourth central moment of the opinions of one group, or with `group=""` of all agents."""

    group: str

    def __call__(self, states: np.ndarray) -> dict[str, np.ndarray]:
        members = states["group_code"] == int(self.group) - 1 if self.group else True
        gaps = states["opinion"] - states["opinion"].mean(axis=1, where=members, keepdims=True)
        moment = np.square(np.square(gaps)).mean(axis=1, where=members)
        return {f"opinion_fourth_moment{self.group}": moment}


ExtraMeasure = AnswerShares | FourthMoment


def with_measures(model: Any, extras: tuple[ExtraMeasure, ...]) -> type[PairModel]:
    """Return a subclass of a model that records some more measures.

    Mesa's reporters could record them too, but runs with reporters cannot go side by side.

    Parameters
    ----------
    model, extras
        The model's class, and the measures to add.

    Examples
    --------
    >>> measured = with_measures(abm.DeffuantModel, (FourthMoment(""),))
    >>> measured().measures().keys() > abm.DeffuantModel().measures().keys()
    True
    """
    if not extras:
        return model

    @from_state_alone
    def measure(self: PairModel, states: np.ndarray) -> dict[str, np.ndarray]:
        measures = dict(model.measure(self, states))
        for extra in extras:
            measures |= extra(states)
        return measures

    return type(model.__name__, (model,), {"measure": measure})
