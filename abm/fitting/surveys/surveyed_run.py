"""A run that is surveyed as it goes, at the rounds that its pace gives to the data's times."""

import math
from collections.abc import Sequence
from typing import Self, cast

import numpy as np

from abm.experiments.adapters.interface import Keywords, Run
from abm.experiments.adapters.pair_model import PairRun
from abm.fitting.surveys.observations import Reading
from abm.fitting.surveys.problem import PACE, Problem
from abm.fitting.surveys.readings import Agents, AnswerScale, is_of_agents, read_agents

PACE_KEYWORD = "pace of the fit"
"""A task carries its pace under this name, which no model's keyword can have."""
_CHEAP_ROWS_IN_A_PAUSE = 25
"""Pausing a run for one row of history takes as long as recording so many cheap ones on the way."""


def rounds_at(times: np.ndarray, pace: float) -> np.ndarray:
    """The model's round at each time. Rounding keeps 30 × 0.1 from being a little over 3."""
    return (times * pace).round(9)


class SurveyedModel:
    """Stands in for a model on the runner of sweeps. A run's final measures are its readings."""

    def __init__(
        self, problem: Problem, readings: Sequence[Reading], answers: AnswerScale | None
    ) -> None:
        model, fixed = problem.model, problem.fixed
        self._model, self.answers = model, answers
        self._is_step_given = bool("rounds_per_step" in fixed or fixed.get("model_reporters"))
        # Lanes stop at every row, and clusters of opinion take long to count.
        self._has_cheap_rows = problem.is_fitted(PACE) and problem.measures_by_row
        self._has_cheap_rows &= not (model.has_opinions or answers)
        self.of_agents = [each for each in readings if is_of_agents(each.measure, answers)]
        of_history = [each for each in readings if not is_of_agents(each.measure, answers)]
        self.measures = list(dict.fromkeys(each.measure for each in of_history))
        times = {time for each in readings for time in (each.time, each.since)}
        self.times = np.array(sorted(time for time in times if time is not None))
        count = len(answers.labels) if answers else 0
        self._shapes: dict[Reading, tuple[int, ...]] = {
            Reading(time, name): () for name in self.measures for time in self.times.tolist()
        } | {each: () if each.since is None else (count, count) for each in self.of_agents}
        self.width = sum(map(math.prod, self._shapes.values()))
        """The number of values that a run gives."""

    def start(self, keywords: Keywords, seed: int) -> "SurveyedRun":
        keywords = dict(keywords)
        rounds = rounds_at(self.times, cast(float, keywords.pop(PACE_KEYWORD)))
        pauses = np.union1d(np.floor(rounds), np.ceil(rounds)).astype(int).tolist()
        if not self._is_step_given:  # it changes no result, only the speed
            is_dense = self._has_cheap_rows and pauses[-1] <= _CHEAP_ROWS_IN_A_PAUSE * len(pauses)
            keywords["rounds_per_step"] = 1 if is_dense else max(pauses[-1], 1)
        if keywords["rounds_per_step"] == 1 and not self.of_agents:
            pauses = pauses[-1:]
        return SurveyedRun(self, self._model.start(keywords, seed), rounds, pauses)

    def unpack(self, rows: np.ndarray) -> dict[Reading, np.ndarray]:
        """Name the values of some runs, which come as a row for each run."""
        values, column = {}, 0
        for reading, shape in self._shapes.items():
            end = column + math.prod(shape)
            values[reading], column = rows[:, column:end].reshape(len(rows), *shape), end
        return values


class SurveyedRun:
    """Pauses a run on either side of each wave. A wave between two rounds gets a part of each.

    It has those methods of a `Run` that the runner needs for a whole run with no series or agents.
    """

    def __init__(
        self, model: SurveyedModel, run: Run, rounds: np.ndarray, pauses: list[int]
    ) -> None:
        self._model, self._run, self._rounds, self._pauses = model, run, rounds, pauses
        self.rounds_per_step = run.rounds_per_step
        self._agents: dict[int, Agents] = {}

    def advance_to(self, round_: int) -> None:
        for pause in self._pauses:
            self._run.advance_to(pause)
            self._look_at_agents(pause)

    @classmethod
    def advance_together(cls, runs: Sequence[Self], round_: int) -> None:
        """Only runs with one pace are put together, so they have the same pauses."""
        inner = [run._run for run in runs]
        for pause in runs[0]._pauses:
            inner[0].advance_together(inner, pause)
            for run in runs:
                run._look_at_agents(pause)

    def _look_at_agents(self, round_: int) -> None:
        if self._model.of_agents:
            self._agents[round_] = Agents.of(cast(PairRun, self._run).model)

    def final_measures(self) -> dict[str, object]:
        model, history = self._model, self._run.history()
        rounds = np.array(history["round"], float)
        # A model that has stopped itself keeps its last values.
        values = [
            np.interp(self._rounds, rounds, np.array(history[name], float))
            for name in model.measures
        ]
        if model.of_agents:
            agents = dict(zip(model.times.tolist(), map(self._at, self._rounds), strict=True))
            values += read_agents(model.of_agents, agents, model.answers)
        return {"values": np.concatenate(values, axis=None)}

    def _at(self, round_: float) -> Agents:
        before, share = self._agents[math.floor(round_)], round_ % 1
        return before.partly(self._agents[math.ceil(round_)], share) if share else before

    def agents_side_by_side(self) -> int:
        return self._run.agents_side_by_side()

    def close(self) -> None:
        self._run.close()
