"""Refuse a node attribute that some people did not answer, and say how to leave them out."""

import math

import pandas as pd
from pandas.api.types import is_numeric_dtype

from abm.errors import MissingAnswersError, as_code, listed

_MOST_NAMED = 5


def refuse_missing_answers(
    answers: pd.Series, low: float = -math.inf, high: float = math.inf
) -> None:
    """Refuse what often stands for no answer: blanks, words, and numbers outside the scale."""
    blank, given = answers[answers.isna()], answers.dropna()
    numbers = as_numbers(given)
    words = given[numbers.isna()] if numbers.notna().any() else given[:0]
    outside = numbers[numbers.notna() & ~numbers.between(low, high)]
    if blank.empty and words.empty and outside.empty:
        return
    codes = [f"{code:g}" for code in sorted(outside.unique())[:_MOST_NAMED]]
    marks = [str(word) for word in words.unique()[:_MOST_NAMED]]
    faults = [f"is blank for {_named(blank)}"] if len(blank) else []
    if marks:
        faults.append(f"is not a number but {' or '.join(map(as_code, marks))} for {_named(words)}")
    if codes:
        faults.append(f"is outside the scale of {low:g} to {high:g} for {_named(outside)}")
    fault = f'"{answers.name}" {", and ".join(faults)}'
    way = f"drop_blank={as_code(answers.name)}"
    if codes or marks:
        way += f" and node_missing=[{','.join([*codes, *map(as_code, marks)])}]"
    other_way = " Otherwise correct the answers or the scale." if codes else ""
    error = MissingAnswersError(
        f"{fault}. If these people gave no answer, leave them out by reading the network with "
        f"{way}.{other_way}"
    )
    error.fault = fault
    error.keywords = {"drop_blank": [str(answers.name)], "node_missing": [*codes, *marks]}
    raise error


def as_numbers(answers: pd.Series) -> pd.Series:
    """Return the answers with a blank for each that is not a number."""
    return answers if is_numeric_dtype(answers) else pd.to_numeric(answers.astype(str), "coerce")


def _named(answers: pd.Series) -> str:
    names = listed((f'"{label}"' for label in answers.index), _MOST_NAMED)
    return f"node{'s' if len(answers) > 1 else ''} {names}"
