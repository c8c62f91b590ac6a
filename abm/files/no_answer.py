"""Refuse a node attribute that some people did not answer, and say how to leave them out."""

import math

import pandas as pd
from pandas.api.types import is_numeric_dtype

from abm.errors import InputError, as_code

_MOST_NAMED = 5


def refuse_missing_answers(
    answers: pd.Series, low: float = -math.inf, high: float = math.inf
) -> None:
    """Refuse blanks, and numbers outside the scale, which are often codes for no answer."""
    blank, outside = answers[answers.isna()], answers[:0]
    if is_numeric_dtype(answers):
        given = answers.dropna()
        outside = given[~given.between(low, high)]
    if blank.empty and outside.empty:
        return
    faults, keywords = [], [f"drop_blank={as_code(answers.name)}"]
    if len(blank):
        faults.append(f"is blank for {_named(blank)}")
    if len(outside):
        codes = [f"{code:g}" for code in sorted(outside.unique())[:_MOST_NAMED]]
        faults.append(f"is outside the scale of {low:g} to {high:g} for {_named(outside)}")
        keywords.append(f"node_missing=[{','.join(codes)}]")
    other_way = " Otherwise correct the answers or the scale." if len(outside) else ""
    raise InputError(
        f'"{answers.name}" {", and ".join(faults)}. If these people gave no answer, leave them out '
        f"by reading the network with {' and '.join(keywords)}.{other_way}"
    )


def _named(answers: pd.Series) -> str:
    names = ", ".join(f'"{label}"' for label in answers.index[:_MOST_NAMED])
    more = f" and {len(answers) - _MOST_NAMED:,} more" if len(answers) > _MOST_NAMED else ""
    return f"node{'s' if len(answers) > 1 else ''} {names}{more}"
