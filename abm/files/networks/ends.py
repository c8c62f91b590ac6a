"""Decide which columns of an edge list hold the two ends of each edge, or ask."""

from itertools import combinations

import pandas as pd

from abm.errors import Choices
from abm.files.networks.column_names import are_one_kind, are_twins, as_keyword, meaning, named_ends
from abm.files.networks.edge_attributes import numbers_in
from abm.files.networks.parsed import ReadOptions
from abm.files.reading import Table, fold

_MAX_EXAMINED = 100  # columns


def find_ends(first: pd.DataFrame, table: Table, options: ReadOptions) -> tuple[list[str], Choices]:
    """Return the columns of the source and the targets, given a table's first rows.

    Keywords or known names give the ends. Without a header they are the first two columns, if any
    others hold numbers. `read_attributes` will ask about those, so the ways to read such a table
    are returned too, with the assumed one first.
    """
    free = [n for n in first if n not in (options.weight, options.time, *options.group_columns)]
    if len(table.names) > 2 or "weight" in map(fold, free):  # two columns may be `v` and `w`
        free = [name for name in free if meaning(name) in ("", "id")]
    usual = named_ends(list(first)) or free[:2]
    ends = (options.source or usual[:1]) + (options.target or usual[1:])
    if len({*ends} & {*first} - {options.weight, options.time}) < max(2, len(ends)):
        raise table.file.error("each end needs its own column; give source= and target=")
    others = [name for name in free if name not in ends]
    if (options.source and options.target) or not others:
        return ends, {}

    able = [name for name in free[:_MAX_EXAMINED] if _could_hold_nodes(first[name])]
    text = [name for name in able if name in others and not len(numbers_in(first[name]))]

    def share_values(one: str, other: str) -> bool:
        return not {*first[one]}.isdisjoint({*first[other]} - {""})

    if table.header:  # a further target has a name such as `alter2`, or names one of the nodes
        stem = fold(ends[-1]).rstrip("0123456789")
        more = [name for name in others if fold(name).rstrip("0123456789") == stem]
        more += [name for name in text for end in ends if share_values(name, end)]
        if (named_ends(ends) or are_twins(ends)) and not more:
            return ends, {}
    elif able[:2] == ends and (options.relation or not text) and not _is_ragged(table):
        # Once a keyword gives the weights, nothing else would ask about times before the ends.
        shifted = share_values(ends[1], others[0]) and not share_values(*ends[:2])
        if not (shifted and (options.weight or options.unweighted)):
            return ends, _readings(first[free], able, table)
    doubt = "give source= and target=, since nothing says which columns hold the nodes"
    if table.separator == " " and text and not any(share_values(*p) for p in combinations(able, 2)):
        raise table.file.question(f"{doubt}; names with spaces need quotes", {})
    raise table.file.question(doubt, _readings(first[free], able, table))


def _is_ragged(table: Table) -> bool:
    """Whether rows have many lengths, as when each lists a node and all of its neighbours."""
    return not table.header and len(set(map(len, table.rows))) > 2


def _could_hold_nodes(cells: pd.Series) -> bool:
    """Nodes are whole numbers from 0 up, or text other than dates."""
    if len(numbers := numbers_in(cells)):
        return numbers.min() >= 0 and (numbers == numbers.round()).all()
    return not cells.str.match(r"(?:\d+(?:[-/.]\d+[-/.]|:)\d|$)").all()


def _readings(first: pd.DataFrame, able: list[str], table: Table) -> Choices:
    """Return the keywords for the usual ways to read a table whose `able` columns may be nodes."""
    choices: Choices = {}
    numeric = {name for name in able if len(numbers_in(first[name]))}
    for one, other in [] if _is_ragged(table) else combinations(named_ends(able) or able[:3], 2):
        ends = {"source": as_keyword(one), "target": as_keyword(other)}
        choices[ties := f"ties run from {one} to {other}"] = ends
        if table.header and {one, other} <= numeric and not are_one_kind([one, other]):
            choices[f"{ties}, which are two kinds of node"] = ends | {"two_mode": True}
    # In a survey, each person has one row, and her nominations usually have numbered names.
    for person in [name for name in able if first[name].is_unique][:1]:
        numbered = [name for name in first.loc[:, person:].columns[1:] if name[-1].isdigit()]
        if (named := numbered if numbered[1:] else able[able.index(person) + 1 :])[1:]:
            survey = {"source": as_keyword(person), "target": list(map(as_keyword, named))}
            choices["a row has a person and those she named"] = survey | {"directed": True}
    is_square = len(first) == table.width and numeric == set(able)
    return choices | ({"it is a matrix": {"matrix": True}} if is_square else {})
