"""What a survey needs to know of the agents, and a model does not record by itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from abm.engine.model import PairModel
from abm.engine.running.measuring import only_measured
from abm.errors import InputError
from abm.fitting.surveys.observations import CHANGED, Reading

FOURTH_MOMENT = "opinion_fourth_moment"
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Agents(NamedTuple):
    """The agents at one time."""

    opinions: np.ndarray
    groups: np.ndarray | None
    measured: np.ndarray
    """The numbers of those whom the model's measures count."""

    @classmethod
    def of(cls, model: PairModel) -> "Agents":
        state = model.state
        fields = state.dtype.names or ()
        opinions = state["opinion"].copy() if "opinion" in fields else _sides(model)
        groups = state["group_code"].copy() if "group_code" in fields else None
        return cls(opinions, groups, only_measured(model, np.arange(len(state))))

    def partly(self, later: "Agents", share: float) -> "Agents":
        """The agents partway through a round, when only a share of them have had it.

        They take their turns in the same order in every round, so nobody goes back in time.
        """
        has_moved = np.arange(len(self.opinions)) * _GOLDEN_RATIO % 1 < share
        return self._replace(opinions=np.where(has_moved, later.opinions, self.opinions))


def _sides(model: PairModel) -> np.ndarray:
    """Each agent's side, 0 or 1, which is the model's `share` in a population of her alone."""
    sides = np.asarray(model.measure(model.state[:, np.newaxis])["share"], float)
    if sides.shape != model.state.shape or (sides * (1 - sides)).any():
        raise InputError("its share is not one of agents who are each on one side or the other")
    return sides


@dataclass(frozen=True)
class AnswerScale:
    """The answers that respondents can give."""

    labels: tuple[float, ...]
    """Each answer, on the survey's own scale."""
    edges: tuple[float, ...]
    """The opinions at which one answer gives way to the next."""
    answer_sd: float
    """The standard deviation of a normal error between an opinion and the answer."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of the measure that holds each answer's share."""
        return tuple(f"answer {label:g}" for label in self.labels)

    def chances(self, opinions: np.ndarray) -> np.ndarray:
        """The chance of each answer, with a row an answer and a column an agent."""
        room = np.array([-np.inf, *self.edges, np.inf])[:, np.newaxis] - opinions
        below = ndtr(room / self.answer_sd) if self.answer_sd else (room > 0).astype(float)
        return below[1:] - below[:-1]


def is_of_agents(measure: str, answers: AnswerScale | None) -> bool:
    """Whether a measure is worked out here, and not by the model."""
    is_answer = answers is not None and measure in (*answers.names, CHANGED)
    return is_answer or measure.startswith(FOURTH_MOMENT)


def read_agents(
    readings: list[Reading], agents: Mapping[int, Agents], answers: AnswerScale | None
) -> list[np.ndarray]:
    """Take each reading from the agents at its time."""
    chances = {time: answers.chances(now.opinions) for time, now in agents.items() if answers}
    values = []
    for time, measure, since in readings:
        opinions, groups, measured = agents[time]
        if answers is None or measure.startswith(FOURTH_MOMENT):
            if (group := measure.removeprefix(FOURTH_MOMENT)) and groups is not None:
                measured = measured[groups[measured] == int(group) - 1]
            gaps = opinions[measured] - opinions[measured].mean()
            values.append(np.square(np.square(gaps)).mean())
        elif since is None:
            values.append(chances[time][answers.names.index(measure)].take(measured).mean())
        else:  # the share of agents with each earlier answer, by row, and each later one
            before, after = (chances[each].take(measured, axis=1) for each in (since, time))
            values.append(before @ after.T / len(measured))
    return values
