"""The node attributes that the page offers as groups, or as a number for each agent."""

import numpy as np
import pandas as pd

from abm.files.no_answer import as_numbers
from abm.networks import Network, likely_groups
from abm.networks.groups import group_sizes_text, named_group

_ANSWERS_TRIED = 1000


def group_choices(network: Network) -> list[list[str]]:
    """Each value that `group` can take and its label, the likeliest first."""
    labels = {
        str(name): f"{name} ({group_sizes_text(counts)})"
        for name, counts in likely_groups(network).items()
    }
    labels |= {"communities": "communities, found from the ties", "random": "random"}
    named = named_group(network)
    order = dict.fromkeys([str(named), *labels] if named else labels)
    return [[name, labels.get(name, name)] for name in order]


def numeric_columns(network: Network) -> list[tuple[str, float, float]]:
    """The node attributes that hold differing numbers, each with its lowest and highest."""
    columns = []
    for name, column in network.attributes.items():
        is_usable = isinstance(name, str) and name not in ("x", "y", "group")
        if is_usable and not is_like_a_number(name) and _holds_numbers(column):
            numbers = as_numbers(column)
            low, high = float(numbers.min()), float(numbers.max())
            if low < high and np.isfinite([low, high]).all():
                columns.append((name, low, high))
    return columns


def is_like_a_number(name: str) -> bool:
    """Whether a model that is given this name, as in `opinion="2020"`, would read a number."""
    try:
        float(name)
    except ValueError:
        return False
    return True


def _holds_numbers(column: pd.Series) -> bool:
    """Whether most answers are numbers. The others may be words such as "don't know"."""
    first = column.dropna().head(_ANSWERS_TRIED)
    return 2 * as_numbers(first).count() > len(first)
