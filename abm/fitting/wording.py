"""The wording that both kinds of fit share."""

import textwrap
from collections.abc import Iterable

import pandas as pd

from abm.errors import printable


def as_bullets(findings: Iterable[str]) -> str:
    """Write sentences as a list for the terminal, with any control characters spelt out."""
    return "\n".join(
        textwrap.fill(printable(text), 100, initial_indent="- ", subsequent_indent="  ")
        for text in findings
    )


def as_columns(table: pd.DataFrame, digits: int) -> str:
    """Write a table for the terminal, with its index as the first columns."""
    return table.reset_index().to_string(index=False, float_format=f"{{:.{digits}g}}".format)
