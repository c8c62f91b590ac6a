"""Reads a table with a row for each answer, and perhaps a weight and a respondent beside it."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from abm.errors import listed
from abm.files.reading import to_values
from abm.files.reading.cells import refuse
from abm.fitting.data_columns import (
    as_label,
    find_column,
    is_filled,
    numbers_or_blanks,
    on_scale,
    required_column,
)
from abm.fitting.surveys.observations import Answers, EarlierAnswer
from abm.fitting.surveys.observed import Survey
from abm.fitting.surveys.readings import AnswerScale
from abm.fitting.surveys.weights import kish_size

COLUMNS = ("opinion", "weight", "respondent")
AgentsHold = Literal["an opinion", "a side"] | None
"""What a model's agents can be asked. A side is 0 or 1, as a voter's vote is."""
_LIKE_A_WEIGHT = re.compile("weight|wght|wgt|^wt|wt$", re.IGNORECASE)
_MOST_ANSWERS = 13
_GROUPS_OF_ANSWERS = 11
_FINEST_STEPS = 1000


def add_answers(
    survey: Survey,
    table: pd.DataFrame,
    waves: np.ndarray,
    scale: tuple[float, float],
    answer_sd: float,
    holds: AgentsHold,
) -> list[str]:
    """Add an observation for each wave, and return the names of the columns that count."""
    cells = required_column(table, "opinion")
    opinions = on_scale(cells, scale)
    if holds == "a side":
        cause = "is between the ends of the scale, but this model's agents take one of two sides"
        refuse(cells, opinions % 1 > 0, cause)
    survey.answers = answers = _possible_answers(opinions, scale, answer_sd, holds)
    labels = [f"{label:g}" for label in answers.labels]
    survey.notes.append(f"Each opinion counts as the nearest of {listed(labels)}.")
    rows = pd.DataFrame(
        {
            "time": waves,
            "answer": np.searchsorted(answers.edges, opinions, side="right"),
            "weight": _weights(table),
            "person": respondents_in(table),
        }
    )
    if (people := find_column(table, "respondent")) is not None:
        refuse(people, rows.duplicated(["person", "time"]), "answers twice in one wave")
    rows = _with_earlier_answers(rows)
    rows = rows[rows["weight"] > 0]
    added = [_wave(int(time), part, answers) for time, part in rows.groupby("time")]
    survey.observations += added

    if (weights := find_column(table, "weight")) is not None:
        survey.notes.append(
            f'With the weights in "{weights.name}", the {len(rows):,} answers are worth '
            f"{sum(wave.sizes.sum() for wave in added):,.0f}, which is their effective sample size."
        )
    elif likely := [name for name in table.columns if _LIKE_A_WEIGHT.search(name)]:
        survey.notes.append(
            f'The answers are not weighted. If "{likely[0]}" has survey weights, give '
            f'columns={{"{likely[0]}": "weight"}}.'
        )
    if people is not None:
        again = rows[rows["since"] >= 0]
        survey.notes.append(
            f"{len(again):,} answers are by somebody who had answered before, and "
            f"{(again['answer'] != again['before']).sum():,} of those differ from her last."
        )
    return list(COLUMNS)


def respondents_in(table: pd.DataFrame) -> np.ndarray:
    """A number for each row's respondent, or -1 if the table does not tell people apart."""
    if find_column(table, "opinion") is None or (cells := find_column(table, "respondent")) is None:
        return np.full(len(table), -1)
    refuse(cells, ~is_filled(cells), "is missing; name her in each of her rows")
    return pd.factorize(to_values(cells).map(lambda name: as_label(str(name))))[0]


def _weights(table: pd.DataFrame) -> np.ndarray:
    if (cells := find_column(table, "weight")) is None:
        return np.ones(len(table))
    weights = numbers_or_blanks(cells)
    refuse(cells, ~(weights >= 0), "is not a survey weight, which is a number from 0 up")
    if not weights.any():
        raise table.attrs["file"].error(f'has only zeros in "{cells.name}"')
    return weights


def _with_earlier_answers(rows: pd.DataFrame) -> pd.DataFrame:
    """Add when each respondent last answered, and how. Both are -1 if she has not."""
    of_panel = rows[rows["person"] >= 0].sort_values("time")
    last = of_panel.groupby("person")[["time", "answer"]].shift(fill_value=-1)
    last = last.reindex(rows.index, fill_value=-1)
    return rows.assign(since=last["time"], before=last["answer"])


def _wave(time: int, rows: pd.DataFrame, answers: AnswerScale) -> Answers:
    """Count a wave's answers. Unequal weights count for as many as Kish's effective size."""
    weights = rows["weight"].to_numpy()
    if np.ptp(weights):
        weights = weights / weights.sum()
        weights *= kish_size(weights)
    else:
        weights = np.ones(len(rows))
    groups = rows.assign(weight=weights).groupby(["since", "before"])
    counts = [np.bincount(g["answer"], g["weight"], len(answers.labels)) for _, g in groups]
    earlier_answers = tuple(
        EarlierAnswer(int(t), int(answer)) if t >= 0 else None for (t, answer), _ in groups
    )
    return Answers(time, "opinion", np.array(counts), answers.names, earlier_answers)


def _possible_answers(
    opinions: np.ndarray, scale: tuple[float, float], answer_sd: float, holds: AgentsHold
) -> AnswerScale:
    low, width = scale[0], scale[1] - scale[0]
    steps = 1 if holds == "a side" else _steps_of_scale(np.unique(opinions), width)
    count = steps + 1 if steps and steps < _MOST_ANSWERS else _GROUPS_OF_ANSWERS
    edges = (np.arange(count - 1) + 0.5) / (count - 1)
    if steps:  # each edge lies halfway between two answers that can be given
        edges = (np.floor(edges * steps) + 0.5) / steps
    labels = np.linspace(low, low + width, count)
    return AnswerScale(tuple(labels.tolist()), tuple(edges.tolist()), answer_sd / width)


def _steps_of_scale(opinions: np.ndarray, width: float) -> int | None:
    """The fewest equal steps from 0 to 1 that pass through every opinion and each whole answer."""
    whole = int(width) if float(width).is_integer() else 1
    for steps in range(whole, _FINEST_STEPS + 1, whole):
        if all(abs(opinion * steps - round(opinion * steps)) < 0.01 for opinion in opinions):
            return steps
    return None
